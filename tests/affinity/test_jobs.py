"""Real ranks, on the stand-in CUDA driver and on PoCL."""

import json
import os
import re
from collections import namedtuple
from pathlib import Path

import pytest
from command import STOWAGE
from machines import N, machine, package, write
from programs import BUILD, launch

ARGUMENT, STATE, NOT_FOUND = 1, 3, 5
CPUS = sorted(os.sched_getaffinity(0))[:2]
A, B, C, D = (f"0000:0{bus}:00.0" for bus in (1, 2, 3, 4))
Outcome = namedtuple("Outcome", "status cpus ordinals pcis message")


@pytest.fixture
def node():
    """Settings that make two of the real CPUs a package each, with A and B, and with C and D."""
    if len(CPUS) < 2:
        pytest.skip("binding needs two CPUs")
    path = write(machine(*(package(1, N, N, threads=1) for _ in CPUS)), cpus=CPUS)
    driver = f"STAND_IN_DEVICES=4 STAND_IN_PCI={C},{A},{D},{B}"
    return f"HWLOC_XMLFILE={path} HWLOC_THISSYSTEM=1 {driver}"


def on(*cpus):
    return "taskset -c " + ",".join(str(CPUS[cpu]) for cpu in cpus)


def start(common, each, *command, **options):
    """Each rank starts under `env`, with the common words and then its own."""
    cases = "".join(f'{r}) exec env {common} {own} "$@";;\n' for r, own in enumerate(each))
    Path("rank.sh").write_text(f"case ${{OMPI_COMM_WORLD_RANK-$PMI_RANK}} in\n{cases}esac\n")
    return launch(len(each), "sh", Path("rank.sh").resolve(), *command, **options)


def choose(common, each, *words, **options):
    start(common, each, BUILD / "tests/bin/affinity_chooser", *words, **options)
    outcomes = []
    for rank in range(len(each)):
        status, cpus, devices, message = Path(f"rank-{rank}.txt").read_text().split("\n", 3)
        pairs = [device.split("@") for device in devices.split()]
        ordinals, pcis = [int(pair[0]) for pair in pairs], [pair[1] for pair in pairs]
        outcomes.append(Outcome(int(status), [*map(int, cpus.split())], ordinals, pcis, message))
    return outcomes


def topo(common, each, **options):
    return json.loads(start(common, each, STOWAGE, "topo", "--json", **options).stdout)


def the_one_error(outcomes):
    [(status, message)] = {(outcome.status, outcome.message) for outcome in outcomes}
    assert not any(outcome.pcis for outcome in outcomes)
    return status, message


def test_bound_ranks_get_the_near_devices_whatever_their_numbers_and_stay_bound(node):
    ranks = choose(node, [f"CUDA_VISIBLE_DEVICES=3,2,1,0 {on(1)}", on(0)], "bind")
    assert [(rank.pcis, rank.ordinals) for rank in ranks] == [([C, D], [3, 1]), ([A, B], [1, 3])]
    assert [rank.cpus for rank in ranks] == [CPUS[1:], CPUS[:1]]


@pytest.mark.parametrize("binds", [False, True])
def test_unbound_ranks_are_bound_only_on_request(node, binds):
    ranks = choose(node, [on(0, 1)] * 2, "devices=3;0", *["bind"] * binds)
    assert [rank.pcis for rank in ranks] == [[B], [C]]
    assert [rank.cpus for rank in ranks] == ([CPUS[:1], CPUS[1:]] if binds else [CPUS, CPUS])


def test_ranks_that_each_see_their_own_device_as_number_zero(node):
    """As in Slurm's control groups, where the driver knows of no other."""
    each = [f"STAND_IN_DEVICES=1 STAND_IN_PCI={pci} {on(cpu)}" for pci, cpu in [(D, 0), (C, 1)]]
    each.append(f"STAND_IN_DEVICES=1 STAND_IN_PCI={A} {on(0, 1)}")
    plan = topo(node + " CUDA_VISIBLE_DEVICES=0", each)
    assert [device["pci"] for device in plan["devices"]] == [A, C, D]
    assert [(r["devices"], r["cpus"], r["proposed"], r["far"]) for r in plan["ranks"]] == [
        ([D], str(CPUS[0]), False, True),
        ([C], str(CPUS[1]), False, False),
        ([A], str(CPUS[0]), True, False),
    ]


def test_a_rank_with_a_choice_leaves_the_others_their_only_devices(node):
    masks = [f"CUDA_VISIBLE_DEVICES={mask}" for mask in ("0,1,2", "1", "2,1")]
    assert [rank.pcis for rank in choose(node, masks)] == [[C], [A], [D]]


def test_a_wrapper_may_set_a_list_for_each_rank(node):
    ranks = choose(node, [f"STOW_DEVICES={D}", "STOW_DEVICES=1,2"])
    assert [rank.pcis for rank in ranks] == [[D], [A]]


