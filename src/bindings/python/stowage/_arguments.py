"""Python's values as C's."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, SupportsIndex, TypeVar, Union

from ._c import ffi, lib
from ._errors import ArgumentError, OutOfRangeError, check

T = TypeVar("T")
Path = Union[str, "os.PathLike[str]"]
Shape = Union[SupportsIndex, Sequence[SupportsIndex]]
Order = Literal["C", "F"]
Box = tuple[slice, ...]

ORDERS = {"C": lib.STOW_ROW_MAJOR, "F": lib.STOW_COLUMN_MAJOR}


def _whole(encoded: bytes) -> bytes:
    if b"\0" in encoded:
        raise ArgumentError(f"{encoded!r} has a NUL")
    return encoded


def c_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected str, not {type(text).__name__}")
    return _whole(text.encode(errors="surrogatepass"))  # for the library to refuse


def c_path(path: Path) -> bytes:
    return _whole(os.fsencode(path))


def text_of(pointer: Any) -> str:
    return str(ffi.string(pointer), errors="replace")


def choose(what: str, word: str, choices: dict[str, int]) -> int:
    if word not in choices:
        raise ArgumentError(f"{what} is {word!r}, but must be one of {list(choices)}")
    return choices[word]


def by_axis(items: Iterable[T]) -> list[T]:
    listed = list(items)
    if len(listed) > lib.STOW_MAX_DIMS:
        raise ArgumentError(f"{len(listed)} dimensions: there may be up to {lib.STOW_MAX_DIMS}")
    return listed


def integers(numbers: Any) -> list[int]:
    """One for each axis. A single one stands for itself."""
    try:
        return [operator.index(numbers)]
    except TypeError:
        return by_axis(map(operator.index, numbers))


def for_each_axis(what: str, items: Iterable[T], ndim: int) -> list[T]:
    listed = list(items)
    if len(listed) != ndim:
        raise ArgumentError(f"{what} has {len(listed)} items, but there are {ndim} axes")
    return listed


def shape_of(thing: Any) -> tuple[int, ...]:
    """Of a view, a form or a spec."""
    return tuple(thing.shape[0 : thing.ndim])


def c_box(slices: Box | slice | None, shape: tuple[int, ...]) -> Any:
    if slices is None:
        return ffi.NULL
    listed = list(slices) if isinstance(slices, tuple) else [slices]
    if len(listed) > len(shape):
        raise OutOfRangeError(f"{len(listed)} slices, but there are {len(shape)} axes")
    box = ffi.new("stow_box *", {"hi": shape})
    for axis, part in enumerate(listed):
        if not isinstance(part, slice) or part.step not in (None, 1):
            raise ArgumentError(f"a box is made of slices with step 1, not {part!r}")
        start, stop, _ = part.indices(shape[axis])
        box.lo[axis], box.hi[axis] = start, max(start, stop)
    return box


def box_of(view: Any) -> Box:
    return tuple(slice(start, start + n) for start, n in zip(view.start, shape_of(view)))


def result(ctype: str, function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument is its result."""
    out = ffi.new(f"{ctype} *")
    check(function(*arguments, out))
    return out[0]
