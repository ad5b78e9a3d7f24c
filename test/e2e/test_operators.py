"""What ONNX's node tests leave out: old opsets, signedness, edge values and odd parameters."""

import itertools

import numpy as np
import onnx.parser
import pytest

import ingot
from harness import Graph, check, compare


@pytest.fixture(params=[0, 2])
def options(request, operator_target):
    return {"opt_level": request.param, "target": operator_target}


def run(g, options):
    return ingot.compile(g.model(), **options).run(g.feeds)


@pytest.mark.parametrize("opset", [7, 9, 10])
def test_attributes_that_later_became_inputs(opset, options):
    g = Graph(opset=opset)
    x = g.input([2, 3, 4, 6])
    g.output(
        g.Pad(x, pads=[0, 0, 1, -1, 0, 1, 2, 0], value=1.5),
        g.Squeeze(g.Unsqueeze(x, axes=[4, 0]), axes=[0]),
        g.ReduceSum(x, axes=[3, 1], keepdims=0),
        g.LogSoftmax(x, axis=2),
        g.Hardmax(x),
        g.Dropout(x, ratio=0.5),
        *g.Split(x, axis=3, split=[1, 5], results=2),
    )
    if opset < 10:
        g.output(g.Slice(x, starts=[1, -3], ends=[100, -1], axes=[1, 3]))
    for mode, scales in itertools.product(["nearest", "linear"], [[2.0, 3.0], [1.5, 1.25]]):
        scales = [1.0, 1.0, *scales]
        if opset == 7:
            g.output(g.node("Upsample", x, mode=mode, scales=scales))
        else:
            g.output(g.node("Upsample" if opset == 9 else "Resize", x, scales, mode=mode))
    if opset == 10:
        g.output(g.Resize(x, [1.0, 1.0, 0.75, 0.6]))
    check(g.model(), g.feeds, **options)


# ONNX's shape inference makes 10 × 0.7 into 6, where ONNX Runtime and Ingot make it 7.
@pytest.mark.filterwarnings("ignore:.*stale declaration")
@pytest.mark.parametrize(
    "coordinates",
    ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"],
)
def test_resize(coordinates, options):
    g = Graph()
    x = g.input([1, 2, 5, 10])
    roundings = ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]
    modes = [{"mode": "linear"}, {"mode": "cubic"}, *({"nearest_mode": r} for r in roundings)]
    for mode in modes:
        mode["coordinate_transformation_mode"] = coordinates
        g.output(g.Resize(x, None, [1.0, 1.0, 2.0, 3.0], **mode))
        g.output(g.Resize(x, None, [1.0, 1.0, 1.7, 0.7], **mode))
        g.output(g.Resize(x, None, None, [1, 2, 1, 13], **mode))
    check(g.model(), g.feeds, **options)


@pytest.mark.parametrize(
    "attributes",
    [
        {"group": 2, "strides": [2, 3], "pads": [1, 0, 0, 2], "output_padding": [1, 2]},
        {"group": 4, "dilations": [2, 1]},
        {"strides": [2, 2], "auto_pad": "SAME_UPPER"},
        {"strides": [2, 2], "auto_pad": "SAME_LOWER"},
        {"strides": [2, 2], "output_shape": [6, 9]},
    ],
)
def test_conv_transpose(attributes, options):
    g = Graph()
    bias = g.weight([3 * attributes.get("group", 1)])
    g.output(g.ConvTranspose(g.input([2, 4, 3, 5]), g.weight([4, 3, 3, 2]), bias, **attributes))
    check(g.model(), g.feeds, **options)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint64])
def test_signedness_follows_each_value(dtype, options):
    limits = np.iinfo(dtype)
    a = np.array([limits.max, limits.min, 7, limits.max - 1], dtype)
    b = np.array([2, 4, limits.max, 1], dtype)
    g = Graph()
    # Through an op that only moves elements, which must pass the sign on.
    x, y = g.Reshape(g.input(a), [4]), g.constant(b)
    g.output(g.Less(x, y), g.Max(x, y), g.Mod(x, y), g.ReduceMin(x), g.ArgMax(x))
    g.output(g.Cast(x, to=onnx.TensorProto.DOUBLE), g.Cast(x, to=onnx.TensorProto.INT16))
    want = [a < b, np.maximum(a, b), a % b, a.min(keepdims=True), a.argmax(keepdims=True)]
    compare(run(g, options), [*want, a.astype(np.float64), a.astype(np.int16)])


def test_integer_division_never_traps(options):
    lowest = np.iinfo(np.int32).min
    g = Graph()
    x, y = g.input(np.int32([7, lowest, -7, 5])), g.input(np.int32([0, -1, 2, -1]))
    g.output(g.Div(x, y), g.Mod(x, y))
    compare(run(g, options), [np.int32([0, lowest, -3, -5]), np.int32([0, 0, 1, 0])])


