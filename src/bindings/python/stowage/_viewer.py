"""Looking into a running simulation."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._arguments import Box, Path, box_of, c_box, c_text, result, shape_of
from ._c import ffi, lib
from ._errors import check
from ._guard import in_slices
from ._segment import Place, Segment
from ._views import Cells, c_view, dtype_of, order_of


class Viewer(Segment):
    """Takes snapshots of this node's part of an array that a simulation publishes."""

    _THING = "viewer"
    _form: Any

    @classmethod
    def attach(
        cls,
        name: str,
        *,
        timeout: float | None = 0,
        directory: Path | None = None,
        space: str | None = None,
    ) -> Viewer:
        """Waits up to `timeout` seconds for it to be published."""
        self = cls._blank(Place(directory, space))
        self._attach(lib.stow_viewer_attach, [c_text(name)], timeout)
        self._name = name
        self._form = ffi.new("stow_form *", lib.stow_viewer_form(self._cell[0])[0])
        return self

    def _depart(self) -> tuple[Any, ...]:
        return self.__reduce__()  # the name is the simulation's

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the whole array."""
        return shape_of(self._form)

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the array."""
        return dtype_of(self._form)

    def snapshot(self, timeout: float | None = None) -> int:
        """Has the node's ranks copy their cells at a coming step, and returns that step. After a
        timeout the request stands. After the simulation's end it raises ClosedError."""

        def attempt(seconds: float) -> Any:
            return self._use(lambda own: result("int64_t", lib.stow_viewer_snapshot, own, seconds))

        return int(in_slices(attempt, timeout))

    def tiles(self) -> list[tuple[Box, Cells]]:
        """Each rank's box and cells, without copying. The next snapshot overwrites them."""

        def tile(viewer: Any, position: int) -> tuple[Box, Cells]:
            view = ffi.new("stow_view *")
            check(lib.stow_viewer_tile(viewer, position, view))
            return box_of(view), self._cells(view)

        return self._use(lambda v: [tile(v, at) for at in range(lib.stow_viewer_tile_count(v))])

    def read(self, box: Box | slice | None = None) -> Cells:
        """A copy of the snapshot, or of a box in it. The cells of other nodes are zero."""
        part = c_box(box, self.shape)
        shape = [part.hi[a] - part.lo[a] for a in range(self._form.ndim)] if part else self.shape
        cells = np.zeros(shape, self.dtype, order_of(self._form))
        self._use(lambda viewer: check(lib.stow_viewer_read(viewer, part, c_view(cells))))
        return cells
