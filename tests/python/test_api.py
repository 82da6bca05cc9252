"""The package as a whole: its names, its exceptions and its manual."""

import builtins
import inspect
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import stowage
from common import needs_mpi4py, python
from docs.samples import samples
from programs import SOURCE, launch, run

MANUAL = SOURCE / "docs/python.md"
PUBLIC = {name: getattr(stowage, name) for name in stowage.__all__}
ERRORS = {name: kind for name, kind in PUBLIC.items() if name.endswith("Error")}


def test_all_is_all_that_is_public_and_it_is_documented():
    assert {name for name in vars(stowage) if name[0] != "_"} == set(PUBLIC)
    assert Path(stowage.__file__).with_name("py.typed").exists()
    for name, thing in PUBLIC.items():
        assert name == "bfloat16" or inspect.getdoc(thing), name
        for owner in getattr(thing, "__mro__", ()):
            if owner.__module__.startswith("stowage"):
                for member in (m for m in vars(owner) if m[0] != "_"):
                    assert inspect.getdoc(getattr(owner, member)) or name == "Ghosts", member


def test_the_version_is_the_librarys():
    header = (SOURCE / "include/stowage/version.h").read_text()
    assert stowage.__version__ == ".".join(re.findall(r"define STOW_VERSION_\w+ (\d+)", header))


def test_each_status_has_an_exception_of_its_own():
    header = (SOURCE / "include/stowage/status.h").read_text()
    kinds = set()
    for status in re.findall(r"STOW_ERR_\w+ = (\d+)", header):
        with pytest.raises(stowage.Error) as caught:
            stowage._errors.check(int(status))
        assert caught.type in ERRORS.values() and caught.type not in kinds
        kinds.add(caught.type)


def test_exceptions_are_what_the_manual_says_and_can_be_pickled():
    pairs = re.findall(r"\| (`\w+Error`[^|]*) \| `(\w+Error)`", MANUAL.read_text())
    bases = {name: base for names, base in pairs for name in re.findall(r"\w+", names)}
    assert {"Error", *bases} == set(ERRORS)
    for name, base in bases.items():
        error = pickle.loads(pickle.dumps(ERRORS[name]("why")))
        assert (type(error), str(error)) == (ERRORS[name], "why")
        assert isinstance(error, stowage.Error) and isinstance(error, getattr(builtins, base))


FAILURES = [
    (lambda: stowage.NamedArray.attach("none"), FileNotFoundError, '"none"'),
    (lambda: stowage.NamedArray.create("a/b", shape=1), ValueError, "a/b"),
    (lambda: stowage.NamedArray.create("a\0b", shape=1), ValueError, "NUL"),
    (lambda: stowage.NamedArray.create("\udc80", shape=1), ValueError, "UTF-8"),
    (lambda: stowage.NamedArray.create(shape=-1), ValueError, "-1"),
    (lambda: stowage.NamedArray.create(shape=[1] * 9), ValueError, "9 dimensions"),
    (lambda: stowage.NamedArray.create(shape=2**50), MemoryError, "bytes"),
    (lambda: stowage.NamedArray.create(shape=2, data=[1]), ValueError, r"\(2,?\)"),
    (lambda: stowage.NamedArray.create(shape=1, lifetime="long"), ValueError, "while_used"),
    (lambda: stowage.NamedArray.create(), ValueError, "data or a shape"),
    (lambda: stowage.NamedArray.create(data=["text"]), TypeError, "U4"),
    (lambda: stowage.NamedArray.create(data=[None]), TypeError, "object"),
    (lambda: stowage.NamedArray.create(data=np.ma.array([1])), TypeError, "mask"),
    (lambda: stowage.NamedArray.attach("a", timeout=np.nan), ValueError, "NaN"),
    (lambda: stowage.Pack.create(data={})["k"], KeyError, "'k'"),
    (lambda: stowage.Channel.create(end="sender"), ValueError, "shape"),
    (lambda: stowage.Channel.wait([]), ValueError, "1 to 128"),
    (lambda: stowage.Array(4).owner(4), IndexError, "4"),
    (lambda: stowage.Array(4).box(1), IndexError, "rank 1"),
    (lambda: stowage.Array(4).swap(stowage.Array(5)), ValueError, "cannot swap"),
    (lambda: stowage.Array(4, ghosts=[None, None]), ValueError, "2 items"),
    (lambda: stowage.Array(4, splay="equal", grid=[1]), ValueError, "only one"),
    (lambda: stowage.Array(4).norm(3), ValueError, "ord"),
    (lambda: stowage.Array(0).min(), ValueError, "empty"),
    (lambda: stowage.Shelf("none", read_only=True), FileNotFoundError, "none"),
    (lambda: stowage.Shelf("new", keep=0), ValueError, "keep"),
    (lambda: stowage.Shelf("new")["u"], KeyError, '"u" on shelf'),
    (lambda: stowage.Shelf("new").commit(time=np.inf), ValueError, "finite"),
    (lambda: stowage.Shelf("x" * 300), OSError, "too long"),
    (lambda: stowage.generations("none"), FileNotFoundError, "none"),
]


@pytest.mark.parametrize(("call", "kind", "message"), FAILURES)
def test_failures_have_fitting_types(shm, tmp_path, monkeypatch, call, kind, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(kind, match=message) as caught:
        call()
    assert isinstance(caught.value, stowage.Error)


def test_a_shelf_and_an_array_need_no_mpi(path):
    code = """
import ctypes
with stowage.Shelf(sys.argv[1]) as shelf:
    shelf.add("u", stowage.Array(3))
    shelf["v"] = [1]
    shelf.commit(asynchronous=True)
started = ctypes.c_int(1)
ctypes.CDLL(stowage._c.__file__).MPI_Initialized(ctypes.byref(started))
assert not started.value and "mpi4py" not in sys.modules and "torch" not in sys.modules
"""
    python(code, path)


@pytest.mark.parametrize("handle", ["0x44000000, 4", "0x7000, 8"])
def test_an_mpi4py_on_another_mpi_is_refused(handle):
    code = f"""
import types
handle, size = {handle}
class Comm: pass
sys.modules["mpi4py.MPI"] = types.SimpleNamespace(
    Comm=Comm, COMM_WORLD=Comm(), Is_initialized=lambda: True, Is_finalized=lambda: False,
    _handleof=lambda _: handle, _sizeof=lambda _: size, Get_library_version=lambda: "Odd MPI 1")
stowage.Team(Comm())
"""
    assert re.search("MPIError: .*another MPI.*Odd MPI 1", python(code, status=1).stderr)


def sample_cases():
    for name, code in samples(MANUAL, "python").items():
        yield pytest.param(code, id=name, marks=[needs_mpi4py] if "mpi4py" in code else [])


@pytest.mark.parametrize("code", sample_cases())
def test_the_manuals_samples_run(shm, tmp_path, code):
    (tmp_path / "sample.py").write_text(code)
    if "mpi4py" not in code:
        assert run(sys.executable, "sample.py", cwd=tmp_path).stderr == ""
        return
    for ranks in 3, 2:
        launch(ranks, sys.executable, "-m", "mpi4py", "sample.py", cwd=tmp_path)
