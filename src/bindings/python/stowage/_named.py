"""Named arrays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import Order, Path, Shape, c_text, text_of
from ._c import ffi, lib
from ._errors import ArgumentError, NotFoundError, NotReadyError, PeerDiedError, check
from ._guard import in_slices
from ._segment import Lifetime, Place, Segment, c_name
from ._views import Cells, as_cells, c_view, form_members, native, order_of

SHORTEST_WAIT = 1e-9  # to stow_named_open(), 0 means a minute


class _Contents:
    """What a new array is to be, as the library takes it."""

    def __init__(
        self, data: ArrayLike | None, shape: Shape | None, dtype: DTypeLike | None, order: Any
    ) -> None:
        self.view = ffi.NULL
        if data is not None:
            self._cells = cells = as_cells(data, dtype)
            self.view = c_view(cells)
            shape = cells.shape if shape is None else shape
            dtype = cells.dtype if dtype is None else dtype
            order = order or order_of(lib.stow_form_of(self.view))
        if shape is None:
            raise ArgumentError("a named array needs data or a shape")
        members = form_members(shape, native(float if dtype is None else dtype), order or "C")
        self.form = ffi.new("stow_form *", members)


class NamedArray(Segment):
    """An array that the processes of a node share by name. It is indexed as its `array` is."""

    _THING = "named"
    _created = False
    _whole: Cells | None = None

    @classmethod
    def create(
        cls,
        name: str | None = None,
        *,
        data: ArrayLike | None = None,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        order: Order | None = None,
        lifetime: Lifetime = "while_used",
        directory: Path | None = None,
        space: str | None = None,
    ) -> NamedArray:
        """A copy of `data`, or else zeros, by default of float64. Without a name it gets one."""
        self, new = cls._blank(Place(directory, space)), _Contents(data, shape, dtype, order)
        options = self._place.options(lifetime)
        check(lib.stow_named_create(c_name(name), new.form, new.view, options, self._cell))
        return self._opened(True, lifetime)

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
    ) -> NamedArray:
        """Waits up to `timeout` seconds for it. With `salvage` its creator may have died."""
        self = cls._blank(Place(directory, space), read_only)
        self._attach(lib.stow_named_attach, [c_text(name), ffi.NULL], timeout, salvage=salvage)
        return self._opened(False)

    @classmethod
    def open(
        cls,
        name: str,
        *,
        data: ArrayLike | None = None,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        order: Order | None = None,
        lifetime: Lifetime = "while_used",
        timeout: float | None = 60,
        directory: Path | None = None,
        space: str | None = None,
    ) -> NamedArray:
        """Creates it, or attaches to one of the same form. `timeout` is for a rival creator."""
        self, new = cls._blank(Place(directory, space)), _Contents(data, shape, dtype, order)
        leading, created = [c_text(name), new.form, new.view], ffi.new("bool *")

        def attempt(seconds: float) -> None:
            options = self._place.options(lifetime, timeout=max(seconds, SHORTEST_WAIT))
            check(lib.stow_named_open(*leading, options, self._cell, created))

        in_slices(attempt, timeout, (NotFoundError, NotReadyError, PeerDiedError))
        return self._opened(created[0], lifetime)

    def _opened(self, created: bool, lifetime: Lifetime = "while_used") -> NamedArray:
        self._name = text_of(lib.stow_named_name(self._cell[0]))
        self._whole = self._cells(ffi.new("stow_view *", lib.stow_named_view(self._cell[0])))
        self._created = created
        self._awaits_taker = created and lifetime == "until_taken"
        return self

    def _attaching_options(self) -> dict[str, Any]:
        return {**super()._attaching_options(), "read_only": self._read_only}

    def close(self) -> None:
        """Gives up the handle, as collecting it does. Its arrays stay valid."""
        super().close()
        self._whole = None

    @property
    def created(self) -> bool:
        """Whether this handle made the array."""
        return self._created

    @property
    def array(self) -> Cells:
        """The shared memory itself. Assigning to this writes into it."""
        whole = self._whole
        self._pointer()
        assert whole is not None
        return whole.view()

    @array.setter
    def array(self, value: ArrayLike) -> None:
        self.array[...] = value

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `array`."""
        return tuple(self.array.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of `array`."""
        return self.array.dtype

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Cells:
        cells = self.array
        wanted = cells.dtype if dtype is None else np.dtype(dtype)
        if copy is False and wanted != cells.dtype:
            raise ArgumentError(f"{cells.dtype} cannot become {wanted} without a copy")
        return cells.astype(wanted, copy=bool(copy))

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]

    def __setitem__(self, index: Any, value: ArrayLike) -> None:
        self.array[index] = value
