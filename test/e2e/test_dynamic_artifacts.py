"""One artifact at many shapes: through C, the executable, the commands and Python."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest

import ingot
from artifacts import call, compile_to
from harness import ROOT, Graph, compare, run_onnxruntime

INGOT = ROOT / "build/bin/ingot"
PROGRAMS = Path(__file__).parent / "programs"


def with_inputs(g, **shapes):
    """Renames the graph's inputs, in order, and gives them these shapes."""
    model = g.model()
    names = dict(zip(g.feeds, shapes, strict=True))
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    for value in model.graph.input:
        name, element = names[value.name], value.type.tensor_type.elem_type
        value.CopyFrom(onnx.helper.make_tensor_value_info(name, element, shapes[name]))
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    return model


def embedding(g):
    """Tokens 0 to 9 at positions 0 to 63, in three channels."""
    ids = g.input(np.zeros([1, 4], np.int64))
    tokens = g.Gather(np.arange(30, dtype=np.float32).reshape(10, 3), ids)
    positions = np.repeat(100 * np.arange(64, dtype=np.float32), 3).reshape(64, 3)
    return g.Add(tokens, g.Slice(positions, [0], g.Shape(ids, start=1), [0]))


def masked_mean():
    g = Graph()
    x = g.MatMul(embedding(g), g.weight([3, 40], 0.01))
    mask = g.Unsqueeze(g.Cast(g.input(np.ones([1, 4], np.int64)), to=onnx.TensorProto.FLOAT), [2])
    total = g.ReduceSum(g.Mul(x, mask), [1], keepdims=0)
    g.output(x, g.Div(total, g.ReduceSum(mask, [1], keepdims=0)))
    return with_inputs(g, ids=["batch", "length"], mask=["batch", "length"])


MODEL = masked_mean()


def feeds(batch, length):
    ids = np.random.default_rng(length).integers(0, 10, [batch, length])
    return {"ids": ids, "mask": np.ones_like(ids)}


def input_flags(folder, arrays):
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    return [f"--input={name}={folder}/{name}.npy" for name in arrays]


@pytest.fixture(scope="module")
def compiled():
    return ingot.compile(MODEL, include_keys=["profile"])


