"""Arrays on a GPU, which CuPy, PyTorch, Numba and JAX describe by `__cuda_array_interface__`."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .tensors import TensorInfo, number_of


class DeviceArray(Protocol):
    """An array in a GPU's memory."""

    @property
    def __cuda_array_interface__(self) -> Mapping[str, Any]: ...


class DeviceView(NamedTuple):
    """What the native module needs of a DeviceArray."""

    address: int
    size: int
    shape: tuple[int, ...]
    type: int
    # Whose work must end before the data is used, or 0.
    stream: int
    # Keeps the memory alive.
    owner: object


def view_of(value: object, info: TensorInfo, writes: bool) -> DeviceView | None:
    """Reads `__cuda_array_interface__`, if the value has one."""
    interface = getattr(value, "__cuda_array_interface__", None)
    if interface is None:
        return None
    try:
        shape, typestr = tuple(map(operator.index, interface["shape"])), interface["typestr"]
        address, is_read_only = interface["data"]
    except KeyError as error:
        raise ValueError(f"its __cuda_array_interface__ lacks {error}") from None
    # NumPy has no code for bfloat16, so it goes by "<V2".
    dtype = info.dtype if np.dtype(typestr) == np.dtype(info.dtype.str) else np.dtype(typestr)
    if not dtype.isnative or not number_of(dtype):
        raise ValueError(f"it must be of {info.dtype}, but its type is '{typestr}'")
    if writes and is_read_only:
        raise ValueError("it is read-only")
    if interface.get("mask") is not None:
        raise ValueError("it has a mask")
    address, stream = operator.index(address or 0), operator.index(interface.get("stream") or 0)
    return dense_view(address, shape, interface.get("strides"), dtype, stream, value)


def dense_view(
    address: int,
    shape: tuple[int, ...],
    strides: Sequence[int] | None,
    dtype: np.dtype[Any],
    stream: int,
    owner: object,
) -> DeviceView:
    """Strides are in bytes."""
    size = math.prod(shape) * dtype.itemsize
    if size and strides is not None and not _is_dense(shape, strides, dtype.itemsize):
        raise ValueError("it is not dense and in C order; pass a contiguous copy")
    if not all(0 <= number < 2**63 for number in (address, size, stream, *shape)):
        raise ValueError("its address, shape or stream is out of range")
    return DeviceView(address, size, shape, number_of(dtype), stream, owner)


def _is_dense(shape: Sequence[int], strides: Sequence[int], step: int) -> bool:
    for extent, stride in zip(reversed(shape), reversed(strides), strict=True):
        if extent != 1 and stride != step:
            return False
        step *= extent
    return True
