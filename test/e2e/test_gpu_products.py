"""Block products on a GPU: matmul, convolution and attention, in each precision."""

import json
import random
import re
import subprocess

import numpy as np
import onnx
import pytest

import ingot
from dynamic import DynamicGraph
from gpu import BUILD, ptxas
from harness import TOLERANCE, Graph, compare, run_onnxruntime
from test_attention import HEADS_FIRST, KEYS_LAST, causal, eager, padding, sdpa

INGOT = BUILD / "bin" / "ingot"

LIMITS = {"f32": TOLERANCE, "tf32": 1e-2, "f16": 1e-2, "bf16": 5e-2}
# Each instruction, with and without asynchronous copies.
VARIANTS = [("sm_80", precision) for precision in LIMITS] + [("sm_75", "f32"), ("sm_75", "f16")]

every_variant = pytest.mark.parametrize(("architecture", "precision"), VARIANTS)
wide_and_narrow = pytest.mark.parametrize("precision", ["f32", "f16"])


def compile_for(gpu, g, architecture=None, **options):
    target = f"cuda:{architecture}" if architecture else gpu.target
    if not gpu.can_run(target):
        pytest.skip(f"the device cannot run {target}")
    compiled = ingot.compile(g.model(), target=target, **options)
    assert compiled.report["fallbacks"] == 0
    return compiled


def check(gpu, g, precision, architecture=None, feeds=None, **options):
    """Compares with ONNX Runtime, and returns the launches if they can be counted."""
    compiled = compile_for(gpu, g, architecture, precision=precision, **options)

    def run():
        for each in feeds or [g.feeds]:
            want = run_onnxruntime(g.model(), each)
            compare(compiled.run(each), want, tolerance=LIMITS[precision])

    if not gpu.simulated:
        return run() or []
    with gpu.launches() as launches, pytest.MonkeyPatch.context() as patch:
        patch.setenv("INGOT_SIM_GLOBAL_RACES", "1")
        run()
    assert sum(launch.main_loop_bank_conflicts for launch in launches) == 0
    return launches


def assert_tensor_cores(launches, precision):
    if launches:
        assert any(launch.tensor_fmas for launch in launches) == (precision != "f32")


def matrix(g, rows, columns, transposed, dtype=np.float32):
    if transposed:
        return g.Transpose(g.input(g.random([columns, rows]).astype(dtype)))
    return g.input(g.random([rows, columns]).astype(dtype))


@every_variant
def test_every_transposition(gpu, architecture, precision):
    g = Graph()
    for a, b in np.ndindex(2, 2):
        g.output(g.MatMul(matrix(g, 72, 104, a), matrix(g, 104, 40, b)))
    assert_tensor_cores(check(gpu, g, precision, architecture), precision)


def test_halves_are_copied_as_they_lie(gpu):
    g = Graph()
    for a, b in np.ndindex(2, 2):
        lhs, rhs = matrix(g, 72, 200, a, np.float16), matrix(g, 200, 36, b, np.float16)
        g.output(g.MatMul(lhs, rhs))
    assert_tensor_cores(check(gpu, g, "f16"), "f16")


@pytest.mark.parametrize(("architecture", "precision"), [*VARIANTS, ("sm_90", "f16")])
def test_odd_sizes_and_an_epilogue(gpu, architecture, precision):
    g = Graph()
    y = g.Add(g.MatMul(g.input([67, 45]), g.weight([45, 35])), g.weight([35]))
    g.output(g.Relu(g.Add(y, g.input([67, 35]))))
    g.output(g.Transpose(g.MatMul(g.input([33, 64]), g.weight([64, 51]))))
    assert_tensor_cores(check(gpu, g, precision, architecture), precision)


@wide_and_narrow
def test_batches_and_computed_operands(gpu, precision):
    g = Graph()
    g.output(g.MatMul(g.input([2, 1, 19, 24]), g.input([3, 24, 17])))
    g.output(g.MatMul(g.input([3, 19, 24]), g.weight([24, 32])))
    gated = g.Mul(g.input([2, 21, 40]), g.input([2, 1, 40]))
    g.output(g.MatMul(g.Slice(gated, [3], [35], [2]), g.weight([32, 24])))
    check(gpu, g, precision)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float64])
def test_other_types(gpu, dtype):
    g = Graph()
    g.output(g.MatMul(*(g.input(g.random(s, 50).astype(dtype)) for s in ([37, 20], [20, 26]))))
    check(gpu, g, "f32")


@wide_and_narrow
def test_padding_makes_no_nan(gpu, precision):
    """An infinity spoils its own row and column, and meets no zero of a ragged edge."""
    g = Graph()
    a, b = np.abs(g.random([19, 21])) + 0.1, np.abs(g.random([21, 23])) + 0.1
    a[18, 20] = b[0, 0] = np.inf
    g.output(g.MatMul(g.input(a), g.input(b)))
    check(gpu, g, precision)


