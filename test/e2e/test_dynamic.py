"""One artifact is right at every shape, and none of its kernels falls back to plain loops."""

import numpy as np
import pytest

import ingot
from dynamic import DynamicGraph, check_shapes, cycle
from harness import Graph, check, compare, run_onnxruntime
from tiny_transformers import LAST, LAYERS, POSITIONS, WORDS, bert, gpt

# Every remainder of a tile's rows and of a vector, and sizes around whole tiles and blocks.
EXTENTS = [*range(1, 35), 47, 48, 49, 63, 64, 65, 97, 130, 257]
SAME = {"pads": [1, 1, 1, 1]}

levels = pytest.mark.parametrize("level", [0, 2], ids=["O0", "O2"])


def images(least=1):
    sides = [*range(least, 20), 29, 37]
    return cycle(batch=[1, 1, 2, 3], height=sides, width=sides)


def image_graph(channels):
    g = DynamicGraph()
    return g, g.input(["batch", channels, "height", "width"])


def conv(g, x, shape, **attributes):
    weights = g.weight(shape, np.prod(shape[1:]) ** -0.5)
    return g.Conv(x, weights, g.weight(shape[:1]), **attributes)


def algorithms(compiled):
    return [kernel["algorithm"] for kernel in compiled.report["kernels"]]


@pytest.mark.parametrize(
    "options",
    [{"opt_level": 0}, {}, {"layout": "nchw"}]
    + [{"conv": name} for name in ("direct", "im2col", "implicit")]
    + [{"conv": name} for name in ("winograd2", "winograd4", "winograd4lean")],
    ids=lambda options: "".join(map(str, options.values())) or "default",
)
def test_convolution(options):
    g, x = image_graph(8)
    y = g.Relu(conv(g, x, [20, 8, 3, 3], **SAME))
    y = g.Add(conv(g, y, [20, 20, 3, 3], **SAME), y)
    g.output(conv(g, y, [5, 20, 3, 3], strides=[2, 2], **SAME))
    compiled = check_shapes(g, images(), **options)
    assert "conv" not in options or options["conv"] in algorithms(compiled)


@levels
def test_other_windows(level):
    g, x = image_graph(6)
    g.output(
        conv(g, x, [18, 6, 1, 1]),
        conv(g, x, [7, 6, 1, 1], strides=[2, 2]),
        conv(g, x, [16, 6, 3, 3]),
        conv(g, x, [4, 6, 2, 3], strides=[3, 1], dilations=[2, 1], pads=[0, 2, 1, 0]),
        conv(g, x, [8, 3, 3, 3], group=2, **SAME),
        g.ConvTranspose(x, g.weight([6, 4, 3, 3]), strides=[2, 2], **SAME),
    )
    check_shapes(g, images(least=3), opt_level=level)


@levels
def test_depthwise(level):
    g, x = image_graph(19)
    y = g.Relu(conv(g, x, [19, 1, 3, 3], group=19, **SAME))
    g.output(conv(g, y, [19, 1, 5, 5], group=19, strides=[2, 2], pads=[2, 2, 2, 2]))
    check_shapes(g, images(), opt_level=level)


@levels
def test_pools(level):
    g, x = image_graph(17)
    window = {"kernel_shape": [3, 3], "strides": [2, 2]}
    g.output(
        g.MaxPool(x, **window, **SAME),
        g.MaxPool(x, **window, ceil_mode=1),
        g.AveragePool(x, **window, **SAME),
        g.AveragePool(x, **window, **SAME, count_include_pad=1),
        g.GlobalAveragePool(x),
    )
    check_shapes(g, images(least=3), opt_level=level)


@levels
def test_small_resnet(level):
    g, x = image_graph(3)
    x = g.Relu(conv(g, x, [16, 3, 7, 7], strides=[2, 2], pads=[3, 3, 3, 3]))
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], **SAME)
    y = g.Relu(conv(g, x, [32, 16, 3, 3], strides=[2, 2], **SAME))
    y = g.Add(conv(g, y, [32, 32, 3, 3], **SAME), conv(g, x, [32, 16, 1, 1], strides=[2, 2]))
    features = g.Flatten(g.GlobalAveragePool(g.Relu(y)))
    g.output(g.Gemm(features, g.weight([10, 32]), g.weight([10]), transB=1))
    shapes = cycle(batch=[0, 1, 2, 5], height=EXTENTS[::3], width=EXTENTS[::3])
    check_shapes(g, shapes, opt_level=level)


