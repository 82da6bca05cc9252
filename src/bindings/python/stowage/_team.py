"""Teams, and the freeing of what is made from them.

Destroying is collective, and Python frees objects at different times on different ranks. So an
object only holds a claim on its handle, and each call that creates or closes something destroys the
handles that no rank claims any more.
"""

from __future__ import annotations

import itertools
import operator
import os
import sys
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ._c import ffi, lib
from ._errors import Error, MPIError, StateError, check
from ._guard import LIBRARY, alone

if TYPE_CHECKING:
    from mpi4py import MPI


class Claim:
    """Keeps the handle in `cell[0]` from being destroyed."""

    def __init__(self, cell: Any) -> None:
        self.cell = cell


class _Holding(NamedTuple):
    watchers: list[weakref.ref[Claim]]
    cell: Any
    destroy: Any
    process: int


class TeamCore:
    """The inside of a team, which lasts until all that was made from it has gone."""

    def __init__(self, pointer: Any = ffi.NULL, comm: Any = None) -> None:
        self.pointer, self.comm = pointer, comm
        self.rank: int = lib.stow_team_rank(pointer)
        self.size: int = lib.stow_team_size(pointer)
        self.is_closed = False
        self._process = os.getpid()
        self._holdings: dict[int, _Holding] = {}
        self._serials = itertools.count()
        self._dropped: list[Any] = []  # a reference, with the serial, to each claim that has gone

    def can_talk(self) -> bool:
        if self.comm is None:
            return True
        return self._process == os.getpid() and not sys.modules["mpi4py.MPI"].Is_finalized()

    def check_talk(self) -> None:
        if not self.can_talk():
            raise StateError("a team cannot be used after MPI_Finalize, or in a forked child")

    def claim(self, thing: str, destroy: Any) -> Claim:
        """Collective. For a handle that the caller then creates."""
        self.check_talk()
        self.collect()
        claim = Claim(ffi.new(f"stow_{thing} **"))
        serial = next(self._serials)
        hear = None if self.comm is not None else lambda _: LIBRARY.soon(self.collect)
        # The later callback comes first, and runs no Python that Ctrl-C could cut short.
        watchers = [weakref.ref(claim, hear), weakref.KeyedRef(claim, self._dropped.append, serial)]
        self._holdings[serial] = _Holding(watchers, claim.cell, destroy, os.getpid())
        return claim

    def collect(self) -> None:
        """Collective."""
        if not self.can_talk():
            return
        heard = self._dropped[:]
        unclaimed = {reference.key for reference in heard} & self._holdings.keys()
        if self.size > 1 and self._holdings:
            unclaimed = self.comm.allreduce(unclaimed, operator.and_)
        for serial in sorted(unclaimed, reverse=True):
            held = self._holdings.pop(serial)
            if held.process == os.getpid():  # a child must leave its parent's locks alone
                held.destroy(held.cell[0])
        self._dropped[: len(heard)] = [each for each in heard if each.key in self._holdings]
        if self.is_closed and self.pointer:
            lib.glue_team_end_profile(self.pointer)
        if self.is_closed and self.pointer and not self._holdings:
            pointer, self.pointer = self.pointer, ffi.NULL
            lib.stow_team_destroy(pointer)
            self.comm.Free()

    def collect_after(self, exception: object) -> None:
        """At the end of a `with` block. An exception may be this rank's alone."""
        if exception is None or self.size == 1:
            self.collect()

    def gather(self, work: Callable[[], Any]) -> list[Any]:
        """Collective. Each rank's result; if one fails, all do."""
        if self.size == 1:
            return [work()]
        try:
            outcome = work()
        except Error as error:
            outcome = error
        outcomes: list[Any] = self.comm.allgather(outcome)
        for outcome in outcomes:
            if isinstance(outcome, Error):
                raise outcome
        return outcomes


_SOLO = TeamCore()


def team_core_of(team: Team | None) -> TeamCore:
    if team is None:
        return _SOLO
    if not isinstance(team, Team):
        raise TypeError(f"expected a stowage.Team or None, not {type(team).__name__}")
    if team._team_core.is_closed:
        raise StateError("the team is closed")
    return team._team_core


def _check_mpi(comm: object) -> Any:
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Comm):
        raise TypeError(f"expected a communicator of mpi4py, not {type(comm).__name__}")
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise StateError("a team needs MPI: create it between MPI_Init and MPI_Finalize")
    if not lib.glue_is_our_mpi(mpi._handleof(mpi.COMM_WORLD), mpi._sizeof(mpi.COMM_WORLD)):
        theirs = mpi.Get_library_version().strip("\0").splitlines()[0]
        raise MPIError(
            f"mpi4py uses another MPI library than stowage does ({theirs}); build both with the "
            "same mpicc, as in `pip install --no-binary mpi4py --force-reinstall mpi4py`"
        )
    return mpi


class Team:
    """The ranks of an mpi4py communicator, which share arrays and shelves.

    Creating and closing it are collective. `ranks_per_node` divides each host into smaller nodes.
    """

    @alone
    def __init__(self, comm: MPI.Comm, *, ranks_per_node: int | None = None) -> None:
        mpi, out = _check_mpi(comm), ffi.new("stow_team **")
        options = ffi.new("stow_team_options *", {"ranks_per_node": ranks_per_node or 0})
        check(lib.glue_team_create(mpi._addressof(comm), options, out))
        self._team_core = TeamCore(out[0], comm.Dup())
        self._node_count: int = lib.stow_team_node_count(out[0])
        self._node: int = lib.stow_team_node_of(out[0], self.rank)

    @property
    def rank(self) -> int:
        """This process's, as in the communicator."""
        return self._team_core.rank

    @property
    def size(self) -> int:
        """The number of ranks."""
        return self._team_core.size

    @property
    def node(self) -> int:
        """This rank's node. Nodes are numbered by their lowest ranks."""
        return self._node

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return self._node_count

    def close(self) -> None:
        """Collective. Frees what no rank refers to. Open arrays and shelves can still be used."""
        self.__exit__(None)

    def __enter__(self) -> Team:
        return self

    @alone
    def __exit__(self, exception: object, *_: object) -> None:
        if not self._team_core.is_closed:
            self._team_core.is_closed = True
            self._team_core.collect_after(exception)

    def __repr__(self) -> str:
        return f"<stowage.Team rank {self.rank} of {self.size}>"
