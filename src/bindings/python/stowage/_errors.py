"""An exception for each status of the library."""

from __future__ import annotations

from ._c import ffi, lib


class Error(Exception):
    """Any failure of Stowage. Each kind is also the built-in exception that fits it."""


class ArgumentError(Error, ValueError):
    """An argument is invalid, or beyond a limit."""


class OutOfRangeError(ArgumentError, IndexError):
    """An index or a rank does not exist."""


class MismatchError(Error, ValueError):
    """Dtypes or shapes contradict each other, or ranks disagree."""


class StateError(Error, RuntimeError):
    """The call is not allowed at this moment."""


class OutOfMemoryError(Error, MemoryError):
    """Memory, or room in /dev/shm, ran out."""


class NotFoundError(Error, FileNotFoundError):
    """There is no such segment, shelf or generation."""


class MissingKeyError(Error, KeyError):
    """A shelf or a pack has no such name, or a name no such attribute."""

    def __str__(self) -> str:
        return Exception.__str__(self)  # without KeyError's quotes


class StorageError(Error, OSError):
    """The file system reported an error."""


class DamagedError(Error, OSError):
    """Stored data fails its checks."""


class ConflictError(Error, FileExistsError):
    """Another program holds the shelf or the name, or changed it."""


class UnsupportedError(Error, TypeError):
    """This version cannot represent the data."""


class MPIError(Error, RuntimeError):
    """MPI reported an error, or mpi4py has another MPI than this package."""


class TimedOutError(Error, TimeoutError):
    """What was waited for did not happen in time."""


class ClosedError(Error, EOFError):
    """The other process has closed its side."""


class PeerDiedError(Error, ConnectionError):
    """The other process has ended without closing its side."""


class NotReadyError(Error, TimeoutError):
    """A segment's creator is still at work on it."""


class DeniedError(Error, PermissionError):
    """A segment is not private to this user."""


class DeviceError(Error, RuntimeError):
    """An accelerator's driver reported an error."""


BY_STATUS: dict[int, type[Error]] = {
    lib.STOW_ERR_ARGUMENT: ArgumentError,
    lib.STOW_ERR_MISMATCH: MismatchError,
    lib.STOW_ERR_STATE: StateError,
    lib.STOW_ERR_MEMORY: OutOfMemoryError,
    lib.STOW_ERR_NOT_FOUND: NotFoundError,
    lib.STOW_ERR_IO: StorageError,
    lib.STOW_ERR_DAMAGED: DamagedError,
    lib.STOW_ERR_CONFLICT: ConflictError,
    lib.STOW_ERR_UNSUPPORTED: UnsupportedError,
    lib.STOW_ERR_MPI: MPIError,
    lib.STOW_ERR_TIMEOUT: TimedOutError,
    lib.STOW_ERR_CLOSED: ClosedError,
    lib.STOW_ERR_PEER_DIED: PeerDiedError,
    lib.STOW_ERR_NOT_READY: NotReadyError,
    lib.STOW_ERR_DENIED: DeniedError,
    lib.STOW_ERR_DEVICE: DeviceError,
}


def check(status: int, kind: type[Error] | None = None) -> None:
    """Raises a failure. `kind` is for a call that looks something up, and did not find it."""
    if status == lib.STOW_OK:
        return
    message = ffi.string(lib.stow_error_message()).decode(errors="replace")
    if kind is None or status not in (lib.STOW_ERR_ARGUMENT, lib.STOW_ERR_NOT_FOUND):
        kind = BY_STATUS[status]
    raise kind(message)
