"""Packs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ._arguments import Path, c_text, text_of
from ._c import ffi, lib
from ._errors import MissingKeyError, check
from ._segment import Lifetime, Place, Segment, c_name, use_all
from ._views import Cells, as_cells, c_view


class Pack(Segment, Mapping[str, list[Cells]]):
    """Lists of arrays by key, in one shared segment. `dict(pack)` copies no array."""

    _THING = "pack"
    _lengths: dict[str, int]

    @classmethod
    def create(
        cls,
        name: str | None = None,
        *,
        data: Mapping[str, Sequence[ArrayLike]],
        lifetime: Lifetime = "while_used",
        directory: Path | None = None,
        space: str | None = None,
    ) -> Pack:
        """A copy of `data`. Without a name it gets one."""
        entries, kept = [], []
        for key, arrays in data.items():
            if not isinstance(arrays, Sequence):  # an array would be taken for its rows
                raise TypeError(f"{key!r} needs a list of arrays, not {type(arrays).__name__}")
            listed = [as_cells(array) for array in arrays]
            singles = [c_view(cells) for cells in listed]
            views = ffi.new("stow_view[]", [view[0] for view in singles])
            entries.append({"key": ffi.new("char[]", c_text(key)), "count": len(views)})
            entries[-1]["views"] = views
            kept.append(listed)
        self = cls._blank(Place(directory, space))
        table, options = ffi.new("stow_pack_entry[]", entries), self._place.options(lifetime)
        check(lib.stow_pack_create(c_name(name), len(table), table, options, self._cell))
        return self._opened(lifetime)

    @classmethod
    def attach(
        cls,
        name: str,
        *,
        timeout: float | None = 0,
        read_only: bool = False,
        salvage: bool = False,
        directory: Path | None = None,
        space: str | None = None,
    ) -> Pack:
        """Waits up to `timeout` seconds for it. With `salvage` its creator may have died."""
        self = cls._blank(Place(directory, space), read_only)
        self._attach(lib.stow_pack_attach, [c_text(name)], timeout, salvage=salvage)
        return self._opened()

    @classmethod
    def merge(
        cls,
        name: str | None = None,
        *,
        packs: Iterable[Pack],
        lifetime: Lifetime = "while_used",
        directory: Path | None = None,
        space: str | None = None,
    ) -> Pack:
        """A new pack with the rows of `packs` joined, key by key and position by position."""
        self = cls._blank(Place(directory, space))
        trailing = [False, self._place.options(lifetime), self._cell]
        use_all(
            map(checked_pack, packs),
            lambda sources: check(
                lib.stow_pack_merge(c_name(name), len(sources), sources, *trailing)
            ),
        )
        return self._opened(lifetime)

    def _opened(self, lifetime: Lifetime = "while_used") -> Pack:
        pack = self._cell[0]
        keys = [lib.stow_pack_key(pack, at) for at in range(lib.stow_pack_count(pack))]
        self._lengths = {text_of(key): lib.stow_pack_length(pack, key) for key in keys}
        self._name = text_of(lib.stow_pack_name(pack))
        self._awaits_taker = lifetime == "until_taken"
        return self

    def _attaching_options(self) -> dict[str, Any]:
        return {**super()._attaching_options(), "read_only": self._read_only}

    def __getitem__(self, key: str) -> list[Cells]:
        if key not in self._lengths:
            raise MissingKeyError(f"{self!r} has no key {key!r}")

        def cells_at(pack: Any, position: int) -> Cells:
            view = ffi.new("stow_view *")
            check(lib.stow_pack_view(pack, c_text(key), position, view))
            return self._cells(view)

        return self._use(lambda pack: [cells_at(pack, at) for at in range(self._lengths[key])])

    def __contains__(self, key: object) -> bool:
        return key in self._lengths

    def __iter__(self) -> Iterator[str]:
        return iter(self._lengths)

    def __len__(self) -> int:
        return len(self._lengths)

    # Comparing contents, as mappings do, has no meaning for arrays.
    __eq__ = object.__eq__
    __hash__ = object.__hash__


def checked_pack(pack: object) -> Pack:
    if not isinstance(pack, Pack):
        raise TypeError(f"expected a Pack, not {type(pack).__name__}")
    return pack
