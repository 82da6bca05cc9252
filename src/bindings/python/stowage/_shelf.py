"""Opening, restoring, committing and closing a shelf."""

from __future__ import annotations

import os
import time
import weakref
from functools import partial
from typing import Any, Literal

from ._arguments import Path, c_path, c_text, result
from ._array import Array, checked_array
from ._c import ffi, lib
from ._errors import ArgumentError, StateError, UnsupportedError, check
from ._generations import describe
from ._guard import LIBRARY, alone
from ._shelf_core import ShelfCore
from ._shelf_mapping import ShelfMapping, bare
from ._team import Team, team_core_of

KEEP_ALL = -1
POLL_SECONDS = 0.002


class Shelf(ShelfMapping):
    """Arrays and numbers by name, in a directory to which each commit adds a generation.

    `shelf[name] = x` takes a copy of x, and `shelf[name]` maps what is stored. The next commit
    stores assignments, deletions, and writes into `shelf[name]`. With a team, all that opens,
    changes, restores or commits is collective, and what is assigned must be alike on all ranks.

    keep: how many generations a commit leaves; by default as before, or 2.
    generation, step: open that one, not the newest that is intact.
    afresh: restore nothing, and let an added array replace whatever has its name.
    trusting, thorough: verify less, or more, of the data that this run does not load.
    reversed_axes: let an array of the other order take what is stored, even if it is square.
    local: a directory that each host has for itself, for local commits.
    writers, writers_per_node, stripe_bytes: suit a parallel file system; 0 is the default.
    """

    @alone
    def __init__(
        self,
        path: Path,
        *,
        team: Team | None = None,
        read_only: bool = False,
        keep: int | Literal["all"] | None = None,
        generation: int | None = None,
        step: int | None = None,
        must_exist: bool = False,
        afresh: bool = False,
        trusting: bool = False,
        thorough: bool = False,
        reversed_axes: bool = False,
        local: Path | None = None,
        writers: int = 0,
        writers_per_node: int = 0,
        stripe_bytes: int = 0,
    ) -> None:
        for what, number in ("keep", 1 if keep == "all" else keep), ("generation", generation):
            if number is not None and number < 1:  # to the library, 0 is the default
                raise ArgumentError(f"{what} is {number}, but must be 1 or more")
        options, encoded, team_core = (
            ffi.new("stow_shelf_options *"),
            c_path(path),
            team_core_of(team),
        )
        options.keep = KEEP_ALL if keep == "all" else keep or 0
        options.generation = generation or 0
        options.read_only, options.must_exist, options.afresh = read_only, must_exist, afresh
        options.trusting, options.thorough = trusting, thorough
        options.writers, options.writers_per_node = writers, writers_per_node
        options.stripe_bytes, options.reversed_axes = stripe_bytes, reversed_axes
        options.step = wanted_step = ffi.NULL if step is None else ffi.new("int64_t *", step)
        options.local = directory = ffi.NULL if local is None else ffi.new("char[]", c_path(local))
        self._core = core = ShelfCore(team_core, os.path.realpath(path), options)
        weakref.finalize(self, LIBRARY.soon, core.abandon)
        assert core.claim is not None
        check(lib.stow_shelf_open(team_core.pointer, encoded, options, core.claim.cell))
        del wanted_step, directory  # which the options did not keep alive

    def _prepare_to_load(self) -> Any:
        """What was written so far must outlive a fall back to another generation."""
        shelf = self._core.enter()
        self._core.stage()
        return shelf

    def _declare(self, name: str, array: Array) -> None:
        self._core.declared[name] = array, array._open_core()
        self._core.recall(name)

    def _load(self, load: Any) -> Any:
        core, generation = self._core, self.generation
        try:
            return load(self._prepare_to_load())
        finally:
            for name, held in list(core.contents.items()):
                if self.generation != generation and not held.is_pending:
                    core.recall(name)

    @alone
    def add(self, name: str, array: Array) -> None:
        """Declares an array of the shelf's team. The next restore loads it, and every commit stores
        it, until the name is released or deleted."""
        pointer = checked_array(array)._pointer()
        if array._spec.splay.kind == lib.STOW_SPLAY_RAGGED:  # a restore would move its memory
            raise UnsupportedError("a ragged array cannot be added to a shelf")
        check(lib.stow_shelf_add(self._prepare_to_load(), c_text(bare(name)), pointer))
        self._declare(bare(name), array)

    @alone
    def release(self, name: str) -> None:
        """Undoes `add`. Later generations have what was last committed under the name."""
        check(lib.stow_shelf_release(self._core.enter(), c_text(self._find(name))))
        del self._core.declared[bare(name)]

    @alone
    def restore(self) -> bool:
        """Loads the added arrays, updates their ghosts, and says whether there was anything to
        resume. If the generation is damaged, the whole shelf falls back to its parent."""
        return bool(self._load(lambda shelf: result("bool", lib.stow_shelf_restore, shelf)))

    @alone
    def attach(self, name: str) -> Array:
        """Creates a distributed array as it was stored, adds it and loads it."""
        name, array = self._find(name), Array.__new__(Array)
        team_core, leading = self._core.team_core, (c_text(name), ffi.NULL)
        self._prepare_to_load()
        if name in self._core.contents and self._core.contents[name].is_pending:
            raise StateError(f'"{name}" has changed; commit before attaching it')
        self._load(
            lambda own: array._make(
                team_core, lib.stow_shelf_attach, own, *leading, after=(ffi.NULL,)
            )
        )
        self._declare(name, array)
        return array

    @alone
    def commit(
        self,
        *,
        step: int | None = None,
        time: float | None = None,
        pinned: bool = False,
        asynchronous: bool = False,
        local: bool = False,
    ) -> None:
        """Writes a new generation, atomically, with the step and the time if they are given. A
        pinned one is never pruned. An asynchronous commit writes added arrays in the background.
        A local one writes them to the local directory, unless something else has changed too."""
        members = {
            "step": ffi.NULL if step is None else ffi.new("int64_t *", step),
            "time": ffi.NULL if time is None else ffi.new("double *", time),
            "pinned": pinned,
            "asynchronous": asynchronous,
            "local": local,
        }
        self._core.commit(ffi.new("stow_commit_options *", members))

    @alone
    def _has_ended(self) -> bool:
        core, done = self._core, ffi.new("bool *")
        if core.is_committing and core.team_core.size == 1 and core.is_ours():
            status = lib.stow_shelf_test(core.pointer(), done)
            if status == lib.STOW_OK and not done[0]:
                return False
            core.settle(status)
        core.enter()
        return True

    def wait(self) -> None:
        """Waits for an asynchronous commit, and raises its failure, as the next change would."""
        while not self._has_ended():
            time.sleep(POLL_SECONDS)

    @property
    @alone
    def generation(self) -> int:
        """The one that was last opened, restored or committed, or 0."""
        return int(lib.stow_shelf_generation(self._core.pointer()))

    @alone
    def _recorded(self, what: str) -> Any:
        number, local = self.generation, ffi.new("stow_local_info *")
        if lib.stow_shelf_describe_local(self._core.pointer(), local) == lib.STOW_OK:
            return getattr(local, what) if getattr(local, f"has_{what}") else None
        return getattr(describe(c_path(self._core.path), number), what) if number else None

    @property
    def step(self) -> int | None:
        """What the current commit was given."""
        step: int | None = self._recorded("step")
        return step

    @property
    def time(self) -> float | None:
        """What the current commit was given."""
        moment: float | None = self._recorded("time")
        return moment

    @property
    def closed(self) -> bool:
        """Whether it has been closed."""
        return self._core.claim is None

    @alone
    def close(self, *, discard: bool = False) -> None:
        """Never commits. With uncommitted changes it raises StateError and stays open, unless they
        are to be discarded. Arrays that it gave stay valid, and become read-only."""
        self._core.close(discard)

    def __enter__(self) -> Shelf:
        return self

    @alone
    def __exit__(self, exception: object, *_: object) -> None:
        if exception is None:
            self.close()
        else:
            self._core.abandon(aloud=False)
            self._core.team_core.collect_after(exception)

    @alone
    def __reduce__(self) -> tuple[Any, ...]:
        """A read-only shelf without a team pickles by its path and its generation."""
        core = self._core
        if not core.read_only or core.team_core is not team_core_of(None):
            raise UnsupportedError("only a read-only shelf without a team can be pickled or copied")
        return partial(Shelf, read_only=True, generation=self.generation or None), (core.path,)

    def __repr__(self) -> str:
        return f"<stowage.Shelf {self._core.path!r}>"
