"""The generations of a shelf."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from ._arguments import Path, c_path
from ._c import ffi, lib
from ._errors import NotFoundError, check
from ._guard import alone


@dataclass(frozen=True)
class Generation:
    """One commit. The step and the time are None if they were not given, or cannot be read."""

    number: int
    step: int | None
    time: float | None
    pinned: bool


def describe(path: bytes, number: int) -> Generation:
    info = ffi.new("stow_generation_info *")
    status = lib.stow_generation_describe(path, number, info)
    if status in (lib.STOW_ERR_DAMAGED, lib.STOW_ERR_UNSUPPORTED):
        return Generation(number, None, None, info.is_pinned)
    check(status)
    step, time = info.step if info.has_step else None, info.time if info.has_time else None
    return Generation(number, step, time, info.is_pinned)


def _numbers(path: bytes) -> list[int]:
    room = 0
    while True:
        items = ffi.new("int64_t[]", room)
        numbers = ffi.new("glue_numbers *", {"items": items, "room": room})
        check(lib.glue_generations_list(path, numbers))
        if numbers.count <= room:
            return list(items[0 : numbers.count])
        room = 2 * numbers.count


@alone
def generations(path: Path) -> list[Generation]:
    """Those of the shelf at `path`, which need not be open: intact or not, and oldest first."""
    encoded, found = c_path(path), []
    for number in _numbers(encoded):
        with suppress(NotFoundError):  # a writer has just pruned it
            found.append(describe(encoded, number))
    return found
