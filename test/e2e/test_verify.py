"""`ingot verify` on real faults, which a plugin or a narrow type makes, and on near misses."""

import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from artifacts import call, compile_to, small_cnn
from harness import ROOT, Graph, run_onnxruntime

INGOT = ROOT / "build/bin/ingot"
# Skips every Sin, a Cos that is fused into a product, and a Tan in a model with few outputs.
FAULTY = ["--load-plugin", ROOT / "build/lib/faulty.so"]


def save(folder, g):
    onnx.save(g.model(), folder / "m.onnx")
    return folder / "m.onnx"


def feed(folder, g):
    for name, array in g.feeds.items():
        np.save(folder / f"{name}.npy", array)
    return [f"--input={name}={folder}/{name}.npy" for name in g.feeds]


def verify(*words, status=0, **keywords):
    return call(INGOT, "verify", *words, status=status, **keywords).stdout


def error_of(printed, tensor):
    return float(re.search(rf"^  {tensor} +\w+\[.*\] +(\S+)", printed, re.MULTILINE)[1])


def chain(middle):
    """Three products. The node `middle`3 follows the second, and the output is matmul5."""
    g = Graph()
    x = g.Relu(g.MatMul(g.input([5, 9]), g.weight([9, 11])))
    x = g.Abs(g.node(middle, g.MatMul(x, g.weight([11, 7]))))
    g.output(g.MatMul(x, g.weight([7, 3])))
    return g


def all_tensors(g):
    """ONNX Runtime's value of each node's result."""
    model = g.model()
    del model.graph.output[:]
    names = [node.output[0] for node in g.nodes]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return dict(zip(names, run_onnxruntime(model, g.feeds), strict=True))


def test_a_right_model_passes_unless_the_limit_is_zero(tmp_path):
    g = small_cnn()
    g.declared["x0"] = ["batch", 3, 24, 20]
    printed = verify(save(tmp_path, g), "--io-layout=nhwc")
    assert "made-up inputs (batch=1)" in printed and 0 < error_of(printed, "sigmoid3") < 1e-5
    assert "DIFFERS" not in printed
    assert "(Conv)" in verify(save(tmp_path, g), "--tolerance=0", status=1)


def test_a_wrong_kernel_in_the_middle_is_named(tmp_path):
    g = chain("Sin")
    printed = verify(save(tmp_path, g), *FAULTY, *feed(tmp_path, g), status=1)
    assert "The first node that goes wrong is node 'sin3' (Sin)" in printed
    assert re.search(r"input +'matmul2', with an error of (0\n|\S+e-0[78])", printed)
    assert re.search(r"kernel +matmul\S*: algorithm \w+, .*sin3", printed)

    want = all_tensors(g)
    worst = np.unravel_index(np.abs(want["matmul2"] - want["sin3"]).argmax(), [5, 7])
    found = re.search(r"worst +\[(\d), (\d)\] is (\S+), and should be (\S+)", printed)
    assert (int(found[1]), int(found[2])) == worst
    np.testing.assert_allclose(
        [float(found[3]), float(found[4])], [want["matmul2"][worst], want["sin3"][worst]], 1e-3
    )


def test_a_fault_that_needs_fusion_names_the_group(tmp_path):
    printed = verify(save(tmp_path, chain("Cos")), *FAULTY, status=1)
    group = re.findall(r"group +node '(\w+)'", printed)
    assert group == ["matmul2", "cos3", "abs4"] and "only while they are fused" in printed


def test_a_fault_that_hides_from_many_outputs_is_bisected(tmp_path):
    g = Graph()
    x = g.input([4, 4])
    for activation in (g.Tanh, g.Tan, g.Tanh, g.Tanh, g.Tanh):
        x = activation(g.MatMul(x, g.weight([4, 4], 0.5)))
    g.output(x)
    printed = verify(save(tmp_path, g), *FAULTY, "--nodes", status=1)
    assert "does not show the fault" in printed and "is node 'tan3' (Tan)" in printed


def test_overflow_in_an_f16_model_shows_even_if_the_outputs_agree(tmp_path):
    g = Graph()
    large = np.full([4, 4], 300, np.float16)
    g.output(g.Tanh(g.ReduceMax(g.MatMul(g.input(large), large), [0])))
    printed = verify(save(tmp_path, g), *feed(tmp_path, g), "--nodes")
    assert re.search("matmul0 .*holds 16 inf", printed)


