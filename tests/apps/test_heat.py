"""What stowage-heat computes, and that it resumes."""

import json
import math
import os

import h5py
import numpy as np
import pytest
from diffusion import assert_same_bits, committed, diffuse
from programs import BUILD, launch, run

HEAT = BUILD / "bin/stowage-heat"
CHAIN = [(4, 5), (3, 12), (7, 13), (1, 20)]  # ranks, and the step to stop at
SIZES = {1: "5", 2: "23,9", 3: "11,6,13"}  # the line leaves some of 7 ranks empty


def heat(ranks, *flags, **options):
    result = launch(ranks, HEAT, *flags, **options)
    assert result.stderr == ""
    return result.stdout.splitlines()


def last_line(step, u):
    return f"step={step} sum={math.fsum(u.flat):.17g}"


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    """For each number of dimensions: the first field, the commit, and the output."""
    histories = {}
    for ndim, size in SIZES.items():
        shelf = tmp_path_factory.mktemp("whole")
        lines = heat(2, "--size", size, "--steps", 20, "--shelf", shelf)
        start = built_in_field([int(extent) for extent in size.split(",")])
        histories[ndim] = start, committed(shelf), lines
    return histories


def built_in_field(shape):
    u = np.ones(())
    for axis, extent in enumerate(shape):
        x = (np.arange(extent) + 0.5) / extent
        u = np.multiply.outer(u, 4 * x * (1 - x) * (x + axis))
    return u


@pytest.mark.parametrize("ndim", SIZES)
def test_an_uninterrupted_run_agrees_with_numpy(uninterrupted, ndim):
    start, (step, u), lines = uninterrupted[ndim]
    assert (step, lines) == (20, [last_line(20, u)])
    assert_same_bits(u, diffuse(start, 20))


@pytest.mark.parametrize(
    ("ndim", "grain", "hosts"),
    [
        *((3, grain, hosts) for grain in ("rank", "node") for hosts in (1, 3)),
        (2, "rank", 1),
        (2, "node", 3),
        (1, "rank", 3),
        (1, "node", 1),
    ],
)
def test_a_chain_of_runs_equals_an_uninterrupted_one(uninterrupted, tmp_path, ndim, grain, hosts):
    start, (_, final), _ = uninterrupted[ndim]
    flags = ["--size", SIZES[ndim], "--grain", grain, "--shelf", tmp_path]
    resumed = []
    for ranks, steps in CHAIN:
        lines = heat(ranks, *flags, "--steps", steps, hosts=min(hosts, ranks))
        step, u = committed(tmp_path)
        assert (step, lines) == (steps, [*resumed, last_line(steps, u)])
        assert_same_bits(u, diffuse(start, steps))
        resumed = [f"resumed step={steps}"]
    assert_same_bits(u, final)


def test_each_instruction_set_resumes_from_another(tmp_path):
    """With 8 MiB a rank, a restore hashes between its stores."""
    flags = ["--size", "130,128,128", "--shelf", tmp_path]
    for steps, isa in enumerate(["auto", "portable", "avx2", "streamed", "unstreamed", "auto"], 1):
        lines = heat(2, *flags, "--steps", steps, env={**os.environ, "STOW_ISA": isa})
        assert lines[:-1] == [f"resumed step={steps - 1}"] * (steps > 1)
    assert_same_bits(committed(tmp_path)[1], diffuse(built_in_field([130, 128, 128]), 6))


def test_without_a_shelf_it_writes_nothing(tmp_path):
    lines = heat(2, "--size", "7,1,2", "--steps", 3, cwd=tmp_path)
    assert lines == [last_line(3, diffuse(built_in_field([7, 1, 2]), 3))]
    assert list(tmp_path.iterdir()) == []


def kept_steps(shelf):
    return {int(path.stem): committed(shelf, path.name)[0] for path in shelf.glob("0*.h5")}


