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
from ._contents import Contents, Watch
from ._team import Claim, TeamCore
from ._views import Cells, c_view, cells_of

ALWAYS_VERIFIED_BYTES = 64 << 10  # the library reads so little, rather than mapping it

_cores: weakref.WeakSet[ShelfCore] = weakref.WeakSet()


def _recall_in_child() -> None:
    for core in list(_cores):
        for held in core.contents.values():
            held.recall()


os.register_at_fork(after_in_child=_recall_in_child)


def _discard_dropped(pointer: Any) -> None:
    if lib.stow_shelf_discard(pointer) != lib.STOW_OK:  # it has said why
        lib.glue_fail_at_exit()


class ShelfCore:
    def __init__(self, team_core: TeamCore, path: str, options: Any) -> None:
        self.team_core, self.path = team_core, path
        self.read_only, self._is_trusting = bool(options.read_only), bool(options.trusting)
        self.claim: Claim | None = team_core.claim("shelf", _discard_dropped)
        self.contents: dict[str, Contents] = {}
        self.declared: dict[str, tuple[Any, ...]] = {}  # an Array, and its core to keep it alive
        self.is_committing = False
        self._parent = 0  # of the commit that is under way
        self._process = os.getpid()
        self._watches: list[Watch] = []
        _cores.add(self)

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

    def map(self, name: str, is_verified: bool) -> Cells:
        out, options = ffi.new("stow_mapping **"), ffi.new("stow_map_options *")
        options.copy_on_write = True  # even to be read, because PyTorch ignores NumPy's flag
        options.verify, options.unverified = is_verified, not is_verified
        check(lib.stow_shelf_map(self.enter_to_read(), c_text(name), options, out))
        mapping = ffi.gc(out[0], lib.stow_mapping_destroy)
        return cells_of(lib.stow_mapping_view(mapping), mapping)

    def verify(self, name: str) -> None:
        check(lib.stow_shelf_verify(self.enter_to_read(), c_text(name), ffi.NULL, ffi.NULL))

    def contents_of(self, name: str) -> Contents:
        if name not in self.contents:
            cells = self.map(name, not self._is_trusting)
            if self._is_trusting and cells.nbytes < ALWAYS_VERIFIED_BYTES:
                self.verify(name)
            self.contents[name] = Contents(cells, True)
            self.contents[name].is_unverified = self._is_trusting
        return self.contents[name]

    def _retire(self, name: str, held: Contents) -> None:
        held.recall()
        self._watches = [watch for watch in self._watches if not watch.is_over()]
        if held.borrower() is not None and all(w.held is not held for w in self._watches):
            self._watches.append(Watch(held, f'"{name}" of shelf {self.path}'))

    def _refuse_stray_writes(self) -> None:
        self._watches = [watch for watch in self._watches if not watch.is_over()]
        for watch in self._watches:
            if watch.saw_write():
                watch.forgive()
                raise StateError(f"{watch.complaint}; call again to go on without that write")

    def recall(self, name: str) -> None:
        if name in self.contents:
            self._retire(name, self.contents[name])
            del self.contents[name]

    def put(self, name: str, held: Contents, is_final: bool = False) -> None:
        """Collective. The library borrows the memory, which is kept first in case of Ctrl-C. It
        compares the ranks' cells once they are final."""
        view = c_view(held.cells) if is_final or self.team_core.rank == 0 else ffi.NULL
        arguments, old = (self.pointer(), c_text(name), view), self.contents.get(name)

        def replace() -> None:
            held.is_pending, held.is_unverified, self.contents[name] = True, False, held
            try:
                check(lib.stow_shelf_set_view(*arguments))
            except Error:
                del self.contents[name]
                if old is not None:
                    self.contents[name] = old
                raise

        def retire_old() -> None:
            if old is not None and self.contents.get(name) is not old:
                self._retire(name, old)

        then_mend(replace, retire_old)

    def remove(self, name: str) -> None:
        pointer = self.enter(writes=True)

        def forget() -> None:
            if not lib.stow_shelf_has(pointer, c_text(name)):
                self.recall(name)
                self.declared.pop(name, None)

        then_mend(lambda: check(lib.stow_shelf_remove(pointer, c_text(name))), forget)

    def _is_changed(self, name: str) -> bool:
        held = self.contents[name]
        return held.is_pending or (
            held.may_be_written() and held.differs_from(self.map(name, False))
        )

    def changed(self) -> list[str]:
        """Local. The names that were assigned or written into."""
        return sorted(filter(self._is_changed, list(self.contents)))

    def _survey(self) -> dict[str, Any]:
        self._refuse_stray_writes()
        changed = self.changed()
        for name in changed:
            if self.contents[name].is_unverified:  # or damage would get a fresh checksum
                self.verify(name)
        return {name: self.contents[name].cells.shape for name in changed}

    def stage(self) -> None:
        """Collective. Tells the library what has changed, which must be alike on all ranks."""
        first, *others = self.team_core.gather(self._survey)
        for other in others:
            for name in sorted({*first, *other}):
                if first.get(name) != other.get(name):
                    raise MismatchError(f'"{name}" on shelf {self.path} differs between the ranks')
        for name in first:
            self.put(name, self.contents[name], is_final=True)

    def commit(self, options: Any) -> None:
        pointer = self.enter(writes=True)
        # Before they are compared, since another thread may write one and drop it meanwhile.
        lent = {name for name, held in self.contents.items() if held.borrower() is not None}
        self.stage()
        for name, held in self.contents.items():
            held.was_lent = name in lent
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
        for held in self.contents.values():
            held.is_pending = False
        self.contents = {
            name: held
            for name, held in self.contents.items()
            if held.was_lent or held.cells.nbytes < ALWAYS_VERIFIED_BYTES
        }

    def _uncommitted(self) -> str:
        """Local. The library knows of all but writes into what it has lent."""
        if lib.stow_shelf_check_committed(self.pointer()) != lib.STOW_OK:
            return text_of(lib.stow_error_message())
        written = ", ".join(f'"{name}"' for name in self.changed())
        return written and f"shelf {self.path} has uncommitted changes to {written}"

    def _check_all_stored(self) -> str:
        self._refuse_stray_writes()
        return self._uncommitted()

    def close(self, discard: bool) -> None:
        if self.claim is None or not self.is_ours():
            self.abandon(aloud=not discard)
            return
        if not discard:
            self.enter()
            for loss in filter(None, self.team_core.gather(self._check_all_stored)):
                raise StateError(f"{loss}; commit them, or close it with discard=True")
        pointer, self.claim.cell[0] = self.claim.cell[0], ffi.NULL
        try:
            check(lib.stow_shelf_discard(pointer))
        finally:
            self.abandon(aloud=False)
            self.team_core.collect()

    def abandon(self, aloud: bool = True) -> None:
        """Local. Leaves the closing to the team."""
        lost = ""
        try:
            was_opened = self.claim is not None and self.claim.cell[0] != ffi.NULL
            if aloud and was_opened and self._process == os.getpid():
                lost = self._lost()
        finally:
            for name in list(self.contents):
                self.recall(name)
            while self._watches:
                watch = self._watches.pop()
                if aloud or watch.held.borrower() is not None:
                    watch.warn_in_the_end()
            self.declared.clear()
            self.claim = None
        if lost:
            warnings.warn(f"{lost}, and was dropped", RuntimeWarning, stacklevel=1)

    def _lost(self) -> str:
        if self.is_committing and self.team_core.size > 1:  # waiting would be collective
            written = sorted(name for name, held in self.contents.items() if held.may_be_written())
            return f"shelf {self.path} has uncommitted changes to {written}" if written else ""
        try:
            self.enter_to_read()
        except Error as error:  # no caller is left to catch it, and a job script must see it
            lib.glue_fail_at_exit()
            return f"{error}; the shelf was never closed"
        return self._uncommitted()
