"""NumPy's arrays and PyTorch's tensors as the library's views, and back."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arguments import ORDERS, Order, Shape, by_axis, choose, integers, shape_of, text_of
from ._c import ffi, lib
from ._errors import UnsupportedError

Cells = NDArray[Any]

#: NumPy has no bfloat16, so this record of one field holds its bits.
bfloat16: np.dtype[Any] = np.dtype([("bfloat16", np.uint16)])

_DTYPES: dict[int, np.dtype[Any]] = {
    code: bfloat16 if code == lib.STOW_BF16 else np.dtype(text_of(lib.stow_dtype_name(code)))
    for code in range(lib.STOW_BOOL, lib.STOW_OPAQUE)
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}


def native(like: DTypeLike) -> np.dtype[Any]:
    dtype = np.dtype(like)
    if dtype.kind == "V":
        return bfloat16 if dtype.name == "bfloat16" else dtype  # that of ml_dtypes
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def c_dtype(dtype: np.dtype[Any]) -> dict[str, int]:
    """The members that views, forms and specs have for it."""
    code = _CODES.get(dtype)
    if code is None and (dtype.kind != "V" or dtype.hasobject):
        raise UnsupportedError(f"dtype {dtype} is neither a number nor a plain record")
    return {"dtype": lib.STOW_OPAQUE if code is None else code, "itemsize": dtype.itemsize}


def dtype_of(thing: Any) -> np.dtype[Any]:
    is_record = thing.dtype == lib.STOW_OPAQUE
    return np.dtype(f"V{thing.itemsize}") if is_record else _DTYPES[thing.dtype]


def form_members(shape: Shape, dtype: DTypeLike, order: Order) -> dict[str, Any]:
    extents = integers(shape)
    return {
        **c_dtype(native(dtype)),
        "ndim": len(extents),
        "shape": extents,
        "order": choose("order", order, ORDERS),
    }


def is_tensor(data: object) -> bool:
    return isinstance(data, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_cells(data: Any, dtype: DTypeLike | None = None) -> Cells:
    """Copies only if it must. `dtype` is for data that has none, such as a list."""
    if is_tensor(data):
        torch = sys.modules["torch"]
        data = data.detach().cpu().resolve_conj().resolve_neg()
        is_bfloat16 = data.dtype == torch.bfloat16
        data = data.view(torch.int16).numpy().view(bfloat16) if is_bfloat16 else data.numpy()
    if isinstance(data, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise UnsupportedError("the mask of a masked array would be lost; fill it first")
    cells = np.asarray(data, None if hasattr(data, "dtype") else dtype)
    wanted = native(cells.dtype)
    if wanted == bfloat16:
        cells = cells.view(bfloat16)
    return cells if cells.dtype == wanted and cells.flags.aligned else cells.astype(wanted)


def as_tensor(cells: Cells) -> Any:
    """With the same memory; or else the array, where PyTorch is missing or lacks the dtype."""
    try:
        import torch

        if cells.dtype == bfloat16:
            return torch.from_numpy(cells.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(cells)
    except (ImportError, TypeError):
        return cells


def address_of(cells: Cells) -> int:
    return int(cells.__array_interface__["data"][0])


def c_view(cells: Cells) -> Any:
    """The caller keeps `cells` alive."""
    members = {
        **c_dtype(cells.dtype),
        "data": ffi.cast("void *", address_of(cells)),
        "ndim": cells.ndim,
        "shape": by_axis(cells.shape),
        "strides": cells.strides,
    }
    return ffi.new("stow_view *", members)


def order_of(thing: Any) -> Order:
    return "F" if thing.order == lib.STOW_COLUMN_MAJOR else "C"


class _Base:
    """The base of an array, and so of its slices and tensors: it keeps the memory alive."""

    def __init__(self, interface: dict[str, Any], keeper: object) -> None:
        self.__array_interface__ = interface
        self.keeper = keeper


def cells_of(view: Any, keeper: object, writable: bool = True) -> Cells:
    """The view's memory, which must last as long as `keeper` does."""
    dtype, shape = dtype_of(view), shape_of(view)
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (int(ffi.cast("uintptr_t", view.data)), not writable),
        "typestr": dtype.str,
        "shape": shape,
        "strides": tuple(view.strides[0 : view.ndim]),
    }
    if dtype.names:
        interface["descr"] = dtype.descr
    return np.asarray(_Base(interface, keeper))
