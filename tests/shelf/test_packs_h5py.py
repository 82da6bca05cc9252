"""A pack on a shelf is a group of ordinary arrays. test_packs.c writes the shelf."""

import h5py
import pytest
from programs import BUILD, run


@pytest.mark.parametrize(
    ("name", "key", "stored_as", "first"),
    [("plain", "é x", "é x", 10), ("group/odd", "a/b", "%1", 20)],
)
def test_h5py_sees_the_keys_and_the_arrays(tmp_path, name, key, stored_as, first):
    run(BUILD / "tests/bin/shelf_packs", "--write", tmp_path / "shelf")
    with h5py.File(tmp_path / "shelf/latest.h5") as file:
        pack = file[name]
        assert [bytes(row).rstrip(b"\0").decode() for row in pack["keys"]] == ["none", key]
        assert pack["keys"].attrs["stowage_kind"] in ("stowage.pack", b"stowage.pack")
        assert list(pack["lengths"]) == [0, 2]
        assert list(pack["arrays"]) == [stored_as]
        grid, scalar = (pack["arrays"][stored_as][position] for position in "01")
        assert (grid.dtype, grid.shape) == ("int32", (3, 2))  # column-major, so transposed
        assert list(grid[()].flat) == list(range(first, first + 6))
        assert scalar[()] == first
