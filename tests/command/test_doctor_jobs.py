"""`stowage doctor` under mpirun. Most jobs have several troubles, since each takes a second."""

import errno
import os
import re
from pathlib import Path

import pytest
from doctor import CHECKS, IS_OPEN_MPI, IS_OPEN_MPI_4, job, site, trouble  # noqa: F401
from machines import N, machine, package, write
from programs import BUILD, SOURCE, run

CPUS = sorted(os.sched_getaffinity(0))[:2]
NEAR_FIRST, NEAR_SECOND = "0000:01:00.0", "0000:02:00.0"
RMA_SETTING = "OMPI_MCA_osc" if IS_OPEN_MPI else "MPIR_CVAR_CH4_NETMOD"

GPU_AWARE = f"LD_PRELOAD={BUILD}/tests/bin/libgpu_aware_mpi.so"
GPU_AWARE += " ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0"


def having(*kinds):
    return " ".join(["env", *trouble(*kinds)])


@pytest.fixture
def on():
    """Makes two of the real CPUs a package each, with a device, and binds a rank to some."""
    if len(CPUS) < 2:
        pytest.skip("binding needs two CPUs")
    path = write(machine(*(package(1, N, threads=1) for _ in CPUS)), cpus=CPUS)
    node = f"env -u CUDA_VISIBLE_DEVICES HWLOC_XMLFILE={path} HWLOC_THISSYSTEM=1"
    node += f" STAND_IN_DEVICES=2 STAND_IN_PCI={NEAR_FIRST},{NEAR_SECOND}"
    return lambda *cpus: f"{node} taskset -c {','.join(str(CPUS[cpu]) for cpu in cpus)}"


def test_settings_that_lack_rma_and_the_cure_that_makes_the_site_sound(on):
    each = [on(0), on(0), on(1), on(1)]
    lacking = each if IS_OPEN_MPI else [f"{rank} {having('no_rma')}" for rank in each]
    components = "^ucx,pt2pt" if IS_OPEN_MPI_4 else "sm"  # the first are Debian's stock
    report = job(lacking, hosts=2, STOW_TEST_OSC=components, CLUSTER_SHM="50%")
    report.expect("rma", "failed", "MPI_Win_create failed")
    assert report.having("ok") == [name for name in CHECKS if name != "rma"]

    cure = re.search(rf"export ({RMA_SETTING}=\S+?),? ", report.checks["rma"]["cure"])[1]
    cured = [f"{rank} env {cure}" for rank in each]
    report = job(cured, hosts=2, STOW_TEST_OSC=components, CLUSTER_SHM="50%")
    assert report.having("ok") == CHECKS
    assert (report.top["ranks"], report.top["nodes"], report.stderr) == (4, 2, "")
    report.expect("locks", "ok", "another node")
    report.expect("speed", "ok", "4 ranks")


def test_no_shared_windows_unbound_ranks_and_a_rank_without_a_device(on):
    each = [on(0, 1), f"{on(0, 1)} env CUDA_VISIBLE_DEVICES="]
    if not IS_OPEN_MPI:
        each = [f"{rank} {having('no_sharing')}" for rank in each]
    # mpirun's own variables count, not those of the srun that started its daemons.
    report = job(each, OMPI_MCA_osc="^sm,ucx", SLURM_STEP_NUM_TASKS="8", SLURM_PROCID="1")
    assert report.having("failed") == ["shared_windows"]
    cure = "include sm" if IS_OPEN_MPI else "ranks_per_node = 1"
    report.expect("shared_windows", "failed", "MPI_Win_allocate_shared", cure)
    report.expect("binding", "warning", "2 of 2 ranks may run on any", "--bind-to core")
    report.expect("devices", "warning", "rank 1 has no device", "CUDA_VISIBLE_DEVICES")
    report.expect("transports", "skipped", "a device for each rank")
    report.expect("speed", "ok", "2 ranks")


@pytest.mark.parametrize(
    ("settings", "way", "cure"),
    [
        (["", ""], "ipc", None),
        (["STAND_IN_IPC=0"] * 2, "pinned", "--ipc=host"),
        (["STAND_IN_PEERS=0"] * 2, "pinned", "nvidia-smi topo"),
        (["", "STOW_TRANSPORTS=pinned"], "pinned", "unset STOW_TRANSPORTS"),
        ([f"STAND_IN_IPC=0 {GPU_AWARE}"] * 2, "mpi", None),
    ],
)
def test_the_way_between_two_ranks_of_a_node(settings, way, cure):
    report = job([f"env {each}" for each in settings], STOW_DEVICES="0;1")
    assert report.transports == {"device", way}
    report.expect("transports", "warning" if cure else "ok", "right on CUDA", cure or "")


def test_pinned_memory_is_a_fault_only_within_a_node():
    report = job([""] * 4, hosts=2, STOW_DEVICES="0;1")
    report.expect("transports", "ok", "device, ipc, pinned (within nodes: device, ipc)")
    report = job(["", "env STAND_IN_IPC=0"] * 2, hosts=2, STOW_DEVICES="0;1")
    report.expect("transports", "warning", "the devices of node2 reach", "--gpus-per-node")


