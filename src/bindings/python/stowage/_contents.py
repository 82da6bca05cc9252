"""The memory that stands for a name on a shelf, and whether it has been written to."""

from __future__ import annotations

import mmap
import os
import warnings
import weakref
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._c import lib
from ._views import Cells, address_of, c_view, cells_of, order_of

CHUNK = 1 << 20
PRESENT, SWAPPED, OF_A_FILE = (np.uint64(1 << bit) for bit in (63, 62, 61))  # in Linux's pagemap


def _has_private_pages(cells: Cells) -> bool:
    first = address_of(cells) // mmap.PAGESIZE
    end = (address_of(cells) + cells.nbytes - 1) // mmap.PAGESIZE + 1
    with open("/proc/self/pagemap", "rb", buffering=0) as file:
        for page in range(first, end, CHUNK):
            file.seek(8 * page)
            count = min(CHUNK, end - page)
            pages = np.frombuffer(file.read(8 * count), np.uint64)
            is_private = (pages & (PRESENT | SWAPPED) != 0) & (pages & OF_A_FILE == 0)
            if len(pages) < count or is_private.any():
                return True
    return False


def _is_untouched(mapped: Cells) -> bool:
    """A write gives a copy-on-write mapping a private page, which the kernel can tell without
    reading the data. It is believed only if it tells of a page that is known to be private."""
    try:
        return _has_private_pages(np.ones(1)) and not _has_private_pages(mapped)
    except OSError:
        return False


def _chunks(packed: Cells) -> Iterator[Cells]:
    flat = packed.ravel("K").view(np.uint8)
    return (flat[start : start + CHUNK] for start in range(0, flat.size, CHUNK))


class Contents:
    """A private copy of what was assigned, or a copy-on-write mapping of what is stored."""

    def __init__(self, cells: Cells, is_mapped: bool) -> None:
        self.cells = cells
        self.is_mapped = is_mapped
        self.is_unverified = False
        self.is_pending = not is_mapped  # the next commit is to write it
        self.was_lent = False  # at any time since the last commit began
        self._lent: weakref.ref[Cells] | None = None

    @classmethod
    def of_copy(cls, cells: Cells) -> Contents:
        return cls(cells.copy(order_of(lib.stow_form_of(c_view(cells)))), False)

    def borrower(self) -> Cells | None:
        """The array that was lent, while it or any slice or tensor of it is alive."""
        return None if self._lent is None else self._lent()

    def lend(self) -> Cells:
        lent = self.borrower()
        if lent is None:
            lent = cells_of(c_view(self.cells), self.cells)
            self._lent = weakref.ref(lent)
        self.was_lent = True
        return lent

    def recall(self) -> None:
        """No commit will see the memory again, so writing it should raise."""
        lent = self.borrower()
        if lent is not None:
            lent.flags.writeable = False

    def is_same_as(self, cells: Cells) -> bool:
        return bool(self.cells.__array_interface__ == cells.__array_interface__)

    def may_be_written(self) -> bool:
        if not self.was_lent or self.cells.size == 0:
            return False
        return not (self.is_mapped and _is_untouched(self.cells))

    def differs_from(self, stored: Cells) -> bool:
        return not all(map(np.array_equal, _chunks(self.cells), _chunks(stored)))

    def fingerprint(self) -> tuple[Any, ...]:
        checksum = 0
        for chunk in _chunks(self.cells):
            checksum = zlib.crc32(chunk.data, checksum)
        return self.cells.dtype.str, self.cells.shape, self.cells.flags.c_contiguous, checksum


class Watch:
    """Notices writes into contents that no commit will store, through a slice or a tensor that could
    not be made read-only."""

    def __init__(self, held: Contents, subject: str) -> None:
        self.held, self._process = held, os.getpid()
        self.complaint = f"{subject} was written to after it was replaced, deleted or closed"
        self._seen = self._look()

    def _look(self) -> tuple[Any, ...] | None:
        return self.held.fingerprint() if self.held.may_be_written() else None

    def saw_write(self) -> bool:
        return self._look() != self._seen

    def is_over(self) -> bool:
        return self.held.borrower() is None and not self.saw_write()

    def forgive(self) -> None:
        self._seen = self._look()

    def warn_in_the_end(self) -> None:
        """For when no call is left that could raise."""
        lent = self.held.borrower()
        if lent is None:
            self._warn()
        else:
            weakref.finalize(lent, self._warn)

    def _warn(self) -> None:
        if self._process == os.getpid() and self.saw_write():
            warnings.warn(f"{self.complaint}; that is not stored", RuntimeWarning, stacklevel=1)
