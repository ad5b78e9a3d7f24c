"""The `ingot` program, as a user meets it."""

import json
import os
import re
import resource
import signal
import subprocess

import numpy as np
import onnx
import pytest

from harness import ROOT, Graph, compare, run_onnxruntime

BIN = ROOT / "build" / "bin"
STAGES = [
    *["simplify", "precision", "layout", "conv", "fuse", "linalg", "bufferize"],
    *["dispatch", "schedule", "pack", "loops", "memory", "llvm"],
]


def ingot(*arguments, status=0, program="ingot", **options):
    """Returns what the program printed: its results if it succeeds, or else its errors."""
    done = subprocess.run([BIN / program, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def save(graph):
    onnx.save(graph.model(), "m.onnx")
    for name, array in graph.feeds.items():
        np.save(name, array)
    return graph


def run(path, graph, *options, without=()):
    inputs = [f"--input={name}={name}.npy" for name in graph.feeds if name not in without]
    ingot("run", path, *inputs, "--output-dir", "out", *options)
    return [np.load(f"out/{name}.npy") for name in graph.outputs]


def expected(graph):
    return run_onnxruntime(graph.model(), graph.feeds)


def report(*options):
    return json.loads(ingot("compile", "m.onnx", "--report", "-", *options))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cnn():
    g = Graph(seed=1)
    x = g.Conv(g.input([1, 3, 15, 13]), g.weight([16, 3, 3, 3], 0.3), pads=[1, 1, 1, 1])
    variance = g.constant(np.abs(g.random([16])) + 0.5)
    x = g.Relu(g.BatchNormalization(x, g.weight([16]), g.weight([16]), g.weight([16]), variance))
    x = g.Add(x, g.Conv(x, g.weight([16, 16, 3, 3], 0.1), g.weight([16]), pads=[1, 1, 1, 1]))
    pooled = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    scores = g.Gemm(g.Flatten(pooled), g.weight([10, 16 * 7 * 6], 0.1), g.weight([10]), transB=1)
    g.output(scores, pooled)
    return save(g)


@pytest.fixture
def product():
    g = Graph()
    g.output(g.MatMul(g.input([5, 7]), g.weight([7, 11])))
    return save(g)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_model_and_its_artifact_run_alike(cnn, level):
    ingot("compile", "m.onnx", level)
    got = run("m.so", cnn)
    compare(got, expected(cnn))
    compare(run("m.onnx", cnn, level, "--threads", "1"), got, tolerance=0)


@pytest.mark.parametrize(
    ("flag", "option"),
    [("-O2", ""), ("-O0", "=opt-level=0"), ("--conv=winograd", "=conv=winograd")],
)
def test_stages_as_separate_processes_equal_one_compile(cnn, folder, flag, option):
    whole = report(flag, "-o", "whole.so")
    ingot("compile", "m.onnx", "--stop-after", "import", "-o", "import.mlir")
    assert "dialect_resources" in (folder / "import.mlir").read_text()
    for before, stage in zip(["import", *STAGES], STAGES, strict=False):
        arguments = [f"{before}.mlir", f"--ingot-{stage}{option}", "-o", f"{stage}.mlir"]
        ingot(*arguments, "--mlir-print-debuginfo", program="ingot-opt")
    parts = json.loads(ingot("compile", "llvm.mlir", "-o", "parts.so", "--report", "-"))
    # The details are read on the way, so only a compile that passes the stages has them.
    assert parts.pop("details")["first_stage"] == "llvm"
    assert whole.pop("details")["first_stage"] == "import"
    assert parts == whole
    got = run("parts.so", cnn)
    compare(got, run("whole.so", cnn), tolerance=0)
    compare(got, expected(cnn))


@pytest.mark.parametrize("stage", ["import", *STAGES])
def test_a_compile_carries_on_from_any_stage(cnn, stage):
    ingot("compile", "m.onnx", "--stop-after", stage)
    compare(run("m.mlir", cnn), expected(cnn))


def test_the_artifact_does_not_depend_on_the_cores(cnn, folder):
    ingot("compile", "m.onnx")
    first = (folder / "m.so").read_bytes()
    one_core = {min(os.sched_getaffinity(0))}
    ingot("compile", "m.onnx", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert (folder / "m.so").read_bytes() == first


def test_outputs_are_named_after_the_model(product, folder):
    before = set(os.listdir())
    for kind in ["shared", "exe", "mlir", "llvm", "asm"]:
        ingot("compile", "m.onnx", "--emit", kind)
    assert set(os.listdir()) - before == {"m.so", "m.h", "m", "m.mlir", "m.ll", "m.s"}
    assert ingot("compile", "m.onnx", "--emit", "asm", "-o", "-") == (folder / "m.s").read_text()
    assert "m_create" in (folder / "m.h").read_text()
    ingot("compile", "m.onnx", "--name", "digits")
    assert "digits_create" in (folder / "m.h").read_text()


def test_awkward_paths(product, folder):
    place = folder / "100% 'naïve' \"dir\""
    place.mkdir()
    os.rename("m.onnx", "-m.onnx")
    ingot("compile", "-o", place / "3d net.so", "--report", place / "r.json", "--", "-m.onnx")
    assert set(os.listdir(place)) == {"3d net.so", "3d net.h", "r.json"}
    compare(run(place / "3d net.so", product), expected(product))


def test_text_goes_through_a_link(product, folder):
    (folder / "real.s").write_text("old")
    (folder / "link.s").symlink_to("real.s")
    ingot("compile", "m.onnx", "--emit", "asm", "-o", "link.s")
    assert (folder / "link.s").is_symlink()
    assert "ingot_entry" in (folder / "real.s").read_text()


@pytest.mark.parametrize(
    ("data", "options"),
    [("w.data", ["-o", "./w.data"]), ("w.data", ["--report", "w.data"]), ("m.h", [])],
)
def test_external_data_is_not_overwritten(folder, data, options):
    g = Graph()
    g.output(g.MatMul(g.input([2, 32]), g.weight([32, 32])))
    onnx.save(g.model(), "m.onnx", save_as_external_data=True, location=data)
    before = (folder / data).read_bytes()
    assert f"{data}: it is an input" in ingot("compile", "m.onnx", *options, status=1)
    assert (folder / data).read_bytes() == before


def test_run_does_not_overwrite_a_bound_file(folder):
    g = Graph()
    g.output(g.Neg(g.input([4])))
    save(g)
    path = folder / f"{g.outputs[0]}.npy"
    np.save(path, g.feeds["x0"])
    flags = [f"--bind=x0={path.name}", "--output-dir", "."]
    assert "it is an input" in ingot("run", "m.onnx", *flags, status=1)
    assert np.array_equal(np.load(path), g.feeds["x0"])


def test_a_bound_name_and_its_file_may_hold_equals_signs(folder):
    g = Graph()
    g.output(g.Neg(g.input([4])))
    model = g.model()
    model.graph.input[0].name = model.graph.node[0].input[0] = "a=b"
    onnx.save(model, "m.onnx")
    np.save("c=d.npy", g.feeds["x0"])
    ingot("run", "m.onnx", "--bind=a=b=c=d.npy", "--output-dir", "out")
    assert np.array_equal(np.load(f"out/{g.outputs[0]}.npy"), -g.feeds["x0"])


def test_a_library_that_cannot_load_is_refused_under_the_models_name(folder):
    g = Graph()
    g.output(g.Neg(g.input([4])))
    save(g)
    other = "x86-64-v2" if os.uname().machine == "aarch64" else "aarch64"
    assert "error: m.onnx: compiled for" in ingot("verify", "m.onnx", "--target", other, status=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "./m.onnx"], "./m.onnx: it is an input, and would be overwritten"),
        (["-o", "link.so"], "link.so: it is an input"),
        (["--report", "m.onnx"], "m.onnx: it is an input"),
        (["--report", "m.h"], "m.h: two outputs would be written to this file"),
        (["-o", "absent/m.so"], "cannot write absent/m.so: No such file or directory"),
        (["--report", "absent/r.json"], "cannot write absent/r.json: No such file or directory"),
        (["-o", "."], "cannot write .: Is a directory"),
    ],
)
def test_output_paths_are_checked_before_the_model_is_read(folder, options, message):
    (folder / "m.onnx").write_text("not read")
    (folder / "link.so").symlink_to("m.onnx")
    assert ingot("compile", "m.onnx", *options, status=1).startswith(f"error: {message}")
    assert set(os.listdir()) == {"m.onnx", "link.so"}
    assert (folder / "m.onnx").read_text() == "not read"


