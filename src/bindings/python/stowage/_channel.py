"""Channels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import (
    Order,
    Path,
    Shape,
    c_text,
    choose,
    for_each_axis,
    integers,
    result,
    shape_of,
    text_of,
)
from ._c import ffi, lib
from ._errors import ArgumentError, ClosedError, ConflictError, NotFoundError, StateError, check
from ._guard import in_slices, then_mend
from ._pack import Pack
from ._segment import Place, Segment, c_name, remove_segment, use_all
from ._views import Cells, as_cells, c_view, dtype_of, form_members

End = Literal["sender", "receiver"]

ENDS = {"sender": lib.STOW_SENDER, "receiver": lib.STOW_RECEIVER}


class Channel(Segment):
    """One end of a stream of arrays, or of packs, from one process to another.

    A pickled end is unpickled as the other end. A timeout is in seconds, and None is for ever.
    """

    _THING = "channel"
    _end: End
    _spec: Any

    @classmethod
    def create(
        cls,
        name: str | None = None,
        *,
        end: End,
        shape: Shape | None = None,
        dtype: DTypeLike = float,
        order: Order = "C",
        carries_packs: bool = False,
        slots: int = 8,
        directory: Path | None = None,
        space: str | None = None,
    ) -> Channel:
        """For arrays of `dtype` that are no larger than `shape` on any axis, or else for packs."""
        if shape is None and not carries_packs:
            raise ArgumentError("a channel needs a shape, unless it carries packs")
        largest = {} if shape is None else form_members(shape, dtype, order)
        members = {"largest": largest, "carries_packs": carries_packs, "slots": slots}
        self, spec = cls._blank(Place(directory, space)), ffi.new("stow_channel_spec *", members)
        leading = [c_name(name), choose("end", end, ENDS)]
        check(lib.stow_channel_create(*leading, spec, self._place.options(), self._cell))
        return self._opened(end)

    @classmethod
    def attach(
        cls,
        name: str,
        *,
        end: End,
        timeout: float | None = 0,
        directory: Path | None = None,
        space: str | None = None,
    ) -> Channel:
        """Takes the end that the creator has left, which can be taken only once."""
        self = cls._blank(Place(directory, space))
        self._attach(lib.stow_channel_attach, [c_text(name), choose("end", end, ENDS)], timeout)
        return self._opened(end)

    def _opened(self, end: End) -> Channel:
        self._name, self._end = text_of(lib.stow_channel_name(self._cell[0])), end
        self._spec = ffi.new("stow_channel_spec *", lib.stow_channel_spec_of(self._cell[0])[0])
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        self._pointer()
        other = "receiver" if self._end == "sender" else "sender"
        return _take_end, (self._name, other, self._attaching_options())

    @property
    def end(self) -> End:
        """Which end this is."""
        return self._end

    @property
    def shape(self) -> tuple[int, ...] | None:
        """That of the largest message, or None if it carries packs."""
        return None if self._spec.carries_packs else shape_of(self._spec.largest)

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """That of the messages, or None if it carries packs."""
        return None if self._spec.carries_packs else dtype_of(self._spec.largest)

    def _when_ready(self, attempt: Callable[[Any], int], timeout: float | None) -> None:
        """The waiting is apart from the attempt, so that Ctrl-C meanwhile moves no message."""

        def turn(channel: Any, seconds: float) -> None:
            status = attempt(channel)
            if status == lib.STOW_ERR_TIMEOUT and seconds > 0:
                lib.stow_channel_wait(1, [channel], seconds, ffi.new("int *"))
                status = attempt(channel)
            check(status)

        in_slices(lambda seconds: self._use(lambda channel: turn(channel, seconds)), timeout)

    def send(
        self,
        message: ArrayLike | Mapping[str, Sequence[ArrayLike]],
        timeout: float | None = None,
    ) -> None:
        """Copies an array into the next slot, or hands over a pack. A mapping becomes a pack."""
        if isinstance(message, Pack):
            self._send_pack(message, timeout)
        elif isinstance(message, Mapping):
            with Pack.create(data=message, **self._attaching_options()) as pack:
                self._send_pack(pack, timeout)
        else:
            cells = as_cells(message, self.dtype)
            view = c_view(cells)
            self._when_ready(lambda channel: lib.stow_channel_send(channel, view, 0), timeout)

    def _send_pack(self, pack: Pack, timeout: float | None) -> None:
        def attempt(channel: Any) -> int:
            return int(pack._use(lambda own: lib.stow_channel_send_pack(channel, own, 0)))

        self._when_ready(attempt, timeout)
        pack._awaits_taker = False

    def receive(self, timeout: float | None = None) -> Any:
        """A copy of the next array, or the next Pack. After the last it raises ClosedError."""
        if not self._spec.carries_packs:
            view = ffi.new("stow_view *")
            return then_mend(
                lambda: self._begin_receiving(view, timeout).copy("K"),
                lambda: self._give_back(view, lib.stow_channel_receive_end),
            )
        pack = Pack._blank(self._place)
        self._when_ready(lambda own: lib.stow_channel_receive_pack(own, 0, pack._cell), timeout)
        return pack._opened()

    def __iter__(self) -> Iterator[Any]:
        """Receives until the sender has closed."""
        with suppress(ClosedError):
            while True:
                yield self.receive()

    @contextmanager
    def sending(self, shape: Shape | None = None, timeout: float | None = None) -> Iterator[Cells]:
        """Lends the next slot, by default whole, to be filled in a `with` block. The end of the
        block sends it, unless there was an exception."""
        extents, view = ffi.NULL, ffi.new("stow_view *")
        if shape is not None:
            extents = for_each_axis("the shape", integers(shape), self._spec.largest.ndim)
        with self._lending(view, lib.stow_channel_send_cancel) as slots:
            self._when_ready(lambda c: lib.stow_channel_send_begin(c, extents, 0, view), timeout)
            slots.append(self._use(lambda _: self._cells(view)))
            yield slots[0]
            self._use(lambda channel: check(lib.stow_channel_send_end(channel)))
            view.dtype = lib.STOW_NO_DTYPE

    @contextmanager
    def receiving(self, timeout: float | None = None) -> Iterator[Cells]:
        """Lends the next message for a `with` block. Afterwards its memory holds later ones."""
        view = ffi.new("stow_view *")
        with self._lending(view, lib.stow_channel_receive_end) as slots:
            slots.append(self._begin_receiving(view, timeout))
            yield slots[0]

    def _begin_receiving(self, view: Any, timeout: float | None) -> Cells:
        self._when_ready(lambda own: lib.stow_channel_receive_begin(own, 0, view), timeout)
        return self._use(lambda _: self._cells(view))

    def _give_back(self, view: Any, ending: Any) -> None:
        """A view has a dtype for as long as its slot is borrowed."""
        if view.dtype:
            with suppress(StateError):  # closing has ended it, or a call that Ctrl-C cut short
                self._use(lambda channel: check(ending(channel)))
            view.dtype = lib.STOW_NO_DTYPE

    @contextmanager
    def _lending(self, view: Any, ending: Any) -> Iterator[list[Cells]]:
        """then_mend(), for a block."""
        slots: list[Cells] = []
        try:
            try:
                yield slots
            finally:
                for slot in slots:
                    slot.flags.writeable = False
                self._give_back(view, ending)
        except BaseException:
            self._give_back(view, ending)
            raise

    @staticmethod
    def wait(channels: Iterable[Channel], timeout: float | None = None) -> Channel:
        """One of up to 128 ends on which the next call will not wait. Ready ones take turns."""
        listed = list(channels)

        def attempt(seconds: float) -> Any:
            wait = lib.stow_channel_wait
            return use_all(listed, lambda ends: result("int", wait, len(ends), ends, seconds))

        return listed[int(in_slices(attempt, timeout))]


def _take_end(name: str, end: End, place: dict[str, Any]) -> Channel:
    try:
        return Channel.attach(name, end=end, **place)
    except ConflictError:
        with suppress(NotFoundError):
            remove_segment(name, **place)  # or it would wait for this attach for ever
        raise
