"""What a plan must be like, worked out from the XML alone."""

import functools
import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass
from xml.etree import ElementTree

GPU = re.compile(r"03(0[02] \[10de|[08]0 \[1002:(?!515e)|80 \[8086)")
DISTANCES = 0, 130, 160, 250  # of the nearest CPUs, the NUMA node, the package and the rest
HEAVY = 10**6


def members(mask):
    bits = int("".join(word.removeprefix("0x").zfill(8) for word in mask.split(",")), 16)
    return frozenset(i for i in range(bits.bit_length()) if bits >> i & 1)


def cpu_set(text):
    runs = [[int(end) for end in run.split("-")] for run in text.split(",")]
    return frozenset(cpu for run in runs for cpu in range(run[0], run[-1] + 1))


def cpu_text(cpus):
    return ",".join(map(str, sorted(cpus)))


@dataclass(frozen=True)
class Device:
    pci: str
    maker: str
    uuid: str
    number: int  # that its driver gave it, or -1
    rings: tuple  # the CPUs within each of the DISTANCES

    def distance(self, cpu):
        return next(far for far, ring in zip(DISTANCES, self.rings) if cpu in ring)

    def nearest(self, pool):
        return next(ring & pool for ring in self.rings if ring & pool)


class Machine:
    def __init__(self, path):
        self.path, root = path, ElementTree.parse(path).getroot().find("object")
        self.cpus = members(root.get("cpuset"))
        self.allowed = members(root.get("allowed_cpuset", root.get("cpuset")))
        self.numas, self.packages, self.cores = (
            [members(each.get("cpuset")) for each in root.findall(f".//object[@type='{kind}']")]
            for kind in ("NUMANode", "Package", "Core")
        )
        self.devices = list(self.devices_in(root, self.cpus))

    def devices_in(self, element, near):
        near = members(element.get("cpuset", "0")) or near
        if GPU.match(element.get("pci_type", "")):
            yield self.device(element, near)
        for child in element.findall("object"):
            yield from self.devices_in(child, near)

    def device(self, element, near):
        text = ElementTree.tostring(element, "unicode")
        uuid = re.search(r'UUID" value="(?:GPU-)?([^"]*)', text)
        number = re.search(r'name="(?:cuda|nvml|rsmi|ze|opencl0d)(\d+)"', text)
        numa = near | min((cpus for cpus in self.numas if cpus & near), key=len)
        package = numa.union(*(cpus for cpus in self.packages if cpus & numa))
        return Device(
            element.get("pci_busid"),
            element.get("pci_type")[6:10],
            uuid[1] if uuid else "",
            int(number[1]) if number else -1,
            (near, numa, package, self.cpus),
        )

    def in_runtime_order(self):
        return sorted(self.devices, key=lambda device: (device.number, device.pci))


def cheapest_matching(costs):
    """The least total with a column for each row and none twice, by the Hungarian method."""
    columns = range(len(costs[0]))
    row_price, column_price, holder = [0] * len(costs), [0 for _ in columns], {}
    for new in range(len(costs)):
        slack, came_from, reached = {c: math.inf for c in columns}, {}, []
        row, via = new, None
        while row is not None:
            for c in slack:
                reduced = costs[row][c] - row_price[row] - column_price[c]
                if reduced < slack[c]:
                    slack[c], came_from[c] = reduced, via
            via = min(slack, key=slack.get)
            step = slack.pop(via)
            row_price[new] += step
            for c in reached:
                row_price[holder[c]] += step
                column_price[c] -= step
            slack = {c: left - step for c, left in slack.items()}
            reached.append(via)
            row = holder.get(via)
        while via is not None:
            holder[via], via = holder.get(came_from[via], new), came_from[via]
    return sum(costs[row][c] for c, row in holder.items())


@functools.cache
def distance(device, binding, job):
    if not binding:
        return min(map(device.distance, job))
    return sum(map(device.distance, binding)) // len(binding)


def least_even_distance(costs):
    """The more numerous side gets one seat each. The other has seats to fill, and a spare one."""
    if len(costs) < len(costs[0]):
        costs = list(zip(*costs))
    each = len(costs) // len(costs[0])
    seats = [[cost - HEAVY for cost in row] * each + list(row) for row in costs]
    return cheapest_matching(seats) + HEAVY * each * len(costs[0])


def check_dealing(given, devices, bindings, job):
    """For ranks that all see the same devices."""
    users = Counter(device for own in given for device in own)
    assert set(users) == set(devices)
    if not devices:
        return
    assert users.total() == max(len(given), len(devices))
    for counts in users.values(), [len(own) for own in given]:
        assert min(counts) >= max(1, max(counts) - 1)
    costs = [[distance(device, binding, job) for device in devices] for binding in bindings]
    total = sum(row[devices.index(device)] for row, own in zip(costs, given) for device in own)
    assert total == least_even_distance(costs)


def demerit(given, bindings, job):
    """For any ranks: fewer with nothing, then less sharing, then less distance."""
    counts = [*Counter(d for own in given for d in own).values(), *filter(None, map(len, given))]
    far = sum(distance(d, binding, job) for own, binding in zip(given, bindings) for d in own)
    return -len(counts), sum(count * (count - 1) for count in counts), far


def subsets(items):
    return [some for n in range(len(items) + 1) for some in itertools.combinations(items, n)]


def can_each_have(wishes, units):
    costs = [[0 if wish & unit else 1 for unit in units] for wish in wishes]
    return len(wishes) <= len(units) and cheapest_matching(costs) == 0


def check_proposals(machine, proposals, given, pool):
    wishes = [frozenset().union(*(d.nearest(pool) for d in own)) or pool for own in given]
    assert all(cpus and cpus <= wish for cpus, wish in zip(proposals, wishes))
    used = frozenset().union(*proposals)
    assert used == frozenset().union(*wishes)
    if can_each_have(wishes, [{cpu} for cpu in used]):
        assert sum(map(len, proposals)) == len(used)
    cores = [core & used for core in machine.cores if core & used]
    if can_each_have(wishes, cores):
        assert all(any(core <= cpus for cpus in proposals) for core in cores)
        for wish in set(wishes):
            alike = [cpus for cpus, its in zip(proposals, wishes) if its == wish]
            shares = [sum(core <= cpus for core in cores) for cpus in alike]
            assert max(shares) - min(shares) <= 1


def check_description(machine, plan, devices, bindings, job):
    """Everything but who got which device. Returns that."""
    listed = [(each["pci"], cpu_set(each["cpus"])) for each in plan["devices"]]
    assert sorted(listed) == sorted((device.pci, device.rings[0]) for device in devices)
    assert len(plan["excluded_devices"]) == len(machine.devices) - len(devices)
    assert [rank["rank"] for rank in plan["ranks"]] == list(range(len(bindings)))
    by_pci = {device.pci: device for device in devices}
    given = [[by_pci[pci] for pci in rank["devices"]] for rank in plan["ranks"]]
    cpus = [cpu_set(rank["cpus"]) for rank in plan["ranks"]]
    for rank, own, its, binding in zip(plan["ranks"], given, cpus, bindings):
        assert (rank["proposed"], its) == (not binding, binding or its)
        assert cpu_set(rank["current_cpus"]) == (binding or job)
        assert rank["far"] == any(not device.rings[1] & its for device in own)
        assert rank["crowded"] == (not binding and sum(bool(its & other) for other in cpus) > 1)
    if unbound := [r for r, binding in enumerate(bindings) if not binding]:
        pool = job.difference(*bindings) or job
        check_proposals(machine, [cpus[r] for r in unbound], [given[r] for r in unbound], pool)
    return given
