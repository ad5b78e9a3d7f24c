"""The CPU's suites and three whole networks, on the GPU with its default schedules.

`--full` checks more of each suite; `--gpu-full-size` gives the networks the benchmark's sizes.
"""

import zlib

import numpy as np
import pytest

import dynamic
import ingot
import networks
import sweep
import test_dynamic
from cases import oracle
from harness import TOLERANCE, compare, relative_error, run_onnxruntime
from random_graph import generate
from test_cases import CASES
from test_sweep import COLUMNS, CONVOLUTIONS, EVERYTHING, WINOGRAD

LIMITS = {"f32": TOLERANCE, "f16": 1e-2}
precisions = pytest.mark.parametrize("precision", LIMITS)

# Options, the cases of one model, and whether the default run checks one such model.
SWEEPS = {
    "f32": ({}, EVERYTHING, True),
    "f16": ({"precision": "f16"}, EVERYTHING, True),
    "nchw": ({"layout": "nchw"}, [*sweep.GROUPED, *sweep.POOLS, sweep.conv_2d], True),
    "nhwc-f16": ({"layout": "nhwc", "precision": "f16"}, EVERYTHING, False),
    "direct": ({"conv": "direct"}, CONVOLUTIONS, False),
    "im2col": ({"conv": "im2col"}, COLUMNS, False),
    "winograd2": ({"conv": "winograd2"}, [sweep.conv_3x3, sweep.nearly_3x3], True),
    "winograd4": ({"conv": "winograd4"}, WINOGRAD, False),
    "winograd4lean": ({"conv": "winograd4lean"}, WINOGRAD, False),
}


def pytest_generate_tests(metafunc):
    full = metafunc.config.getoption("--full")
    if "sample" in metafunc.fixturenames:
        counts = {name: 4 if full else int(usual) for name, (*_, usual) in SWEEPS.items()}
        samples = [(name, i) for name, count in counts.items() for i in range(count)]
        metafunc.parametrize(("name", "sample"), samples)
    if "seed" in metafunc.fixturenames:
        first, count = map(metafunc.config.getoption, ("--first-graph", "--graphs"))
        metafunc.parametrize("seed", range(first, first + (count or (150 if full else 12))))


def compile_for(gpu, model, **options):
    compiled = ingot.compile(model, target=gpu.target, **options)
    assert [kernel["name"] for kernel in compiled.report["kernels"] if kernel["fallback"]] == []
    return compiled


def test_sweep(gpu, name, sample):
    options, kinds, _ = SWEEPS[name]
    g, cases = sweep.build([zlib.crc32(name.encode()), sample], kinds)
    got = compile_for(gpu, g.model(), **options).run(g.feeds)
    want = [case.want.astype(np.float32) for case in cases]
    compare(got, want, cases, LIMITS[options.get("precision", "f32")])


@precisions
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(gpu, path, precision):
    model, feeds = oracle.load(path)
    got, want = compile_for(gpu, model, precision=precision).run(feeds), oracle.expected(path)
    names = [output.name for output in model.graph.output]
    if precision == "f16":
        compare(got, want, names, LIMITS[precision])
        return
    for name, a, b in zip(names, got, want, strict=True):
        assert oracle.same([a], [b]), f"{name} is\n{a!r}\nexpected\n{b!r}"


def test_random_graph(gpu, seed):
    g = generate(seed, dynamic=seed % 3 == 0)
    model = g.model()
    compiled = compile_for(gpu, model, layout="nhwc" if seed % 2 else None)
    for feeds in map(g.feeds_in, range(g.runs)):
        compare(compiled.run(feeds), run_onnxruntime(model, feeds), g.outputs)


# Tests of test_dynamic, their arguments, and whether the default run has them.
DYNAMIC = [
    ("small_resnet", [2], True),
    ("depthwise", [2], True),
    ("pools", [2], True),
    ("reductions", [2], True),
    ("moving_data", [2], True),
    ("sum_of_nothing_is_zero", [2], True),
    ("gpt_with_a_cache", ["dynamo", 2], True),
    ("bert", ["torchscript", 2], False),
    ("convolution", [{}], False),
    ("convolution", [{"layout": "nchw"}], False),
    ("convolution", [{"conv": "winograd2"}], False),
    ("other_windows", [2], False),
    ("matmul_with_dynamic_rows", [2], False),
    ("matmul_with_dynamic_columns_and_depth", [2], False),
    ("idioms_on_sequences", [2], False),
    ("idioms_on_images", [2], False),
]


@pytest.mark.parametrize(("model", "arguments", "usual"), DYNAMIC, ids=[x[0] for x in DYNAMIC])
def test_dynamic_shapes(gpu, full, monkeypatch, model, arguments, usual):
    if not (usual or full):
        pytest.skip("runs with --full")

    def check_shapes(g, shapes, **options):
        return dynamic.check_shapes(g, shapes if full else shapes[:5], target=gpu.target, **options)

    monkeypatch.setattr(test_dynamic, "check_shapes", check_shapes)
    getattr(test_dynamic, f"test_{model}")(*arguments)


NETWORKS = {
    "resnet18": (networks.resnet18, [33], [224]),
    "mobilenet_v2": (networks.mobilenet_v2, [48], [224]),
    "minilm": (networks.minilm, [9, 500], [128]),
}


@precisions
@pytest.mark.parametrize("network", NETWORKS)
def test_network(gpu, gpu_full_size, network, precision):
    build, small, whole = NETWORKS[network]
    g = build(*(whole if gpu_full_size else small))
    model = g.model()
    want = run_onnxruntime(model, g.feeds)
    # An output that hardly follows the input would check nothing.
    other = run_onnxruntime(model, g.feeds | {"x0": g.feeds["x0"][..., ::-1].copy()})
    assert relative_error(other[0], want[0]) > 2 * LIMITS["f16"]

    got = compile_for(gpu, model, precision=precision).run(g.feeds)
    compare(got, want, g.outputs, LIMITS[precision])