def test_integer_powers_are_exact(options):
    g = Graph()
    base, exponent = np.int64([3, -2, -1, -1, 5, 0, 0]), np.int64([39, 63, 1001, -2, -1, 64, 0])
    g.output(g.Pow(g.input(base), g.input(exponent)))
    compare(run(g, options), [np.int64([3**39, -(2**63), -1, 1, 0, 0, 1])])


def test_known_exponents(options):
    g = Graph()
    x = g.input(np.float32([-2.5, -1, 0.3, 1.7, np.nan]))
    g.output(*(g.Pow(x, p) for p in [0.0, 1.0, 2.0, 3.0, 7.0, -1.0, -6.0, 0.5, 2.5, 11.0]))
    check(g.model(), g.feeds, **options)


def test_values_that_are_not_finite(options):
    values = np.float32([np.nan, -np.inf, -200, 0, 200, np.inf])
    g = Graph()
    x = g.input(values)
    g.output(g.Relu(x), g.Clip(x, 0.0, 6.0), g.Softplus(x), g.Max(0.0, x), g.ArgMin(x))
    g.output(g.ReduceLogSumExp(g.Reshape(x, [6, 1]), [1], keepdims=0))
    with np.errstate(invalid="ignore"):
        want = [np.maximum(values, 0), values.clip(0, 6), np.logaddexp(values, 0)]
    compare(run(g, options), [*want, np.maximum(values, 0), np.int64([0]), values])


def test_slices_at_the_limits(options):
    lowest, highest = -(2**63), 2**63 - 1
    bounds = [(-1, lowest, -1), (highest, 0, -3), (lowest, highest, highest), (5, 2, 1)]
    bounds += [(3, lowest, lowest), (2, 5, -1), (9, 12, 1)]
    g = Graph()
    x = g.input([7])
    g.output(*(g.Slice(x, [start], [end], [0], [step]) for start, end, step in bounds))
    compare(run(g, options), [g.feeds[x][slice(*bound)] for bound in bounds])


def test_each_coordinate_of_a_gather_is_checked(options):
    g = Graph()
    x, indices = g.input([3, 4]), g.input(np.int64([[-1, -4], [0, 3]]))
    g.output(g.GatherND(x, indices))
    compiled = check(g.model(), g.feeds, **options)
    with pytest.raises(ingot.RunError, match="gathernd0"):
        compiled.run(g.feeds | {indices: np.int64([[0, 4], [0, 0]])})


def test_a_shape_that_only_the_evaluator_can_compute(options):
    g = Graph()
    rows = g.Cast(g.ReduceSum(np.full([300], 0.01, np.float64)), to=onnx.TensorProto.FLOAT)
    shape = g.Concat(g.Cast(g.Round(rows), to=onnx.TensorProto.INT64), [-1], axis=0)
    g.output(g.Reshape(g.input([6, 2]), shape))
    check(g.model(), g.feeds, **options)


def test_loops_branches_sequences_and_functions(options):
    model = onnx.parser.parse_model("""
    <ir_version: 9, opset_import: ["" : 18, "local" : 1]>
    g (float[3,4] x) => (float[3,4] total, float[3,4] rows, float[9,4] all)
    <int64 three = {3}, int64 one = {1}, bool yes = {1}>
    {
      none = SequenceEmpty()
      total, list, rows = Loop(three, yes, x, none) <body = body (int64 i, bool go,
          float[3,4] sum, seq(float[3,4]) sums)
          => (bool on, float[3,4] next, seq(float[3,4]) more, float[4] row) {
        on = Identity(go)
        middle = Equal(i, one)
        next = If(middle) <
          then_branch = a () => (float[3,4] p) { p = local.Leaky<slope = 0.25>(sum) },
          else_branch = b () => (float[3,4] q) { q = Add(sum, x) }>
        more = SequenceInsert(sums, next)
        row = Gather(next, i)
      }>
      all = ConcatFromSequence<axis = 0>(list)
    }
    <domain: "local", opset_import: ["" : 18]>
    Leaky <slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }
    """)
    check(model, {"x": Graph().random([3, 4])}, **options)


def test_normalizations_survive_a_large_mean(options):
    g = Graph(opset=21)
    data = g.random([2, 4, 9, 9]) + np.float32(1000)
    x, ones, zeros = g.input(data), np.ones(4, np.float32), np.zeros(4, np.float32)
    g.output(
        g.InstanceNormalization(x, ones, zeros),
        g.GroupNormalization(x, ones, zeros, num_groups=1),
        g.MeanVarianceNormalization(x, axes=[0, 2, 3]),
    )
    exact = data.astype(np.float64)
    want = [
        ((exact - exact.mean(axes, keepdims=True)) / exact.std(axes, keepdims=True)).astype("f")
        for axes in [(2, 3), (1, 2, 3), (0, 2, 3)]
    ]
    # A float32 near 1000 has steps of 6e-5, and the mean's own sum is coarser still.
    compare(run(g, options), want, tolerance=2e-3)