@wide_and_narrow
def test_split_k(gpu, precision):
    g = Graph()
    g.output(g.Relu(g.MatMul(g.input([20, 4100]), g.weight([4100, 24]))))
    if launches := check(gpu, g, precision):
        assert max(launch.blocks for launch in launches) >= 4


@wide_and_narrow
@pytest.mark.parametrize("rows", [1, 5])
def test_few_rows_stream_the_weights_once(gpu, rows, precision):
    g = Graph()
    g.output(g.Add(g.MatMul(g.input([rows, 512]), g.weight([512, 101])), g.weight([101])))
    for launch in check(gpu, g, precision):
        assert launch.shared_accesses == 0
        assert launch.loaded_bytes >= 0.45 * 32 * launch.loaded_sectors


@wide_and_narrow
def test_dynamic_extents(gpu, precision):
    g = DynamicGraph()
    g.output(g.MatMul(g.input(["b", "m", "k"]), g.input(["k", "n"])))
    g.output(g.MatMul(g.input(["m", 48]), g.weight([48, 40])))
    sizes = [(1, 1, 1, 1), (2, 70, 33, 130), (1, 5, 0, 3), (1, 129, 64, 16)]
    feeds = [g.feeds_at(**dict(zip("bmkn", size, strict=True))) for size in sizes]
    assert_tensor_cores(check(gpu, g, precision, feeds=feeds), precision)


