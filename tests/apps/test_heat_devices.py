"""stowage-heat --devices, on the three devices of the back end that STOW_BACKEND names."""

import os
import subprocess

import numpy as np
import pytest
from diffusion import assert_same_bits, committed, diffuse
from programs import BUILD, LAUNCH, TIMEOUT, launch, run
from test_heat import HEAT, built_in_field, heat, kept_steps, last_line

SHAPE = (11, 6, 13)
SIZE = "--size", "11,6,13"
ON_CUDA = os.environ["STOW_BACKEND"] == "cuda"


def assert_reaches(shelf, lines, start, steps):
    expected = diffuse(start, steps)
    step, u = committed(shelf)
    assert (step, lines[-1]) == (steps, last_line(steps, expected))
    assert_same_bits(u, expected)


@pytest.mark.parametrize("hosts", [1, 2])
def test_two_ranks_have_the_bits_of_the_host_run(tmp_path, hosts):
    flags = *SIZE, "--steps", 20, "--shelf"
    lines = heat(2, *flags, tmp_path / "devices", "--devices", hosts=hosts)
    assert lines == heat(1, *flags, tmp_path / "host")
    assert_same_bits(committed(tmp_path / "devices")[1], committed(tmp_path / "host")[1])
    assert_reaches(tmp_path / "devices", lines, built_in_field(SHAPE), 20)


@pytest.mark.parametrize(
    ("ranks", "shape"),
    [(4, (3,)), (1, (2, 301))],
    ids=["a rank has no cells", "a device has none, and the others several blocks"],
)
def test_fewer_dimensions(tmp_path, ranks, shape):
    size = ",".join(map(str, shape))
    lines = heat(ranks, "--size", size, "--steps", 5, "--shelf", tmp_path, "--devices")
    assert_reaches(tmp_path, lines, built_in_field(shape), 5)


def test_a_run_moves_from_devices_to_the_host_and_back(tmp_path):
    start = np.random.default_rng(0).normal(size=SHAPE)
    np.save(tmp_path / "start.npy", start)
    shelf = tmp_path / "shelf"
    flags = "--init", tmp_path / "start.npy", "--shelf", shelf, "--keep", "all", "--every", 3
    resumed = []
    for ranks, steps, *how in (2, 4, "--devices"), (3, 7), (1, 13, "--devices", "--async"):
        lines = heat(ranks, *flags, "--steps", steps, *how)
        assert lines[:-1] == resumed
        assert_reaches(shelf, lines, start, steps)
        resumed = [f"resumed step={steps}"]
    assert sorted(kept_steps(shelf).values()) == [3, 4, 6, 7, 9, 12, 13]
    for path in shelf.glob("0*.h5"):
        step, u = committed(shelf, path.name)
        assert_same_bits(u, diffuse(start, step))


def test_a_published_snapshot_is_the_field_of_its_step(tmp_path, monkeypatch):
    monkeypatch.setenv("STOW_SHM_DIR", str(tmp_path))
    watch = BUILD / "bin/stowage", "watch", "u", "--wait", TIMEOUT, "--once"
    command = LAUNCH, "2", "1", HEAT, *SIZE, "--steps", str(10**12), "--publish", "u", "--devices"
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as job:
        try:
            run(*watch)  # so that the snapshot is not of step 0
            printed = run(*watch, "--npy", tmp_path / "u.npy").stdout
        finally:
            job.terminate()
    step = int(printed.removeprefix("step="))
    assert step > 0
    assert_same_bits(np.load(tmp_path / "u.npy"), diffuse(built_in_field(SHAPE), step))


def complaint(first, second, *flags):
    """The one message of two ranks, each with its own settings, which must both fail."""
    flags = *SIZE, "--steps", 9, "--devices", *flags
    shell = "sh", "-c", '"$@"; echo $?', "sh", "env"  # or mpirun would add lines about the failure
    result = launch(1, *shell, *first, HEAT, *flags, ":", "-n", 1, *shell, *second, HEAT, *flags)
    assert result.stdout.split() == ["1", "1"]
    [message] = result.stderr.replace("1 error generated.\n", "").splitlines()  # PoCL's compiler
    return message


def test_having_no_device_is_one_clear_error(tmp_path):
    none = ["CUDA_VISIBLE_DEVICES=", f"OCL_ICD_VENDORS={tmp_path}"]
    everywhere = complaint(none, none)
    assert "no device" in everywhere
    assert ("CUDA" if ON_CUDA else "OpenCL") in everywhere
    assert "(on rank 1)" in complaint([], none)


@pytest.mark.skipif(not ON_CUDA, reason="only the stand-in fails on demand")
@pytest.mark.parametrize(
    ("setting", "words", "kept"),
    [
        ("STAND_IN_MEMORY=4000", ["cannot create the array", "(on rank 1)"], []),
        ("STAND_IN_FAIL=cuModuleLoadData:1", ["cuModuleLoadData failed", "(on rank 1)"], []),
        ("STAND_IN_FAIL=cuModuleLoadData:2", ["cannot build the kernel", "(on rank 1)"], []),
        ("STAND_IN_FAIL=cuEventRecord:9", ["cuEventRecord failed", "(on rank 1)"], None),
        ("STAND_IN_FAIL=cuLaunchKernel:10", ["cuLaunchKernel failed", "(on rank 1)"], None),
        ("STAND_IN_FAIL=cuLaunchKernel:11", ["cuLaunchKernel failed", "(on rank 1)"], None),
        ("STAND_IN_FAIL=cuLaunchKernel:12", ["cuLaunchKernel failed", "(on rank 1)"], None),
    ],
)
def test_one_ranks_failure_stops_both_before_the_next_commit(tmp_path, setting, words, kept):
    message = complaint([], [setting], "--shelf", tmp_path, "--every", 1)
    assert all(word in message for word in words), message
    steps = sorted(kept_steps(tmp_path).values())
    assert steps == kept if kept is not None else 0 < len(steps) and max(steps) < 9
    for path in tmp_path.glob("0*.h5"):
        step, u = committed(tmp_path, path.name)
        assert_same_bits(u, diffuse(built_in_field(SHAPE), step))


@pytest.mark.skipif(ON_CUDA, reason="only OpenCL compiles source")
def test_a_kernel_that_does_not_build_gives_the_compilers_words():
    shim = f"LD_LIBRARY_PATH={BUILD}/tests/opencl_shim/lib:{os.environ.get('LD_LIBRARY_PATH', '')}"
    spoilt = "OPENCL_SHIM_SPOIL=void diffuse"
    message = complaint([], [shim, spoilt])
    assert "cannot build the kernel" in message
    assert "spoilt by the shim" in message


def test_the_profile_says_which_transports_carried_the_ghosts(monkeypatch):
    monkeypatch.setenv("STOW_PROFILE", "1")
    for allowed, between in ("", "ipc" if ON_CUDA else "pinned"), (" Pinned, ", "pinned"):
        monkeypatch.setenv("STOW_TRANSPORTS", allowed)
        flags = "--size", "8,4,2", "--steps", 10, "--devices"
        lines = launch(2, "env", "STOW_DEVICES=0", HEAT, *flags).stderr.splitlines()
        carried = dict(line.split()[1:] for line in lines if line.startswith("transport"))
        assert carried == {between: str(10 * 4 * 8 * 8), "device": str(10 * 2 * 48 * 8)}
    monkeypatch.delenv("STOW_PROFILE")
    assert "may list peer" in complaint([], ["STOW_TRANSPORTS=nvlink"])
