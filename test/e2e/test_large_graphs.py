"""Long and wide graphs compile on a small stack, and run right."""

import re

import numpy as np
import pytest

import ingot
from artifacts import call, compile_to
from bench.large_graphs import FAMILIES, build
from capped import INGOT
from harness import Graph, check, compare, run_onnxruntime

# Of every thread. It leaves a recursion over the longest chains under 90 bytes for each node.
STACK_BYTES = 256 << 10
LONGEST = dict.fromkeys(["elementwise", "affine", "reversed_order", "constants", "views"], 3000)


@pytest.mark.parametrize("family", FAMILIES)
def test_family(tmp_path, family, full):
    graph = build(family, 20000 if full else LONGEST.get(family, 600))
    model = graph.model()
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    command = [INGOT, "compile", "model.onnx", "--report", "report.html"]
    call("prlimit", f"--stack={STACK_BYTES}", *command, "-o", "model.so", cwd=tmp_path)
    got = ingot.load(tmp_path / "model.so").run(graph.feeds)
    compare(got, run_onnxruntime(model, graph.feeds))


@pytest.mark.parametrize("family", ["many_tensors", "long_skips"])
def test_no_block_grows_with_the_model(tmp_path, family):
    """LLVM would take quadratic time over it."""
    code = compile_to(tmp_path / "model.ll", build(family, 1500).model(), "--emit", "llvm")
    functions = re.findall(
        r"^define .*?@\"?ingot_(?:entry|plan).*?^}", code.read_text(), re.M | re.S
    )
    assert len(functions) > 2
    assert max(function.count("\n") for function in functions) < 3000


@pytest.mark.parametrize("emit", ["shared", "exe"])
def test_thousands_of_files_are_read_and_written(tmp_path, emit):
    """Each output is checked against every other file, which must not take a call for each pair."""
    graph = build("many_tensors", 2500)
    model = graph.model()
    artifact = compile_to(tmp_path / "model", model, "--emit", emit, "-O0")
    flags = ["--output-dir", "out"]
    for name, array in graph.feeds.items():
        np.save(tmp_path / f"{name}.npy", array)
        flags.append(f"--input={name}={name}.npy")
    command = [artifact] if emit == "exe" else [INGOT, "run", artifact]
    call("prlimit", "--cpu=60", *command, *flags, cwd=tmp_path)
    got = [np.load(tmp_path / "out" / f"{output.name}.npy") for output in model.graph.output]
    compare(got, run_onnxruntime(model, graph.feeds))


@pytest.mark.parametrize("op", ["Sum", "Mean", "Max", "Min"])
@pytest.mark.parametrize("count", [8, 9, 16])
def test_many_operands_are_combined_in_groups(op, count):
    g = Graph()
    g.output(g.node(op, *(g.input([3, 1]) for _ in range(count - 1)), g.input([5])))
    check(g.model(), g.feeds, opt_level=0)


def test_the_mean_of_many_halves_does_not_overflow():
    g = Graph()
    g.output(g.Mean(*(g.input(np.full(4, 60000, np.float16)) for _ in range(20))))
    compare(ingot.compile(g.model()).run(g.feeds), [np.full(4, 60000, np.float16)])


def test_large_constants_are_folded_in_batches():
    """Each table is over half a batch, and the second is made from the first."""
    g = Graph()
    rows = g.input(np.array([0, 4099, 1234]))
    table = g.weight([4100, 1200])
    first = g.Concat(*[table] * 7, axis=1)
    g.output(g.Gather(first, rows), g.Gather(g.Neg(first), rows))
    check(g.model(), g.feeds)
