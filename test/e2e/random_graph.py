"""Grows small random graphs that are awkward for layout, fusion and memory planning.

A recipe adds a few nodes after a value. Each node is run as it is added, once on the real data and
once on a copy that carries noise the size of rounding errors. A step whose result is huge, tiny or
sensitive to that noise is taken back, so any two right implementations agree on the whole graph.

In a dynamic graph some extents of the inputs are symbols. Each node then runs at several values of
them, and a step that is valid only at some is taken back too.
"""

import math

import numpy as np
from onnx.shape_inference import InferenceError
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument

import windows
from harness import Graph, open_onnxruntime, relative_error
from sweep import between, conv_axis, pick, pool_axis, transposed_axis

# Few sizes, so that equal dimensions, which hide a wrong permutation from shape checks, are common.
SIZES = [1, 2, 3, 3, 4, 4, 6, 8, 8, 17]
MOST_ELEMENTS = 30_000
NOISE, MOST_DRIFT = 1e-6, 2e-5
INVALID_SHAPES = (InferenceError, Fail, InvalidArgument)


class Unsuitable(Exception):
    """A recipe does not fit its value, or its result would make a poor test."""


def require(condition):
    if not condition:
        raise Unsuitable


def rms(x):
    return math.sqrt(np.mean(np.square(x, dtype=np.float64)))


class Extent(int):
    """An extent in the first run, and in `runs` its value in each."""

    def __new__(cls, runs):
        extent = super().__new__(cls, runs[0])
        extent.runs = tuple(runs)
        return extent


def is_dynamic(extent):
    return isinstance(extent, Extent)


def extent_in(run, extent):
    return extent.runs[run] if is_dynamic(extent) else extent


class RandomGraph(Graph):
    def __init__(self, seed, runs):
        super().__init__(seed, opset=22)
        self.runs = runs
        # For each input and result, its data and a noisy copy in each run.
        self.values = {}
        # Each symbol's name, by its values.
        self.symbols = {}

    def shape(self, name):
        axes = zip(*(data.shape for data, _ in self.values[name]), strict=True)
        return [Extent(runs) if len(set(runs)) > 1 else runs[0] for runs in axes]

    def rank(self, name):
        return len(self.shape(name))

    def feeds_in(self, run):
        return {name: self.values[name][run][0] for name in self.feeds}

    def symbol(self, size):
        """Later runs are larger, because ONNX Runtime lets some ops take too small an input."""
        runs = (size, *(size + between(self.rng, 1, 3 * run) for run in range(1, self.runs)))
        self.symbols.setdefault(runs, f"n{len(self.symbols)}")
        return Extent(runs)

    def remember(self, name, runs):
        require(runs[0][0].size <= MOST_ELEMENTS)
        for data, noisy in runs:
            require(0 < data.size <= 10 * MOST_ELEMENTS and data.ndim <= 5)
            require(0.02 < rms(data) < 50 and relative_error(noisy, data) < MOST_DRIFT)
        self.values[name] = [
            (data, np.asarray(noisy + self.random(data.shape, NOISE * rms(data))))
            for data, noisy in runs
        ]

    def input(self, shape):
        require(all(x.runs in self.symbols for x in filter(is_dynamic, shape)))
        runs = [self.random([extent_in(run, x) for x in shape]) for run in range(self.runs)]
        name = super().input(runs[0])
        self.declared[name] = [self.symbols[x.runs] if is_dynamic(x) else x for x in shape]
        self.remember(name, [(data, data) for data in runs])
        return name

    def evaluate(self, run, op, inputs, results, attributes):
        """Returns each result and its noisy copy."""
        alone = Graph(opset=self.opset)
        operands = [alone.input(self.values[x][run][0]) if type(x) is str else x for x in inputs]
        alone.output(*alone.node(op, *operands, results=results, **attributes))
        noisy = [self.values[x][run][1] for x in inputs if type(x) is str]
        try:
            session = open_onnxruntime(alone.model())
            both = [alone.feeds, dict(zip(alone.feeds, noisy, strict=True))]
            return list(zip(*(session.run(None, feeds) for feeds in both), strict=True))
        except INVALID_SHAPES:
            require(run == 0)  # Recipes look only at the first.
            raise

    def node(self, op, *inputs, results=None, **attributes):
        runs = [self.evaluate(i, op, inputs, results or 1, attributes) for i in range(self.runs)]
        names = super().node(op, *inputs, results=results, **attributes)
        for name, *result in zip(names if results else [names], *runs, strict=True):
            self.remember(name, result)
        return names

    def attempt(self, recipe, x):
        """Returns the recipe's result, or None with the graph as it was."""
        before = [part.copy() for part in (self.nodes, self.feeds, self.constants, self.values)]
        try:
            return recipe(self, x)
        except Unsuitable:
            self.nodes, self.feeds, self.constants, self.values = before
            return None

    def axis(self, x):
        require(self.rank(x) > 0)
        return between(self.rng, 0, self.rank(x) - 1)

    def spell(self, x, axis):
        """An axis, counted from either end."""
        return axis - pick(self.rng, [0, self.rank(x)])

    def some_axes(self, x):
        require(self.rank(x) > 0)
        count = between(self.rng, 1, min(self.rank(x), 3))
        return self.rng.permutation(self.rank(x))[:count].tolist()

    def other(self, fits, shape):
        """An earlier value whose shape fits, or else a new input."""
        found = [name for name in self.values if fits(self.shape(name))]
        return pick(self.rng, found) if found and self.rng.random() < 0.8 else self.input(shape)


