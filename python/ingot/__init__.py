"""Compiles ONNX models to native libraries, and runs them.

>>> model = ingot.compile("m.onnx", dims={"batch": 1})
>>> (logits,) = model.run({"image": image})
>>> model.save("m.so")
>>> model = ingot.load("m.so", threads=2)
"""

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
