"""A shelf that one build wrote is verified, restored and continued by each, and read by h5py."""

import os
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import BUILD, launch, run
from test_format import DTYPES, assert_stamped, from_bytes

BUILDS = [Path(path) for path in os.environ.get("STOW_TEST_BUILDS", str(BUILD)).split(":")]
NAMES = [build.parent.name for build in BUILDS]
PAIR = bytes([1, 0, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144]).ljust(32, b"\0")


def visit(build, shelf, number, ranks):
    cache = (build / "CMakeCache.txt").read_text()
    mpiexec = re.search(r"^MPIEXEC_EXECUTABLE:\w+=(.*)", cache, re.MULTILINE)[1]
    environment = os.environ | {"STOW_TEST_MPIEXEC": mpiexec}
    result = launch(ranks, build / "tests/bin/stacks_traveller", shelf, number, env=environment)
    assert result.stdout + result.stderr == ""


def verify(build, shelf):
    run(build / "bin/stowage", "verify", shelf)


def assert_h5py_reads(shelf, visits):
    with h5py.File(shelf / "latest.h5") as file:
        assert file["visits"][()] == visits
        for number in range(1, visits + 1):
            assert_stamped(file[f"left/{number}"], "float16", (50000,), seed=number)
        for code, dtype in enumerate(DTYPES, 1):
            changing, steady = file["changing"][dtype], file["steady"][dtype]
            assert_stamped(changing, dtype, (301, 223), seed=code + 100 * visits)
            assert_stamped(steady, dtype, (223, 301), seed=code)
            assert Path(steady.file.filename).parent.name == "linked"
            for attrs in changing.attrs, steady.attrs:
                assert attrs["units"].decode() == "µm"
                if dtype != "opaque":
                    np.testing.assert_array_equal(attrs["pair"], from_bytes(PAIR, dtype)[:2])


@pytest.fixture(scope="module", params=BUILDS, ids=NAMES)
def written(request, tmp_path_factory):
    shelf = tmp_path_factory.mktemp("written") / "s.shelf"
    visit(request.param, shelf, 1, ranks=3)
    assert_h5py_reads(shelf, 1)
    yield request.param, shelf
    shutil.rmtree(shelf)


@pytest.mark.parametrize("reader", BUILDS, ids=NAMES)
def test_a_shelf_goes_there_and_back(written, reader, tmp_path):
    writer, original = written
    shelf = shutil.copytree(original, tmp_path / "s.shelf", symlinks=True)
    verify(reader, shelf)
    visit(reader, shelf, 2, ranks=2)
    assert_h5py_reads(shelf, 2)
    verify(writer, shelf)
    visit(writer, shelf, 3, ranks=1)
    assert_h5py_reads(shelf, 3)
    shutil.rmtree(shelf)