# Elementwise.

UNARY = ["Relu", "Relu", "Sigmoid", "Tanh", "Erf", "Exp", "Neg", "Abs", "LeakyRelu", "HardSwish"]
BINARY = ["Add", "Add", "Mul", "Mul", "Sub", "Max", "Min"]


def unary(g, x):
    return g.node(pick(g.rng, UNARY), x)


def activation(g, x):
    choices = [lambda: g.Clip(x, 0.0, 1.5), lambda: g.Gelu(x), lambda: g.Mul(x, g.Sigmoid(x))]
    return pick(g.rng, choices)()


def narrowed(g, x):
    """A shape that broadcasts to that of x."""
    shape = [pick(g.rng, [1, size]) for size in g.shape(x)]
    return shape[pick(g.rng, [0, between(g.rng, 0, len(shape))]) :]


def combine(g, x, y):
    return g.node(pick(g.rng, BINARY), *pick(g.rng, [(x, y), (y, x)]))


def with_constant(g, x):
    return combine(g, x, g.random(narrowed(g, x)))


def divide(g, x):
    return g.Div(x, 0.5 + np.abs(g.random(narrowed(g, x))))


def with_value(g, x):
    def fits(shape):
        pairs = zip(shape[::-1], g.shape(x)[::-1], strict=False)
        return all(a == b or 1 in (a, b) for a, b in pairs)

    return combine(g, x, g.other(fits, narrowed(g, x)))


def residual(g, x):
    y = pick(g.rng, [unary, softmax, same_conv, same_conv, transpose])(g, x)
    require(g.shape(y) == g.shape(x))
    return combine(g, x, y)


def batch_norm(g, x):
    require(g.rank(x) >= 2)
    scale, shift, mean, variance = g.random([4, g.shape(x)[1]])
    return g.BatchNormalization(x, scale, shift, mean, 0.5 + np.abs(variance))


# Moving data.


def permutation(g, x):
    rank = g.rank(x)
    require(rank >= 2)
    last, first = [0, *range(2, rank), 1], [0, rank - 1, *range(1, rank - 1)]
    return pick(g.rng, [last, first, g.rng.permutation(rank).tolist()])


def transpose(g, x):
    return g.Transpose(x, perm=permutation(g, x))


def between_transposes(g, x):
    perm = permutation(g, x)
    y = pick(g.rng, RECIPES)(g, g.Transpose(x, perm=perm))
    return g.Transpose(y, perm=np.argsort(perm).tolist()) if g.rank(y) == len(perm) else y


