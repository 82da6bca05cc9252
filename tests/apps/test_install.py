"""`cmake --install`, and outside projects that use the result."""

import os
import re
import shlex
import shutil

import pytest
from programs import BUILD, SOURCE, launch, run

CONSUMER = SOURCE / "tests/apps/consumer"
CMAKE, CC = os.environ["STOW_TEST_CMAKE"], os.environ["STOW_TEST_CC"]
SANITIZE = os.environ["STOW_TEST_SANITIZE"].split()
STRICT = ["-Wall", "-Wextra", "-pedantic-errors", "-Werror"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and used in another, as a site's modules often are."""
    directory = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", directory / "first")
    return (directory / "first").rename(directory / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libstowage.a")).parent


@pytest.fixture(scope="module")
def pkg_config(libdir):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(libdir / "pkgconfig")}
    return lambda *flags: shlex.split(run("pkg-config", *flags, "stowage", env=environment).stdout)


@pytest.fixture(scope="module")
def version(pkg_config):
    return pkg_config("--modversion")[0]


def assert_works(program, version, *, is_shared, runs=1):
    assert ("libstowage.so" in run("readelf", "--dynamic", program).stdout) == is_shared
    assert launch(2, program, cwd=program.parent).stdout == f"{version} {runs}\n"


def build_project(source, build, prefix):
    options = [
        f"PREFIX_PATH={prefix}",
        f"C_COMPILER={CC}",
        f"EXE_LINKER_FLAGS={' '.join(SANITIZE)}",
    ]
    run(CMAKE, "-S", source, "-B", build, *(f"-DCMAKE_{option}" for option in options))
    run(CMAKE, "--build", build)


def test_find_package(prefix, version, tmp_path):
    build_project(CONSUMER, tmp_path, prefix)
    assert_works(tmp_path / "with_shared", version, is_shared=True)
    assert_works(tmp_path / "with_static", version, is_shared=False, runs=2)


@pytest.mark.parametrize("is_shared", [True, False], ids=["shared", "static"])
def test_pkg_config(pkg_config, libdir, version, tmp_path, is_shared):
    flags = pkg_config("--cflags", "--libs", *([] if is_shared else ["--static"]))
    if is_shared:
        flags.append(f"-Wl,-rpath,{libdir}")
    else:
        flags[flags.index("-lstowage")] = "-l:libstowage.a"
    run(CC, *SANITIZE, CONSUMER / "consumer.c", "-o", tmp_path / "consumer", *flags)
    assert_works(tmp_path / "consumer", version, is_shared=is_shared)


@pytest.fixture
def cxx():
    return shutil.which(os.environ.get("CXX", "c++")) or pytest.skip("there is no C++ compiler")


def test_find_package_in_a_cpp_project(cxx, prefix, version, tmp_path):
    build_project(CONSUMER / "cpp", tmp_path, prefix)
    assert_works(tmp_path / "from_cpp", version, is_shared=True)


def test_pkg_config_with_strict_cpp(cxx, pkg_config, libdir, version, tmp_path):
    flags = [*pkg_config("--cflags", "--libs"), f"-Wl,-rpath,{libdir}", "-o", tmp_path / "consumer"]
    source = shutil.copy(CONSUMER / "consumer.c", tmp_path / "consumer.cpp")
    run(cxx, "-std=c++11", *STRICT, *SANITIZE, source, *flags)
    assert_works(tmp_path / "consumer", version, is_shared=True)


def headers(root):
    return sorted(path.name for path in (root / "include/stowage").iterdir())


def test_each_header_compiles_alone_as_strict_c11(prefix, pkg_config, tmp_path):
    assert headers(prefix) == headers(SOURCE)
    for header in headers(prefix):
        (tmp_path / f"{header}.c").write_text(f"#include <stowage/{header}>\n" * 2)
    run(CC, "-std=c11", *STRICT, "-fsyntax-only", *pkg_config("--cflags"), *tmp_path.iterdir())


def test_the_installed_solver_runs_with_the_installed_library(prefix):
    heat = prefix / "bin/stowage-heat"
    assert re.search(rf"libstowage\S* => {re.escape(str(prefix))}/", run("ldd", heat).stdout)
    assert launch(2, heat, "--size", 1, "--steps", 3).stdout == "step=3 sum=0.5\n"


def test_the_installed_command_runs_without_mpirun(prefix, version):
    assert run(prefix / "bin/stowage", "--version").stdout == f"stowage {version}\n"
