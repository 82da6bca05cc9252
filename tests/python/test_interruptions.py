"""Ctrl-C at every line of a call, and other threads in the middle of one."""

import copy
import gc
import itertools
import os
import pickle
import sys

import numpy as np
import pytest
import stowage
from stowage import Shelf, StateError

PACKAGE = os.path.dirname(stowage.__file__)


def at_line(number, action, call):
    """Does `action` before that line of those which `call` runs in the package, but for the lock's.
    Says whether it got so far."""
    lines = itertools.count()

    def trace(frame, event, _):
        code = frame.f_code
        is_locking = code.co_filename.endswith("_guard.py") and code.co_name != "then_mend"
        if not code.co_filename.startswith(PACKAGE) or is_locking:
            return None
        if event == "line" and next(lines) == number:
            action()
        return trace

    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(None)
    return next(lines) > number


def interrupt():
    raise KeyboardInterrupt


def test_a_view_stays_with_its_storage_in_an_interrupted_swap():
    for number in itertools.count():
        u, v = stowage.Array(3), stowage.Array(3)
        u.fill(1)
        view = u.local
        was_cut = at_line(number, interrupt, lambda: u.swap(v))
        assert {u.local[0], v.local[0]} == {0, 1}
        u.close()
        v.close()
        stowage.Array(3).fill(7)  # takes whatever memory was freed
        assert list(view) == [1, 1, 1]
        if not was_cut:
            break
    assert number > 5


@pytest.mark.parametrize(
    "change", [lambda s: s.update(u=np.zeros(3)), lambda s: s.__delitem__("u")]
)
def test_after_an_interrupted_change_the_old_array_is_stored_or_read_only(path, change):
    with Shelf(path) as shelf:
        for number in itertools.count():
            shelf["u"] = np.zeros(3)
            old = shelf["u"]
            was_cut = at_line(number, interrupt, lambda: change(shelf))
            if old.flags.writeable:
                old[0] = 1
                assert shelf["u"][0] == 1
            if not was_cut:
                break
        shelf.commit()
    assert number > 20


def in_a_block(receiver):
    with receiver.receiving(0):
        pass


def filling(sender):
    with sender.sending(timeout=0) as slot:
        slot[...] = 1


@pytest.mark.parametrize("way", ["receive", "receiving", "sending"])
def test_an_interrupted_end_of_a_channel_stays_usable(shm, way):
    with stowage.Channel.create(end="receiver", shape=1) as receiver:
        with pickle.loads(pickle.dumps(receiver)) as sender:
            call = {
                "receive": lambda: receiver.receive(0),
                "receiving": lambda: in_a_block(receiver),
                "sending": lambda: filling(sender),
            }[way]
            for number in itertools.count():
                sender.send([1.0], 0)
                was_cut = at_line(number, interrupt, call)
                sender.send([2.0], 0)
                while receiver.receive(0)[0] != 2:
                    pass
                if not was_cut:
                    break
    assert number > 20


def test_an_array_that_is_written_and_dropped_during_a_commit_is_stored_by_the_next(path):
    with Shelf(path) as shelf:
        shelf["a"] = np.zeros(10_000)
        shelf.commit()
        for number in itertools.count(0, 5):
            held = [shelf["a"]]
            if not at_line(number, lambda: held.pop().fill(number + 1), shelf.commit):
                break
            shelf.commit()
            assert shelf["a"][0] == number + 1


@pytest.mark.parametrize("size", [4, 20_000])
def test_a_write_through_a_slice_of_a_replaced_array_is_reported(path, size):
    with Shelf(path) as shelf:
        shelf["u"] = np.zeros(size)
        shelf.commit()
        inner = shelf["u"][1:-1]
        shelf["u"] = shelf["u"] + 1
        shelf.commit()
        inner[0] = 9
        del inner
        with pytest.raises(StateError, match='"u" of shelf .* was written to after'):
            shelf.commit()
        shelf.commit()
        inner = shelf["u"][1:-1]
    inner[0] = 9
    with pytest.warns(RuntimeWarning, match="is not stored"):
        del inner
        gc.collect()


def test_arrays_are_read_only_in_a_forked_child(path):
    with Shelf(path) as shelf:
        shelf["u"] = np.zeros(3)
        u = shelf["u"]
        if (child := os.fork()) == 0:
            os._exit(u.flags.writeable)
        assert os.waitpid(child, 0)[1] == 0 and u.flags.writeable
        with pytest.raises(StateError, match="commit before attaching"):
            shelf.attach("u")
        shelf.commit()


def test_only_a_read_only_shelf_pickles(path):
    with Shelf(path) as shelf:
        shelf["n"] = 1
        shelf.commit()
        pickled = pickle.dumps(Shelf(path, read_only=True))
        shelf["n"] = 2
        shelf.commit()
        assert pickle.loads(pickled)["n"] == 1
        for handle in shelf, stowage.Array(3):
            with pytest.raises(TypeError, match="pickled or copied"):
                copy.copy(handle)