@pytest.mark.parametrize("kind", ["shared", "mlir"])
def test_a_failed_write_leaves_the_earlier_output(cnn, folder, kind):
    def limit_file_size():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))

    (folder / "old").write_text("earlier")
    before = set(os.listdir())
    arguments = ["compile", "m.onnx", "--emit", kind, "-o", "old"]
    assert "File too large" in ingot(*arguments, status=1, preexec_fn=limit_file_size)
    assert (folder / "old").read_text() == "earlier"
    assert set(os.listdir()) == before


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["compile"],
        ["compile", "a.onnx", "b.onnx"],
        ["compile", "m.onnx", "-O3"],
        ["compile", "m.onnx", "--dim", "batch=-1"],
        ["compile", "m.onnx", "--target", "z80"],
        ["compile", "m.onnx", "--emit", "exe", "--stop-after", "fuse"],
        ["compile", "m.onnx", "--name", "my-model"],
        ["compile", "m.onnx", "--include-key", "gpu"],
        ["bench", "m.onnx", "--runs", "0"],
        ["bench", "m.onnx", "--profile=yes"],
        ["run", "m.onnx", "--threads"],
    ],
    ids=" ".join,
)
def test_wrong_usage(arguments):
    assert "--help" in ingot(*arguments, status=2)


