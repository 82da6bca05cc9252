"""Runs the checks in devices/ on the back end that CTest has chosen."""

import os

import pytest
from programs import BUILD, launch

ONE_DEVICE = {"CUDA_VISIBLE_DEVICES": "0", "POCL_DEVICES": "pthread"}


@pytest.mark.parametrize("visible", [{}, ONE_DEVICE], ids=["all", "one"])
@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_the_calls(ranks, visible, tmp_path):
    program = BUILD / "tests/bin/fortran_devices"
    result = launch(ranks, program, cwd=tmp_path, env={**os.environ, **visible})
    assert result.stdout == f"{os.environ['STOW_BACKEND']}\n"
