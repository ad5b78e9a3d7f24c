"""Between NumPy's arrays and a model's tensors."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from .errors import LoadError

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
BFLOAT16 = _NUMBERS["bfloat16"]


@dataclass(frozen=True)
class TensorInfo:
    """An input or an output. A dynamic dimension is its name, or None."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str | None, ...]

    def __str__(self) -> str:
        return f"{self.name!r}: {self.dtype} {list(self.shape)}"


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


def allocator_of(dtype: np.dtype[Any]) -> Callable[[tuple[int, ...], np.dtype[Any]], Array]:
    """What the native module makes results with."""
    return Bfloat16Array if dtype.name == "bfloat16" else np.empty


class Bfloat16Array(np.ndarray[Any, np.dtype[Any]]):
    """A result that exports bfloat16 through DLPack, which NumPy's own arrays refuse to."""

    def __dlpack__(self, /, **keywords: Any) -> Any:
        if self.dtype.name != "bfloat16":
            return super().__dlpack__(**keywords)
        capsule = self.view(np.uint16, np.ndarray).__dlpack__(**keywords)
        _native.mark_bfloat16(capsule)
        return capsule

    def __array_wrap__(
        self, array: Any, context: Any = None, return_scalar: bool = False, /
    ) -> Any:
        """Arithmetic gives plain arrays and scalars."""
        return array[()] if return_scalar else array
