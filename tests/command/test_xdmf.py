"""stowage export, to XDMF. The description is followed as a viewer would follow it."""

import os
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from command import complaint, lines, stowage
from shelves import Array, commit, damage_metadata, noise

KINDS = {"Float": "f", "Int": "i", "UInt": "u", "Char": "i", "UChar": "u"}


def numbers(text, kind=int):
    return [kind(word) for word in text.split()]


def load(item, directory):
    if item.get("ItemType") == "HyperSlab":
        start, stride, count = np.reshape(numbers(item[0].text), (3, -1))
        picked = tuple(map(slice, start, start + stride * count, stride))
        values = load(item[1], directory)[picked]
    else:
        path, name = item.text.strip().split(":")
        assert not os.path.isabs(path)
        with h5py.File(directory / path) as file:
            values = file[name][()].astype(KINDS[item.get("NumberType")] + item.get("Precision"))
    return values.reshape(numbers(item.get("Dimensions")))


def play(path):
    """For each time, each field's values, and its origin and spacing as z, y, x."""
    [series] = ElementTree.parse(path).find("Domain")
    assert series.get("CollectionType") == "Temporal"
    frames = {}
    for frame in series:
        fields = frames[float(frame.find("Time").get("Value"))] = {}
        for grid in frame.findall("Grid") or [frame]:
            geometry = [numbers(item.text, float) for item in grid.find("Geometry")]
            for attribute in grid.findall("Attribute"):
                values = load(attribute[0], Path(path).parent)
                assert list(values.shape[:3]) == numbers(grid.find("Topology").get("Dimensions"))
                assert attribute.get("AttributeType") == ("Vector" if values.ndim > 3 else "Scalar")
                fields[attribute.get("Name")] = values.tolist(), *geometry
    assert list(frames) == sorted(frames)
    assert len(frames) == len(series)
    return frames


def marks(path="o.xmf"):
    """The value that fills u, at each time."""
    return {time: fields["u"][0][0][0][0] for time, fields in play(path).items()}


def mark(value, **options):
    commit("s", {"u": np.full((2, 2), value)}, **options)


def test_grids_vectors_and_dtypes():
    u, v, mesh = noise("f8", (2, 3, 4)), noise("f4", (3, 4, 2)), noise("i2", (200, 300))
    where = [1, 2, 3], [0.1, 0.2, 0.3]
    plain = {code: noise(code, (3, 4)) for code in ("?", "i1", "u1", "u4", "i8", "f2")}
    plain["<a & 'b'>/\"é"] = plain["i8"]
    arrays = plain | {
        "u": Array(u, geometry=(*where, -1)),
        "turned": Array(u.T, "F", geometry=(where[0][::-1], where[1][::-1], -1)),
        "v": Array(v, geometry=(*where, 2)),
        "v turned": Array(v.T, "F", geometry=([9, 2, 1], [9, 0.2, 0.1], 0)),
        "apart": Array(u, geometry=(*where, 0)),
        "mesh": Array(mesh, steady=True),
    }
    commit("s", arrays, times=3)
    stowage("export", "s", "o.xdmf")
    flat, unit = ([0, 1, 2], [1, 0.1, 0.2]), ([0, 0, 0], [1, 1, 1])
    expected = {name: ([values.tolist()], *unit) for name, values in plain.items()} | {
        **dict.fromkeys(["u", "turned"], (u.tolist(), *where)),
        **dict.fromkeys(["v", "v turned"], ([v.tolist()], *flat)),
        **{f"apart[{c}]": ([u[c].tolist()], [0, 2, 3], [1, 0.2, 0.3]) for c in (0, 1)},
        "mesh": ([mesh.tolist()], *unit),
    }
    assert play("o.xdmf") == dict.fromkeys([1, 2, 3], expected)


def test_what_xdmf_cannot_express_gets_one_line():
    plane = np.ones((2, 2))
    others = {"line": np.ones(3), "deep": np.ones((2,) * 4), "complex": plane * 1j, "a:b": plane}
    others |= {"empty": plane[:0], "records": np.zeros((2, 2), "V3"), "step": np.int64(1)}
    commit("s", others, times=2)
    assert "no array that XDMF can describe" in complaint("export", "s", "o.xmf")
    assert not os.path.exists("o.xmf")
    mark(7)
    shown = lines("export", "s", "o.xmf")
    assert [line.split(": ")[0] for line in shown[:-1]] == [f"skipped {n}" for n in sorted(others)]
    assert marks() == {3: 7}


@pytest.mark.parametrize(
    ("second", "times"),
    [({"step": 20, "time": 0.3}, [0.1, 0.3]), ({"step": 20}, [10, 20]), ({}, [1, 2])],
)
def test_the_clock_is_the_best_that_all_generations_have(second, times):
    mark(1, step=10, time=0.1)
    mark(2, **second)
    stowage("export", "s", "o.xmf")
    assert marks() == dict(zip(times, [1, 2]))


def test_it_follows_the_line_of_parents_past_gaps():
    for number, parent in enumerate([0, 0, 0, 0, 0, 4, 0], 1):
        mark(number, step=10 * number, parent=parent)
    mark(8, step=70)
    stowage("rm", "s@3")
    damage_metadata("s", 2)
    shown = lines("export", "s", "o.xmf")
    assert [line.split(":")[0] for line in shown[:-1]] == [
        f"skipped generation {n}" for n in (2, 7)
    ]
    assert marks() == {10: 1, 40: 4, 60: 6, 70: 8}
    stowage("export", "s@5", "o.xmf")
    assert marks() == {10: 1, 40: 4, 50: 5}


def test_paths_are_relative_to_the_description():
    os.makedirs("top/run/views")
    os.symlink("top/run/views", "short")
    commit("top/run & é", {"u": np.full((2, 2), 5)})
    for out in "top/o.xmf", "short/o.xmf", "top/run & é/o.xmf":
        stowage("export", Path("top/run & é").absolute(), out)
    os.rename("top", "moved")
    for out in "moved/o.xmf", "moved/run/views/o.xmf", "moved/run & é/o.xmf":
        assert marks(out) == {1: 5}
    os.rename("moved/run & é", "12:00")
    assert "inside the shelf" in complaint("export", "12:00", "o.xmf")
    stowage("export", "12:00", "12:00/o.xmf")


@pytest.mark.parametrize(
    "later", [np.ones((3, 5)), Array(np.ones((2, 2)), geometry=([1, 0], [1, 1], -1))]
)
def test_a_grid_that_changes_lies_in_a_collection(later):
    """The "XDMF Reader" takes a lone grid's extent from the first time."""
    mark(1.0)
    commit("s", {"u": later})
    stowage("export", "s", "o.xmf")
    assert marks() == {1: 1, 2: 1}
    frames = ElementTree.parse("o.xmf").findall("Domain/Grid/Grid")
    assert [frame.get("CollectionType") for frame in frames] == ["Spatial"] * 2
