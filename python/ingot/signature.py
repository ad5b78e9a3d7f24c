"""The slow path of a run: adapts what is not a dict of plain NumPy arrays, or says why not."""

import difflib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from . import devices, dlpack
from .devices import DeviceView
from .errors import InputError
from .tensors import Array, TensorInfo, number_of

# An array with ONNX's number for its type, or memory on the GPU.
Argument: TypeAlias = tuple[Array, int] | DeviceView

# What libraries raise for an array that they cannot export.
_REFUSALS = (AttributeError, BufferError, RuntimeError, TypeError, ValueError)


class Signature:
    """A model's inputs and outputs. The native module calls the public methods."""

    def __init__(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        self._inputs, self._outputs = tuple(inputs), tuple(outputs)
        self._input_names = {info.name for info in inputs}

    def order_inputs(self, given: object) -> list[object]:
        if not isinstance(given, Mapping):
            raise self._refusal(f"expected a dict of arrays by name, got {type(given).__name__}")
        if given.keys() != self._input_names:
            raise self._refusal(self._compare_names(given))
        return [given[info.name] for info in self._inputs]

    def check_outputs(self, given: object) -> dict[str, object]:
        if not isinstance(given, Mapping):
            raise InputError(f"outputs must be a dict of arrays, but is a {type(given).__name__}")
        if unknown := given.keys() - {info.name for info in self._outputs}:
            names = ", ".join(sorted(map(repr, unknown)))
            known = "".join(f"\n  {info}" for info in self._outputs)
            raise InputError(f"there is no output {names}; the model gives{known}")
        return dict(given)

    def adapt_input(self, position: int, value: object) -> Argument:
        """Copies only what is not aligned and in native C order."""
        info = self._inputs[position]
        view = _view_of(value, info, "input")
        if isinstance(view, DeviceView):
            return view
        try:
            array = np.asarray(value) if view is None else view
        except _REFUSALS as error:
            raise InputError(f"input {info.name!r} is not an array: {error}") from error
        if not (number := number_of(array.dtype)):
            found = f"a {type(value).__name__}" if view is None else array.dtype
            raise InputError(
                f"input {info.name!r} must be an array of {info.dtype}, but is {found}"
            )
        flags = array.flags
        if flags.c_contiguous and flags.aligned and array.dtype.isnative:
            return array, number
        return array.astype(array.dtype.newbyteorder("="), order="C"), number

    def adapt_output(self, position: int, value: object) -> Argument:
        info = self._outputs[position]
        view = _view_of(value, info, "output")
        if isinstance(view, DeviceView):
            return view
        if view is None or not (view.flags.carray and view.dtype.isnative):
            raise InputError(
                f"output {info.name!r} must be an array on the GPU, or an array that is "
                "writable, aligned and in native C order"
            )
        return view, number_of(view.dtype)

    def _compare_names(self, given: Mapping[str, object]) -> str:
        missing = [info.name for info in self._inputs if info.name not in given]
        problems = []
        for name in given:
            if name not in self._input_names:
                close = difflib.get_close_matches(str(name), missing, n=1)
                hint = f" (did you mean {close[0]!r}?)" if close else ""
                problems.append(f"there is no input {name!r}{hint}")
        return "; ".join(problems + [f"input {name!r} is missing" for name in missing])

    def _refusal(self, problem: str) -> InputError:
        expected = "".join(f"\n  {info}" for info in self._inputs) or " no inputs"
        return InputError(f"{problem}; the model takes{expected}")


def _view_of(value: Any, info: TensorInfo, role: str) -> Array | DeviceView | None:
    """The memory of an "input" or an "output", or None if the value exports none."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value) if role == "input" or isinstance(value, np.ndarray) else None
    try:
        if hasattr(value, "__dlpack__"):
            return _view_by_dlpack(value, info, writes=role == "output")
        return devices.view_of(value, info, writes=role == "output") or _view_of_buffer(value, info)
    except _REFUSALS as error:
        raise InputError(f"{role} {info.name!r} cannot be used: {error}") from error


def _view_by_dlpack(value: Any, info: TensorInfo, writes: bool) -> Array | DeviceView:
    """DLPack goes first, since only it has bfloat16 and PyTorch's current stream."""
    try:
        return dlpack.view_of(value, writes)
    except _REFUSALS:
        # Some arrays have another way, such as one that is spread over several devices.
        with suppress(*_REFUSALS):
            if view := devices.view_of(value, info, writes):
                return view
            if not writes and hasattr(value, "__array__"):
                return np.asarray(value)
        raise


def _view_of_buffer(value: Any, info: TensorInfo) -> Array | None:
    try:
        buffer = memoryview(value)
    except TypeError:
        return None
    if buffer.format == "B" and buffer.ndim == 1 and info.dtype != np.uint8:
        buffer.release()
        raise ValueError(
            f"it holds plain bytes; give them a type and a shape with "
            f"np.frombuffer(x, '{info.dtype}').reshape(...), which copies nothing"
        )
    return np.asarray(buffer)
