"""The ways in which users get the Python package, each outside the checkout and with a restart.
The wheel meets the newest NumPy and no mpi4py, and the git URL the system's packages."""

import os
import shutil
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import SOURCE, launch, run

BUILDING = 1100
PACKAGE = SOURCE / "src/bindings/python/stowage"
WITHOUT_MPI = "api sharing pickling waiting lifetimes shelf shelf_writes".split()


@pytest.fixture
def outside(monkeypatch):
    """The current directory. It has the solver, and the working tree as a commit in stowage.git."""
    monkeypatch.delenv("PYTHONPATH")
    with tempfile.TemporaryDirectory() as directory:
        monkeypatch.chdir(directory)
        shutil.copy(SOURCE / "apps/examples/heat.py", directory)
        run("git", "init", "--bare", "--initial-branch=main", "stowage.git")
        git = ["git", f"--git-dir={directory}/stowage.git", f"--work-tree={SOURCE}"]
        run(*git, "add", "--all")
        run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=Snapshot")
        yield Path(directory)


def python_with(directory, *requirements, options=()):
    run(sys.executable, "-m", "venv", *options, directory)
    run(directory / "bin/pip", "install", *requirements, timeout=BUILDING)
    return directory / "bin/python"


def assert_restarts(solve):
    solve("run.shelf", 13, 3)
    assert solve("run.shelf", 25, 2).stdout.startswith("resumed step=13\nstep=25 ")
    x, y = np.meshgrid((np.arange(48) + 0.5) / 48, (np.arange(40) + 0.5) / 40, indexing="ij")
    u = 4 * x * (1 - x) * x * 4 * y * (1 - y) * (y + 1)
    for _ in range(25):
        u = u + 0.1 * (sum(np.roll(u, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * u)
    with h5py.File("run.shelf/latest.h5") as file:
        np.testing.assert_allclose(file["u"][...], u, rtol=1e-12)


def test_a_wheel_that_is_built_from_the_sdist(outside):
    run("git", "clone", "stowage.git", "clone")
    builder = python_with(outside / "builder", "build")
    run(builder, "-m", "build", "--outdir=dist", "clone", timeout=BUILDING)
    shutil.rmtree("clone")
    (wheel,) = (outside / "dist").glob("stowage_mpi-*-cp39-abi3-*.whl")
    with zipfile.ZipFile(wheel) as contents:
        names = {n for n in contents.namelist() if ".dist-info/" not in n and n[-1] != "/"}
    modules = {f"stowage/{file.name}" for file in PACKAGE.iterdir() if file.is_file()}
    assert names == {*modules, "stowage/_c.so"}

    python = python_with(outside / "user", wheel, "pytest", "h5py")
    version = run(python, "-c", "import stowage; print(stowage.__version__)").stdout.strip()
    assert wheel.name.split("-")[1] == version
    assert_restarts(lambda shelf, steps, _: run(python, "heat.py", shelf, steps))
    tests = [SOURCE / f"tests/python/test_{topic}.py" for topic in WITHOUT_MPI]
    environment = {**os.environ, "PYTHONPATH": str(SOURCE / "tests")}
    pytest_there = [python, "-m", "pytest", "-q", "-pno:cacheprovider", "--basetemp=tmp"]
    run(*pytest_there, *tests, env=environment, timeout=BUILDING)


@pytest.mark.skipif(not find_spec("mpi4py"), reason="there is no mpi4py")
def test_a_git_url(outside):
    url = f"git+{(outside / 'stowage.git').as_uri()}"
    python = python_with(outside / "user", url, options=["--system-site-packages"])
    solver = [python, "-m", "mpi4py", "heat.py"]
    assert_restarts(lambda shelf, steps, ranks: launch(ranks, *solver, shelf, steps))
