"""The command's memory does not grow with the arrays."""

import os
import shutil

import h5py
import numpy as np
import pytest
from command import STOWAGE
from programs import run

MIB = 2**20
ALLOWED = 24 * MIB  # beyond what the same command takes for a tiny array
PICTURE = 32 * MIB
COMMANDS = [
    *("import r row.npy", "verify r", "diff r r", "show r row", "export r row o.npy"),
    *("export r o.h5", "import c cube.h5", "show c cube --slice ::-1,:,::2", "export c o.xmf"),
    *("show c cube --png o.png", "rm c step", "prune c --keep 1"),
]


def peak_bytes(words):
    """A child of Python would start with Python's peak, so a small program starts it."""
    # The sanitizer would otherwise hold on to freed memory.
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
    result = run("time", "-f", "%M", STOWAGE, *words.split(), env=environment)
    return 1024 * int(result.stderr.split()[-1])


def peaks(directory, row_bytes, cube):
    """Both files are mostly holes, which cost nothing to make."""
    os.mkdir(directory)
    os.chdir(directory)
    np.lib.format.open_memmap("row.npy", "w+", "c16", (1, row_bytes // 16))[0, -1] = 1
    with h5py.File("cube.h5", "w") as file:
        file.create_dataset("cube", cube, ">f8", chunks=True, compression="gzip")[0, 0, 0] = 1
        file["step"] = 1
    try:
        return {words: peak_bytes(words) for words in COMMANDS}
    finally:
        os.chdir("..")
        shutil.rmtree(directory)


@pytest.mark.skipif(not shutil.which("time"), reason="there is no GNU time")
def test_memory_is_flat():
    small, large = peaks("small", 64, (2, 2, 2)), peaks("large", 200 * MIB, (2, 2048, 2048))
    growth = {words: large[words] - small[words] for words in COMMANDS}
    print({words: size // MIB for words, size in growth.items()})
    assert [w for w in COMMANDS if growth[w] > ALLOWED + PICTURE * ("--png" in w)] == []
