"""Between NumPy's arrays and a model's tensors."""

import functools
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError, LoadError

Array: TypeAlias = NDArray[Any]

# IngotType, which numbers types as ONNX does.
_NAMES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
    16: "bfloat16",
}
_NUMBERS = {name: number for number, name in _NAMES.items()}


@dataclass(frozen=True)
class TensorInfo:
    """An input or an output. A dynamic dimension is its name, or None."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str | None, ...]

    def __str__(self) -> str:
        return f"'{self.name}': {self.dtype} {list(self.shape)}"


def describe(name: str, number: int, shape: tuple[int, ...], names: list[str]) -> TensorInfo:
    dimensions = (n if n >= 0 else label or None for n, label in zip(shape, names, strict=True))
    return TensorInfo(name, dtype_of(number), tuple(dimensions))


def is_element_type(number: int) -> bool:
    return number in _NAMES


def dtype_of(number: int) -> np.dtype[Any]:
    if _NAMES[number] != "bfloat16":
        return np.dtype(_NAMES[number])
    try:
        import ml_dtypes
    except ImportError as error:
        raise LoadError("the model uses bfloat16, which needs the ml_dtypes package") from error
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


@functools.cache
def number_of(dtype: np.dtype[Any]) -> int:
    """The IngotType, or 0 if there is none. A dtype's name is slow to get."""
    return _NUMBERS.get(dtype.name, 0)


def native_array(value: ArrayLike, info: TensorInfo) -> Array:
    """Returns `value` aligned and in native C order, copying it only if it is not."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"input '{info.name}' is not an array: {error}") from error
    if not number_of(array.dtype):
        found = array.dtype if isinstance(value, np.ndarray) else f"a {type(value).__name__}"
        raise InputError(f"input '{info.name}' must be an array of {info.dtype}, but is {found}")
    flags = array.flags
    if flags.c_contiguous and flags.aligned and array.dtype.isnative:
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")
