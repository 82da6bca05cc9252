"""The Python side of importer.c."""

import math
import tempfile
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import BUILD, launch, run

IMPORTER = BUILD / "tests/bin/shelf_importer"
DTYPES = [  # by stow_dtype
    *(None, "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128", "opaque"),
]
REALS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
TEAMS = pytest.mark.parametrize("ranks", [0, 3], ids=["alone", "3 ranks"])


def noise(dtype, *shape):
    """Any bits at all, NaNs with payloads among them."""
    dtype = np.dtype(dtype)
    rng = np.random.default_rng([dtype.num, *shape])
    bytes_ = rng.integers(2 if dtype == "bool" else 256, size=(*shape, dtype.itemsize), dtype="u1")
    return bytes_.view(dtype).reshape(shape)


def write(path, **members):
    Path(path).parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as file:
        file.update(members)
    return path


def as_netcdf4_reads(variable, dtype=None):
    """What it masks is NaN, or among integers stays as it is stored."""
    values = np.ma.asarray(variable[...])
    if variable[...] is np.ma.masked:  # a scalar, which has lost its dtype and its value
        variable.set_auto_mask(False)
        values = np.ma.array(variable[...], mask=True)
        variable.set_auto_mask(True)
    values = values.astype(dtype or values.dtype)
    return values.filled(np.nan) if values.dtype.kind == "f" else values.data


class Status(IntEnum):
    OK = 0
    ARGUMENT = 1
    MISMATCH = 2
    NOT_FOUND = 5
    IO = 6
    DAMAGED = 7
    UNSUPPORTED = 9


@dataclass
class Job:
    path: object
    dataset: str
    dtype: str = None  # of the array; by default the dataset's
    order: str = "C"

    def words(self):
        return [self.path, self.dataset, DTYPES.index(self.dtype), self.order]


@dataclass
class Outcome:
    status: Status
    message: str
    values: np.ndarray = None  # with the dataset's axes

    def assert_equals(self, expected):
        """In dtype, shape and bits, but for the byte order."""
        assert self.status == Status.OK, self.message
        expected = np.asarray(expected)
        expected = expected.astype(expected.dtype.newbyteorder("="))
        assert (self.values.dtype, self.values.shape) == (expected.dtype, expected.shape)
        assert self.values.tobytes() == expected.tobytes()

    def assert_refused(self, status, *words):
        assert self.status == status, self.message
        assert all(word in self.message for word in words), self.message


def read_outcome(file, job):
    status, code, itemsize, *shape = map(int, file.readline().split())
    outcome = Outcome(Status(status), file.readline().decode().strip())
    if status == Status.OK:
        name = job.dtype or DTYPES[code]
        dtype = np.dtype(f"V{itemsize}" if name in ("opaque", "bfloat16") else name)
        data = file.read(math.prod(shape) * dtype.itemsize)
        outcome.values = np.frombuffer(data, dtype).reshape(shape)
    return outcome


def import_all(jobs, ranks=0, warnings=None, **options):
    """With no ranks, on the NULL team. The library must print nothing, but into a list of
    `warnings`."""
    words = [word for job in jobs for word in job.words()]
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "outcomes"
        if ranks:
            result = launch(ranks, IMPORTER, output, *words, **options)
        else:
            result = run(IMPORTER, "--alone", output, *words, **options)
        if warnings is not None:
            warnings += result.stderr.splitlines()
        assert result.stdout == "" and (result.stderr == "" or warnings)
        with open(output, "rb") as file:
            return [read_outcome(file, job) for job in jobs]


def import_one(*job, **options):
    return import_all([Job(*job)], **options)[0]
