"""stowage verify"""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from command import FAILURE, as_json, lines
from shelves import BLOCK, Array, commit, damage_array, damage_metadata, file_of, noise

SIZE = 5 * BLOCK + 100


@pytest.fixture(autouse=True)
def shelf(in_a_directory_of_its_own):
    arrays = {"u": noise("u1", SIZE), "step": np.int64(3), "empty": np.ones(0)}
    commit("s", arrays | {"mesh": Array(noise("u1", SIZE, 1), steady=True)}, times=3)


def statuses(report):
    return [generation["status"] for generation in report["generations"]]


def blocks(generation):
    return {
        array["name"]: [
            (b["block"], b["first_byte"], b["bytes"], Path(b["file"]).name) for b in array["blocks"]
        ]
        for array in generation["damaged"]
    }


def test_a_whole_shelf():
    whole = {"status": "whole", "problem": None, "damaged": []}
    assert as_json("verify", "s") == {
        "shelf": "s",
        "generations": [{"generation": number, **whole} for number in (1, 2, 3)],
        "whole": True,
    }
    assert lines("verify", "s")[-2:] == [
        "generation 3: whole, 4 arrays, 2.5 MiB",
        "s: 3 of 3 generations whole",
    ]


def test_each_damaged_array_and_block_is_named():
    damage_array("s", 2, "u", 0, 2 * BLOCK, 4 * BLOCK - 1, SIZE - 1)
    damage_array("s", 2, "step", 7)
    report, file = as_json("verify", "s", status=FAILURE), "00000002.h5"
    assert (statuses(report), report["whole"]) == (["whole", "damaged", "whole"], False)
    assert blocks(report["generations"][1]) == {
        "step": [(0, 0, 8, file)],
        "u": [(b, b * BLOCK, BLOCK, file) for b in (0, 2, 3)] + [(5, 5 * BLOCK, 100, file)],
    }
    shown = lines("verify", "s@2", status=FAILURE)
    assert all(line.endswith(file) for line in shown[:4])
    assert [line.split(", in ")[0] for line in shown] == [
        'generation 2: "step" is damaged in block 0 (its bytes 0 to 7)',
        f'generation 2: "u" is damaged in block 0 (its bytes 0 to {BLOCK - 1})',
        f'generation 2: "u" is damaged in blocks 2 to 3 (its bytes {2*BLOCK} to {4*BLOCK - 1})',
        f'generation 2: "u" is damaged in block 5 (its bytes {5 * BLOCK} to {SIZE - 1})',
        "generation 2: damaged, 2 of 4 arrays, 2.5 MiB",
        "s: 0 of 1 generation whole",
    ]
    assert statuses(as_json("verify", "s@3")) == ["whole"]


def test_damage_to_a_linked_file_counts_for_each_generation_that_links_it():
    file = damage_array("s", 3, "mesh", BLOCK)
    report = as_json("verify", "s", status=FAILURE)
    assert statuses(report) == ["damaged", "whole", "damaged"]
    assert blocks(report["generations"][2]) == {"mesh": [(1, BLOCK, BLOCK, file.name)]}
    for harm in lambda: os.truncate(file, 2 * BLOCK), file.unlink:
        harm()
        assert statuses(as_json("verify", "s", status=FAILURE)) == ["damaged", "whole", "damaged"]
        assert file.name in lines("verify", "s@3", status=FAILURE)[0]


@pytest.mark.parametrize("length", [None, 0, SIZE // 2])
def test_a_newest_generation_that_cannot_be_opened_is_not_passed_over(length):
    if length is None:
        damage_metadata("s", 3)
    else:
        os.truncate(file_of("s", 3), length)
    assert statuses(as_json("verify", "s", status=FAILURE)) == ["whole", "whole", "damaged"]
    assert "00000003.h5" in lines("verify", "s@3", status=FAILURE)[0]


def test_a_newer_format_is_a_finding_but_not_damage():
    with h5py.File(file_of("s", 2), "r+") as file:
        file[".stowage"].attrs.modify("format", 99)
    report = as_json("verify", "s", status=FAILURE)
    assert statuses(report) == ["whole", "unreadable", "whole"]
    assert "99" in report["generations"][1]["problem"]
