"""Any legal schedule gives the answer that the plain loops do."""

import json
import random
import re
import subprocess

import onnx
import pytest

import ingot
from harness import ROOT, Graph, compare
from random_schedule import Scheduler, read_stages

BIN = ROOT / "build" / "bin"


def size(rng, largest):
    return rng.choice([1, 2, largest, rng.randint(1, largest), rng.randint(1, largest)])


def matmul(g, rng):
    b, m, n, k = size(rng, 3), size(rng, 19), size(rng, 37), size(rng, 21)
    rhs = g.weight([k, n]) if rng.random() < 0.6 else g.input([b, k, n])
    return g.Relu(g.Add(g.MatMul(g.input([b, m, k]), rhs), g.weight([n])))


def convolution(g, rng, window=None, stride=None):
    c, o, k = size(rng, 6), size(rng, 19), window or rng.randint(1, 3)
    x = g.input([size(rng, 2), c, rng.randint(3, 11), rng.randint(3, 11)])
    strides = [stride or rng.randint(1, 2) for _ in range(2)]
    pads = [rng.randint(0, 2) for _ in range(4)]
    return g.Relu(g.Conv(x, g.weight([o, c, k, k]), g.weight([o]), strides=strides, pads=pads))


def winograd(g, rng):
    return convolution(g, rng, window=3, stride=1)


def elementwise(g, rng):
    a, b, c = size(rng, 5), size(rng, 9), size(rng, 21)
    x = g.Pad(g.Transpose(g.input([c, a, b]), perm=[1, 2, 0]), [0, 1, 2, 0, 2, 1])
    y = g.Mul(g.Add(x, g.input([a, 1, c + 3])), g.input([b + 3, 1]))
    return g.Where(g.Greater(y, x), y, g.Neg(x))


def pool(g, rng):
    x = g.input([1, size(rng, 19), rng.randint(3, 11), rng.randint(3, 11)])
    return g.MaxPool(x, kernel_shape=[3, 2], strides=[2, 1], pads=[1, 0, 1, 1])


def softmax(g, rng):
    return g.Softmax(g.input([size(rng, 5), size(rng, 21), size(rng, 19)]), axis=rng.randint(0, 2))


FAMILIES = {
    "matmul": (matmul, "auto"),
    "direct": (convolution, "direct"),
    "implicit": (convolution, "implicit"),
    "winograd": (winograd, "winograd2"),
    "elementwise": (elementwise, "auto"),
    "pool": (pool, "auto"),
    "softmax": (softmax, "auto"),
}


def reschedule(module, rng):
    """Replaces every kernel's schedule with a random one."""

    def replace(kernel):
        lines = json.dumps(Scheduler(rng).schedule(read_stages(kernel[0])))
        text, count = re.subn(r"#ingot\.schedule<\[.*?\]>", f"#ingot.schedule<{lines}>", kernel[0])
        assert count == 1
        return text

    return re.sub(r"^  func\.func private .*?^  }", replace, module, flags=re.M | re.S)


def legal_module(module, rng):
    for _ in range(200):
        text = reschedule(module, rng)
        command = [BIN / "ingot-opt", "--ingot-pack-constants", "-o", "/dev/null"]
        result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            return text
        assert "has an illegal schedule: line " in result.stderr
    pytest.fail("no random schedule was legal")


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(40 if metafunc.config.getoption("--full") else 6))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_random_schedule_gives_the_reference_answer(family, seed, tmp_path):
    rng = random.Random(f"{family}{seed}")
    build, conv = FAMILIES[family]
    g = Graph(seed)
    g.output(build(g, rng))
    onnx.save(g.model(), tmp_path / "model.onnx")
    flags = ["--conv", conv, "--stop-after", "schedule", "--emit", "mlir", "-o", "-"]
    module = subprocess.check_output([BIN / "ingot", "compile", tmp_path / "model.onnx", *flags])
    (tmp_path / "model.mlir").write_text(legal_module(module.decode(), rng))

    scheduled = ingot.compile(tmp_path / "model.mlir", threads=2)
    assert not any(kernel["fallback"] for kernel in scheduled.report["kernels"])
    compare(scheduled.run(g.feeds), ingot.compile(g.model(), opt_level=0).run(g.feeds))
