"""Shared, distributed and checkpointed NumPy arrays.

- Between the processes of a node: NamedArray, Pack, Channel and Viewer.
- On disk: Shelf.
- Over the ranks of an mpi4py communicator: Team and Array.

Only a Team needs MPI to be initialised. Every failure of the library is an Error.
"""

from ._array import Array
from ._c import ffi as _ffi
from ._c import lib as _lib
from ._channel import Channel
from ._errors import (
    ArgumentError,
    ClosedError,
    ConflictError,
    DamagedError,
    DeniedError,
    DeviceError,
    Error,
    MismatchError,
    MissingKeyError,
    MPIError,
    NotFoundError,
    NotReadyError,
    OutOfMemoryError,
    OutOfRangeError,
    PeerDiedError,
    StateError,
    StorageError,
    TimedOutError,
    UnsupportedError,
)
from ._generations import Generation, generations
from ._import import describe_dataset
from ._named import NamedArray
from ._pack import Pack
from ._publisher import Publisher
from ._segment import remove_segment
from ._shelf import Shelf
from ._spec import Ghosts
from ._team import Team
from ._viewer import Viewer
from ._views import bfloat16

__version__: str = _ffi.string(_lib.stow_version()).decode()

__all__ = [
    "ArgumentError",
    "Array",
    "Channel",
    "ClosedError",
    "ConflictError",
    "DamagedError",
    "DeniedError",
    "DeviceError",
    "Error",
    "Generation",
    "Ghosts",
    "MPIError",
    "MismatchError",
    "MissingKeyError",
    "NamedArray",
    "NotFoundError",
    "NotReadyError",
    "OutOfMemoryError",
    "OutOfRangeError",
    "Pack",
    "PeerDiedError",
    "Publisher",
    "Shelf",
    "StateError",
    "StorageError",
    "Team",
    "TimedOutError",
    "UnsupportedError",
    "Viewer",
    "bfloat16",
    "describe_dataset",
    "generations",
    "remove_segment",
]

# Pickles and tracebacks then have the public names.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