@levels
def test_matmul_with_dynamic_rows(level):
    g = DynamicGraph()
    y = g.MatMul(g.input(["batch", "rows", 24]), g.weight([24, 70]))
    g.output(g.MatMul(g.Relu(g.Add(y, g.weight([70]))), g.weight([70, 3])))
    check_shapes(g, cycle(batch=[1, 1, 1, 2, 3], rows=[0, *EXTENTS]), opt_level=level)


@levels
def test_matmul_with_dynamic_columns_and_depth(level):
    g = DynamicGraph()
    a = g.input(["rows", "depth"])
    g.output(
        g.Add(g.MatMul(a, g.input(["depth", "columns"])), g.input(["columns"])),
        g.MatMul(a, g.Transpose(g.input(["batch", "columns", "depth"]), perm=[0, 2, 1])),
        g.MatMul(g.weight([9, 5]), g.input([5, "columns"])),
        g.MatMul(a, g.input(["depth", 20])),
    )
    shapes = cycle(batch=[1, 2], rows=EXTENTS, columns=EXTENTS, depth=[*EXTENTS, 1100])
    usual = {"batch": 2, "rows": 5, "columns": 7, "depth": 3}
    check_shapes(g, shapes + [usual | {name: 0} for name in ("rows", "columns")], opt_level=level)


@levels
def test_sum_of_nothing_is_zero(level):
    g = DynamicGraph()
    a = g.input([5, "depth"])
    g.output(g.MatMul(a, g.input(["depth", 20])), g.ReduceSum(a, [1]))
    compiled = check_shapes(g, [{"depth": 9}], opt_level=level)
    zeros = [np.zeros([5, 20], np.float32), np.zeros([5, 1], np.float32)]
    compare(compiled.run(g.feeds_at(depth=0)), zeros)


@levels
def test_reductions(level):
    g = DynamicGraph()
    x = g.input(["batch", "rows", "columns"])
    g.output(
        g.Softmax(x, axis=-1),
        g.LogSoftmax(x, axis=1),
        g.LayerNormalization(x, g.input(["columns"]), g.input(["columns"]), epsilon=0.01),
        g.ReduceMean(g.Abs(x), [1]),
        g.ReduceMean(g.Abs(x), [0, 2], keepdims=0),
        # Lanes past the end must not count as zeros.
        g.ReduceMax(g.Neg(g.Abs(x)), [2]),
    )
    check_shapes(g, cycle(batch=[1, 2, 3], rows=EXTENTS, columns=EXTENTS), opt_level=level)


@levels
def test_moving_data(level):
    g = DynamicGraph()
    x, y = g.input(["rows", 3, "columns"]), g.input(["more", 3, "columns"])
    rows = g.extent(x, 0)
    g.output(
        g.Transpose(x, perm=[2, 1, 0]),
        g.Tanh(g.Concat(y, x, y, axis=0)),
        g.Slice(x, [1, -3], [1000, 1000], [0, 2], [2, 1]),
        g.Slice(x, [-1], [-1000], [2], [-1]),
        g.Gather(x, -1, axis=0),
        g.Pad(x, [1, 0, 2, 0, 0, 1]),
        g.Relu(g.Reshape(g.Neg(x), g.shape_from(-1, rows))),
        g.Mul(g.Cast(g.Range(0, rows, 1), to=1), g.Cast(g.extent(y, 0), to=1)),
        g.Shape(g.Concat(x, y, axis=0)),
    )
    check_shapes(g, cycle(rows=EXTENTS, columns=EXTENTS, more=[0, 1, 2, 17]), opt_level=level)


