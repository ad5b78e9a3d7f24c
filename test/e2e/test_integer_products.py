"""Products of bytes are exact, and scheduled, on every target; so are narrow weights."""

import functools
import itertools
import platform
import re
import shutil

import ml_dtypes
import numpy as np
import pytest

import assembly
import ingot
from artifacts import call, compile_to
from dynamic import DynamicGraph, cycle
from harness import Graph, check, compare, run_onnxruntime

AARCH64 = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu"]
emulated = pytest.mark.skipif(
    not shutil.which("qemu-aarch64") or platform.machine() != "x86_64",
    reason="needs qemu-user on x86-64",
)


def random_bytes(g, shape):
    """Half of them are extremes, which a saturating instruction would get wrong."""
    anywhere = g.rng.integers(-128, 128, shape)
    extremes = g.rng.choice([-128, 127], shape)
    return np.where(g.rng.random(shape) < 0.5, anywhere, extremes).astype(np.int8)


def multiply(a, b):
    return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int32)


def convolve(x, w, stride=1, pad=0, group=1):
    x = np.pad(x.astype(np.float64), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], axis=(2, 3))
    parts = zip(
        np.split(windows[:, :, ::stride, ::stride], group, 1), np.split(w, group), strict=True
    )
    sums = [np.einsum("nchwij,ocij->nohw", a, b, optimize=True) for a, b in parts]
    return np.concatenate(sums, 1).astype(np.int32)


class Products(Graph):
    """Has an output for each product, and knows its value."""

    def __init__(self):
        super().__init__()
        self.want = []

    def matmul(self, a, b, constant=True):
        a, b = (random_bytes(self, x) if type(x) is list else x for x in (a, b))
        self.output(self.MatMulInteger(self.input(a), b if constant else self.input(b)))
        self.want.append(multiply(a, b))

    def conv(self, x, w, stride=1, pad=0, group=1):
        x, w = random_bytes(self, x), random_bytes(self, w)
        window = {"strides": [stride] * 2, "pads": [pad] * 4, "group": group}
        self.output(self.ConvInteger(self.input(x), w, **window))
        self.want.append(convolve(x, w, stride, pad, group))


@functools.cache
def every_product():
    g = Products()
    g.matmul([13, 147], [147, 37])
    g.matmul([1, 70], [70, 33])
    g.matmul([2, 7, 22], [2, 22, 19], constant=False)
    g.matmul([3, 21], [21, 18], constant=False)
    # So many terms that they are summed in blocks, and that the flipped sum wraps around.
    g.matmul(np.full([7, 70001], 127, np.int8), np.full([70001, 16], -128, np.int8))
    g.matmul(np.full([5, 9001], -128, np.int8), np.full([9001, 16], -128, np.int8))
    g.conv([1, 3, 17, 15], [20, 3, 7, 7], stride=2, pad=3)
    g.conv([2, 8, 6, 7], [24, 8, 3, 3], pad=1)
    g.conv([1, 18, 7, 7], [32, 18, 1, 1], stride=2)
    g.conv([1, 12, 6, 6], [32, 6, 3, 3], pad=1, group=2)
    g.conv([1, 20, 6, 9], [20, 1, 3, 3], pad=1, group=20)
    return g


def entries(compiled):
    assert not compiled.report["fallbacks"]
    return [kernel["entry"] for kernel in compiled.report["kernels"]]


def test_the_host_is_exact():
    g = every_product()
    compiled = ingot.compile(g.model(), threads=3)
    compare(compiled.run(g.feeds), g.want)
    assert entries(compiled).count("cpu.contraction") == len(g.want) - 1


@pytest.mark.parametrize("conv", ["direct", "implicit", "im2col"])
def test_each_convolution_algorithm_is_exact(conv):
    g = Products()
    g.conv([1, 5, 9, 8], [19, 5, 3, 3], pad=1)
    g.conv([1, 8, 7, 8], [16, 8, 2, 3], stride=2)
    compare(ingot.compile(g.model(), conv=conv).run(g.feeds), g.want)


@emulated
@pytest.mark.parametrize(
    ("target", "emulator"),
    [
        ("aarch64", [*AARCH64, "cortex-a53"]),
        ("neoverse-n1", [*AARCH64, "max"]),
        ("x86-64-v3", ["qemu-x86_64", "-cpu", "Haswell"]),
        # The lower levels read weights that are laid out in fours.
        ("znver4,x86-64-v2", ["qemu-x86_64", "-cpu", "Nehalem"]),
    ],
    ids=lambda value: value if type(value) is str else "",
)
def test_other_cpus_are_exact(tmp_path, target, emulator):
    g = every_product()
    program = compile_to(tmp_path / "model", g.model(), "--target", target, "--emit", "exe")
    inputs = []
    for name, array in g.feeds.items():
        np.save(tmp_path / f"{name}.npy", array)
        inputs += ["--input", f"{name}={tmp_path}/{name}.npy"]
    printed = call(*emulator, program, *inputs, "--output-dir", tmp_path / "out").stdout
    compare([np.load(path) for path in re.findall(r" -> (.*)", printed)], g.want)


