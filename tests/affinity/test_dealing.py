"""Plans for real and invented machines, against the model."""

import itertools
import os
import random

import pytest
from command import as_json
from machines import INVENTED, REAL, N, machine, package, path_of, write
from model import Machine, check_dealing, check_description, cpu_text, demerit, subsets

MASKS = {"10de": "CUDA_VISIBLE_DEVICES", "1002": "ROCR_VISIBLE_DEVICES", "8086": "ZE_AFFINITY_MASK"}
UNBOUND = frozenset()
RANK_COUNTS = range(1, 33)


def some(items, chance):
    return chance.sample(items, chance.randint(1, len(items)))


def spelled(devices, among, chance, by_pci=True):
    def names(device):
        yield str(among.index(device))
        if device.uuid:
            yield "GPU-" + device.uuid[: chance.choice([8, 36])]
        if by_pci:
            yield chance.choice([device.pci, device.pci.upper(), "0000" + device.pci])

    return ",".join(chance.choice(list(names(device))) for device in devices)


def random_job(node, chance):
    cpus = sorted(node.allowed)
    first = chance.randrange(len(cpus))
    run = cpus[first : first + chance.randint(1, len(cpus))]
    return frozenset(chance.choice([cpus, cpus, run, some(cpus, chance)]))


def random_bindings(node, job, ranks, chance):
    level = chance.choice([node.cores, node.cores, node.numas, node.packages])
    places = [place & job for place in level if place & job]
    in_turn = [places[r % len(places)] for r in range(ranks)]
    anyhow = [chance.choice(places) for _ in range(ranks)]
    mixed = [chance.choice([UNBOUND, place, place | chance.choice(places)]) for place in anyhow]
    return chance.choice([[UNBOUND] * ranks, in_turn, in_turn[::-1], anyhow, mixed])


def plan_for(node, bindings, job, *words, **masks):
    if any(bindings):
        words += ("--bindings", ";".join(map(cpu_text, bindings)))
    if job != node.allowed:
        words += ("--cpus", cpu_text(job))
    words += ("--xml", node.path, "--ranks", len(bindings))
    print(masks, *words)
    return as_json("topo", *words, env={**os.environ, **masks})


@pytest.mark.parametrize("name", [*REAL, *INVENTED])
def test_unbound_ranks(name):
    node = Machine(path_of(name))
    assert len(node.devices) == REAL.get(name, len(node.devices))
    for ranks in RANK_COUNTS if name in REAL else [1, 2, 3, 4, 7, 13, 32]:
        bindings = [UNBOUND] * ranks
        plan = plan_for(node, bindings, node.allowed)
        given = check_description(node, plan, node.devices, bindings, node.allowed)
        check_dealing(given, node.devices, bindings, node.allowed)


@pytest.mark.parametrize("name", [*REAL, *INVENTED])
def test_masks_lists_bindings_and_restricted_cpus(name):
    node, chance = Machine(path_of(name)), random.Random(name + os.getenv("STOW_TEST_SEED", ""))
    for ranks in RANK_COUNTS:
        devices, words, masks = node.in_runtime_order(), [], {}
        if devices and chance.random() < 0.5:
            shown = some(devices, chance)
            masks[MASKS[shown[0].maker]] = spelled(shown, devices, chance, by_pci=False)
            devices = shown
        if devices and chance.random() < 0.3:
            chosen = some(devices, chance)
            words, devices = ["--devices", spelled(chosen, devices, chance)], chosen
        job = random_job(node, chance)
        bindings = random_bindings(node, job, ranks, chance)
        plan = plan_for(node, bindings, job, *words, **masks)
        check_dealing(check_description(node, plan, devices, bindings, job), devices, bindings, job)


@pytest.mark.parametrize("name", ["uneven", "sub_numa", "epyc-corona"])
def test_ranks_that_see_different_devices_against_every_way_to_deal(name):
    node, chance = Machine(path_of(name)), random.Random(name + os.getenv("STOW_TEST_SEED", ""))
    among = node.in_runtime_order()
    for ranks in [2, 3, 4] * 4:
        seen = [some(among, chance)[:3] for _ in range(ranks)]
        bindings = random_bindings(node, node.allowed, ranks, chance)
        lists = ";".join(spelled(own, among, chance) for own in seen)
        plan = plan_for(node, bindings, node.allowed, "--visible", lists)
        given = check_description(node, plan, set().union(*seen), bindings, node.allowed)
        assert all(set(own) <= set(sees) for own, sees in zip(given, seen))
        ways = itertools.product(*(subsets(own)[1:] for own in seen))
        best = min(demerit(way, bindings, node.allowed) for way in ways)
        assert demerit(given, bindings, node.allowed) == best


def buses(plan):
    return [[int(pci[5:7], 16) for pci in rank["devices"]] for rank in plan["ranks"]]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((2, 3), [[1, 2], [3, 4, 5]]),
        ((3, 2), [[1, 2, 3], [4, 5]]),
        ((1, 2, 1), [[1], [2, 3], [4]]),
        ((4, 3), [[1, 2], [3, 4], [5, 6, 7]]),
    ],
)
def test_an_unbound_ranks_devices_lie_together(counts, expected):
    path = write(machine(*(package(2, *[N] * count) for count in counts)))
    plan = as_json("topo", "--xml", path, "--ranks", len(expected))
    assert buses(plan) == expected
    assert not any(rank["far"] for rank in plan["ranks"])


def test_a_rank_with_devices_on_two_packages_gets_cpus_on_both():
    path = write(machine(package(2, N, N, N), package(2, N, N, N)))
    plan = as_json("topo", "--xml", path, "--ranks", 3)
    assert buses(plan) == [[1, 2], [3, 4], [5, 6]]
    assert [rank["cpus"] for rank in plan["ranks"]] == ["0-1", "2-5", "6-7"]


def test_a_rank_that_could_run_anywhere_leaves_another_its_only_near_cpu():
    path = write(machine(package(1, N, threads=1), package(2, N, threads=1), devices=[N]))
    plan = as_json("topo", "--xml", path, "--devices", "2;0;1")
    assert [rank["cpus"] for rank in plan["ranks"]] == ["1", "0", "2"]


def test_a_list_for_each_rank_is_obeyed_however_uneven_and_far(monkeypatch):
    words = "topo", "--xml", path_of("uneven"), "--bindings", "0;1;2;3;4"
    monkeypatch.setenv("STOW_DEVICES", "1;4,3;")
    plan = as_json(*words)
    assert buses(plan) == [[5], [3, 1], [], [5], [3, 1]]
    assert [rank["far"] for rank in plan["ranks"]] == [True, True, False, True, True]
    assert buses(as_json(*words, "--devices", "01:00.0")) == [[1]] * 5
    assert buses(as_json(*words, "--visible", "0,1;2,3", "--devices", "1"))[:2] == [[5], [1]]


def test_the_largest_node():
    node = Machine(write(machine(*(package(32, *[N] * 8) for _ in range(8)))))
    plan = as_json("topo", "--xml", node.path, "--ranks", 1024)
    assert buses(plan) == [[1 + rank // 16] for rank in range(1024)]
    assert not any(rank["far"] for rank in plan["ranks"])
