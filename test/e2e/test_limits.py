"""Small models that ask for too much. Each is refused, or left to run time, within caps."""

import math
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import TensorProto, helper, numpy_helper

import ingot
from capped import INGOT, is_orderly, run_capped
from harness import ROOT, check

HEADER = '<ir_version: 9, opset_import: ["" : 20, "my" : 1]>'
TERA = 10**12


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ints(name, *values):
    return f"{name} = Constant<value_ints = {list(values)}>()\n"


def scalar(name, value):
    return f"{name} = Constant<value_{type(value).__name__} = {value}>()\n"


def filled(name, *shape):
    return ints(f"{name}_shape", *shape) + f"{name} = ConstantOfShape({name}_shape)\n"


def text(body, inputs="float[1] x", outputs="float[] y", functions=""):
    return f"{HEADER} g ({inputs}) => ({outputs}) {{ {body} }} {functions}"


def parse(*parts, **named):
    return onnx.parser.parse_model(text(*parts, **named))


def attempt(source, *flags, command="compile", name="m.onnxtxt"):
    if isinstance(source, str):
        Path(name).write_text(source)
    else:
        onnx.save(source, name := "m.onnx")
    output = ["-o", "out.so"] if command == "compile" else []
    done = run_capped(INGOT, command, name, *output, *flags)
    assert is_orderly(done), (done.returncode, done.stderr)
    return done


def refusal(*arguments, **named):
    done = attempt(*arguments, **named)
    assert done.returncode == 1
    assert len(done.stderr) < 1000
    assert not list(Path().glob("out*"))
    return done.stderr


def compiles_small(source, *flags):
    done = attempt(source, *flags)
    assert done.returncode == 0, done.stderr
    assert Path("out.so").stat().st_size < 1 << 20


def test_the_manual_has_every_limit():
    header = (ROOT / "include/ingot/Support/Limits.h").read_text()
    rows = (ROOT / "docs/limits.md").read_text().splitlines()
    limits = re.findall(r"constexpr int64_t (\w+) = (?:int64_t\{1\} << (\d+)|([\d']+));", header)
    assert len(limits) == header.count("constexpr")
    for name, power, number in limits:
        value = f"2^{power}" if power else number.replace("'", ",")
        assert any(f"`{name}`" in row and value in row.split() for row in rows), name