@pytest.mark.parametrize(
    ("setting", "found"),
    [("STAND_IN_FAIL=cuLaunchKernel:1", "cuLaunchKernel"), ("STOW_TRANSPORTS=pigeon", "pigeon")],
)
def test_one_rank_spoils_the_trial_on_devices(setting, found):
    report = job(["", f"env {setting}"])
    report.expect("transports", "failed", found)
    assert report.having("failed") == ["transports"]
    report.expect("speed", "ok", "2 ranks")


def test_troubles_of_the_second_node_alone(on):
    small = "mount -o remount,size=12m /dev/shm; "
    far = f"{on(0)} env CUDA_VISIBLE_DEVICES=1 {having('local_locks', 'file_sync', 'counter')}"
    report = job([on(0), small + far, on(1), far], hosts=2, flags=["--size", 32], CLUSTER_SHM="50%")
    report.expect("shm_room", "failed", "node2 has ", "stowage shm clean")
    report.expect("rma", "failed", "repeated or skipped", RMA_SETTING)
    report.expect("binding", "warning", "on node2, 2 ranks share 1 CPU", "fewer ranks")
    report.expect(
        "devices", "warning", f"rank 1 on CPUs {CPUS[0]} is far from {NEAR_SECOND}", "numa"
    )
    report.expect("locks", "warning", "node2 got a lock that another node holds", "localflock")
    report.expect("sync", "failed", "node2 cannot sync")
    report.expect("speed", "failed", os.strerror(errno.EIO))
    assert report.having("ok") == [
        "launcher",
        "shared_windows",
        "transports",
        "writable",
        "visible",
    ]


def test_a_directory_of_the_same_name_and_little_shared_memory():
    each = ["", "mount -t tmpfs tmpfs site;", "mount -t tmpfs tmpfs site;"]
    report = job(each, hosts=3, CLUSTER_SHM="64m")
    found = "on node2, site is another directory of the same name (and on 1 more node)"
    report.expect("visible", "failed", found, "every node mounts")
    assert report.having("failed") == ["visible"]
    report.expect("shm_room", "warning", "(and on 2 more nodes)", "--shm-size")
    report.expect("locks", "ok", "one node")
    report.expect("speed", "ok", "1 rank")


def test_a_node_in_another_working_directory_and_one_that_may_only_read():
    each = ["", "cd /proc;", "mount --bind -o ro site site;"]
    report = job(each, hosts=3, STOW_DEVICES="7")
    report.expect("devices", "failed", '"7" is none', "STOW_DEVICES")
    report.expect("writable", "failed", f"node3 cannot write in site: {os.strerror(errno.EROFS)}")
    report.expect("visible", "failed", "node2 does not see site")
    assert report.having("failed") == ["devices", "writable", "visible"]


def test_a_node_that_keeps_what_it_writes_to_itself():
    """As a container does. The overlay is tried first, since not every kernel offers one."""
    layers = "lowerdir=site,upperdir=/dev/shm/upper,workdir=/dev/shm/work"
    overlay = f"mkdir /dev/shm/upper /dev/shm/work && mount -t overlay -o {layers} overlay site"
    script = f"mount -t tmpfs tmpfs /dev/shm && {overlay} || {{ echo no overlays here; exit 77; }}"
    run(SOURCE / "tests/faults/with_mounts", "sh", "-c", script)
    report = job(["", f"{overlay};"], hosts=2)
    report.expect("visible", "failed", "node1 does not see what other nodes write")
    report.expect("locks", "warning", "node2 got a lock that another node holds")


def test_a_node_that_hangs_is_given_up_and_the_rest_is_tried_without_it():
    for seconds in 2, 8, 32:  # on a busy machine other checks may run out of time too
        report = job(["", having("stuck_locks")], hosts=2, flags=["--timeout", seconds])
        if report.having("failed") == ["locks"]:
            break
    report.expect("locks", "failed", f"had not finished after {seconds} s", "lock service")
    report.expect("speed", "ok", "1 rank")


def test_a_rank_that_crashes_lives_until_the_report_is_out():
    """Slurm kills a step when one of its MPI processes dies. Here a shell does that."""
    Path("slurm.sh").write_text(
        """"$@" & task=$!
        until examiner=$(grep -ls "^PPid:.$task$" /proc/*/status | grep -m1 .); do sleep 0.01; done
        while [ -e $examiner ]; do sleep 0.01; done
        kill -KILL $task 2>/dev/null; wait $task; exit 1"""
    )
    # MPICH's launcher leaves the other task to wait for twice the timeout.
    report = job([f"sh slurm.sh {having('fatal_locks')}", ""], flags=["--timeout", 20])
    report.expect("locks", "failed", "died of signal")
    report.expect("sync", "ok")
