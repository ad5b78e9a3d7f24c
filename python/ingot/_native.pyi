from collections.abc import Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

# Name, ONNX's number for the type, shape, and the names of the dimensions.
_Tensor: TypeAlias = tuple[str, int, tuple[int, ...], list[str]]

version: str

@final
class Model:
    def __init__(self, path: bytes, threads: int, /) -> None: ...
    def run(
        self,
        arrays: list[NDArray[Any]],
        types: Sequence[int],
        output_dtypes: list[np.dtype[Any]],
        /,
    ) -> list[NDArray[Any]]: ...
    def profile(self) -> list[tuple[str, int, int]]: ...
    @property
    def descriptor(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def header(self) -> str: ...
    @property
    def threads(self) -> int: ...
    @property
    def target(self) -> str: ...
    @property
    def inputs(self) -> list[_Tensor]: ...
    @property
    def outputs(self) -> list[_Tensor]: ...
