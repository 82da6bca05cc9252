"""The ways in which users get the library, each outside the checkout and with a restart."""

import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest
from apps.diffusion import assert_same_bits, committed, diffuse
from docs.samples import samples
from programs import SOURCE, launch, run

README = SOURCE / "README.md"
(SOLVER,) = samples(README, "c").values()
BUILDING = 900


@pytest.fixture(scope="module")
def outside():
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)


@pytest.fixture(scope="module")
def repository(outside):
    """The working tree as a commit, so that changes count before they are committed."""
    path = outside / "stowage.git"
    run("git", "init", "--bare", "--initial-branch=main", path)
    git = ["git", f"--git-dir={path}", f"--work-tree={SOURCE}"]
    run(*git, "add", "--all")
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=Snapshot")
    return path.as_uri()


@pytest.fixture(scope="module")
def clone(outside, repository):
    """Built and installed by the README's commands, with `outside` as the home directory."""
    run("git", "clone", repository, outside / "clone")
    (commands,) = [code for code in samples(README, "sh").values() if "cmake --install" in code]
    environment = {**os.environ, "HOME": str(outside)}
    run("bash", "-ec", commands, cwd=outside / "clone", env=environment, timeout=BUILDING)
    return outside / "clone"


@pytest.fixture(scope="module")
def package(outside, clone):
    """Unpacked, with the build that made it gone."""
    run("cpack", cwd=clone / "build", timeout=BUILDING)
    (archive,) = (clone / "build").glob("stowage-*.tar.gz")
    with tarfile.open(archive) as contents:
        contents.extractall(outside / "unpacked")
    shutil.rmtree(clone)
    (prefix,) = (outside / "unpacked").iterdir()
    return prefix


def project_with_solver(path):
    path.mkdir(exist_ok=True)
    (path / "solver.c").write_text(SOLVER)
    return path


def build(project, *options):
    run("cmake", "-S", project, "-B", project / "build", *options)
    run("cmake", "--build", project / "build", "-j", os.cpu_count(), timeout=BUILDING)
    return project / "build"


def assert_restarts(solver, **options):
    start = (np.outer(np.arange(256), np.arange(256)) % 7).astype(float)
    launch(2, solver, 20, cwd=solver.parent, **options)
    resumed = launch(3, solver, 50, cwd=solver.parent, **options).stdout
    assert_same_bits(committed(solver.parent / "run.shelf")[1], diffuse(start, 50))
    # Asked for fewer steps than it has done, only a run that resumed can report more.
    assert launch(1, solver, 1, cwd=solver.parent, **options).stdout == resumed


def test_the_readmes_installation_and_link_line(outside, clone):
    project = project_with_solver(outside / "by_hand")
    (project / "solver.c").rename(project / "minimal.c")
    libdir = next((outside / ".local").rglob("libstowage.so")).parent
    paths = {"PKG_CONFIG_PATH": str(libdir / "pkgconfig"), "LD_LIBRARY_PATH": str(libdir)}
    (line,) = re.findall(r"`(mpicc [^`]*)`", README.read_text(encoding="utf-8"))
    run("bash", "-ec", line, cwd=project, env={**os.environ, **paths})
    assert_restarts(project / "a.out", env={**os.environ, **paths})


def test_c_finds_the_package(outside, package):
    project = project_with_solver(outside / "finding")
    (project / "CMakeLists.txt").write_text(
        samples(SOURCE / "docs/building.md", "cmake")["linking-1"]
    )
    solver = build(project, f"-DCMAKE_PREFIX_PATH={package}") / "solver"
    assert f"=> {package}/" in run("ldd", solver).stdout
    assert_restarts(solver)
    assert "step" in run(package / "bin/stowage", "ls", solver.parent / "run.shelf").stdout


def test_fortran_finds_the_package(outside, package):
    project = shutil.copytree(SOURCE / "tests/fortran/consumer", outside / "fortran")
    solver = build(project, f"-DCMAKE_PREFIX_PATH={package}") / "solver"
    assert f"=> {package}/" in run("ldd", solver).stdout
    straight = launch(1, solver, 25, "straight", cwd=project).stdout
    launch(2, solver, 10, "stopped", cwd=project)
    resumed = launch(3, solver, 25, "stopped", cwd=project).stdout
    assert resumed == straight.replace("steps 0 to", "steps 10 to") != straight


def test_c_fetches_from_git(outside, repository):
    project = project_with_solver(outside / "fetching")
    cmake = samples(SOURCE / "docs/building.md", "cmake")
    finding = re.compile(r"^find_package.*\n", re.MULTILINE)
    text, count = finding.subn(lambda _: cmake["linking-2"], cmake["linking-1"])
    assert count == 1
    (project / "CMakeLists.txt").write_text(text)
    assert_restarts(build(project, f"-DSTOWAGE_URL={repository}") / "solver")
