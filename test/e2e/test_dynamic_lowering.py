"""Each op's lowering with symbolic extents, down to empty ones."""

import numpy as np
import pytest

import ingot
from harness import Graph, compare, run_onnxruntime

pytestmark = pytest.mark.parametrize("opt_level", [0, 2])


def check_sizes(g, shapes, sizes, opt_level, **options):
    """Compiles `g` with inputs of these `shapes`, whose names take each set of values in turn."""
    model = g.model()
    for value, shape in zip(model.graph.input, shapes, strict=True):
        for dim, extent in zip(value.type.tensor_type.shape.dim, shape, strict=True):
            if isinstance(extent, str):
                dim.dim_param = extent
    for value in model.graph.output:
        for dim in value.type.tensor_type.shape.dim:
            dim.Clear()
    compiled = ingot.compile(model, opt_level=opt_level, **options)
    for size in sizes:
        feeds = {
            name: g.random([size.get(extent, extent) for extent in shape])
            for name, shape in zip(g.feeds, shapes, strict=True)
        }
        compare(compiled.run(feeds), run_onnxruntime(model, feeds))
    return compiled


def extent(g, x, axis):
    return g.Shape(x, start=axis, end=axis + 1)


def test_cache_grows_in_place(opt_level):
    g = Graph()
    old, x = g.input([2, 3, 5, 4]), g.input([2, 3, 2, 4])
    keys = g.Concat(old, g.Relu(x), axis=2)
    scores = g.Softmax(g.MatMul(x, g.Transpose(keys, perm=[0, 1, 3, 2])))
    g.output(keys, g.MatMul(scores, keys))
    sizes = [
        {"b": 2, "past": 0, "s": 3},
        {"b": 1, "past": 37, "s": 1},
        {"b": 3, "past": 200, "s": 150},
    ]
    compiled = check_sizes(g, [["b", 3, "past", 4], ["b", 3, "s", 4]], sizes, opt_level)
    assert sum(kernel["algorithm"] == "copy" for kernel in compiled.report["kernels"]) == 1


def test_slices_and_reshapes(opt_level):
    g = Graph()
    x, old = g.input([3, 6]), g.input([2])
    rows, past, table = extent(g, x, 0), extent(g, old, 0), g.weight([40, 6])
    g.output(g.Add(x, g.Slice(table, [0], rows)))
    g.output(g.Add(x, g.Slice(table, past, g.Add(past, rows))))
    g.output(g.Neg(g.Slice(x, [-1], [-(2**62)], [0], [-2])))
    g.output(g.Abs(g.Reshape(g.Transpose(g.Neg(x)), [-1, 3])))
    g.output(g.Range(g.Squeeze(past), g.Squeeze(g.Add(past, rows)), 1))
    sizes = [{"n": 1, "past": 0}, {"n": 7, "past": 3}, {"n": 33, "past": 7}]
    check_sizes(g, [["n", 6], ["past"]], sizes, opt_level)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pads(opt_level, mode):
    g = Graph()
    x, amount = g.input([5, 6]), extent(g, g.input([2]), 0)
    g.output(g.Pad(x, [1, 2, 2, 0], mode=mode))
    g.output(g.Pad(x, g.Concat(amount, [1, 0], amount, axis=0), mode=mode))
    sizes = [{"h": 3, "w": 4, "p": 0}, {"h": 9, "w": 21, "p": 5}]
    if mode == "constant":
        sizes.append({"h": 0, "w": 3, "p": 2})
    check_sizes(g, [["h", "w"], ["p"]], sizes, opt_level)


@pytest.mark.parametrize("conv", ["direct", "im2col", "winograd"])
def test_windows(opt_level, conv):
    g = Graph()
    x = g.Conv(g.input([1, 4, 9, 9]), g.weight([8, 4, 3, 3]), pads=[1, 1, 1, 1])
    x = g.MaxPool(g.Relu(x), kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    up = g.ConvTranspose(
        x, g.weight([8, 2, 3, 4]), strides=[2, 3], dilations=[1, 2], pads=[1, 0, 0, 2]
    )
    g.output(up, g.GlobalAveragePool(x))
    sizes = [{"n": 1, "h": 1, "w": 2}, {"n": 2, "h": 13, "w": 8}, {"n": 1, "h": 24, "w": 31}]
    check_sizes(g, [["n", 4, "h", "w"]], sizes, opt_level, conv=conv)


def test_gather_refuses_an_empty_axis(opt_level):
    g = Graph()
    x = g.input([3, 4])
    g.output(g.Gather(x, g.ArgMax(g.input([2, 1]), axis=1)))
    compiled = check_sizes(g, [["n", 4], ["m", 1]], [{"n": 5, "m": 2}], opt_level)
    assert compiled.run({"x0": g.random([0, 4]), "x1": g.random([0, 1])})[0].shape == (0, 1, 4)
    with pytest.raises(ingot.InputError, match="empty axis"):
        compiled.run({"x0": g.random([0, 4]), "x1": g.random([2, 1])})


def random_aliases(seed):
    """Concats, reshapes and transposes of each other."""
    g = Graph(seed)
    rng = g.rng
    # With these for n and m, extents that are equal are so for all.
    shapes = {g.input([1, 1, 4]): (1009, 10007, 4), g.input([1, 2, 4]): (1009, 2, 4)}
    for _ in range(25):
        x = list(shapes)[-min(rng.geometric(0.3), len(shapes))]
        kind, axis = rng.integers(5), int(rng.integers(3))
        pieces = [x]
        if kind == 0 or np.prod(shapes[x]) > 10**9:
            y, shape = g.Add(x, g.weight([])), lambda a: a
        elif kind == 1:
            y, shape = g.Reshape(x, [0, -1, 1]), lambda a: (a[0], a[1] * a[2], 1)
        elif kind == 2:
            y, shape = g.Transpose(x, perm=[1, 0, 2]), lambda a: (a[1], a[0], a[2])
        else:
            rest = np.delete(shapes[x], axis)
            fits = [name for name, s in shapes.items() if np.array_equal(np.delete(s, axis), rest)]
            pieces += [fits[rng.integers(len(fits))] for _ in range(rng.integers(1, 3))]
            y = g.Concat(*pieces, axis=axis)

            def shape(*parts, axis=axis):
                return (*parts[0][:axis], sum(p[axis] for p in parts), *parts[0][axis + 1 :])

        shapes[y] = shape(*(shapes[piece] for piece in pieces))
    used = {name for node in g.nodes for name in node.input}
    g.output(*[name for name in list(shapes)[2:] if name not in used or rng.random() < 0.1])
    return g


def test_random_aliases(opt_level, full):
    sizes = [{"n": 1, "m": 1}, {"n": 3, "m": 19}, {"n": 6, "m": 2}]
    for seed in range(40 if full else 3):
        check_sizes(random_aliases(seed), [["n", "m", 4], ["n", 2, 4]], sizes, opt_level)