def convolve(g, x, inputs, outputs, window, groups=1, **attributes):
    weights = g.weight([outputs, inputs // groups, window, window], 0.1)
    pads = [window // 2] * 4
    return g.Relu(g.Conv(x, weights, g.weight([outputs]), pads=pads, group=groups, **attributes))


def small_network(g, x):
    x = convolve(g, x, 3, 24, 7, strides=[2, 2])
    x = convolve(g, x, 24, 64, 3)
    x = convolve(g, x, 64, 32, 3, groups=2, dilations=[2, 1])
    return convolve(g, x, 32, 40, 1, strides=[2, 2])


@pytest.mark.parametrize(
    ("architecture", "precision", "options"),
    [
        ("sm_80", "f32", {}),
        ("sm_80", "f16", {}),
        ("sm_75", "f16", {}),
        ("sm_80", "f16", {"layout": "nchw"}),
        ("sm_80", "tf32", {"conv": "direct"}),
        ("sm_80", "f32", {"conv": "im2col"}),
        ("sm_80", "f32", {"conv": "winograd"}),
    ],
    ids=str,
)
def test_convolutions(gpu, architecture, precision, options):
    g = Graph()
    g.output(small_network(g, g.input([2, 3, 17, 13])))
    assert_tensor_cores(check(gpu, g, precision, architecture, **options), precision)


def test_dynamic_image(gpu):
    g = DynamicGraph()
    g.output(small_network(g, g.input(["n", 3, "h", "w"])))
    check(gpu, g, "f16", feeds=[g.feeds_at(n=1, h=9, w=21), g.feeds_at(n=2, h=11, w=5)])


def attend(g, spelling, shape, mask):
    q, k, v = (g.Transpose(g.input(shape), perm=p) for p in (HEADS_FIRST, KEYS_LAST, HEADS_FIRST))
    g.output(g.Transpose(spelling(g, q, k, v, mask), perm=HEADS_FIRST))


def assert_one_attention(gpu, g, precision):
    kernels = compile_for(gpu, g, precision=precision).report["kernels"]
    assert [k["entry"] for k in kernels if k["algorithm"] == "attention"] == ["cuda.attention"]


@every_variant
def test_attention_with_a_padding_mask(gpu, architecture, precision):
    g = Graph()
    attend(g, sdpa, [2, 37, 2, 24], padding(g, 2, 37))
    assert_tensor_cores(check(gpu, g, precision, architecture), precision)


@wide_and_narrow
def test_causal_attention_over_several_tiles(gpu, precision):
    g = Graph()
    attend(g, eager, [1, 197, 1, 64], causal(g, 0, 197))
    check(gpu, g, precision)
    assert_one_attention(gpu, g, precision)


@wide_and_narrow
def test_dynamic_attention(gpu, precision):
    g = DynamicGraph()
    mask = g.input(["b", 1, 1, "s"], lambda shape: g.random(shape) > -1)
    attend(g, sdpa, ["b", "s", 2, 16], mask)
    check(gpu, g, precision, feeds=[g.feeds_at(b=2, s=1), g.feeds_at(b=1, s=150)])


def random_product_schedule(rng, is_tensor):
    parts = [rng.choice([16, 32, 64] if is_tensor else [1, 2, 4, 8]) for _ in "mn"]
    workers = [rng.choice([1, 2, 4] if is_tensor else [8, 16]) for _ in "mn"]
    m, n = (part * count for part, count in zip(parts, workers, strict=True))
    steps = ([16, 32] if m + n <= 192 else [16]) if is_tensor else [1, 4, 8]
    threads = f"threads({workers[0] * workers[1] * (32 if is_tensor else 1)})"
    product = (
        f"split(mt, mw, mi, {parts[0]}) split(nt, nw, ni, {parts[1]}) "
        f"split(k, ko, ki, {rng.choice(steps)}) "
        f"reorder(mo, no, mw, nw, ko, mi, ni, ki) pipeline(ko, {rng.randint(1, 3)}) "
    ) + ("bind(warp, mw, nw) tensorize(mi, ni, ki)" if is_tensor else "bind(thread, mw, nw)")
    product = f"split(m, mo, mt, {m}) split(n, no, nt, {n}) {product}"
    if rng.random() < 0.3:
        return [
            "matmul: rfactor(k, part, 24) compute_root() bind(block, m) bind(thread, n)",
            f"matmul_partial: {product} bind(block, part, mo) {threads}",
            "out: bind(block, d0) bind(thread, d1)",
        ]
    # A block's box need not be a whole number of tiles.
    out = f"split(d0, mb, mt, {rng.choice([m, 50])}) split(d1, nb, nt, {rng.choice([n, 44])})"
    return [
        f"out: {out} reorder(mb, nb, mt, nt) bind(block, mb, nb) bind(thread, mt, nt) {threads}",
        f"matmul: compute_at(out.nb) {product}",
    ]


def test_random_schedules(gpu, full, tmp_path):
    onnx_path, mlir_path = tmp_path / "model.onnx", tmp_path / "model.mlir"
    for seed in range(60 if full else 4):
        rng = random.Random(seed)
        architecture, precision = VARIANTS[seed % len(VARIANTS)]
        if not gpu.can_run(architecture):
            continue
        sizes = {name: rng.choice([8, 33, 72, 128, 150]) for name in "mkn"}
        m, k, n = (rng.choice([name, size, size]) for name, size in sizes.items())
        g = DynamicGraph(seed)
        a = g.Transpose(g.input([k, m])) if rng.random() < 0.5 else g.input([m, k])
        b = g.Transpose(g.input([n, k])) if rng.random() < 0.5 else g.input([k, n])
        g.output(g.Neg(g.MatMul(a, b)))
        onnx.save(g.model(), onnx_path)
        target = f"cuda:{architecture}"
        flags = ["--target", target, "--precision", precision, "--stop-after", "schedule"]
        module = subprocess.check_output(
            [INGOT, "compile", onnx_path, *flags, "--emit", "mlir", "-o", "-"], text=True
        )
        lines = json.dumps(random_product_schedule(rng, precision != "f32"))
        module, count = re.subn(r'(?<=#ingot\.schedule<)\[.*"matmul: .*?\](?=>)', lines, module)
        assert count == 1
        mlir_path.write_text(module)
        feeds = g.feeds_at(**sizes)
        got = ingot.compile(mlir_path, target=target).run(feeds)
        compare(got, run_onnxruntime(g.model(), feeds), [lines], LIMITS[precision])


def square_product(size, dtype):
    g = Graph()
    g.output(g.MatMul(matrix(g, size, size, False, dtype), matrix(g, size, size, False, dtype)))
    return g


def test_a_large_product_reuses_what_it_loads(gpu):
    g = square_product(1024, np.float16)
    compiled = compile_for(gpu, g)
    with gpu.launches() as launches:
        (got,) = compiled.run(g.feeds)
    a, b = (x.astype(np.float32) for x in g.feeds.values())
    compare([got], [(a @ b).astype(np.float16)], tolerance=1e-3)
    (launch,) = launches
    assert launch.tensor_fmas == 1024**3
    assert launch.tensor_fmas >= 32 * launch.loaded_bytes
    assert launch.loaded_bytes == 32 * launch.loaded_sectors
    assert launch.threads >= 4 * 32
    assert launch.main_loop_bank_conflicts == 0


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_90"])
@wide_and_narrow
def test_no_kernel_spills(tmp_path, architecture, precision):
    assembler = ptxas()
    g = square_product(1024, np.float16 if precision == "f16" else np.float32)
    x = convolve(g, g.input([1, 3, 224, 224]), 3, 64, 7, strides=[2, 2])
    g.output(convolve(g, x, 64, 128, 3))
    g.output(g.MatMul(g.input([128, 768]), g.weight([768, 2304])))
    # Split, this has a main loop short enough to tempt ptxas into unrolling it.
    gated = g.Mul(g.input([1, 7, 7, 1152]), g.input([1, 1, 1, 1152]))
    g.output(g.MatMul(gated, g.weight([1152, 320])))
    attend(g, sdpa, [1, 128, 12, 64], padding(g, 1, 128))
    model, ptx = tmp_path / "model.onnx", tmp_path / "model.ptx"
    onnx.save(g.model(), model)
    flags = ["--target", f"cuda:{architecture}", "--precision", precision, "--emit", "ptx"]
    subprocess.run([INGOT, "compile", model, *flags, "-o", ptx], check=True)
    command = [assembler, "-v", f"-arch={architecture}", ptx, "-o", tmp_path / "model.cubin"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    figures = re.findall(r"(\d+) bytes (?:stack frame|spill stores|spill loads)", log)
    assert figures and set(figures) == {"0"}, log
