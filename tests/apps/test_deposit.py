"""The particle-in-cell example, against a serial deposit."""

import itertools
import os

import h5py
import numpy as np
import pytest
from diffusion import assert_same_bits
from programs import BUILD, launch

DEPOSIT = BUILD / "bin/stowage-deposit"
STEPS = 1024


def splitmix64(seed, count):
    z = np.uint64(seed) + np.cumsum(np.full(count, 0x9E3779B97F4A7C15, np.uint64))
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        z = (z ^ (z >> np.uint64(shift))) * np.uint64(factor)
    return z


def serial_density(side, particles, seed=0):
    """In floating point, which is exact for so few particles."""
    positions = (splitmix64(seed, 3 * particles) % np.uint64(side * STEPS)).reshape(-1, 3) / STEPS
    density = np.zeros((side,) * 3)
    for corner in itertools.product((0, 1), repeat=3):
        cells = np.floor(positions) + corner
        np.add.at(density, tuple(cells.astype(int).T % side), (1 - abs(positions - cells)).prod(1))
    return density


def check_deposit(shelf, ranks, hosts, side, particles, *seed):
    environment = {**os.environ, "STOW_TEST_OSC": "^ucx"}
    result = launch(ranks, DEPOSIT, shelf, side, particles, *seed, hosts=hosts, env=environment)
    assert result.stdout == f"particles={particles} total={particles}\n"
    with h5py.File(shelf / "latest.h5") as file:
        assert_same_bits(file["density"][()], serial_density(side, particles, *seed))


@pytest.mark.parametrize(("ranks", "hosts"), [(1, 1), (4, 1), (5, 3)])
def test_the_shelf_has_the_serial_bits(tmp_path, ranks, hosts):
    check_deposit(tmp_path / "shelf", ranks, hosts, 11, 30001, 7)


def test_a_later_run_replaces_the_density(tmp_path):
    check_deposit(tmp_path / "shelf", 2, 1, 1, 1024)  # all the corners are one cell
    check_deposit(tmp_path / "shelf", 1, 1, 3, 0)


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--help", 4, 10],
        ["shelf", 0, 10],
        ["shelf", 4097, 10],
        ["shelf", 4, 2**32 + 1],
        ["shelf", 4, 10, "7x"],
        ["shelf", 4, 10, 7, 7],
    ],
)
def test_bad_arguments_get_the_usage(tmp_path, words):
    result = launch(2, DEPOSIT, *words, status=2, cwd=tmp_path)
    assert result.stdout == ""
    assert result.stderr.count("usage: stowage-deposit") == 1
    assert list(tmp_path.iterdir()) == []
