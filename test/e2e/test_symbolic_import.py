"""Operators on dynamic extents: one artifact against ONNX Runtime, at several shapes."""

import itertools

import numpy as np
import onnx.parser
import pytest

import ingot
from harness import Graph, check, compare, run_onnxruntime

pytestmark = pytest.mark.parametrize("opt_level", [0, 2])

END = np.iinfo(np.int64).max


class Dynamic(Graph):
    """A graph whose inputs have names for some extents. A name may be a sum of others."""

    def __init__(self, opset=20):
        super().__init__(opset=opset)
        self.shapes = {}

    def open(self, *shape, dtype=np.float32):
        name = self.input(np.zeros([], dtype))
        self.shapes[name] = shape
        return name

    def extent(self, x, axis):
        return self.Gather(self.Shape(x), [axis])

    def model(self):
        inputs = [
            onnx.helper.make_tensor_value_info(
                name, onnx.helper.np_dtype_to_tensor_dtype(self.feeds[name].dtype), shape
            )
            for name, shape in self.shapes.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        constants = [onnx.numpy_helper.from_array(x, name) for name, x in self.constants.items()]
        return onnx.helper.make_model_gen_version(
            onnx.helper.make_graph(self.nodes, "test", inputs, outputs, constants),
            opset_imports=[onnx.helper.make_opsetid("", self.opset)],
        )

    def feeds_for(self, **extents):
        def value(dim):
            return dim if isinstance(dim, int) else sum(extents[name] for name in dim.split("+"))

        def fill(shape, dtype):
            if dtype == np.float32:
                return self.random(shape)
            return self.rng.integers(0, 2, shape).astype(dtype)

        return {
            name: fill([value(dim) for dim in shape], self.feeds[name].dtype)
            for name, shape in self.shapes.items()
        }

    def check(self, opt_level, **extents):
        """Each keyword lists a name's extent in the first run, in the second, and so on."""
        model = self.model()
        compiled = ingot.compile(model, opt_level=opt_level)
        for values in zip(*extents.values(), strict=True):
            feeds = self.feeds_for(**dict(zip(extents, values, strict=True)))
            labels = [f"{name} at {values}" for name in self.outputs]
            compare(compiled.run(feeds), run_onnxruntime(model, feeds), labels)
        return compiled


def test_shape_arithmetic(opt_level):
    g = Dynamic()
    x = g.open("n", "m", 6)
    n, m = g.extent(x, 0), g.extent(x, 1)
    asked = g.Concat(n, [-1], m, axis=0)
    ones = g.ConstantOfShape(g.Shape(asked), value=onnx.numpy_helper.from_array(np.array([1])))
    halved = g.Cast(g.Floor(g.Mul(g.Cast(m, to=1), 0.5)), to=7)
    g.output(
        g.Shape(x),
        g.Size(x),
        g.Reshape(x, asked),
        g.Reshape(x, [0, -1, 2]),
        g.Reshape(x, g.Concat(g.Div(g.Mul(n, m), m), [-1], axis=0)),
        g.Expand([[1.0], [2.0]], g.Where(g.Equal(asked, g.Neg(ones)), ones, asked)),
        g.Tile(x, g.Concat([2], n, [1], axis=0)),
        g.ConstantOfShape(g.Concat(halved, g.Mod(g.Sub([2], m), [3]), axis=0)),
        g.ConstantOfShape(g.Concat(g.Max(n, m), g.Abs(g.Div(g.Sub(n, m), [2])), axis=0)),
        g.ConstantOfShape(g.Where(g.Equal(m, [1]), [3], n)),
        g.ConstantOfShape(g.ReduceProd(g.Shape(x))),
        g.Equal(m, [1]),
        g.Div(x, g.Sqrt(g.Cast(m, to=1))),
        g.Range(g.Squeeze(n), g.Squeeze(m), 2),
        g.Range(g.Squeeze(m), 0, -3),
        g.Range(0.0, g.Cast(g.Squeeze(m), to=1), 1.0),
    )
    g.check(opt_level, n=[1, 2, 9], m=[1, 7, 4])


def test_slices(opt_level):
    g = Dynamic()
    x = g.open(2, "n")
    for start, end, step in [
        *[(1, END, 1), (0, -1, 1), (-3, END, 1), (0, 4, 1), (2, 9, 3), (-5, 3, 1)],
        *[(END, -END, -1), (-2, 0, -2), (4, -4, -1)],
    ]:
        g.output(g.Slice(x, [start], [end], [1], [step]))
    g.output(g.Slice(x, g.Div(g.extent(x, 1), [2]), [END], [1]))
    g.check(opt_level, n=[0, 1, 2, 5, 12])


def test_cutting_and_padding(opt_level):
    g = Dynamic()
    x = g.open(2, "n")
    n = g.extent(x, 1)
    g.output(
        *g.Split(x, axis=1, num_outputs=2, results=2),
        *g.Split(x, g.Concat([1], g.Sub(n, [1]), axis=0), axis=1, results=2),
        g.Pad(x, g.Concat([0, 1, 0], g.Mod(g.Neg(n), [4]), axis=0), 1.5),
        g.Pad(x, g.Concat([0, -1, 0], g.Sub([5], n), axis=0)),
        g.Pad(x, [0, 2, 0, 1], mode="reflect"),
        g.Add(x, g.Slice(x, [-1], [END], [1])),
        g.Gather(x, -2, axis=1),
    )
    g.check(opt_level, n=[3, 4, 9])


def test_reductions_and_indices(opt_level):
    g = Dynamic(opset=23)
    x, picks = g.open("n", "m"), g.open("n", "k", 2, dtype=np.int64)
    g.output(
        g.ReduceMean(x, [1]),
        g.ArgMax(x, axis=1),
        g.Softmax(x),
        g.RMSNormalization(x, [2.0]),
        g.Trilu(x, g.Squeeze(g.Sub(g.extent(x, 1), g.extent(x, 0))), upper=0),
        g.GatherND(x, picks),
        g.GatherElements(x, g.Flatten(picks), axis=1),
        *(g.CumSum(x, 1, exclusive=e, reverse=r) for e, r in itertools.product([0, 1], repeat=2)),
    )
    compiled = g.check(opt_level, n=[2, 5], m=[7, 3], k=[1, 4])
    feeds = g.feeds_for(n=2, m=3, k=2)
    feeds[picks][1, 1, 0] = 2
    with pytest.raises(ingot.Error, match="gathernd"):
        compiled.run(feeds)


def test_windows(opt_level):
    g = Dynamic()
    x = g.open("n", 2, "h", "w")
    window = {"kernel_shape": [3, 2], "strides": [2, 3]}
    for padding in [{"pads": [1, 0, 1, 1]}, {"auto_pad": "SAME_UPPER"}, {"auto_pad": "SAME_LOWER"}]:
        g.output(g.Conv(x, g.weight([3, 2, 3, 3]), strides=[2, 1], **padding))
        g.output(g.ConvTranspose(x, g.weight([2, 3, 3, 3]), strides=[2, 1], **padding))
        g.output(g.MaxPool(x, kernel_shape=[3, 4], strides=[2, 3], **padding))
        g.output(g.AveragePool(x, kernel_shape=[3, 4], strides=[2, 3], **padding))
    g.output(g.MaxPool(x, ceil_mode=1, **window), g.AveragePool(x, **window))
    for counts in [0, 1]:
        g.output(g.AveragePool(x, ceil_mode=1, count_include_pad=counts, pads=[1] * 4, **window))
    g.output(g.GlobalAveragePool(x))
    compiled = g.check(opt_level, n=[1, 2, 1], h=[3, 8, 13], w=[4, 9, 11])
    with pytest.raises(ingot.Error, match=r"'x0': axis 2 \(h\) must be at least 3, for node 'av"):
        compiled.run(g.feeds_for(n=1, h=2, w=8))


@pytest.mark.parametrize("coordinates", ["half_pixel", "align_corners", "asymmetric"])
def test_resize(coordinates, opt_level):
    g = Dynamic()
    x, like = g.open(1, 2, "h", "w"), g.open(1, 2, "p", "q")
    for mode in [{"mode": "linear"}, {"mode": "cubic"}, {"nearest_mode": "floor"}]:
        mode["coordinate_transformation_mode"] = coordinates
        g.output(g.Resize(x, None, [1.0, 1.0, 2.0, 1.5], **mode))
        g.output(g.Resize(x, None, None, g.Shape(like), **mode))
    g.check(opt_level, h=[2, 5], w=[3, 10], p=[4, 3], q=[7, 13])


@pytest.mark.parametrize("mask_type", [np.bool_, np.float32])
def test_attention_with_a_cache(mask_type, opt_level):
    g = Dynamic(opset=23)
    q, k, v = g.open("b", "s", 32), g.open("b", "s", 16), g.open("b", "s", 12)
    mask = g.open("b", 1, "s", "p+s", dtype=mask_type)
    past = g.open("b", 2, "p", 8), g.open("b", 2, "p", 6)
    heads = {"q_num_heads": 4, "kv_num_heads": 2}
    g.output(*g.Attention(q, k, v, mask, *past, is_causal=1, results=3, **heads))
    compiled = g.check(opt_level, b=[1, 2, 1], s=[5, 1, 3], p=[0, 6, 20])
    feeds = g.feeds_for(b=1, s=2, p=3)
    feeds[mask] = feeds[mask][..., 1:].copy()
    with pytest.raises(ingot.Error, match=r"input 'x3': axis 3 .* must be equal to p \+ s"):
        compiled.run(feeds)


def test_attention_gives_zeros_for_a_masked_row(opt_level):
    g = Graph(opset=23)
    q, k, v = (g.input([1, 2, 3, 4]) for _ in range(3))
    g.output(g.Attention(q, k, v, np.tril(np.ones([3, 3], bool), -1)))
    [y] = check(g.model(), g.feeds, opt_level=opt_level).run(g.feeds)
    assert not y[:, :, 0].any()


def test_rotary_embedding_and_einsum(opt_level):
    g = Dynamic(opset=23)
    x, y, positions = g.open("b", 2, "s", 8), g.open("b", 2, "t", 8), g.open("b", "s", dtype=int)
    scores = g.Einsum(x, y, equation="bhqd,bhkd->bhqk")
    g.output(
        g.RotaryEmbedding(x, g.weight([50, 4]), g.weight([50, 4]), positions),
        g.RotaryEmbedding(x, g.weight([50, 4]), g.weight([50, 4]), positions, interleaved=1),
        g.Einsum(scores, y, equation="...qk,...kd"),
        g.Einsum(x, y, g.weight([2, 3]), equation="bhqd,bhkd,hz->zq"),
    )
    g.check(opt_level, b=[1, 3], s=[4, 1], t=[2, 7])


def test_constraints_name_the_input_and_the_limit(opt_level):
    g = Dynamic()
    x, other = g.open("n", "s"), g.open("rows", "t")
    g.output(g.Add(x, g.Slice(g.weight([1, 16]), [0], g.extent(x, 1), [1])))
    g.output(g.Concat(x, other, axis=1), g.Reshape(other, [0, -1, 3]))
    compiled = g.check(opt_level, n=[1, 2], rows=[1, 2], s=[16, 3], t=[3, 9])
    with pytest.raises(ingot.Error, match=r"'x0': axis 1 \(s\) must be at most 16, for node 'sli"):
        compiled.run(g.feeds_for(n=1, rows=1, s=17, t=3))
    with pytest.raises(ingot.Error, match=r"'x1': axis 1 \(t\) must be a multiple of 3"):
        compiled.run(g.feeds_for(n=1, rows=1, s=4, t=4))
    with pytest.raises(ingot.Error, match="x1"):
        compiled.run(g.feeds_for(n=1, rows=2, s=4, t=3))


def branch(op, x):
    node = onnx.helper.make_node(op, [x], [op])
    return onnx.helper.make_graph([node], op, [], [onnx.ValueInfoProto(name=op)])


def test_a_branch_is_chosen_only_if_every_shape_takes_it(opt_level):
    def graph(value):
        g = Dynamic()
        x = g.open(2, None)
        condition = g.Equal(g.extent(x, 1), [value])
        g.output(g.If(condition, then_branch=branch("Neg", x), else_branch=branch("Abs", x)))
        return g.model()

    feeds = {"x0": np.array([[1], [-2]], np.float32)}
    assert not check(graph(-1), feeds, opt_level=opt_level).report["host_steps"]
    assert not check(graph(1), feeds, dims={"x0_1": 1}, opt_level=opt_level).report["host_steps"]
    steps = check(graph(1), feeds, opt_level=opt_level).report["host_steps"]
    assert [step["kind"] for step in steps] == ["branch"]


def test_a_loop_that_computes_indices(opt_level):
    """This is how the dynamo exporter spells `as_strided`, here of a transposed view."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 18]>
        g (float[n,m] x) => (float[m,n] y)
        <int64 rank = {2}, int64 zero = {0}, int64 step = {1}, int64[1] one = {1},
         int64[1] two = {2}, int64[1] flat = {-1}, float[1] unit = {1}, bool yes = {1}>
        {
          n = Shape<end = 1>(x)
          m = Shape<start = 1>(x)
          sizes = Concat<axis = 0>(m, n)
          strides = Concat<axis = 0>(one, m)
          none = SequenceEmpty()
          indices, all = Loop(rank, yes, zero, none) <body = body (i, go, before, ones)
              => (again, after, more) {
            axis = Sub(one, i)
            size = Gather(sizes, axis)
            stride = Gather(strides, axis)
            inner = Slice(sizes, axis, two)
            grown = Expand(before, inner)
            count = Squeeze(size)
            positions = Range(zero, count, step)
            offsets = Mul(positions, stride)
            first = Equal(i, zero)
            shape = If(first) <then_branch = t () => (same) { same = Identity(size) },
              else_branch = e () => (column) {
                rest = ConcatFromSequence<axis = 0>(ones)
                head = Cast<to = 1>(size)
                both = Concat<axis = 0>(head, rest)
                column = Cast<to = 7>(both)
              }>
            shaped = Reshape(offsets, shape)
            after = Add(grown, shaped)
            more = SequenceInsert(ones, unit)
            again = Identity(go)
          }>
          elements = Reshape(x, flat)
          y = Gather(elements, indices)
        }""")
    compiled = ingot.compile(model, opt_level=opt_level)
    for n, m in [(1, 1), (3, 40)]:
        x = np.arange(n * m, dtype=np.float32).reshape(n, m)
        compare(compiled.run({"x": x}), [x.T])
