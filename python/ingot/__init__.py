"""Compiles ONNX models to native libraries, and runs them.

>>> model = ingot.compile("m.onnx", dims={"batch": 1})
>>> (logits,) = model.run({"image": image})
>>> model.save("m.so")
>>> model = ingot.load("m.so", threads=2)

`import ingot as ort` also stands in for ONNX Runtime: see `InferenceSession`.
"""

import importlib
from types import ModuleType

from . import _native
from .cache import clear_cache
from .compiler import compile
from .devices import DeviceArray
from .errors import (
    CacheWarning,
    CompileError,
    CompileWarning,
    Error,
    InputError,
    InternalError,
    LoadError,
    OptionError,
    RunError,
)
from .model import KernelProfile, Model, load
from .session import InferenceSession
from .session_metadata import ModelMetadata, NodeArg
from .session_options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_device,
    set_default_logger_severity,
    set_default_logger_verbosity,
)
from .session_values import IOBinding, OrtValue
from .tensors import TensorInfo

__version__ = _native.version

__all__ = [
    "CacheWarning",
    "CompileError",
    "CompileWarning",
    "DeviceArray",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "InputError",
    "InternalError",
    "KernelProfile",
    "LoadError",
    "Model",
    "ModelMetadata",
    "NodeArg",
    "OptionError",
    "OrtValue",
    "RunError",
    "RunOptions",
    "SessionOptions",
    "TensorInfo",
    "clear_cache",
    "compile",
    "disable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "load",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
]


def __getattr__(name: str) -> ModuleType:
    # It needs the onnx package, which loading and running do not.
    if name == "backend":
        return importlib.import_module(".backend", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
