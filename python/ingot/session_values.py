"""ONNX Runtime's OrtValue and IOBinding, over NumPy's arrays."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .errors import InputError, OptionError
from .tensors import BFLOAT16, Array, dtype_of, is_element_type, number_of


def type_name(dtype: np.dtype[Any]) -> str:
    """As ONNX writes a tensor's type."""
    element = {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)
    return f"tensor({element})"


def dtype_named(name: str) -> np.dtype[Any]:
    """The inverse of `type_name`."""
    element = name.removeprefix("tensor(").removesuffix(")")
    if element == "bfloat16":
        return dtype_of(BFLOAT16)
    return np.dtype("float32" if element == "float" else element)


class OrtValue:
    """A tensor in the host's memory, which it shares with the array that it was made from."""

    def __init__(self, array: Array) -> None:
        self._array = array

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: Array, /, device_type: str = "cpu", device_id: int = 0
    ) -> OrtValue:
        _require_host(device_type)
        return cls(np.asarray(numpy_obj, order="C"))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
    ) -> OrtValue:
        _require_host(device_type)
        return cls(np.zeros(shape, _dtype(element_type)))

    @classmethod
    def from_dlpack(cls, data: Any, /) -> OrtValue:
        return cls.ortvalue_from_numpy(np.from_dlpack(data))

    def numpy(self) -> Array:
        return self._array

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_type(self) -> str:
        return type_name(self._array.dtype)

    def element_type(self) -> int:
        return number_of(self._array.dtype)

    def data_ptr(self) -> int:
        return self._array.ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self._array.nbytes

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return True

    def is_tensor(self) -> bool:
        return True

    def is_sparse_tensor(self) -> bool:
        return False

    def is_tensor_sequence(self) -> bool:
        return False

    def update_inplace(self, data: Array | OrtValue) -> None:
        array = np.asarray(data)
        if (array.dtype, array.size) != (self._array.dtype, self._array.size):
            raise InputError(
                f"expected {self._array.size} elements of {self._array.dtype}, "
                f"got {array.size} of {array.dtype}"
            )
        self._array[...] = array.reshape(self._array.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)

    def __dlpack__(self, **keywords: Any) -> Any:
        return self._array.__dlpack__(**keywords)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()


@dataclass
class _GpuMemory:
    __cuda_array_interface__: dict[str, Any]


class IOBinding:
    """The inputs and the outputs for `run_with_iobinding`. Bound memory is used in place."""

    def __init__(self, session: object = None) -> None:
        self._inputs: dict[str, Any] = {}
        # None stands for a new array in each run.
        self._outputs: dict[str, Any] = {}
        self._results: list[Any] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: Array) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue.numpy()

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        self._inputs[name] = _memory(device_type, element_type, shape, buffer_ptr)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue.numpy()

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without `buffer_ptr`, the output is a new array on the host."""
        if buffer_ptr is None:
            self._outputs[name] = None
        elif element_type is None or shape is None:
            raise OptionError(f"output '{name}' has a buffer_ptr, so give element_type and shape")
        else:
            self._outputs[name] = _memory(device_type, element_type, shape, buffer_ptr)

    def get_outputs(self) -> list[OrtValue]:
        if any(isinstance(result, _GpuMemory) for result in self._results):
            raise OptionError("an output is bound to the GPU's memory; read it from its owner")
        return [OrtValue(result) for result in self._results]

    def copy_outputs_to_cpu(self) -> list[Array]:
        return [value.numpy().copy() for value in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results = []

    def synchronize_inputs(self) -> None:
        """Has nothing to do: a run waits for the default stream."""

    def synchronize_outputs(self) -> None:
        """Has nothing to do: a run returns when its outputs are written."""


def _require_host(device_type: str) -> None:
    if device_type != "cpu":
        raise OptionError(
            f"an OrtValue cannot be on '{device_type}'; pass a CuPy or PyTorch array to run, or "
            "its address to bind_input or bind_output"
        )


def _dtype(element_type: DTypeLike | int) -> np.dtype[Any]:
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    if not is_element_type(element_type):
        raise OptionError(f"Ingot has no tensors of ONNX's element type {element_type}")
    return dtype_of(element_type)


def _memory(
    device_type: str, element_type: DTypeLike | int, shape: Sequence[int], address: int
) -> Array | _GpuMemory:
    dtype, extents = _dtype(element_type), tuple(shape)
    size = math.prod(extents) * dtype.itemsize
    if min(extents, default=0) < 0 or (size and not address):
        raise OptionError(f"cannot bind the shape {list(extents)} at the address {address}")
    if device_type == "cuda":
        return _GpuMemory({"shape": extents, "typestr": dtype.str, "data": (address, False)})
    if device_type != "cpu":
        raise OptionError(f"device_type must be 'cpu' or 'cuda', but is '{device_type}'")
    buffer = (ctypes.c_char * size).from_address(address)
    return np.frombuffer(memoryview(buffer), dtype).reshape(extents)
