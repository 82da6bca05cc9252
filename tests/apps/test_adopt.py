"""A plain MPI solver, before and after it adopts the shelf."""

import difflib
import re

import numpy as np
import pytest
from diffusion import assert_same_bits, committed, diffuse
from programs import BUILD, SOURCE, launch

START = (np.outer(np.arange(61), np.arange(47)) % 7).astype(float)
STEPS = 47
BEFORE, AFTER = (
    (SOURCE / f"apps/examples/adopt_{version}.c").read_text() for version in ("before", "after")
)


def solve(version, ranks, steps, directory, hosts=1):
    """What it prints, and the field that it ends with."""
    program = BUILD / f"bin/stowage-adopt-{version}"
    result = launch(ranks, program, steps, "u.bin", hosts=hosts, cwd=directory)
    return result.stdout, np.fromfile(directory / "u.bin").reshape(START.shape)


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    return solve("before", 4, STEPS, tmp_path_factory.mktemp("before"))[1]


def test_the_plain_solver_agrees_with_numpy(uninterrupted):
    assert_same_bits(uninterrupted, diffuse(START, STEPS))


@pytest.mark.parametrize("runs", [[(4, 1), (1, 1), (3, 1)], [(2, 1), (4, 3)]], ids=["one", "three"])
def test_restarts_on_other_ranks_and_hosts_change_nothing(uninterrupted, tmp_path, runs):
    first = 0
    for (ranks, hosts), steps in zip(runs, [13, 27, STEPS][-len(runs) :]):
        printed, u = solve("after", ranks, steps, tmp_path, hosts)
        assert printed == f"steps {first} to {steps}\n"
        first, stored = committed(tmp_path / "run.shelf")
        assert first == steps - steps % 5  # also after an odd number of swaps
        assert_same_bits(stored, diffuse(START, first))
    assert_same_bits(u, uninterrupted)


def changes(sign):
    lines = difflib.ndiff(BEFORE.splitlines(), AFTER.splitlines())
    return [line[2:].strip() for line in lines if line[0] == sign]


def test_adopting_only_adds_about_ten_lines():
    assert "stow" not in BEFORE.lower()
    assert changes("-") == []
    assert len(changes("+")) <= 13


def test_the_docs_show_exactly_the_added_lines():
    page = (SOURCE / "docs/adopting.md").read_text(encoding="utf-8")
    section = page.split("\n## Checkpoints\n")[1].split("\n## ")[0]
    assert "".join(re.findall(r"```c\n(.*?)```", section, re.S)).splitlines() == changes("+")
