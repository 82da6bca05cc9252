"""-DSTOW_CHECKED_VIEWS, in C and in C++."""

import os
import shutil
from pathlib import Path

import pytest
from programs import BUILD, SOURCE, run

VIEW = "on a view of float64 (4, 5): "
MISTAKES = {
    "size": f"STOW_AT {VIEW}the elements are not of type float",
    "kind": "the elements are not of type int64_t",
    "count": "it takes 2 indices, but has 1",
    "below": f"STOW_ROW {VIEW}index -2 on axis 0 is outside -1 to 4, which includes the ghosts",
    "above": "index 7 on axis 1 is outside -2 to 6",
    "margin": "index -1 on axis 0 is outside 0 to 5",
    "slice": "index -2 on axis 1 is outside -1 to 3",
    "column": f"STOW_COLUMN {VIEW}the first axis is not contiguous",
    "row": "the last axis is not contiguous",
}
STALE = {
    "swap": "the view was taken before stow_array_swap on array 1",
    "resize": "the view was taken before stow_ragged_resize on array 3",
    "destroy": "the view was taken before stow_array_destroy on array 1",
}


@pytest.fixture(scope="module", params=["c", "c++"])
def program(request, tmp_path_factory):
    if request.param == "c":
        return BUILD / "tests/bin/checks_views"
    mpicc = Path(os.environ["STOW_TEST_MPICC"])
    compiler = shutil.which(mpicc.with_name(mpicc.name.replace("mpicc", "mpicxx")))
    if not compiler:
        pytest.skip("MPI has no C++ compiler")
    path = tmp_path_factory.mktemp("views") / "views"
    flags = "-std=c++11 -Wall -Wextra -Werror -DSTOW_CHECKED_VIEWS -DOMPI_SKIP_MPICXX".split()
    flags += [*os.environ["STOW_TEST_SANITIZE"].split(), f"-I{SOURCE}/include"]
    libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lstowage"]
    run(compiler, *flags, "-x", "c++", Path(__file__).with_name("views.c"), *libraries, "-o", path)
    return path


def play(program, scene, checks, status):
    return run(program, scene, env={**os.environ, "STOW_CHECKS": checks}, status=status).stderr


@pytest.mark.parametrize("checks", ["0", "1"])
def test_legal_accesses_pass(program, checks):
    assert play(program, "legal", checks, 0) == ""


@pytest.mark.parametrize("scene", MISTAKES)
def test_a_mistake_is_named_with_its_line(program, scene):
    errors = play(program, scene, "0", 1)
    assert "views.c:" in errors
    assert MISTAKES[scene] in errors


@pytest.mark.parametrize("scene", STALE)
def test_checked_mode_adds_stale_views(program, scene):
    assert STALE[scene] in play(program, scene, "1", 1)
