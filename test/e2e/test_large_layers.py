"""Layers that outgrow the caches get other algorithms and schedules than small ones do."""

import numpy as np
import pytest

import ingot
from artifacts import compile_to
from dynamic import DynamicGraph, check_shapes, cycle
from harness import Graph, check


def conv(g, x, inputs, outputs, window=1, group=1, stride=1):
    shape = [outputs, inputs // group, window, window]
    weights = g.weight(shape, np.prod(shape[1:]) ** -0.5)
    pads, strides = [window // 2] * 4, [stride] * 2
    return g.Conv(x, weights, g.weight([outputs]), pads=pads, group=group, strides=strides)


def large_images(g, shape):
    x = g.Relu(conv(g, g.input(shape), 3, 32, 3))
    x = g.Relu(g.Add(conv(g, conv(g, x, 32, 32, 3), 32, 32), x))
    x = conv(g, conv(g, x, 32, 32, 3, group=32), 32, 48)
    g.output(g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2]))
    return g


def deep_layer(g, shape):
    g.output(g.Relu(conv(g, conv(g, g.input(shape), 3, 512), 512, 520, 3)))
    return g


def algorithms(model):
    return [kernel["algorithm"] for kernel in model.report["kernels"]]


@pytest.mark.parametrize("target", ["host", "x86-64-v2"])
def test_large_images(target, guard_pages):
    g = large_images(Graph(), [2, 3, 121, 150])
    check(g.model(), g.feeds, target=target)


def test_large_dynamic_images(guard_pages):
    g = large_images(DynamicGraph(), ["batch", 3, "height", "width"])
    check_shapes(g, cycle(batch=[1, 3], height=[3, 130, 17], width=[141, 5, 30]))


@pytest.mark.parametrize(("side", "prefetches"), [(12, 0), (150, 6)])
def test_only_large_activations_are_prefetched(tmp_path, side, prefetches):
    model = large_images(Graph(), [2, 3, side, side]).model()
    flags = ["--target", "x86-64-v4", "--emit", "schedules"]
    text = compile_to(tmp_path / "schedules", model, *flags).read_text()
    assert text.count("prefetch(activations") == prefetches


@pytest.mark.parametrize(("side", "algorithm"), [(7, "winograd4lean"), (28, "winograd4")])
def test_only_small_maps_transform_their_weights_in_the_run(tmp_path, side, algorithm):
    model = deep_layer(Graph(), [1, 3, side, side]).model()
    flags = ["--target", "x86-64-v4", "--emit", "schedules"]
    assert (
        f"algorithm {algorithm}\n" in compile_to(tmp_path / "schedules", model, *flags).read_text()
    )


@pytest.mark.parametrize("target", ["host", "x86-64-v2,x86-64-v3,x86-64-v4"])
def test_lean_winograd_on_a_deep_layer(target, guard_pages):
    g = deep_layer(Graph(), [2, 3, 7, 6])
    assert "winograd4lean" in algorithms(
        check(g.model(), g.feeds, conv="winograd4lean", target=target)
    )


def with_schedule(path, op, kind, line):
    path.write_text(f"ingot-schedules 1\ntarget x86-64-v2\n{op}\nkernel {kind}\n{line}\n")
    return {"schedules": path, "target": "x86-64-v2"}


def test_a_table_of_coefficients_cannot_be_prefetched(tmp_path):
    g = Graph()
    g.output(conv(g, g.input([1, 4, 8, 8]), 4, 4, 3))
    op = "op conv nhwc 1x8x8x4xf32 3x3x4x4 s1x1 d1x1 p1,1,1,1 g1\nalgorithm winograd4"
    line = "input_rows: prefetch(lhs, input_rows.p)"
    with pytest.raises(ingot.Error, match="a table of coefficients"):
        ingot.compile(g.model(), **with_schedule(tmp_path / "file", op, "winograd", line))
