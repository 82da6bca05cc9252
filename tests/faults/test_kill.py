"""A chain of runs that are killed at random moments. STOW_TEST_CASES sets the number of kills."""

import contextlib
import random
import subprocess
import time

import shelves
from model import MANY_CELLS
from programs import LAUNCH, SKIPPED
from puppets import Job, Killed
from sweeps import CASES, SEED, naming

KILLS = CASES or 6


def run_until_killed(job, rng, shelf):
    """Gives the step that it restored, the last that was certainly committed, and the last begun."""
    restored = shelves.resume(job, shelf)
    way = rng.choice([["foreground"], ["background", "leave"]])
    began = time.monotonic()
    shelves.step_and_commit(job)
    certain = begun = restored + 1
    fuse = 1 + int(rng.uniform(0, 3e6) * (time.monotonic() - began))
    ranks = range(len(job.ranks))
    with contextlib.suppress(Killed):
        job.do("doom", fuse, ranks=rng.choice([ranks, [rng.choice(ranks)]]))
        while True:
            begun += 1
            shelves.step_and_commit(job, *way)
            certain = begun - ("leave" in way)
    assert "stowage:" not in job.take("stderr")  # MPI may complain of the dead rank
    return restored, certain, begun


def test_killed_runs_end_with_the_bits_of_an_uninterrupted_one(shelf, large_reader):
    rng = random.Random(SEED)
    has_hosts = subprocess.run([LAUNCH, "1", "3", "true"], check=False).returncode != SKIPPED
    step = 0
    for kill in range(KILLS):
        hosts = 3 if has_hosts and kill % 3 == 2 else 1
        ranks = rng.randint(hosts, 4)
        with naming(f"kill {kill} of seed {SEED}"), Job(ranks, hosts, MANY_CELLS) as job:
            restored, certain, begun = run_until_killed(job, rng, shelf)
            assert restored == step
            step = shelves.assert_whole(large_reader, shelf)
            assert certain <= step <= begun
    shelves.assert_next_run_tidies(large_reader, shelf, step)

    calm = shelf.with_name("uninterrupted.shelf")
    assert shelves.resume(large_reader, calm) == 0
    for _ in range(step):
        large_reader.do("advance")
    shelves.step_and_commit(large_reader)
    shelves.assert_h5py_reads(calm / "latest.h5", MANY_CELLS, step + 1)
