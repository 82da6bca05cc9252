"""stowage-mg against the published norms, NumPy, and itself on other ranks."""

import itertools

import h5py
import numpy as np
import pytest
from programs import BUILD, launch

MG = BUILD / "bin/stowage-mg"
PUBLISHED = {"S": 0.5307707005734e-04, "W": 0.6467329375339e-05, "A": 0.2433365309069e-05}
A = (-8 / 3, 0, 1 / 6, 1 / 12)
S = (-3 / 8, 1 / 32, -1 / 64, 0)
P = (1 / 2, 1 / 4, 1 / 8, 1 / 16)
Q = (1, 1 / 2, 1 / 4, 1 / 8)


def mg(ranks, *flags, hosts=1):
    return launch(ranks, MG, *flags, hosts=hosts).stdout.splitlines()


def norm_of(lines):
    return float(lines[-1].removeprefix("norm="))


def stored_u(shelf):
    with h5py.File(shelf / "latest.h5") as file:
        return file["u"][...]


def apply(weights, grid):
    shifts = itertools.product((-1, 0, 1), repeat=3)
    return sum(weights[np.count_nonzero(s)] * np.roll(grid, s, (0, 1, 2)) for s in shifts)


def v_cycle(r):
    z = np.zeros_like(r)
    if len(r) > 2:
        z[1::2, 1::2, 1::2] = v_cycle(apply(P, r)[1::2, 1::2, 1::2])
        z = apply(Q, z)
    return z + apply(S, r - apply(A, z))


def source(n):
    order = np.argsort([314159265 * pow(5, 13 * (k + 1), 2**46) % 2**46 for k in range(n**3)])
    v = np.zeros(n**3)
    v[order[:10]], v[order[-10:]] = -1, 1
    return v.reshape(n, n, n)


@pytest.fixture(scope="module")
def straight(tmp_path_factory):
    shelf = tmp_path_factory.mktemp("mg") / "straight"
    return mg(1, "--class", "S", "--shelf", shelf), stored_u(shelf)


@pytest.mark.parametrize("size", PUBLISHED)
def test_a_finished_run_has_the_published_norm(size):
    lines = mg(2, "--class", size)
    assert lines[0] == "verified iteration=4"
    assert norm_of(lines) == pytest.approx(PUBLISHED[size], rel=1e-8, abs=0)


def test_a_stopped_run_agrees_with_numpy(tmp_path):
    lines = mg(3, "--class", "S", "--shelf", tmp_path, "--stop-after", "1")
    v = source(32)
    u = v_cycle(v)
    assert lines[0] == "stopped iteration=1"
    np.testing.assert_allclose(stored_u(tmp_path), u, rtol=0, atol=1e-14)
    assert norm_of(lines) == pytest.approx(np.sqrt(np.mean((v - apply(A, u)) ** 2)), rel=1e-12)


@pytest.mark.parametrize(("ranks", "hosts"), [(2, 1), (3, 1), (5, 1), (8, 1), (5, 3), (8, 2)])
def test_any_ranks_give_the_same_bits(straight, tmp_path, ranks, hosts):
    assert mg(ranks, "--class", "S", "--shelf", tmp_path, hosts=hosts) == straight[0]
    assert stored_u(tmp_path).tobytes() == straight[1].tobytes()


def test_a_run_resumed_on_other_ranks_gives_the_same_bits(straight, tmp_path):
    flags = ["--class=S", "--shelf", tmp_path]
    mg(5, *flags, "--stop-after", "1")
    assert mg(8, *flags, "--stop-after", "3")[:2] == ["resumed iteration=1", "stopped iteration=3"]
    assert mg(3, *flags) == ["resumed iteration=3", *straight[0]]
    assert mg(2, *flags) == ["resumed iteration=4", *straight[0]]
    assert stored_u(tmp_path).tobytes() == straight[1].tobytes()


@pytest.mark.parametrize(
    ("flags", "status", "complaint"),
    [
        ("", 2, "--class is required"),
        ("--class B", 2, "S, W or A"),
        ("--class S --stop-after", 2, "whole number"),
        ("--class S --fast", 2, "--fast is not an option"),
        ("--class S --shelf absent/shelf", 1, "No such file"),
    ],
)
def test_a_mistake_gives_one_message(tmp_path, flags, status, complaint):
    result = launch(2, "sh", "-c", '"$@"; echo $?', "sh", MG, *flags.split(), cwd=tmp_path)
    assert result.stdout.split() == [str(status)] * 2
    [message] = result.stderr.splitlines()
    assert complaint in message