def regroup(g, x):
    """Merges a run of axes, and splits the result in two."""
    shape, first = g.shape(x), g.axis(x)
    end = between(g.rng, first + 1, len(shape))
    size = math.prod(shape[first:end])
    outer = pick(g.rng, [d for d in range(1, size + 1) if size % d == 0])
    shape[first:end] = pick(g.rng, [[size], [outer, size // outer], [outer, -1]])
    if any(map(is_dynamic, g.shape(x))):
        # Leading extents are copied, and the first dynamic one after them is inferred.
        shape[:first] = [0] * first
        merges_dynamic = any(map(is_dynamic, g.shape(x)[first:end]))
        later = [i for i, size in enumerate(shape) if is_dynamic(size)]
        if -1 not in shape and (merges_dynamic or later):
            shape[first if merges_dynamic else later[0]] = -1
    return g.Reshape(x, shape)


def flatten(g, x):
    return g.Flatten(x, axis=g.axis(x))


def unit_axis(g, x):
    units = [axis for axis, size in enumerate(g.shape(x)) if size == 1]
    if units and g.rank(x) >= 4:
        return g.Squeeze(x, [pick(g.rng, units)])
    return g.Unsqueeze(x, [between(g.rng, 0, g.rank(x))])


def expand(g, x):
    require(1 in g.shape(x))
    return g.Expand(x, [pick(g.rng, SIZES) if size == 1 else 1 for size in g.shape(x)])


def slice_(g, x):
    axes, ranges = g.some_axes(x), []
    for axis in axes:
        size = g.shape(x)[axis]
        low, high = between(g.rng, 0, size // 2), between(g.rng, size // 2 + 1, size)
        step = pick(g.rng, [1, 1, 1, 2, -1, -2])
        if is_dynamic(size) and g.rng.random() < 0.7:
            # Counts from the end, so that the result is dynamic too.
            high = high - size if high < size else 1000
        ranges.append((low, high, step) if step > 0 else (high - 1, low - 1 - size, step))
    starts, ends, steps = map(list, zip(*ranges, strict=True))
    return g.Slice(x, starts, ends, axes, steps)


def split(g, x):
    axis = g.axis(x)
    size = g.shape(x)[axis]
    require(size > 1 and not is_dynamic(size))
    first = pick(g.rng, [size // 2, between(g.rng, 1, size - 1)])
    return pick(g.rng, g.Split(x, [first, size - first], axis=g.spell(x, axis), results=2))


def concat(g, x):
    shape, axis = g.shape(x), g.axis(x)

    def fits(other):
        return len(other) == len(shape) and not np.delete(np.subtract(other, shape), axis).any()

    def part():
        new = [*shape[:axis], pick(g.rng, SIZES), *shape[axis + 1 :]]
        return pick(
            g.rng, [lambda: g.other(fits, new), lambda: unary(g, x), lambda: g.random(new)]
        )()

    parts = [part() for _ in range(between(g.rng, 1, 2))]
    parts.insert(between(g.rng, 0, len(parts)), x)
    return g.Concat(*parts, axis=g.spell(x, axis))


def pad(g, x):
    mode = pick(g.rng, ["constant", "constant", "constant", "reflect", "edge"])
    amounts = np.zeros([2, g.rank(x)], np.int64)
    for axis in g.some_axes(x):
        size = g.shape(x)[axis]
        least = -1 if mode == "constant" and size > 2 else 0
        most = min(2, size - 1) if mode == "reflect" else 2
        amounts[:, axis] = [between(g.rng, least, most) for _ in range(2)]
    value = pick(g.rng, [None, None, -0.75]) if mode == "constant" else None
    return g.Pad(x, amounts.ravel(), value, mode=mode)


def gather(g, x):
    axis = g.axis(x)
    size = g.shape(x)[axis]
    indices = g.rng.integers(-size, size, pick(g.rng, [(), (3,), (size,)]))
    return g.Gather(x, indices, axis=g.spell(x, axis))


def resize(g, x):
    require(g.rank(x) == 4)
    scales = [1.0, 1.0, pick(g.rng, [1.0, 2.0]), 2.0]
    return g.Resize(x, None, scales, mode=pick(g.rng, ["nearest", "linear"]))


# Reductions and products.


def reduce(g, x):
    op = pick(g.rng, ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"])
    return g.node(op, x, g.some_axes(x), keepdims=between(g.rng, 0, 1))


def centre(g, x):
    return g.Sub(x, g.node(pick(g.rng, ["ReduceMean", "ReduceMax"]), x, g.some_axes(x)))


def softmax(g, x):
    axis = g.spell(x, g.axis(x))
    return g.node(pick(g.rng, ["Softmax", "Softmax", "LogSoftmax"]), x, axis=axis)


def layer_norm(g, x):
    axis = max(g.axis(x), g.rank(x) - 2)
    shape = g.shape(x)[axis:]
    return g.LayerNormalization(x, g.random(shape), g.random(shape), axis=g.spell(x, axis))


def linear(g, x):
    require(g.rank(x) >= 1)
    size, other = g.shape(x), pick(g.rng, SIZES)
    if g.rank(x) >= 2 and g.rng.random() < 0.3:
        return g.MatMul(g.random([other, size[-2]], size[-2] ** -0.5), x)
    return g.MatMul(x, g.random([size[-1], other], size[-1] ** -0.5))


def matmul(g, x):
    """A product of two values that are known only at run time."""
    require(g.rank(x) >= 2)
    *batch, _, depth = g.shape(x)

    def fits(shape):
        return len(shape) >= 2 and shape[-1] == depth and shape[:-2] in (batch, [])

    y = g.other(fits, [*(pick(g.rng, [1, size]) for size in batch), pick(g.rng, SIZES), depth])
    rank = g.rank(y)
    return g.MatMul(x, g.Transpose(y, perm=[*range(rank - 2), rank - 1, rank - 2]))


def gemm(g, x):
    x = x if g.rank(x) == 2 else flatten(g, x)
    trans_a, trans_b = between(g.rng, 0, 1), between(g.rng, 0, 1)
    depth, columns = g.shape(x)[1 - trans_a], pick(g.rng, SIZES)
    weights = g.random([columns, depth] if trans_b else [depth, columns], depth**-0.5)
    scales = pick(g.rng, [{}, {"alpha": 0.5, "beta": 2.0}])
    return g.Gemm(x, weights, g.random([columns]), transA=trans_a, transB=trans_b, **scales)


# Windows.


def spatial(g, x):
    require(g.rank(x) >= 3)
    return g.shape(x)[2:]


def weighted(g, op, x, axes, outputs=None, **attributes):
    channels = g.shape(x)[1]
    require(not is_dynamic(channels))
    groups = pick(g.rng, [1, 1, 1, channels, math.gcd(channels, 2)])
    outputs = outputs or groups * pick(g.rng, SIZES if groups == 1 else [1, 1, 2])
    window = [a.window for a in axes]
    shape = [outputs, channels // groups] if op == "Conv" else [channels, outputs // groups]
    require(math.prod(shape + window) <= MOST_ELEMENTS)
    weights = g.random(shape + window, (channels // groups * math.prod(window)) ** -0.5)
    bias = pick(g.rng, [None, g.random([outputs])])
    return g.node(op, x, weights, bias, group=groups, **windows.attributes(axes), **attributes)


def conv(g, x):
    axes = [conv_axis(g.rng, size) for size in spatial(g, x)]
    return weighted(g, "Conv", x, axes)


def same_conv(g, x):
    pad = pick(g.rng, [0, 1, 1])
    axes = [windows.Axis(size, 2 * pad + 1, low=pad, high=pad) for size in spatial(g, x)]
    return weighted(g, "Conv", x, axes, outputs=g.shape(x)[1])


def conv_transpose(g, x):
    axes = [transposed_axis(g.rng, size) for size in spatial(g, x)]
    return weighted(g, "ConvTranspose", x, axes, output_padding=[a.output_padding for a in axes])


def pool(g, x):
    ceil_mode = between(g.rng, 0, 1)
    axes = [pool_axis(g.rng, size, ceil_mode) for size in spatial(g, x)]
    counting = {"count_include_pad": between(g.rng, 0, 1)}
    op, options = pick(g.rng, [("MaxPool", {}), ("AveragePool", counting)])
    return g.node(op, x, ceil_mode=ceil_mode, **windows.attributes(axes), **options)


def padded_window(g, x):
    """A Pad that tempts the op after it to absorb it."""
    begin, end = ([0, 0, *(between(g.rng, 0, 2) for _ in spatial(g, x))] for _ in range(2))
    y = g.Pad(x, begin + end, pick(g.rng, [None, None, 0.5]))
    return pick(g.rng, [conv, same_conv, pool])(g, y)


def squeeze_excite(g, x):
    spatial(g, x)
    return g.Mul(g.Sigmoid(same_conv(g, g.GlobalAveragePool(x))), x)


RECIPES = [
    *[unary, unary, activation, with_constant, with_constant, divide, batch_norm],
    *[with_value, with_value, with_value, residual, residual],
    *[transpose, transpose, between_transposes, between_transposes, between_transposes],
    *[regroup, regroup, flatten, unit_axis, expand, slice_, split, concat, concat, pad],
    *[gather, resize, reduce, centre, softmax, layer_norm, linear, matmul, gemm],
    *[conv, conv, same_conv, same_conv, conv_transpose, pool, pool, padded_window, squeeze_excite],
]


def generate(seed, dynamic=False):
    g = RandomGraph(seed, runs=3 if dynamic else 1)
    sizes = [pick(g.rng, SIZES[1:]) for _ in range(3)]
    rank = pick(g.rng, [3, 4, 4, 4, 4, 5])
    shape = [pick(g.rng, [1, 1, 2, 3]), *(pick(g.rng, sizes) for _ in range(min(rank, 4) - 1))]
    if dynamic:
        # Channels stay static. Equal extents are the same symbol.
        chosen = [axis for axis in range(len(shape)) if axis != 1 and g.rng.random() < 0.6] or [0]
        symbols = {size: g.symbol(max(size, 2)) for size in {shape[axis] for axis in chosen}}
        shape = [symbols[size] if axis in chosen else size for axis, size in enumerate(shape)]
    x = g.input(shape)
    x = g.Unsqueeze(x, [between(g.rng, 2, 4)]) if rank == 5 else x

    count = between(g.rng, 8, 24)
    while len(g.nodes) < count:
        # Mostly a chain, which branches off at any earlier value.
        source = x if g.rng.random() < 0.7 else pick(g.rng, list(g.values))
        x = g.attempt(pick(g.rng, RECIPES), source) or x

    used = {name for node in g.nodes for name in node.input}
    results = [name for name in g.values if name not in g.feeds]
    g.output(*(name for name in results if name not in used or g.rng.random() < 0.12))
    return g