@pytest.mark.parametrize("command", ["compile", "run", "bench", "inspect"])
def test_a_refusal_is_one_line_that_names_the_file(folder, command):
    (folder / "empty.onnx").touch()
    assert re.fullmatch(r"error: empty.onnx: .*empty.*\n", ingot(command, "empty.onnx", status=1))
    assert re.fullmatch(r"error: gone.so: .*No such file.*\n", ingot(command, "gone.so", status=1))


def test_an_artifact_is_not_compiled_again(product):
    ingot("compile", "m.onnx")
    assert "native code already" in ingot("compile", "m.so", "-o", "again.so", status=1)
    assert "-O0 applies while compiling" in ingot("bench", "m.so", "-O0", status=2)


def test_dim_and_shape_fix_the_inputs():
    g = Graph()
    g.output(g.Relu(g.input([1, 4])))
    model = g.model()
    name = "a:0/b,c=d"
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    for value in (model.graph.input[0], model.graph.output[0]):
        value.type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, "m.onnx")
    assert report("--dim", "batch=3")["outputs"][0]["shape"] == [3, 4]
    assert report("--shape", f"{name}=0x4")["inputs"] == [
        {"name": name, "type": "float32", "shape": [0, 4]}
    ]


def test_bind_makes_an_input_a_constant():
    g = Graph()
    x, shape = g.input([4, 60]), g.input(np.array([2, -1]))
    pixels = g.input(g.rng.integers(0, 256, [120]).astype(np.uint8))
    g.output(g.Add(g.Reshape(x, shape), g.Cast(pixels, to=onnx.TensorProto.FLOAT)))
    save(g)
    bindings = [f"--bind={name}={name}.npy" for name in (shape, pixels)]
    compare(run("m.onnx", g, *bindings, without=[shape, pixels]), expected(g))
    assert "gone.npy" in ingot("compile", "m.onnx", "--bind", f"{shape}=gone.npy", status=1)


