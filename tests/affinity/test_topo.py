"""The command without a launcher: its picture, its JSON, this machine, and its complaints."""

import os
from pathlib import Path

import pytest
from command import FAILURE, STOWAGE, USAGE, as_json, complaint, lines, stowage
from machines import N, Part, cluster, cores, machine, package, path_of, uuid_of, write
from model import cpu_set
from programs import SOURCE, run

NO_DRIVER = {"STAND_IN_DEVICES": "0", "OCL_ICD_VENDORS": "/nonexistent"}


def here(*words, **variables):
    return as_json("topo", *words, env={**os.environ, **variables})


def test_the_manuals_picture(monkeypatch):
    write(machine(package(8, "aspeed", N, N, threads=1), package(8, N, N, threads=1)))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    picture = stowage("topo", "--xml", "node.xml", "--bindings", "0-3;8-15;").stdout
    assert f"'0-3;8-15;'\n{picture}```" in (SOURCE / "docs/command.md").read_text()


def test_devices_are_drawn_under_the_smallest_part_that_holds_them():
    first = Part("Package", [cluster(1, N), cluster(1)], devices=[N])
    second = Part("Package", [Part("L3Cache", cores(1), devices=[N]), *cores(1)], 1)
    write(machine(first, second, cluster(0), devices=[N]))
    assert lines("topo", "--xml", "node.xml", "--devices", "0;0;1,2;0,3")[:12] == [
        "node.xml: 4 ranks, 4 devices",
        "  package 0",
        "    NUMA node 0  1.0 GiB  CPUs 0-1",
        "      0000:01:00.0  -> ranks 0-1,3",
        "    NUMA node 2  1.0 GiB  CPUs 2-3",
        "    0000:02:00.0  CPUs 0-3  -> rank 2",
        "  package 1",
        "    NUMA node 4  1.0 GiB  CPUs 4-7",
        "      0000:03:00.0  CPUs 4-5  -> rank 2",
        "  NUMA node 6  1.0 GiB  no CPUs",
        "  0000:04:00.0  CPUs 0-7  -> rank 3",
        "",
    ]


def test_every_member_of_the_json():
    write(machine(package(1, N), package(1, N)))
    first, second = (
        {"pci": f"0000:0{bus}:00.0", "cpus": cpus, "id": f"0000:0{bus}:00.0", "name": None}
        | {"uuid": uuid_of(bus), "numa": 2 * p, "package": p, "known": True, "host": None}
        for p, bus, cpus in [(0, 1, "0-1"), (1, 2, "2-3")]
    )
    rank = {"rank": 0, "cpus": "3", "devices": ["0000:01:00.0"], "numa": 2, "proposed": False}
    assert here("--xml", "node.xml", "--devices", "0", "--bindings", "3") == {
        "devices": [first],
        "ranks": [rank | {"current_cpus": "3", "far": True, "crowded": False, "host": None}],
        "excluded_devices": [second],
        "numa_nodes": [
            {"numa": 2 * p, "package": p, "cpus": cpus, "bytes": 2**30, "host": None}
            for p, cpus in enumerate(["0-1", "2-3"])
        ],
    }


@pytest.mark.parametrize(
    ("name", "of_nodes", "of_devices"),
    [
        ("coral-butte-hwloc1", [0, 8, None, None, None, None], [0, 0, 8, 8]),
        ("more_memories", [0, 0, 1, None, None], [2, 2, 6, 6]),
        ("sub_numa", [0, 0, 1, 1], [0, 6, None]),
    ],
)
def test_the_packages_of_numa_nodes_and_the_numa_nodes_of_devices(name, of_nodes, of_devices):
    plan = here("--xml", path_of(name))
    assert [node["package"] for node in plan["numa_nodes"]] == of_nodes
    assert [device["numa"] for device in plan["devices"]] == of_devices


def test_the_number_of_ranks_follows_the_lists_or_else_the_devices():
    counts = {"": 5, "--devices 0,2": 2, "--devices 1;0;2,3": 3, "--visible 0;1": 2}
    counts |= {"--bindings 0": 1, "--bindings ;;; --visible 0;1": 4}
    path = path_of("uneven")
    assert {words: len(here("--xml", path, *words.split())["ranks"]) for words in counts} == counts


