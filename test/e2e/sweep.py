"""Draws convolutions and pools with random parameters, and knows their answers.

A kind, such as `depthwise`, adds one independent case to a Graph and returns its Case.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

import windows
from harness import Graph
from windows import Axis

# On, just under and just over the widths of vectors and register tiles.
CHANNELS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 80, 97]
# The largest input size along an axis, for each number of spatial axes.
LARGEST = {1: 70, 2: 19, 3: 7}


@dataclass
class Case:
    """A value of the graph, and what it should hold."""

    value: str
    want: np.ndarray
    steps: list[str] = field(default_factory=list)
    # The node under test, and the choices of `conv` that are valid for it.
    node: str = ""
    algorithms: tuple[str, ...] = ()

    def then(self, step, value, want):
        return replace(self, value=value, want=want, steps=[*self.steps, step])

    def __str__(self):
        return ", ".join(self.steps)


def pick(rng, options):
    return options[rng.integers(len(options))]


def between(rng, low, high):
    return int(rng.integers(low, high + 1))


def draw(make, valid):
    """Returns the first of make's results that is valid."""
    return next(filter(valid, iter(make, None)))


def draw_axis(rng, size, padding=4):
    """Any window over `size` elements, which may not fit."""
    return Axis(
        size,
        window=pick(rng, [1, 2, 3, 3, 3, 4, 5, 7]),
        stride=pick(rng, [1, 1, 1, 2, 2, 3]),
        dilation=pick(rng, [1, 1, 1, 1, 2, 3]),
        low=min(pick(rng, [0, 0, 1, 1, 2, 4]), padding),
        high=min(pick(rng, [0, 0, 1, 1, 2, 3]), padding),
    )


def conv_axis(rng, size):
    return draw(lambda: draw_axis(rng, size), Axis.count)


def pool_axis(rng, size, ceil_mode):
    """ONNX does not define a window that holds only padding, so there is none."""
    return draw(
        lambda: draw_axis(rng, size),
        lambda a: a.count() and max(a.low, a.high) < a.window and a.inside(ceil_mode).any(1).all(),
    )


def transposed_axis(rng, size):
    def make():
        axis = draw_axis(rng, size, padding=2)
        return replace(axis, output_padding=between(rng, 0, axis.stride - 1))

    return draw(make, lambda axis: axis.transposed_size() > 0)


def draw_sizes(rng, rank=None):
    rank = rank or pick(rng, [1, 2, 2, 2, 3])
    return [between(rng, 1, LARGEST[rank]) for _ in range(rank)]


def spell_window(rng, axes):
    """Returns axes and their attributes. Now and then `auto_pad` decides the padding."""
    if rng.random() < 0.85 or any(a.dilation > 1 or a.stride > a.window for a in axes):
        return axes, windows.attributes(axes)
    mode = pick(rng, ["SAME_UPPER", "SAME_LOWER"])
    padded = []
    for a in axes:
        total = (math.ceil(a.size / a.stride) - 1) * a.stride + a.window - a.size
        low = total // 2 if mode == "SAME_UPPER" else total - total // 2
        padded.append(replace(a, low=low, high=total - low))
    return padded, windows.attributes(padded) | {"pads": None, "auto_pad": mode}


# What comes before and after the op.


def image(g, channels, sizes, mean=0.0):
    """An input. Half of them arrive channels last, as inside a network that runs in NHWC."""
    x = g.random([pick(g.rng, [1, 1, 1, 2, 3]), channels, *sizes]) + np.float32(mean)
    if g.rng.random() < 0.5:
        return Case(g.input(x), x, [f"input {list(x.shape)}"])
    last = g.input(np.ascontiguousarray(np.moveaxis(x, 1, -1)))
    value = g.Transpose(last, perm=[0, x.ndim - 1, *range(1, x.ndim - 1)])
    return Case(value, x, [f"input {list(x.shape)} stored channels last"])


def per_channel(values, like):
    return values.reshape(-1, *[1] * (like.ndim - 2))


def relu(g, x):
    return x.then("relu", g.Relu(x.value), np.maximum(x.want, 0))


def clip(g, x):
    return x.then("clip", g.Clip(x.value, -0.5, 1.0), np.clip(x.want, -0.5, 1))


def silu(g, x):
    return x.then("silu", g.Mul(x.value, g.Sigmoid(x.value)), x.want / (1 + np.exp(-x.want)))