@pytest.mark.parametrize("backend", ["cuda", "opencl"])
def test_each_host_deals_devices_that_hwloc_does_not_know_evenly(backend):
    ranks = choose(f"STOW_BACKEND={backend}", [""] * 5, hosts=2)
    assert [rank.ordinals for rank in ranks[::2]] == [[0], [1], [2]]
    assert ranks[1].ordinals + ranks[3].ordinals == [0, 1, 2]
    assert ranks[1].ordinals and ranks[3].ordinals


@pytest.mark.parametrize(
    ("second", "buses", "found"),
    [("0001:02", "12", [A, "0001:02:00.0"]), ("0001:01", "11", [None, None])],
)
def test_a_driver_that_omits_the_pci_domain_puts_no_device_in_the_wrong_one(second, buses, found):
    path = write(machine(package(2, "amd"), package(2, "amd")))
    path.write_text(path.read_text().replace("0000:02", second))
    libraries = f"{BUILD}/tests/affinity/amd:{os.environ['LD_LIBRARY_PATH']}"
    driver = f"STOW_BACKEND=opencl AMD_BUSES={buses} LD_LIBRARY_PATH={libraries}"
    plan = topo(f"HWLOC_XMLFILE={path} {driver}", ["", ""])
    assert [(d["pci"], d["known"]) for d in plan["devices"]] == [(pci, bool(pci)) for pci in found]
    assert [rank["devices"] for rank in plan["ranks"]] == [[d["id"]] for d in plan["devices"]]


def test_topo_shows_every_host_once(node):
    each = [on(1), f"CUDA_VISIBLE_DEVICES= {on(0)}", on(0), f"CUDA_VISIBLE_DEVICES=0 {on(1)}"]
    plan = topo(node + " STOW_BACKEND=cuda", each, hosts=2)
    assert [(rank["host"], rank["rank"], rank["devices"]) for rank in plan["ranks"]] == [
        ("node1", 0, [C, D]),
        ("node1", 2, [A, B]),
        ("node2", 1, []),
        ("node2", 3, [C]),
    ]
    assert [device["host"] for device in plan["devices"]] == ["node1"] * 4 + ["node2"]


def test_topo_draws_a_job_and_flags_the_far_rank(node):
    picture = start(node + " CUDA_VISIBLE_DEVICES=1,3", [on(0), on(1)], STOWAGE, "topo").stdout
    assert picture.startswith(f"{os.uname().nodename}: 2 ranks, 2 devices")
    rows = re.findall(r"^ +(\d) +bound +(\d+) +\d +(.*)", picture, re.MULTILINE)
    assert rows == [("0", str(CPUS[0]), A), ("1", str(CPUS[1]), f"{B}  FAR")]


def test_topo_says_a_jobs_failure_once():
    result = start("", ["", "STOW_DEVICES=7"], STOWAGE, "topo", "--json", status=1)
    assert '"7" is none of the 3 devices' in json.loads(result.stdout)["error"]
    assert result.stderr.count("stowage: ") == 1


@pytest.mark.parametrize(
    ("last", "words", "hosts", "status", "cause"),
    [
        ("STOW_BACKEND=cuda CUDA_VISIBLE_DEVICES=", [], 2, NOT_FOUND, "no device on host node2"),
        ("CUDA_VISIBLE_DEVICES=", [], 1, NOT_FOUND, "no CUDA-capable device"),
        ("STOW_DEVICES=GPU-ff", [], 1, NOT_FOUND, '"GPU-ff" is none'),
        ("", ["devices=0;"], 1, NOT_FOUND, "gives it none"),
        ("STOW_BACKEND=hip", [], 1, ARGUMENT, "hip"),
        ("", ["xml=node.xml"], 1, ARGUMENT, "only the options"),
    ],
)
def test_one_ranks_trouble_is_the_same_error_on_all(last, words, hosts, status, cause):
    found, message = the_one_error(choose("", ["", last], *words, hosts=hosts))
    assert found == status
    assert cause in message


def test_back_ends_mix_if_one_is_named():
    ranks = choose("", ["", "STOW_BACKEND=opencl"])
    assert [[bool(pci) for pci in rank.pcis] for rank in ranks] == [[True] * 3, [False] * 3]


def test_a_second_choice_is_refused_and_the_first_stands():
    ranks = choose("", ["", ""], "twice", "devices=2;0")
    assert [(rank.status, rank.ordinals) for rank in ranks] == [(STATE, [2]), (STATE, [0])]


def test_ranks_that_openmp_has_put_on_one_cpu_are_not_bound_there(node):
    status, message = the_one_error(choose(node + " OMP_PROC_BIND=true", [on(0), on(0)], "bind"))
    assert status == STATE
    assert "OMP_PROC_BIND" in message
    ranks = choose(node + " OMP_PROC_BIND=true", [on(0, 1), on(0, 1)], "bind")
    assert [rank.cpus for rank in ranks] == [[cpu] for cpu in CPUS]
