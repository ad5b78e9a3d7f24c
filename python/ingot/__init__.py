"""Compiles ONNX models to native libraries, and runs them.

>>> model = ingot.compile("m.onnx", dims={"batch": 1})
>>> (logits,) = model.run({"image": image})
>>> model.save("m.so")
>>> model = ingot.load("m.so", threads=2)
"""

import importlib
from types import ModuleType

from . import _native
from .compiler import compile
from .devices import DeviceArray
from .errors import (
    CompileError,
    CompileWarning,
    Error,
    InputError,
    LoadError,
    OptionError,
    RunError,
)
from .model import KernelProfile, Model, load
from .tensors import TensorInfo

__version__ = _native.version

__all__ = [
    "CompileError",
    "CompileWarning",
    "DeviceArray",
    "Error",
    "InputError",
    "KernelProfile",
    "LoadError",
    "Model",
    "OptionError",
    "RunError",
    "TensorInfo",
    "compile",
    "load",
]


def __getattr__(name: str) -> ModuleType:
    # It needs the onnx package, which loading and running do not.
    if name == "backend":
        return importlib.import_module(".backend", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
