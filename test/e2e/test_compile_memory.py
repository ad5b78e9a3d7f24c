"""The compiler holds a model's weights at most twice, however often it rewrites them."""

import re

import numpy as np
import onnx
import pytest

from artifacts import call
from harness import ROOT, Graph

WIDTH = 1024
MIB_PER_LAYER = 4 * WIDTH * WIDTH >> 20


def peak_mib(folder, layers, external):
    """Each weight is folded with a transpose and a scale, and then packed."""
    g = Graph()
    x = g.input([16, WIDTH])
    for layer in range(layers):
        weight = g.constant(np.full([WIDTH, WIDTH], layer + 1, np.float32))
        x = g.Relu(g.MatMul(x, g.Mul(g.Transpose(weight), 0.5)))
    g.output(x)
    path = folder / f"layers{layers}.onnx"
    onnx.save(g.model(), path, save_as_external_data=external)
    done = call(ROOT / "build/bin/ingot", "compile", path, "--time-stages", cwd=folder)
    return int(re.findall(r"peak +(\d+) MiB", done.stderr)[-1])


@pytest.mark.parametrize("external", [False, True])
def test_each_weight_costs_at_most_twice_its_size(tmp_path, external):
    few, many = (peak_mib(tmp_path, layers, external) for layers in (2, 26))
    # The peak includes the pages of the mapped file, and some of the allocator's slack.
    assert many - few <= 2.25 * 24 * MIB_PER_LAYER
