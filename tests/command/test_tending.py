"""stowage prune, pin and rm"""

import shutil

import numpy as np
import pytest
from command import as_json, complaint, lines, stowage
from shelves import (
    AFRESH,
    Array,
    assert_all_same,
    commit,
    damage_array,
    damage_metadata,
    datasets,
    file_of,
    generations,
    newest,
    noise,
)


def pinned():
    return [g["generation"] for g in as_json("ls", "s")["generations"] if g["pinned"]]


def test_prune_spares_the_newest_whole_the_pinned_and_the_damaged():
    commit("s", {"u": np.ones(4), "mesh": Array(noise("f8", 50000), steady=True)}, times=6)
    stowage("pin", "s@2")
    damage_array("s", 6, "u", 0)
    report = as_json("prune", "s", "--keep", 2, "--dry-run")
    assert report["dry_run"]
    assert [(g["generation"], g["fate"]) for g in report["generations"]] == [
        *((6, "damaged"), (5, "kept"), (4, "kept"), (3, "deleted"), (2, "pinned"), (1, "deleted"))
    ]
    assert lines("prune", "--dry-run", "s", "--keep=2")[-1] == "generation 1: would be deleted"
    stowage("prune", "s")  # as the latest commit did, which kept all
    stowage("prune", "s", "--keep", "all")
    assert generations("s") == [1, 2, 3, 4, 5, 6]
    assert lines("prune", "s", "--keep", 2)[-1] == "generation 1: deleted"
    assert generations("s") == [2, 4, 5, 6]
    stowage("rm", "s@6")
    stowage("verify", "s")


def test_a_pin_holds_against_commits_and_rm_until_it_is_removed():
    commit("s", {"u": np.ones(4)}, times=2)
    assert lines("pin", "s") == lines("pin", "s@2") == ["pinned s@2"]
    commit("s", {}, keep=1, times=2)
    assert (pinned(), generations("s")) == ([2], [2, 4])
    assert "pinned" in complaint("rm", "s@2")
    assert "no generation 3" in complaint("pin", "s@3")
    assert lines("pin", "s@2", "--remove") == ["unpinned s@2"]
    assert pinned() == []
    assert lines("rm", "s@2") == ["deleted s@2"]
    assert generations("s") == [4]


def test_rm_of_names_makes_a_generation_without_them():
    arrays = {name: noise("f4", 3, seed) for seed, name in enumerate(["u", "v", "g/w"])}
    commit("s", arrays, step=5, time=0.5)
    assert '"absent"' in complaint("rm", "s", "u", "absent")
    assert generations("s") == [1]
    assert lines("rm", "s", "u", "g/w", "u")[-1] == "committed s@2"
    assert_all_same(newest("s"), {"v": arrays["v"]})
    assert_all_same(datasets(file_of("s", 1)), arrays)
    assert [(g["step"], g["time"]) for g in as_json("ls", "s")["generations"]] == [(5, 0.5)] * 2
    stowage("rm", "s", "v")
    assert as_json("ls", "s")["arrays"] == []


def test_rm_gets_rid_of_damage():
    commit("s", {"u": np.ones(4), "v": np.ones(4)}, times=2)
    damage_metadata("s", 1)
    damage_array("s", 2, "u", 0)
    stowage("rm", "s", "u")
    assert_all_same(newest("s"), {"v": np.ones(4)})
    stowage("rm", "s@1")
    stowage("rm", "s@2")
    stowage("verify", "s")


def test_rm_takes_the_only_whole_generation_and_the_last_only_by_force():
    commit("s", {"u": np.ones(4)}, times=4)
    damage_metadata("s", 1)
    for damaged in 2, 4:
        damage_array("s", damaged, "u", 0)
    assert "s@3 is the only whole generation; --force" in complaint("rm", "s@3")
    assert generations("s") == [1, 2, 3, 4]
    stowage("rm", "s@3", "--force")
    stowage("rm", "s@1")
    stowage("rm", "s@4")
    assert "s@2 is the only generation; --force" in complaint("rm", "s@2")
    assert generations("s") == [2]
    stowage("rm", "s@2", "--force")
    assert generations("s") == []


def test_the_number_of_a_deleted_newest_generation_is_not_used_again():
    commit("s", {"u": np.ones(4)}, times=2)
    stowage("rm", "s@2")
    assert lines("rm", "s", "u")[-1] == "committed s@3"


@pytest.mark.parametrize("harm", ["cells", "record", "file"])
def test_an_earlier_run_is_no_reason_to_delete_this_ones_last_whole_generation(harm):
    commit("s", {"u": np.ones(4)}, times=2)
    commit("s", {"u": np.zeros(4)}, parent=AFRESH, times=2)
    if harm == "cells":
        damage_array("s", 4, "u", 0)
    elif harm == "record":
        damage_metadata("s", 4)
    else:
        file_of("s", 4).unlink()
    assert "s@3 is the only whole generation of this run" in complaint("rm", "s@3")
    for dispensable in 1, 4, 2:
        stowage("rm", f"s@{dispensable}")
    assert_all_same(newest("s"), {"u": np.zeros(4)})


def test_a_branch_is_no_reason_to_delete_the_lines_last_whole_generation():
    commit("s", {"u": np.ones(4)}, times=2)
    commit("s", {"u": np.zeros(4)}, parent=1)
    damage_array("s", 1, "u", 0)
    assert "s@3 is the only whole generation of this run" in complaint("rm", "s@3")
    stowage("rm", "s@2")


def test_rm_of_a_lost_name_continues_the_line_and_not_a_branch():
    commit("s", {"u": np.full(4, 1), "mesh": Array(np.ones(20000), steady=True)})
    commit("s", {"u": np.full(4, 2)})
    commit("s", {"u": np.full(4, 3)}, parent=1)
    stowage("rm", "s@3")
    shutil.rmtree("s/linked")
    stowage("rm", "s", "mesh")
    assert_all_same(newest("s"), {"u": np.full(4, 1)})
