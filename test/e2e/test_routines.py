"""The ops that are routines, against NumPy and ONNX Runtime, on the CPU and the GPU.

Without `--full` there is no `-O0`, and the GPU sees only dynamic shapes.
"""

import ml_dtypes
import numpy as np
import pytest

import ingot
from harness import Graph, compare, run_onnxruntime

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
NUMBERS = [*INTEGERS, np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


def pytest_generate_tests(metafunc):
    if "mode" in metafunc.fixturenames:
        modes = ["cpu-static", "cpu-dynamic", "gpu-dynamic"]
        if metafunc.config.getoption("--full"):
            modes += ["gpu-static", "cpu-static-O0", "cpu-dynamic-O0", "gpu-dynamic-O0"]
        metafunc.parametrize("mode", modes)


@pytest.fixture
def agree(request, mode):
    """Checks `build(g, *sizes)` at each of some sizes, against what it returns or ONNX Runtime.

    A dynamic model is compiled once. Its inputs' axes are named by `g.declared`.
    """
    target = request.getfixturevalue("gpu").target if "gpu" in mode else "host"

    def check(build, *all_sizes, opset=24):
        compiled = None
        for sizes in all_sizes:
            g = Graph(opset=opset)
            want = build(g, *sizes)
            if "static" in mode:
                g.declared, compiled = {}, None
            if not compiled:
                compiled = ingot.compile(
                    g.model(), target=target, opt_level=0 if "O0" in mode else 2
                )
            compare(compiled.run(g.feeds), want or run_onnxruntime(g.model(), g.feeds))
        return compiled, g.feeds

    return check


def feed(g, array, *axes):
    name = g.input(np.asarray(array))
    g.declared[name] = axes
    return name


def extremes(g, shape, dtype):
    """Few different values, among them the ends of the type."""
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        values = [limits.min, limits.min + 1, 0, 1, 7, limits.max // 2 + 1, limits.max]
    else:
        values = [-np.inf, -2.5, -1e-3, -0.0, 0.0, 1e-3, 3, np.inf, np.nan, -np.nan]
    return g.rng.choice(np.array(values, dtype), shape)


def top(x, k, axis, largest):
    comparable = x if x.dtype.kind in "iu" else x.astype(np.float64)
    ranks = np.unique(comparable, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(-ranks if largest else ranks, axis, kind="stable").take(range(k), axis)
    return [np.take_along_axis(x, order, axis), order]


def test_topk(agree):
    def build(g, rows, length):
        data, want = g.random([rows, length, 2]).round(2), []
        x = feed(g, data, "rows", "length", 2)
        for k, axis, largest in [(5, 1, 1), (70, -2, 0), (1, 2, 1)]:
            g.output(*g.TopK(x, [k], axis=axis, largest=largest, results=2))
            want += top(data, k, axis, largest)
        return want

    agree(build, (2, 3001), (0, 70))


def test_topk_with_k_at_run_time(agree):
    def build(g, k):
        data = g.random([2, 777]).round(1)
        g.output(*g.TopK(feed(g, data, "rows", "length"), g.input(np.array([k])), results=2))
        return top(data, k, 1, True)

    compiled, feeds = agree(build, (0,), (33,), (777,))
    with pytest.raises(ingot.Error, match="topk0"):
        compiled.run(feeds | {"x1": np.array([778])})


def test_topk_orders_every_type(agree, full):
    def build(g):
        want = []
        for i, dtype in enumerate(NUMBERS if full else NUMBERS[5:]):
            data = extremes(g, [45], dtype)
            g.output(*g.TopK(g.input(data), [40], largest=i % 2, results=2))
            want += top(data, 40, 0, i % 2)
        return want

    agree(build, ())


def test_nonzero_and_compress(agree):
    def build(g, rows, length):
        data = g.random([rows, 3, length]).round()
        data.flat[::17] = np.nan
        keep, flat = g.random([length]) > 0, g.random([rows]) > -1
        x = feed(g, data, "rows", 3, "length")
        g.output(g.NonZero(x), g.Compress(x, feed(g, keep, "length"), axis=-1))
        g.output(g.Compress(x, feed(g, flat, "rows")))
        return [np.array(data.nonzero()), data.compress(keep, -1), data.compress(flat)]

    agree(build, (5, 301), (0, 4))


@pytest.mark.parametrize("is_sorted", [0, 1])
def test_unique(agree, is_sorted):
    def unique(x, axis):
        _, first, inverse, counts = np.unique(x, True, True, True, axis)
        order = np.arange(len(first)) if is_sorted else first.argsort()
        first = first[order]
        return [x.take(first, axis), first, order.argsort()[inverse.ravel()], counts[order]]

    def build(g, length):
        floats, table = extremes(g, [length], np.float32), g.rng.integers(-1, 2, [2, length, 2])
        g.output(*g.Unique(feed(g, floats, "n"), sorted=is_sorted, results=4))
        g.output(*g.Unique(feed(g, table, 2, "n", 2), sorted=is_sorted, axis=1, results=4))
        return unique(floats, None) + unique(table, 1)

    agree(build, (333,), (0,))


def suppression(g, centred, classes, count, most, overlap, score):
    boxes = feed(g, g.random([2, count, 4]) + np.float32(centred), 2, "count", 4)
    scores = feed(g, g.random([2, classes, count]).round(1), 2, "classes", "count")
    limits = np.array([most]), np.float32([overlap]), np.float32([score])
    limits = [g.input(limit) for limit in limits[: 2 + centred]]
    g.output(g.NonMaxSuppression(boxes, scores, *limits, center_point_box=centred))


@pytest.mark.parametrize("centred", [0, 1])
def test_non_max_suppression(agree, mode, centred):
    sizes = [(3, 150, 1000, 0.3, 0.2), (1, 40, 5, 0, -9), (2, 9, 0, 0.5, 0), (2, 0, 3, 0.5, 0)]
    sizes = sizes[:1] if "static" in mode else sizes
    compiled, feeds = agree(lambda g, *rest: suppression(g, centred, *rest), *sizes)
    with pytest.raises(ingot.RunError, match="'nonmaxsuppression0': iou_threshold is outside"):
        compiled.run(feeds | {"x3": np.float32([1.5])})


COMBINE = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def scattered(data, positions, updates, reduction):
    result = data.copy()
    for position, value in zip(positions, updates, strict=True):
        combine = COMBINE.get(reduction, lambda _, new: new)
        result[tuple(position)] = combine(result[tuple(position)], value)
    return result


@pytest.mark.parametrize("width", [1, 70])
def test_scatter_nd_applies_updates_in_order(agree, width):
    def build(g, rows, count):
        data, updates = g.random([rows, 3, width]), g.random([count, width])
        indices = g.rng.integers([-rows, -3], [rows, 3], [count, 2])
        inputs = feed(g, data, "rows", 3, width), feed(g, indices, "count", 2)
        inputs += (feed(g, updates, "count", width),)
        g.output(*(g.ScatterND(*inputs, reduction=how) for how in ["none", *COMBINE]))
        return [scattered(data, indices, updates, how) for how in ["none", *COMBINE]]

    compiled, feeds = agree(build, (2, 0), (7, 90))
    feeds["x1"][5] = [0, 3]
    with pytest.raises(ingot.RunError, match=r"'scatternd\d': an index is outside \[-3, 2\]"):
        compiled.run(feeds)


def test_scatter_elements(agree):
    cases = [
        (0, "add", np.float16),
        (1, "none", ml_dtypes.bfloat16),
        (2, "max", np.uint8),
        (-1, "add", np.bool_),
        (1, "min", np.float64),
        (0, "mul", np.int32),
    ]

    def build(g, count):
        indices, want = g.rng.integers(-4, 4, [count, 3, 35], np.int32), []
        given = feed(g, indices, "count", 3, 35)
        for axis, how, dtype in cases:
            data = g.rng.integers(-2, 2, [5, 4, 37]).astype(dtype)
            updates = g.rng.integers(-2, 2, indices.shape).astype(dtype)
            inputs = g.input(data), given, feed(g, updates, "count", 3, 35)
            g.output(g.ScatterElements(*inputs, axis=axis, reduction=how))
            positions = np.indices(indices.shape)
            positions[axis] = indices
            want.append(scattered(data, positions.reshape(3, -1).T, updates.flat, how))
        return want

    compiled, feeds = agree(build, (0,), (5,))
    feeds["x0"][1, 1, 1] = -(2**31)
    with pytest.raises(ingot.RunError, match=r"'scatterelements\d': an index is outside"):
        compiled.run(feeds)


def test_tensor_scatter(agree):
    def build(g, length):
        cache, new, starts = g.random([2, 3, 9, 5]), g.random([2, 3, length, 5]), np.array([1, 5])
        inputs = g.input(cache), feed(g, new, 2, 3, "length", 5)
        g.output(g.TensorScatter(*inputs, g.input(starts)))
        g.output(g.TensorScatter(*inputs, g.input(starts + 11), mode="circular"))
        want = [cache.copy(), cache.copy()]
        for result, shift in zip(want, [0, 11], strict=True):
            for i, start in enumerate(starts):
                result[i][:, (start + shift + np.arange(length)) % 9] = new[i]
        return want

    compiled, feeds = agree(build, (0,), (4,))
    with pytest.raises(ingot.RunError, match="'tensorscatter0': a write index is outside"):
        compiled.run(feeds | {"x2": np.array([0, 6])})


def test_max_pool_indices_and_unpool(agree):
    def build(g, height, width):
        x = feed(g, g.random([2, 3, height, width]).round(1), 2, 3, "height", "width")
        for options in [
            {"pads": [1, 0, 1, 1], "dilations": [2, 1], "storage_order": 1, "ceil_mode": 1},
            {"auto_pad": "SAME_LOWER"},
        ]:
            g.output(*g.MaxPool(x, kernel_shape=[2, 3], strides=[2, 2], results=2, **options))
        window = {"kernel_shape": [2, 2], "strides": [2, 2]}
        pooled = g.MaxPool(x, results=2, **window)
        g.output(g.MaxUnpool(*pooled, g.Shape(x), **window))

    agree(build, (7, 9), (4, 6), opset=21)


def test_running_sums_and_products(agree):
    def build(g, length):
        data, factors = g.rng.integers(-9, 9, [2, length, 3]), 1 + g.random([length], 0.01)
        x, floats = feed(g, data, 2, "length", 3), feed(g, factors, "length")
        g.output(g.CumSum(x, 1), g.CumSum(x, 1, exclusive=1, reverse=1), g.CumSum(floats, 0))
        g.output(g.CumProd(floats, 0), g.CumProd(g.BitwiseOr(x, 1), 1))
        after = data[:, ::-1].cumsum(1)[:, ::-1] - data
        return [data.cumsum(1), after, factors.cumsum(), factors.cumprod(), (data | 1).cumprod(1)]

    agree(build, (1000,), (17,), (0,), opset=26)


def test_determinant(agree):
    def build(g, size):
        data = g.random([2, 3, size, size])
        data[0, 0, :, :1] = 0
        data[0, 1, :1, :1] = 0
        g.output(g.Det(feed(g, data, 2, 3, "size", "size")))
        return [np.linalg.det(data)]

    agree(build, (1,), (13,), (0,))


@pytest.mark.parametrize("opt_level", [0, 2])
def test_routines_are_not_fallbacks(opt_level):
    g = Graph()
    g.output(g.Det(g.input([4, 4])))
    (kernel,) = ingot.compile(g.model(), opt_level=opt_level).report["kernels"]
    assert (kernel["kind"], kernel["algorithm"]) == ("routine", "determinant")
    assert (kernel["nodes"], kernel["fallback"]) == (["det0"], False)


def test_constant_routines_fold():
    g = Graph()
    table = g.random([300]).round()
    positions = g.Reshape(g.NonZero(table), [-1])
    best = g.TopK(g.CumSum(table, 0), [3], results=2)[1]
    g.output(g.Gather(g.input([300]), g.Concat(positions, best, axis=0)))
    compiled = ingot.compile(g.model())
    compare(compiled.run(g.feeds), run_onnxruntime(g.model(), g.feeds))
    assert [kernel["kind"] for kernel in compiled.report["kernels"]] == ["elementwise"]
