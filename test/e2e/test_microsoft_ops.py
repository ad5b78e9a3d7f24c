"""The ops that ONNX Runtime's optimisers write, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx import helper

import ingot
from dynamic import DynamicGraph, check_shapes, cycle
from harness import Graph, check, compare, run_onnxruntime

BATCH, LENGTH, PAST, HEADS, DEPTH = 3, 7, 4, 4, 16
WIDTH = HEADS * DEPTH
ROWS = [BATCH, LENGTH, WIDTH]


class Microsoft:
    """Lets a graph hold ops that ONNX cannot infer types for."""

    def fused(self, op, *inputs, results=1, domain="com.microsoft", **attributes):
        """Adds a node, and outputs all of its results."""
        names = self.node(op, *inputs, results=results, **attributes)
        self.nodes[-1].domain = domain
        self.output(*names)
        return names

    def model(self):
        nodes, self.nodes = self.nodes, []
        model = super().model()
        self.nodes = nodes
        model.graph.node.extend(nodes)
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        return model

    def integers(self, low, high, shape, dtype=np.int32):
        return self.input(self.rng.integers(low, high, shape).astype(dtype))


class Static(Microsoft, Graph):
    pass


class Dynamic(Microsoft, DynamicGraph):
    pass


def gelus(g):
    x = g.input([5, 37])
    g.fused("Gelu", x)
    g.fused("BiasGelu", x, g.weight([37]))
    g.fused("FastGelu", x)
    g.fused("FastGelu", x, g.weight([37]))
    g.fused("QuickGelu", x)
    g.fused("QuickGelu", x, alpha=0.8)


def products(g):
    g.fused("FusedMatMul", g.input([2, 9, 5]), g.input([2, 7, 9]), transA=1, transB=1, alpha=0.3)
    a, b = g.input([5, 2, 3, 9]), g.input([7, 2, 3, 9])
    g.fused("FusedMatMul", a, b, transBatchA=1, transBatchB=1, transB=1)
    g.fused("FusedMatMul", g.input([9]), g.weight([9, 4]), transA=1)
    gemm = [g.input([5, 9]), g.weight([7, 9]), g.weight([7])]
    g.fused("FusedGemm", *gemm, transB=1, alpha=0.5, activation="Tanh")
    g.fused("FusedGemm", *gemm, transB=1, activation="LeakyRelu", activation_alpha=0.2)


def convolutions(g):
    conv = [g.input([1, 4, 7, 7]), g.weight([6, 2, 3, 3], 0.3), g.weight([6])]
    window = {"group": 2, "pads": [1, 1, 1, 1]}
    g.fused("FusedConv", *conv, g.input([1, 6, 7, 7]), activation="Relu", **window)
    g.fused("FusedConv", *conv, activation="Clip", activation_params=[-0.5, 0.7], **window)
    g.fused("FusedConv", *conv, activation="HardSigmoid", activation_params=[0.3, 0.4], **window)


def normalisations(g):
    x, row = g.input(ROWS), lambda: g.weight([WIDTH])
    g.fused("SkipLayerNormalization", x, g.input(ROWS[1:]), row(), epsilon=0.1)
    for op, rows in ("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2):
        g.fused(op, x, g.input(ROWS), *(row() for _ in range(rows)), results=4)
    g.fused("SimplifiedLayerNormalization", x, row(), domain="", results=2)
    g.opset = 14
    g.fused("LayerNormalization", x, row(), row(), domain="")


def embeddings(g):
    words, segments = g.integers(0, 50, ROWS[:2]), g.integers(0, 2, ROWS[:2])
    word, position, segment = (g.weight([count, WIDTH]) for count in (50, 12, 2))
    norm = [g.weight([WIDTH]), g.weight([WIDTH])]
    mask = g.input((np.arange(LENGTH) < [[7], [0], [3]]).astype(np.int32))
    op = "EmbedLayerNormalization"
    g.fused(op, words, segments, word, position, segment, *norm, mask, results=3)
    places = g.integers(0, 12, [1, LENGTH])
    g.fused(op, words, None, word, position, None, *norm, None, places, results=2)


def projection(g, columns=3 * WIDTH):
    return g.weight([WIDTH, columns], WIDTH**-0.5), g.weight([columns])


def attention_masks(g):
    operands = g.input(ROWS), *projection(g)
    for mask in (
        None,
        g.input(np.int32([7, 2, 5])),
        g.input(np.int32([7, 4, 5, 0, 1, 3])),
        g.input(np.int32(np.arange(LENGTH) < [[7], [1], [3]])),
    ):
        g.fused("Attention", *operands, mask, num_heads=HEADS)
    mask = g.integers(0, 2, [BATCH, LENGTH, LENGTH])
    g.fused("Attention", *operands, mask, num_heads=HEADS, mask_filter_value=-2.0, scale=0.4)


def attention_options(g):
    x, sizes = g.input(ROWS), [24, 24, 40]
    bias = g.input([1, HEADS, LENGTH, LENGTH])
    operands = x, *projection(g, sum(sizes)), None, None, bias
    g.fused("Attention", *operands, num_heads=HEADS, qkv_hidden_sizes=sizes, unidirectional=1)
    mask = g.input(np.int32(np.arange(PAST + LENGTH) >= [[0], [1], [3]]))
    past = g.input([2, BATCH, HEADS, PAST, DEPTH])
    g.fused(
        "Attention", x, *projection(g), mask, past, results=2, num_heads=HEADS, unidirectional=1
    )


def multi_head_attention(g):
    q, bias, op = g.input(ROWS), g.weight([3 * WIDTH]), "MultiHeadAttention"
    k, v = g.input([BATCH, 9, WIDTH]), g.input([BATCH, 9, WIDTH])
    mask, scores = g.input(np.int32([9, 2, 5])), g.input([BATCH, 1, LENGTH, 9])
    g.fused(op, q, k, v, bias, mask, scores, num_heads=HEADS, scale=0.1)
    g.fused(op, q, k, v, num_heads=HEADS, unidirectional=1)
    past = [g.input([BATCH, HEADS, PAST, DEPTH]) for _ in "kv"]
    g.fused(op, q, *past, bias, num_heads=HEADS)
    operands = q, g.input(ROWS), g.input(ROWS), bias, None, None, *past
    g.fused(op, *operands, results=3, num_heads=HEADS, unidirectional=1)


def angles(g, pairs):
    turns = g.random([20, pairs], 3)
    return g.constant(np.cos(turns)), g.constant(np.sin(turns))


def rotary_embeddings(g):
    x, heads = g.input(ROWS), g.input([BATCH, HEADS, LENGTH, DEPTH])
    positions, op = g.integers(0, 20, ROWS[:2], np.int64), "RotaryEmbedding"
    g.fused(op, x, positions, *angles(g, DEPTH // 2))
    g.fused(op, heads, g.input(np.int64([5])), *angles(g, DEPTH // 2), interleaved=1)
    g.fused(op, x, positions, *angles(g, 3), num_heads=HEADS, rotary_embedding_dim=6)


def grouped_queries(g):
    def attend(batch, length, held, lasts, total, packed=False, extra=(), **attributes):
        widths = [WIDTH * 2] if packed else [WIDTH, WIDTH // 2, WIDTH // 2]
        new = [*(g.input([batch, length, width]) for width in widths), None, None][:3]
        past = [g.input([batch, 2, held, DEPTH]) if held else None for _ in "kv"]
        operands = *new, *past, g.input(np.int32(lasts)), np.int32(total), *extra
        g.fused(
            "GroupQueryAttention", *operands, results=3, num_heads=4, kv_num_heads=2, **attributes
        )

    attend(2, 7, 0, [6, 6], 7, packed=True, extra=angles(g, 8), do_rotary=1, local_window_size=3)
    attend(3, 1, 9, [9, 2, 5], 10, extra=angles(g, 8), do_rotary=1, rotary_interleaved=1)
    attend(1, 3, 12, [7], 8, softcap=1.5, scale=0.5)


CASES = [
    gelus,
    products,
    convolutions,
    normalisations,
    embeddings,
    attention_masks,
    attention_options,
    multi_head_attention,
    rotary_embeddings,
    grouped_queries,
]


def built(case):
    g = Static()
    case(g)
    return g.model(), g.feeds


@pytest.mark.parametrize("case", CASES)
def test_on_a_cpu(case, full):
    for level in (0, 2) if full else (2,):
        check(*built(case), opt_level=level)


@pytest.mark.parametrize("case", CASES)
def test_on_a_gpu(case, gpu, full):
    if not full and case not in (embeddings, attention_options, rotary_embeddings):
        pytest.skip("run it with --full")
    check(*built(case), target=gpu.target)


def kinds(compiled):
    return [kernel["kind"] for kernel in compiled.report["kernels"]]


def test_attention_is_one_kernel_at_any_size():
    g = Dynamic()
    x = g.input(["batch", "length", WIDTH])
    lengths = g.input(["batch"], lambda shape: g.rng.integers(1, 9, shape, np.int32))
    g.fused("Attention", x, *projection(g), lengths, num_heads=HEADS, unidirectional=1)
    compiled = check_shapes(g, cycle(batch=[1, 3], length=[1, 8, 37]))
    # The others turn the lengths into a row of the mask, which layers share.
    assert [kind for kind in kinds(compiled) if kind != "elementwise"] == ["matmul", "attention"]


def test_grouped_queries_with_a_growing_cache():
    g = Dynamic()
    new = [g.input([1, "length", width]) for width in (WIDTH, WIDTH // 2, WIDTH // 2)]
    past = [g.input([1, 2, "past", DEPTH]) for _ in "kv"]
    total = g.Cast(g.Add(g.extent(new[0], 1), g.extent(past[0], 2)), to=onnx.TensorProto.INT32)
    operands = *new, *past, g.Sub(total, np.int32([1])), total, *angles(g, 8)
    g.fused("GroupQueryAttention", *operands, results=3, num_heads=4, kv_num_heads=2, do_rotary=1)
    shapes = [{"length": 5, "past": 0}, {"length": 1, "past": 5}, {"length": 3, "past": 11}]
    assert kinds(check_shapes(g, shapes)).count("attention") == 1


def test_forms_that_onnx_runtime_has_only_for_gpus():
    """Each is compared with the plain form that means the same."""
    plain, packed = Static(), Static()
    qkv = plain.random([BATCH, LENGTH, HEADS, 3, DEPTH])
    q, k, v = (qkv[:, :, :, i].reshape(ROWS) for i in range(3))
    mask = plain.rng.integers(0, 2, [BATCH, 1, 10, 10], np.int32) | np.eye(10, dtype=np.int32)
    weights = plain.random([WIDTH, 3 * WIDTH], 0.1), plain.random([3 * WIDTH])
    for operands in [qkv], [q, qkv[:, :, :, 1:].copy()]:
        packed.fused("MultiHeadAttention", *map(packed.input, operands), num_heads=HEADS)
        plain.fused("MultiHeadAttention", *map(plain.input, (q, k, v)), num_heads=HEADS)
    for g, form in (packed, mask), (plain, mask[:, 0, :LENGTH, :LENGTH].copy()):
        g.fused("Attention", g.input(q), *weights, g.input(form), num_heads=HEADS)
    want = run_onnxruntime(plain.model(), plain.feeds)
    compare(ingot.compile(packed.model()).run(packed.feeds), want)


@pytest.mark.parametrize(
    ("mask", "attributes", "message"),
    [
        (None, {"do_rotary": 1}, "'do_rotary' is 1, but only 0 is supported"),
        (None, {"past_present_share_buffer": 1}, "'past_present_share_buffer' is 1"),
        (None, {"num_heads": 5}, "'num_heads' is 5, which does not divide"),
        (None, {"qkv_hidden_sizes": [8, 8, 8]}, "add up to the 192 columns"),
        ([BATCH, 5], {}, "does not fit a batch of 3 with 7 queries and 7 keys"),
        ([4], {}, r"has the shape \[4\], but must have \[3\]"),
    ],
)
def test_refusals(mask, attributes, message):
    g = Static()
    operands = g.input(ROWS), *projection(g), mask and g.integers(0, 2, mask)
    g.fused("Attention", *operands, **{"num_heads": HEADS} | attributes)
    with pytest.raises(ingot.Error, match=message):
        ingot.compile(g.model())
