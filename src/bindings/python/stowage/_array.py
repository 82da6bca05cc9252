"""Distributed arrays: their collective calls."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import (
    Box,
    Order,
    Path,
    Shape,
    c_box,
    c_path,
    c_text,
    choose,
    for_each_axis,
    result,
)
from ._array_base import ArrayBase
from ._c import ffi, lib
from ._errors import ArgumentError, check
from ._guard import alone
from ._import import chosen_cells
from ._publisher import Publisher
from ._segment import Place
from ._spec import GRAINS, MEMORIES, Ghosts, Grain, Memory, Splay, axis_members, splay_members
from ._team import Team, team_core_of
from ._views import Cells, as_cells, c_view, form_members

NORMS = {2: lib.STOW_NORM_2, 1: lib.STOW_NORM_1, math.inf: lib.STOW_NORM_MAX}


class Array(ArrayBase):
    """An array of zeros that is cut over the ranks of `team`, or else is this process's alone.

    Creating it and all its methods are collective, unless they say that they are local.

    splay: "grid" cuts it into blocks, "equal" into slabs, and "clone" gives every part all of it.
    grid: instead, the number of blocks on each axis, or 0 where the library is to choose.
    cuts: instead, for each axis the indices at which a new block begins.
    grain: "node" cuts it over nodes, whose ranks share a tile.
    memory: "private" spares /dev/shm.
    ghosts: for all axes, or for each. With `corners`, updates fill edges and corners too.
    """

    @alone
    def __init__(
        self,
        shape: Shape,
        dtype: DTypeLike = float,
        *,
        team: Team | None = None,
        order: Order = "C",
        splay: Splay = "grid",
        grid: Sequence[int] | None = None,
        cuts: Sequence[Sequence[int]] | None = None,
        grain: Grain = "rank",
        memory: Memory = "shared",
        ghosts: Ghosts | Sequence[Ghosts | None] | None = None,
        corners: bool = False,
    ) -> None:
        team_core, members = team_core_of(team), form_members(shape, dtype, order)
        members.update(
            splay=splay_members(splay, grid, cuts, members["ndim"]),
            axis=axis_members(ghosts, members["ndim"]),
            grain=choose("grain", grain, GRAINS),
            memory=choose("memory", memory, MEMORIES),
            corners=corners,
        )
        self._make(
            team_core, lib.stow_array_create, team_core.pointer, ffi.new("stow_spec *", members)
        )

    @alone
    def like(self) -> Array:
        """A new array of zeros, which is cut as this one is, and can be swapped with it."""
        return Array.__new__(Array)._make(self._team_core, lib.stow_array_like, self._pointer())

    @alone
    def _call(self, function: Any, *arguments: Any) -> None:
        check(function(self._pointer(), *arguments))

    @alone
    def swap(self, other: Array) -> None:
        """Exchanges the storage of two like arrays. Views stay with the storage."""
        self._team_core.check_talk()
        self._open_core().swap(checked_array(other)._open_core())

    def fill(self, value: ArrayLike) -> None:
        """Sets every cell, but no ghost."""
        element = np.empty((), self.dtype)
        element[...] = value
        self._call(lib.stow_fill, self._spec.dtype, ffi.from_buffer(element.tobytes()))

    def sync(self) -> None:
        """Waits for the node's ranks, who then all see what any of them wrote to the tile."""
        self._call(lib.stow_array_sync)

    def update_ghosts(self) -> None:
        """Brings the ghosts up to date."""
        self._call(lib.stow_ghosts_update)

    def begin_ghosts(self) -> None:
        """The first half of an update. Until its end, only read, and only the rank's own cells."""
        self._call(lib.stow_ghosts_begin)

    def end_ghosts(self) -> None:
        """The second half of an update."""
        self._call(lib.stow_ghosts_end)

    def release_ghosts(self) -> None:
        """At node grain, waits until the neighbours have finished reading this rank's cells."""
        self._call(lib.stow_ghosts_release)

    def add_ghosts(self, *, shared: bool = False) -> None:
        """The reverse of an update: adds each ghost into the cell that it repeats.

        Ranks that share a tile race in their deposits. `shared` says that you keep them apart."""
        if shared:
            self._call(lib.stow_ghosts_allow_shared_add)
        self._call(lib.stow_ghosts_add)

    @alone
    def copy_from(
        self,
        source: Array,
        *,
        box: Box | slice | None = None,
        source_box: Box | slice | None = None,
        axes: Sequence[int] | None = None,
    ) -> None:
        """`self[box] = source[source_box].transpose(axes)`, however the two are cut."""
        pointer = checked_array(source)._pointer()
        members = {"to": c_box(box, self.shape), "from": c_box(source_box, source.shape)}
        if axes is not None:
            members["axes"] = ffi.new("int[]", for_each_axis("axes", axes, self._spec.ndim))
        self._call(lib.stow_copy, pointer, ffi.new("stow_copy_options *", members))

    @alone
    def import_from(
        self,
        path: Path,
        dataset: str = "",
        *,
        record: int | None = None,
        box: Box | slice | None = None,
        missing: float | None = None,
        convert: bool = False,
        as_stored: bool = False,
    ) -> None:
        """`self[...] = dataset[record][box]`, from HDF5, netCDF-4, MATLAB 7.3 or .npy.

        Each rank reads only its own cells. In order "F" the array takes `dataset[record].T[box]`.
        Packed numbers are unpacked, and missing cells become `missing` or NaN, unless `as_stored`.
        With `convert` the dtypes may differ."""
        source = c_path(path), c_text(dataset)
        members = chosen_cells(self._team_core, path, dataset, record, box, self.order)
        members.update(convert=convert, as_stored=as_stored)
        if missing is not None:
            members["missing"] = ffi.new("double *", missing)
        self._call(lib.stow_import_with, *source, ffi.new("stow_import_options *", members))

    @alone
    def scatter(self, data: ArrayLike | None, root: int = 0) -> None:
        """Fills the array from `data` on rank `root`. The other ranks' is ignored."""
        view = ffi.NULL
        try:
            if self._team_core.rank == root and data is not None:
                cells = as_cells(data, self.dtype)
                view = c_view(cells)
        finally:  # without a view it fails on every rank, and leaves none waiting
            self._call(lib.stow_scatter, view, root)

    @alone
    def gather(self, root: int = 0) -> Cells | None:
        """A copy of the whole array on rank `root`, and None on the others."""
        cells, view = None, ffi.NULL
        try:
            if self._team_core.rank == root:
                cells = np.empty(self.shape, self.dtype, self.order)
                view = c_view(cells)
        finally:
            self._call(lib.stow_gather, view, root)
        return cells

    def _total(self, kind: int, other: Any) -> Any:
        total = ffi.new("stow_reduced *")
        check(lib.stow_reduce(kind, self._pointer(), other, total))
        if self.dtype.kind in "biu":
            unsigned = sum(word << 64 * i for i, word in enumerate(total.integer))
            return unsigned - (unsigned >> 191 << 192)
        return complex(total.value, total.imaginary) if self.dtype.kind == "c" else total.value

    @alone
    def sum(self) -> Any:
        """The exact sum, whatever the ranks: an int, or rounded once to a float or a complex."""
        return self._total(lib.STOW_REDUCE_SUM, ffi.NULL)

    @alone
    def dot(self, other: Array) -> Any:
        """As numpy.vdot, with the products summed exactly. That of integers is an int."""
        return self._total(lib.STOW_REDUCE_DOT, checked_array(other)._pointer())

    @alone
    def norm(self, ord: float = 2) -> float:
        """The 2-norm, the 1-norm or, with infinity, the largest magnitude of all the cells."""
        if ord not in NORMS:
            raise ArgumentError(f"ord is {ord!r}, but must be one of {list(NORMS)}")
        return float(result("double", lib.stow_norm, self._pointer(), NORMS[ord]))

    def _extreme(self, function: Any) -> tuple[Any, tuple[int, ...]]:
        found = ffi.new("stow_extreme *")
        self._call(function, found)
        exact = {"i": found.exact.i64, "u": found.exact.u64, "b": bool(found.exact.u64)}
        return exact.get(self.dtype.kind, found.value), tuple(found.index[0 : self._spec.ndim])

    def min(self) -> Any:
        """The least value, as a Python number. A NaN wins."""
        return self._extreme(lib.stow_min)[0]

    def max(self) -> Any:
        """The greatest value, as a Python number. A NaN wins."""
        return self._extreme(lib.stow_max)[0]

    def argmin(self) -> tuple[int, ...]:
        """The global index of min(); of several, the first in row-major order."""
        return self._extreme(lib.stow_min)[1]

    def argmax(self) -> tuple[int, ...]:
        """The global index of max(); of several, the first in row-major order."""
        return self._extreme(lib.stow_max)[1]

    @alone
    def publish(
        self, name: str, *, directory: Path | None = None, space: str | None = None
    ) -> Publisher:
        """Lets a Viewer, or `stowage watch`, on any of the team's hosts look at the array."""
        return Publisher._of(self, c_text(name), Place(directory, space))


def checked_array(array: object) -> Array:
    if not isinstance(array, Array):
        raise TypeError(f"expected a stowage.Array, not {type(array).__name__}")
    return array
