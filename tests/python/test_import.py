"""Boxes, records and conversions of other programs' files. It runs on four ranks."""

import h5py
import numpy as np
import pytest
import stowage
from common import assert_same
from mpi4py import MPI
from stowage import Array

WORLD = MPI.COMM_WORLD
CUBE = np.arange(5 * 6 * 7, dtype=">i2").reshape(5, 6, 7)
LARGE = np.arange(700 * 900, dtype="f4").reshape(700, 900)


@pytest.fixture(scope="module")
def team():
    with stowage.Team(WORLD) as team:
        yield team


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files") if WORLD.rank == 0 else None
    if folder:
        np.save(folder / "f.npy", np.asfortranarray(CUBE))
        with h5py.File(folder / "a.h5", "w") as file:
            file.create_dataset("cube", data=CUBE, chunks=(2, 4, 3), compression="gzip")
            file.create_dataset("large", data=LARGE, chunks=LARGE.shape, shuffle=True)
            forcing = file.create_dataset("forcing", (10**6, 10**6, 4), "f8", chunks=(1, 8, 4))
            forcing[-1, :2] = 5
            file["packed"] = np.int16([2, -1, 5, 600])
            file["packed"].attrs.update(scale_factor=np.float32(0.5), _FillValue=np.int16(-1))
            file["mask"] = np.int32([0, 1, -9999])
            file["mask"].attrs["_FillValue"] = np.int32(-9999)
    return WORLD.bcast(folder)


def imported(team, shape, dtype, *source, order="C", **options):
    u = Array(shape, dtype, team=team, order=order)
    u.import_from(*source, **options)
    return WORLD.bcast(u.gather())


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("source", [("a.h5", "cube"), ("f.npy", "")])
def test_a_record_and_a_box(team, folder, source, order):
    source = folder / source[0], source[1]
    assert stowage.describe_dataset(*source, team=team) == (CUBE.shape, np.int16)
    for record in None, 3, -1:
        for box in None, np.s_[1:4, -3:], np.s_[2:2]:
            whole = CUBE if record is None else CUBE[record]
            expected = (whole.T if order == "F" else whole)[box or ...].astype("i2")
            got = imported(team, expected.shape, "i2", *source, order=order, record=record, box=box)
            assert_same(got, expected)


def test_a_part_of_a_file_that_no_memory_holds(team, folder):
    got = imported(team, (3, 4), "f8", folder / "a.h5", "forcing", record=-1, box=np.s_[:3])
    assert got.tolist() == [[5] * 4, [5] * 4, [0] * 4]


def test_converting_a_large_chunk(folder):
    u = Array((600, 900), "c16")
    u.import_from(folder / "a.h5", "large", box=np.s_[100:], convert=True)
    assert_same(u.gather(), LARGE[100:].astype("c16"))


@pytest.mark.parametrize(
    ("dataset", "options", "expected"),
    [
        ("packed", {}, np.float32([1, np.nan, 2.5, 300])),
        ("packed", {"missing": 0}, np.float64([1, 0, 2.5, 300])),
        ("packed", {"as_stored": True}, np.int16([2, -1, 5, 600])),
        ("packed", {"convert": True, "missing": -7}, np.int32([1, -7, 2, 300])),
        ("packed", {"convert": True}, np.float16([1, np.nan, 2.5, 300])),
        ("mask", {}, np.int32([0, 1, -9999])),
        ("mask", {"convert": True, "missing": 255}, np.uint8([0, 1, 255])),
        ("mask", {"convert": True, "missing": 0}, np.array([False, True, False])),
    ],
)
def test_packed_and_missing_values(team, folder, dataset, options, expected):
    got = imported(team, expected.shape, expected.dtype, folder / "a.h5", dataset, **options)
    assert_same(got, expected)


@pytest.mark.parametrize(
    ("shape", "dtype", "dataset", "options", "error", "words"),
    [
        ((6, 7), "i2", "cube", {"record": 5}, stowage.OutOfRangeError, "5 records"),
        ((6, 6), "i2", "cube", {"record": 0}, stowage.MismatchError, r"record.*\(6, 7\)"),
        ((6, 7), "f4", "cube", {"record": 0}, stowage.MismatchError, "convert"),
        ((6, 7), "i2", "cube", {"record": WORLD.rank}, stowage.MismatchError, "the options"),
        ((6, 7), "i1", "cube", {"record": 4, "convert": True}, stowage.MismatchError, "hold 168"),
        (3, "i2", "mask", {"convert": True}, stowage.MismatchError, "missing cells"),
        (3, "i4", "mask", {"missing": 0.5}, stowage.ArgumentError, "cannot hold 0.5"),
    ],
)
def test_refusals_reach_every_rank(team, folder, shape, dtype, dataset, options, error, words):
    with pytest.raises(error, match=words):
        imported(team, shape, dtype, folder / "a.h5", dataset, **options)
