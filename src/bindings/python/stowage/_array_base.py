"""The handle of a distributed array, and this rank's views of it."""

from __future__ import annotations

from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Box, Order, Shape, for_each_axis, integers, shape_of
from ._c import ffi, lib
from ._errors import OutOfRangeError, StateError, UnsupportedError, check
from ._guard import alone, then_mend
from ._team import Claim, TeamCore
from ._views import Cells, cells_of, dtype_of, order_of

A = TypeVar("A", bound="ArrayBase")


class Core:
    """What an array, its shelves and its publishers hold. Views hold the claim alone, which stays
    with the storage in a swap."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim

    def swap(self, other: Core) -> None:
        mine, theirs, statuses = self.claim, other.claim, list[int]()
        first, second = mine.cell[0], theirs.cell[0]

        def follow() -> None:
            if statuses == [lib.STOW_OK]:
                mine.cell[0], theirs.cell[0] = second, first
                self.claim, other.claim = theirs, mine

        # No bytecode runs between the call and the noting of its status, and so no Ctrl-C.
        then_mend(lambda: statuses.extend(map(lib.stow_array_swap, [first], [second])), follow)
        check(statuses[0])


class ArrayBase:
    _team_core: TeamCore
    _core: Core | None
    _spec: Any

    def _make(
        self: A, team_core: TeamCore, create: Any, *arguments: Any, after: tuple[Any, ...] = ()
    ) -> A:
        claim = team_core.claim("array", lib.stow_array_destroy)
        check(create(*arguments, claim.cell, *after))
        self._team_core, self._core = team_core, Core(claim)
        self._spec = ffi.new("stow_spec *", lib.stow_array_spec(claim.cell[0])[0])
        return self

    def _open_core(self) -> Core:
        if self._core is None:
            raise StateError(f"{self!r} is closed")
        return self._core

    def _local_pointer(self) -> Any:
        return self._open_core().claim.cell[0]

    def _pointer(self) -> Any:
        """For a collective call."""
        self._team_core.check_talk()
        return self._local_pointer()

    @alone
    def _view(self, function: Any) -> Cells:
        claim = self._open_core().claim
        return cells_of(function(claim.cell[0]), claim)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the whole array."""
        return shape_of(self._spec)

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of its cells."""
        return dtype_of(self._spec)

    @property
    def order(self) -> Order:
        """The order of its cells in memory."""
        return order_of(self._spec)

    @property
    def local(self) -> Cells:
        """The cells that this rank owns, which may be none. Assigning to this writes into them."""
        return self._view(lib.stow_array_local)

    @local.setter
    def local(self, value: ArrayLike) -> None:
        self.local[...] = value

    @property
    def with_ghosts(self) -> Cells:
        """The same with the ghosts around them. A rank without cells has no ghosts."""
        return self._view(lib.stow_array_with_ghosts)

    @with_ghosts.setter
    def with_ghosts(self, value: ArrayLike) -> None:
        self.with_ghosts[...] = value

    @property
    def tile(self) -> Cells:
        """The tile that this rank's cells lie in: at node grain, all that the node holds."""
        return self._view(lib.stow_array_tile)

    @tile.setter
    def tile(self, value: ArrayLike) -> None:
        self.tile[...] = value

    @alone
    def box(self, rank: int | None = None) -> Box:
        """Local. The slices of the whole array that a rank owns, by default this one."""
        box, rank = ffi.new("stow_box *"), self._team_core.rank if rank is None else rank
        check(lib.stow_array_box(self._local_pointer(), rank, box), OutOfRangeError)
        return tuple(slice(box.lo[axis], box.hi[axis]) for axis in range(self._spec.ndim))

    @alone
    def owner(self, index: Shape) -> int:
        """Local. The rank that owns a cell; among clones, the lowest."""
        cell, rank = for_each_axis("the index", integers(index), self._spec.ndim), ffi.new("int *")
        check(lib.stow_array_owner(self._local_pointer(), cell or [0], rank), OutOfRangeError)
        return int(rank[0])

    @property
    def closed(self) -> bool:
        """Whether close() has been called."""
        return self._core is None

    def close(self) -> None:
        """Collective. The memory is freed once no view, shelf or publisher on any rank needs it:
        now, or when the team next creates or closes something."""
        self.__exit__(None)

    def __enter__(self: A) -> A:
        return self

    @alone
    def __exit__(self, exception: object, *_: object) -> None:
        if self._core is not None:
            self._core = None
            self._team_core.collect_after(exception)

    def __reduce__(self) -> NoReturn:
        raise UnsupportedError(f"{self!r} cannot be pickled or copied; use like() and copy_from()")

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise UnsupportedError(f"{self!r} is distributed; use its `local`, or gather()")

    def __repr__(self) -> str:
        return f"<stowage.Array {self.dtype} {self.shape}>"
