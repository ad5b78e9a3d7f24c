"""From PyTorch's graphs and tensors to ONNX models and NumPy arrays."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx_ir
import torch
from torch._guards import detect_fake_mode
from torch.export import graph_signature as signatures

from . import compiler
from .errors import CompileError
from .model import Model
from .tensors import Array, TensorInfo

aten = torch.ops.aten


class ExportedGraph:
    """A pure ATen graph in ONNX, with its weights still inputs.

    Make it while Dynamo compiles, so that Dynamo guards what the exporter assumes of sizes.
    """

    def __init__(self, module: torch.fx.GraphModule) -> None:
        if op := _random_op(module):
            raise CompileError(f"{op} draws random numbers; for inference, call model.eval()")
        for node in module.graph.nodes:
            if node.target in (aten.as_strided.default, aten.as_strided_scatter.default):
                raise CompileError(f"{node.target} depends on where elements lie in memory")
        self._constants = _lift_constants(module)
        names = [node.name for node in module.graph.find_nodes(op="placeholder")]
        with _quiet():
            self._model = torch.onnx.export(_program(module), dynamo=True, verbose=False).model
        for value, name in zip(self._model.graph.inputs, names, strict=True):
            value.name = name

    def compile(self, weights: Mapping[str, torch.Tensor], keywords: Mapping[str, Any]) -> Model:
        """Compiles with those inputs as constants."""
        model = self._model.clone()
        weights = {**weights, **self._constants}
        for value in list(model.graph.inputs):
            if value.name in weights:
                model.graph.inputs.remove(value)
                value.const_value = onnx_ir.tensor(view_of(weights[value.name]), name=value.name)
                model.graph.register_initializer(value)
        with tempfile.TemporaryDirectory(prefix="ingot-") as folder:
            path = Path(folder) / "graph.onnx"
            onnx_ir.save(model, path, external_data="graph.data")
            try:
                return compiler.compile(path, **keywords)
            except CompileError as error:
                raise CompileError(str(error).replace(f"{path}: ", "")) from None


def _random_op(module: torch.fx.GraphModule) -> Any:
    """The first op that uses PyTorch's generator, if any does."""
    for part in module.modules():
        for node in part.graph.nodes if isinstance(part, torch.fx.GraphModule) else ():
            if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
                # Attention has the tag even with its dropout off.
                names = [argument.name for argument in node.target._schema.arguments]
                given = dict(zip(names, node.args, strict=False)) | node.kwargs
                if "dropout_p" not in names or given.get("dropout_p", 0) != 0:
                    return node.target
    return None


def view_of(tensor: torch.Tensor) -> Array:
    """Shares a tensor's memory. `Tensor.numpy` would also forbid resizing it for ever."""
    tensor = tensor.detach()
    if tensor.dtype == torch.bfloat16:
        array: Array = np.from_dlpack(tensor.view(torch.int16)).view(ml_dtypes.bfloat16)
        return array
    return np.from_dlpack(tensor.resolve_neg())


def to_array(value: Any, info: TensorInfo) -> Array:
    if isinstance(value, torch.Tensor):
        return view_of(value)
    return np.full([1] * len(info.shape), value, info.dtype)


def to_tensor(array: Array) -> torch.Tensor:
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _lift_constants(module: torch.fx.GraphModule) -> dict[str, torch.Tensor]:
    """Makes inputs of the tensors that a graph holds, and gives their values."""
    graph = module.graph
    constants: dict[str, torch.Tensor] = {}
    for node in graph.find_nodes(op="get_attr"):
        if isinstance(value := getattr(module, node.target), torch.Tensor):
            with graph.inserting_before(next(iter(graph.nodes))):
                lifted = graph.placeholder(f"input_constant_{len(constants)}")
            lifted.meta["val"] = detect_fake_mode().from_tensor(value, static_shapes=True)
            constants[lifted.name] = value
            node.replace_all_uses_with(lifted)
            graph.erase_node(node)
    module.recompile()
    return constants


def _program(module: torch.fx.GraphModule) -> torch.export.ExportedProgram:
    """Wraps a graph as it is. `torch.export.export` would trace it again, with new symbols."""

    def argument(node: torch.fx.Node) -> Any:
        if isinstance(node.meta["val"], torch.SymInt):
            return signatures.SymIntArgument(node.name)
        if isinstance(node.meta["val"], torch.SymFloat):
            return signatures.SymFloatArgument(node.name)
        return signatures.TensorArgument(node.name)

    inputs = module.graph.find_nodes(op="placeholder")
    outputs = module.graph.output_node().args[0]
    signature = signatures.ExportGraphSignature(
        [
            signatures.InputSpec(signatures.InputKind.USER_INPUT, argument(node), None)
            for node in inputs
        ],
        [
            signatures.OutputSpec(signatures.OutputKind.USER_OUTPUT, argument(node), None)
            for node in outputs
        ],
    )
    structure = torch.utils._pytree.tree_structure
    call = torch.export.ModuleCallSignature(
        [], [], structure((tuple(inputs), {})), structure(tuple(outputs))
    )
    return torch.export.ExportedProgram(
        module, module.graph, signature, {}, {}, [torch.export.ModuleCallEntry("", call)]
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides the exporter's advice, which is for those who call it themselves."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