def test_a_constant_that_cannot_be_folded_names_its_node():
    g = Graph()
    rows = g.Gather(g.weight([100, 3]), np.arange(1, 101))
    g.output(g.Add(g.input([100, 3]), rows))
    save(g)
    message = ingot("compile", "m.onnx", status=1)
    assert re.fullmatch(f"error: m.onnx: .*{rows}.*\n", message)


def test_the_report_describes_each_kernel(product):
    got = report()
    [kernel] = got["kernels"]
    assert (kernel["kind"], kernel["nodes"]) == ("matmul", product.outputs)
    assert kernel["flops"] == got["flops"] == 2 * 5 * 7 * 11
    assert kernel["schedule"] and not kernel["fallback"]
    assert got["weight_bytes"] >= 4 * 7 * 11
    assert got["arena_bytes"] == got["peak_live_bytes"] == got["fallbacks"] == 0

    got = report("--exclude-key", "cpu")
    assert (got["kernels"][0]["entry"], got["fallbacks"]) == ("affine", 1)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_report_counts_kernels_that_only_move_data(level):
    g = Graph()
    g.output(g.Transpose(g.input([4, 4]), perm=[1, 0]))
    g.output(g.Pad(g.input([3, 5]), [1, 0, 0, 2]), g.Pad(g.input([6]), [2, 2], mode="reflect"))
    g.output(g.Neg(g.input(np.arange(6))), g.Relu(g.input([7])))
    save(g)
    got = report(level)
    assert (got["transposes"], got["copies"], len(got["kernels"])) == (1, 2, 5)


def test_run_prints_the_first_values():
    g = Graph()
    g.output(g.Neg(g.input(np.arange(12))), g.Relu(g.input(np.float32([-1, 0.25]))))
    g.output(g.Identity(g.input(np.array(200, np.uint8))))
    save(g)
    assert ingot("run", "m.onnx", *(f"--input={x}={x}.npy" for x in g.feeds)).splitlines() == [
        "neg0: int64[12] = [0, -1, -2, -3, -4, -5, -6, -7, -8, -9, ...]",
        "relu1: float32[2] = [0, 0.25]",
        "identity2: uint8[] = [200]",
    ]
    assert "x2" in ingot("run", "m.onnx", "--input=x0=x0.npy", "--input=x1=x1.npy", status=1)


def test_bench_profiles_each_kernel(cnn):
    kernels = report()["kernels"]
    lines = ingot("bench", "m.onnx", "--profile", "--runs=5", "--threads=1").splitlines()
    rows, summary = lines[1 : lines.index("")], lines[-1]
    assert re.fullmatch(r"median [\d.]+ ms, min .* \(5 runs, 1 thread\)", summary)
    for row, kernel in zip(rows, kernels, strict=True):
        assert kernel["name"] in row and kernel["problem"] in row
    assert sum(float(row.split()[2]) for row in rows) == pytest.approx(100, abs=1)

    assert "--include-key profile" in ingot("bench", "m.so", "--profile", status=1)
    ingot("compile", "m.onnx", "--include-key", "profile")
    assert len(ingot("bench", "m.so", "--profile", "--runs=1").splitlines()) == len(lines)


def test_inspect(product):
    ingot("compile", "m.onnx")
    for path in ["m.onnx", "m.so"]:
        assert "inputs:\n  x0  float32[5, 7]\noutputs:" in ingot("inspect", path)
    assert "unsupported" not in ingot("inspect", "m.onnx")

    model = product.model()
    model.graph.node[0].domain = "com.acme"
    model.opset_import.add(domain="com.acme", version=1)
    onnx.save(model, "m.onnx")
    assert ingot("inspect", "m.onnx").endswith("unsupported:\n  com.acme::MatMul  matmul0\n")
