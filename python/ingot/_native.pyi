from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from .devices import DeviceView

# Name, ONNX's number for the type, shape, and the names of the dimensions.
_Tensor: TypeAlias = tuple[str, int, tuple[int, ...], list[str]]
# An array with ONNX's number for its type, or memory on the GPU.
_Argument: TypeAlias = tuple[NDArray[Any], int] | DeviceView

version: str

@final
class Model:
    def __init__(self, path: bytes, threads: int, device: int, /) -> None: ...
    def run(
        self, inputs: list[_Argument], outputs: list[_Argument | np.dtype[Any]], /
    ) -> list[Any]: ...
    def profile(self) -> list[tuple[str, int, int]]: ...
    @property
    def descriptor(self) -> int: ...
    @property
    def gpu(self) -> str | None: ...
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
