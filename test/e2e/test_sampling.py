"""Ops that read a tensor at computed places, and a few that rearrange one."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import ingot
from dynamic import DynamicGraph, cycle
from harness import Graph, compare, open_onnxruntime, run_onnxruntime

MODES = ["nearest", "linear", "cubic"]
PADDINGS = ["zeros", "border", "reflection"]


def run_reference(model, feeds):
    return ReferenceEvaluator(model).run(None, feeds)


def check(g, oracle=run_onnxruntime, **way):
    model = g.model()
    compare(ingot.compile(model, **way).run(g.feeds), oracle(model, g.feeds), g.outputs)


def check_shapes(g, shapes, **way):
    model = g.model()
    compiled, oracle = ingot.compile(model, **way), open_onnxruntime(model)
    for extents in shapes:
        feeds = g.feeds_at(**extents)
        compare(compiled.run(feeds), oracle.run(None, feeds), g.outputs)


def test_grid_sample_modes(way, full):
    g = Graph()
    images = [g.input([2, channels, 5, 7]) for channels in (3, 9)]
    grid = g.input(g.random([2, 3, 5, 2], scale=1.5))
    for i, (mode, padding) in enumerate(itertools.product(MODES, PADDINGS)):
        for j in range(4) if full else [i % 4]:
            g.output(
                g.GridSample(
                    images[j // 2], grid, mode=mode, padding_mode=padding, align_corners=j % 2
                )
            )
    check(g, **way)


@pytest.mark.parametrize(
    ("extents", "mode"), [([6], "cubic"), ([3, 1, 4], "linear"), ([2, 3, 2, 3], "nearest")]
)
def test_grid_sample_ranks(extents, mode):
    g = Graph()
    grid = g.input([2, *[2] * len(extents), len(extents)])
    for padding in PADDINGS[::2]:
        g.output(g.GridSample(g.input([2, 2, *extents]), grid, mode=mode, padding_mode=padding))
    check(g, run_reference)


def test_grid_sample_dynamic(way):
    g = DynamicGraph()
    x, grid = g.input(["n", "c", "h", "w"]), g.input(["n", "p", 3, 2])
    g.output(g.GridSample(x, grid), g.GridSample(x, grid, padding_mode="reflection"))
    check_shapes(g, cycle(n=[1, 2], c=[1, 19], h=[1, 4, 9], w=[2, 7], p=[1, 6]), **way)


def test_grid_sample_types():
    g = Graph(opset=22)
    x = g.rng.integers(0, 100, [1, 2, 4, 4])
    # Quarters of a pixel, so that every sum is exact.
    grid = (g.rng.integers(-10, 10, [1, 3, 3, 2]) / 8).astype(np.float32)
    want = []
    for mode, dtype in itertools.product(MODES[:2], ["f2", "f8", "u1", "i8", "?"]):
        single = Graph()
        image = single.input(x.astype(dtype).astype(np.float32))
        single.output(single.GridSample(image, single.input(grid), mode=mode))
        want.append(run_onnxruntime(single.model(), single.feeds)[0].astype(dtype))
        g.output(g.GridSample(g.input(x.astype(dtype)), g.input(grid.astype("f2")), mode=mode))
    compare(ingot.compile(g.model()).run(g.feeds), want, tolerance=0)


def test_grid_sample_far_away(way):
    g = Graph()
    x = g.input(np.float32([[[np.inf, 2, 3, 4, 5]]]))
    grid = g.input(np.float32([-np.inf, np.inf, 1e30, np.nan]).reshape(1, 4, 1))
    want = {
        "zeros": [0, 0, 0, np.nan],
        "border": [np.inf, 5, 5, np.nan],
    }
    for mode, padding in itertools.product(MODES, want):
        g.output(g.GridSample(x, grid, mode=mode, padding_mode=padding))
    g.output(g.GridSample(x, grid, padding_mode="reflection"))
    *got, mirrored = ingot.compile(g.model(), **way).run(g.feeds)
    np.testing.assert_array_equal(np.reshape(got, [6, 4]), [*want.values()] * 3)
    assert np.isnan(mirrored.ravel()).tolist() == [True, True, False, True]


def random_boxes(rng, count):
    """Some hang over the edges of an image of about 20 by 20, and some are inside out."""
    corners = rng.uniform(-8, 20, [count, 2])
    return np.hstack([corners, corners + rng.uniform(-1, 25, [count, 2])]).astype(np.float32)


def test_roi_align(way):
    g = Graph()
    x, boxes = g.input([2, 6, 9, 11]), g.input(np.abs(random_boxes(g.rng, 7)).cumsum(1) / 3 - 5)
    batch = g.input(g.rng.integers(0, 2, 7))
    shape = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5}
    for mode, ratio, coordinates in itertools.product(
        ["avg", "max"], [0, 2], ["half_pixel", "output_half_pixel"]
    ):
        how = {"mode": mode, "sampling_ratio": ratio, "coordinate_transformation_mode": coordinates}
        g.output(g.RoiAlign(x, boxes, batch, **how, **shape))
    check(g, run_reference, **way)


def test_boxes_dynamic(way):
    g = DynamicGraph(opset=10)
    x = g.input(["n", 32, "h", "w"])
    boxes = g.input(["boxes", 4], lambda shape: random_boxes(g.rng, shape[0]))
    batch = g.input(["boxes"], lambda shape: g.rng.integers(0, 2, shape))
    g.output(g.RoiAlign(x, boxes, batch, output_height=2, output_width=3))
    rows = g.Concat(g.Cast(g.Unsqueeze(batch, axes=[1]), to=1), boxes, axis=1)
    g.output(g.MaxRoiPool(x, rows, pooled_shape=[3, 2], spatial_scale=0.7))
    check_shapes(g, cycle(n=[2, 3], h=[1, 18], w=[21, 5], boxes=[0, 1, 13]), **way)


def test_absurd_boxes():
    g = Graph()
    boxes = np.float32([[-1e30, -1e30, 1e30, 1e30], [0, 0, np.inf, np.nan], [-999, 0, 999, 4]])
    x, batch = g.input(np.ones([1, 1, 4, 4], np.float32)), g.input(np.zeros(3, np.int64))
    g.output(g.RoiAlign(x, g.input(boxes), batch))
    compiled = ingot.compile(g.model())
    np.testing.assert_allclose(compiled.run(g.feeds)[0].ravel(), [0, 0, 6 / 1998], atol=1e-3)
    with pytest.raises(ingot.Error, match=r"'roialign0'.*batch index is outside \[0, 0\]"):
        compiled.run({**g.feeds, batch: np.int64([0, 1, 0])})


def test_deform_conv(way):
    g = Graph()
    x = g.input([2, 16, 5, 6])
    window = {"strides": [2, 1], "pads": [1, 0, 2, 1], "dilations": [1, 2]}
    g.output(g.DeformConv(x, g.weight([3, 16, 2, 2]), g.input([2, 8, 4, 5])))
    offset, mask = g.input([2, 48, 3, 5]), g.input([2, 24, 3, 5])
    weights, bias = g.weight([4, 8, 3, 2]), g.weight([4])
    g.output(g.DeformConv(x, weights, offset, bias, mask, group=2, offset_group=4, **window))
    check(g, **way)


@pytest.mark.parametrize("rank", [1, 3])
def test_whole_offsets_shift_a_convolution(rank):
    g = DynamicGraph()
    x, weights = g.input(["n", 2, *["a"] * rank]), g.weight([3, 2, *[2] * rank])
    offset = g.input(["n", rank * 2**rank, *["b"] * rank], lambda shape: np.ones(shape, "f4"))
    g.output(g.DeformConv(x, weights, offset), g.Conv(x, weights, pads=[0] * rank + [1] * rank))
    got, plain = ingot.compile(g.model()).run(g.feeds_at(n=2, a=4, b=3))
    compare([got], [plain[(..., *[slice(1, None)] * rank)]])


def test_col2im(way):
    g = DynamicGraph()
    window = {"strides": [2, 3], "pads": [1, 0, 2, 1], "dilations": [2, 1]}
    g.output(g.Col2Im(g.input(["n", 12, 12]), [8, 9], [3, 2], **window))
    g.output(g.Col2Im(g.input(["n", 8, 12]), [3, 3, 4], [2, 2, 2]))
    check_shapes(g, cycle(n=[1, 3]), **way)


def test_reverse_sequence(way):
    g = DynamicGraph()
    lengths = g.input(["n"], lambda shape: g.rng.integers(1, 4, shape))
    g.output(g.ReverseSequence(g.input(["t", "n", 3]), lengths))
    g.output(g.ReverseSequence(g.input(["n", "t"]), lengths, batch_axis=0, time_axis=1))
    check_shapes(g, cycle(n=[1, 5], t=[3, 8]), **way)
    compiled = ingot.compile(g.model(), **way)
    for length in (-1, 4):
        with pytest.raises(ingot.Error, match="reversesequence"):
            compiled.run({**g.feeds_at(n=1, t=3), lengths: np.int64([length])})


EQUATIONS = {
    "ii": [[4, 4]],
    "...ii->...i": [[2, 3, 3]],
    "ijiji->ji": [[2, 3, 2, 3, 2]],
    "iij,jkk->ik": [[3, 3, 2], [2, 4, 4]],
    "ba,Cb": [[2, 3], [4, 2]],
    "i...j,...jk": [[2, 3, 1, 4], [1, 5, 4, 2]],
    "ab,bc,cd,da,->": [[2, 3], [3, 4], [4, 5], [5, 2], []],
    "i,j,i->ji": [[3], [2], [3]],
}


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8])
def test_einsum(dtype):
    g, want = Graph(), []
    for equation, shapes in EQUATIONS.items():
        operands = [g.rng.integers(0, 9, shape).astype(dtype) for shape in shapes]
        g.output(g.Einsum(*map(g.input, operands), equation=equation))
        want.append(np.asarray(np.einsum(equation, *operands)))
    compare(ingot.compile(g.model()).run(g.feeds), want, list(EQUATIONS))


def test_einsum_dynamic_diagonal(way):
    g = DynamicGraph()
    g.output(g.Einsum(g.input(["n", 2, "n"]), equation="iji->ij"))
    check_shapes(g, cycle(n=[1, 6]), **way)


def test_batch_normalization_in_training(way):
    g = DynamicGraph()
    x, parameters = g.input(["n", 3, "w"]), [g.weight([3]) for _ in range(4)]
    g.output(*g.BatchNormalization(x, *parameters, training_mode=1, momentum=0.7, results=3))
    check_shapes(g, cycle(n=[1, 4], w=[5, 33]), **way)


def sparse_model(indices):
    values = numpy_helper.from_array(np.float32([1, 2]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])
    nodes = [
        helper.make_node("Constant", [], ["c"], sparse_value=sparse),
        helper.make_node("Add", ["w", "c"], ["y"]),
    ]
    outputs = [onnx.ValueInfoProto(name="y")]
    return helper.make_model(helper.make_graph(nodes, "", [], outputs, sparse_initializer=[sparse]))


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_constants(indices):
    assert ingot.compile(sparse_model(indices)).run({})[0].tolist() == [[0, 2, 0], [0, 0, 4]]


@pytest.mark.parametrize("indices", [[1, 6], [[0, 3], [1, 0]], [1]])
def test_bad_sparse_indices(indices):
    with pytest.raises(ingot.Error, match=r"sparse tensor 'w' .* index"):
        ingot.compile(sparse_model(indices))
