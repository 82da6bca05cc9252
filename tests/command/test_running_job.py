"""The command beside a job that holds the shelf."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from command import as_json, complaint, stowage
from shelves import Array, assert_same, commit, generations, noise, running_job


def test_writing_is_refused_but_pinning_is_not():
    np.save("v.npy", [1])
    writers = ["import s v.npy", "rm s u", "rm s@1", "prune s --keep 1"]
    with running_job("s", {"u": np.ones(3)}, times=2):
        with ThreadPoolExecutor(len(writers)) as pool:  # each waits a while for the job to end
            for message in pool.map(lambda words: complaint(*words.split()), writers):
                assert "(command_shelver)" in message
        stowage("pin", "s@1")
        assert generations("s") == [1, 2]
    assert as_json("ls", "s")["generations"][0]["pinned"]


def test_readers_work_while_it_commits_and_prunes():
    u = noise("f8", (200, 200))
    arrays = {"u": u, "mesh": Array(u, steady=True)}
    commit("copy", arrays)
    seen = set()
    with running_job("s", arrays, keep=1, step=0, pause=1):
        while len(seen) < 4:
            listing = as_json("ls", "s")
            seen.add(listing["generation"])
            assert not any(g["problem"] for g in listing["generations"])
            for words in "verify s", "diff s copy", "show s u", "export s o.h5", "export s o.xmf":
                assert stowage(*words.split()).stderr == ""
            stowage("export", "s", "mesh", "o.npy")
            assert_same(np.load("o.npy"), u)


def test_a_generation_that_is_being_read_is_not_deleted():
    u = noise("f8", 100_000)  # more than a pipe holds
    commit("s", {"u": u}, times=2)
    os.mkfifo("o.npy")
    with ThreadPoolExecutor() as pool:
        export = pool.submit(stowage, "export", "s@1", "u", "o.npy")
        with open("o.npy", "rb") as pipe:
            assert as_json("prune", "s", "--keep", 1)["generations"][1]["fate"] == "in_use"
            assert "reading" in complaint("rm", "s@1")
            assert_same(np.load(io.BytesIO(pipe.read())), u)
        export.result()
    assert generations("s") == [1, 2]


def test_readers_leave_the_shelf_as_it_is():
    shelf = commit("s", {"u": np.ones((2, 2))}, times=2)

    def state():
        return {path: os.lstat(path).st_mtime_ns for path in [shelf, *shelf.rglob("*")]}

    before = state()
    for words in "ls s", "verify s", "diff s s@1", "show s u", "export s o.h5", "export s o.xmf":
        stowage(*words.split())
    assert state() == before
