"""The reference path on a GPU, which is the oracle of its schedules.

`--gpu-operators` runs test_conformance.py and test_operators.py there too.
"""

import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto

import ingot
from cases import oracle
from conformance import all_cases, run_case
from dynamic import DynamicGraph, check_shapes, cycle
from gpu import BUILD, ptxas
from harness import Graph, check, compare

CASES = sorted(Path(oracle.__file__).parent.glob("*.onnxtxt"))

# One of each way to reach memory, and of each kind of arithmetic.
NODES = [
    "argmax_keepdims_random_select_last_index",
    "cast_DOUBLE_to_FLOAT16",
    "cumsum_2d_axis_1",
    "gather_elements_negative_indices",
    "mod_mixed_sign_float32",
    "pow_types_int64_int64",
    "reduce_max_bool_inputs",
    "reflect_pad",
    "sin",
    "xor_bcast4v4d",
]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, gpu):
    model, feeds = oracle.load(path)
    got = ingot.compile(model, opt_level=0, target=gpu.target).run(feeds)
    for output, a, b in zip(model.graph.output, got, oracle.expected(path), strict=True):
        assert oracle.same([a], [b]), f"{output.name} is\n{a!r}\nexpected\n{b!r}"


@pytest.mark.parametrize("node", NODES)
def test_node(node, gpu):
    case = all_cases()[f"node/{node}"]
    assert not run_case(case, "CUDA", opt_level=0, target=gpu.target)["refusal"]


def test_dynamic_extents(gpu):
    g = DynamicGraph()
    x = g.input(["batch", 3, "width"])
    y = g.Conv(g.Pad(x, [0, 0, 2, 0, 0, 1]), g.weight([4, 3, 3]), pads=[1, 1])
    g.output(g.Softmax(g.Concat(y, y, axis=2)), g.ReduceSum(x, keepdims=0))
    check_shapes(g, cycle(batch=[1, 3, 2], width=[1, 7, 90]), opt_level=0, target=gpu.target)


def test_an_empty_run_launches_nothing(gpu):
    g = DynamicGraph()
    g.output(g.Relu(g.input(["batch", 3])))
    compiled = ingot.compile(g.model(), opt_level=0, target=gpu.target)
    with gpu.launches() as launches:
        assert compiled.run(g.feeds_at(batch=0))[0].shape == (0, 3)
    assert launches == []


@pytest.mark.parametrize("opt_level", [0, 2])
def test_an_index_is_checked_before_it_is_narrowed(opt_level, gpu):
    g = Graph()
    indices = g.input(np.int64([1, -4]))
    g.output(g.Gather(g.input([4, 8]), indices))
    compiled = check(g.model(), g.feeds, opt_level=opt_level, target=gpu.target)
    with pytest.raises(ingot.RunError, match=r"gather0.*outside \[-4, 3\]"):
        compiled.run(g.feeds | {indices: np.int64([1, 2**32 + 1])})
    compare(compiled.run(g.feeds), [g.feeds["x1"][[1, -4]]])


def test_winograd_reads_its_tables(gpu):
    g = Graph()
    g.output(g.Conv(g.input([1, 2, 6, 6]), g.weight([3, 2, 3, 3])))
    compiled = check(g.model(), g.feeds, target=gpu.target, conv="winograd2", exclude_keys=["cuda"])
    kernels = compiled.report["kernels"]
    assert any(kernel["fallback"] and "winograd" in kernel["algorithm"] for kernel in kernels)


def test_the_report_counts_launches(gpu):
    g = Graph()
    g.output(g.Softmax(g.MatMul(g.input([5, 7]), g.weight([7, 3]))))
    compiled = ingot.compile(g.model(), opt_level=0, target=gpu.target)
    with gpu.launches() as launches:
        compiled.run(g.feeds)
    assert compiled.report["launches"] == len(launches) > len(compiled.report["kernels"])


@pytest.mark.parametrize(("m", "k", "is_split"), [(512, 64, False), (64, 4096, True)])
def test_the_report_counts_what_tensor_cores_do(m, k, is_split, gpu):
    g = Graph()
    g.output(g.Relu(g.MatMul(g.input([m, k]), g.weight([k, 64]))))
    report = ingot.compile(g.model(), target=gpu.target, precision="f16").report
    assert ("rfactor" in str(report["kernels"])) == is_split
    assert report["tensor_core_flops"] == 2 * m * k * 64


def every_type():
    """A graph that computes in each type of element, and what it must give."""
    g = Graph()
    want = []
    for dtype in [np.float16, ml_dtypes.bfloat16, np.float64, np.int8, np.uint16, np.int64]:
        a, b = (g.rng.integers(1, 11, 37).astype(dtype) for _ in range(2))
        x, y = g.input(a), g.input(b)
        z = g.Where(g.Less(x, y), g.Add(g.Mul(x, y), y), g.Max(g.Div(x, y), y))
        g.output(g.Cast(z, to=TensorProto.FLOAT), g.Less(x, y))
        want += [
            np.where(a < b, a * b + b, np.maximum((a / b).astype(dtype), b)).astype("f"),
            a < b,
        ]
    return g, want


@pytest.mark.parametrize("target", ["cuda:sm_75", "cuda:sm_80", "cuda:sm_90"])
@pytest.mark.parametrize("opt_level", [0, 2])
def test_every_type(target, opt_level, gpu):
    if not gpu.can_run(target):
        pytest.skip(f"the GPU is older than {target}")
    g, want = every_type()
    compare(ingot.compile(g.model(), opt_level=opt_level, target=target).run(g.feeds), want)


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90"])
def test_every_type_assembles(architecture, tmp_path):
    assembler = ptxas()
    (tmp_path / "m.onnx").write_bytes(every_type()[0].model().SerializeToString())
    flags = ["-O0", "--target", f"cuda:{architecture}", "--emit", "ptx"]
    subprocess.run([BUILD / "bin" / "ingot", "compile", "m.onnx", *flags], cwd=tmp_path, check=True)
    subprocess.run([assembler, f"-arch={architecture}", "m.ptx"], cwd=tmp_path, check=True)


def test_the_commands_take_a_gpu(gpu, tmp_path):
    def command(*arguments):
        program = [BUILD / "bin" / "ingot", *arguments]
        done = subprocess.run(
            program, cwd=tmp_path, env=gpu.environment, capture_output=True, text=True
        )
        assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
        return done.stdout

    g = Graph()
    g.output(g.Relu(g.input([5, 8])))
    (tmp_path / "m.onnx").write_bytes(g.model().SerializeToString())
    np.save(tmp_path / "x.npy", g.feeds["x0"])
    model = ["m.onnx", "--target", gpu.target]

    assert "0 dropped as wrong" in command("tune", *model, "--budget", "1")
    assert f"target {gpu.target}\n" in (tmp_path / "m.schedules").read_text()
    command("compile", *model, "--schedules", "m.schedules")
    assert f"this machine runs {gpu.target}" in command("inspect", "m.so")
    assert "relu0" in command("bench", *model, "--runs", "1", "--profile")
    command("run", "m.so", "--input", "x.npy", "--output-dir", "out")
    compare([np.load(tmp_path / "out" / "relu0.npy")], [np.maximum(g.feeds["x0"], 0)])
