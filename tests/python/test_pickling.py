"""Handles in processes that are spawned."""

import multiprocessing
import os
import pickle

import numpy as np
import pytest
import stowage
from stowage import Channel, NamedArray, Pack

SPAWN = multiprocessing.get_context("spawn")
PATIENCE = 120

pytestmark = pytest.mark.usefixtures("shm")


def start(target, *arguments):
    process = SPAWN.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def finish(process):
    process.join(PATIENCE)
    assert process.exitcode == 0


def report(table, pack, sender):
    assert not table.array.flags.writeable and sender.end == "sender"
    with sender:
        sender.send([table[0], pack["k"][0][0]])


def test_a_parent_may_drop_its_handles_at_once_and_have_another_environment(shm, monkeypatch):
    monkeypatch.chdir(shm.parent)
    place = {"directory": shm.name, "space": "job"}
    with NamedArray.create("t", data=[5], **place):
        table = NamedArray.attach("t", read_only=True, **place)
    monkeypatch.setenv("STOW_SHM_NAMESPACE", "other")
    pack, receiver = Pack.create(data={"k": [[6]]}), Channel.create(end="receiver", shape=2)
    monkeypatch.chdir("/")
    monkeypatch.setenv("STOW_SHM_NAMESPACE", "third")
    monkeypatch.setenv("STOW_SHM_DIR", "/nowhere")
    child = start(report, table, pack, receiver)
    table.close()
    del pack
    assert list(receiver.receive(PATIENCE)) == [5, 6]
    finish(child)


def test_each_copy_on_its_way_keeps_the_segment(shm):
    near, far = SPAWN.Pipe()
    for lifetime in "while_used", "until_taken":
        with NamedArray.create(data=[1], lifetime=lifetime) as table:
            for _ in range(3):
                near.send(table)
        for _ in range(3):
            assert far.recv()[0] == 1
        assert os.listdir(shm) == []


def make_things(pipe):
    sender = Channel.create(end="sender", shape=1)
    sender.send([3])
    pipe.send((NamedArray.create(data=[1]), Pack.create(data={"k": [[2]]}), sender))
    sender.close()


def test_a_worker_may_send_its_handles_and_exit():
    near, far = SPAWN.Pipe()
    finish(start(make_things, far))
    table, pack, receiver = near.recv()
    assert (table[0], pack["k"][0][0], list(receiver)) == (1, 2, [3])


def test_an_end_arrives_once_and_plain_pickling_keeps_nothing(shm):
    near, far = SPAWN.Pipe()
    with Channel.create(end="sender", shape=1) as sender:
        near.send(sender)
        near.send(sender)
        with far.recv() as receiver, pytest.raises(stowage.ConflictError):
            assert receiver.end == "receiver"
            far.recv()
    with NamedArray.create(data=[1]) as table:
        pickled = pickle.dumps(table)
        assert pickle.loads(pickled)[0] == 1
    assert os.listdir(shm) == []
    with pytest.raises(FileNotFoundError):
        pickle.loads(pickled)
    with pytest.raises(stowage.StateError):
        pickle.dumps(table)


def look(viewer, sender):
    step = viewer.snapshot(PATIENCE)
    assert (viewer.read() == step).all() and viewer.read(slice(1, 3)).shape == (2, 2)
    sender.send([step])
    viewer.close()
    os._exit(0)


def test_a_viewer_crosses_and_an_exit_is_no_closing():
    u, receiver = stowage.Array((4, 2), "i4", order="F"), Channel.create(end="receiver", shape=1)
    with u.publish("u") as publisher:
        viewer = stowage.Viewer.attach("u")
        assert (viewer.shape, viewer.dtype) == ((4, 2), np.int32)
        child, step = start(look, viewer, receiver), 0
        while child.is_alive():
            step += 1
            u.fill(step)
            publisher.offer(step)
            child.join(0.01)
    finish(child)
    assert 0 < receiver.receive()[0] <= step
    with pytest.raises(stowage.PeerDiedError):
        list(receiver)
    with pytest.raises(EOFError):
        viewer.snapshot()
