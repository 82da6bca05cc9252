"""Runs the checks that are written in Fortran, and looks at their shelves with h5py."""

import json
import os
import re

import h5py
import numpy as np
import pytest
from programs import BUILD, launch, run

CALLS = BUILD / "tests/bin/fortran_calls"
STOWAGE = BUILD / "bin/stowage"


def model(*shape):
    """checks.f90's, as C sees it."""
    k, j, i = np.indices(shape[::-1]) + 1.0
    return i + 100 * j + 10000 * k


@pytest.mark.parametrize(("ranks", "hosts"), [(1, 1), (4, 1), (3, 2)])
def test_the_calls(ranks, hosts, tmp_path):
    np.save(tmp_path / "u.npy", model(7, 5, 6))
    run(STOWAGE, "import", "c.shelf", "u.npy", "--as", "u", cwd=tmp_path)
    environment = {**os.environ, "STOW_TEST_OSC": "^ucx"}
    result = launch(ranks, CALLS, hosts=hosts, cwd=tmp_path, env=environment)
    assert re.fullmatch(rf"nodes={hosts} \d+\.\d+\.\d+\n", result.stdout)

    shelf = tmp_path / "run.shelf"
    with h5py.File(shelf / "latest.h5") as file:
        assert sorted(file) == [".stowage", "grid", "phase", "step", "u"]
        np.testing.assert_array_equal(file["u"], model(7, 5, 6))
        np.testing.assert_array_equal(file["grid/mesh"], model(2, 3, 4))
        assert (file["step"][()], file["step"].dtype, file["phase"][()]) == (12, "i4", 1 - 2j)
        attributes = file["u"].attrs
        assert (attributes["units"], list(attributes["spacing"])) == (b"K", [0.5, 0.25])
    with h5py.File(shelf / "00000001.h5") as file:
        assert isinstance(file.get("grid/mesh", getlink=True), h5py.ExternalLink), "it is steady"
    listed = json.loads(run(STOWAGE, "ls", shelf, "--json").stdout)["generations"]
    assert [(g["step"], g["time"], g["pinned"]) for g in listed] == [
        (None, None, True),
        (12, 1.5, False),
        (2**40, None, False),
    ]


@pytest.mark.parametrize(
    ("way", "message"),
    [
        ("fail_in_c", r"stowage: .*no/shelf"),
        ("fail_counting", r"counting axes and indices from 0.*: stowage: .*axis 0 has ghost width"),
        ("fail_in_fortran", r"stowage: the array is float64, but the pointer is int32"),
    ],
)
def test_a_failure_without_stat_ends_the_job_with_one_message(way, message, tmp_path):
    result = launch(2, CALLS, way, status=1, cwd=tmp_path)
    assert result.stdout == "before\n"
    assert len(re.findall(f"^{message}", result.stderr, re.MULTILINE)) == 1, result.stderr


def test_a_view_of_a_component_is_right_or_refused():
    result = launch(1, CALLS, "component", status=None)
    assert "sum=6.0" in result.stdout or "cannot make a view of a component" in result.stderr


def test_a_team_before_mpi():
    assert run(CALLS, "before_mpi", status=1).stderr.startswith("stowage: ")
