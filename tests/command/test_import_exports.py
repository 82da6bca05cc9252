"""stowage import, of the files that Stowage itself wrote"""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from command import as_json, complaint, stowage
from shelves import (
    Array,
    assert_all_same,
    assert_same,
    commit,
    damage_array,
    datasets,
    flip_bit,
    newest,
    noise,
)

U = noise("f8", (900, 700))
WAYS = ["./g/./u", "/g//u", "soft", "link", "group/u", "chain", "whole", "part", "nested"]


def add_virtual(file, name, source, part=...):
    source = source[part]
    layout = h5py.VirtualLayout(source.shape, "f8")
    layout[...] = source
    file.create_virtual_dataset(name, layout)


def name_indirectly(target, way):
    """Gives a file and a name in it that lead to g/u of the target."""
    with h5py.File("other.h5", "w") as file:
        file["link"] = h5py.ExternalLink(target, "./g/u")
        file["group"] = h5py.ExternalLink(target, "/g")
        file["chain"] = h5py.ExternalLink("other.h5", "soft")
        file["soft"] = h5py.SoftLink("link")
        add_virtual(file, "whole", h5py.VirtualSource(target, "g/u", U.shape))
        add_virtual(file, "part", h5py.VirtualSource(target, "g/u", U.shape), np.s_[101::2, 5:])
        add_virtual(file, "nested", h5py.VirtualSource(".", "whole", U.shape))
    return target if "g/" in way else "other.h5", way


def damage(path, name):
    with h5py.File(path) as file:
        holder, offset = file[name].file.filename, file[name].id.get_offset()
    flip_bit(holder, offset + U.nbytes - 1)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("target", ["e.h5", "s/latest.h5"], ids=["export", "linked"])
def test_checksums_are_checked_by_any_name(target, way):
    commit("s", {"g/u": Array(U, steady=True)})
    stowage("export", "s", "e.h5")
    path, name = name_indirectly(target, way)
    stowage("import", "intact", f"{path}:{name}", "--as", "u")
    assert_same(newest("intact")["u"], U[101::2, 5:] if way == "part" else U)
    damage(target, "g/u")
    assert "checksum" in stowage("import", "t", f"{path}:{name}", "--as", "u", status=1).stderr
    assert not os.path.exists("t")


def test_a_virtual_dataset_does_not_pass_for_intact_because_of_a_spare_copy():
    commit("s", {"g/u": Array(U, steady=True)}, times=2)
    damage_array("s", 2, "g/u", 0)
    stowage("import", "spared", ":".join(name_indirectly("s/latest.h5", "link")))
    assert_same(newest("spared")["link"], U)
    assert "checksum" in complaint("import", "t", "other.h5:whole")


def test_virtual_datasets_over_scalars_and_the_other_order():
    commit("s", {"u": Array(U, order="F"), "x": np.float64(3)})
    with h5py.File("v.h5", "w") as file:
        add_virtual(file, "u", h5py.VirtualSource("s/latest.h5", "u", U.T.shape), np.s_[3:, 7:])
        layout = h5py.VirtualLayout((), "f8")
        layout[...] = h5py.VirtualSource("s/latest.h5", "x", ())
        file.create_virtual_dataset("x", layout)
    stowage("import", "t", "v.h5")
    assert_all_same(newest("t"), {"u": U.T[3:, 7:], "x": np.float64(3)})


def test_checksums_are_checked_by_a_second_hard_link():
    commit("s", {"u": U})
    stowage("export", "s", "e.h5")
    with h5py.File("e.h5", "r+") as file:
        file["alias"] = file["u"]
    stowage("import", "intact", "e.h5:alias")
    assert_all_same(newest("intact"), {"alias": U})
    damage("e.h5", "u")
    assert "checksum" in complaint("import", "t", "e.h5:alias")


def test_a_linked_file_is_like_any_other():
    commit("s", {"g/u": Array(U, steady=True)})
    (linked,) = Path("s/linked").iterdir()
    stowage("import", "t", linked)
    assert_all_same(newest("t"), datasets(linked))
    assert_all_same(newest("t"), {"g/u": U})


def test_an_edited_dataset_imports_once_it_gives_up_its_checksums():
    commit("s", {"u": Array(U, attrs={"units": "m"}), "v": Array(U, order="F")}, step=7)
    stowage("export", "s", "e.h5")
    with h5py.File("e.h5", "r+") as file:
        file["u"][0] = 5
    assert "checksum" in complaint("import", "t", "e.h5")
    with h5py.File("e.h5", "r+") as file:
        del file["u"].attrs["stowage_first_checksum"]
    stowage("import", "t", "e.h5")
    assert_all_same(newest("t"), datasets("e.h5"))
    assert np.all(newest("t")["u"][0] == 5)
    stowage("diff", "s", "t", "v")
    assert as_json("ls", "t")["generations"][0]["step"] == 7
    with h5py.File("t/latest.h5") as file:
        assert file["u"].attrs["units"] == b"m"
    damage("e.h5", "v")
    assert "checksum" in complaint("import", "t", "e.h5")
