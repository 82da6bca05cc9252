"""A shelf's names, as a mapping."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import Any

from ._arguments import c_text, text_of
from ._array import Array
from ._attributes import Attributes
from ._c import lib
from ._errors import MissingKeyError, UnsupportedError, check
from ._guard import alone
from ._shelf_core import ShelfCore
from ._contents import Contents
from ._views import as_cells, as_tensor, is_tensor

TENSOR = "torch.Tensor"


def bare(name: str) -> str:
    c_text(name)
    return name.lstrip("/")


class ShelfMapping(MutableMapping[str, Any]):
    _core: ShelfCore

    def _find(self, name: object) -> str:
        if not isinstance(name, str) or "\0" in name:
            raise MissingKeyError(f"shelf {self._core.path} has no name {name!r}")
        self._core.kind(bare(name))
        return bare(name)

    @alone
    def __getitem__(self, name: str) -> Any:
        """An array, a tensor if it was one, a NumPy scalar, or the Array that was added."""
        core, name = self._core, self._find(name)
        if name in core.declared:
            return core.declared[name][0]
        held, was_tensor = core.contents_of(name), core.kind(name) == TENSOR
        if held.cells.ndim == 0 and not was_tensor:
            frozen = held.cells.copy()
            frozen.flags.writeable = False
            return frozen[()]
        cells = held.lend()
        found = as_tensor(cells) if was_tensor else cells
        if found is cells and (core.read_only or not core.is_ours()):
            held.recall()
        return found

    @alone
    def __setitem__(self, name: str, value: Any) -> None:
        core, name = self._core, bare(name)
        core.enter(writes=True)
        if isinstance(value, Array):
            raise UnsupportedError("a distributed array goes on a shelf with add()")
        cells, held = as_cells(value), core.contents.get(name)
        is_given_back = held is not None and held.is_same_as(cells)  # as `+=` does
        if core.team_core.size > 1:
            is_given_back = all(core.team_core.gather(lambda: is_given_back))
        if not is_given_back:
            core.put(name, Contents.of_copy(cells))
        if is_tensor(value) != (core.kind(name) == TENSOR):
            self.set_kind(name, TENSOR if is_tensor(value) else "")

    @alone
    def __delitem__(self, name: str) -> None:
        self._core.remove(self._find(name))

    @alone
    def __contains__(self, name: object) -> bool:
        try:
            return bool(self._find(name))
        except MissingKeyError:
            return False

    @alone
    def __iter__(self) -> Iterator[str]:
        shelf = self._core.pointer()
        return iter([text_of(lib.stow_shelf_name(shelf, at)) for at in range(len(self))])

    @alone
    def __len__(self) -> int:
        return int(lib.stow_shelf_count(self._core.pointer()))

    @alone
    def setdefault(self, key: str, default: Any = None) -> Any:
        """`shelf[key]`, after assigning `default` if there was none."""
        if key not in self:
            self[key] = default
        return self[key]

    @alone
    def clear(self) -> None:
        """Deletes every name, without reading any."""
        for name in self:
            del self[name]

    # Comparing contents, as mappings do, has no meaning for arrays.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @alone
    def attrs(self, name: str) -> MutableMapping[str, Any]:
        """A name's attributes: text, numbers and lists of numbers. An assignment keeps them."""
        return Attributes(self, self._core, self._find(name))

    @alone
    def kind(self, name: str) -> str:
        """A name's kind tag, or "". That of a tensor is "torch.Tensor"."""
        return self._core.kind(self._find(name))

    @alone
    def set_kind(self, name: str, kind: str) -> None:
        """Sets the kind tag: free text that tells a reader what the array stands for."""
        shelf, name = self._core.enter(writes=True), self._find(name)
        check(lib.stow_shelf_set_kind(shelf, c_text(name), c_text(kind)))

    @alone
    def verify(self, name: str) -> None:
        """Local. Reads what the name has stored, and raises DamagedError unless it is intact."""
        self._core.verify(self._find(name))
