"""The benchmark runs and reports. Its figures are no business of the tests."""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from programs import BUILD, SOURCE, launch, run

CASES = {
    *("ghost-small", "ghost-large", "ghost-strided", "ghost-node", "redistribute", "transpose"),
    *("heat-small", "heat-large", "get", "fetch-add", "accumulate", "gather"),
    *("sum", "create", "commit", "commit-strided", "restore", "restore-strided"),
    *("commit-stall", "commit-many", "map", "channel-latency", "channel-stream", "merge", "upload"),
    *("commit-many-first", "commit-local"),
}
DEVICE_CASES = [
    *("device-ghost", "device-ghost-large"),
    *("device-step-small", "device-step-medium", "device-step-large"),
    *("device-sum", "device-copy", "device-transpose", "device-fill", "device-axpby"),
    *("device-stall", "device-stall-full"),
]
BENCH = BUILD / "bin/stowage-bench"
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
ON_STAND_IN = {
    "STOW_BACKEND": "cuda",
    "CUDA_VISIBLE_DEVICES": "0,1,2",
    "LD_LIBRARY_PATH": os.pathsep.join(
        filter(None, [f"{BUILD}/tests/cuda_stand_in/lib", os.environ.get("LD_LIBRARY_PATH")])
    ),
}
ON_POCL = {
    "STOW_BACKEND": "opencl",
    "POCL_DEVICES": "pthread pthread pthread",
    "POCL_CACHE_DIR": f"{BUILD}/tests/pocl-cache",
    "OCL_ICD_VENDORS": str(POCL),
}
needs_pocl = pytest.mark.skipif(not POCL.exists(), reason="PoCL is not installed")


def test_every_case_is_reported_as_json(tmp_path):
    result = launch(2, BUILD / "bin/stowage-bench", "--quick", "--json", cwd=tmp_path)
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert {report["case"] for report in reports} >= CASES
    for report in reports:
        assert report.keys() >= {"case", "seconds", "rival", "rival_seconds", "speedup"}
        if not report.get("missing"):
            speedup = report["rival_seconds"] / report["seconds"]
            assert report["speedup"] == pytest.approx(speedup, rel=1e-3)
    assert list(tmp_path.iterdir()) == []


def test_the_rivals_are_right_on_uneven_slabs(tmp_path):
    cases = ["ghost-small", "ghost-strided", "ghost-node", "redistribute", "sum", "commit"]
    result = launch(3, BUILD / "bin/stowage-bench", "--quick", "--json", *cases, cwd=tmp_path)
    assert {json.loads(line)["case"] for line in result.stdout.splitlines()} == set(cases)


def test_the_cases_across_hosts_need_several(tmp_path):
    command = [BUILD / "bin/stowage-bench", "--hosts", "--quick", "--json"]
    alone = launch(2, *command, cwd=tmp_path)
    assert not alone.stdout and "skipping hosts-commit: the ranks are on one host" in alone.stderr
    lines = launch(3, *command, hosts=2, cwd=tmp_path).stdout.splitlines()
    assert {json.loads(line)["case"].removeprefix("hosts-") for line in lines} == {
        *("ghost-small", "ghost-large", "ghost-strided", "redistribute", "commit"),
        *("commit-strided", "commit-local"),
    }


def test_only_a_run_of_its_own_gives_a_case_threads(tmp_path):
    command = [BENCH, "--quick", "--json", "hosts-stall"]
    assert json.loads(launch(3, *command, hosts=2, cwd=tmp_path).stdout)["case"] == "hosts-stall"
    mixed = launch(2, *command, "hosts-ghost-small", hosts=2, cwd=tmp_path)
    assert json.loads(mixed.stdout)["case"] == "hosts-ghost-small"
    assert "skipping hosts-stall: it needs MPI_THREAD_MULTIPLE" in mixed.stderr


def test_local_commits_need_their_directory_and_leave_it_empty(tmp_path):
    local = tmp_path / "local"
    command = [BENCH, "--quick", "--json", "--local", local, "commit-local"]
    assert f"skipping commit-local: {local}: No such" in launch(2, *command, cwd=tmp_path).stderr
    local.mkdir()
    assert json.loads(launch(3, *command, cwd=tmp_path).stdout)["case"] == "commit-local"
    assert list(tmp_path.rglob("*")) == [local]


def on_devices(settings, *words, ranks=2):
    with TemporaryDirectory() as directory:
        return launch(ranks, BENCH, "--quick", *words, env=os.environ | settings, cwd=directory)


def device_reports(settings, ranks, cases=DEVICE_CASES):
    """One rank with three devices, or two with several between them: each case uses one of each."""
    lines = on_devices(settings, "--devices", "--json", ranks=ranks).stdout.splitlines()
    upload, *reports = map(json.loads, lines)
    assert upload["case"] == "upload"
    assert list(dict.fromkeys(report["case"] for report in reports)) == cases
    assert all(report["ranks"] == 1 for report in reports)
    return reports


def test_the_device_cases_on_cuda_have_targets_and_do_without_cub():
    reports = device_reports(ON_STAND_IN, ranks=1)
    assert all(report["target"] for report in reports)
    assert [report["rival"] for report in reports if report.get("missing")] == ["CUB"]


def test_the_full_device_has_no_room_for_a_snapshot():
    result = on_devices(ON_STAND_IN | {"STAND_IN_MEMORY": "50000000"}, "device-stall-full")
    assert "target 0.8x" in result.stdout and "not full" not in result.stderr


@needs_pocl
def test_on_a_cpu_device_only_the_ghosts_are_judged():
    reports = device_reports(ON_POCL, ranks=2, cases=DEVICE_CASES[:-1])
    assert [report["case"] for report in reports if report["target"]] == ["device-ghost"]
    assert all(report["speedup"] > 0 for report in reports)
    assert "no target, as the device is no GPU" in on_devices(ON_POCL, "device-fill").stdout
    assert "memory is the host's" in on_devices(ON_POCL, "device-stall-full").stderr


def test_the_device_cases_are_skipped_with_the_reason(tmp_path):
    none = {"STOW_BACKEND": "", "CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": str(tmp_path)}
    small = ON_STAND_IN | {"STAND_IN_MEMORY": "500000"}
    for settings, reason in (none, "no device"), (small, "too little memory"):
        result = on_devices(settings, "--json", *DEVICE_CASES)
        skips = [line for line in result.stderr.splitlines() if "skipping" in line]
        assert (result.stdout, len(skips)) == ("", len(DEVICE_CASES))
        assert all(reason in line for line in skips)


@pytest.mark.skipif(not shutil.which("clang-14"), reason="make_ptx needs clang-14")
def test_the_rivals_ptx_is_made_from_their_source(tmp_path):
    sources = SOURCE / "apps/bench/device"
    run(SOURCE / "src/device/kernels/make_ptx", tmp_path, sources)
    is_current = (tmp_path / "rivals.ptx").read_text() == (sources / "rivals.ptx").read_text()
    assert is_current, "run ./dev kernels"
