"""Views of the arrays that PyTorch, JAX, CuPy and others export by `__dlpack__`."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from . import _native
from .devices import DeviceView, dense_view
from .errors import LoadError
from .tensors import BFLOAT16, Array, dtype_of

# Kinds of device: the CPU's memory and CUDA's pinned memory; CUDA's own and managed memory.
_ON_HOST = (1, 3)
_ON_GPU = (2, 13)
# Every run waits for this stream, so the producer need only make it wait for the data.
_LEGACY_STREAM = 1
_READ_ONLY, _COPIED = 1, 2
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


class DlpackArray(Protocol):
    """An array that exports itself through DLPack."""

    # Producers differ in the keywords that they take.
    @property
    def __dlpack__(self) -> Callable[..., Any]: ...
    @property
    def __dlpack_device__(self) -> Callable[..., Any]: ...


class _Memory:
    """Shows memory to NumPy, whose array then keeps this, and so the capsule, alive."""

    def __init__(self, capsule: object, interface: dict[str, Any]) -> None:
        self.capsule = capsule
        self.__array_interface__ = interface


def view_of(value: DlpackArray, writes: bool) -> Array | DeviceView:
    """`np.from_dlpack` would refuse bfloat16 and GPUs."""
    # PyTorch negates some views lazily, and DLPack has no way to say so.
    if hasattr(value, "is_neg") and value.is_neg():
        raise ValueError("it is negated lazily; pass x.resolve_neg()")
    capsule = _export(value, writes)
    address, shape, steps, element, device, flags = _native.read_dlpack(capsule)
    dtype = _dtype(*element)
    strides = None if steps is None else tuple([step * dtype.itemsize for step in steps])
    if writes and flags & (_READ_ONLY | _COPIED):
        raise ValueError("it is read-only" if flags & _READ_ONLY else "it exports only a copy")
    if device in _ON_GPU:
        return dense_view(address, shape, strides, dtype, 0, capsule)
    if device not in _ON_HOST:
        raise ValueError(f"it is on neither the CPU nor a CUDA GPU, but on DLPack device {device}")
    if 0 in shape:
        return np.empty(shape, dtype)
    if not address:
        raise ValueError("its data is null")
    interface = {
        "version": 3,
        "data": (address, not writes),
        "shape": shape,
        "strides": strides,
        "typestr": dtype.str,
    }
    return np.asarray(_Memory(capsule, interface)).view(dtype)


def _export(value: DlpackArray, writes: bool) -> object:
    stream = {"stream": _LEGACY_STREAM} if value.__dlpack_device__()[0] in _ON_GPU else {}
    try:
        return value.__dlpack__(**stream, max_version=(1, 0), copy=False if writes else None)
    except TypeError:
        # It is from before version 1.
        return value.__dlpack__(**stream)


@functools.cache
def _dtype(code: int, bits: int, lanes: int) -> np.dtype[Any]:
    name = f"{_KINDS[code]}{bits}" if code in _KINDS and lanes == 1 else ""
    if name == "bool8":
        return np.dtype(bool)
    try:
        return dtype_of(BFLOAT16) if name == "bfloat16" else np.dtype(name)
    except (LoadError, TypeError):
        found = name or f"DLPack's type {code}, with {bits} bits and {lanes} lanes"
        raise ValueError(f"its elements are {found}, which the model does not take") from None
