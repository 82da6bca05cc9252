"""The simulation's side of a live view."""

from __future__ import annotations

from ._array_base import ArrayBase, Core
from ._c import ffi, lib
from ._errors import StateError, check
from ._guard import alone
from ._segment import Place
from ._team import Claim, TeamCore


class Publisher:
    """Offers an array to viewers. It follows the array through swaps, and keeps it alive."""

    _team_core: TeamCore
    _held: tuple[Claim, Core] | None

    def __init__(self) -> None:
        raise TypeError("make a Publisher with Array.publish()")

    @classmethod
    def _of(cls, array: ArrayBase, name: bytes, place: Place) -> Publisher:
        self, pointer = cls.__new__(cls), array._pointer()
        claim = array._team_core.claim("publisher", lib.stow_publisher_destroy)
        check(lib.stow_publisher_create(pointer, name, place.options(), claim.cell))
        self._team_core, self._held = array._team_core, (claim, array._open_core())
        return self

    @alone
    def offer(self, step: int) -> None:
        """Collective, but waits for nobody. Copies this rank's cells if a viewer has asked."""
        if self._held is None:
            raise StateError("the publisher is closed")
        self._team_core.check_talk()
        check(lib.stow_publisher_offer(self._held[0].cell[0], step))

    @alone
    def close(self) -> None:
        """Collective, but waits for nobody. Viewers then get ClosedError."""
        held, self._held = self._held, None
        if held is not None and self._team_core.can_talk():
            cell = held[0].cell
            pointer, cell[0] = cell[0], ffi.NULL
            lib.stow_publisher_destroy(pointer)

    def __enter__(self) -> Publisher:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
