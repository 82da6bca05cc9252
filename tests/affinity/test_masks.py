"""CUDA_VISIBLE_DEVICES and its kin, applied to another machine as the runtimes would."""

import os

import pytest
from command import as_json
from machines import machine, package, uuid_of, write

CUDA, ROCR, HIP = "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"
ORDINAL, ZE = "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"

# The drivers' devices 0, 1, 2 and 3 are on the buses 3, 4, 1 and 2.
NUMBERS = [2, 3, 0, 1]
CUDA_MASKS = {
    "3,0": [2, 3],
    "": [],
    "-1": [],
    "NoDevFiles": [],
    "0,2,-1,1": [3, 1],
    "1,4,0": [4],
    "1,,0": [4],
    "0,1,": [3, 4],
    "0,1,0": [],
    f"GPU-{uuid_of(2)},GPU-ab01,1": [2, 1, 4],
    "2,GPU-ab,1": [1],
    "2,GPU-ff": [1],
}
OTHERS = [
    ("nvidia", {CUDA: "1,0000:01:00.0"}, [4]),
    ("nvidia", {ROCR: "0", HIP: "0", ZE: "0"}, [3, 4, 1, 2]),
    ("driverless", {CUDA: "3,0"}, [4, 1]),
    ("amd", {ROCR: "3,1,3,0"}, [2, 4]),
    ("amd", {ROCR: ""}, []),
    ("amd", {ROCR: "GPU-ab04000000000004,7,0"}, [4]),
    ("amd", {HIP: "2", CUDA: "1"}, [1]),
    ("amd", {ORDINAL: "1,0"}, [4, 3]),
    ("amd", {CUDA: "1"}, [4]),
    ("amd", {ROCR: "3,2,1", HIP: "2,0"}, [4, 2]),
    ("amd", {ROCR: "2,3", ORDINAL: "2,3", CUDA: "2,3"}, [1, 2]),
    ("intel", {ZE: "1,2", CUDA: "0"}, [4, 1]),
    ("intel", {ZE: "0.0,0.1,3.1"}, [3, 2]),
    ("intel", {ZE: "9,1"}, [4]),
    ("intel", {ZE: ""}, [3, 4, 1, 2]),
]


def four(kind):
    return write(machine(package(2, kind, kind), package(2, kind, kind)), numbers=NUMBERS)


def check_shown(expected, variables, *words):
    """A list that gives rank i the device number i shows their order."""
    if expected:
        words += ("--devices", ";".join(map(str, range(len(expected)))) + ";0,")
    environment = {**os.environ, **variables}
    plan = as_json("topo", *words, env=environment)
    given = [int(pci[5:7], 16) for rank in plan["ranks"] for pci in rank["devices"]]
    assert given[:-1] == expected
    everything = as_json("topo", *words[:2], env=environment)["devices"]
    assert [int(device["pci"][5:7], 16) for device in everything] == sorted(expected)


@pytest.mark.parametrize(
    ("kind", "variables", "expected"),
    [("nvidia", {CUDA: mask}, shown) for mask, shown in CUDA_MASKS.items()] + OTHERS,
)
def test_a_mask_on_another_machine(kind, variables, expected):
    check_shown(expected, variables, "--xml", four(kind))


@pytest.mark.parametrize("mask", CUDA_MASKS)
def test_the_driver_on_this_machine_shows_the_same(mask):
    driver = {
        "HWLOC_XMLFILE": str(four("nvidia")),
        "STAND_IN_DEVICES": "4",
        "STAND_IN_PCI": ",".join(f"0000:0{bus}:00.0" for bus in (3, 4, 1, 2)),
        "STAND_IN_UUIDS": ",".join(map(uuid_of, (3, 4, 1, 2))),
    }
    check_shown(CUDA_MASKS[mask], {CUDA: mask, **driver}, "--backend", "cuda")


def test_each_mask_hides_its_own_makers_devices():
    path = write(machine(package(2, "nvidia", "nvidia", "amd", "amd", "intel", "intel")))
    check_shown([2, 3, 6], {CUDA: "1", HIP: "0", ZE: "1"}, "--xml", path)
