"""Splits a pure ATen graph into a core for Ingot and a tail for PyTorch.

    y = relu(mm(x, w)); return y, y[0], n + 1   ->   core: y = relu(mm(x, w))
                                                     tail: return y, y[0], n + 1

The core takes and gives only dense arrays. The tail makes the views, numbers and assertions, so
outputs share memory and have strides as they do in PyTorch.
"""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.fx import Graph, GraphModule, Node
from torch.fx.experimental.symbolic_shapes import optimization_hint

from .errors import CompileError

aten = torch.ops.aten


class Input(NamedTuple):
    """An input of the core: an argument, with its axes in `order` if that is not theirs."""

    name: str
    position: int
    order: list[int] | None

    def arrange(self, value: Any) -> Any:
        return value if self.order is None else value.permute(self.order)


class Split:
    """
    Attributes:
        computes: Whether the core has any outputs.
        core: A graph from `inputs` to a tuple of tensors.
    """

    def __init__(self, module: GraphModule) -> None:
        self._arguments = module.graph.find_nodes(op="placeholder")
        tail, results = _find_tail(module.graph)
        self.computes = bool(results)
        self.inputs: list[Input] = []
        self.core = GraphModule(module, self._make_core(module.graph, results))
        self.inputs_by_name = {entry.name: entry for entry in self.inputs}
        self._tail = GraphModule(module, self._make_tail(tail, results))

    def finish(self, arguments: Sequence[Any], results: Sequence[torch.Tensor]) -> Any:
        """The whole graph's outputs, from its arguments and the core's results."""
        return self._tail.forward(*arguments, *results)

    def _make_core(self, source: Graph, results: list[Node]) -> Graph:
        needed = set(results)
        for node in reversed(source.nodes):
            if node in needed:
                needed.update(node.all_input_nodes)

        # Ingot knows more about an integer that is an input's extent than about one that is data.
        extents: dict[Any, tuple[Node, int]] = {}
        for node in sorted(self._arguments, key=lambda node: node not in needed):
            for axis, size in enumerate(getattr(_value(node), "shape", ())):
                if isinstance(size, torch.SymInt):
                    extents.setdefault(size.node.expr, (node, axis))
        copies: dict[Node, Any] = {}
        measured = {}
        for node in self._arguments:
            if node in needed and isinstance(value := _value(node), torch.SymInt | int):
                if isinstance(value, int) or value.node.expr.is_number:
                    copies[node] = int(value)
                elif value.node.expr in extents:
                    measured[node] = extents[value.node.expr]
        needed.update(tensor for tensor, _ in measured.values())

        for node in (*filter(needed.__contains__, self._arguments), *results):
            _check_passable(node)

        graph = Graph()
        for position, node in enumerate(self._arguments):
            if node in needed and node not in copies and node not in measured:
                value, order = _value(node), _memory_order(node)
                copies[node] = graph.placeholder(f"input_{position}")
                copies[node].meta["val"] = _dense(value, order)
                self.inputs.append(Input(copies[node].name, position, order))
        for _, position, order in self.inputs:
            node = self._arguments[position]
            copies[node] = _permute(graph, copies[node], _inverse(order))
        for node, (tensor, axis) in measured.items():
            copies[node] = graph.call_function(aten.sym_size.int, (copies[tensor], axis))
            copies[node].meta["val"] = _value(node)
        for node in source.nodes:
            if node in needed and node.op != "placeholder":
                copies[node] = graph.node_copy(node, copies.__getitem__)
        graph.output(tuple(_permute(graph, copies[n], _memory_order(n)) for n in results))
        return graph

    def _make_tail(self, nodes: list[Node], results: list[Node]) -> Graph:
        graph = Graph()
        copies = {node: graph.placeholder(node.name) for node in (*self._arguments, *results)}
        for node in results:
            copies[node] = _permute(graph, copies[node], _inverse(_memory_order(node)))
        for node in nodes:
            copies[node] = graph.node_copy(node, copies.__getitem__)
        return graph


def _find_tail(graph: Graph) -> tuple[list[Node], list[Node]]:
    """The tail's nodes, and those of the core that they read."""
    read = {node for node in graph.nodes if node.is_impure(impure_random=False)}
    tail, results = [], []
    for node in reversed(graph.nodes):
        if node not in read or node.op == "placeholder":
            continue
        if node.op == "call_function" and _is_tensor(node) and not _is_view(node):
            results.append(node)
        else:
            tail.append(node)
            read.update(node.all_input_nodes)
    return tail[::-1], results[::-1]


def _value(node: Node) -> Any:
    return node.meta.get("val")


def _is_tensor(node: Node) -> bool:
    return isinstance(_value(node), torch.Tensor)


def _is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.args[0])
    return bool(getattr(node.target, "is_view", False))


def _check_passable(node: Node) -> None:
    if not _is_tensor(node):
        return
    value = _value(node)
    if value.device.type != "cpu" or value.layout != torch.strided:
        raise CompileError(f"it has a {value.layout} tensor on {value.device}, not a dense CPU one")
    # The exporter would pass a complex tensor as pairs of reals.
    if value.is_complex() or (value.is_floating_point() and value.element_size() == 1):
        raise CompileError(f"it takes or gives a tensor of {value.dtype}")


def _memory_order(node: Node) -> list[int] | None:
    """A tensor's axes from the outermost in memory, or None if that is their own order."""
    if not _is_tensor(node):
        return None
    value = _value(node)
    strides = [optimization_hint(stride) for stride in value.stride()]
    # An axis of one element, or a broadcast one, has no place in memory, so it stays where it is.
    movable = [a for a, n in enumerate(value.shape) if strides[a] and optimization_hint(n) != 1]
    moved = dict(zip(movable, sorted(movable, key=lambda axis: -strides[axis]), strict=True))
    order = [moved.get(axis, axis) for axis in range(value.dim())]
    return None if order == sorted(order) else order


def _inverse(order: list[int] | None) -> list[int] | None:
    return None if order is None else [order.index(axis) for axis in range(len(order))]


def _dense(value: Any, order: list[int] | None) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    with value.fake_mode:
        return value.new_empty([value.shape[axis] for axis in order or range(value.dim())])


def _permute(graph: Graph, node: Node, order: list[int] | None) -> Node:
    if order is None:
        return node
    permuted = graph.call_function(aten.permute.default, (node, order))
    if _is_tensor(node):
        with _value(node).fake_mode:
            permuted.meta["val"] = _value(node).permute(order)
    return permuted
