"""An open shelf, with an account of what the next commit must store. All of it is under LIBRARY."""

from __future__ import annotations

import os
import warnings
import weakref
from typing import Any

from ._arguments import c_text, text_of
from ._c import ffi, lib
from ._errors import Error, MismatchError, MissingKeyError, StateError, check
from ._guard import then_mend
from ._loan import Loan, Watch
from ._team import Claim, TeamCore
from ._views import Cells, c_view, cells_of

ALWAYS_VERIFIED_BYTES = 64 << 10  # the library reads so little, rather than mapping it

_ledgers: weakref.WeakSet[Ledger] = weakref.WeakSet()


def _recall_in_child() -> None:
    for ledger in list(_ledgers):
        for loan in ledger.loans.values():
            loan.recall()


os.register_at_fork(after_in_child=_recall_in_child)


class Ledger:
    def __init__(self, team_core: TeamCore, path: str, read_only: bool) -> None:
        self.team_core, self.path, self.read_only = team_core, path, read_only
        self.claim: Claim | None = team_core.claim("shelf", lib.stow_shelf_close)
        self.loans: dict[str, Loan] = {}
        self.declared: dict[str, tuple[Any, ...]] = {}  # an Array, and its core to keep it alive
        self.edited: set[str] = set()  # names that were removed, or had an attribute changed
        self.is_committing = False
        self._parent = 0  # of the commit that is under way
        self._process = os.getpid()
        self._watches: list[Watch] = []
        _ledgers.add(self)

    def pointer(self) -> Any:
        if self.claim is None:
            raise StateError(f"shelf {self.path} is closed")
        return self.claim.cell[0]

    def is_ours(self) -> bool:
        return self._process == os.getpid() and self.team_core.can_talk()

    def enter(self, writes: bool = False) -> Any:
        """Begins a collective call."""
        pointer = self.pointer()
        if not self.is_ours():
            raise StateError(f"shelf {self.path} can only be read after a fork or MPI_Finalize")
        if writes and self.read_only:
            raise StateError(f"shelf {self.path} was opened read-only")
        if self.is_committing:
            self.settle(lib.stow_shelf_wait(pointer))
        return pointer

    def enter_to_read(self) -> Any:
        """Begins a local call that reads stored data, which needs the last commit to have ended."""
        if self.team_core.size == 1 and self.is_ours():
            return self.enter()
        if self.is_committing:
            raise StateError(f"shelf {self.path} is committing; call wait() on every rank first")
        return self.pointer()

    def kind(self, name: str) -> str:
        info = ffi.new("stow_shelf_info *")
        check(lib.stow_shelf_describe(self.pointer(), c_text(name), info), MissingKeyError)
        return text_of(info.kind)

    def map(self, name: str) -> Cells:
        out, options = ffi.new("stow_mapping **"), ffi.new("stow_map_options *")
        options.copy_on_write = True  # even to be read, because PyTorch ignores NumPy's flag
        check(lib.stow_shelf_map(self.enter_to_read(), c_text(name), options, out))
        mapping = ffi.gc(out[0], lib.stow_mapping_destroy)
        return cells_of(lib.stow_mapping_view(mapping), mapping)

    def verify(self, name: str) -> None:
        check(lib.stow_shelf_verify(self.enter_to_read(), c_text(name), ffi.NULL, ffi.NULL))

    def loan(self, name: str) -> Loan:
        if name not in self.loans:
            cells = self.map(name)
            if cells.nbytes < ALWAYS_VERIFIED_BYTES:
                self.verify(name)
            self.loans[name] = Loan(cells, True)
        return self.loans[name]

    def _retire(self, name: str, loan: Loan) -> None:
        loan.recall()
        self._watches = [watch for watch in self._watches if not watch.is_over()]
        if loan.borrower() is not None and all(w.loan is not loan for w in self._watches):
            self._watches.append(Watch(loan, f'"{name}" of shelf {self.path}'))

    def _refuse_stray_writes(self) -> None:
        self._watches = [watch for watch in self._watches if not watch.is_over()]
        for watch in self._watches:
            if watch.saw_write():
                watch.forgive()
                raise StateError(f"{watch.complaint}; call again to go on without that write")

    def recall(self, name: str) -> None:
        if name in self.loans:
            self._retire(name, self.loans[name])
            del self.loans[name]

    def put(self, name: str, loan: Loan) -> None:
        """Collective. The library borrows the memory, which is kept first in case of Ctrl-C."""
        arguments, old = (self.pointer(), c_text(name), c_view(loan.cells)), self.loans.get(name)

        def replace() -> None:
            loan.is_pending, loan.is_unverified, self.loans[name] = True, False, loan
            try:
                check(lib.stow_shelf_set_view(*arguments))
            except Error:
                del self.loans[name]
                if old is not None:
                    self.loans[name] = old
                raise

        def retire_old() -> None:
            if old is not None and self.loans.get(name) is not old:
                self._retire(name, old)

        then_mend(replace, retire_old)

    def remove(self, name: str) -> None:
        pointer = self.enter(writes=True)

        def forget() -> None:
            if not lib.stow_shelf_has(pointer, c_text(name)):
                self.edited.add(name)
                self.recall(name)
                self.declared.pop(name, None)

        then_mend(lambda: check(lib.stow_shelf_remove(pointer, c_text(name))), forget)

    def _is_changed(self, name: str) -> bool:
        loan = self.loans[name]
        return loan.is_pending or (loan.may_be_written() and loan.differs_from(self.map(name)))

    def changed(self) -> list[str]:
        """Local. The names that were assigned or written into."""
        return sorted(filter(self._is_changed, list(self.loans)))

    def _survey(self) -> dict[str, Any]:
        self._refuse_stray_writes()
        changed = self.changed()
        for name in changed:
            if self.loans[name].is_unverified:  # or damage would get a fresh checksum
                self.verify(name)
        return {
            name: self.team_core.size > 1 and self.loans[name].fingerprint() for name in changed
        }

    def stage(self) -> None:
        """Collective. Tells the library what has changed, which must be alike on all ranks."""
        first, *others = self.team_core.gather(self._survey)
        for other in others:
            for name in sorted({*first, *other}):
                if first.get(name) != other.get(name):
                    raise MismatchError(f'"{name}" on shelf {self.path} differs between the ranks')
        for name in first:
            self.put(name, self.loans[name])

    def commit(self, options: Any) -> None:
        pointer = self.enter(writes=True)
        # Before they are compared, since another thread may write one and drop it meanwhile.
        lent = {name for name, loan in self.loans.items() if loan.borrower() is not None}
        self.stage()
        for name, loan in self.loans.items():
            loan.was_lent = name in lent
        # Noted first, so that the next call settles the commit if Ctrl-C keeps this one from it.
        self._parent, self.is_committing = lib.stow_shelf_generation(pointer), True
        status = lib.stow_shelf_commit_with(pointer, options)
        if status != lib.STOW_OK or not options.asynchronous:
            self.settle(status)

    def settle(self, status: int) -> None:
        """A commit has ended. After a failure all its changes wait for the next."""
        self.is_committing = False
        check(status)
        if lib.stow_shelf_generation(self.pointer()) == self._parent:
            return
        self.edited.clear()
        for loan in self.loans.values():
            loan.is_pending = False
        self.loans = {
            name: loan
            for name, loan in self.loans.items()
            if loan.was_lent or loan.cells.nbytes < ALWAYS_VERIFIED_BYTES
        }

    def uncommitted(self) -> list[str]:
        return sorted({*self.edited, *self.changed()})

    def _check_all_stored(self) -> list[str]:
        self._refuse_stray_writes()
        return self.uncommitted()

    def close(self, discard: bool) -> None:
        if self.claim is None or not self.is_ours():
            self.abandon(aloud=not discard)
            return
        if not discard:
            self.enter()
            lost = sorted(set().union(*self.team_core.gather(self._check_all_stored)))
            if lost:
                raise StateError(
                    f"shelf {self.path} has uncommitted changes to {lost}; "
                    "commit them, or close it with discard=True"
                )
        pointer, self.claim.cell[0] = self.claim.cell[0], ffi.NULL
        try:
            check(lib.stow_shelf_close(pointer))
        finally:
            self.abandon(aloud=False)
            self.team_core.collect()

    def abandon(self, aloud: bool = True) -> None:
        """Local. Leaves the closing to the team."""
        lost = []
        try:
            if aloud and self.claim is not None and self._process == os.getpid():
                lost = self._lost()
        finally:
            for name in list(self.loans):
                self.recall(name)
            while self._watches:
                watch = self._watches.pop()
                if aloud or watch.loan.borrower() is not None:
                    watch.warn_in_the_end()
            self.declared.clear()
            self.claim = None
        if lost:
            message = f"shelf {self.path} was dropped with uncommitted changes to {lost}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)

    def _lost(self) -> list[str]:
        if self.is_committing and self.team_core.size > 1:  # waiting would be collective
            return sorted(name for name, loan in self.loans.items() if loan.may_be_written())
        self.enter_to_read()
        return self.uncommitted()
