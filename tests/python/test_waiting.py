"""Blocking calls: Ctrl-C, other threads, and closing under them."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import stowage
from common import stored
from stowage import Channel, NamedArray, Pack, Viewer
from stowage._c import ffi, lib

pytestmark = pytest.mark.usefixtures("shm")


@contextmanager
def interrupted(is_time=lambda: True, delay=0.08):
    """The signal comes from another thread, so it also shows that the GIL is free."""

    def interrupt():
        time.sleep(delay)
        while not is_time():
            time.sleep(0.0002)
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt, daemon=True)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        yield
    thread.join()
    signal.signal(signal.SIGINT, before)


def borrow(lending):
    with lending:
        pass


def test_ctrl_c_ends_an_attach():
    for kind in NamedArray, Pack, Viewer:
        with interrupted():
            kind.attach("none", timeout=None)
    with interrupted():
        Channel.attach("none", end="sender", timeout=1e6)
    with pytest.raises(FileNotFoundError, match=r"after 0\.11 seconds"):
        Pack.attach("none", timeout=0.11)


def test_ctrl_c_ends_the_wait_for_a_rival_creator():
    rival = ffi.new("stow_segment **")  # Python itself never leaves one half made
    assert lib.stow_segment_create(b"a", 8, ffi.NULL, rival) == 0
    with interrupted():
        NamedArray.open("a", shape=1, timeout=None)
    with pytest.raises(stowage.NotReadyError):
        NamedArray.open("a", shape=1, timeout=0)
    lib.stow_segment_close(rival[0])


@pytest.mark.parametrize("packs", [False, True])
def test_ctrl_c_ends_a_channels_waits_and_leaves_it_whole(packs):
    sender = Channel.create(end="sender", slots=1, carries_packs=packs, shape=None if packs else 1)
    receiver = Channel.attach(sender.name, end="receiver")
    message = {"k": []} if packs else [1]
    waits = [receiver.receive, lambda: list(receiver), lambda: Channel.wait([receiver])]
    for wait in waits + ([] if packs else [lambda: borrow(receiver.receiving())]):
        with interrupted():
            wait()
    sender.send(message)
    for wait in [lambda: sender.send(message)] + (
        [] if packs else [lambda: borrow(sender.sending())]
    ):
        with interrupted():
            wait()
    sender.close()
    assert len(list(receiver)) == 1


def test_ctrl_c_ends_the_wait_for_a_snapshot():
    with stowage.Array(2).publish("u") as publisher, Viewer.attach("u") as viewer:
        with interrupted():
            viewer.snapshot()
        for step in 7, 8, 9:
            publisher.offer(step)
        assert viewer.snapshot(0) in (7, 8, 9)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_ctrl_c_leaves_a_commit_whole(path, asynchronous):
    with stowage.Shelf(path) as shelf:
        u = stowage.Array(1 << 21)
        shelf.add("u", u)
        shelf["v"] = [1]
        with interrupted(lambda: any(name != ".lock" for name in os.listdir(path)), delay=0):
            shelf.commit(asynchronous=asynchronous)
            while True:
                shelf.wait()
        shelf.wait()
        assert shelf.generation == 1 and stored(path, "v") == 1


def test_closing_ends_another_threads_wait():
    receiver = Channel.create(end="receiver", shape=1)
    with stowage.Array(2).publish("u"), ThreadPoolExecutor() as pool:
        viewer, other = Viewer.attach("u"), Channel.create(end="receiver", shape=1)
        calls = receiver.receive, viewer.snapshot, lambda: Channel.wait([other])
        waits = [pool.submit(call) for call in calls]
        time.sleep(0.08)
        for handle, wait in zip((receiver, viewer, other), waits):
            handle.close()
            assert isinstance(wait.exception(60), stowage.StateError)


def test_a_signal_handler_may_close_what_is_waited_on():
    receiver = Channel.create(end="receiver", shape=1)
    before = signal.signal(signal.SIGALRM, lambda *_: receiver.close())
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    with pytest.raises(stowage.StateError):
        receiver.receive()
    signal.signal(signal.SIGALRM, before)


def test_threads_take_turns_with_shelves_and_arrays(tmp_path):
    def work(number):
        path = tmp_path / f"{number}.shelf"
        for turn in range(6):
            with stowage.Shelf(path) as shelf:
                u = stowage.Array(64, ghosts=stowage.Ghosts(1, "mirror"))
                shelf.add("u", u)
                shelf.restore()
                for _ in range(50):
                    u.like().swap(u.like())
                u.local += number
                shelf.commit(asynchronous=turn % 2 == 0)
        return stored(path, "u")

    with ThreadPoolExecutor(4) as pool:
        for number, u in enumerate(pool.map(work, range(4))):
            assert np.array_equal(u, np.full(64, 6 * number))
