"""STOW_WATCHDOG, on a program whose last rank is late for a ghost update and for a sum."""

import os

from programs import BUILD, launch

PROGRAM = BUILD / "tests/bin/checks_calls"


def complaints(ranks, scene, setting, status=0):
    environment = {**os.environ, "STOW_WATCHDOG": setting, "STOW_CHECKS": "0"}
    return launch(ranks, PROGRAM, scene, env=environment, status=status, timeout=60).stderr


def test_each_long_wait_is_told_once():
    lines = complaints(3, "late", "0.4").splitlines()
    for rank in (0, 1):
        start = f"stowage: rank {rank} of 3 has waited 0.4 s in "
        assert lines.count(start + "stow_ghosts_update on array 1 for rank 2") == 1
        assert lines.count(start + "stow_sum on array 2 for other ranks") == 1


def test_it_can_be_turned_off():
    assert complaints(2, "nothing", "off") == ""


def test_nonsense_is_refused():
    assert "STOW_WATCHDOG" in complaints(2, "nothing", "soon", status=1)