ONE = "one = Constant<value = float[1,1,1] {1}>()\n"
TERABYTES = {
    "ConstantOfShape": filled("y", TERA // 4),
    "Expand": ONE + ints("s", 1, 10**6, 10**6) + "y = Expand(one, s)",
    "Tile": ONE + ints("s", 1, 10**6, 10**6) + "y = Tile(one, s)",
    "Range": scalar("a", 0) + scalar("b", TERA) + scalar("c", 1) + "y = Range(a, b, c)",
    "Pad": ONE + ints("p", 0, 0, 0, 0, 10**6, 10**6) + "y = Pad(one, p)",
    "Resize": ONE + ints("s", 1, 10**6, 10**6) + 'y = Resize<mode = "linear">(one, , , s)',
    "EyeLike": filled("a", 10**5, 10**5) + "y = EyeLike<dtype = 11>(a)",
    "OneHot": filled("i", 1000)
    + scalar("d", 10**9)
    + "v = Constant<value_floats = [0.0, 1.0]>() y = OneHot(i, d, v)",
    "HannWindow": scalar("n", TERA) + "y = HannWindow(n)",
    "MatMul": filled("a", 10**6, 1) + filled("b", 1, 10**6) + "y = MatMul(a, b)",
    "Concat": filled("a0", 1000)
    + "".join(f"a{i + 1} = Concat<axis = 0>(a{i}, a{i})\n" for i in range(28))
    + "y = Identity(a28)",
}


@pytest.mark.parametrize("op", TERABYTES)
def test_a_huge_constant_is_refused(op):
    assert re.search(rf"\({op}\): .*too large.* the limit is \d+", refusal(text(TERABYTES[op])))


@pytest.mark.parametrize("command", ["run", "bench", "verify"])
def test_every_command_refuses_it(command):
    model = text(TERABYTES["ConstantOfShape"], inputs="")
    assert "too large" in refusal(model, command=command)


def test_inspect_and_python_survive_it():
    model = parse(TERABYTES["ConstantOfShape"])
    assert len(model.SerializeToString()) < 200
    assert "ConstantOfShape" in attempt(model, command="inspect").stdout
    done = run_capped(sys.executable, "-c", "import ingot; ingot.compile('m.onnx')")
    assert re.search("CompileError: .*too large", done.stderr)


@pytest.mark.parametrize("command", ["bench", "verify"])
def test_a_terabyte_of_inputs_is_not_made_up(command):
    model = text("y = ReduceMax(x)", inputs=f"float[{TERA // 4}] x")
    assert "memory" in refusal(model, command=command)


LEFT_TO_THE_RUN = {
    "a fill": filled("a", 10**9) + "y = Add(a, x)",
    "a sum over a fill": filled("a", 10**10) + "y = ReduceSum(a)",
    "a fill that would be packed": ints("s", 1, 10**5)
    + filled("w", 10**5, 10**5)
    + "a = Expand(x, s) y = MatMul(a, w)",
    "a range": scalar("a", 0.0) + scalar("b", 2e9) + scalar("c", 1.0) + "y = Range(a, b, c)",
    "a product of 10^15 flops": filled("a", 10**5, 10**5) + "b = MatMul(a, a) y = ReduceSum(b)",
    "a long convolution": filled("a", 1, 1, 10**8) + filled("w", 1, 1, 10**7) + "y = Conv(a, w)",
    "a wide pool": ONE
    + f"y = AveragePool<kernel_shape = [{2**25}], pads = [{2**25 - 1}, {2**25 - 1}]>(one)",
    "a loop of 2^62 turns": scalar("n", 2**62)
    + ONE
    + """y = Loop(n, , one) <body = b (int64 i, bool c, float[] a) => (bool d, float[] z)
         { d = Identity(c) z = Sin(a) }>""",
    "a billion pieces": ints("s", 10**9)
    + "a = Expand(x, s) p = SplitToSequence(a) y = ConcatFromSequence<axis = 0>(p)",
}


@pytest.mark.parametrize("what", LEFT_TO_THE_RUN)
def test_what_is_too_much_to_fold_is_left_to_the_run(what):
    compiles_small(text(LEFT_TO_THE_RUN[what]))


PARTLY_FOLDED = {
    "a long transform": ONE + scalar("n", 2**28) + "y = DFT(one, n)",
    "doubling, which a later pass must not feed on": "a0 = Constant<value_floats = [1.0, 2.0]>()"
    + "".join(f"a{i + 1} = Concat<axis = 0>(a{i}, a{i})\n" for i in range(31))
    + "y = Add(a31, x)",
}


@pytest.mark.parametrize("what", PARTLY_FOLDED)
def test_folding_stops_at_its_limit(what, full):
    if not full:
        pytest.skip("waits for --full")
    assert attempt(text(PARTLY_FOLDED[what])).returncode == 0
    # Each of the two folding passes may store 2^28 bytes.
    assert Path("out.so").stat().st_size < 2 * 2**28


LONG = 2**22 + 5
PAST_THE_TABLES = {
    "a fill and ranges": (
        ints("s", LONG)
        + "f = ConstantOfShape<value = float[1] {3}>(s) y = Add(f, x)"
        + scalar("a", -7)
        + scalar("b", 3 * LONG)
        + scalar("c", 3)
        + "z = Range(a, b, c)"
        + scalar("p", 1.5)
        + scalar("q", float(LONG))
        + scalar("r", 0.5)
        + "w = Range(p, q, r)",
        "float[] y, int64[] z, float[] w",
        [1],
    ),
    "a pool's counts": (
        "y = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(x)",
        "float[] y",
        [1, 1, 2100, 2100],
    ),
    "a filter's taps": (
        ints("s", 2, 3) + 'y = Resize<mode = "linear", antialias = 1>(x, , , s)',
        "float[] y",
        [2, 3000],
    ),
    "a sequence": (
        scalar("i", 4500)
        + """p = SplitToSequence(x)
        q = SequenceMap(p) <body = b (float[] a) => (float[] n) { n = Neg(a) }>
        y = ConcatFromSequence<axis = 1>(q) z = SequenceAt(q, i)""",
        "float[] y, float[] z",
        [5000, 2],
    ),
    "the most dimensions": ("t = Transpose(x) y = Softmax(t)", "float[] y", [3, 2, *[1] * 29, 2]),
}


@pytest.mark.parametrize("what", PAST_THE_TABLES)
def test_the_run_computes_it_right(what):
    body, outputs, shape = PAST_THE_TABLES[what]
    x = np.random.default_rng(0).random(shape, np.float32)
    check(parse(body, f"float{shape} x", outputs), {"x": x})


def test_an_axis_too_long_for_a_schedule():
    compiles_small(text("y = MatMul(x, w)", inputs=f"float[2, 3] x, float[3, {2**35}] w"))


def test_an_operand_that_takes_too_long_to_find():
    body = filled("a", 10**4, 10**4) + "b = MatMul(a, a) c = ReduceSum(b) n = Cast<to = 7>(c)"
    message = refusal(text(body + " y = Unsqueeze(x, n)"))
    assert re.search(r"\(Unsqueeze\): input 'n'.* \d{13} operations, and the limits are", message)


def test_long_lists():
    assert "limit for one that is read" in refusal(
        text(ints("n", 10**9) + "s = ConstantOfShape<value = int64[1] {1}>(n) y = Reshape(x, s)")
    )
    model = text("y = Reshape(x, s)", inputs="float[1] x, int64[1000000000] s")
    assert "1000000000 entries, but the limit is 4096" in refusal(model)


def test_rank():
    message = "33 dimensions, but the limit is 32"
    assert message in refusal(text(ints("s", *[1] * 33) + "y = Reshape(x, s)"))
    assert message in refusal(text("y = Relu(x)", inputs=f"float{[1] * 33} x"))


@pytest.mark.parametrize("flags", [["--dim", f"n={2**62}"], ["--shape", f"x={2**32}x{2**32}x0"]])
def test_sizes_from_the_command_line(flags):
    assert "too large" in refusal(text("y = Relu(x)", inputs="float[n, m, 0] x"), *flags)


def test_work():
    model = text("y = MatMul(x, x)", inputs="float[1000000, 1000000] x")
    assert re.search(r"\(MatMul\): .*1.00E\+18 operations", refusal(model))


def function(name, body):
    return f'<domain: "my", opset_import: ["" : 20, "my" : 1]> {name} (a) => (b) {{ {body} }}\n'


def test_functions_that_double():
    functions = function("F0", "b = Neg(a)") + "".join(
        function(f"F{i + 1}", f"t = my.F{i}(a) b = my.F{i}(t)") for i in range(40)
    )
    message = refusal(text("y = my.F40(x)", functions=functions))
    assert re.search(r"\(my::F40\): .* \d{13} nodes .* the limit is 500000", message)


def test_a_long_chain_of_functions():
    functions = function("F0", "b = Neg(a)") + "".join(
        function(f"F{i + 1}", f"b = my.F{i}(a)") for i in range(10000)
    )
    assert "nested more than 64 deep" in refusal(text("y = my.F10000(x)", functions=functions))


def nested_branches(depth):
    model = parse("y = Neg(x)", inputs="float[1] x, bool c")
    del model.graph.node[:]
    graph = model.graph
    for level in range(depth):
        node = graph.node.add(op_type="If", input=["c"], output=[graph.output[0].name])
        other, graph = (
            node.attribute.add(name=f"{name}_branch", type=onnx.AttributeProto.GRAPH).g
            for name in ("else", "then")
        )
        other.output.add(name=f"e{level}")
        other.node.add(op_type="Abs", input=["x"], output=[f"e{level}"])
        graph.output.add(name=f"t{level}")
    graph.node.add(op_type="Neg", input=["x"], output=[graph.output[0].name])
    return model


def test_nested_subgraphs():
    assert "nested more than 64 deep" in refusal(nested_branches(65))
    assert attempt(nested_branches(64), "--stop-after", "import").returncode == 0


def test_nested_loops_that_unroll():
    body = "z0 = Identity(a0)"
    for i in range(20):
        body = f"""z{i + 1} = Loop(n, , a{i + 1}) <body = b (int64 i{i}, bool c{i}, float[] a{i})
                   => (bool c{i}, float[] z{i}) {{ {body} }}>"""
    message = refusal(text(scalar("n", 4) + body, "float[1] a20", "float[] z20"))
    assert re.search(r"^[^\n]*node #1 \(Loop\): unrolling .* more than \d+ nodes", message)


def test_nested_brackets():
    deep = 100000
    model = text("y = Neg(x)", inputs="seq(" * deep + "float" + ")" * deep + " x")
    assert "line 1: brackets are nested more than 256 deep" in refusal(model)
    module = "module attributes {a.b = " + "[" * deep + "]" * deep + "} {}"
    assert "brackets are nested more than 256 deep" in refusal(module, name="m.mlir")


@pytest.mark.parametrize(
    ("shape", "message"),
    [(TERA // 4, "bytes"), (f"{2**40}x{2**40}", "too large"), ("x".join("1" * 33), "dimensions")],
)
def test_mlir_has_the_same_limits(shape, message):
    tensor = f"tensor<{shape}xf32>"
    module = f"""func.func @main() -> {tensor} {{
        %a = ingot.constant dense<1.0> : {tensor}
        return %a : {tensor} }}"""
    assert re.search(f"{message}.*the limit", refusal(module, name="m.mlir"))


@pytest.mark.parametrize(("count", "extent"), [(1, TERA // 4), (1000, 10**8)])
def test_sparse_tensors(count, extent):
    model = parse("y = Add(x, w0)")
    for i in range(count):
        values = helper.make_tensor(f"w{i}", TensorProto.FLOAT, [1], [1])
        indices = numpy_helper.from_array(np.zeros(1, np.int64))
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [extent]))
    assert re.search(r"sparse tensor 'w\d' is too large", refusal(model))


def test_a_formula_that_multiplies_out():
    names = ", ".join(f"n{i}" for i in range(30))
    model = text(ints("p", *[1] * 60) + "y = Pad(x, p)", inputs=f"float[{names}] x")
    assert re.search(r"\(Pad\): .*4096 terms", refusal(model))


def test_arithmetic_on_extents_wraps_as_onnx_does():
    body = "s = Shape(x) t = ReduceSum(s) " + ints("one", 1) + "a0 = Add(t, one)\n"
    body += "".join(f"a{i + 1} = Mul(a{i}, a{i})\n" for i in range(40))
    body += ints("big", 2**39) + "u = Mul(s, big) z = Mul(u, big)"
    model = parse(body, "float[n, m, k] x", "int64[] a40, int64[] z")
    power, wrapped = ingot.compile(model).run({"x": np.zeros((1, 2, 3), np.float32)})
    assert power.astype(np.uint64).tolist() == [pow(7, 2**40, 2**64)]
    assert wrapped.tolist() == [0, 0, 0]


def test_an_empty_tensor_with_huge_extents():
    model = ingot.compile(parse("y = Softmax(x)", "float[a, b, c] x"))
    assert model.run({"x": np.empty((0, 2**20, 2**20), np.float32)})[0].shape == (0, 2**20, 2**20)
    with pytest.raises(Exception, match=f"no memory could hold .* when a is {2**30}"):
        model.run({"x": np.empty((2**30, 2**30, 0), np.float32)})


def test_a_scan_output_that_changes_shape():
    body = """z, y = Loop(n, , x) <body = b (int64 i, bool c, float[] a)
              => (bool c, float[] g, float[] s) { g = Concat<axis = 0>(a, x) s = Neg(a) }>"""
    model = ingot.compile(parse(body, "float[1] x, int64 n"))
    x = np.ones(1, np.float32)
    assert model.run({"x": x, "n": np.array(1)})[0].tolist() == [[-1]]
    with pytest.raises(
        ingot.RunError, match=r"scan output 0 must have the same shape in every turn$"
    ):
        model.run({"x": x, "n": np.array(3)})


@pytest.mark.parametrize("scale", [1e10, math.inf])
def test_a_huge_scale_at_run_time(scale):
    model = ingot.compile(parse("y = Resize(x, , s)", "float[4] x, float[1] s"))
    with pytest.raises(ingot.RunError, match=r"'s' \(scales\) makes an axis longer .* 2147483647$"):
        model.run({"x": np.ones(4, np.float32), "s": np.array([scale], np.float32)})
