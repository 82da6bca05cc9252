"""stowage ls"""

import calendar
import os
import time

import numpy as np
from command import FAILURE, as_json, by_name, lines, stowage
from shelves import DTYPES, Array, bfloat16, commit, damage_metadata, noise


def test_generations(monkeypatch):
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    before = int(time.time())
    commit("s", {"u": np.ones(2)})
    commit("s", {}, step=2**62 + 1, time=0.1, pinned=True)
    commit("s", {"v": np.ones(2)}, step=0, parent=1)
    listing = as_json("ls", "s")
    for entry in listing["generations"]:
        made = calendar.timegm(time.strptime(entry.pop("made"), "%Y-%m-%dT%H:%M:%SZ"))
        assert before - 1 <= made <= time.time()
    usual = {"pinned": False, "problem": None, "parent": 1, "step": None, "time": None, "ranks": 1}
    usual |= {"job": None, "restarts": None}
    assert listing["generations"] == [
        {**usual, "generation": 1, "file": "00000001.h5", "parent": None},
        {**usual, "generation": 2, "file": "00000002.h5", "pinned": True}
        | {"step": 2**62 + 1, "time": 0.1},
        {**usual, "generation": 3, "file": "00000003.h5", "step": 0},
    ]
    assert (listing["generation"], list(by_name(listing["arrays"]))) == (3, ["u", "v"])
    older = as_json("ls", "s@2")
    assert (older["generation"], list(by_name(older["arrays"]))) == (2, ["u"])
    rows = [line.split() for line in lines("ls", "s")[1:4]]
    assert [row[:3] + row[4:] for row in rows] == [
        ["1", "-", "-", "1", "-", "-"],
        ["2", str(2**62 + 1), "0.1", "1", "-", "-", "pinned"],
        ["3", "0", "-", "1", "-", "-", "continues", "1"],
    ]


def test_columns_line_up_in_any_locale():
    widths = {"abcd": 4, "e\u0301e\u0301": 2, "\u6e29\u5ea6\u5834": 6}
    commit("s", {name: np.ones(2) for name in widths})
    rows = lines("ls", "s", env={**os.environ, "LC_ALL": "C"})[-3:]
    assert rows == [f"  {n}{' ' * (6 - w)}        16 B  float64 (2)" for n, w in widths.items()]


def test_arrays():
    arrays = {f"g/{dtype}": noise(dtype, (2, 3)) for dtype in DTYPES}
    others = {
        "brain": bfloat16(np.ones(5, "f4")),
        "records": np.zeros(4, "V12"),
        "empty": np.ones((0, 3)),
        "value": np.int32(1),
        "mesh": Array(np.ones((300, 400)), "F", kind="grid", steady=True),
        "wind": Array(np.ones((4, 2)), geometry=([-1.5, 0], [0.1, 1], 1)),
    }
    commit("s", arrays | others, times=3)
    listed = by_name(as_json("ls", "s")["arrays"])
    assert list(listed) == sorted(arrays | others)
    for name, values in arrays.items():
        assert listed[name] == {
            **{"name": name, "dtype": values.dtype.name, "itemsize": values.itemsize},
            **{"shape": [2, 3], "order": "row-major", "bytes": values.nbytes, "linked": False},
            **{"kind": None, "geometry": None, "attributes": {}},
        }
    assert {n: [listed[n][key] for key in ("dtype", "shape", "bytes")] for n in others} == {
        "brain": ["bfloat16", [5], 10],
        "records": ["opaque", [4], 48],
        "empty": ["float64", [0, 3], 0],
        "value": ["int32", [], 4],
        "mesh": ["float64", [300, 400], 960000],
        "wind": ["float64", [4, 2], 64],
    }
    mesh = listed["mesh"]
    assert (mesh["order"], mesh["linked"], mesh["kind"]) == ("column-major", True, "grid")
    assert listed["wind"]["geometry"] == {
        "origin": [-1.5, 0],
        "spacing": [0.1, 1],
        "component_axis": 1,
    }
    text = " ".join(stowage("ls", "s").stdout.split())
    assert "mesh 937.5 KiB float64 (300, 400) column-major linked kind: grid" in text
    assert "records 48 B opaque[12] (4)" in text
    assert "geometry: origin (-1.5, 0), spacing (0.1, 1), components on axis 1" in text


def test_attributes_are_exact():
    attrs = {
        "odd": np.array([np.nan, np.inf, -np.inf, -0.0, 0.1 + 0.2, 5e-324, 1e300]),
        "signed": np.array([-(2**63), 2**53 + 1]),
        "unsigned": np.array([2**64 - 1], "u8"),
        "single": np.array([0.1], "f4"),
        "half": np.array([65504, 2**-24], "f2"),
        "complex": np.array([complex(1, -np.inf), 2.5j], "c8"),
        "flags": np.array([True, False]),
        "many": np.arange(1000, dtype="i2"),
        "units": "m/s²",
    }
    commit("s", {"u": Array(np.ones(1), attrs=attrs)})
    listed = as_json("ls", "s")["arrays"][0]["attributes"]
    assert {key: (entry["dtype"], entry["value"]) for key, entry in listed.items()} == {
        **{key: (v.dtype.name, v.tolist()) for key, v in attrs.items() if key != "units"},
        "odd": ("float64", ["NaN", "Infinity", "-Infinity", 0, 0.1 + 0.2, 5e-324, 1e300]),
        "complex": ("complex64", [{"real": 1, "imag": "-Infinity"}, {"real": 0, "imag": 2.5}]),
        "units": ("text", "m/s²"),
    }
    assert np.signbit(listed["odd"]["value"][3])
    assert {line.strip() for line in lines("ls", "s")} >= {
        "complex = 1-infj, 0+2.5j (complex64)",
        "flags = true, false (bool)",
        "many = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, ... 1000 in all (int16)",
        "single = 0.1 (float32)",
        'units = "m/s²"',
        f"unsigned = {2**64 - 1} (uint64)",
    }


def test_any_text_is_valid_json_and_harmless_on_a_terminal():
    name, text = 'a "b" \\ %s/é𝄞', 'x\x1b[2J\n\t\x7f\x9b"\\'
    bad = b"\xff\xc0\xaf\xe0\x80\x80\xed\xa0\x80\xf4\x90\x80\x80"  # overlong, surrogate, too large
    shelf = os.fsdecode(b"s\x1b" + bad + b"\xe2\x82")
    commit(shelf, {name: Array(np.ones(1), attrs={'k"': text}, kind=text)})
    listing = as_json("ls", shelf)
    [array] = listing["arrays"]
    assert listing["shelf"] == "s\x1b" + "\ufffd" * (len(bad) + 2)
    assert (array["name"], array["kind"], array["attributes"]['k"']["value"]) == (name, text, text)
    shown = lines("ls", shelf) + lines("verify", shelf)
    assert all(line.isprintable() for line in shown)
    assert r'    kind: x\x1b[2J\x0a\x09\x7f\xc2\x9b"' + "\\" in shown
    assert stowage("show", shelf, "\x1b", status=FAILURE).stderr.strip().isprintable()


def test_unreadable_generations_are_listed():
    commit("s", {"u": np.ones(2)}, times=2)
    damage_metadata("s", 2)
    listing = as_json("ls", "s")
    assert listing["generation"] == 1
    assert [g["problem"] is None for g in listing["generations"]] == [True, False]
    assert lines("ls", "s")[2].split()[:2] == ["2", "unreadable:"]
    assert "arrays" not in as_json("ls", "s@2", status=FAILURE)
    damage_metadata("s", 1)
    assert len(as_json("ls", "s", status=FAILURE)["generations"]) == 2
