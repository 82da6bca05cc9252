"""stowage-heat-fortran and stowage-heat resume from each other, bit for bit."""

import math

import pytest
from diffusion import assert_same_bits, committed
from programs import BUILD, launch

C, FORTRAN = BUILD / "bin/stowage-heat", BUILD / "bin/stowage-heat-fortran"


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


def test_a_bad_option():
    result = launch(1, FORTRAN, "--size", "4,", "--steps", 1, status=2)
    assert '--size cannot be "4,"' in result.stderr
