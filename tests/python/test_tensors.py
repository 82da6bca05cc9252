"""PyTorch, which ignores NumPy's read-only flag."""

import numpy as np
import pytest
import stowage
from common import assert_same, python, store, stored
from stowage import Shelf

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")


def test_tensors_come_back_as_tensors(path):
    grid = torch.arange(6.0).reshape(2, 3)
    tensors = {
        "turned": grid.T,
        "bfloat16": grid.to(torch.bfloat16)[:, ::2],
        "scalar": torch.tensor(3),
        "empty": grid[:0],
        "learning": grid.clone().requires_grad_(),
        "conjugate": (grid * 1j).conj(),
        "bool": grid > 2,
    }
    store(path, plain=grid.numpy(), **tensors)
    with Shelf(path) as shelf:
        for name, wanted in tensors.items():
            got = shelf[name]
            assert (got.dtype, got.shape, got.tolist()) == (
                wanted.dtype,
                wanted.shape,
                wanted.tolist(),
            )
            assert shelf.kind(name) == "torch.Tensor"
        assert shelf["turned"].stride() == (1, 3) and isinstance(shelf["plain"], np.ndarray)
        shelf["turned"] = grid.numpy()
        assert isinstance(shelf["turned"], np.ndarray)
        shelf.commit()
    code = """
sys.modules["torch"] = None
got = stowage.Shelf(sys.argv[1])["bfloat16"]
assert got.dtype == stowage.bfloat16 and got.view("u2")[0, 1] == 0x4000
"""
    python(code, path)


@pytest.mark.parametrize("size", [3, 40_000])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_write_into_a_tensor_is_stored(path, size, dtype):
    store(path, t=torch.zeros(size, dtype=dtype), a=np.zeros(size))
    with Shelf(path) as shelf:
        held = [shelf["t"][1:], torch.from_numpy(shelf["a"])[1:]]
        for turn in 1, 2, 3:
            shelf["t"] += 1
            for tensor in held:
                tensor[0] += 10
            shelf.commit()
            assert stored(path, "t")[:2].tolist() == [turn, 11 * turn]
            assert stored(path, "a")[1] == 10 * turn


@pytest.mark.parametrize("size", [3, 40_000])
def test_on_a_read_only_shelf_it_raises_at_the_close(path, size):
    store(path, t=torch.zeros(size), a=np.zeros(size))
    with pytest.raises(stowage.StateError, match='"a", "t"'):
        with Shelf(path, read_only=True) as shelf:
            shelf["t"][0] = torch.from_numpy(shelf["a"])[0] = 1
    shelf.close(discard=True)
    assert stored(path, "t")[0] == 0


def test_tensors_share_memory_and_keep_it_alive(shm):
    named, pack = (
        stowage.NamedArray.create(shape=9),
        stowage.Pack.create(data={"k": [torch.ones(9)]}),
    )
    sender = stowage.Channel.create(end="sender", shape=9, dtype="f4")
    receiver, u = stowage.Channel.attach(sender.name, end="receiver"), stowage.Array(1 << 20)
    sender.send(torch.ones(9))
    reader = stowage.NamedArray.attach(named.name, read_only=True)
    with receiver.receiving() as slot:
        tensors = [torch.from_numpy(a) for a in (reader.array, pack["k"][0], slot, u.local)]
    tensors[0] += 1
    tensors[3] += 1
    assert_same(named, np.ones(9))
    for handle in named, pack, sender, receiver, reader, u:
        handle.close()
    del slot
    for tensor in tensors:
        assert (tensor.add_(1) == 2).all()
