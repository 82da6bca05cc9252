"""The attributes of a name on a shelf."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import Any

import numpy as np

from ._arguments import c_text, text_of
from ._c import ffi, lib
from ._errors import ArgumentError, MissingKeyError, check
from ._guard import alone
from ._shelf_core import ShelfCore
from ._views import as_cells, c_view, dtype_of


class Attributes(MutableMapping[str, Any]):
    """Text, numbers and lists of numbers by key. A list of one comes back as a number."""

    def __init__(self, shelf: object, core: ShelfCore, name: str) -> None:
        self._shelf = shelf  # which must not be collected meanwhile
        self._core, self._name = core, name

    @alone
    def __getitem__(self, key: str) -> Any:
        if not isinstance(key, str):
            raise MissingKeyError(f"there is no attribute {key!r}")
        attr, shelf = ffi.new("stow_attr *"), self._core.pointer()
        check(lib.stow_shelf_attr(shelf, c_text(self._name), c_text(key), attr), MissingKeyError)
        if attr.dtype == lib.STOW_TEXT:
            return text_of(ffi.cast("char *", attr.data))
        dtype = dtype_of(attr)
        numbers = np.frombuffer(bytes(ffi.buffer(attr.data, attr.count * dtype.itemsize)), dtype)
        return numbers[0] if attr.count == 1 else numbers

    @alone
    def __setitem__(self, key: str, value: Any) -> None:
        leading = [self._core.enter(writes=True), c_text(self._name), c_text(key)]
        self._core.kind(self._name)
        if isinstance(value, str):
            check(lib.stow_shelf_set_text(*leading, c_text(value)))
        else:
            numbers = as_cells(value).copy()
            if numbers.ndim > 1:
                raise ArgumentError(f"an attribute cannot have {numbers.ndim} dimensions")
            view = c_view(numbers)
            check(lib.stow_shelf_set_attr(*leading, view.dtype, numbers.size, view.data))

    @alone
    def __delitem__(self, key: str) -> None:
        shelf = self._core.enter(writes=True)
        check(lib.stow_shelf_remove_attr(shelf, c_text(self._name), c_text(key)), MissingKeyError)

    @alone
    def __len__(self) -> int:
        info, shelf = ffi.new("stow_shelf_info *"), self._core.pointer()
        check(lib.stow_shelf_describe(shelf, c_text(self._name), info), MissingKeyError)
        return int(info.attr_count)

    @alone
    def __iter__(self) -> Iterator[str]:
        attr, keys = ffi.new("stow_attr *"), []
        for at in range(len(self)):
            check(lib.stow_shelf_attr_at(self._core.pointer(), c_text(self._name), at, attr))
            keys.append(text_of(attr.key))
        return iter(keys)

    def __repr__(self) -> str:
        return repr(dict(self))
