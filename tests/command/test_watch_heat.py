"""stowage watch beside stowage-heat --publish."""

import re
import signal

import numpy as np
import pytest
from command import STOWAGE, stowage
from programs import BUILD, LAUNCH, TIMEOUT, launch
from sharing import ALONE, full_pipe, outcome, started, wait_until_asking
from shelves import assert_same, newest

HEAT = BUILD / "bin/stowage-heat"
SIZE = "--size", "61,47,40"  # whose field takes many steps to flatten
WATCH = "watch", "u", "--wait", TIMEOUT


def stored(ranks, steps, shelf, field=SIZE):
    """The last line that an unpublished run prints, and its field."""
    result = launch(ranks, HEAT, *field, "--steps", steps, "--shelf", shelf)
    return result.stdout.splitlines()[-1], newest(shelf)["u"]


@pytest.mark.parametrize(
    ("ranks", "field", "picked"),
    [
        (3, (*SIZE, "--grain", "rank"), 1),
        (4, (*SIZE, "--grain", "node"), 1),
        (1, ("--size", "2,530001"), 530000),  # cells that lie more than a slab apart
    ],
)
def test_a_snapshot_is_the_field_of_its_step(shm, ranks, field, picked):
    slicing = ("--slice", f"...,::{picked}") if picked > 1 else ()
    with started(LAUNCH, ranks, 1, HEAT, *field, "--steps", 10**12, "--publish", "u") as job:
        stowage(*WATCH, "--once", *slicing)  # so that the snapshot is not of step 0
        printed = stowage(*WATCH, "--once", "--npy", "u.npy", *slicing).stdout
        job.terminate()
        outcome(job)
    stowage("shm", "clean")
    step = int(re.fullmatch(r"step=([1-9]\d*)\n", printed)[1])
    assert_same(np.load("u.npy"), stored(ranks, step, "s", field)[1][..., ::picked])


def test_stopped_and_killed_watchers_change_nothing(shm):
    _, first = stored(1, 3, "watched")
    # The job cannot offer a step until its line "resumed step=3" has been read.
    reader, writer = full_pipe()
    flags = "--steps", 40, "--shelf", "watched", "--publish", "u"
    with (
        started(*ALONE, HEAT, *SIZE, *flags, stdout=writer) as job,
        reader,
        started(STOWAGE, *WATCH) as stopped,
        started(STOWAGE, *WATCH) as killed,
        started(STOWAGE, *WATCH, "--once", "--npy", "u.npy") as saver,
    ):
        writer.close()
        for watcher in stopped, killed, saver:
            wait_until_asking(watcher)
        stopped.send_signal(signal.SIGSTOP)
        killed.kill()
        killed.wait()
        printed = reader.read().splitlines()[-1]
        assert job.wait() == 0, job.stderr.read()
        assert outcome(saver) == (0, "step=3\n", "")
        stopped.send_signal(signal.SIGCONT)
        status, drawn, _ = outcome(stopped)
    assert (status, re.findall(r"step \d+", drawn)) == (0, ["step 3"])
    assert_same(np.load("u.npy"), first)
    line, field = stored(2, 40, "plain")
    assert printed == line
    assert_same(newest("watched")["u"], field)
