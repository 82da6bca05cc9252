"""What simulation.c holds after a number of steps, computed with NumPy."""

from functools import lru_cache

import numpy as np

STEPS_PER_MESH = 4
STEPS_PER_MILESTONE = 64  # a long run need not be computed from its start each time
FEW_CELLS = 34_000  # two checksum blocks
MANY_CELLS = 420_000  # enough for three ranks to write


def scramble(bits):
    bits = bits * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ bits >> np.uint64(29)


def filled(cells, seed):
    return scramble(np.arange(cells, dtype=np.uint64) + np.uint64(seed << 32))


def mesh(cells, step):
    return filled(cells, 1 + step - step % STEPS_PER_MESH)


@lru_cache(maxsize=None)
def milestones(cells):
    return {0: filled(cells, 0)}


def field(cells, step):
    known = milestones(cells)
    first = max(reached for reached in known if reached <= step)
    values = known[first]
    for now in range(first + 1, step + 1):
        values = scramble(values + np.uint64(3) * np.roll(values, -1) + mesh(cells, now))
        if now % STEPS_PER_MILESTONE == 0:
            known[now] = values
    return values


@lru_cache(maxsize=8)
def contents(cells, step):
    return {
        "step": np.uint64(step),
        "field": field(cells, step),
        "mesh": mesh(cells, step),
        "table": filled(1000, 2),
        "heirloom": filled(9000, 3),
        "trinket": filled(10, 4),
    }


@lru_cache(maxsize=None)
def digests(cells, step):
    return {
        name: int(np.sum(values * np.arange(1, 2 * values.size, 2, dtype=np.uint64)))
        for name, values in contents(cells, step).items()
    }