@levels
def test_idioms_on_sequences(level):
    g = DynamicGraph()
    x = g.input(["batch", "length", 6])
    batch, length = g.extent(x, 0), g.extent(x, 1)

    def part(start, end=LAST):
        return g.Slice(x, [start], [end], [1])

    padded = g.Pad(x, g.shape_from(0, 0, 0, 0, g.Mod(g.Sub(4, g.Mod(length, 4)), 4), 0))
    square = g.Expand(1.0, g.shape_from(length, length))
    g.output(
        g.Sub(x, part(0, 1)),
        g.Squeeze(part(-1), [1]),
        g.Sub(part(1), part(0, -1)),
        g.Add(x, g.Concat(part(-1), part(0, -1), axis=1)),
        g.Concat(g.Tile(g.weight([1, 1, 6]), g.shape_from(batch, 1, 1)), x, axis=1),
        g.MatMul(g.Trilu(square, upper=0), x),
        g.ReduceSum(g.Reshape(padded, [0, -1, 4, 6]), [2]),
        g.GatherElements(x, g.ArgMax(x, axis=1), axis=1),
        g.CumSum(x, 1),
    )
    check_shapes(g, cycle(batch=[1, 2, 3], length=[1, 2, 3, 4, 8, 17, 33]), opt_level=level)


@levels
def test_expand_stretches_an_extent_that_is_one_in_a_run(level):
    g = DynamicGraph()
    x = g.input(["rows", 2, "columns"])
    thinned = g.Slice(x, [0], [LAST], [2], [3])
    g.output(g.Expand(x, [2, 4, 1, 1]), g.Expand(thinned, [5]))
    compiled = check_shapes(g, cycle(rows=[1, 4], columns=[1, 3, 13, 15]), opt_level=level)
    for rows in 0, 2, 5:
        with pytest.raises(ingot.InputError, match=rf"must be 1 or 4, .* but rows is {rows}"):
            compiled.run(g.feeds_at(rows=rows, columns=1))
    with pytest.raises(ingot.InputError, match=r"is 1 or 5, .* but columns is 4"):
        compiled.run(g.feeds_at(rows=1, columns=4))


@levels
@pytest.mark.parametrize(("depth", "lengths"), [(1, [1, 2, 3]), (4, [10, 12])])
def test_a_dynamic_depth_meets_a_fixed_one(level, depth, lengths):
    g = DynamicGraph()
    x = g.Slice(g.input([2, "length", 5]), [0], [LAST], [1], [3])
    g.output(
        g.MatMul(g.weight([6, depth]), x),
        g.MatMul(g.Transpose(x, perm=[0, 2, 1]), g.weight([depth, 6])),
    )
    check_shapes(g, cycle(length=lengths), opt_level=level)


@levels
def test_idioms_on_images(level):
    g, x = image_graph(4)
    same = {"strides": [2, 2], "auto_pad": "SAME_UPPER"}
    halved = g.MaxPool(x, kernel_shape=[3, 3], **same)
    groups = g.InstanceNormalization(g.Reshape(x, [0, 2, -1]), *g.random([2, 2]), epsilon=0.1)
    g.output(
        conv(g, x, [5, 4, 3, 3], **same),
        g.Add(x, g.Resize(halved, None, None, g.Shape(x), mode="linear")),
        g.Resize(x, None, [1.0, 1.0, 2.0, 2.0]),
        g.Reshape(groups, g.Shape(x)),
        g.DepthToSpace(x, blocksize=2),
    )
    check_shapes(g, images(), opt_level=level)


EXPORTS = [("torchscript", 0), ("torchscript", 2), ("dynamo", 2), ("opset14", 2)]


@pytest.mark.parametrize(("exporter", "level"), EXPORTS)
def test_bert(exporter, level):
    shapes = cycle(batch=[1, 1, 2, 3, 8], length=[n for n in EXTENTS if n < POSITIONS])
    shapes.append({"batch": 1, "length": POSITIONS})
    compiled = check_shapes(bert(exporter), shapes, opt_level=level)
    assert level == 0 or algorithms(compiled).count("attention") == LAYERS


