"""Attention is right in every spelling, and runs as one kernel with no copies around it."""

import numpy as np
import onnx
import pytest

import ingot
from harness import Graph, compare, run_onnxruntime

HEADS_FIRST, KEYS_LAST = [0, 2, 1, 3], [0, 2, 3, 1]
HEADS, DEPTH = 4, 12
WIDTH = HEADS * DEPTH
LOWEST = float(np.finfo(np.float32).min)

# Batch and length. An artifact with dynamic shapes runs them all.
SIZES = [(2, 19), (1, 1), (3, 70)]

both_ways = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


def linear(g, x, outputs=WIDTH):
    return g.Add(g.MatMul(x, g.weight([WIDTH, outputs], WIDTH**-0.5)), g.weight([outputs]))


def split_heads(g, x, order=HEADS_FIRST, heads=HEADS):
    return g.Transpose(g.Reshape(x, [0, 0, heads, DEPTH]), perm=order)


def merge_heads(g, x):
    return g.Reshape(g.Transpose(x, perm=HEADS_FIRST), [0, 0, WIDTH])


def length_of(g, x, axis):
    return g.Gather(g.Shape(x), axis)


def causal(g, start, end):
    """Which of the keys below `end` each of the queries from `start` on may see."""
    return g.LessOrEqual(g.Range(0, end, 1), g.Unsqueeze(g.Range(start, end, 1), [1]))


def padding(g, batch, length):
    """The last sequence of a batch is all padding, so its rows are fully masked."""
    lengths = g.rng.integers(1, length + 1, [batch, 1])
    lengths[1:][-1:] = 0
    mask = g.input((np.arange(length) < lengths).astype(np.int64))
    return g.Unsqueeze(g.Cast(mask, to=onnx.TensorProto.BOOL), [1, 2])


def sdpa(g, q, k, v, mask):
    scores = g.MatMul(g.Mul(q, DEPTH**-0.25), g.Mul(k, DEPTH**-0.25))
    p = g.Softmax(g.Add(scores, g.Where(mask, 0.0, -np.inf)))
    return g.MatMul(g.Where(g.IsNaN(p), 0.0, p), v)


def eager(g, q, k, v, mask):
    scores = g.Mul(g.MatMul(q, k), DEPTH**-0.5)
    return g.MatMul(g.Softmax(g.Add(scores, g.Where(mask, 0.0, LOWEST))), v)


def masked_fill(g, q, k, v, mask):
    scores = g.MatMul(g.Div(q, DEPTH**0.5), k)
    return g.MatMul(g.Softmax(g.Where(mask, scores, LOWEST)), v)


def softmax_by_hand(g, q, k, v, mask):
    scores = g.Where(mask, g.Div(g.MatMul(q, k), DEPTH**0.5), -1e4)
    powers = g.Exp(g.Sub(scores, g.ReduceMax(scores, [-1])))
    return g.MatMul(g.Div(powers, g.ReduceSum(powers, [-1])), v)


def run(build, dynamic, axes, sizes=SIZES, opset=20):
    """Checks `build(g, *size)` and returns its kernels. `axes` names each input's leading axes."""
    graphs = [Graph(opset=opset) for _ in sizes]
    for g, size in zip(graphs, sizes, strict=True):
        build(g, *size)
    model = graphs[0].model()
    if dynamic:
        for value, names in zip(model.graph.input, axes, strict=False):
            for dim, name in zip(value.type.tensor_type.shape.dim, names, strict=False):
                if name:
                    dim.dim_param = name
        for value in model.graph.output:
            for dim in value.type.tensor_type.shape.dim:
                dim.Clear()
    compiled = ingot.compile(model)
    for g in graphs if dynamic else graphs[:1]:
        compare(compiled.run(g.feeds), run_onnxruntime(model, g.feeds))
    assert compiled.report["fallbacks"] == 0
    return compiled.report


def count(report, algorithm):
    return sum(kernel["algorithm"] == algorithm for kernel in report["kernels"])


def assert_fused(report, layers=1, masks=0):
    kernels = report["kernels"]
    assert count(report, "attention") == layers, kernels
    assert len(kernels) - count(report, "matmul") <= layers + masks, kernels
    assert (report["transposes"], report["copies"]) == (0, 0), kernels


def assert_one_mask_of_one_row(report):
    assert_fused(report, layers=2, masks=1)
    (mask,) = (kernel for kernel in report["kernels"] if kernel["algorithm"] == "elementwise")
    assert sum(extent != "1" for extent in mask["problem"].split("x")[:-1]) == 2


def layer(g, x, spelling, mask):
    q, v = split_heads(g, linear(g, x)), split_heads(g, linear(g, x))
    k = split_heads(g, linear(g, x), KEYS_LAST)
    return g.Add(linear(g, merge_heads(g, spelling(g, q, k, v, mask))), x)


@both_ways
@pytest.mark.parametrize("spelling", [sdpa, eager, masked_fill, softmax_by_hand])
def test_padding_mask(spelling, dynamic):
    def build(g, batch, length):
        x = g.input([batch, length, WIDTH])
        g.output(layer(g, x, spelling, padding(g, batch, length)))

    assert_fused(run(build, dynamic, ["bs", "bs"]), masks=1)


