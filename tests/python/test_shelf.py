"""The shelf as a mapping, against NumPy and h5py."""

from collections.abc import MutableMapping

import h5py
import numpy as np
import pytest
import stowage
from common import assert_same, damage, random_array, store, stored
from programs import SEED
from stowage import Shelf

LARGE = np.arange(20_000.0)  # mapped, where a small one is read


def test_any_array_comes_back(path):
    rng = np.random.default_rng([SEED, 4])
    contents = {f"group/{number}": random_array(rng) for number in range(150)}
    store(path, **contents)
    with Shelf(path, read_only=True) as shelf, h5py.File(path / "latest.h5") as file:
        assert isinstance(shelf, MutableMapping) and list(shelf) == sorted(contents)
        for name, array in contents.items():
            assert_same(shelf[name], array)
            in_file = file[name][...]
            is_turned = file[name].attrs.get("stowage_order") == b"column-major"
            assert_same(in_file.T if is_turned else in_file, array)


def test_orders_byte_orders_scalars_and_records(path):
    grid, record = np.arange(6).reshape(2, 3), np.array([(1, 2.5)], "i4,f8")
    bits = np.array([0x3F80], "u2").view(stowage.bfloat16)
    odd = np.frombuffer(bytes(range(17)), "i8", offset=1)
    store(path, f=np.asfortranarray(grid), big=grid.astype(">f4"), record=record, bits=bits)
    store(path, n=3, x=0.5, z=1j, yes=True, odd=odd, same=np.broadcast_to(7, (2, 3)))
    with Shelf(path) as shelf:
        assert shelf["f"].flags.f_contiguous and not shelf["f"].flags.c_contiguous
        for name, wanted in {"f": grid, "big": grid.astype("f4"), "bits": bits, "odd": odd}.items():
            assert_same(shelf[name], wanted)
        assert_same(shelf["record"].view(record.dtype), record)
        assert_same(shelf["same"], np.full((2, 3), 7))
        scalars = [shelf[name] for name in ("n", "x", "z", "yes")]
        assert scalars == [3, 0.5, 1j, True]
        assert list(map(type, scalars)) == [np.int64, np.float64, np.complex128, np.bool_]


def test_names(path):
    with Shelf(path) as shelf:
        shelf["/a/b"] = [1]
        assert "a/b" in shelf and shelf["a/b"] is shelf["/a/b"]
        for name in "a", "", "a\0", ".x", 1, None:
            assert name not in shelf and shelf.get(name) is None
            with pytest.raises(KeyError):
                del shelf[name]
        for name, value in ("a", 1), (".x", 1), ("a/b", "text"), ("a/b", stowage.Array(1)):
            with pytest.raises(stowage.Error):
                shelf[name] = value
        assert dict(shelf) == {"a/b": 1}
        shelf.clear()
        shelf["a"] = 2
        shelf.commit()
    assert stored(path, "a") == 2


def test_attributes_and_the_kind_outlive_writes_and_replacement_but_not_deletion(path):
    with Shelf(path) as shelf:
        shelf["u"] = LARGE
        shelf.attrs("u").update(units="°C", n=np.uint8(3), spacing=[0.5, 2], none="", gone=1)
        shelf.set_kind("u", "temperature")
        shelf.commit()
    for change in "shelf['u'][0] = 1", "shelf['u'] = [[True]]", "del shelf.attrs('u')['gone']":
        with Shelf(path) as shelf:
            exec(change)
            shelf.commit()
    with Shelf(path) as shelf, h5py.File(path / "latest.h5") as file:
        attrs = shelf.attrs("u")
        assert list(attrs) == ["n", "none", "spacing", "units"] and "gone" not in attrs
        assert (attrs["units"], attrs["none"], shelf.kind("u")) == ("°C", "", "temperature")
        assert_same(attrs["n"], np.uint8(3))
        assert_same(attrs["spacing"], file["u"].attrs["spacing"])
        for key, value in ("stowage_x", 1), ("k", [[1]]), ("k", []), ("k", None):
            with pytest.raises(stowage.Error):
                attrs[key] = value
        del shelf["u"]
        shelf["u"] = 1
        assert (dict(attrs), shelf.kind("u")) == ({}, "")
        shelf.commit()


