"""Several teams on a node. A rank's devices are written as their ordinals, such as "01"."""

from pathlib import Path

import pytest
from machines import N, machine, package, write
from programs import BUILD, run
from test_jobs import node, on, start  # noqa: F401

ENSEMBLE = BUILD / "tests/bin/affinity_ensemble"
FOUR = "STAND_IN_DEVICES=4 HWLOC_SYNTHETIC=pu:2"


def outcome(ranks):
    """Ranks have spaces between them, and the teams of one rank have slashes."""
    files = [Path(f"rank-{rank}.txt") for rank in range(ranks)]
    return " ".join("/".join(file.read_text().split()) or "-" for file in files)


def devices(common, each, *teams, **options):
    start(common, each, ENSEMBLE, *teams, **options)
    return outcome(len(each))


@pytest.mark.parametrize(
    ("teams", "expected"),
    [
        ("abcd", "0 1 2 3"),
        ("aabb", "0 1 2 3"),
        ("abab", "0 1 2 3"),
        ("ab", "01 23"),
        ("aab", "0 1 23"),
        ("null", "01 23"),
        ("abcdef", "0 0 1 2 2 3"),
        ("aabbccdd", "0 1 2 3 0 1 2 3"),
        ("aaaa----", "0 1 2 3 - - - -"),
        ("a-a-a---", "0 - 1 - 2 - - -"),
        ("a", "0123"),
    ],
)
def test_each_team_takes_its_share(teams, expected):
    assert devices(FOUR, [""] * len(expected.split()), teams) == expected


def test_opencls_devices_are_shared_out_too():
    assert devices("STOW_BACKEND=opencl", [""] * 3, "abc") == "0 1 2"


def test_only_the_ranks_of_the_same_host_count():
    assert devices(FOUR, [""] * 3, "abb", hosts=2) == "01 0123 23"


@pytest.mark.parametrize(
    ("each", "teams", "expected"),
    [
        (["STOW_DEVICES=0,1,2,3", "STOW_DEVICES=1,2"], "ab", "0123 12"),
        (["STOW_DEVICES='3;1'"] * 4, "aabb", "3 1 3 1"),
    ],
)
def test_a_list_is_the_teams_own(each, teams, expected):
    assert devices(FOUR, each, teams) == expected


def test_devices_that_a_wrapper_has_set_apart_are_not_divided_again():
    path = write(machine(package(2, N, N), package(2, N, N)))
    masks = ["CUDA_VISIBLE_DEVICES=0,1", "CUDA_VISIBLE_DEVICES=2,3"]
    assert devices(f"STAND_IN_DEVICES=4 HWLOC_XMLFILE={path}", masks, "ab") == "01 01"
    assert devices(FOUR, [*masks, ""], "aa-") == "01 01 -"
    whole_job = f"STAND_IN_DEVICES=4 HWLOC_XMLFILE={path} {masks[0]} SLURM_GPUS_ON_NODE=2"
    assert devices(whole_job, ["", ""], "ab") == "0 1"


@pytest.mark.parametrize(
    ("teams", "expected"),
    [
        ("aa ab null", "02/02/02 13/13/13"),
        ("ab aa", "13/13 02/02"),
        ("ab drop aa", "13/02 02/13"),
        ("a- aa", "13/02 13"),
    ],
)
def test_a_process_stays_on_its_devices_while_its_first_team_lasts(node, teams, expected):  # noqa: F811
    """Rank 0 is bound near the last two devices, which only a team of both ranks can allow for."""
    assert devices(node, [on(1), on(0)], *teams.split()) == expected


def srun(local_rank, node_id, tasks):
    return f"SLURM_LOCALID={local_rank} SLURM_NODEID={node_id} SLURM_STEP_TASKS_PER_NODE={tasks}"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (srun(1, 0, "4"), "1"),
        (srun(1, 1, "4(x2),2,1"), "1"),
        (srun(1, 2, "4(x2),2,1"), "23"),
        (srun(0, 3, "4(x2),2,1"), "0123"),
        (srun(1, 0, "2") + " SLURM_GPUS_ON_NODE=4", "23"),
        (srun(1, 0, "2") + " SLURM_GPUS_ON_NODE=8", "0123"),  # --gpus-per-task=4
        (srun(0, 0, "1") + " MPI_LOCALRANKID=3 MPI_LOCALNRANKS=4", "3"),
        ("SLURM_LOCALID=0 SLURM_NODEID=0 SLURM_TASKS_PER_NODE=4", "0123"),  # a batch script
        ("MV2_COMM_WORLD_LOCAL_RANK=2 MV2_COMM_WORLD_LOCAL_SIZE=4", "2"),
        ("PALS_LOCAL_RANKID=0 PALS_LOCAL_SIZE=2", "01"),
        ("", "0123"),
        (srun(1, 5, "4(x2)"), "0123"),
        (srun(1, 0, "4(x"), "0123"),
        (srun(4, 0, "4"), "0123"),
        ("MPI_LOCALRANKID=1 MPI_LOCALNRANKS=99999999999999999999", "0123"),
    ],
)
def test_the_variables_of_other_launchers(settings, expected):
    run("env", *FOUR.split(), *settings.split(), ENSEMBLE, "null")
    assert outcome(1) == expected
