"""Making shelves through the library (see shelver.c), reading them with h5py, and harming them."""

import contextlib
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
from programs import BUILD, TIMEOUT, run

SHELVER = BUILD / "tests/bin/command_shelver"
KEEP_ALL = -1
AFRESH = -1  # as a parent
BLOCK = 262144
DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()]


@dataclass
class Array:
    values: np.ndarray
    order: str = "C"
    dtype: str = None  # for one that NumPy lacks
    attrs: dict = field(default_factory=dict)
    kind: str = None
    geometry: tuple = None  # origin, spacing, and the component axis or -1
    steady: bool = False

    def words(self, name, save):
        values = np.asarray(self.values)
        words = ["array", name, self.dtype or values.dtype.name, values.itemsize, self.order]
        words += [spaced(values.shape), save(values.tobytes(self.order))]
        for key, value in self.attrs.items():
            if isinstance(value, str):
                words += ["text", name, key, value]
            else:
                words += ["attr", name, key, value.dtype.name, save(value.tobytes())]
        if self.geometry:
            words += ["geometry", name, *map(spaced, self.geometry[:2]), self.geometry[2]]
        return words + ["kind", name, self.kind] * bool(self.kind) + ["steady", name] * self.steady


def spaced(numbers):
    return " ".join(map(str, numbers))


def bfloat16(values):
    """Of float32 values that it holds exactly."""
    return Array((values.view("u4") >> 16).astype("u2"), dtype="bfloat16")


@contextlib.contextmanager
def shelver(shelf, arrays, *, keep=KEEP_ALL, parent=0, step="-", time="-", pinned=False, times=1):
    with tempfile.TemporaryDirectory(dir=".") as directory:

        def save(data):
            with tempfile.NamedTemporaryFile(dir=directory, delete=False) as file:
                file.write(data)
            return file.name

        words = [SHELVER, shelf, keep, parent]
        for name, array in arrays.items():
            words += (array if isinstance(array, Array) else Array(array)).words(name, save)
        yield [str(word) for word in words + ["commit", step, time, int(pinned)] * times]


def commit(shelf, arrays, **options):
    """Adds a generation, or several `times` the same, in which the arrays are new or replaced."""
    with shelver(shelf, arrays, **options) as words:
        run(*words)
    return Path(shelf)


@contextlib.contextmanager
def running_job(shelf, arrays, *, pause=-1, **options):
    """Commits, and holds the shelf. With a pause, in milliseconds, it goes on committing."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with shelver(shelf, arrays, **options) as words:
        with subprocess.Popen([*words, "run", str(pause)], **pipes) as job:
            assert job.stdout.readline() == b"running\n"
            yield
            job.stdin.close()
            assert job.wait(TIMEOUT) == 0


def file_of(shelf, generation):
    return Path(shelf) / f"{generation:08}.h5"


def generations(shelf):
    return sorted(int(path.stem) for path in Path(shelf).glob("[0-9]" * 8 + ".h5"))


def datasets(path):
    """Everything but the bookkeeping, following links."""

    def walk(group, prefix):
        for name, member in group.items():
            if isinstance(member, h5py.Dataset):
                yield prefix + name, member[()]
            elif name != ".stowage":
                yield from walk(member, f"{prefix}{name}/")

    with h5py.File(path) as file:
        return dict(walk(file, ""))


def newest(shelf):
    return datasets(file_of(shelf, generations(shelf)[-1]))


def flip_bit(path, offset):
    with open(path, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 4]))


def damage_array(shelf, generation, name, *offsets):
    """Returns the file that holds its data."""
    with h5py.File(file_of(shelf, generation)) as file:
        path, start = Path(file[name].file.filename), file[name].id.get_offset()
    for offset in offsets:
        flip_bit(path, start + offset)
    return path


def damage_metadata(shelf, generation):
    flip_bit(file_of(shelf, generation), 20)  # in HDF5's superblock


def noise(dtype, shape, seed=0):
    """Finite values from all over the dtype's range, or for floats a wide part of it."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        native = dtype.newbyteorder("=")
        values = rng.integers(np.iinfo(native).min, np.iinfo(native).max, shape, native, True)
    elif dtype.kind == "c":
        values = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    else:
        values = rng.normal(size=shape) * 100
    return np.asarray(values > 0 if dtype.kind == "b" else values).astype(dtype)


def assert_same(actual, expected):
    """In dtype, shape and bits, but for the byte order."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    expected = expected.astype(expected.dtype.newbyteorder("="))
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    is_equal = actual.tobytes() == expected.tobytes()  # too long for pytest to explain
    assert is_equal


def assert_all_same(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name in expected:
        print(name)
        assert_same(actual[name], expected[name])