@both_ways
@pytest.mark.parametrize("spelling", [sdpa, masked_fill])
def test_causal_mask(spelling, dynamic):
    def build(g, batch, length):
        x = g.input([batch, length, WIDTH])
        g.output(layer(g, x, spelling, causal(g, 0, length_of(g, x, 1))))

    assert_fused(run(build, dynamic, ["bs"]))


@both_ways
def test_layers_share_a_mask_that_has_one_row(dynamic):
    def build(g, batch, length):
        x = g.input([batch, length, WIDTH])
        rows = g.Concat([1, HEADS], g.Shape(x, start=1, end=2), [1], axis=0)
        mask = g.Expand(padding(g, batch, length), rows)
        g.output(layer(g, layer(g, x, sdpa, mask), sdpa, mask))

    assert_one_mask_of_one_row(run(build, dynamic, ["bs", "bs"]))


@both_ways
@pytest.mark.parametrize("op", ["Gather", "GatherND"])
def test_mask_as_the_exporters_look_it_up(op, dynamic):
    def build(g, batch, length):
        x = g.input([batch, length, WIDTH])
        flags = g.Squeeze(padding(g, batch, length), [1, 2])
        sequences = g.Unsqueeze(g.Range(0, length_of(g, x, 0), 1), [1, 2, 3])
        positions = g.Range(0, length_of(g, x, 1), 1)
        keys = g.Unsqueeze(positions, [0, 1, 2])
        flat = g.Add(g.Mul(sequences, length_of(g, x, 1)), keys)
        if op == "Gather":
            mask = g.Gather(g.Reshape(flags, [-1]), flat)
        else:
            pair = (g.Unsqueeze(g.Expand(i, g.Shape(flat)), [4]) for i in (sequences, keys))
            mask = g.GatherND(flags, g.Concat(*pair, axis=4))
        mask = g.And(g.GreaterOrEqual(g.Unsqueeze(positions, [0, 1, 3]), 0), mask)
        g.output(layer(g, layer(g, x, sdpa, mask), sdpa, mask))

    assert_one_mask_of_one_row(run(build, dynamic, ["bs", "bs"], [(2, 90), (1, 1), (3, 7)]))


@both_ways
@pytest.mark.parametrize("groups", [1, 2])
def test_grouped_heads(groups, dynamic):
    def build(g, batch, length):
        x = g.input([batch, length, WIDTH])

        def repeated():
            heads = split_heads(g, linear(g, x, groups * DEPTH), heads=groups)
            heads = g.Expand(g.Unsqueeze(heads, [2]), [1, 1, HEADS // groups, 1, 1])
            return g.Reshape(heads, g.Concat([0, HEADS], g.Shape(heads, start=3), axis=0))

        k = g.Transpose(repeated(), perm=[0, 1, 3, 2])
        y = sdpa(g, split_heads(g, linear(g, x)), k, repeated(), causal(g, 0, length_of(g, x, 1)))
        g.output(linear(g, merge_heads(g, y)))

    assert_fused(run(build, dynamic, ["bs"]))


@both_ways
def test_packed_projection(dynamic):
    def build(g, batch, length):
        packed = linear(g, g.input([batch, length, WIDTH]), 3 * WIDTH)
        packed = g.Transpose(g.Reshape(packed, [0, 0, 3, HEADS, DEPTH]), perm=[2, 0, 3, 1, 4])
        q, k, v = (g.Gather(packed, i) for i in range(3))
        scores = g.MatMul(g.Mul(q, 0.5), g.Mul(g.Transpose(k, perm=[0, 1, 3, 2]), 0.5))
        g.output(linear(g, merge_heads(g, g.MatMul(g.Softmax(scores), v))))

    report = run(build, dynamic, ["bs"])
    assert_fused(report)
    assert len(report["kernels"]) == 3


@both_ways
def test_cache(dynamic):
    def build(g, batch, length, past):
        x = g.input([batch, length, WIDTH])
        caches = [g.input([batch, HEADS, past, DEPTH]) for _ in range(2)]
        k, v = (g.Concat(cache, split_heads(g, linear(g, x)), axis=2) for cache in caches)
        mask = causal(g, length_of(g, caches[0], 2), length_of(g, k, 2))
        y = sdpa(g, split_heads(g, linear(g, x)), g.Transpose(k, perm=[0, 1, 3, 2]), v, mask)
        g.output(linear(g, merge_heads(g, y)), k, v)

    cache = ["b", None, "p"]
    report = run(build, dynamic, ["bs", cache, cache], [(2, 1, 21), (1, 5, 0), (2, 3, 40)])
    assert (count(report, "attention"), count(report, "reduce")) == (1, 0), report["kernels"]


@both_ways
@pytest.mark.parametrize("is_causal", [0, 1])
def test_attention_operator(is_causal, dynamic):
    def build(g, batch, length):
        q, k, v = (g.input([batch, heads, length, DEPTH]) for heads in (HEADS, 2, 2))
        g.output(g.Attention(q, k, v, is_causal=is_causal))

    assert_fused(run(build, dynamic, [["b", None, "s"]] * 3, opset=23))


def test_probabilities_that_are_an_output_are_stored():
    def build(g, batch, length):
        q, k, v = (g.input([batch, length, DEPTH]) for _ in range(3))
        p = g.Softmax(g.MatMul(q, g.Transpose(k, perm=[0, 2, 1])))
        g.output(g.MatMul(p, v), p)

    report = run(build, False, [])
    assert [kernel["algorithm"] for kernel in report["kernels"]] == ["matmul", "reduce", "matmul"]