def residual(g, x):
    other = g.random(x.want.shape)
    return x.then("residual", g.Add(g.input(other), x.value), other + x.want)


def gate(g, x):
    factors = per_channel(g.random(x.want.shape[1]), x.want)
    return x.then("gate", g.Mul(x.value, g.input(factors)), x.want * factors)


def batch_norm(g, x):
    scale, shift, mean = g.random([3, x.want.shape[1]])
    variance = g.rng.uniform(0.5, 2, scale.shape).astype(np.float32)
    value = g.BatchNormalization(x.value, scale, shift, mean, variance)
    scale, shift, mean, variance = (per_channel(p, x.want) for p in (scale, shift, mean, variance))
    return x.then("batch norm", value, (x.want - mean) / np.sqrt(variance + 1e-5) * scale + shift)


EPILOGUES = [[], [], [relu], [clip], [silu], [gate], [residual, relu], [batch_norm, relu, residual]]


def finish(g, x):
    for step in pick(g.rng, EPILOGUES):
        x = step(g, x)
    if g.rng.random() < 0.5:
        value = g.Transpose(x.value, perm=[0, *range(2, x.want.ndim), 1])
        x = x.then("stored channels last", value, np.moveaxis(x.want, 1, -1))
    return x


# Convolutions.


def weighted(g, op, x, weights, want, attributes):
    bias = g.random(want.shape[1]) if g.rng.random() < 0.7 else None
    node = g.node(op, x.value, weights, bias, **attributes)
    step = f"{op} {list(weights.shape)} {attributes}"
    if bias is not None:
        step, want = step + " with bias", want + per_channel(bias, want)
    return replace(x.then(step, node, want), node=node)


def convolution(g, axes, inputs=None, outputs=None, groups=1):
    """`inputs` and `outputs` count the channels of one group."""
    inputs, outputs = inputs or pick(g.rng, CHANNELS), outputs or pick(g.rng, CHANNELS)
    axes, attributes = spell_window(g.rng, axes)
    x = image(g, groups * inputs, [a.size for a in axes])
    shape = [groups * outputs, inputs, *(a.window for a in axes)]
    weights = g.random(shape, math.prod(shape[1:]) ** -0.5)
    want = windows.conv(x.want, weights, axes, groups)
    case = weighted(g, "Conv", x, weights, want, attributes | {"group": groups})

    algorithms = ["direct"]
    if groups == 1:
        algorithms += ["im2col", "implicit"]
        if [(a.window, a.stride, a.dilation) for a in axes] == [(3, 1, 1)] * 2:
            algorithms += ["winograd2", "winograd4", "winograd4lean"]
    return replace(case, algorithms=tuple(algorithms))


def conv_axes(g, rank=None):
    return [conv_axis(g.rng, size) for size in draw_sizes(g.rng, rank)]


def axes_3x3(g, sizes):
    def make(size):
        return Axis(size, 3, low=pick(g.rng, [0, 1, 1, 2, 3]), high=pick(g.rng, [0, 1, 1, 2, 3]))

    return [draw(lambda size=size: make(size), Axis.count) for size in sizes]


def conv_1d(g):
    return convolution(g, conv_axes(g, 1))


def conv_2d(g):
    return convolution(g, conv_axes(g, 2))


def conv_3d(g):
    return convolution(g, conv_axes(g, 3), inputs=between(g.rng, 1, 18))


def conv_3x3(g):
    return convolution(g, axes_3x3(g, draw_sizes(g.rng, 2)))


def wide_3x3(g):
    """A map that takes several blocks of tiles, and several threads."""
    sizes = [between(g.rng, 30, 75) for _ in range(2)]
    return convolution(g, axes_3x3(g, sizes), inputs=between(g.rng, 8, 40))


def deep_3x3(g):
    """Weights that outgrow the caches."""
    sizes = [between(g.rng, 3, 9) for _ in range(2)]
    return convolution(g, axes_3x3(g, sizes), between(g.rng, 120, 330), between(g.rng, 65, 200))


def nearly_3x3(g):
    """One parameter away from where Winograd's algorithm is valid."""
    axes = axes_3x3(g, [between(g.rng, 5, 15) for _ in range(2)])
    i = between(g.rng, 0, 1)
    axes[i] = replace(axes[i], **{pick(g.rng, ["window", "stride", "dilation"]): 2})
    return convolution(g, axes)


