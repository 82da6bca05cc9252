"""The host's tests of awkward values, on the devices of the back end that STOW_BACKEND names."""

import os

import numpy as np
import test_reduce
from test_arithmetic_values import (
    CONVERT,
    assert_right,
    calculate,
    cases,  # noqa: F401
    from_bytes,
    label_of,
)
from test_reduce import cases_with_answers  # noqa: F401


def may_meet_two_nans(c):
    """Which of them comes through is up to the host's compiler."""
    if c.call == CONVERT or c.y.dtype.kind not in "fc":
        return np.zeros(c.y.size, bool)
    parts = [c.x.real, c.x.imag, c.y.real, c.y.imag]
    factors = [complex(c.alpha), complex(c.beta)]
    is_odd_factor = not np.isfinite(factors).all()
    odd_parts = sum((~np.isfinite(part)).astype(int) for part in parts)
    return odd_parts + is_odd_factor + np.isnan(factors).any() > 1


def test_every_element_is_right_and_nans_have_the_hosts_bits(cases, tmp_path):  # noqa: F811
    on_devices = calculate(cases, tmp_path, "devices")
    assert_right(cases, on_devices)
    for c, (_, got), (_, wanted) in zip(cases, on_devices, calculate(cases, tmp_path)):
        got, wanted = (from_bytes(data, c.y_dtype).view("u1") for data in (got, wanted))
        differs = (got != wanted).reshape(c.y.size, -1).any(axis=1)
        assert not (differs & ~may_meet_two_nans(c)).any(), label_of(c)


def test_reductions_are_correctly_rounded(cases_with_answers, tmp_path):  # noqa: F811
    command = os.environ["STOW_TEST_REDUCER"], "devices"
    test_reduce.check_reductions(cases_with_answers, tmp_path, 1, 1, *command)
