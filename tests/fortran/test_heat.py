"""stowage-heat-fortran and stowage-heat resume from each other, bit for bit."""

import json
import math
import subprocess
import time

import pytest
from diffusion import assert_same_bits, committed
from programs import BUILD, TIMEOUT, launch, run

C, FORTRAN = BUILD / "bin/stowage-heat", BUILD / "bin/stowage-heat-fortran"
ALONE = "env", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self"


@pytest.mark.parametrize(
    ("size", "chain"),
    [
        ("11,6,13", [(C, 2, ""), (FORTRAN, 3, "--async --every 2 --grain node"), (C, 1, "")]),
        ("7,6,5", [(FORTRAN, 2, "")]),
        ("23,9", [(FORTRAN, 2, ""), (C, 3, "")]),
        ("3", [(FORTRAN, 4, "")]),
    ],
)
def test_a_chain_equals_an_uninterrupted_run(size, chain, tmp_path):
    whole, shelf = tmp_path / "whole", tmp_path / "chain"
    launch(1, C, "--size", size, "--steps", 5 * len(chain), "--shelf", whole)
    for link, (program, ranks, flags) in enumerate(chain):
        flags = ["--size", size, "--steps", 5 * link + 5, "--shelf", shelf, *flags.split()]
        *first, last = launch(ranks, program, *flags).stdout.splitlines()
        assert first == ([f"resumed step={5 * link}"] if link else [])
        step, u = committed(shelf)
        assert last.startswith(f"step={step} sum=")
        assert float(last.split("=")[2]) == math.fsum(u.flat)
    assert step == committed(whole)[0]
    assert_same_bits(u, committed(whole)[1])


def test_it_stops_for_the_deadline(tmp_path):
    flags = "--size", 9, "--steps", 10**9, "--shelf", tmp_path
    printed = launch(2, "env", "STOW_DEADLINE=1000000000", FORTRAN, *flags, status=75).stdout
    assert printed == f"stopped step={committed(tmp_path)[0]} by the deadline\n"
    late = launch(1, FORTRAN, "--size", 9, "--steps", 0, "--shelf", tmp_path, status=1)
    assert "cannot run to --steps 0" in late.stderr


@pytest.mark.parametrize("program", [C, FORTRAN], ids=["C", "Fortran"])
@pytest.mark.parametrize("pace", [("--local-every", "7"), ("--mtbf", "200")], ids=lambda p: p[0])
def test_a_run_that_resumes_from_a_local_commit_ends_on_the_shelf(program, pace, tmp_path):
    shelf, whole = tmp_path / "run", tmp_path / "whole"
    flags = "--size", "4001,50", "--shelf", shelf
    endless = program, *flags, "--steps", "2000000000", "--local", tmp_path / "local", *pace

    def local_commit():
        listed = run(BUILD / "bin/stowage", "ls", shelf, "--json", status=None).stdout
        return listed and json.loads(listed).get("local")

    # The kill may come just after a commit to the shelf has deleted the record.
    give_up = time.monotonic() + TIMEOUT
    while not local_commit():
        with subprocess.Popen([*ALONE, *endless]) as job:
            try:
                while not local_commit():
                    assert job.poll() is None and time.monotonic() < give_up
                    time.sleep(0.01)
            finally:
                job.kill()
    step = local_commit()["step"]
    assert pace[0] == "--mtbf" or step % 7 == 0

    # No step remains, and only the record names the local directory.
    assert launch(2, program, *flags, "--steps", step).stdout.startswith(f"resumed step={step}\n")
    launch(1, C, "--size", "4001,50", "--steps", step, "--shelf", whole)
    assert committed(shelf)[0] == step
    assert_same_bits(committed(shelf)[1], committed(whole)[1])
    assert not local_commit()
    generations = sorted(shelf.glob("0*.h5"))
    launch(2, program, *flags, "--steps", step)
    assert sorted(shelf.glob("0*.h5")) == generations


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (("--local", "here"), "--local needs --shelf"),
        (("--shelf", "s", "--local-every", 2), "--local-every needs --local"),
        (("--shelf", "s", "--local", "here", "--local-every", 0), '--local-every cannot be "0"'),
    ],
)
def test_bad_local_options(flags, problem):
    assert problem in launch(1, FORTRAN, "--size", 4, "--steps", 1, *flags, status=2).stderr


def test_a_bad_option():
    result = launch(1, FORTRAN, "--size", "4,", "--steps", 1, status=2)
    assert '--size cannot be "4,"' in result.stderr
