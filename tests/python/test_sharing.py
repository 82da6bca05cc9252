"""Named arrays, packs and channels within one process, against NumPy."""

import os

import numpy as np
import pytest
import stowage
from common import assert_same, random_array
from programs import SEED
from stowage import Channel, NamedArray, Pack

pytestmark = pytest.mark.usefixtures("shm")


def connect(**spec):
    sender = Channel.create(end="sender", **spec)
    return sender, Channel.attach(sender.name, end="receiver")


def test_any_array_is_shared_without_copying():
    rng = np.random.default_rng([SEED, 1])
    for _ in range(200):
        data = random_array(rng)
        with NamedArray.create(data=data) as one, NamedArray.attach(one.name) as other:
            assert_same(other, data)
            assert (other.shape, other.dtype) == (data.shape, data.dtype)
            one.array = fresh = random_array(rng, data.shape, data.dtype)
            assert_same(other.array, fresh)


def test_indexing_is_numpys():
    model = np.arange(24).reshape(4, 6)
    table = NamedArray.create(data=model.astype(">i8", order="F"))
    assert table.array.flags.f_contiguous and len(table) == 4
    for index in -1, (1, 2), np.s_[3:0:-2, None], [2, 0, -1], model % 5 == 0:
        table[index] += 100
        model[index] += 100
        assert_same(table[index], model[index])
    table.array += 1
    assert_same(list(table), model + 1)
    assert np.shares_memory(np.asarray(table), table.array)
    assert not np.shares_memory(np.array(table), table.array)
    with pytest.raises(IndexError):
        table[4]


def test_opening_keeping_and_read_only(shm):
    with NamedArray.open("a", data=[1, 2], dtype="u1", lifetime="until_removed") as first:
        assert first.created
    with pytest.raises(stowage.StateError, match="closed"):
        first[0]
    with NamedArray.open("a", shape=2, dtype="u1") as second:
        assert not second.created and list(second) == [1, 2]
    with pytest.raises(stowage.MismatchError):
        NamedArray.open("a", shape=3, dtype="u1")
    with pytest.raises(FileExistsError):
        NamedArray.create("a", shape=1)
    with pytest.raises(ValueError, match="read-only"), NamedArray.attach("a", read_only=True) as a:
        a[0] = 0
    (file,) = shm.iterdir()
    file.chmod(0o666)
    with pytest.raises(PermissionError):
        NamedArray.attach("a")
    file.chmod(0o600)
    stowage.remove_segment("a")


def test_any_pack_comes_back():
    rng = np.random.default_rng([SEED, 2])
    for _ in range(50):
        keys = rng.permutation(["é", "a/b", "z", "k"])[: rng.integers(5)]
        data = {str(key): [random_array(rng) for _ in range(rng.integers(4))] for key in keys}
        with Pack.create(data=data) as made, Pack.attach(made.name) as pack:
            got = dict(pack)
        assert list(got) == list(data)
        for key, arrays in data.items():
            assert len(got[key]) == len(arrays)
            for pair in zip(got[key], arrays):
                assert_same(*pair)


def test_packs_merge_and_refuse_what_is_no_list():
    parts = [np.arange(6).reshape(3, 2), np.zeros((0, 2), int), np.ones((1, 2), int)]
    packs = [Pack.create(data={"x": [part]}) for part in parts]
    assert_same(Pack.merge(packs=packs)["x"][0], np.concatenate(parts))
    with pytest.raises(stowage.MismatchError):
        Pack.merge(packs=[packs[0], Pack.create(data={"y": []})])
    with pytest.raises(TypeError, match="list of arrays"):
        Pack.create(data={"x": parts[0]})


@pytest.mark.parametrize("order", "CF")
def test_messages_come_in_order_and_then_the_end(order):
    rng = np.random.default_rng([SEED, 3])
    sender, receiver = connect(shape=(4, 3), dtype="c8", order=order, slots=20)
    sent = [random_array(rng, (rng.integers(5), rng.integers(4)), "c8") for _ in range(20)]
    for message in sent[:10]:
        sender.send(message)
    for message in sent[10:]:
        with sender.sending(message.shape) as slot:
            slot[...] = message
    with pytest.raises(TimeoutError, match=r"no slot came free within 0\.12 seconds"):
        sender.send(sent[0], timeout=0.12)
    sender.close()  # although `slot` is alive
    got = list(receiver)
    assert len(got) == len(sent)
    for pair in zip(got, sent):
        assert_same(*pair)
    with pytest.raises(EOFError):
        receiver.receive()


def test_a_block_that_fails_sends_nothing_and_a_returned_slot_is_read_only():
    sender, receiver = connect(shape=2, dtype="i2")
    with pytest.raises(ZeroDivisionError), sender.sending() as slot:
        slot[0] = 1 // 0
    with pytest.raises(ValueError, match="read-only"):
        slot[0] = 1
    with pytest.raises(stowage.MismatchError, match="int16"):
        sender.send(np.zeros(2))
    sender.send([5])
    with receiver.receiving() as slot:
        with pytest.raises(stowage.StateError):
            receiver.receive(0)
        assert list(slot) == [5]
    with pytest.raises(TimeoutError):
        receiver.receive(0)
    with pytest.raises(stowage.StateError, match="closed"), sender.sending():
        sender.close()


def test_packs_go_through_and_a_wait_finds_the_ready_end(shm):
    pairs = [connect(carries_packs=True) for _ in range(3)]
    receivers = [receiver for _, receiver in pairs]
    with pytest.raises(TimeoutError):
        Channel.wait(receivers, 0.01)
    pairs[1][0].send({"x": [np.arange(3)]})
    assert Channel.wait(receivers) is receivers[1]
    with receivers[1].receive() as pack:
        pairs[2][0].send(pack)
    assert_same(receivers[2].receive()["x"][0], np.arange(3))
    assert len(os.listdir(shm)) == len(pairs)
