"""`ingot bench --profile`, its report and its trace."""

import json
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import pytest

from artifacts import call, compile_to, small_cnn
from harness import ROOT, Graph
from terminal import Terminal

INGOT = ROOT / "build/bin/ingot"
LOOP = """<ir_version: 9, opset_import: ["" : 20]>
g (int64 n, float[4,8] x, float[8,8] w) => (float[4,8] y) {
  y = Loop(n, "", x) <body = b (int64 i, bool go, float[4,8] h) => (on, next) {
    on = Identity(go)  next = MatMul(h, w) }> }"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bench(*arguments, **options):
    return call(INGOT, "bench", "--runs=3", *arguments, **options)


def save(g):
    onnx.save(g.model(), "m.onnx")


def input_flags(**arrays):
    for name, array in arrays.items():
        np.save(name, array)
    return [f"--input={name}={name}.npy" for name in arrays]


def kernel_rows(text):
    return text.partition("\n\n")[0].splitlines()[1:]


def slices(trace, category):
    return [event for event in trace["traceEvents"] if event.get("cat") == category]


def extent(event):
    """In nanoseconds."""
    begin = round(1000 * event["ts"])
    return begin, begin + round(1000 * event["dur"])


def is_within(inner, outer):
    return extent(outer)[0] <= extent(inner)[0] <= extent(inner)[1] <= extent(outer)[1]


def check_nesting(trace):
    runs, calls = slices(trace, "run"), slices(trace, "kernel")
    assert all(extent(a)[1] <= extent(b)[0] for a, b in pairwise(calls))
    assert all(any(is_within(kernel, run) for run in runs) for kernel in calls)


def test_the_table_and_the_report_agree():
    save(small_cnn())
    text = bench("m.onnx", "--conv=winograd2", "--threads=1", "--report=r.json").stdout
    report = json.loads(Path("r.json").read_text())
    profile = report["profile"]
    assert (profile["runs"], profile["runs_on"]) == (3, "1 thread")
    assert f"ceiling {profile['ceiling_gflops']:.1f} GFLOP/s" in text
    assert f"median {1e3 * profile['seconds']:.3f} ms" in text
    assert "* Winograd" in text
    rows = kernel_rows(text)
    last_digit = 1e-5 if sum(each["seconds"] for each in profile["kernels"]) < 1e-3 else 1e-3
    for row, kernel, taken in zip(rows, report["kernels"], profile["kernels"], strict=True):
        _, milliseconds, _, gflops, share, bandwidth, name, *_ = row.split()
        assert (name, taken["calls"]) == (kernel["name"], 1)
        assert kernel["problem"] in row and row.endswith(", ".join(kernel["nodes"]))
        assert float(milliseconds) == pytest.approx(1e3 * taken["seconds"], abs=last_digit)
        assert float(bandwidth) == pytest.approx(kernel["bytes"] / taken["seconds"] / 1e9, abs=0.1)
        if kernel["flops"]:
            assert taken["gflops"] == pytest.approx(kernel["flops"] / taken["seconds"] / 1e9)
            assert taken["ceiling_share"] == taken["gflops"] / profile["ceiling_gflops"]
            assert float(gflops) == pytest.approx(taken["gflops"], abs=0.1)
            assert float(share.strip("*%")) == pytest.approx(100 * taken["ceiling_share"], abs=1)
            assert share.startswith("*") == kernel["algorithm"].startswith("winograd")
    *kinds, whole = (row.split() for row in kernel_rows(text.partition("by kind:\n")[2]))
    assert sum(int(row[0]) for row in kinds) == int(whole[0]) == len(rows)
    assert sum(float(row[2]) for row in kinds) == pytest.approx(100, abs=1)


def test_bytes_and_the_kernels_that_have_no_share():
    g = Graph()
    g.output(g.MatMulInteger(g.input(np.ones((8, 64), np.uint8)), np.ones((64, 32), np.int8)))
    g.output(g.Gather(g.weight([1000, 16]), g.input(np.array([1, 2]))))
    g.output(g.Add(g.input([5, 7]), g.input([7])))
    save(g)
    report = json.loads(bench("m.onnx", "--report=-").stdout)
    pairs = list(zip(report["kernels"], report["profile"]["kernels"], strict=True))
    product, rows, total = (
        max((p for p in pairs if name in p[0]["nodes"]), key=lambda pair: pair[0]["flops"])
        for name in g.outputs
    )
    assert product[1]["gflops"] > 0 and product[1]["ceiling_share"] is None
    assert rows[0]["bytes"] == 2 * 8 + 2 * (2 * 16 * 4)
    assert total[0]["bytes"] == 4 * (35 + 7 + 35) and total[1]["ceiling_share"] > 0


def test_a_little_integer_work_leaves_the_total_its_share():
    g = Graph()
    g.output(g.MatMul(g.input([16, 32]), g.weight([32, 32])), g.Neg(g.input(np.arange(4))))
    save(g)
    text = bench("m.onnx", "--profile").stdout
    assert sorted(row.split()[4] == "-" for row in kernel_rows(text)) == [False, True]
    assert kernel_rows(text.partition("by kind:\n")[2])[-1].split()[4].endswith("%")


def test_a_kernel_has_rates_at_any_size_that_it_does_not_depend_on():
    g = Graph()
    g.output(g.MatMul(g.input([3, 8]), g.weight([8, 8])), g.Exp(g.input([9])))
    g.declared["x0"] = ["batch", 8]
    save(g)
    report = json.loads(bench("m.onnx", "--report=-", *input_flags(**g.feeds)).stdout)
    pairs = zip(report["kernels"], report["profile"]["kernels"], strict=True)
    assert {k["nodes"][0]: (k["symbols"], bool(taken["gflops"])) for k, taken in pairs} == {
        "matmul0": (["batch"], False),
        "exp1": ([], True),
    }


def test_a_terminal_gets_lines_that_fit():
    g = Graph()
    x = g.input([4, 16])
    for _ in range(12):
        x = g.Tanh(g.MatMul(x, g.weight([16, 16])))
    for node in g.nodes:
        node.name = "/très" * 30 + "\x1b\n/" + node.name
    g.output(x)
    save(g)
    with Terminal(INGOT, "bench", "m.onnx", "--profile", "--runs=1", "--quiet") as terminal:
        lines = terminal.finish()
    assert max(map(len, lines)) <= 100 and b"\x1b" not in terminal.received
    assert re.search(r"  \.\.\..*/matmul0 \+1$", lines[1])
    slowest = [float(row.split()[1]) for row in lines[lines.index("slowest:") + 2 :][:5]]
    assert slowest == sorted((float(row.split()[1]) for row in lines[1:13]), reverse=True)[:5]


def test_the_trace_of_an_artifact(tmp_path):
    model = small_cnn().model()
    model.graph.node[0].name = 'a "b"\\\n@@'
    Path("m.onnx").write_bytes(model.SerializeToString().replace(b"@@", b"\xff\xfe"))
    call(INGOT, "compile", "m.onnx", "--include-key=profile", "--report=r.json")
    kernels = json.loads(Path("r.json").read_text())["kernels"]
    assert "ceiling" in bench("m.so", "--threads=2", "--trace=t.json").stdout
    trace = json.loads(Path("t.json").read_text())

    check_nesting(trace)
    calls = slices(trace, "kernel")
    assert len(slices(trace, "run")) == 3
    for event, kernel in zip(calls, 3 * kernels, strict=True):
        args = event["args"]
        assert (event["name"], args["algorithm"]) == (kernel["name"], kernel["algorithm"])
        assert args["nodes"] == ", ".join(kernel["nodes"])
        assert args.get("gflops", 0) == pytest.approx(kernel["flops"] / event["dur"] / 1e3)
    assert any('a "b"\\' in event["args"]["nodes"] for event in calls)

    tracks = {
        e["tid"]: e["args"]["name"] for e in trace["traceEvents"] if e["name"] == "thread_name"
    }
    parts = slices(trace, "tasks")
    assert parts and {tracks[part["tid"]] for part in parts} <= {"caller", "worker 1"}
    for part in parts:
        assert any(is_within(part, kernel) and part["name"] == kernel["name"] for kernel in calls)


def test_a_loop_counts_each_call_and_its_trace_is_bounded():
    Path("m.onnxtxt").write_text(LOOP)
    arrays = {"x": np.ones((4, 8), np.float32), "w": np.eye(8, dtype=np.float32)}
    flags = input_flags(n=np.array(7), **arrays)
    text = bench("m.onnxtxt", *flags, "--report=r.json", "--trace=t.json").stdout
    report, trace = (json.loads(Path(name).read_text()) for name in ("r.json", "t.json"))
    taken = report["profile"]["kernels"]
    product = taken[[kernel["kind"] for kernel in report["kernels"]].index("matmul")]
    assert product["calls"] == 7 and "calls" in text.splitlines()[0]
    assert product["gflops"] == pytest.approx(7 * 2 * 4 * 8 * 8 / product["seconds"] / 1e9)
    calls = Counter(event["args"]["index"] for event in slices(trace, "kernel"))
    assert [calls[index] for index in range(len(taken))] == [3 * k["calls"] for k in taken]

    done = bench("m.onnxtxt", *input_flags(n=np.array(150_000), **arrays), "--trace=-")
    assert "only the first 100000 of a run's" in done.stderr
    assert done.stdout.count('"ph":"X"') == 1 + 100_000


def test_a_gpu_has_a_trace_and_no_ceiling(gpu, tmp_path):
    g = Graph()
    g.output(g.Softmax(g.MatMul(g.input([4, 8]), g.weight([8, 8]))), g.Exp(g.input([5])))
    flags = ["--target", gpu.target, "--include-key=profile"]
    library = compile_to(tmp_path / "m.so", g.model(), *flags)
    text = bench(library, "--trace=t.json", "--device=0", env=gpu.environment).stdout
    assert {row.split()[4] for row in kernel_rows(text)} == {"-"}
    trace = json.loads(Path("t.json").read_text())
    check_nesting(trace)
    assert len(slices(trace, "kernel")) == 3 * len(kernel_rows(text))
    assert trace["otherData"]["ceiling_gflops"] is None
    for command in (["bench"], ["run", *input_flags(**g.feeds)]):
        done = call(INGOT, *command, library, "--device=99", env=gpu.environment, status=1)
        assert "device is 99" in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--trace=m.onnx"], "m.onnx: it is an input"),
        (["--input=x=x.npy", "--report=x.npy"], "x.npy: it is an input"),
        (["--trace=a.json", "--report=a.json"], "two outputs would be written"),
        (["--trace=absent/t.json"], "cannot write absent/t.json"),
        (["--trace=-", "--report=-"], "cannot both write to standard output"),
    ],
)
def test_paths_are_checked_before_the_model_is_read(flags, message):
    for name in ("m.onnx", "x.npy"):
        Path(name).write_text("not read")
    assert message in bench("m.onnx", *flags, status=1).stderr
    assert {path.read_text() for path in Path().iterdir()} == {"not read"}


def test_what_an_artifact_cannot_give(tmp_path):
    library = compile_to(tmp_path / "m.so", small_cnn().model(), "-O0")
    assert "compiled already" in bench(library, "--report=r.json", status=2).stderr
    assert "--include-key profile" in bench(library, "--trace=t.json", status=1).stderr
    assert not Path("t.json").exists()
