"""A shelf that four ranks share."""

import shutil
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import stowage
from common import assert_same
from mpi4py import MPI
from stowage import Array, Ghosts, Shelf

WORLD = MPI.COMM_WORLD
WHOLE = np.arange(30.0).reshape(3, 10)


@pytest.fixture
def path():
    directory = WORLD.bcast(tempfile.mkdtemp() if WORLD.rank == 0 else None)
    yield Path(directory, "test.shelf")
    WORLD.Barrier()
    if WORLD.rank == 0:
        shutil.rmtree(directory)


@pytest.fixture
def team():
    with stowage.Team(WORLD) as team:
        yield team


def resume(path, comm, turn, **options):
    with stowage.Team(comm) as team, Shelf(path, team=team) as shelf:
        u = Array(WHOLE.shape, team=team, **options)
        shelf.add("u", u)
        assert shelf.restore() == (turn > 0) and shelf.get("turn", 0) == turn
        if turn == 0:
            u.local = WHOLE[u.box()]
        assert_same(u.local, WHOLE[u.box()] + turn)
        u.local += 1
        shelf["turn"] = turn + 1
        shelf.commit(step=turn, asynchronous=turn % 2 == 0)
        u.local = -1


def test_a_run_resumes_on_other_ranks(path, team):
    runs = [(4, {"splay": "equal"}), (3, {}), (1, {}), (2, {"ghosts": Ghosts(1, "mirror")})]
    for turn, (ranks, options) in enumerate(runs):
        comm = WORLD.Split(0 if WORLD.rank < ranks else MPI.UNDEFINED)
        if comm != MPI.COMM_NULL:
            resume(path, comm, turn, **options)
            comm.Free()
        WORLD.Barrier()
    with h5py.File(path / "latest.h5", locking=False) as file:
        assert_same(file["u"][...], WHOLE + 4)
    with Shelf(path, team=team, read_only=True) as shelf:
        assert_same(shelf["u"], WHOLE + 4)
        u = shelf.attach("u")
        assert_same(u.local, WHOLE[u.box()] + 4)
        assert u.with_ghosts.shape == tuple(n + 2 for n in u.local.shape) and shelf.step == 3


def test_what_differs_between_the_ranks_is_refused(path, team):
    with Shelf(path, team=team) as shelf:
        shelf["n"], shelf["v"] = team.rank, np.zeros(9000)
        with pytest.raises(stowage.MismatchError, match='"n"'):
            shelf.commit()
        shelf["n"] = 1
        shelf.commit()
        if team.rank == 2:
            shelf["v"][7] = 1
        with pytest.raises(stowage.MismatchError, match='"v"'):
            shelf.commit()
        with pytest.raises(stowage.StateError, match="uncommitted"):
            shelf.close()
        shelf["v"][7] = 1
        shelf["v"] += 1
        shelf.attrs("v")["units"] = "m"
        shelf.commit()
    with Shelf(path, read_only=True) as shelf:
        assert (shelf["v"].sum(), shelf["n"], shelf.attrs("v")["units"]) == (9001, 1, "m")


def test_a_shelf_that_was_dropped_is_closed_by_the_next_opening(path, team):
    with pytest.raises(ZeroDivisionError), Shelf(path, team=team) as shelf:
        shelf["n"] = 1
        raise ZeroDivisionError
    assert "n" not in Shelf(path, team=team)
    Shelf(path, team=team).close()
    WORLD.Barrier()
    assert not (path / ".lock").exists()


def test_small_names_stay_readable_between_asynchronous_commits(team, path):
    with Shelf(path, team=team) as shelf:
        shelf["dt"], shelf["large"] = 0.5, np.zeros(10_000)
        shelf.commit()
        for _ in range(4):
            shelf.commit(asynchronous=True)
            assert shelf["dt"] == 0.5
        with pytest.raises(stowage.StateError, match=r"call wait\(\)"):
            shelf["large"]
