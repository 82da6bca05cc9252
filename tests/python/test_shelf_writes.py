"""A write into a shelf is stored by the next commit, or raises."""

import builtins
import os
import resource
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import stowage
from common import assert_same, needs_mpi4py, python, store, stored
from programs import BUILD, SEED, launch, run
from stowage import Shelf

SHAPES = [(3,), (2, 3), (9000,), (90, 100)]


class Twins:
    """A shelf and a dict, which go through the same changes."""

    def __init__(self, path, seed):
        self.path, self.rng = path, np.random.default_rng(seed)
        self.shelf, self.model, self.held = Shelf(path), {}, []

    def assign(self, name):
        shape, dtype = SHAPES[self.rng.integers(4)], self.rng.choice(["f8", "i8"])
        array = self.rng.integers(9, size=shape).astype(dtype, self.rng.choice(["C", "F"]))
        self.shelf[name], self.model[name] = array, array.copy()
        array += 1000
        self.let_go(name)

    def delete(self, name):
        del self.shelf[name], self.model[name]
        self.let_go(name)

    def let_go(self, name):
        """Writing what has been replaced is an error."""
        self.held = [held for held in self.held if held[0] != name]

    def increment(self, name):
        self.shelf[name] += 1
        self.model[name] += 1

    def poke(self, name):
        self.shelf[name][-1] = self.model[name][-1] = self.rng.integers(99)

    def hold(self, name):
        self.held = [*self.held[-2:], (name, self.shelf[name][1:], self.model[name][1:])]

    def write_held(self, _):
        for _, *pair in self.held:
            for view in pair:
                view += 1

    def drop_held(self, _):
        self.held = self.held[1:]

    def commit(self, name):
        self.shelf.commit(asynchronous=self.rng.random() < 0.5)
        wanted = {name: array.copy() for name, array in self.model.items()}
        if self.rng.random() < 0.5:
            self.write_held(name)
            self.drop_held(name)
        self.shelf.wait()
        with Shelf(self.path, read_only=True) as reader:
            assert set(reader) == set(wanted)
            for key, array in wanted.items():
                assert_same(reader[key], array)

    def reopen(self, _):
        self.shelf.commit()
        self.shelf.close()
        self.shelf, self.held = Shelf(self.path), []


@pytest.fixture(params=["with pagemap", "without"])
def pagemap(request, monkeypatch):
    def refuse(file, *arguments, real=open, **options):
        if file == "/proc/self/pagemap":
            raise PermissionError
        return real(file, *arguments, **options)

    if request.param == "without":
        monkeypatch.setattr(builtins, "open", refuse)


def test_it_follows_a_dict(path, pagemap):
    twins = Twins(path, SEED)
    verbs = "assign delete increment poke hold hold write_held drop_held commit commit reopen"
    for _ in range(400):
        name = str(twins.rng.choice(["a", "b", "c"]))
        getattr(twins, twins.rng.choice(verbs.split()) if name in twins.model else "assign")(name)
        for key in twins.model if twins.rng.random() < 0.1 else ():
            assert_same(twins.shelf[key], twins.model[key])
    twins.shelf.close(discard=True)


CHANGES = [
    "shelf['large'][5] = 1",
    "shelf['small'] += 1",
    "shelf['n'] += 1",
    "shelf['new'] = 0",
    "shelf.setdefault('new', [0])[0] = 1",
    "del shelf['n']",
    "shelf.attrs('n')['k'] = 1",
    "shelf.set_kind('n', 'k')",
]


@pytest.mark.parametrize("change", CHANGES)
def test_closing_loses_no_change_silently(path, change):
    store(path, large=np.full(9000, np.nan), small=[0], n=0)
    with Shelf(path) as shelf:
        dict(shelf)  # reading is no change
    shelf = Shelf(path)
    exec(change, {"shelf": shelf})
    with pytest.warns(RuntimeWarning, match="uncommitted"):
        del shelf
    with pytest.raises(ZeroDivisionError), Shelf(path) as shelf:
        exec(f"{change}; 1 / 0", {"shelf": shelf})
    assert shelf.closed
    with pytest.raises(stowage.StateError, match="uncommitted"), Shelf(path) as shelf:
        exec(change, {"shelf": shelf})
    assert shelf.generation == 1
    shelf.commit()
    shelf.close()
    with pytest.raises(stowage.StateError, match="closed"):
        shelf["n"]


