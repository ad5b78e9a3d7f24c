"""`--precision` on the CPU, and there too the graph that a GPU would get."""

import platform
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import assembly
import ingot
import tiny_transformers
from artifacts import call, compile_to
from cases import oracle
from dynamic import DynamicGraph
from harness import ROOT, Graph, compare, open_onnxruntime, relative_error, run_onnxruntime

LIMITS = {"f16": 1e-2, "bf16": 5e-2}
TYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16}
CASES = Path(oracle.__file__).parent


def compile_as_for_gpu(folder, model, precision, **options):
    """Narrows the activations too."""
    simple = compile_to(folder / "simple.mlir", model, "--stop-after", "simplify")
    narrow = folder / "narrow.mlir"
    autocast = f"--ingot-autocast=precision={precision} activations"
    call(ROOT / "build/bin/ingot-opt", simple, autocast, "-o", narrow)
    return ingot.compile(narrow, **options)


def rounded(x, precision):
    return x.astype(TYPES[precision]).astype(np.float32)


def kinds(compiled):
    assert compiled.report["fallbacks"] == 0
    return [kernel["kind"] for kernel in compiled.report["kernels"]]


def conv(g, x, inputs, outputs, size, group=1):
    terms = inputs // group * size**2
    weights = g.weight([outputs, inputs // group, size, size], terms**-0.5)
    return g.Conv(x, weights, g.weight([outputs], 0.3), pads=[size // 2] * 4, group=group)


def cnn():
    """Has a max-pool, a residual, a concat, a depthwise layer, a gate and a classifier."""
    g = DynamicGraph()
    x = g.Relu(conv(g, g.input(["batch", 5, 14, 11]), 5, 12, 3))
    x = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    x = g.Relu(g.Add(conv(g, x, 12, 12, 1), x))
    x = g.Concat(conv(g, x, 12, 7, 1), conv(g, x, 12, 10, 1), axis=1)
    x = g.Relu(conv(g, x, 17, 17, 3, group=17))
    x = g.Mul(x, g.Sigmoid(conv(g, g.GlobalAveragePool(x), 17, 17, 1)))
    x = g.Flatten(conv(g, x, 17, 6, 1))
    g.output(g.Gemm(x, g.weight([10, 6 * 7 * 5], 0.1), transB=1))
    return g


@pytest.mark.parametrize("opt_level", [0, 2])
@pytest.mark.parametrize("precision", LIMITS)
def test_only_operands_are_rounded(tmp_path, precision, opt_level):
    """A narrow sum of so many terms would be far off."""
    g = Graph()
    w = np.abs(g.random([2003, 21]))
    x = np.abs(g.random([7, 2003]))
    g.output(g.MatMul(g.input(x), w))
    compiled = ingot.compile(g.model(), precision=precision, opt_level=opt_level)
    assert compiled.report["precision"] == precision
    compare(compiled.run(g.feeds), [x @ rounded(w, precision)], tolerance=2e-6)
    compiled = compile_as_for_gpu(tmp_path, g.model(), precision, opt_level=opt_level)
    want = rounded(x, precision) @ rounded(w, precision)
    compare(compiled.run(g.feeds), [want], tolerance=2e-6)


@pytest.mark.parametrize(
    "algorithm", ["direct", "im2col", "implicit", "winograd2", "winograd4", "winograd4lean"]
)
def test_every_algorithm(tmp_path, algorithm):
    def graph(change):
        g = Graph()
        x, w = change(g.random([2, 5, 9, 7])), change(g.random([19, 5, 3, 3]))
        g.output(g.Conv(g.input(x), w, pads=[1, 0, 1, 2]))
        return g

    g, exact = graph(np.array), graph(lambda x: rounded(x, "bf16"))
    compiled = compile_as_for_gpu(tmp_path, g.model(), "bf16", conv=algorithm)
    assert compiled.report["kernels"][-1]["algorithm"] == algorithm
    compare(compiled.run(g.feeds), run_onnxruntime(exact.model(), exact.feeds))


@pytest.mark.parametrize(
    ("build", "precision", "shapes"),
    [
        (cnn, "f16", [{"batch": 1}, {"batch": 3}]),
        (
            lambda: tiny_transformers.bert("torchscript"),
            "bf16",
            [{"batch": 1, "length": 1}, {"batch": 3, "length": 19}],
        ),
        (
            lambda: tiny_transformers.gpt("dynamo"),
            "f16",
            [{"batch": 2, "length": 9, "past": 4, "total": 13}],
        ),
    ],
    ids=["cnn", "bert", "gpt"],
)
def test_models(tmp_path, full, build, precision, shapes):
    g = build()
    model = g.model()
    reference = open_onnxruntime(model)
    variants = [compile_as_for_gpu(tmp_path, model, precision)]
    if full or build is cnn:
        variants.append(ingot.compile(model, precision=precision))
    wide = compile_to(tmp_path / "wide.mlir", model, "--stop-after", "fuse").read_text()
    for compiled in variants:
        assert len(kinds(compiled)) <= wide.count("ingot.kernel") + wide.count("ingot.concat")
        assert kinds(compiled).count("attention") == wide.count('ingot.kernel "attention"')
        for extents in shapes:
            feeds = g.feeds_at(**extents)
            got, want = compiled.run(feeds), reference.run(None, feeds)
            compare(got, want, tolerance=LIMITS[precision])
            assert relative_error(got[0], want[0]) > 1e-5


@pytest.mark.parametrize("build", [cnn, lambda: tiny_transformers.bert("dynamo")])
def test_casts_cost_no_kernel(tmp_path, build):
    flags = ["--target", "cuda:sm_80", "--conv", "implicit", "--stop-after", "fuse", "--precision"]
    wide, narrow = (
        compile_to(tmp_path / "fused.mlir", build().model(), *flags, precision).read_text()
        for precision in ("f32", "f16")
    )
    assert narrow.count("ingot.kernel") == wide.count("ingot.kernel")
    assert narrow.count("accumulator = f32") == wide.count("ingot.matmul") + wide.count(
        "ingot.conv"
    )


@pytest.mark.parametrize("name", ["softmax_masks", "layernorm_large_mean"])
def test_cases_keep_f32(tmp_path, name):
    path = CASES / f"{name}.onnxtxt"
    model, feeds = oracle.load(path)
    assert oracle.same(compile_as_for_gpu(tmp_path, model, "f16").run(feeds), oracle.expected(path))


def test_masks_and_a_large_stream_do_not_overflow(tmp_path):
    g = Graph()
    stream = g.Add(g.MatMul(g.input([9, 16]), g.weight([16, 16], 1e4)), 3e5)
    x = g.LayerNormalization(stream, np.ones(16, np.float32))
    mask = np.triu(np.full([9, 9], np.finfo(np.float32).min))  # Hides all of the first row.
    scores = g.Add(g.Mul(g.MatMul(x, g.Transpose(x)), 0.25), g.input(mask))
    stream = g.Add(stream, g.MatMul(g.MatMul(g.Softmax(scores), x), g.weight([16, 16], 1e4)))
    g.output(stream, g.MatMul(g.LayerNormalization(stream, g.weight([16])), g.weight([16, 5])))
    compiled = compile_as_for_gpu(tmp_path, g.model(), "f16")
    compare(compiled.run(g.feeds), run_onnxruntime(g.model(), g.feeds), tolerance=LIMITS["f16"])


def test_weights_out_of_range_keep_their_op():
    g = Graph()
    g.output(g.MatMul(g.input([3, 40]), g.weight([40, 9], 1e5)))
    with pytest.warns(ingot.CompileWarning, match="matmul0.*stays in f32"):
        compiled = ingot.compile(g.model(), precision="f16")
    compare(compiled.run(g.feeds), run_onnxruntime(g.model(), g.feeds))


def test_artifact_halves(tmp_path):
    g = Graph()
    g.output(g.MatMul(g.input([1, 1024]), g.weight([1024, 768])))
    wide, tf32, narrow = (
        compile_to(tmp_path / f"{precision}.so", g.model(), "--precision", precision).stat().st_size
        for precision in ("f32", "tf32", "bf16")
    )
    assert tf32 == pytest.approx(wide, rel=0.01)
    assert narrow == pytest.approx(wide / 2, rel=0.05)


@pytest.mark.parametrize("precision", LIMITS)
@pytest.mark.parametrize("target", ["x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64"])
def test_panels_widen_in_registers(tmp_path, target, precision):
    g = Graph()
    g.output(g.MatMul(g.input([48, 256]), g.weight([256, 192])))
    flags = ["--target", target, "--precision", precision, "--emit", "asm"]
    (loops,) = assembly.inner_loops(
        compile_to(tmp_path / "m.s", g.model(), *flags).read_text()
    ).values()
    loop = max(loops, key=lambda loop: len(assembly.multiplies(loop)))
    assert len(assembly.multiplies(loop)) >= 8
    assert [line for line in loop if line.split()[0] in ("callq", "bl")] == []
    if target != "x86-64-v2":
        assert assembly.spills(loop) == []
        assert len(loop) <= 2.25 * len(assembly.multiplies(loop))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86 code")
def test_every_half_widens_without_an_instruction():
    g = Graph()
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    g.output(g.Cast(g.input(x), to=1))
    (got,) = ingot.compile(g.model(), target="x86-64-v2").run(g.feeds)
    np.testing.assert_array_equal(got, x.astype(np.float32))
    np.testing.assert_array_equal(np.signbit(got), np.signbit(x))


def test_a_model_of_halves():
    g = Graph()
    x, w = g.random([1, 6, 9, 9]).astype(np.float16), g.random([20, 6, 3, 3]).astype(np.float16)
    v = g.random([7, 11]).astype(np.float16)
    g.output(g.MatMul(g.Conv(g.input(x), w), v))
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(np.float64), (3, 3), axis=(2, 3))
    image = np.einsum("nchwij,ocij->nohw", windows, w).astype(np.float16)
    compiled = ingot.compile(g.model())
    assert len(kinds(compiled)) == 2
    want = (image.astype(np.float64) @ v).astype(np.float16)
    compare(compiled.run(g.feeds), [want], tolerance=1e-4)


@pytest.mark.parametrize("opt_level", [0, 2])
def test_integers_widen_with_their_sign(tmp_path, opt_level):
    path = tmp_path / "integers.mlir"
    path.write_text("""
        !a = tensor<13x300xi8>
        !b = tensor<300x37xi8>
        !c = tensor<13x37xi32>
        func.func @main(%a: !a {ingot.name = "a"}, %b: !b {ingot.name = "b"})
            -> (!c {ingot.name = "c"}) {
          %c = ingot.matmul %a, %b {accumulator = i32} : (!a, !b) -> !c
          return %c : !c
        }""")
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-128, 128, shape, np.int8) for shape in ([13, 300], [300, 37]))
    got = ingot.compile(path, opt_level=opt_level).run({"a": a, "b": b})
    compare(got, [a.astype(np.int32) @ b.astype(np.int32)])


def test_options(tmp_path):
    model = cnn().model()
    with pytest.raises(ingot.OptionError, match="unknown precision 'f8': expected f32, tf32"):
        ingot.compile(model, precision="f8")
    late = compile_to(tmp_path / "late.mlir", model, "--stop-after", "layout")
    printed = call(ROOT / "build/bin/ingot", "inspect", late, "--dispatch", "--precision", "f16")
    assert "--precision has no effect" in printed.stderr
    assert "ingot.conv narrow" in " ".join(printed.stdout.split())
