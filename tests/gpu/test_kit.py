"""A kit runs somewhere else, with no build, no installed MPI and next to no environment."""

import os
import re
import shutil
from pathlib import Path

import pytest
from programs import BUILD, SOURCE, run

MPIEXEC = Path(os.environ["STOW_TEST_MPIEXEC"])
HAS_POCL = Path("/etc/OpenCL/vendors/pocl.icd").exists()
# PoCL links its kernels with ld. The rest is what the scripts use.
TOOLS = "bash sh env timeout dirname readlink mktemp mkdir rm grep sed awk tail ld"

pytestmark = pytest.mark.skipif(
    MPIEXEC.resolve().name != "orterun" or bool(os.environ["STOW_TEST_SANITIZE"]),
    reason="a kit takes Open MPI 4, and no sanitizer",
)


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    # Not in the build's directory, which the run must not see.
    place = Path(run("mktemp", "-d").stdout.strip())
    archive = tmp_path_factory.mktemp("packed") / "kit.tar.xz"
    run(SOURCE / "tests/gpu/pack", BUILD, archive)
    assert archive.stat().st_size < 32 << 20
    run("tar", "xf", archive, "-C", place)
    (place / "tools").mkdir()
    for tool in TOOLS.split():
        (place / "tools" / tool).symlink_to(shutil.which(tool))
    yield place / "stowage-gpu"
    shutil.rmtree(place)


def installed_folders():
    paths = run(MPIEXEC.with_name("ompi_info"), "--path", "all", "--parsable").stdout
    folders = re.findall(r"^path:pkg(?:lib|data)dir:(.*)", paths, re.MULTILINE)
    return {*folders, *map(str, Path("/usr/lib").glob("*/pmix2")), str(BUILD)}


def test_it_has_every_library_but_the_machines_own(kit):
    script = f"source {kit}/environment; ldd {kit}/{{build/{{,tests/}}bin,mpi/bin}}/*"
    found = re.findall(r"(\S+)\.so\S* => (\S+)", run("bash", "-c", script).stdout)
    outside = {name for name, path in found if not path.startswith(str(kit))}
    assert outside <= {"libc", "libm", "libmvec", "libresolv", "libstdc++", "libgcc_s"}


def test_it_passes_on_simulated_devices(kit):
    hide = "".join(f"mount -t tmpfs tmpfs {folder} && " for folder in installed_folders())
    bare = "env", "-i", f"PATH={kit.parent}/tools", f"HOME={kit.parent}", "STOW_TEST_CASES=2"
    apart = SOURCE / "tests/faults/with_mounts", "sh", "-c", f'{hide} exec "$@"', "sh", *bare
    printed = run(*apart, kit / "run", "--simulated", cwd=kit.parent, timeout=800).stdout
    listing = (BUILD / "tests/gpu-tests.txt").read_text().splitlines()
    names = [Path(line.split()[1]).name for line in listing]
    for backend in ["cuda", "opencl"] if HAS_POCL else ["cuda"]:
        for name in *names, "heat, pinned", "doctor: transports: device", "bench device-ghost":
            row = rf"^(passed|partial) +{backend} +{name}"
            assert re.search(row, printed, re.MULTILINE), printed
