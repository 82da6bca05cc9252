"""The description of a distributed array, as the library takes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ._arguments import choose, for_each_axis, integers
from ._c import ffi, lib
from ._errors import ArgumentError

Boundary = Literal["open", "periodic", "mirror", "fixed"]
Splay = Literal["grid", "equal", "clone"]
Grain = Literal["rank", "node"]
Memory = Literal["shared", "private"]


def _words(prefix: str, words: str) -> dict[str, int]:
    return {word: getattr(lib, f"STOW_{prefix}_{word.upper()}") for word in words.split()}


BOUNDARIES = _words("BOUNDARY", "open periodic mirror fixed")
SPLAYS = _words("SPLAY", "grid equal clone")
GRAINS = _words("GRAIN", "rank node")
MEMORIES = _words("MEMORY", "shared private")
CENTRINGS = {"cell": lib.STOW_CELL_CENTRED, "node": lib.STOW_NODE_CENTRED}


@dataclass(frozen=True)
class Ghosts:
    """The ghosts of an axis. A pair gives the low and the high side apart. `value` is for a fixed
    boundary, and with `centring="node"` the ends lie on the first and the last index."""

    width: int | tuple[int, int]
    boundary: Boundary | tuple[Boundary, Boundary] = "open"
    value: float | tuple[float, float] = 0.0
    centring: Literal["cell", "node"] = "cell"


def _sides(what: str, given: Any) -> list[Any]:
    sides = list(given) if isinstance(given, (tuple, list)) else [given, given]
    if len(sides) != 2:
        raise ArgumentError(f"an axis has two sides, but its {what} is {given!r}")
    return sides


def _axis(ghosts: Ghosts | None) -> dict[str, Any]:
    if ghosts is None:
        return {}
    return {
        "width": _sides("width", ghosts.width),
        "boundary": [
            choose("boundary", b, BOUNDARIES) for b in _sides("boundary", ghosts.boundary)
        ],
        "value": _sides("value", ghosts.value),
        "centring": choose("centring", ghosts.centring, CENTRINGS),
    }


def axis_members(ghosts: Ghosts | Sequence[Ghosts | None] | None, ndim: int) -> list[Any]:
    listed = ghosts if isinstance(ghosts, Sequence) else [ghosts] * ndim
    if not all(isinstance(item, (Ghosts, type(None))) for item in listed):
        raise TypeError("ghosts must be a stowage.Ghosts, or a sequence with one for each axis")
    return [_axis(item) for item in for_each_axis("ghosts", listed, ndim)]


def splay_members(
    splay: Splay, grid: Sequence[int] | None, cuts: Sequence[Sequence[int]] | None, ndim: int
) -> dict[str, Any]:
    """The caller keeps the result alive, for the cuts."""
    kind = choose("splay", splay, SPLAYS)
    if (grid is not None) + (cuts is not None) + (splay != "grid") > 1:
        raise ArgumentError("give only one of splay, grid and cuts")
    if grid is not None:
        return {"kind": kind, "grid": for_each_axis("the grid", integers(grid), ndim)}
    if cuts is None:
        return {"kind": kind}
    lists = [ffi.new("int64_t[]", list(axis)) for axis in for_each_axis("cuts", cuts, ndim)]
    return {"kind": lib.STOW_SPLAY_CUTS, "grid": [len(axis) + 1 for axis in lists], "cuts": lists}
