"""Outside projects and the samples of docs/fortran.md, built against `cmake --install`."""

import os
import re
import shlex
import shutil

import numpy as np
import pytest
from programs import BUILD, SOURCE, launch, run

CMAKE, CC, FC, MPICC, MPIFC = (
    os.environ[f"STOW_TEST_{name}"] for name in ("CMAKE", "CC", "FC", "MPICC", "MPIFC")
)
SANITIZE = os.environ["STOW_TEST_SANITIZE"]
STRICT = "-std=f2008 -Wall -Wextra -Werror" if os.environ["STOW_TEST_FC_ID"] == "GNU" else ""
MANUAL = (SOURCE / "docs/fortran.md").read_text()
FRAME = """program samples
use, intrinsic :: iso_fortran_env
use mpi_f08
use stowage
implicit none
type(stow_team) :: team
call MPI_Init()
call stow_team_create(MPI_COMM_WORLD, team)
{}
call stow_team_destroy(team)
call MPI_Finalize()
end program samples
"""


def samples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", directory / "first")
    return (directory / "first").rename(directory / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libstowage_fortran.so")).parent


@pytest.fixture(scope="module")
def environment(libdir):
    return {**os.environ, "PKG_CONFIG_PATH": str(libdir / "pkgconfig")}


@pytest.fixture
def compile_fragments(environment, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "stowage-fortran", env=environment).stdout
    rpath = run("pkg-config", "--variable=libdir", "stowage-fortran", env=environment).stdout

    def compile_them(*fragments, status=0, more=""):
        blocks = "\n".join(f"block\n{fragment}\nend block" for fragment in fragments)
        (tmp_path / "samples.f90").write_text(FRAME.format(blocks))
        options = f"-O2 {STRICT} {SANITIZE} {more}"
        command = f"{options} samples.f90 -o samples {flags} -Wl,-rpath,{rpath}"
        return run(FC, *shlex.split(command), cwd=tmp_path, status=status)

    return compile_them


def configure(source, build, *options, **more):
    compilers = f"-DCMAKE_C_COMPILER={CC}", f"-DMPI_C_COMPILER={MPICC}"
    return run(CMAKE, "-S", source, "-B", build, *compilers, *options, **more)


def build_project(source, build, prefix):
    options = f"PREFIX_PATH={prefix}", f"Fortran_COMPILER={FC}", f"EXE_LINKER_FLAGS={SANITIZE}"
    configure(source, build, f"-DMPI_Fortran_COMPILER={MPIFC}", *(f"-DCMAKE_{o}" for o in options))
    run(CMAKE, "--build", build)


def test_a_solver_with_a_restart_and_the_manuals_project(prefix, tmp_path):
    """One project, because finding the compilers and MPI takes most of the time."""
    (project,) = samples("cmake")
    shutil.copytree(SOURCE / "tests/fortran/consumer", tmp_path / "consumer")
    (tmp_path / "CMakeLists.txt").write_text(project + "add_subdirectory(consumer)\n")
    (tmp_path / "restart.f90").write_text(samples("fortran")[0])
    build_project(tmp_path, tmp_path / "build", prefix)
    assert launch(2, "build/restart", cwd=tmp_path).stdout == "step 100\n"

    u = np.arange(1, 101) ** 2 % 17
    for ranks, first, last in (2, 0, 10), (3, 10, 25):
        for _ in range(first, last):
            u = (np.roll(u, 1) + np.roll(u, -1)) / 4 + u / 2
        printed = launch(ranks, "build/consumer/solver", last, "s", cwd=tmp_path).stdout
        assert printed.startswith(f"steps {first} to {last} norm=")
        assert float(printed.split("=")[1]) == pytest.approx(np.linalg.norm(u), abs=1e-11)


def test_the_manuals_command_line(environment, tmp_path):
    (command,) = samples("sh")
    (tmp_path / "restart.f90").write_text(samples("fortran")[0])
    command = command.replace("mpifort", f"{MPIFC or FC} {STRICT} {SANITIZE}")
    run("sh", "-c", command, cwd=tmp_path, env=environment)
    for ranks, step in (3, 100), (1, 200):
        assert launch(ranks, "./restart", cwd=tmp_path).stdout == f"step {step}\n"


def test_the_manuals_fragments(compile_fragments, tmp_path):
    assert MANUAL.count("```") == 2 * sum(len(samples(x)) for x in ("fortran", "cmake", "sh"))
    compile_fragments(*(s for s in samples("fortran")[1:] if not re.search(r"!\$(acc|cuf)", s)))
    assert launch(2, "./samples", cwd=tmp_path).stdout.count("old.shelf") == 2


@pytest.mark.skipif(not STRICT, reason="the flags are gfortran's")
def test_the_manuals_openacc_fragment_without_offloading(compile_fragments, tmp_path):
    (fragment,) = (s for s in samples("fortran") if "!$acc" in s)
    compile_fragments(fragment, more="-fopenacc -foffload=disable")
    assert launch(2, "./samples", cwd=tmp_path).stdout == "512.0\n" * 2


@pytest.mark.skipif(not STRICT, reason="other compilers may only warn")
@pytest.mark.parametrize(
    "statement",
    [
        "view = stow_view_of(plain)",
        "view = stow_view_of(lent + 1)",
        "call stow_get(u, stow_box([1], [3]), lent, request=request)",
        "call stow_shelf_value(shelf, 'x', plain(1))",
    ],
)
def test_nothing_that_may_be_a_temporary_can_be_lent(compile_fragments, statement):
    things = "stow_view) :: view", "stow_array) :: u", "stow_shelf) :: shelf"
    lines = [f"type({thing}" for thing in (*things, "stow_request) :: request")]
    lines += ["real :: plain(3)", "real, target :: lent(3)", statement]
    errors = compile_fragments("\n".join(lines), status=1).stderr
    assert statement in errors
    assert re.search(r"Error: .*no specific", errors), errors


def test_the_manual_lists_every_call():
    module = (BUILD / "src/bindings/fortran/stowage.f90").read_text()
    public = re.findall(r"\w+", " ".join(re.findall(r"^public :: (.*)", module, re.MULTILINE)))
    listed = re.findall(r"`(stow_\w+)\(", MANUAL.split("## The calls")[1])
    assert set(listed) == {*public, "stow_spec", "stow_axis", "stow_box"}


def test_only_its_own_library_needs_fortran(libdir):
    soname = re.compile(r"soname: \[libstowage(?:_fortran)?(.*)\]")
    c, fortran = (
        run("readelf", "--dynamic", libdir / f"lib{name}.so").stdout
        for name in ("stowage", "stowage_fortran")
    )
    assert re.fullmatch(rf"{soname.search(c)[1]}\.\d+", soname.search(fortran)[1])
    assert not re.search(r"NEEDED.*(fortran|mpif|usempi)", c)


def test_a_c_project_without_a_fortran_compiler(prefix, tmp_path):
    environment = {**os.environ, "FC": "/no/such/compiler"}
    project = SOURCE / "tests/apps/consumer"
    configure(project, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", env=environment)
