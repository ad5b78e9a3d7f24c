"""The backend of `torch.compile(model, backend="ingot")`.

AOTAutograd turns each of Dynamo's graphs into pure ATen ops, and itself applies the mutations
of inputs, rebuilds the outputs that alias them, and connects gradients. That graph is split
(torch_split), exported once (torch_export), and compiled for each set of weights (torch_weights).
"""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.exc import RestartAnalysis
from torch._functorch import config as autograd_config
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._guards import TracingContext

from . import compiler
from .errors import (
    CompileError,
    CompileWarning,
    Error,
    InputError,
    InternalError,
    OptionError,
    RunError,
)
from .model import Model
from .torch_decompositions import DECOMPOSITIONS
from .torch_export import ExportedGraph, to_array, to_tensor
from .torch_split import Split
from .torch_weights import FrozenModels

# These describe a model's inputs, which here are PyTorch's to decide.
_NOT_OPTIONS = {"model", "dims", "shapes", "bind", "io_layout"}


class FallbackWarning(CompileWarning):
    """A graph runs in PyTorch instead of Ingot."""


@dataclass(frozen=True)
class _Options:
    fallback: bool
    freeze: bool
    keywords: dict[str, Any]

    @staticmethod
    def parse(given: Mapping[str, Any]) -> "_Options":
        keywords = {"threads": torch.get_num_threads(), "cache": True, **given}
        known = inspect.signature(compiler.compile).parameters.keys() - _NOT_OPTIONS
        known |= {"fallback", "freeze"}
        if unknown := sorted(map(repr, keywords.keys() - known)):
            raise OptionError(
                f"there is no option {', '.join(unknown)}; there are {', '.join(sorted(known))}"
            )
        return _Options(keywords.pop("fallback", True), keywords.pop("freeze", True), keywords)

    def fall_back(self, error: Exception) -> None:
        """Says why PyTorch takes over, or raises if it may not."""
        if isinstance(error, Error):
            cause = str(error)
        else:
            # The exporter wraps the cause in pages of advice.
            root: BaseException = error
            while root.__cause__ is not None:
                root = root.__cause__
            cause = f"{type(root).__name__}: " + str(root).strip().partition("\n")[0]
        if not self.fallback:
            raise CompileError(f"Ingot cannot run this graph: {cause}") from error
        warnings.warn(f"this graph runs in PyTorch, not Ingot: {cause}", FallbackWarning, 2)


def compile_graph(
    graph_module: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    **_: Any,
) -> Callable[..., Any]:
    """Gives a function that computes one of Dynamo's graphs.

    `options` holds keywords of `ingot.compile`, with the cache on by default, and:
        fallback: False raises where a graph would otherwise run in PyTorch.
        freeze: False reads parameters and buffers in each run, instead of packing them once.
    Other keywords of `torch.compile`, such as `mode`, have no effect.
    """
    settings = _Options.parse(options or {})
    backend = aot_autograd(
        inference_compiler=lambda graph, _: _Forward(graph, settings),
        fw_compiler=lambda graph, _: _repeatable_forward(graph, settings),
        bw_compiler=lambda graph, _: _in_pytorch(graph),
        partition_fn=_save_only_inputs,
        decompositions=DECOMPOSITIONS,
    )
    compiled: Callable[..., Any]
    try:
        compiled = backend(graph_module, example_inputs)
    except RestartAnalysis:
        raise
    except Exception as error:
        settings.fall_back(error)
        compiled = graph_module.forward
    return compiled


def _in_pytorch(graph: torch.fx.GraphModule) -> Callable[..., Any]:
    def run(arguments: list[Any]) -> Any:
        return graph(*arguments)

    run._boxed_call = True  # type: ignore[attr-defined]
    return run


def _save_only_inputs(joint: torch.fx.GraphModule, *args: Any, **keywords: Any) -> Any:
    """Makes the backward pass repeat the forward one, which so stays as fast as under no_grad."""
    with autograd_config.patch(activation_memory_budget=0):
        return min_cut_rematerialization_partition(joint, *args, **keywords)


def _repeatable_forward(graph: torch.fx.GraphModule, options: _Options) -> "_Forward":
    if TracingContext.get().fw_metadata.num_mutated_inp_runtime_indices:
        raise CompileError(
            "it needs gradients and changes an input or a buffer; for inference, call "
            "model.eval() and run under torch.no_grad()"
        )
    return _Forward(graph, options)


class _Forward:
    """Runs a pure ATen graph. It compiles in the first call, which brings the weights."""

    _boxed_call = True

    def __init__(self, graph: torch.fx.GraphModule, options: _Options) -> None:
        self._graph = graph
        self._options = options
        self._split = split = Split(graph)
        self._warned = False
        self._failed = False
        self._models = None
        if split.computes:
            exported = ExportedGraph(split.core)
            traced = TracingContext.get().fw_metadata
            lasting = set(traced.static_input_indices) - set(traced.mutated_inp_runtime_indices)
            inputs = split.inputs_by_name

            def compile(weights: Mapping[str, torch.Tensor]) -> Model:
                dense = {name: inputs[name].arrange(tensor) for name, tensor in weights.items()}
                return exported.compile(dense, options.keywords)

            self._models = FrozenModels(
                compile,
                [i.name for i in split.inputs if options.freeze and i.position in lasting],
            )

    def __call__(self, arguments: list[Any]) -> Any:
        if self._models is None or self._failed:
            return self._graph(*arguments)
        inputs = self._split.inputs_by_name
        values = {name: arguments[i.position] for name, i in inputs.items()}
        try:
            model = self._models.get(values)
        except (CompileError, InternalError) as error:
            self._options.fall_back(error)
            self._failed = True
            return self._graph(*arguments)
        try:
            results = model.run(
                {i.name: to_array(inputs[i.name].arrange(values[i.name]), i) for i in model.inputs}
            )
        except (InputError, RunError) as error:
            refusal = error
        else:
            return self._split.finish(arguments, [to_tensor(result) for result in results])
        # If the caller is at fault, PyTorch raises the error that they expect.
        results = self._graph(*arguments)
        if not self._warned:
            self._options.fall_back(refusal)
            self._warned = True
        return results


# An installed package is found by its entry point, and a second registration is an error.
if "ingot" not in torch.compiler.list_backends():
    torch._dynamo.register_backend(compile_graph, name="ingot")
