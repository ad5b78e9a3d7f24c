"""Blocks of real networks give the right numbers, from as few kernels as they should."""

import numpy as np
import pytest

import ingot
from harness import Graph, check, compare, run_onnxruntime

TO_FIRST, TO_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def conv(g, x, inputs, outputs, window=1, rank=2, group=1):
    shape = [outputs, inputs // group] + [window] * rank
    weights = g.weight(shape, np.prod(shape[1:]) ** -0.5)
    return g.Conv(x, weights, g.weight([outputs]), pads=[window // 2] * 2 * rank, group=group)


def linear(g, x, inputs, outputs):
    return g.Add(g.MatMul(x, g.weight([inputs, outputs], inputs**-0.5)), g.weight([outputs]))


def assert_kernels(g, count):
    report = check(g.model(), g.feeds, conv="implicit").report
    assert (len(report["kernels"]), report["transposes"]) == (count, 0), report["kernels"]


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_residual_block(rank):
    g = Graph()
    x = g.Relu(conv(g, g.input([2, 3, *[5, 6, 7][:rank]]), 3, 8, 3, rank))
    y = g.Relu(conv(g, x, 8, 8, 3, rank))
    g.output(g.Relu(g.Add(conv(g, y, 8, 8, 3, rank), x)))
    assert_kernels(g, 3)


def test_transpose_pairs():
    g = Graph()
    x = g.input([1, 6, 7, 4])
    for _ in range(3):
        x = g.Tanh(g.Transpose(conv(g, g.Transpose(x, perm=TO_FIRST), 4, 4, 3), perm=TO_LAST))
    g.output(x)
    assert_kernels(g, 3)


def test_convnext_block():
    g = Graph()
    x = conv(g, g.input([1, 3, 6, 7]), 3, 8)
    y = g.Transpose(conv(g, x, 8, 8, 7, group=8), perm=TO_LAST)
    y = g.LayerNormalization(y, g.weight([8]), g.weight([8]))
    y = linear(g, g.Gelu(linear(g, y, 8, 32)), 32, 8)
    g.output(g.Add(g.Mul(g.Transpose(y, perm=TO_FIRST), g.weight([8, 1, 1])), x))
    assert_kernels(g, 5)


def test_squeeze_and_excite():
    g = Graph()
    x = conv(g, g.input([2, 3, 6, 7]), 3, 16)
    x = g.Mul(x, g.Sigmoid(x))
    gate = g.Sigmoid(conv(g, g.Relu(conv(g, g.GlobalAveragePool(x), 16, 4)), 4, 16))
    g.output(conv(g, g.Mul(gate, x), 16, 8))
    assert_kernels(g, 5)


@pytest.mark.parametrize("batch", [1, 3])
def test_flatten_before_a_classifier(batch):
    g = Graph()
    x = g.Relu(conv(g, g.input([batch, 3, 8, 6]), 3, 5, 3))
    x = g.Flatten(g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]))
    g.output(g.Gemm(x, g.weight([7, 60]), g.weight([7]), transB=1))
    assert_kernels(g, 3)


def test_activation_after_a_reshape():
    g = Graph()
    x = g.Gemm(g.input([6, 8]), g.weight([8, 12]), g.weight([12]))
    g.output(g.Gelu(g.Mul(g.Reshape(x, [2, 3, 12]), g.weight([12]))))
    assert_kernels(g, 1)


@pytest.mark.parametrize("opt_level", [0, 2])
def test_channels_last_inputs_and_outputs(opt_level):
    g = Graph()
    x = g.input([2, 3, 6, 7])
    y = conv(g, x, 3, 5, 3)
    g.output(y, g.Flatten(y))
    image, flat = run_onnxruntime(g.model(), g.feeds)
    compiled = ingot.compile(g.model(), io_layout="nhwc", opt_level=opt_level)
    got = compiled.run({x: np.ascontiguousarray(g.feeds[x].transpose(TO_LAST))})
    compare(got, [image.transpose(TO_LAST), flat])


@pytest.mark.parametrize(
    "algorithm", ["direct", "implicit", "winograd2", "winograd4", "winograd4lean"]
)
def test_every_algorithm_takes_an_epilogue_in_nchw(algorithm):
    g = Graph()
    x = g.input([2, 5, 6, 7])
    y = conv(g, x, 5, 5, 3)
    g.output(y, g.Relu(g.Add(g.Mul(y, g.Sigmoid(y)), x)))
    [kernel] = check(g.model(), g.feeds, layout="nchw", conv=algorithm).report["kernels"]
    assert kernel["algorithm"] == algorithm
    assert kernel["entry"] in ("cpu.contraction", "cpu.winograd")


@pytest.mark.parametrize(
    "algorithm", ["direct", "im2col", "implicit", "winograd2", "winograd4", "winograd4lean"]
)
def test_flops_do_not_depend_on_the_algorithm(algorithm):
    g = Graph()
    g.output(conv(g, g.input([2, 4, 6, 7]), 4, 5, 3))
    report = ingot.compile(g.model(), conv=algorithm).report
    assert report["flops"] == 2 * 5 * 6 * 7 * (2 * 4 * 3 * 3 + 1)


@pytest.mark.parametrize(
    ("window", "stride", "dilation", "visits"),
    [(4, 2, 1, 2), (3, 2, 1, 2), (2, 3, 1, 1), (3, 2, 2, 3), (5, 3, 2, 2), (4, 6, 4, 2)],
)
def test_transposed_convolution_skips_taps_out_of_phase(window, stride, dilation, visits):
    g = Graph()
    x, w = g.input([1, 3, 4, 5]), g.weight([3, 2, window, window])
    y = g.ConvTranspose(x, w, strides=[stride] * 2, dilations=[dilation] * 2, pads=[1, 0, 0, 2])
    g.output(y)
    [image] = run_onnxruntime(g.model(), g.feeds)
    kernels = check(g.model(), g.feeds).report["kernels"]
    [col2im] = [kernel for kernel in kernels if kernel["kind"] == "col2im"]
    # A visit tests two axes, selects and adds.
    assert col2im["flops"] <= 5 * visits**2 * image.size


def test_a_split_that_a_concat_rejoins_is_not_copied():
    g = Graph()
    a, b = g.Split(conv(g, g.input([2, 3, 6, 7]), 3, 8), axis=1, num_outputs=2, results=2)
    joined = g.Concat(a, b, g.Add(b, conv(g, b, 4, 4, 3)), axis=1)
    g.output(conv(g, joined, 12, 5))
    assert_kernels(g, 3)


@pytest.mark.parametrize(
    ("indices", "kernels"),
    [([[0, 1, 2], [3, 4, 5]], 1), ([1, 3, -1], 1), ([-1, 3, 1], 1), ([1, 1], 2), ([0, 1, 3], 2)],
)
def test_an_evenly_spaced_gather_is_a_slice(indices, kernels):
    g = Graph()
    g.output(linear(g, g.Gather(g.input([2, 6, 8]), indices, axis=1), 8, 5))
    assert_kernels(g, kernels)


@pytest.mark.parametrize("image", [[3, 15, 15], [2, 7, 13], [3, 3, 5, 7]])
@pytest.mark.parametrize("outputs", [16, 24])
def test_a_tile_of_rows_across_a_batch_stays_in_registers(image, outputs):
    g = Graph()
    g.output(linear(g, g.input([*image, 64]), 64, outputs))
    assert check(g.model(), g.feeds).report["scratch_bytes"] == 0


@pytest.mark.parametrize("rows", [2, 30])
@pytest.mark.parametrize("transposed", ["left", "right"])
def test_both_operands_of_a_product_come_from_one_stage(rows, transposed):
    g = Graph()
    padded = g.Pad(g.input([rows, 72]), [1, 1, 2, 1])
    scaled = g.Mul(padded, g.weight([rows + 3, 1]))
    if transposed == "left":
        g.output(g.MatMul(g.Transpose(scaled, perm=[1, 0]), padded))
    else:
        g.output(g.MatMul(scaled, g.Transpose(padded, perm=[1, 0])))
    check(g.model(), g.feeds)
