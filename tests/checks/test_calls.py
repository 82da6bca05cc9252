"""STOW_CHECKS=1, on a program that breaks one rule at a time."""

import os

import pytest
from programs import BUILD, launch, run

PROGRAM = BUILD / "tests/bin/checks_calls"
CHECKED = {**os.environ, "STOW_CHECKS": "1"}
U, V = (f"array {serial} [float64 (12, 6)]" for serial in (1, 2))
FIRST = "rank 0 and 1 more call"

ON_THREE_RANKS = {
    "other-call": f"call 3: {FIRST} stow_ghosts_update on {U}, but rank 2 calls stow_sum on {U}",
    "other-order": f"stow_ghosts_update on {U}, but rank 2 calls stow_ghosts_update on {V}",
    "other-value": f"{FIRST} stow_fill on {U}, but rank 2 calls it with other arguments",
    "other-destroy": f"stow_array_destroy on {U}, but rank 2 calls stow_array_destroy on {V}",
    "other-factor": f"(rank 2 differs from rank 0, which calls stow_scale on {U})",
    "no-swap": f"stow_array_swap on {U} and {V}, but rank 2 calls stow_team_destroy",
    "no-sync": f"stow_array_sync on {U}, but rank 2 calls stow_team_destroy",
    "no-commit": 'but rank 2 calls stow_ghosts_update on array 1 ["heat", float64 (12, 6)]',
    "finalize": f"{FIRST} stow_sum on {U}, but rank 2 calls MPI_Finalize",
    "write-ghost": f"rank 2 wrote to {U} between the two halves of a ghost update, in cells that "
    "come from rank 1",
    "no-release": "rank 2 wrote its cells of array 3 [float64 (12, 6)] after a ghost update at "
    "node grain, while rank 1 could be reading them",
    "thread": f"calls stow_ghosts_update on {U} from a thread that may not call MPI",
    "gone-team": "calls stow_team_destroy on a team, which has been destroyed",
}
ALONE = {
    "write-cell": f"stow_ghosts_end: rank 0 wrote to {U} between the two halves of a ghost update",
    "write-source": f"stow_plan_end: rank 0 wrote to {U} between the two halves of a copy",
    "gone-array": f"rank 0 calls stow_copy on {V}, which has been destroyed",
    "add-corner": f"stow_ghosts_add: rank 0 adds corner ghosts of {U} that nothing has set",
    "gone-declared": f"calls stow_shelf_add on {V}, which has been destroyed",
    "gone-plan": f"calls stow_plan_run on plan 3 [for {U}], which has been destroyed",
    "gone-shelf": "calls stow_shelf_commit on shelf 3 [shelf], which has been destroyed",
    "gone-under-job": "calls stow_job_check on shelf 3 [shelf], which has been destroyed",
    "swapped-view": f"the view was taken before stow_array_swap on {U}",
}


def on_three_ranks(directory, *arguments, status):
    """Only the last rank has the variable."""
    script = 'case "$OMPI_COMM_WORLD_RANK$PMI_RANK" in 2*) export STOW_CHECKS=1;; esac; exec "$@"'
    command = ["sh", "-c", script, "sh", PROGRAM, *arguments]
    return launch(3, *command, cwd=directory, status=status, timeout=60).stderr


@pytest.mark.parametrize("scene", ON_THREE_RANKS)
def test_a_mistake_ends_the_job(tmp_path, scene):
    assert ON_THREE_RANKS[scene] in on_three_ranks(tmp_path, scene, status=1)


def test_ranks_that_wait_for_messages_notice_too(tmp_path):
    errors = on_three_ranks(tmp_path, "other-order", "nodes", status=1)
    assert ON_THREE_RANKS["other-order"] in errors


@pytest.mark.parametrize("scene", ALONE)
def test_the_null_team_is_checked(tmp_path, scene):
    assert ALONE[scene] in run(PROGRAM, scene, "serial", cwd=tmp_path, env=CHECKED, status=1).stderr


@pytest.mark.parametrize("arguments", [["legal"], ["legal", "nodes"]])
def test_a_legal_program_runs_and_sees_the_poison(tmp_path, arguments):
    assert on_three_ranks(tmp_path, *arguments, status=0) == ""


def test_off_means_off_and_nonsense_is_refused():
    run(PROGRAM, "swapped-view", "serial", env={**os.environ, "STOW_CHECKS": "off"})
    result = run(PROGRAM, "legal", "serial", env={**os.environ, "STOW_CHECKS": "2x"}, status=1)
    assert "STOW_CHECKS" in result.stderr
