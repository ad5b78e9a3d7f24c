"""ONNX's backend interface, over real artifacts. The module itself is the backend.

>>> (y,) = ingot.backend.prepare(model).run([x])
>>> globals().update(onnx.backend.test.BackendTest(ingot.backend, __name__).test_cases)
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, NodeProto, helper
from onnx.backend.base import Backend, BackendRep, namedtupledict

from .compiler import compile, knows_operators
from .errors import InputError, OptionError
from .gpus import cuda_target
from .model import Model
from .specialize import Specializer
from .tensors import Array, is_element_type


class PreparedModel(BackendRep):
    """A model that is compiled, or that will be when a run gives what the compiler needs.

    Attributes:
        bound: The inputs that are compiled in as constants, because a rank or axes depend on them.
        fixes_shapes: Whether the inputs' shapes are compiled in, although the model left them open.
        compiled: The artifact of the last run, or of every run if neither of those applies.
    """

    def __init__(self, model: ModelProto, options: Mapping[str, Any]) -> None:
        defaults = {tensor.name for tensor in model.graph.initializer}
        self._names = [x.name for x in model.graph.input if x.name not in defaults]
        self._results = namedtupledict("Outputs", [y.name for y in model.graph.output])
        self._specializer = Specializer(
            functools.partial(compile, model),
            options,
            self._names,
            keep=1,
            bindable=functools.partial(_deciding, model, model.graph),
        )
        self.compiled: Model | None = self._specializer.general

    @property
    def bound(self) -> list[str]:
        return self._specializer.bound

    @property
    def fixes_shapes(self) -> bool:
        return self._specializer.fixes_shapes

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes arrays by name, or in the order of the inputs that have no initializer."""
        feeds = self._by_name(inputs)
        self.compiled = compiled = self._specializer.model_for(feeds)
        rest = {name: x for name, x in feeds.items() if name not in self.bound}
        return self._results(*compiled.run(rest, **kwargs))

    def _by_name(self, inputs: Any) -> dict[str, Array]:
        if isinstance(inputs, np.ndarray | np.generic):
            inputs = [inputs]
        if not isinstance(inputs, Mapping):
            if len(inputs) != len(self._names):
                raise InputError(f"got {len(inputs)} arrays, but the model takes {self._names}")
            inputs = dict(zip(self._names, inputs, strict=True))
        if missing := [name for name in self._names if name not in inputs]:
            raise InputError(f"input '{missing[0]}' is missing; the model takes {self._names}")
        return {name: np.asarray(value) for name, value in inputs.items()}


def _subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    return (attribute.g for attribute in node.attribute if attribute.HasField("g"))


def _reads(node: NodeProto) -> set[str]:
    inner = (_reads(each) for graph in _subgraphs(node) for each in graph.node)
    return set(node.input).union(*inner)


def _deciding(model: ModelProto, graph: GraphProto | onnx.FunctionProto) -> set[str]:
    """The names in a graph from whose values axes, or the branch that gives a rank, follow."""
    functions = {(f.domain, f.name, f.overload): f for f in model.functions if f != graph}
    names: set[str] = set()
    for node in graph.node:
        if function := functions.get((node.domain, node.op_type, node.overload)):
            inner = _deciding(model, function)
            names |= {x for x, to in zip(node.input, function.input, strict=False) if to in inner}
        elif node.op_type == "If":
            names.update(node.input)
        elif onnx.defs.has(node.op_type):
            formals = (each.name for each in onnx.defs.get_schema(node.op_type).inputs)
            names |= {
                x for x, to in zip(node.input, formals, strict=False) if to in ("axes", "axis")
            }
        for subgraph in _subgraphs(node):
            names |= _deciding(model, subgraph)
    for node in reversed(graph.node):
        if names.intersection(node.output) and node.op_type not in ("Shape", "Size"):
            names |= _reads(node)
    return names


def _options_for(device: str) -> dict[str, Any] | None:
    kind, _, number = device.partition(":")
    if kind == "CPU":
        return {}
    if kind == "CUDA" and (number or "0").isdecimal():
        ordinal = int(number or 0)
        if target := cuda_target(ordinal):
            return {"target": target, "device": ordinal}
    return None


class IngotBackend(Backend):
    """A device is "CPU", "CUDA" or "CUDA:1". Keywords go to `ingot.compile`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return _options_for(device) is not None

    @classmethod
    def is_compatible(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        """Whether Ingot has the model's operators and the types of its inputs and outputs."""
        types = [value.type for value in [*model.graph.input, *model.graph.output]]
        declared = [each for each in types if each.WhichOneof("value")]
        return (
            cls.supports_device(device)
            and all(is_element_type(each.tensor_type.elem_type) for each in declared)
            and knows_operators(model, kwargs.get("plugins", ()))
        )

    @classmethod
    def prepare(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> PreparedModel:
        options = _options_for(device)
        if options is None:
            raise OptionError(
                f"there is no device '{device}'; give 'CPU', or 'CUDA' for a GPU of sm_75 or later"
            )
        # ONNX's runner hands a test's tolerances on.
        given = {key: value for key, value in kwargs.items() if key not in ("rtol", "atol")}
        return PreparedModel(model, options | given)

    @classmethod
    def run_node(
        cls,
        node: NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node, at `opset_version` or else the latest. `outputs_info` is not needed."""
        names = [name for name in node.input if name]
        if not isinstance(inputs, Mapping):
            if len(inputs) != len(names):
                raise InputError(f"got {len(inputs)} arrays, but the node takes {names}")
            inputs = dict(zip(names, inputs, strict=True))
        feeds = {name: np.asarray(value) for name, value in inputs.items()}
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        latest = onnx.defs.onnx_opset_version() if node.domain in ("", "ai.onnx") else 1
        model = helper.make_model(
            helper.make_graph([node], "node", declared, outputs),
            opset_imports=[helper.make_opsetid(node.domain, kwargs.pop("opset_version", latest))],
        )
        return cls.run_model(model, feeds, device, **kwargs)


is_compatible = IngotBackend.is_compatible
prepare = IngotBackend.prepare
run_model = IngotBackend.run_model
run_node = IngotBackend.run_node
supports_device = IngotBackend.supports_device