def test_generations_steps_and_times(path):
    with Shelf(path, keep=2) as shelf:
        assert (shelf.generation, shelf.step, shelf.time) == (0, None, None)
        for number in range(1, 6):
            shelf["n"] = number
            shelf.commit(step=10 * number, time=number / 2, pinned=number == 1)
        shelf.commit()
    wanted = [(1, 10, 0.5, True), (5, 50, 2.5, False), (6, None, None, False)]
    assert stowage.generations(path) == [stowage.Generation(*members) for members in wanted]
    with Shelf(path, generation=1, read_only=True) as shelf:
        assert (shelf["n"], shelf.generation, shelf.step, shelf.time) == (1, 1, 10, 0.5)


def test_a_read_only_shelf_refuses_every_change(path):
    store(path, u=LARGE, small=[1])
    changes = "s['u'][0] = 1; s['small'] += 1; s['v'] = 1; del s['u']; s.attrs('u')['k'] = 1"
    with Shelf(path, read_only=True) as shelf:
        for change in [*changes.split("; "), "s.set_kind('u', 'k')", "s.commit()"]:
            with pytest.raises((ValueError, stowage.StateError), match="read-only"):
                exec(change, {"s": shelf})


def test_damage_is_found_and_never_given_a_new_checksum(path):
    small = LARGE[:50] + 0.5
    store(path, large=LARGE, small=small)
    damage(path, LARGE)
    damage(path, small)
    with Shelf(path, trusting=True) as shelf:
        for call in lambda: shelf["small"], lambda: shelf.verify("large"):
            with pytest.raises(stowage.DamagedError):
                call()
        shelf["small"] = 1
        shelf["large"][0] = 9
        with pytest.raises(stowage.DamagedError, match="large"):
            shelf.commit()
        shelf["large"] = LARGE
        shelf.commit()
    assert_same(stored(path, "large"), LARGE)


def test_a_restore_that_falls_back_takes_the_whole_mapping_along(path):
    store(path, u=LARGE, step=1, note=[1])
    store(path, u=LARGE + 1, step=2)
    damage(path, LARGE + 1)
    with Shelf(path) as shelf:
        shelf["note"] = [5]
        shelf.add("u", u := stowage.Array(LARGE.shape))
        assert shelf.restore() and shelf["step"] == 1 and shelf["u"] is u
        assert_same(u.local, LARGE)
        shelf.commit()
    assert stored(path, "note") == 5


def test_an_added_array_is_not_lost_by_mistake(path):
    store(path, u=LARGE)
    with Shelf(path) as shelf:
        shelf.add("u", stowage.Array(LARGE.shape))
        for call in shelf.commit, lambda: shelf.update(u=1):
            with pytest.raises(stowage.StateError, match="declared"):
                call()
    with Shelf(path, afresh=True) as shelf:
        with stowage.Array(2) as u:
            shelf.add("u", u)
            view = u.local
        assert not shelf.restore()
        view[...] = 3
        shelf.commit()
    assert list(stored(path, "u")) == [3, 3]


def test_the_settings_for_a_parallel_file_system_reach_the_library(tmp_path):
    with stowage.Shelf(tmp_path / "s", writers=1, stripe_bytes=2**20) as shelf:
        shelf["u"] = np.ones(2**17)
        shelf.commit()
    with h5py.File(tmp_path / "s/latest.h5") as file:
        assert file["u"].id.get_offset() % 2**20 == 0
    for setting in "writers", "writers_per_node":
        with pytest.raises(ValueError, match=f"{setting} is"):
            stowage.Shelf(tmp_path / "s", **{setting: -1})
