"""The model for the heat solvers, and reading what they commit."""

import h5py
import numpy as np


def diffuse(u, steps):
    """Adds the neighbours in the solvers' order, so that the bits are the same."""
    for _ in range(steps):
        around = sum(np.roll(u, shift, axis) for axis in range(u.ndim) for shift in (1, -1))
        u = u + 0.1 * (around - 2 * u.ndim * u)
    return u


def committed(shelf, member="latest.h5"):
    """The step and the field."""
    with h5py.File(shelf / member) as file:
        return file["step"][()], file["u"][()]


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual.view(np.uint64), expected.view(np.uint64))