def test_every_counts_from_the_first_run_and_commits_no_step_twice(tmp_path):
    flags = ["--size", "8,8", "--shelf", tmp_path, "--every", 4]
    heat(2, *flags, "--steps", 10)
    assert kept_steps(tmp_path) == {2: 8, 3: 10}
    *_, last = heat(1, *flags, "--steps", 16)
    assert kept_steps(tmp_path) == {4: 12, 5: 16}
    assert heat(1, *flags, "--steps", 16) == ["resumed step=16", last]
    assert kept_steps(tmp_path) == {4: 12, 5: 16}


@pytest.mark.parametrize(
    ("dtype", "shape", "grain"), [("<f8", (9, 4, 5), "node"), (">i2", (40,), "rank")]
)
def test_init_starts_from_a_dataset_and_a_resumed_run_does_not(tmp_path, dtype, shape, grain):
    rng = np.random.default_rng(0)
    start = (rng.normal(size=shape) * 10.0 ** rng.integers(0, 4, shape)).astype(dtype)
    with h5py.File(tmp_path / "a:b.h5", "w") as file:
        file.create_dataset("g/c:d", data=start, compression="gzip")
    flags = ["--init", "a:b.h5:/g/c:d", "--grain", grain, "--shelf", tmp_path / "shelf"]
    for ranks, steps in [(3, 2), (2, 7)]:
        lines = heat(ranks, *flags, "--steps", steps, cwd=tmp_path)
        expected = diffuse(start.astype(float), steps)
        assert lines[-1] == last_line(steps, expected)
        assert_same_bits(committed(tmp_path / "shelf")[1], expected)


@pytest.mark.parametrize("order", "CF")
def test_init_starts_from_a_npy_file(tmp_path, order):
    start = np.random.default_rng(0).normal(size=(6, 4, 5)).astype(">f4", order)
    np.save(tmp_path / "a:b.npy", start)
    heat(3, "--init", tmp_path / "a:b.npy", "--steps", 2, "--shelf", tmp_path / "shelf")
    assert_same_bits(committed(tmp_path / "shelf")[1], diffuse(start.astype(float, "C"), 2))


@pytest.mark.parametrize("hosts", [1, 3])
def test_async_commits_every_step_with_the_same_bits(uninterrupted, tmp_path, hosts):
    start, _, lines = uninterrupted[3]
    flags = ["--size", SIZES[3], "--shelf", tmp_path, "--async", "--every", 3]
    heat(4, *flags, "--steps", 8, "--keep", "all", hosts=hosts)
    assert heat(3, *flags, "--steps", 20, hosts=hosts) == ["resumed step=8", *lines]
    listing = json.loads(run(BUILD / "bin/stowage", "ls", tmp_path, "--json").stdout)
    assert [g["step"] for g in listing["generations"]] == [3, 6, 8, 9, 12, 15, 18, 20]
    for generation in listing["generations"]:
        step, u = committed(tmp_path, generation["file"])
        assert step == generation["step"]
        assert_same_bits(u, diffuse(start, step))


def test_keep_says_how_many_generations_stay(tmp_path):
    heat(1, "--size", 8, "--shelf", tmp_path, "--every", 1, "--steps", 5, "--keep", 3)
    assert kept_steps(tmp_path) == {3: 3, 4: 4, 5: 5}


def test_zero_steps_commit_the_first_field(tmp_path):
    heat(2, "--size", "6,4", "--steps", 0, "--shelf", tmp_path)
    step, u = committed(tmp_path)
    assert step == 0
    assert_same_bits(u, built_in_field([6, 4]))


def test_init_unpacks(tmp_path):
    with h5py.File(tmp_path / "a.nc", "w") as file:
        file.create_dataset("t", data=np.int16([2, 4, 8])).attrs.update(scale_factor=0.5)
    lines = heat(1, "--init", "a.nc:t", "--steps", 1, cwd=tmp_path)
    assert lines[-1] == last_line(1, diffuse(np.array([1.0, 2.0, 4.0]), 1))