def test_saved_inner_tensors_do_not_move_the_blame_for_a_fused_fault(tmp_path):
    g = chain("Cos")
    for name, array in (all_tensors(g) | g.feeds).items():
        np.save(tmp_path / f"{name}.npy", array)
    printed = verify(save(tmp_path, g), "--expect-dir", tmp_path, *FAULTY, status=1)
    assert re.findall(r"group +node '(\w+)'", printed) == ["matmul2", "cos3", "abs4"]


def test_tensors_whose_sizes_depend_on_data(tmp_path):
    g = Graph()
    x = g.input([40])
    g.output(g.Exp(g.Sin(g.Compress(x, g.Greater(x, 0.0)))))
    assert "is node 'sin2' (Sin)" in verify(save(tmp_path, g), *FAULTY, "--nodes", status=1)


def test_more_inner_tensors_than_one_run_may_return(tmp_path, full):
    if not full:
        pytest.skip("needs --full")
    g = Graph()
    x = g.input([2048, 2048])
    for index in range(40):
        x = g.Sin(x) if index == 27 else g.Add(x, 0.01)
    g.output(x)
    assert "is node 'sin27' (Sin)" in verify(save(tmp_path, g), *FAULTY, status=1)


def test_the_earlier_of_two_faults_is_named_through_layouts_and_folds(tmp_path):
    g = Graph()
    x = g.input([1, 4, 6, 6])
    for activation in (g.Relu, g.Sin, g.Sin):
        x = g.Conv(x, g.weight([4, 4, 1, 1]))
        variance = np.full(4, 2, np.float32)
        x = activation(g.BatchNormalization(x, *(g.weight([4]) for _ in range(3)), variance))
    g.output(x)
    for node in g.nodes:
        node.ClearField("name")
    assert "is node #5 (Sin)" in verify(save(tmp_path, g), *FAULTY, status=1)


def test_mlir(tmp_path):
    source, staged = save(tmp_path, chain("Sin")), tmp_path / "m.mlir"
    call(INGOT, "compile", source, "--stop-after=import", "-o", staged)
    assert "is node 'sin3' (ingot.map)" in verify(staged, *FAULTY, status=1)
    call(INGOT, "compile", source, "--stop-after=bufferize", "-o", staged)
    assert "stages after 'bufferize'" in verify(staged, *FAULTY, status=1)
    call(INGOT, "compile", source, "--stop-after=schedule", "-o", staged)
    assert "no -O0 to compare with" in call(INGOT, "verify", staged, status=1).stderr


def test_a_body_is_judged_whole(tmp_path):
    def branch(op):
        result = helper.make_tensor_value_info(op, TensorProto.FLOAT, [4, 4])
        return helper.make_graph([helper.make_node(op, ["neg0"], [op])], op, [], [result])

    g = Graph()
    g.Neg(g.input([4, 4]))
    g.output(
        g.Exp(g.If(g.input(np.array(True)), then_branch=branch("Sin"), else_branch=branch("Abs")))
    )
    printed = verify(save(tmp_path, g), *FAULTY, *feed(tmp_path, g), status=1)
    assert "is node 'if1' (If)" in printed and re.search("input +'neg0'", printed)


def test_random_ops_draw_alike_in_both_builds(tmp_path):
    g = Graph()
    x = g.input([4, 9])
    g.output(g.Add(g.RandomNormalLike(x), g.RandomUniformLike(x)))
    assert error_of(verify(save(tmp_path, g)), "add2") < 1e-5


def test_precision_has_its_own_limit_and_shows_where_error_grows(tmp_path):
    g = Graph()
    # Small integers are exact in bf16, so only the second product adds error.
    x = g.Relu(g.MatMul(g.input([5, 9]), g.constant(np.round(g.random([9, 11], 3)))))
    g.output(g.MatMul(x, g.weight([11, 7])))
    printed = verify(save(tmp_path, g), "--precision=bf16", "--nodes")
    assert 1e-4 < error_of(printed, "matmul2") < 1e-2 and "5.0e-02" in printed
    assert re.search(r"relu1 +Relu +relu1 +0 ", printed)
    assert re.search(r"grows most in:\n.*\n  0 +\S+ +matmul2\n", printed)
    printed = verify(save(tmp_path, g), "--precision=bf16", "--tolerance=1e-4", status=1)
    assert "is node 'matmul2' (MatMul)" in printed


