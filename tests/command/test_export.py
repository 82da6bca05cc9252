"""stowage export, to HDF5 and to .npy"""

import os
import resource
import shutil
import signal
import stat
from pathlib import Path

import h5py
import numpy as np
import pytest
from command import complaint, stowage
from shelves import (
    DTYPES,
    Array,
    assert_all_same,
    assert_same,
    bfloat16,
    commit,
    damage_array,
    datasets,
    noise,
)


def test_hdf5_stands_alone_and_imports_again():
    arrays = {"g/u": noise("c8", (3, 4)), "mesh": noise("f8", (300, 300)), "step": np.int64(5)}
    mesh = Array(arrays["mesh"], steady=True, attrs={"units": "m"})
    commit("s", arrays | {"mesh": mesh}, times=3)
    commit("s", {"step": np.int64(6)})
    stowage("export", "s", "new.hdf5")
    stowage("export", "s@3", "old.h5")
    stowage("import", "again", "old.h5")
    stowage("diff", "s@3", "again")
    assert "shelf" in complaint("export", "s", "s/00000001.h5")
    stowage("verify", "s")
    shutil.rmtree("s")
    assert_all_same(datasets("old.h5"), arrays)
    assert_all_same(datasets("new.hdf5"), arrays | {"step": np.int64(6)})
    with h5py.File("old.h5") as file:
        assert file["mesh"].attrs["units"] == b"m"


def test_npy_of_every_dtype_and_shape():
    arrays = {dtype.name: Array(noise(dtype, (3, 2))) for dtype in DTYPES} | {
        "scalar": Array(np.float32(-0.0)),
        "line": Array(noise("i2", 5)),
        "empty": Array(np.ones((2, 0, 3))),
        "eight": Array(noise("u1", (2, 1) * 4), "F"),
        "records": Array(noise("u1", 60).view("V12")),
        "huge records": Array(noise("u1", 10_000_000).view("V5000000")),
        "long rows": Array(noise("i8", (2, 600_001))),
        "columns": Array(noise("i8", (70, 90, 110)), "F"),
    }
    commit("s", arrays)
    for name, array in arrays.items():
        assert stowage("export", "s", name, "o.npy").stderr == ""
        loaded = np.load("o.npy")
        assert_same(loaded, array.values)
        assert loaded.flags[array.order]
        assert (os.path.getsize("o.npy") - loaded.nbytes) % 64 == 0


def test_bfloat16_is_widened_exactly():
    every = (np.arange(2**16, dtype="u4") << 16).view("f4")[:-1]
    commit("s", {"u": bfloat16(every)})
    assert "float32" in stowage("export", "s", "u", "o.npy", umask=0o027).stderr
    assert_same(np.load("o.npy"), every)
    assert stat.S_IMODE(os.stat("o.npy").st_mode) == 0o640


def test_a_link_leads_to_the_file_that_is_replaced():
    commit("s", {"u": np.arange(3)})
    Path("real").write_text("old")
    os.symlink("real", "o.npy")
    stowage("export", "s", "u", "o.npy")
    assert_same(np.load("real"), np.arange(3))


def with_small_files():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))


@pytest.mark.parametrize("words", ["o.h5", "u o.npy", "o.xmf"])
def test_a_failed_export_leaves_the_old_file(words):
    *_, out = words = words.split()
    commit("s", {"u": np.ones((1000, 600))})
    Path(out).write_text("old")
    assert "too large" in complaint("export", "s", *words, preexec_fn=with_small_files)
    assert "No such file" in complaint("export", "s", *words[:-1], f"absent/{out}")
    if out != "o.xmf":  # which reads no data
        damage_array("s", 1, "u", 4_700_000)
        assert "00000001.h5" in complaint("export", "s", *words)
    assert (sorted(os.listdir()), Path(out).read_text()) == ([out, "s"], "old")


@pytest.mark.parametrize("words", ["export s u o.npy", "export s o.xmf", "show s u --png o.png"])
def test_a_command_that_is_killed_while_it_writes_leaves_no_draft(words):
    def die_of_a_long_file():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    commit("s", {"u": noise("u1", (100, 60))})
    stowage(*words.split(), status=-signal.SIGXFSZ, preexec_fn=die_of_a_long_file)
    assert os.listdir() == ["s"]
