"""Families of graphs that grow to any number of nodes, each in its own way."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

WIDTH = 16
# The extent that each dynamic axis is fed with.
EXTENTS = {"batch": 2, "length": 5}


class Graph:
    """A model under construction, with an input to feed it. Values are names."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.feeds: dict[str, NDArray[np.float32]] = {}
        self._rng = np.random.default_rng(0)
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._constants: list[onnx.TensorProto] = []

    def random(self, *shape: int) -> NDArray[np.float32]:
        return self._rng.standard_normal(shape, np.float32)

    def input(self, *shape: int | str) -> str:
        name = f"x{len(self._inputs)}"
        self._inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        self.feeds[name] = self.random(*(EXTENTS[n] if isinstance(n, str) else n for n in shape))
        return name

    def output(self, name: str) -> None:
        self._outputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def constant(self, data: ArrayLike) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(data), name))
        return name

    def external(self, shape: list[int], location: str, offset: int) -> str:
        tensor = onnx.TensorProto(
            name=f"c{len(self._constants)}",
            data_type=onnx.TensorProto.FLOAT,
            dims=shape,
            data_location=onnx.TensorProto.EXTERNAL,
        )
        tensor.external_data.add(key="location", value=location)
        tensor.external_data.add(key="offset", value=str(offset))
        self._constants.append(tensor)
        return tensor.name

    def weight(self, *shape: int, scale: float = 0.1) -> str:
        return self.constant(self.random(*shape) * np.float32(scale))

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def model(self) -> onnx.ModelProto:
        graph = helper.make_graph(self.nodes, "large", self._inputs, self._outputs, self._constants)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])


def _chain(g: Graph, x: str, nodes: int) -> str:
    while len(g.nodes) < nodes:
        x = g.add("Abs", g.add("Add", g.add("Neg", x), g.weight(WIDTH)))
    return x


def elementwise(g: Graph, nodes: int) -> None:
    g.output(_chain(g, g.input(4, WIDTH), nodes))


def affine(g: Graph, nodes: int) -> None:
    """Each step folds into the one before it."""
    x = g.add("MatMul", g.input(4, WIDTH), g.weight(WIDTH, WIDTH))
    while len(g.nodes) < nodes:
        x = g.add("Mul", g.add("Add", x, g.weight(WIDTH)), g.constant(np.sign(g.random(WIDTH))))
    g.output(x)


def reversed_order(g: Graph, nodes: int) -> None:
    """Every node comes before those that it reads."""
    elementwise(g, nodes)
    g.nodes.reverse()


def constants(g: Graph, nodes: int) -> None:
    g.output(g.add("Add", g.input(4, WIDTH), _chain(g, g.weight(4, WIDTH), nodes)))


def views(g: Graph, nodes: int) -> None:
    """No transpose undoes another, and no reshape only splits or joins axes."""
    x, shape = g.input(6, 10), g.constant([6, 10])
    while len(g.nodes) < nodes:
        x = g.add("Reshape", g.add("Transpose", x), shape)
    g.output(x)


def residual(g: Graph, nodes: int) -> None:
    def conv(x: str) -> str:
        y = g.add("Conv", x, g.weight(8, 8, 3, 3, scale=0.02), pads=[1] * 4)
        scale, bias, mean = (g.weight(8) for _ in range(3))
        return g.add("BatchNormalization", y, scale, bias, mean, variance)

    x, variance = g.input(1, 8, 8, 8), g.constant(np.ones(8, np.float32))
    while len(g.nodes) < nodes:
        x = g.add("Relu", g.add("Add", x, conv(g.add("Relu", conv(x)))))
    g.output(x)


def transformer(g: Graph, nodes: int) -> None:
    """Each layer works out its shapes from its input's, as an exported one does."""

    def linear(x: str) -> str:
        return g.add("Add", g.add("MatMul", x, g.weight(WIDTH, WIDTH)), g.weight(WIDTH))

    def norm(x: str) -> str:
        return g.add("LayerNormalization", x, g.weight(WIDTH, scale=1), g.weight(WIDTH))

    x = g.input("batch", "length", WIDTH)
    while len(g.nodes) < nodes:
        shape = g.add("Shape", x)
        leading = [
            g.add("Unsqueeze", g.add("Gather", shape, g.constant(axis)), g.constant([0]))
            for axis in (0, 1)
        ]
        heads = g.add("Concat", *leading, g.constant([2, WIDTH // 2]), axis=0)
        q, k, v = (
            g.add("Transpose", g.add("Reshape", linear(x), heads), perm=order)
            for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        y = g.add("MatMul", g.add("Softmax", g.add("MatMul", q, k)), v)
        y = g.add("Reshape", g.add("Transpose", y, perm=[0, 2, 1, 3]), shape)
        x = norm(g.add("Add", x, linear(y)))
        x = norm(g.add("Add", x, linear(g.add("Gelu", linear(x)))))
    g.output(x)


def _fan_out(g: Graph, nodes: int) -> list[str]:
    x = g.input(1, WIDTH)
    return [g.add("Mul", x, g.weight(WIDTH)) for _ in range(nodes - 1)]


def wide_concat(g: Graph, nodes: int) -> None:
    g.output(g.add("Concat", *_fan_out(g, nodes), axis=1))


def wide_sum(g: Graph, nodes: int) -> None:
    g.output(g.add("Sum", *_fan_out(g, nodes)))


def long_skips(g: Graph, nodes: int) -> None:
    """As in a U-Net, the second half reads the first in reverse, so all of that is live at once."""

    def layer(x: str) -> str:
        return g.add("Tanh", g.add("MatMul", x, g.weight(WIDTH, WIDTH)))

    skips = [g.input("batch", WIDTH)]
    for _ in range(nodes // 5):
        skips.append(layer(skips[-1]))
    x = skips.pop()
    while skips:
        x = g.add("Add", layer(x), skips.pop())
    g.output(x)


def branches(g: Graph, nodes: int) -> None:
    """Each If counts with the two nodes in it."""

    def body(op: str, x: str) -> onnx.GraphProto:
        y = helper.make_tensor_value_info(f"{op}_{x}", onnx.TensorProto.FLOAT, None)
        return helper.make_graph([helper.make_node(op, [x], [y.name])], y.name, [], [y])

    x, half = g.input("batch", WIDTH), g.constant(np.float32(0.5))
    for _ in range(nodes // 5):
        is_large = g.add("Greater", g.add("ReduceMax", x, keepdims=0), half)
        x = g.add("If", is_large, then_branch=body("Tanh", x), else_branch=body("Exp", x))
    g.output(x)


def many_tensors(g: Graph, nodes: int) -> None:
    """Every node has an input and an output of its own."""
    for _ in range(nodes):
        g.output(g.add("Relu", g.input(4, WIDTH)))


FAMILIES: dict[str, Callable[[Graph, int], None]] = {
    family.__name__: family
    for family in (
        elementwise,
        affine,
        reversed_order,
        constants,
        views,
        residual,
        transformer,
        wide_concat,
        wide_sum,
        long_skips,
        branches,
        many_tensors,
    )
}


def build(family: str, nodes: int) -> Graph:
    """It may have a layer's worth of nodes more than `nodes`."""
    graph = Graph()
    FAMILIES[family](graph, nodes)
    return graph
