"""`stowage doctor` in one process, and in tasks that MPI does not join."""

import errno
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command import FAILURE, STOWAGE, lines
from doctor import CHECKS, DOCTOR, IS_OPEN_MPI, Report, alone, site, trouble  # noqa: F401
from programs import BUILD, SOURCE, TIMEOUT, run

NEED_A_JOB = ["launcher", "shared_windows", "rma", "binding", "visible"]
POCL = Path("/etc/OpenCL/vendors/pocl.icd")


def test_alone_it_tries_the_directory_and_skips_what_takes_a_job():
    report = alone()
    assert set(report.having("skipped")) - {"devices"} == set(NEED_A_JOB)
    assert report.having("ok")[-4:] == ["writable", "locks", "sync", "speed"]
    report.expect("speed", "ok", "1 rank committed 1.0 MiB")
    top = report.top
    assert min(top.pop("commit_bytes_per_second"), top.pop("read_bytes_per_second")) > 0
    assert top.pop("transport_bytes")["peer"] > 0
    assert top | {"checks": 0} == {
        "directory": "site",
        "ranks": 1,
        "nodes": 1,
        "checks": 0,
        "ok": 1,
    }
    assert report.stderr == ""


def test_text_has_a_line_for_each_check_and_for_each_cure():
    environment = os.environ | dict(word.split("=", 1) for word in trouble("no_locks", "file_sync"))
    text = "\n".join(lines("doctor", "--size", 1, cwd="site", env=environment, status=FAILURE))
    assert re.findall(r"^(?:ok|warning|FAILED|skipped) +(\w+) +\S", text, re.MULTILINE) == CHECKS
    assert re.search(r"\nwarning +locks .*\n +cure: .*\nFAILED +sync .*\n +cure: ", text)
    manual = (SOURCE / "docs/command.md").read_text()
    assert all(f"| `{name}` |" in manual for name in CHECKS)


@pytest.mark.parametrize(
    "variables",
    [
        "SLURM_JOB_ID=7 SLURM_NTASKS=4 SLURM_NPROCS=4 SLURM_PROCID=0",  # a batch script
        "SLURM_JOB_ID=7 SLURM_NTASKS=4 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0",
    ],
)
def test_a_plain_run_in_an_allocation_is_no_launch(variables):
    report = alone(*variables.split())
    report.expect("launcher", "skipped")
    assert (report.top["ok"], report.stderr) == (True, "")


def two_tasks(variables):
    """Gives the first task's report, and sees that the second keeps quiet."""
    common = "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self OMPI_MCA_ess_singleton_isolated=1"
    words = f"{common} ASAN_OPTIONS=detect_leaks=0 {variables}"
    second = run("env", *words.format(1).split(), *DOCTOR, "--json")
    assert second.stdout == "" and "stowage: " not in second.stderr
    report = alone(*words.format(0).split())
    assert report.having("failed") == ["launcher"]
    report.expect("speed", "ok")
    return report


@pytest.mark.parametrize(
    ("variables", "cure"),
    [
        ("PMI_SIZE=2 PMI_RANK={}", "which mpirun"),  # another MPI's launcher
        ("SLURM_STEP_NUM_TASKS=2 SLURM_PROCID={}", "srun --mpi=pmix"),
    ],
)
def test_tasks_that_each_think_they_are_alone(variables, cure):
    two_tasks(variables).expect("launcher", "failed", "2 tasks, but each thinks", cure)


def test_an_mpi_that_aborts_as_it_starts():
    broken = "OMPI_MCA_pml=absent" if IS_OPEN_MPI else " ".join(trouble("no_start"))
    report = two_tasks("SLURM_STEP_NUM_TASKS=2 SLURM_PROCID={} " + broken)
    report.expect("launcher", "failed", "aborted", "srun --mpi=pmix")
    assert "srun --mpi=pmix" in report.stderr.splitlines()[0]


@pytest.mark.parametrize(
    ("directory", "error", "cure"),
    [
        ("absent", errno.ENOENT, "mkdir"),
        (STOWAGE, errno.ENOTDIR, "name another"),
        ("x" * 5000, errno.ENAMETOOLONG, ""),
    ],
    ids=["absent", "file", "long"],
)
def test_what_is_no_directory(directory, error, cure):
    report = Report(run(STOWAGE, "doctor", directory, "--json", status=None))
    report.expect("writable", "failed", os.strerror(error), cure)
    assert report.having("skipped")[-4:] == ["visible", "locks", "sync", "speed"]
    assert report.top["commit_bytes_per_second"] is None
    assert os.listdir() == ["site"]


