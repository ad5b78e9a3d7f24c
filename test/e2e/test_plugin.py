"""Installs Ingot, moves it, and builds examples/plugin against it, as a plugin's author would."""

import json
import os
import platform
import shutil
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import ingot
from artifacts import call, check_program
from harness import ROOT, Graph, compare

RNG = np.random.default_rng(0)
IMAGE = RNG.normal(size=[2, 11, 14, 19]).astype(np.float32)
FILTER = RNG.normal(size=[3, 2, 19]).astype(np.float32)


def dilate_model(weights=FILTER, shape=IMAGE.shape, **attributes):
    """Neg, com.acme::Dilate and Tanh."""
    graph = helper.make_graph(
        [
            helper.make_node("Neg", ["x"], ["a"], "neg"),
            helper.make_node("Dilate", ["a", "f"], ["b"], "grow", domain="com.acme", **attributes),
            helper.make_node("Tanh", ["b"], ["y"], "tanh"),
        ],
        "dilate",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "f")],
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.acme", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def expected(stride):
    windows = np.lib.stride_tricks.sliding_window_view(-IMAGE, FILTER.shape[:2], axis=(1, 2))
    sums = windows[:, ::stride, ::stride] + FILTER.transpose(2, 0, 1)
    return [np.tanh(sums.max(axis=(4, 5)))]


def save(path, model):
    path.write_bytes(model.SerializeToString())
    return path


def check_command_line(prefix, plugin, folder):
    source = save(folder / "m.onnx", dilate_model(stride=2))
    command = [prefix / "bin/ingot", "compile", source, "-o", folder / "m.so"]
    assert "com.acme::Dilate" in call(*command, status=1).stderr
    printed = call(*command, "--load-plugin", plugin, "--report", "-").stdout
    kernel = json.loads(printed)["kernels"][-1]
    assert kernel["kind"] == "dilate" and kernel["schedule"]
    assert {"grow", "tanh"} <= set(kernel["nodes"])
    # The artifact needs no plugin.
    compare(ingot.load(folder / "m.so").run({"x": IMAGE}), expected(2))


def check_opt(prefix, plugin, folder):
    compiler = [prefix / "bin/ingot", "compile"]
    source, imported = save(folder / "m.onnx", dilate_model(stride=3)), folder / "a.mlir"
    call(*compiler, source, "--load-plugin", plugin, "--stop-after", "import", "-o", imported)
    assert "acme.dilate" in imported.read_text()
    stages = [f"--ingot-{stage}" for stage in ("simplify", "layout", "conv", "fuse", "linalg")]
    opt = [prefix / "bin/ingot-opt", imported, *stages, "-o", folder / "b.mlir"]
    assert "acme" in call(*opt, status=1).stderr
    call(*opt, f"--load-plugin={plugin}")
    # Once it is linalg, the op has left nothing that needs the plugin.
    call(*compiler, folder / "b.mlir", "-o", folder / "b.so")
    compare(ingot.load(folder / "b.so").run({"x": IMAGE}), expected(3))


def check_python(prefix, plugin, folder):
    model = ingot.compile(dilate_model(), plugins=[plugin, plugin], opt_level=0)
    compare(model.run({"x": IMAGE}), expected(1))
    model = ingot.compile(dilate_model(shape=["n", "h", "w", 19], stride=2), plugins=plugin)
    compare(model.run({"x": IMAGE}), expected(2))
    with pytest.raises(ingot.InputError, match="the filter is larger than the image"):
        model.run({"x": IMAGE[:, :2].copy()})
    for wrong, reason in [
        (dilate_model(stride=0), "stride must be positive"),
        (dilate_model(stride=1.5), "stride"),
        (dilate_model(FILTER[..., :5]), "expected an image"),
        (dilate_model(FILTER.astype(np.float64)), "float64"),
    ]:
        with pytest.raises(ingot.CompileError, match=f"node 'grow'.*{reason}"):
            ingot.compile(wrong, plugins=plugin)

    script = (
        "import ingot, sys\nprint(ingot.__file__, ingot.compile(sys.argv[1], plugins=sys.argv[2]))"
    )
    source = save(folder / "m.onnx", dilate_model())
    environment = {**os.environ, "PYTHONPATH": str(prefix / "python")}
    printed = call(sys.executable, "-c", script, source, plugin, env=environment).stdout
    assert printed.startswith(str(prefix)) and "[2, 9, 13, 19]" in printed


def check_override(prefix, plugin, folder):
    g = Graph()
    y = g.Relu(g.MatMul(g.input([13, 29]), g.weight([29, 37])))
    g.output(y, g.MatMul(g.input([5, 13]), y))
    command = [prefix / "bin/ingot", "compile", save(folder / "m.onnx", g.model()), "--report=-"]
    command += ["--load-plugin", plugin, "--emit=exe", "-o", folder / "m"]
    report = json.loads(call(*command, "--target", "x86-64-v2,x86-64-v3").stdout)
    taken, declined = report["kernels"]
    assert taken["entry"] == "acme.matmul" and "panel" in taken["schedule"][0]
    assert declined["entry"] == "cpu.contraction" and "acme.matmul declined" in declined["reason"]
    assert {k["entry"] for k in report["lower_levels"][0]["kernels"]} == {"cpu.contraction"}
    if platform.machine() == "x86_64":
        check_program([folder / "m"], folder, g)


def test_the_example_against_an_installed_ingot(tmp_path):
    """One test, so that the plugin is built once however the tests are spread over processes."""
    prefix, build = tmp_path / "moved prefix", tmp_path / "build"
    call("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "prefix")
    (tmp_path / "prefix").rename(prefix)
    for file in prefix.glob("lib/cmake/Ingot/*"):
        assert str(ROOT) not in file.read_text()
    assert f"{prefix}/bin/../lib/libIngot.so" in call("ldd", prefix / "bin/ingot").stdout

    source = shutil.copytree(ROOT / "examples/plugin", tmp_path / "source")
    compilers = ["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_CXX_COMPILER=clang++-22"]
    call("cmake", "-S", source, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", *compilers)
    call("cmake", "--build", build)
    for check in (check_command_line, check_opt, check_python, check_override):
        (tmp_path / check.__name__).mkdir()
        check(prefix, build / "acme.so", tmp_path / check.__name__)


@pytest.mark.parametrize("tool", [["ingot", "compile"], ["ingot-opt"]], ids=lambda tool: tool[0])
@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("int other;", "does not define 'ingot_plugin'"),
        ('const char *ingot_plugin = "Ingot 0.0.1";', "against Ingot 0.0.1, but this is Ingot"),
        ("int gone(void); int ingot_plugin(void) { return gone(); }", "undefined symbol: gone"),
        ("", "expected a shared library built against Ingot"),
        (None, "No such file"),
    ],
)
def test_what_is_not_a_plugin_is_refused(tmp_path, tool, code, reason):
    if code:
        call("clang-22", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "p.so", input=code)
    elif code is not None:
        (tmp_path / "p.so").write_text("text")
    command = [ROOT / "build/bin" / tool[0], *tool[1:], "m.mlir", "--load-plugin", "p.so"]
    message = call(*command, status=1, cwd=tmp_path).stderr
    assert message.startswith("error: cannot load the plugin 'p.so': ") and reason in message
