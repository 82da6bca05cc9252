"""Machines as hwloc's XML: the real ones among the samples, and invented ones."""

import itertools
import os
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

# The PCI class and ids, and the OS devices with their types: 1 is a GPU and 5 a coprocessor.
KINDS = {
    "nvidia": ("0302 [10de:20b0]", {"card": 1, "opencl0d": 5, "cuda": 5, "nvml": 1}),
    "driverless": ("0300 [10de:2684]", {}),
    "amd": ("0380 [1002:7408]", {"renderD": 1, "rsmi": 1}),
    "intel": ("0380 [8086:0bd5]", {"ze": 5}),
    "aspeed": ("0300 [1a03:2000]", {"card": 1, "controlD": 1}),
    "matrox": ("0300 [102b:0536]", {"card": 1}),
    "es1000": ("0300 [1002:515e]", {"card": 1}),
    "huawei": ("0300 [19e5:1711]", {"card": 1}),
    "network": ("0207 [15b3:101b]", {"mlx5_": 3}),
}


@dataclass
class Part:
    """An object with CPUs. `memories` counts its NUMA nodes, and `devices` holds their kinds."""

    type: str
    children: tuple = ()
    memories: int = 0
    devices: tuple = ()


def cores(count, threads=2):
    return [Part("Core", [Part("PU") for _ in range(threads)]) for _ in range(count)]


def package(count, *devices, threads=2):
    return Part("Package", cores(count, threads), 1, devices)


def cluster(count, *devices, memories=1):
    return Part("Group", cores(count), memories, devices)


def machine(*children, memories=0, devices=()):
    return Part("Machine", children, memories, devices)


def uuid_of(bus):
    return f"ab{bus:02x}0000-0000-0000-0000-{bus:012x}"


def mask(members):
    bits = sum(1 << member for member in members)
    shifts = range(max(bits.bit_length() - 1, 0) // 32 * 32, -1, -32)
    return ",".join(f"0x{bits >> shift & 0xFFFFFFFF:08x}" for shift in shifts)


class Writer:
    """Buses count from 1. Drivers number the devices of a kind as `numbers` says."""

    def __init__(self, cpus, numbers):
        self.cpus, self.buses, self.nodes = iter(cpus), itertools.count(1), itertools.count(0, 2)
        self.numbers = {kind: iter(numbers) for kind in KINDS}
        self.packages = itertools.count()

    def add_device(self, parent, kind):
        bus, number, (ids, names) = next(self.buses), next(self.numbers[kind]), KINDS[kind]
        where = {"pci_busid": f"0000:{bus:02x}:00.0", "pci_type": f"{ids} [0000:0000] 00"}
        device = ElementTree.SubElement(parent, "object", type="PCIDev", **where)
        for name, os_type in names.items():
            child = ElementTree.SubElement(
                device, "object", type="OSDev", name=f"{name}{number}", osdev_type=str(os_type)
            )
            if name == "nvml":
                ElementTree.SubElement(
                    child, "info", name="NVIDIAUUID", value="GPU-" + uuid_of(bus)
                )
            if name == "rsmi":
                ElementTree.SubElement(
                    child, "info", name="AMDUUID", value=f"ab{bus:02x}{bus:012x}"
                )

    def add(self, parent, part, nodes_above=()):
        """Returns its CPUs and its NUMA nodes."""
        element = ElementTree.SubElement(parent, "object", type=part.type)
        own = [next(self.nodes) for _ in range(part.memories)]
        memories = [ElementTree.SubElement(element, "object", type="NUMANode") for _ in own]
        cpus, nodes = {next(self.cpus)} if part.type == "PU" else set(), {*own, *nodes_above}
        for child in part.children:
            its_cpus, its_nodes = self.add(element, child, [*own, *nodes_above])
            cpus, nodes = cpus | its_cpus, nodes | its_nodes
        for kind in part.devices:
            self.add_device(element, kind)
        for memory, node in zip(memories, own):
            locate(memory, cpus, {node}, os_index=node, local_memory=2**30)
        locate(element, cpus, nodes)
        if part.type in ("PU", "Package"):
            element.set("os_index", str(min(cpus) if part.type == "PU" else next(self.packages)))
        if part.type == "L3Cache":
            element.attrib.update(cache_size="1048576", depth="3", cache_type="0")
        return cpus, nodes


def locate(element, cpus, nodes, **more):
    for prefix in "", "complete_":
        more |= {prefix + "cpuset": mask(cpus), prefix + "nodeset": mask(nodes)}
    element.attrib.update({key: str(value) for key, value in more.items()})


def write(root, cpus=range(4096), numbers=range(99), allowed=None, path="node.xml"):
    topology = ElementTree.Element("topology", version="2.0")
    Writer(cpus, numbers).add(topology, root)
    if allowed:
        topology[0].set("allowed_cpuset", mask(allowed))
    Path(path).write_text('<?xml version="1.0"?>\n' + ElementTree.tostring(topology, "unicode"))
    return Path(path).resolve()


def halves(*devices):
    return [Part("L3Cache", cores(2), devices=[kind]) for kind in devices]


N = "nvidia"
INVENTED = {
    "management": lambda: write(
        machine(
            package(4, "aspeed", "es1000", "driverless", "network"),
            package(4, "matrox", "driverless", "huawei"),
        )
    ),
    "uneven": lambda: write(
        machine(package(6, N), package(2), package(3, N, N, N, N)), numbers=[3, 0, 4, 2, 1]
    ),
    "sub_numa": lambda: write(
        machine(
            Part("Package", [cluster(3, "amd"), cluster(3)]),
            Part("Package", [cluster(3), cluster(3, "amd")], devices=["amd"]),
        ),
        numbers=[2, 0, 1],
    ),
    "more_memories": lambda: write(
        machine(
            Part("Package", halves("intel", "intel"), 2),
            Part("Package", halves("intel", "intel"), 1),
            cluster(0),
            memories=1,
        )
    ),
    "devices_beside_memory": lambda: write(
        machine(*(Part("Package", [cluster(4), cluster(0, N)]) for _ in range(2)), devices=[N])
    ),
    "interleaved": lambda: write(
        machine(package(4, N, N), package(4, N)),
        cpus=[
            p + 2 * core + 100 * thread for p in (3, 4) for core in range(4) for thread in (0, 1)
        ],
    ),
    "control_group": lambda: write(
        machine(package(4, N, N), package(4, N), package(4, N)), allowed={1, 2, 3, 4, 7, 17}
    ),
    "no_devices": lambda: write(machine(package(5, "aspeed"), package(5, threads=1))),
}

# With how many GPUs each has.
REAL = {
    "eas-tioga": 8,
    "coral-butte-hwloc1": 4,
    "epyc-corona": 4,
    "cts1-pascal": 2,
    "nvidiaDGX2": 16,
}


def path_of(name):
    if name in INVENTED:
        return INVENTED[name]()
    path = Path(os.environ["STOW_TEST_SAMPLES"], "topologies", name + ".xml")
    if not path.is_absolute() or not path.exists():
        pytest.skip("the samples have no " + path.name)
    return path