def test_overflow_in_f16_on_a_gpu(tmp_path, gpu):
    g = Graph()
    x = g.Mul(g.Exp(g.MatMul(g.input([16, 16]), g.weight([16, 16], 0.1))), g.input([16, 16]))
    g.output(g.Tanh(g.MatMul(x, g.weight([16, 16], 0.01))))
    words = [save(tmp_path, g), "--target", gpu.target, "--precision=f16"]
    assert "DIFFERS" not in verify(*words, *feed(tmp_path, g), env=gpu.environment)
    g.feeds["x1"][3] *= 1e6
    printed = verify(*words, *feed(tmp_path, g), "--nodes", status=1, env=gpu.environment)
    assert "is node 'matmul3' (MatMul)" in printed
    assert re.search(r"input 'mul2' reaches \S+e\+06, which overflows to inf in f16", printed)
    assert re.search(r"mul2 .*too large for f16", printed)


def test_made_up_indices_are_varied_and_in_range(tmp_path):
    g = Graph()
    table = np.zeros([50, 4], np.float32)
    table[25:] = 1
    g.output(g.Gather(table, g.input(np.zeros([2, 16], np.int64))))
    result = call(INGOT, "verify", save(tmp_path, g))
    assert "nothing but 0" not in result.stdout and not result.stderr

    g = Graph()
    g.output(g.Gather(table, g.Add(g.input(np.zeros([2, 16], np.int64)), np.int64(48))))
    assert "all 0 or 1" in call(INGOT, "verify", save(tmp_path, g)).stderr


def test_saved_outputs_of_a_model_and_of_its_artifact(tmp_path):
    g = chain("Sin")
    g.nodes[-1].output[0] = g.outputs[0] = "/head/y:0"
    source, inputs, out = save(tmp_path, g), feed(tmp_path, g), tmp_path / "out"
    call(INGOT, "run", source, *inputs, "--output-dir", out)
    assert error_of(verify(source, *inputs, "--expect-dir", out), "/head/y:0") == 0
    printed = verify(source, *inputs, "--expect-dir", out, *FAULTY, status=1)
    assert "-O0 in f32 agrees with the saved" in printed and "is node 'sin3' (Sin)" in printed

    faulty = compile_to(tmp_path / "faulty.so", g.model(), *FAULTY)
    assert "DIFFERS" in verify(faulty, *inputs, "--expect-dir", out, status=1)
    assert "no -O0 to compare with" in call(INGOT, "verify", faulty, status=1).stderr


def test_wrong_saved_tensors_are_not_blamed_on_the_optimiser(tmp_path):
    g = chain("Tanh")
    tensors = all_tensors(g) | g.feeds
    for name, array in tensors.items():
        np.save(tmp_path / f"{name}.npy", array)
    source = save(tmp_path, g)
    assert verify(source, "--expect-dir", tmp_path).count(" ok\n") == len(g.nodes)
    for name in ("tanh3", "abs4", "matmul5"):
        np.save(tmp_path / f"{name}.npy", tensors[name] * np.float32(1.01))
    printed = verify(source, "--expect-dir", tmp_path, status=1)
    assert "the optimiser is not the cause" in printed and "is node 'tanh3' (Tanh)" in printed


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    """Compares two arrays, through an artifact that returns its inputs x0, floats, and x1."""
    folder, g = tmp_path_factory.mktemp("echo"), Graph()
    g.output(g.Identity(g.input([4])), g.Identity(g.input(np.zeros(4, np.int64))))
    artifact = compile_to(folder / "echo.so", g.model())

    def compare(got, want, *flags, status):
        index = int(isinstance(got[0], int))
        feeds = dict(g.feeds, **{f"x{index}": np.array(got, g.feeds[f"x{index}"].dtype)})
        for name, array in (*feeds.items(), (f"identity{index}", np.array(want))):
            (folder / "data").mkdir(exist_ok=True)
            np.save(folder / "data" / f"{name}.npy", array)
        (folder / "data" / f"identity{1 - index}.npy").unlink(missing_ok=True)
        return verify(artifact, "--expect-dir", folder / "data", *flags, status=status)

    return compare


