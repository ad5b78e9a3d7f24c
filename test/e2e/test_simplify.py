"""The folds of the simplify stage keep the answers."""

import numpy as np
import pytest

from harness import Graph, check


def batch_norm(g, x, channels):
    scale, shift, mean = g.random([3, channels])
    variance = g.rng.uniform(0.5, 2, channels).astype(np.float32)
    return g.BatchNormalization(x, scale, shift, mean, variance)


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("groups", [1, 2, 6])
def test_batch_norm_after_a_convolution(op, groups):
    # Equal channel counts let a scale on the wrong axis of the weights pass unnoticed by shapes.
    g = Graph()
    x = g.input([2, 6, 6, 6])
    y = g.node(op, x, g.weight([6, 6 // groups, 3, 2]), g.weight([6]), group=groups, strides=[2, 1])
    g.output(batch_norm(g, batch_norm(g, y, 6), 6))
    check(g.model(), g.feeds)


@pytest.mark.parametrize("scale", [[], [4], [4, 1], [4, 1, 1], [4, 1, 4], [4, 4, 1], [4, 1, 1, 1]])
def test_scale_along_each_axis_of_attention_heads(scale):
    g = Graph()
    y = g.Add(g.MatMul(g.input([4, 4, 5]), g.weight([5, 16])), g.weight([16]))
    heads = g.Transpose(g.Reshape(y, [4, 4, 4, 4]), perm=[0, 2, 1, 3])
    g.output(g.Div(heads, g.random(scale) + np.float32(4)))
    check(g.model(), g.feeds)


@pytest.mark.parametrize("scale", [[3, 1], [3, 1, 1], [3, 3, 1], [3]])
def test_scale_with_weights_on_the_left(scale):
    g = Graph()
    y = g.MatMul(g.weight([3, 3, 3]), g.input([3, 3, 3]))
    g.output(g.Mul(g.weight(scale), g.Sub(y, g.weight([3, 1]))))
    check(g.model(), g.feeds)


def test_pad_before_a_transpose():
    g = Graph()
    padded = g.Pad(g.input([1, 7, 7, 3]), [0, 0, 1, 0, 0, 2, 3, 0])
    x = g.Transpose(padded, perm=[0, 3, 1, 2])
    g.output(g.Conv(x, g.weight([5, 3, 3, 3]), strides=[2, 2], pads=[1, 0, 0, 1]))
    assert len(check(g.model(), g.feeds).report["kernels"]) == 1


def test_adding_and_subtracting_a_large_number_still_rounds():
    g = Graph()
    large = 1.5 * 2**23
    g.output(g.Sub(g.Add(g.input(g.random([50], scale=10)), large), large))
    check(g.model(), g.feeds)