def pointwise(g):
    """At times with the stride or the padding that keeps it from being a plain matmul."""
    change = pick(g.rng, [{}, {}, {}, {"stride": 2}, {"high": 1}])
    return convolution(g, [Axis(size, 1, **change) for size in draw_sizes(g.rng)])


def stem(g):
    """A network's first layer."""
    window, stride = pick(g.rng, [(7, 2), (3, 2), (4, 4), (11, 4)])
    pad = (window - 1) // 2
    axes = [Axis(between(g.rng, 20, 65), window, stride, low=pad, high=pad) for _ in range(2)]
    return convolution(g, axes, inputs=pick(g.rng, [1, 3]))


def depthwise(g):
    return convolution(g, conv_axes(g), 1, 1, groups=pick(g.rng, CHANNELS[1:]))


def depthwise_same(g):
    window, stride = pick(g.rng, [(3, 1), (3, 2), (5, 1), (5, 2), (7, 1)])
    pad = window // 2
    axes = [Axis(between(g.rng, 2, 30), window, stride, low=pad, high=pad) for _ in range(2)]
    return convolution(g, axes, 1, 1, groups=pick(g.rng, CHANNELS[1:]))


def depthwise_multiplier(g):
    return convolution(g, conv_axes(g), 1, between(g.rng, 2, 4), pick(g.rng, CHANNELS[1:]))


def grouped(g):
    inputs, outputs = pick(g.rng, [2, 3, 4, 8, 17]), pick(g.rng, [1, 2, 3, 4, 16, 19])
    return convolution(g, conv_axes(g), inputs, outputs, groups=pick(g.rng, [2, 3, 4, 9]))


def transposed(g):
    axes = [transposed_axis(g.rng, (size + 1) // 2) for size in draw_sizes(g.rng)]
    groups = pick(g.rng, [1, 1, 2, 5])
    inputs, outputs = (math.ceil(pick(g.rng, CHANNELS) / groups) for _ in range(2))
    x = image(g, groups * inputs, [a.size for a in axes])
    weights = g.random([groups * inputs, outputs, *(a.window for a in axes)], inputs**-0.5)
    want = windows.conv_transpose(x.want, weights, axes, groups)
    extra = {"group": groups, "output_padding": [a.output_padding for a in axes]}
    return weighted(g, "ConvTranspose", x, weights, want, windows.attributes(axes) | extra)


# Pools.


def pool(g, op, reference, mean, **options):
    ceil_mode = between(g.rng, 0, 1)
    axes = [pool_axis(g.rng, size, ceil_mode) for size in draw_sizes(g.rng)]
    axes, attributes = (axes, windows.attributes(axes)) if ceil_mode else spell_window(g.rng, axes)
    options["ceil_mode"] = ceil_mode
    x = image(g, pick(g.rng, CHANNELS), [a.size for a in axes], mean)
    value = g.node(op, x.value, **attributes, **options)
    return x.then(f"{op} {attributes | options}", value, reference(x.want, axes, **options))


def max_pool(g):
    # Mostly negative data shows padding that was taken for zeros.
    return pool(g, "MaxPool", windows.max_pool, mean=-1)


def average_pool(g):
    return pool(g, "AveragePool", windows.average_pool, mean=0.5, count_include_pad=0)


def padded_average_pool(g):
    return pool(g, "AveragePool", windows.average_pool, mean=0.5, count_include_pad=1)


def global_pool(g):
    op, reduce = pick(g.rng, [("GlobalAveragePool", np.mean), ("GlobalMaxPool", np.max)])
    x = image(g, pick(g.rng, CHANNELS), draw_sizes(g.rng), mean=0.5)
    want = reduce(x.want.astype(np.float64), tuple(range(2, x.want.ndim)), keepdims=True)
    return x.then(op, g.node(op, x.value), want)


THREE_BY_THREE = [conv_3x3, wide_3x3, deep_3x3]
DENSE = [conv_1d, conv_2d, conv_2d, conv_3d, pointwise, stem]
GROUPED = [depthwise, depthwise_same, depthwise_multiplier, grouped]
POOLS = [max_pool, max_pool, average_pool, padded_average_pool, global_pool]


def build(seed, kinds):
    """Returns a Graph with an output for each of `kinds`, and their Cases."""
    # Opset 22 is the first to say where ceil_mode's last window may start.
    g = Graph(seed, opset=22)
    cases = [finish(g, kind(g)) for kind in kinds]
    g.output(*(case.value for case in cases))
    return g, cases