@pytest.mark.parametrize(
    ("got", "want", "flags", "status", "text"),
    [
        ([1.00019, 1, 1, 1], [1.0] * 4, [], 0, "9.5e-05"),
        ([1.00021, 1, 1, 1], [1.0] * 4, [], 1, "[0] is 1.00021, and should be 1"),
        ([1.00021, 1, 1, 1], [1.0] * 4, ["--tolerance=2e-4"], 0, "not compared"),
        ([np.nan, np.inf, -np.inf, 1], [np.nan, np.inf, -np.inf, 1], [], 0, "ok"),
        ([np.nan, 1, 1, 1], [1, np.nan, 1, 1], ["--tolerance=9"], 1, "2 of 4 differ in inf"),
        ([np.inf, 1, 1, 1], [-np.inf, 1, 1, 1], [], 1, "1 of 4 differ in inf"),
        ([np.inf, 1, 1, 1], [7e4, 1, 1, 1], [], 1, "1 of 4 overflow to inf"),
        ([1e-9, 0, 0, 0], [0.0] * 4, [], 0, "against nothing but 0"),
        ([1e-2, 0, 0, 0], [0.0] * 4, [], 1, "5.0e-03"),
        ([1.0] * 4, [[1.0] * 4], [], 1, "should be float64[1, 4]"),
        ([1.0] * 4, [1] * 4, [], 1, "should be int64[4]"),
        ([2**62, 0, 0, 0], [2**62 + 1, 0, 0, 0], ["--tolerance=9"], 1, "1 of 4 differ"),
        ([1, 2, 3, 4], [1, 2, 3, 5], ["--mismatches=0.25"], 0, "1 of 4 differ"),
    ],
)
def test_the_measure(echo, got, want, flags, status, text):
    assert text in echo(got, want, *flags, status=status)


def test_a_tipped_argmax_is_explained(tmp_path):
    g = Graph()
    # The columns differ by less than bf16 can hold.
    weights = np.ones([8, 2], np.float32) + np.float32([0, 1e-4])
    g.output(g.ArgMax(g.MatMul(g.Abs(g.input([6, 8])), weights), axis=1))
    printed = verify(save(tmp_path, g), "--precision=bf16", status=1)
    assert "is node 'argmax2' (ArgMax)" in printed and "near tie" in printed


def test_onnx_test_data_and_an_f16_model(tmp_path):
    g = Graph()
    x = g.input(g.random([3, 40]).astype(np.float16))
    g.output(g.Softmax(g.Mul(x, x)))
    [want] = run_onnxruntime(g.model(), g.feeds)
    for name, array in {"input_0": g.feeds[x], "output_0": want}.items():
        onnx.save_tensor(numpy_helper.from_array(array), tmp_path / f"{name}.pb")
    assert "1.0e-02  ok" in verify(save(tmp_path, g), "--expect-dir", tmp_path)


def test_an_f16_tensor_loosens_only_what_is_computed_from_it(tmp_path):
    g = Graph()
    x = g.input([3, 40])
    half = g.Cast(x, to=TensorProto.FLOAT16)
    after = g.Exp(g.Cast(half, to=TensorProto.FLOAT))
    beside = g.Reshape(g.Exp(x), g.Shape(half))
    g.output(after)
    g.output(beside)
    for name, want in zip((after, beside), run_onnxruntime(g.model(), g.feeds), strict=True):
        np.save(tmp_path / f"{name}.npy", want * np.float32(1.002))
    words = [save(tmp_path, g), *feed(tmp_path, g), "--expect-dir", tmp_path]
    printed = verify(*words, status=1)
    assert re.search(rf"{after} .* 1.0e-02  ok", printed)
    assert re.search(rf"{beside} .* 1.0e-04  DIFFERS", printed)
    assert verify(*words, "--tolerance=5e-3").count("5.0e-03  ok") == 2


def test_refusals(tmp_path):
    g = Graph()
    g.output(g.Neg(g.input([2])))
    source, inputs = save(tmp_path, g), feed(tmp_path, g)
    (tmp_path / "bad.pb").write_bytes(b"\xff" * 9)
    file = tmp_path / "x0.npy"
    for words, status, reason in [
        (["--tolerance=-1"], 2, "--tolerance takes"),
        (["--tolerance=nan"], 2, "--tolerance takes"),
        (["--mismatches=2"], 2, "--mismatches takes"),
        ([f"--expect=neg0={file}"], 1, "input 'x0' is missing"),
        ([*inputs, f"--expect=other={file}"], 1, "the outputs are neg0"),
        ([*inputs, f"--expect={file}", f"--expect=neg0={file}"], 1, "twice"),
        ([*inputs, f"--expect=neg0={tmp_path}/bad.pb"], 1, "not an ONNX tensor"),
        ([*inputs, f"--expect-dir={tmp_path}"], 1, "no file for any output, such as neg0.npy"),
        ([*inputs, f"--expect-dir={tmp_path}/none"], 1, "cannot read the folder"),
    ]:
        assert reason in call(INGOT, "verify", source, *words, status=status).stderr