@pytest.mark.parametrize(("exporter", "level"), EXPORTS)
def test_gpt_with_a_cache(exporter, level):
    shapes = cycle(batch=[1, 1, 2, 3], length=[1, 1, 1, 2, 7, 18], past=[0, 0, 0, *range(34), 62])
    shapes = [shape | {"total": shape["past"] + shape["length"]} for shape in shapes]
    compiled = check_shapes(gpt(exporter), shapes, opt_level=level)
    assert level == 0 or algorithms(compiled).count("attention") == LAYERS


def test_specialised_artifact_takes_only_its_extent():
    g = bert("torchscript")
    compiled = check_shapes(g, cycle(batch=[1, 4, 2], length=[19]), dims={"length": 19})
    with pytest.raises(ingot.InputError, match=r"x0.*19"):
        compiled.run(g.feeds_at(batch=1, length=20))


def test_refused_shapes_leave_the_model_usable():
    g = bert("torchscript")
    model = g.model()
    compiled, good = ingot.compile(model, opt_level=0), g.feeds_at(batch=2, length=5)
    refused = {
        "length": good | {"x1": np.ones([2, 6], np.int64)},
        str(POSITIONS): g.feeds_at(batch=1, length=POSITIONS + 1),
    }
    for cause, feeds in refused.items():
        with pytest.raises(ingot.InputError, match=r"'x[01]'") as error:
            compiled.run(feeds)
        assert cause in str(error.value)
        compare(compiled.run(good), run_onnxruntime(model, good))
    with pytest.raises(ingot.RunError, match="gather"):
        compiled.run(good | {"x0": np.full([2, 5], WORDS)})


@pytest.mark.parametrize(
    ("build", "good", "bad"),
    [
        pytest.param(lambda g, x: conv(g, x, [2, 2, 5]), 5, 3, id="smaller than the window"),
        pytest.param(lambda g, x: g.Reshape(x, [1, -1, 3]), 6, 7, id="not divisible"),
        pytest.param(lambda g, x: g.MatMul(x, g.weight([4, 3])), 4, 5, id="not the depth"),
        pytest.param(lambda g, x: g.Add(x, g.weight([4])), 4, 5, id="does not broadcast"),
    ],
)
def test_constraint_names_the_input(build, good, bad):
    g = DynamicGraph()
    g.output(build(g, g.input([1, 2, "width"])))
    compiled = check_shapes(g, [{"width": good}])
    with pytest.raises(ingot.InputError, match="'x0'"):
        compiled.run(g.feeds_at(width=bad))


def test_slice_from_a_bound_that_is_typically_negative():
    g = DynamicGraph()
    x = g.input(["batch", "length"])
    starts = g.shape_from(g.Sub(g.extent(x, 0), 2), g.Sub(g.extent(x, 1), 200))
    g.output(g.Slice(x, starts, [10**6, 10**6]))
    check_shapes(g, cycle(batch=[2, 37], length=[200, 333]))


def typical_sizes(compiled):
    return {symbol["name"]: symbol["typical"] for symbol in compiled.report["symbols"]}


def cropped_softmax(g, x, amount):
    y = g.Pad(x, g.shape_from(0, g.Neg(amount), 0, 0))
    return g.Softmax(g.Tanh(y), axis=-1)


def test_typical_sizes_meet_the_constraints():
    g = DynamicGraph()
    x, y = g.input([30, "n"]), g.input([1, "m"])
    g.output(cropped_softmax(g, x, g.Mul(g.extent(y, 1), 2)))
    g.output(g.Reshape(g.input([1, "k"]), [-1, 7]))
    compiled = check_shapes(g, cycle(n=[9, 40], m=[1, 4], k=[7, 21]))
    feeds = g.feeds_at(**typical_sizes(compiled))
    compare(compiled.run(feeds), run_onnxruntime(g.model(), feeds))


def test_typical_sizes_that_stay_invalid_do_no_harm():
    g = DynamicGraph()
    x, y, z = g.input([30, "n"]), g.input([1, "m"]), g.input([1, "k"])
    g.output(cropped_softmax(g, x, g.Mul(g.Add(g.extent(y, 1), g.extent(z, 1)), 100)))
    compiled = check_shapes(g, cycle(n=[301, 450], m=[0, 1], k=[1, 2]))
    assert min(compiled.report[key] for key in ("flops", "arena_bytes", "scratch_bytes")) >= 0


