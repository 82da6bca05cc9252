"""What named arrays, packs, channels and viewers share."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from multiprocessing.reduction import ForkingPickler
from typing import Any, ClassVar, Literal, TypeVar

from ._arguments import Path, c_path, c_text, choose
from ._c import ffi, lib
from ._errors import NotFoundError, NotReadyError, PeerDiedError, StateError, check
from ._guard import Guard, in_slices
from ._views import Cells, cells_of

T = TypeVar("T")
S = TypeVar("S", bound="Segment")
Lifetime = Literal["while_used", "until_taken", "until_removed"]

LIFETIMES = {
    "while_used": lib.STOW_WHILE_USED,
    "until_taken": lib.STOW_UNTIL_TAKEN,
    "until_removed": lib.STOW_UNTIL_REMOVED,
}


def _setting(variable: str) -> str:
    """Trimmed as stow_setting_trim() does, so that C and Python mean the same place."""
    text = os.environ.get(variable, "").strip(" \t\r\n")
    is_quoted = len(text) >= 2 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1].strip(" \t\r\n") if is_quoted else text


class Place:
    """A directory and a namespace, spelt out for a process with another environment."""

    def __init__(self, directory: Path | None, space: str | None) -> None:
        if directory is None:
            directory = _setting("STOW_SHM_DIR") or "/dev/shm"
        self.directory = os.path.abspath(directory)
        self.space = _setting("STOW_SHM_NAMESPACE") if space is None else space
        self._texts = {
            "directory": ffi.new("char[]", c_path(self.directory)),
            "space": ffi.new("char[]", c_text(self.space)),
        }

    def options(self, lifetime: Lifetime = "while_used", **members: Any) -> Any:
        """They last as long as the place."""
        members["lifetime"] = choose("lifetime", lifetime, LIFETIMES)
        return ffi.new("stow_shm_options *", {**self._texts, **members})


def c_name(name: str | None) -> Any:
    return ffi.NULL if name is None else c_text(name)


def remove_segment(name: str, *, directory: Path | None = None, space: str | None = None) -> None:
    """Removes a named array, a pack or a channel, at once or when its last user leaves."""
    place = Place(directory, space)
    check(lib.stow_shm_remove(c_text(name), place.options()))


class Segment:
    """A handle on named shared memory. Its arrays outlive it."""

    _THING: ClassVar[str]  # as in stow_THING_close

    _name: str
    _place: Place
    _read_only: bool
    _cell: Any
    _guard: Guard
    _release: Callable[[], object]
    _lease: Any = None
    _is_closed = False
    _awaits_taker = False  # as created, so that its first journey needs no handing over

    def __init__(self) -> None:
        raise TypeError(f"make a {type(self).__name__} with one of its class methods")

    def __init_subclass__(cls) -> None:
        ForkingPickler.register(cls, cls._depart)

    @classmethod
    def _blank(cls: type[S], place: Place, read_only: bool = False) -> S:
        """It owns its cell before the library fills that, so Ctrl-C cannot leak a handle."""
        self = cls.__new__(cls)
        self._place, self._read_only, self._guard = place, read_only, Guard()
        self._cell = cell = ffi.new(f"stow_{cls._THING} **")
        close = getattr(lib, f"stow_{cls._THING}_close")

        def release() -> None:
            pointer, cell[0] = cell[0], ffi.NULL
            close(pointer)

        finaliser = self._release = weakref.finalize(self, self._guard.soon, release)
        finaliser.atexit = False  # an exit is no closing: a peer must be able to tell
        return self

    def _attach(
        self, function: Any, leading: list[Any], timeout: float | None, **more: Any
    ) -> None:
        def attempt(seconds: float) -> None:
            check(function(*leading, self._place.options(timeout=seconds, **more), self._cell))

        in_slices(attempt, timeout, (NotFoundError, NotReadyError, PeerDiedError))

    def _pointer(self) -> Any:
        if self._is_closed:
            raise StateError(f"{self!r} is closed")
        return self._cell[0]

    def _use(self, work: Callable[[Any], T]) -> T:
        """Calls `work` with the library's handle."""
        return self._guard.run(lambda: work(self._pointer()))

    def _cells(self, view: Any) -> Cells:
        """While the handle is in use. The memory is writable even if the array is not, because
        PyTorch ignores that flag."""
        lease = self._lease
        if lease is None and lib.stow_view_count(view) > 0:
            out = ffi.new("stow_lease **")
            check(lib.stow_lease_create(view.data, out))
            lease = self._lease = ffi.gc(out[0], lib.stow_lease_destroy)
        return cells_of(view, lease, not self._read_only)

    @property
    def name(self) -> str:
        """As given, or as generated."""
        return self._name

    @property
    def closed(self) -> bool:
        """Whether close() has been called."""
        return self._is_closed

    def close(self) -> None:
        """Gives up the handle, as collecting it does. Its arrays stay valid. A call that another
        thread is blocked in raises StateError."""
        self._is_closed = True
        self._release()
        self._guard.finish_chores()
        self._lease = None

    def __enter__(self: S) -> S:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<stowage.{type(self).__name__} {self._name!r}>"

    def _attaching_options(self) -> dict[str, Any]:
        return {"directory": self._place.directory, "space": self._place.space}

    def __reduce__(self) -> tuple[Any, ...]:
        self._pointer()
        return _arrive, (type(self), self._name, self._attaching_options())

    def _depart(self) -> tuple[Any, ...]:
        """Pickling for another process, which may attach long after this handle has gone."""
        pickled = self.__reduce__()
        if not self._awaits_taker:
            check(lib.stow_shm_hand_over(c_text(self._name), self._place.options(salvage=True)))
        self._awaits_taker = False
        return pickled


def _arrive(kind: Any, name: str, options: dict[str, Any]) -> Any:
    return kind.attach(name, **options)


def use_all(segments: Iterable[Segment], work: Callable[[list[Any]], T]) -> T:
    """Calls `work` with their handles. All threads take the guards in one order."""
    listed = list(segments)
    with ExitStack() as stack:
        for guard in sorted({segment._guard for segment in listed}, key=id):
            stack.enter_context(guard.held())
        return work([segment._pointer() for segment in listed])