@pytest.fixture(scope="module")
def library(compiled, tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "mean.so"
    compiled.save(path)
    return path


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_to(tmp_path_factory.mktemp("program") / "mean", MODEL, "--emit", "exe")


@pytest.fixture(params=["executable", "ingot run"])
def runner(request, program, library):
    return [program] if request.param == "executable" else [INGOT, "run", library]


def test_a_c_program_runs_one_artifact_at_several_shapes(tmp_path):
    g = Graph()
    x = embedding(g)
    g.output(g.Concat(x, x, axis=1))
    compile_to(tmp_path / "embed.so", with_inputs(g, ids=["batch", "length"]))
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-I.", "-rdynamic", "-o", "program"]
    call("clang-22", *flags, PROGRAMS / "shapes.c", "./embed.so", cwd=tmp_path)
    call("./program", cwd=tmp_path)


def test_threads_run_one_model_at_different_shapes(compiled):
    cases = [feeds(*shape) for shape in [(1, 1), (3, 17), (64, 64), (2, 5)]]
    expected = [run_onnxruntime(MODEL, case) for case in cases]
    with ThreadPoolExecutor(3) as pool:
        for got, want in zip(pool.map(compiled.run, cases * 10), expected * 10, strict=True):
            compare(got, want)


def test_python_and_the_report_name_the_dynamic_extents(compiled):
    assert [info.shape for info in compiled.inputs] == [("batch", "length")] * 2
    assert [info.shape for info in compiled.outputs] == [("batch", "length", 40), ("batch", 40)]
    report = compiled.report
    assert report["symbols"] == [{"name": "batch", "typical": 1}, {"name": "length", "typical": 64}]
    assert report["outputs"][0]["shape"] == ["batch", "length", 40]
    assert report["outputs"][0]["typical_shape"] == [1, 64, 40]
    (limit,) = report["constraints"]
    assert limit["symbols"] == ["length"] and "at most 64" in limit["message"]
    assert report["flops"] >= 2 * 64 * 3 * 40


def test_a_dense_dynamic_buffer_is_contiguous(compiled):
    assert all("contiguous" in kernel["keys"] for kernel in compiled.report["kernels"])


def bad_token():
    arrays = feeds(2, 9)
    arrays["ids"][1, 8] = 10
    return arrays


REFUSALS = [
    pytest.param(
        feeds(2, 65), ingot.InputError, r"'ids'.*at most 64.*, but length is 65", id="limit"
    ),
    pytest.param(
        feeds(2, 5) | {"mask": np.ones([2, 6], np.int64)},
        ingot.InputError,
        r"'mask': axis 1 \(length\) is 6, but must equal axis 1 of input 'ids', which is 5",
        id="unequal",
    ),
    pytest.param(
        feeds(2, 5) | {"ids": np.ones(5, np.int64)},
        ingot.InputError,
        r"must have shape \[batch, length\], but has \[5\]; add the batch axis",
        id="rank",
    ),
    pytest.param(bad_token(), ingot.RunError, r"node 'gather0': an index is outside", id="index"),
]


@pytest.mark.parametrize(("arrays", "error", "message"), REFUSALS)
def test_python_refuses_and_runs_again(compiled, arrays, error, message):
    with pytest.raises(error, match=message):
        compiled.run(arrays)
    compare(compiled.run(feeds(2, 5)), run_onnxruntime(MODEL, feeds(2, 5)))


@pytest.mark.parametrize(("arrays", "error", "message"), REFUSALS)
def test_programs_refuse(runner, tmp_path, arrays, error, message):
    flags = [*input_flags(tmp_path, arrays), "--output-dir", tmp_path / "out"]
    assert re.search(message, call(*runner, *flags, status=1).stderr)
    assert not list(tmp_path.glob("out/*"))


def test_programs_write_the_actual_shapes(runner, tmp_path):
    arrays = feeds(3, 11)
    printed = call(*runner, *input_flags(tmp_path, arrays), "--output-dir", tmp_path).stdout
    assert "[3, 11, 40]" in printed
    got = [np.load(tmp_path / f"{value.name}.npy") for value in MODEL.graph.output]
    compare(got, run_onnxruntime(MODEL, arrays))


def test_made_up_inputs_are_typical_and_valid(program, tmp_path):
    printed = call(program, "--bench", "--runs=2", "--output-dir", tmp_path).stdout
    assert printed.startswith("at batch=1, length=64\n")
    # A mask of zeros would make the mean 0 / 0.
    assert np.isfinite(np.load(tmp_path / f"{MODEL.graph.output[1].name}.npy")).all()


@pytest.mark.parametrize(("flags", "total"), [([], 256), (["--dim=new=1"], 129)])
def test_a_made_up_mask_covers_the_cache_and_the_new_tokens(tmp_path, flags, total):
    g = Graph()
    ids, mask = (g.input(np.ones([1, 2], np.int64)) for _ in range(2))
    cache = g.input([1, 2, 0, 4])
    end = g.Add(g.Gather(g.Shape(ids), 1), g.Gather(g.Shape(cache), 2))
    g.output(g.Gather(mask, g.Range(0, end, 1), axis=1))
    model = with_inputs(g, ids=[1, "new"], mask=[1, "total"], past_key=[1, 2, "past", 4])
    library = compile_to(tmp_path / "m.so", model, *flags)
    assert f"total={total}," in call(INGOT, "bench", library, "--runs=1").stdout


def test_bench_gives_rates_only_at_the_typical_sizes(library, tmp_path):
    bench = [INGOT, "bench", library, "--runs=2", "--profile"]
    *table, sizes, summary = call(*bench).stdout.splitlines()
    assert sizes == "at batch=1, length=64" and "GFLOP/s" in summary
    assert all(float(row.split()[5]) >= 0 for row in table[1 : table.index("")])
    assert any(row.split()[3] != "-" for row in table[1 : table.index("")])
    *table, sizes, summary = call(*bench, *input_flags(tmp_path, feeds(4, 8))).stdout.splitlines()
    assert sizes.startswith("at batch=4, length=8 (") and "GFLOP/s" not in summary
    assert {row.split()[3] for row in table[1 : table.index("")]} == {"-"}


def test_inspect_and_the_header_list_the_symbols(library):
    printed = call(INGOT, "inspect", library).stdout
    assert "float32[batch, length, 40]" in printed and re.search(r"length +typically 64", printed)
    header = library.with_suffix(".h").read_text()
    assert "int64 [batch, length]" in header and "at most 64" in header


@pytest.mark.parametrize("stage", ["simplify", "linalg", "bufferize", "loops", "llvm"])
def test_a_dynamic_module_goes_on_from_text(tmp_path, stage):
    text = compile_to(tmp_path / "m.mlir", MODEL, "--stop-after", stage)
    printed = call(INGOT, "inspect", text).stdout
    assert "float32[batch, length, 40]" in printed and "at most 64" in printed
    compare(ingot.compile(text).run(feeds(2, 7)), run_onnxruntime(MODEL, feeds(2, 7)))


def test_dims_and_shapes_specialise():
    partly = ingot.compile(MODEL, dims={"batch": 2})
    assert partly.inputs[1].shape == (2, "length")
    wholly = ingot.compile(MODEL, shapes={"ids": (2, 7)})
    assert wholly.inputs[1].shape == (2, 7) and wholly.report["symbols"] == []
    for model in partly, wholly:
        compare(model.run(feeds(2, 7)), run_onnxruntime(MODEL, feeds(2, 7)))
        with pytest.raises(ingot.InputError, match="for another batch size"):
            model.run(feeds(3, 7))


def test_each_level_has_its_own_plan():
    model = ingot.compile(MODEL, target=["x86-64-v2", "x86-64-v3"])
    compare(model.run(feeds(5, 37)), run_onnxruntime(MODEL, feeds(5, 37)))


def test_shapes_whose_memory_overflows_are_refused():
    g = Graph()
    a, b, c = (g.ReduceSum(g.input([2, 1]), [1], keepdims=0) for _ in range(3))
    cube = g.Add(g.Add(g.Unsqueeze(a, [1, 2]), g.Unsqueeze(b, [1])), c)
    g.output(g.ReduceMax(g.CumSum(cube, 0), keepdims=0))
    model = ingot.compile(with_inputs(g, a=["i", "n"], b=["j", "n"], c=["k", "n"]))
    for extent in 1 << 16, 1 << 22, (1 << 31) - 1:
        with pytest.raises(ingot.RunError, match=r"cannot map|no memory"):
            model.run(dict.fromkeys("abc", np.empty([extent, 0], np.float32)))
    assert model.run(dict.fromkeys("abc", np.ones([4, 1], np.float32))) == [12]


def test_schedules_are_tuned_at_typical_sizes_and_hold_at_all(tmp_path):
    g = Graph()
    g.output(g.Relu(g.MatMul(g.input([1, 4, 48]), g.weight([48, 64]))))
    model = with_inputs(g, x=["batch", "length #2", 48])
    onnx.save(model, tmp_path / "m.onnx")
    done = call(INGOT, "tune", "m.onnx", "--threads=1", "--budget=60", cwd=tmp_path)
    assert "tuning at batch=1, length #2=128" in done.stderr
    assert re.search(r"tried [1-9].* 0 dropped", done.stdout)
    call(INGOT, "compile", "m.onnx", "--emit=schedules", "-o", "all.schedules", cwd=tmp_path)
    for name in "m.schedules", "all.schedules":
        tuned = ingot.compile(model, schedules=tmp_path / name)
        for shape in (1, 1, 48), (3, 131, 48):
            arrays = {"x": g.random(shape)}
            compare(tuned.run(arrays), run_onnxruntime(model, arrays))
    assert "schedule file" in tuned.report["kernels"][0]["reason"]