def test_typical_size_that_overflows():
    g = DynamicGraph()
    g.output(g.Tanh(g.input([2, *"abcdefghij"])), g.Tanh(g.input([2, "z"])))
    report = check_shapes(g, [dict.fromkeys("abcdefghijz", 2)]).report
    assert report["flops"] > 0
    typical = {symbol["name"]: symbol["typical"] for symbol in report["symbols"]}
    # 2 * 16**10 is past the limit on elements.
    assert typical == {**dict.fromkeys("abcdefghij", 8), "z": 128}


def test_typical_size_that_overflows_through_late_extents():
    g = Graph()
    g.output(g.Tanh(g.ConstantOfShape(g.input(np.full(12, 2)))))
    report = check(g.model(), g.feeds).report
    assert [symbol["typical"] for symbol in report["late_symbols"]] == [8] * 12


def test_channels_last_input_is_refused_by_its_own_axes():
    g, x = image_graph(3)
    g.output(conv(g, x, [4, 3, 3, 2]))
    compiled = ingot.compile(g.model(), io_layout="nhwc", opt_level=0)
    for shape, axis in ([1, 2, 9, 3], r"1 \(height"), ([1, 9, 1, 3], r"2 \(width"):
        with pytest.raises(ingot.InputError, match=f"axis {axis}"):
            compiled.run({"x0": g.random(shape)})
    feeds = g.feeds_at(batch=2, height=5, width=9)
    (got,) = compiled.run({"x0": feeds["x0"].transpose(0, 2, 3, 1).copy()})
    compare([got.transpose(0, 3, 1, 2)], run_onnxruntime(g.model(), feeds))


@pytest.mark.parametrize("folded", [False, True], ids=["transposed", "written twice"])
def test_tied_table_is_stored_once_for_each_layout(folded):
    g = DynamicGraph()
    values = g.random([2000, 64])
    table = g.constant(values)
    x = g.Gather(table, g.input(["batch", "length"], lambda shape: np.ones(shape, np.int64)))
    g.output(g.MatMul(x, values.T.copy() if folded else g.Transpose(table, perm=[1, 0])))
    compiled = check_shapes(g, [{"batch": 2, "length": 3}])
    assert compiled.report["weight_bytes"] < 2.1 * values.nbytes


@pytest.mark.parametrize(("axis", "start"), [(0, 1), (2, 224), (3, 224)])
def test_an_extent_that_is_typically_zero(axis, start, way):
    """As in x[1:], where the cost models take the batch to be 1."""
    g = DynamicGraph()
    x = g.input(["batch", 16, "height", "width"])
    x = g.Relu(g.Slice(x, [start], [1000], [axis]))
    for channels, window, groups in [(16, 3, 1), (8, 3, 2), (1, 3, 16), (16, 1, 1)]:
        weights = g.weight([16, channels, window, window], 0.1)
        g.output(g.Conv(x, weights, pads=[window // 2] * 4, group=groups))
    rows = g.Transpose(x, perm=[0, 2, 3, 1])
    scores = g.Softmax(g.MatMul(rows, g.Transpose(rows, perm=[0, 1, 3, 2])))
    g.output(g.MatMul(rows, g.weight([16, 24])), g.MatMul(scores, rows))
    sizes = {"batch": 2, "height": 5, "width": 6}
    name = g.declared["x0"][axis]
    check_shapes(g, [{**sizes, name: start + extent} for extent in (1, 5)], **way)


def test_a_slice_of_a_slice_is_bounded_only_where_it_must_be():
    g = DynamicGraph()
    x = g.input([2, "width"])
    for start, end in (3, 10), (3, 5):
        x = g.Slice(x, *(g.constant(np.array([n])) for n in (start, end, 1)))
    g.output(g.Sub(g.input([2, 2]), x))
    check_shapes(g, cycle(width=[8, 9, 10, 11, 40]))