def test_a_login_node_needs_no_driver_and_no_mpi():
    broken_mpi = {"OMPI_MCA_pml": "absent", "PMIX_MCA_gds": "absent"}
    plan = here(HWLOC_XMLFILE=str(path_of("no_devices")), **NO_DRIVER, **broken_mpi)
    assert (plan["devices"], plan["ranks"][0]["devices"]) == ([], [])
    assert plan["ranks"][0]["host"] == os.uname().nodename
    plan = here(
        "--ranks", 2, PMI_RANK="0", HWLOC_XMLFILE=str(path_of("uneven")), **NO_DRIVER, **broken_mpi
    )
    assert len(plan["devices"]) == 5


def test_opencl_on_the_cpus_is_dealt_in_order_but_hides_no_gpu():
    words = "--backend", "opencl", "--ranks", 3
    plan = here(*words, HWLOC_XMLFILE=str(path_of("no_devices")))
    assert [rank["devices"] for rank in plan["ranks"]] == [[f"device-{i}"] for i in range(3)]
    assert {(device["pci"], device["known"]) for device in plan["devices"]} == {(None, False)}
    assert len(here(*words, HWLOC_XMLFILE=str(path_of("uneven")))["devices"]) == 5


def test_the_drivers_devices_are_found_by_pci_id_or_uuid_and_partitions_stay_apart():
    plan = here(
        HWLOC_XMLFILE=str(write(machine(package(2, N), package(2, N, N)))),
        STAND_IN_DEVICES="4",
        STAND_IN_PCI="0000:EE:00.0,0000:FF:00.0,0000:01:00.0,0000:01:00.0",
        STAND_IN_UUIDS=",".join(map(uuid_of, (9, 3, 7, 8))),
    )
    assert [(each["id"], each["cpus"], each["known"]) for each in plan["devices"]] == [
        ("GPU-" + uuid_of(7), "0-3", True),
        ("GPU-" + uuid_of(8), "0-3", True),
        ("0000:ff:00.0", "4-7", True),
        ("0000:ee:00.0", "0-7", False),
    ]
    assert [each["pci"] for each in plan["excluded_devices"]] == ["0000:02:00.0"]


def test_a_plan_for_this_machine_keeps_to_the_callers_cpus():
    own = os.sched_getaffinity(0)
    assert cpu_set(here("--ranks", 1)["ranks"][0]["current_cpus"]) == own
    confined = run("taskset", "-c", max(own), STOWAGE, "topo", "--json").stdout
    assert f'"current_cpus": "{max(own)}"' in confined


def test_srun_without_mpi_gets_a_hint():
    result = stowage("topo", env={**os.environ, "SLURM_STEP_NUM_TASKS": "2"})
    assert "--mpi=pmix" in result.stderr
    assert stowage("topo", env={**os.environ, "SLURM_STEP_NUM_TASKS": "1"}).stderr == ""


def test_a_file_that_is_no_topology(monkeypatch):
    monkeypatch.setenv("HWLOC_HIDE_ERRORS", "2")  # newer versions add a line of their own
    good = path_of("uneven").read_text()
    bad = {"empty": "", "text": "hello\n", "cut": good[: len(good) // 2], "other": "<a><b/></a>"}
    for name, text in (bad | {"newer": good.replace('version="2.0"', 'version="9.0"')}).items():
        Path(name).write_text(text)
        assert f"{name} is not a topology" in complaint("topo", "--xml", name)
    assert "is not a topology" in complaint("topo", "--xml", ".")
    assert "No such file" in as_json("topo", "--xml", "absent", status=FAILURE)["error"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--cpus 3-1", USAGE, '"3-1" is not a set of CPUs'),
        ("--cpus 0x3", USAGE, "not a set of CPUs"),
        ("--cpus 1-", USAGE, "not a set of CPUs"),
        ("--cpus 99999999999", USAGE, "not a set of CPUs"),
        ("--cpus 500-600", USAGE, "has none of the CPUs"),
        ("--bindings 0;x", USAGE, 'rank 1: "x"'),
        ("--bindings 0;1;2 --ranks 2", USAGE, "3 bindings for 2 ranks"),
        ("--devices 5", FAILURE, '"5" is none of the 5 devices'),
        ("--devices 0,,1", FAILURE, '"" is none'),
        ("--devices GPU-", FAILURE, "is none"),
        ("--visible 0;0000:77:00.0", FAILURE, 'rank 1: "0000:77:00.0" is none'),
        ("--visible 0;1 --devices 1", FAILURE, "none of the 1 devices"),
    ],
)
def test_bad_lists(words, status, message):
    assert message in complaint("topo", "--xml", path_of("uneven"), *words.split(), status=status)


def test_too_many_devices():
    path = write(machine(package(1, *[N] * 65)))
    assert "more than 64 devices" in complaint("topo", "--xml", path)