def test_the_gpu_is_exact(gpu):
    g = Products()
    g.matmul([37, 147], [147, 45])
    g.matmul([2, 32, 48], [2, 48, 32], constant=False)
    g.matmul([1, 512], [512, 24])
    g.conv([1, 16, 6, 7], [24, 16, 3, 3], pad=1)
    compiled = ingot.compile(g.model(), target=gpu.target)
    compare(compiled.run(g.feeds), g.want)
    assert entries(compiled).count("cuda.contraction") == len(g.want)


def test_dynamic_extents_are_exact():
    g = DynamicGraph()
    make = functools.partial(random_bytes, g)
    x, w, filters = g.input(["b", "m", 22], make), make([22, 35]), make([17, 4, 3, 3])
    p, v = g.input(["b", "m", "k"], make), g.input(["b", "k", "n"], make)
    image = g.input(["b", 4, "m", "k"], make)
    g.output(g.MatMulInteger(x, w), g.MatMulInteger(p, v))
    g.output(g.ConvInteger(image, filters, pads=[1] * 4))
    compiled = ingot.compile(g.model(), threads=3)
    assert entries(compiled).count("cpu.contraction") == 3
    for extents in cycle(b=[1, 2], m=range(1, 12), k=range(1, 14), n=[1, 15, 16, 37, 70]):
        feeds = g.feeds_at(**extents)
        want = [multiply(feeds[x], w), multiply(feeds[p], feeds[v])]
        compare(compiled.run(feeds), [*want, convolve(feeds[image], filters, pad=1)])


@pytest.mark.parametrize(
    ("target", "instruction", "least"),
    [
        ("znver4", "vpdpbusd.*zmm", 20),
        ("alderlake", "vpdpbusd.*ymm", 10),
        ("x86-64-v4", "vpmaddwd.*zmm", 16),
        ("x86-64-v3", "vpmaddwd.*ymm", 8),
        ("x86-64-v2", "pmaddwd", 8),
        ("neoverse-n1", "sdot", 16),
        ("aarch64", "smlal", 16),
    ],
)
def test_the_inner_loop_is_dot_products_in_registers(tmp_path, target, instruction, least):
    g = Products()
    g.matmul([120, 256], [256, 192])
    text = compile_to(tmp_path / "m.s", g.model(), "--target", target, "--emit", "asm").read_text()
    assert "pmaddubsw" not in text

    def count(loop):
        return sum(bool(re.search(instruction, line)) for line in loop)

    loop = max(itertools.chain(*assembly.inner_loops(text).values()), key=count)
    # pmaddwd does not accumulate, so each needs an addition, and on SSE a move.
    assert count(loop) >= least and len(loop) <= (4 if "pmaddwd" in instruction else 3) * count(
        loop
    )
    assert assembly.spills(loop) == assembly.stores(loop) == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_a_maximum_of_bytes_fills_the_vectors():
    g = Graph()
    image = g.Transpose(g.input(random_bytes(g, [1, 9, 11, 150])), perm=[0, 3, 1, 2])
    pooled = g.MaxPool(image, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    g.output(g.Transpose(pooled, perm=[0, 2, 3, 1]))
    [kernel] = check(g.model(), g.feeds, target="x86-64-v2").report["kernels"]
    assert "cl, 16)" in " ".join(kernel["schedule"])


def narrow_weights(rows, bits):
    """A product with [256, 75] weights that have a scale for each 32 terms."""
    g = Graph(opset=21)
    weights = g.rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), [256, 75])
    weights = weights.astype(ml_dtypes.int4 if bits == 4 else np.int8)
    matrix = g.DequantizeLinear(weights, g.random([8, 75]), axis=0, block_size=32)
    g.output(g.MatMul(g.input([rows, 256]), matrix))
    return g


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("rows", [1, 3, 40])
def test_narrow_weights_stay_narrow(rows, bits):
    g = narrow_weights(rows, bits)
    compiled = ingot.compile(g.model(), threads=2)
    compare(compiled.run(g.feeds), run_onnxruntime(g.model(), g.feeds))
    [kernel] = compiled.report["kernels"]
    schedule = " ".join(kernel["schedule"])
    assert "pack(in" in schedule and ("matmul_rhs" in schedule) == (rows > 4)
    assert compiled.report["weight_bytes"] < 256 * 75 * bits / 4 + 8 * 128 * 4


@pytest.mark.parametrize(("rows", "bits"), [(1, 4), (40, 4), (40, 8)])
def test_narrow_weights_on_the_gpu(gpu, rows, bits):
    g = narrow_weights(rows, bits)
    compiled = ingot.compile(g.model(), target=gpu.target)
    compare(compiled.run(g.feeds), run_onnxruntime(g.model(), g.feeds))
    assert entries(compiled) == ["cuda.contraction"]
