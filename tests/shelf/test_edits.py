"""A run reuses the layout of its last file. Whatever it edits must still show in the next one."""

import copy
import math
import shutil
from dataclasses import dataclass, field

import h5py
import numpy as np
import pytest
from programs import BUILD, launch

# One commit follows each line. Most edits leave the size of the file as it was.
ANNOTATING = [
    "text u units K",
    "text u units C",
    "unset u units, text u unity C",
    "unset u unity, text v unity C",
    "int64 u n 1",
    "int64 u n 2",
    "uint64 u n 2",
    "unset u n",
    "kind u one",
    "kind u two",
    "origin u 1",
    "origin u 2",
]
SCRIPT = [
    "array u 6 5, array v 6 5, ragged r, rows r 1 2",
    *ANNOTATING,
    *("remove v, array w 6 5", "remove w, array w 5 6"),
    *("remove w, array x 5 6", "remove x", "array v 6 5"),
    *("rows r 2 1", "rows r 0 0", "rows r 3 0", "remove r, array r 3 2"),
    *("steady u", "", "", *ANNOTATING, "", "", "remove u, array u 6 5, steady v"),
    *("remove r, ragged r, rows r 1 2, steady r", "", "", "rows r 2 1", "", ""),
]


@dataclass
class Dataset:
    shape: tuple
    rows: list = None
    is_linked: bool = False
    attrs: dict = field(default_factory=dict)


def apply(datasets, verb, name, *words):
    dataset = datasets.get(name)
    if verb == "array":
        datasets[name] = Dataset(tuple(map(int, words)))
    elif verb == "ragged":
        datasets[name] = Dataset((0, 2), [0, 0])
    elif verb == "remove":
        del datasets[name]
    elif verb == "rows":
        dataset.rows = list(map(int, words))
        dataset.shape = (sum(dataset.rows), 2)
    elif verb == "steady":
        dataset.is_linked = True
    elif verb == "unset":
        del dataset.attrs[words[0]]
    elif verb == "kind":
        dataset.attrs["stowage_kind"] = ("bytes", words[0].encode())
    elif verb == "origin":
        dataset.attrs["stowage_origin"] = ("float64", [float(words[0]), 0])
    else:
        key, text = words
        dataset.attrs[key] = ("bytes", text.encode()) if verb == "text" else (verb, int(text))


def edits_of(line):
    return line.split(", ") if line else []


def expected_generations():
    datasets = {}
    for line in SCRIPT:
        for edit in edits_of(line):
            apply(datasets, *edit.split())
        yield copy.deepcopy(datasets)


def read_dataset(file, name):
    dataset, rows = file[name], file.get(f"/.stowage/rows/{name}")
    if dataset.file.filename != file.filename:
        rows = dataset.file.get(f"/.stowage/rows/{name}")
    np.testing.assert_array_equal(dataset[...].ravel(), np.arange(math.prod(dataset.shape)))
    return Dataset(
        dataset.shape,
        None if rows is None else rows[...].tolist(),
        isinstance(file.get(name, getlink=True), h5py.ExternalLink),
        {
            key: ("bytes" if value.dtype.kind == "S" else value.dtype.name, value.tolist())
            for key, value in dataset.attrs.items()
            if not key.startswith("stowage_") or key in ("stowage_kind", "stowage_origin")
        },
    )


@pytest.mark.parametrize("commit", ["commit", "start"])
def test_each_edit_shows_in_the_next_file_of_a_shelf_that_was_moved(tmp_path, commit):
    edits = [edit for line in SCRIPT for edit in [*edits_of(line), commit]]
    launch(2, BUILD / "tests/bin/shelf_editor", tmp_path / "written", *edits)
    shelf = shutil.move(tmp_path / "written", tmp_path / "moved")
    for number, expected in enumerate(expected_generations(), 1):
        with h5py.File(shelf / f"{number:08}.h5") as file:
            found = {name: read_dataset(file, name) for name in file if name != ".stowage"}
            assert found == expected, f"generation {number}, after {SCRIPT[number - 1]!r}"
            assert file[".stowage"].attrs["parent"] == number - 1
