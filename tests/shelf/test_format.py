"""A generation is an ordinary HDF5 file. format_writer.c makes the shelf that h5py reads here."""

import ctypes
import ctypes.util
import math
import struct

import h5py
import numpy as np
import pytest
from programs import BUILD, launch

DTYPES = [  # in the order of stow_dtype
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128", "opaque"),
]
SHAPES = {"scalar": (), "empty": (5, 0, 7), "rows": (5, 3, 7), "columns": (7, 3, 5)}
LARGE = {
    "strided": ("float64", (701, 613)),
    "records": ("opaque", (200003,)),
    "barely": ("uint8", (65536,)),
}


def write(directory, ranks, hosts=1, extra=()):
    result = launch(ranks, BUILD / "tests/bin/shelf_format_writer", directory, *extra, hosts=hosts)
    assert result.stdout + result.stderr == ""
    return directory


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return write(tmp_path_factory.mktemp("shelf"), 3)


@pytest.fixture(scope="module")
def latest(shelf):
    with h5py.File(shelf / "latest.h5") as file:
        yield file


def from_bytes(data, dtype):
    if dtype == "bfloat16":  # which h5py widens
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, "V11" if dtype == "opaque" else dtype)


def stamp(dtype, shape, seed=None):
    """As stamp.c does it. The seed is by default the number of the dtype."""
    seed = seed or DTYPES.index(dtype) + 1
    itemsize = {"bfloat16": 2, "opaque": 11}.get(dtype) or np.dtype(dtype).itemsize
    places = np.arange(math.prod(shape) * itemsize, dtype=np.uint64)
    bits = (places + (1 + 1000003 * seed)) * np.uint64(0x9E3779B97F4A7C15)
    return (bits * bits >> (63 if dtype == "bool" else 56)).astype(np.uint8).tobytes()


def datasets(group):
    """The caller's, by path, through links too."""
    found = {}
    for name, member in group.items():
        if isinstance(member, h5py.Dataset):
            found[member.name] = member
        elif name != ".stowage":
            found |= datasets(member)
    return found


def own_datasets(file):
    return [d for d in datasets(file).values() if d.file.filename == file.filename]


def files(shelf):
    return [shelf / "latest.h5", *shelf.glob("linked/*.h5")]


def raw_bytes(dataset):
    with open(dataset.file.filename, "rb") as file:
        file.seek(dataset.id.get_offset() or 0)
        return file.read(dataset.id.get_storage_size())


def assert_stamped(dataset, dtype, shape, seed=None):
    data = stamp(dtype, shape, seed)
    assert (dataset.shape, dataset.chunks) == (shape, None)
    assert raw_bytes(dataset) == data
    expected = from_bytes(data, dtype).reshape(shape)
    if dtype == "bfloat16":
        read = np.empty(shape, np.float32)
        dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, read)
        np.testing.assert_array_equal(read, expected)
    else:
        assert dataset.dtype == expected.dtype
        assert dataset[...].tobytes() == data


@pytest.mark.parametrize("dtype", DTYPES)
def test_h5py_reads_every_dtype(latest, dtype):
    assert set(latest[dtype]) == set(SHAPES)
    for name, shape in SHAPES.items():
        assert_stamped(latest[dtype][name], dtype, shape)


@pytest.mark.parametrize("name", LARGE)
def test_large_datasets_are_aligned(latest, name):
    assert_stamped(latest["large"][name], *LARGE[name])
    assert latest["large"][name].id.get_offset() % 65536 == 0


def test_a_value_is_a_scalar_dataset_with_plain_attributes(latest):
    step = latest["时间/step"]
    assert (step.shape, step.dtype, step[()]) == ((), np.int64, 42)
    assert (step.attrs["scale"], step.attrs["scale"].shape) == (0.25, ())
    assert (step.attrs["单位"].decode(), step.attrs["nothing"]) == ("°C", b"")
    assert step.attrs["stowage_kind"] == b"torch.Tensor"
    data = bytes([1, 0, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144]).ljust(32, b"\0")
    for dtype in DTYPES[:-1]:
        expected = from_bytes(data, dtype)[:2]
        assert step.attrs[dtype].dtype == expected.dtype
        np.testing.assert_array_equal(step.attrs[dtype], expected)


def test_attributes_record_the_spec(latest):
    attrs = latest["float64/columns"].attrs
    assert (attrs["stowage_order"], attrs["stowage_splay"]) == (b"column-major", b"grid")
    assert list(attrs["stowage_shape"]) == [5, 3, 7]
    assert list(attrs["stowage_ghosts"]) == [2, 2, 0, 0, 0, 0]
    assert list(attrs["stowage_boundaries"]) == [1, 1, 0, 0, 0, 0]


def test_ragged_rows_are_in_rank_order_with_their_counts(tmp_path):
    expected = np.concatenate([100 * rank + np.arange(6 * rank) for rank in range(3)])
    with h5py.File(write(tmp_path, 3, extra=["ragged"]) / "latest.h5") as file:
        for name in ("ragged/rows", "ragged/columns"):  # one of them was carried forward
            assert file[name][...].tolist() == expected.reshape(-1, 3).tolist()
            assert file[name].attrs["stowage_splay"] == b"ragged"
            counts = file[f"/.stowage/rows/{name}"]
            assert (counts.dtype, counts[...].tolist()) == (np.int64, [0, 2, 4])
        assert file["state"][...].tobytes() == bytes([0, 255, 1, 255, 2, 255])
        assert file["/.stowage/rows/state"][...].tolist() == [2, 2, 2]
        assert set(file["/.stowage/rows"]) == {"ragged", "state"}


def test_bookkeeping(shelf, latest):
    assert (shelf / "latest.h5").resolve().name == "00000002.h5"
    assert (latest[".stowage"].attrs["format"], latest[".stowage"].attrs["parent"]) == (2, 1)


def assert_checksums(file):
    xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits_withSeed
    xxh3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    xxh3.restype = ctypes.c_uint64
    table, block_bytes = file[".stowage/checksums"], file[".stowage"].attrs["block_bytes"]
    identity = int(table[0, 0])
    rows = {0: [identity, xxh3(struct.pack("<Q", identity), 8, 0)]}
    for dataset in own_datasets(file):
        data, first = raw_bytes(dataset), int(dataset.attrs["stowage_first_checksum"])
        for row, at in enumerate(range(0, len(data), block_bytes), first):
            block = data[at : at + block_bytes]
            of_block = xxh3(block, len(block), 0)
            assert row not in rows
            rows[row] = [of_block, xxh3(struct.pack("<Q", of_block), 8, row)]
    assert table[...].tolist() == [rows[row] for row in range(len(rows))]


def test_every_block_has_its_xxh3_checksum(shelf):
    assert len(files(shelf)) == 2
    for path in files(shelf):
        with h5py.File(path) as file:
            assert_checksums(file)


@pytest.mark.parametrize(("ranks", "hosts"), [(1, 1), (5, 3)])
def test_the_bytes_do_not_depend_on_the_ranks(latest, tmp_path, ranks, hosts):
    with h5py.File(write(tmp_path, ranks, hosts) / "latest.h5") as other:
        assert list(datasets(other)) == list(datasets(latest))
        for name, dataset in datasets(latest).items():
            assert raw_bytes(other[name]) == raw_bytes(dataset), name
        table = "/.stowage/checksums"  # which begins with a random identity
        assert other[table][1:].tolist() == latest[table][1:].tolist()