def test_an_exit_warns_too(path):
    assert "uncommitted" in python("s = stowage.Shelf(sys.argv[1]); s['u'] = 1", path).stderr


def test_a_shelf_that_did_not_open_draws_no_warning(path):
    code = "try: stowage.Shelf(sys.argv[1], read_only=True)\nexcept stowage.Error: print('no')"
    result = python(code, path)
    assert (result.stdout, result.stderr) == ("no\n", "")


NEVER_CLOSES = """
import sys, stowage
path, ending, has_team = sys.argv[1:]
team = None
if has_team:
    from mpi4py import MPI
    team = stowage.Team(MPI.COMM_WORLD)
shelf = stowage.Shelf(path, team=team)
shelf.add("u", stowage.Array(90_000, team=team))
shelf.commit(asynchronous=True)
sys.stdout.write("returned\\n")
sys.stdout.flush()
exec(ending)
"""
ENDINGS = ["pass", "del shelf; stowage.Array(4, team=team)"]


def never_closing(fails, *arguments):
    """The command. If it `fails`, then so does every fsync in the background."""
    meddler = BUILD / "tests/bin/libcommand_meddler.so"
    if not meddler.exists():
        pytest.skip("the command's tests were not built")
    preload = f"LD_PRELOAD={os.environ.get('LD_PRELOAD', '')}:{meddler}"
    meddling = f"STOW_TEST_MEDDLE={'sync' if fails else ''}"
    return "env", preload, meddling, sys.executable, "-c", NEVER_CLOSES, *arguments


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("fails", [False, True])
def test_the_exit_status_tells_of_a_last_commit_that_nobody_waited_for(path, ending, fails):
    result = run(*never_closing(fails, path, ending, ""), status=int(fails))
    assert result.stdout == "returned\n" and "Traceback" not in result.stderr
    assert ("failed" in result.stderr) == fails != (path / "latest.h5").exists()


@needs_mpi4py
@pytest.mark.parametrize("ending", ENDINGS)
def test_so_does_that_of_every_rank(path, ending):
    command = never_closing(True, path, ending, "team")
    result = launch(2, "sh", "-c", '"$@"; echo $?', "sh", *command)
    assert sorted(result.stdout.split()) == ["1", "1", "returned", "returned"], result.stderr


def test_what_no_commit_will_see_is_read_only(path):
    store(path, a=[0], b=[0], c=[0], d=[0.0])
    with Shelf(path) as shelf:
        stale = [shelf["a"], shelf.pop("b"), shelf["c"], shelf["d"]]
        shelf["a"] = [1]
        shelf.setdefault("e", [0])[0] = 5
        shelf.add("d", stowage.Array(1))
        shelf.restore()
        shelf.commit()
    for array in [*stale, Shelf(path)["a"]]:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 9
    assert stored(path, "e") == 5


@contextmanager
def files_limited_to(size):
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_failed_commit_leaves_its_changes_to_the_next(path, asynchronous):
    store(path, u=np.zeros(90_000))
    with Shelf(path) as shelf:
        shelf["u"][0], shelf["v"] = 1, [2]
        with pytest.raises(stowage.StorageError), files_limited_to(100_000):
            shelf.commit(asynchronous=asynchronous)
            shelf.wait()
        with pytest.raises(stowage.StateError, match='"u", "v"'):
            shelf.close()
        shelf.commit()
    assert (stored(path, "u")[0], stored(path, "v")[0]) == (1, 2)


@pytest.mark.skipif(not Path("/proc/self/pagemap").exists(), reason="there is no pagemap")
def test_what_was_only_read_is_not_read_again(path):
    store(path, u=np.ones(9000))
    with Shelf(path) as shelf:
        assert shelf["u"][0] == 1
        shelf._core.map = None  # comparing would have to map it
    assert shelf.closed