@pytest.mark.parametrize(
    ("options", "check", "error", "cure"),
    [
        ("ro", "writable", errno.EROFS, "for writing"),
        ("nr_inodes=2", "writable", errno.ENOSPC, "make room"),
        ("size=512k", "speed", errno.ENOSPC, "room for --size"),
    ],
)
def test_a_disk_that_is_read_only_or_full(options, check, error, cure):
    script = f'mount -t tmpfs -o {options} tmpfs site; "$@"; status=$?; ls -A site; exit $status'
    mounting = [SOURCE / "tests/faults/with_mounts", "sh", "-c", script, "sh"]
    report = Report(run(*mounting, *DOCTOR, "--json", status=None))
    report.expect(check, "failed", os.strerror(error), cure)
    assert report.having("failed") == [check]


def test_devices_that_cannot_reach_each_other():
    report = alone("STAND_IN_PEERS=0")
    report.expect("transports", "warning", "through pinned memory", "nvidia-smi topo")
    assert report.transports == {"device", "pinned"}
    assert alone("STAND_IN_PEERS=0", "STOW_DEVICES=1").transports == {"device"}


@pytest.mark.parametrize("call", ["cuModuleLoadData:1", "cuLaunchKernel:1", "cuMemAlloc_v2:1"])
def test_a_driver_that_fails_in_the_trial(call):
    report = alone(f"STAND_IN_FAIL={call}")
    report.expect("transports", "failed", call.split(":")[0], "free memory")
    assert (report.having("failed"), report.top["transport_bytes"]) == (["transports"], None)


def test_a_machine_without_devices_has_nothing_to_try():
    report = alone("STOW_BACKEND=", "CUDA_VISIBLE_DEVICES=", f"OCL_ICD_VENDORS={os.getcwd()}")
    report.expect("transports", "skipped", "a device for each rank")
    assert (report.top["ok"], report.top["transport_bytes"]) == (True, None)


@pytest.mark.skipif(not POCL.exists(), reason="PoCL is not installed")
def test_kernels_are_compiled_for_cpus_only_on_request(tmp_path):
    pocl = [f"OCL_ICD_VENDORS={POCL}", "POCL_DEVICES=pthread pthread", "CUDA_VISIBLE_DEVICES="]
    unasked = alone(*pocl, "STOW_BACKEND=", f"POCL_CACHE_DIR={tmp_path}/cache")
    unasked.expect("transports", "skipped")
    assert not list(tmp_path.glob("cache/**/*.bc"))
    asked = alone(*pocl, "STOW_BACKEND=opencl", f"POCL_CACHE_DIR={BUILD}/tests/pocl-cache")
    asked.expect("transports", "ok", "right on OpenCL")
    assert asked.transports == {"device", "pinned"}


def test_no_place_for_shared_memory():
    report = alone("OMPI_MCA_osc_sm_backing_directory=absent")
    report.expect("shm_room", "failed", "cannot use absent", "tmpfs")


@pytest.mark.parametrize(
    ("kind", "found"), [("no_locks", os.strerror(errno.ENOLCK)), ("local_locks", "got a lock")]
)
def test_a_shelf_works_without_locks_so_that_is_a_warning(kind, found):
    report = alone(*trouble(kind))
    report.expect("locks", "warning", found, "flock")
    assert report.top["ok"]


@pytest.mark.parametrize(("kind", "found"), [("file_sync", "a file"), ("folder_sync", "directory")])
def test_a_sync_that_fails(kind, found):
    report = alone(*trouble(kind))
    report.expect("sync", "failed", found, "another file system")
    report.expect("speed", "failed", os.strerror(errno.EIO))


def test_a_check_that_dies_does_not_stop_the_next():
    report = alone(*trouble("fatal_locks"))
    report.expect("locks", "failed", f"died of signal {signal.SIGBUS:d}", "lock service")
    report.expect("sync", "ok")


def test_a_signal_ends_it_with_a_report_and_nothing_left():
    command = ["env", *trouble("stuck_locks"), *DOCTOR, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        while len(os.listdir("site")) == 1 and child.poll() is None:
            time.sleep(0.01)
        child.terminate()
        report = json.loads(child.communicate(timeout=TIMEOUT)[0])
    assert child.returncode == -signal.SIGTERM
    assert ("signal" in report["error"], report["ok"]) == (True, False)
    assert report["checks"][-1]["status"] == "skipped"
