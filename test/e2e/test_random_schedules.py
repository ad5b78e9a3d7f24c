"""Any legal schedule gives the answer that the plain loops do."""

import json
import random
import re
import subprocess

import numpy as np
import onnx
import pytest

import ingot
from dynamic import DynamicGraph
from harness import ROOT, compare
from random_schedule import ByteScheduler, GpuScheduler, Scheduler, read_stages

BIN = ROOT / "build" / "bin"


class Sizes:
    """Draws extents. In a dynamic model, those that may vary are often names."""

    def __init__(self, rng, dynamic):
        self.rng, self.dynamic, self.ranges = rng, dynamic, {}

    def fixed(self, largest, least=1):
        anywhere = [self.rng.randint(least, largest) for _ in range(2)]
        return self.rng.choice([least, least + 1, largest, *anywhere])

    def free(self, largest, least=1):
        if not self.dynamic or self.rng.random() < 0.3:
            return self.fixed(largest, least)
        name = f"s{len(self.ranges)}"
        self.ranges[name] = (largest, least)
        return name

    def runs(self):
        """Values for the names, for each run."""
        count = 8 if self.ranges else 1
        return [{n: self.fixed(*r) for n, r in self.ranges.items()} for _ in range(count)]


def matmul(g, sizes):
    b, m = sizes.free(3), sizes.free(19)
    if sizes.rng.random() < 0.6:
        k, n = sizes.fixed(21), sizes.fixed(37)
        rhs = g.weight([k, n])
    else:
        k, n = sizes.free(21), sizes.free(37)
        rhs = g.input([b, k, n])
    return g.Relu(g.Add(g.MatMul(g.input([b, m, k]), rhs), g.input([n])))


def integers(g, sizes):
    def make(shape):
        return g.rng.integers(-128, 128, shape, np.int8)

    if sizes.rng.random() < 0.4:
        c, o, k = sizes.fixed(9), sizes.fixed(19), sizes.fixed(3)
        x = g.input([1, c, sizes.free(9, least=3), sizes.free(9, least=3)], make)
        return g.ConvInteger(x, make([o, c, k, k]), pads=[1, 0, 1, 1])
    m = sizes.free(19)
    if sizes.rng.random() < 0.6:
        k = sizes.fixed(21)
        rhs = make([k, sizes.fixed(37)])
    else:
        k = sizes.free(21)
        rhs = g.input([k, sizes.free(37)], make)
    return g.MatMulInteger(g.input([m, k], make), rhs)


def image(g, sizes, channels):
    return g.input([sizes.free(2), channels, sizes.free(11, least=3), sizes.free(11, least=3)])


def convolution(g, sizes, window=None, stride=None):
    c, o, k = sizes.fixed(6), sizes.fixed(19), window or sizes.fixed(3)
    strides = [stride or sizes.fixed(2) for _ in range(2)]
    pads = [sizes.fixed(2, least=0) for _ in range(4)]
    x, weights = image(g, sizes, c), g.weight([o, c, k, k])
    return g.Relu(g.Conv(x, weights, g.weight([o]), strides=strides, pads=pads))


def winograd(g, sizes):
    return convolution(g, sizes, window=3, stride=1)


def elementwise(g, sizes):
    a, b, c = sizes.free(5), sizes.fixed(9), sizes.free(21)
    x = g.Pad(g.Transpose(g.input([c, a, b]), perm=[1, 2, 0]), [0, 1, 2, 0, 2, 1])
    y = g.Mul(g.Add(x, g.input([a, 1, 1])), g.input([b + 3, 1]))
    return g.Where(g.Greater(y, x), y, g.Neg(x))


def pool(g, sizes):
    x = image(g, sizes, sizes.fixed(19))
    return g.MaxPool(x, kernel_shape=[3, 2], strides=[2, 1], pads=[1, 0, 1, 1])


def softmax(g, sizes):
    x = g.input([sizes.free(5), sizes.free(21), sizes.free(19)])
    return g.Softmax(x, axis=sizes.fixed(2, least=0))


FAMILIES = {
    "matmul": (matmul, "auto"),
    "integers": (integers, "implicit"),
    "direct": (convolution, "direct"),
    "implicit": (convolution, "implicit"),
    "winograd": (winograd, "winograd2"),
    "elementwise": (elementwise, "auto"),
    "pool": (pool, "auto"),
    "softmax": (softmax, "auto"),
}


def reschedule(module, scheduler):
    """Replaces every kernel's schedule with a random one."""

    def replace(kernel):
        lines = json.dumps(scheduler.schedule(read_stages(kernel[0])))
        text, count = re.subn(r"#ingot\.schedule<\[.*?\]>", f"#ingot.schedule<{lines}>", kernel[0])
        assert count == 1
        return text

    return re.sub(r"^  func\.func private .*?^  }", replace, module, flags=re.M | re.S)


def legal_module(module, scheduler):
    for _ in range(200):
        text = reschedule(module, scheduler)
        command = [BIN / "ingot-opt", "--ingot-pack-constants", "-o", "/dev/null"]
        result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            return text
        assert "has an illegal schedule: line " in result.stderr
    pytest.fail("no random schedule was legal")


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(20 if metafunc.config.getoption("--full") else 4))


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("on_gpu", [False, True], ids=["cpu", "gpu"])
def test_a_random_schedule_gives_the_reference_answer(
    on_gpu, family, dynamic, seed, tmp_path, request
):
    target = request.getfixturevalue("gpu").target if on_gpu else "host"
    rng = random.Random(f"{family}{seed}")
    build, conv = FAMILIES[family]
    g, sizes = DynamicGraph(seed), Sizes(rng, dynamic)
    g.output(build(g, sizes))
    onnx.save(g.model(), tmp_path / "model.onnx")
    flags = ["--target", target, "--conv", conv]
    flags += ["--stop-after", "schedule", "--emit", "mlir", "-o", "-"]
    module = subprocess.check_output([BIN / "ingot", "compile", tmp_path / "model.onnx", *flags])
    on_cpu = ByteScheduler if family == "integers" else Scheduler
    scheduler = (GpuScheduler if on_gpu else on_cpu)(rng)
    (tmp_path / "model.mlir").write_text(legal_module(module.decode(), scheduler))

    scheduled = ingot.compile(tmp_path / "model.mlir", target=target, threads=2)
    assert not any(kernel["fallback"] for kernel in scheduled.report["kernels"])
    reference = ingot.compile(g.model(), opt_level=0)
    for extents in sizes.runs():
        feeds = g.feeds_at(**extents)
        compare(scheduled.run(feeds), reference.run(feeds), [str(extents)])
