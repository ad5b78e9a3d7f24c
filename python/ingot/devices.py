"""Arrays on a GPU, which CuPy, PyTorch, Numba and JAX describe by `__cuda_array_interface__`."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .errors import InputError
from .tensors import TensorInfo, number_of


class DeviceArray(Protocol):
    """An array in a GPU's memory."""

    @property
    def __cuda_array_interface__(self) -> Mapping[str, Any]: ...


class DeviceView(NamedTuple):
    """What the native module needs of a DeviceArray. It does not keep the array alive."""

    address: int
    size: int
    shape: tuple[int, ...]
    type: int
    # Whose work must end before the data is used, or 0.
    stream: int


def view_of(value: object, info: TensorInfo, role: str) -> DeviceView | None:
    """Describes an "input" or an "output" that is on a GPU, or returns None."""
    if type(value) is np.ndarray:
        return None
    try:
        interface = getattr(value, "__cuda_array_interface__", None)
        return None if interface is None else _read(interface, info, writes=role == "output")
    except KeyError as error:
        problem = f"its __cuda_array_interface__ lacks {error}"
    except (RuntimeError, TypeError, ValueError) as error:
        problem = str(error)
    raise InputError(f"{role} '{info.name}' cannot be used on the GPU: {problem}")


def _read(interface: Mapping[str, Any], info: TensorInfo, writes: bool) -> DeviceView:
    shape = tuple(map(operator.index, interface["shape"]))
    # NumPy has no code for bfloat16, so it goes by "<V2".
    typestr = interface["typestr"]
    dtype = info.dtype if np.dtype(typestr) == np.dtype(info.dtype.str) else np.dtype(typestr)
    if not dtype.isnative or not number_of(dtype):
        raise ValueError(f"it must be of {info.dtype}, but its type is '{typestr}'")
    address, is_read_only = interface["data"]
    if writes and is_read_only:
        raise ValueError("it is read-only")
    if interface.get("mask") is not None:
        raise ValueError("it has a mask")
    size = math.prod(shape) * dtype.itemsize
    strides = interface.get("strides")
    if size and strides is not None and not _is_dense(shape, strides, dtype.itemsize):
        raise ValueError("it is not dense and in C order; pass a contiguous copy")
    address, stream = operator.index(address or 0), operator.index(interface.get("stream") or 0)
    if not all(0 <= number < 2**63 for number in (address, size, stream, *shape)):
        raise ValueError("its address, shape or stream is out of range")
    return DeviceView(address, size, shape, number_of(dtype), stream)


def _is_dense(shape: Sequence[int], strides: Sequence[int], step: int) -> bool:
    for extent, stride in zip(reversed(shape), reversed(strides), strict=True):
        if extent != 1 and stride != step:
            return False
        step *= extent
    return True
