"""Valid inputs for each fuzz target. As a program: seeds.py TARGET DIRECTORY."""

import io
import struct
import sys
from pathlib import Path

import h5py
import numpy as np


def npy():
    for version, dtype in enumerate(["<f8", ">i2", "|b1", ">c8", "V3", "<U2", "<f2"]):
        file = io.BytesIO()
        array = np.zeros((2, 3), dtype, order="CF"[version % 2])
        np.lib.format.write_array(file, array, version=(1 + version % 3, 0))
        yield file.getvalue()


def h5_header():
    """Object headers, and by hand one whose message leads on to a second chunk."""
    file = io.BytesIO()
    with h5py.File(file, "w", libver="latest", track_order=True) as h5:
        h5.create_dataset("u", data=[1, 2], track_times=True).attrs["units"] = 1
    yield from (b"OHDR" + rest[:600] for rest in file.getvalue().split(b"OHDR")[1:])
    continuation = struct.pack("<BHBqq", 0x10, 16, 0, 31, 28)
    yield b"OHDR\2\0\x14" + continuation + b"sum1OCHK" + continuation + b"sum2"


def attributes():
    def numbers(key, *values):
        return struct.pack(f"<BBB{len(values)}q", key, 0, len(values), *values)

    yield b"\2" + numbers(8, 1, 1, 2, 0) + numbers(9, 1, 1, 2, 3) + numbers(5, 64, 4)
    yield b"\3" + numbers(21, 2, 3, 9, 9) + numbers(22, 100) + numbers(6, 2, 0, 0)
    yield from (b"\3\2\2" + bytes([len(word)]) + word for word in [b"ragged", b"clone", b"cuts"])
    yield b"\3\1\2\x0ccolumn-major\3\2\4node"


def cgroup():
    stat = b"active_file 10\ninactive_file 20\ntotal_active_file 5\n"
    yield b"\0".join([b"0::/a/b\n4:memory:/x\n", b"1000\n", b"500\n", stat, b"max\n", stat])


def devices():
    """--cpus, --bindings, --visible and --devices, and then the masks."""
    for line in [
        "0-3,8|0;;1-2|0,1,2;3,4|0;1|1,0|0,1|1||0.1,0",
        "|||GPU-a1,0000:02:00.0, 03:00.0,00000000:04:00.0|GPU-a1,GPU-a0|GPU-a3,0",
        "9|8-9;2|||0,0|1,1,0|-1|0|",
    ]:
        yield line.replace("|", "\0").encode()


def duration():
    yield from [b"90", b"0.25", b"90:05", b"2:03:04.5", b"3-04:05:06", b"UNLIMITED"]


def members():
    unique = b"00000007-0123456789abcdef"
    yield from [b"00000007.h5", b"00000007.pin", b".draft-" + unique, unique + b".h5", b".lock"]


def segment():
    """Kept segments of each kind. The target fills in the checksums, the tenure and the zeros."""

    def form(dtype, itemsize, *shape, order=0):
        extents = (*shape, *[0] * (8 - len(shape)))
        return struct.pack("<ii9qi36x", dtype, len(shape), *extents, itemsize, order)

    def file(kind, table, data_bytes, data=b""):
        label = struct.pack("<8sII3q48x", b"STOWSHM", 1, 2**32 - 2, kind, len(table), data_bytes)
        return b"\x0f" + label + struct.pack("<II32x", 1, 1) + table + data

    def key(text, first, count):
        return struct.pack("<256sqq", text, first, count)

    grid, records = form(4, 4, 3, 5, order=1), form(16, 7, 2)
    yield file(1, b"", 100)
    yield from [file(2, grid, 60), file(2, records, 14), file(2, form(13, 8), 8)]
    yield file(3, bytes(16), 0)
    keys = struct.pack("<qq", 3, 2) + key(b"x", 0, 1) + key(b"none", 1, 0) + key(b"y", 1, 1)
    yield file(3, keys + grid + bytes(8) + records + struct.pack("<q", 64), 78)
    ring = struct.pack("<I380x", 2)  # the sender has closed, after one message
    yield file(4, grid + struct.pack("<qq", 0, 2), 640, ring + struct.pack("<3q", 1, 2, 5))
    yield file(4, form(0, 0) + struct.pack("<qq", 1, 1), 512, ring + struct.pack("<q", 1))
    tiles = [struct.pack("<qq48xqq48xq", lo, 0, hi, 5, 1) for lo, hi in [(0, 1), (1, 3)]]
    yield file(5, grid + b"".join(tiles), 384)


def text():
    yield from (name.encode() for name in ["a/b", "é€😀", '<"\\\x1b>', "stowage_kind"])


def words():
    for line in [
        "run.shelf@3 u --slice 1,...,-5::2,::-1 --json",
        "--size 4,5,6 --steps 7 --shelf d --every 2 --keep all --async --grain node",
        "--init a.h5:/g/u --steps 0",
    ]:
        yield line.replace(" ", "\0").encode()


TARGETS = {
    f.__name__: f
    for f in [attributes, cgroup, devices, duration, h5_header, members, npy, segment, text, words]
}


def write(inputs, directory):
    directory.mkdir(parents=True, exist_ok=True)
    paths = [directory / f"seed-{i}" for i in range(len(inputs))]
    for path, data in zip(paths, inputs):
        path.write_bytes(data)
    return paths


if __name__ == "__main__":
    write(list(TARGETS[sys.argv[1]]()), Path(sys.argv[2]))
