"""What `--report` says: as JSON, and as a page in a browser."""

import json
from itertools import pairwise

import numpy as np
import pytest
from onnx import TensorProto, helper

from artifacts import call, compile_to, small_cnn
from browser import Browser
from harness import ROOT, Graph

INGOT = ROOT / "build/bin/ingot"
# These write no machine code, which is most of a compilation's time.
QUICK = ["--stop-after", "memory"]


@pytest.fixture
def report(tmp_path):
    def make(graph, *flags):
        path = tmp_path / "r.json"
        compile_to(tmp_path / "m.mlir", graph.model(), "--report", path, *QUICK, *flags)
        return json.loads(path.read_text())

    return make


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    opened = Browser(tmp_path_factory.mktemp("chromium"))
    yield opened
    opened.close()


@pytest.fixture
def page(tmp_path, browser):
    """Opens a model's page, which must log nothing and ask for nothing."""
    path = tmp_path / "r.html"

    def show(model, *flags):
        if model:
            compile_to(tmp_path / "m.so", model, "--report", path, *(flags or QUICK))
        browser.open(path)
        return browser

    yield show
    assert browser.problems == []
    assert browser.requests == [path.as_uri()]


def visit_tabs(browser):
    """Returns each tab's text."""
    texts = {}
    for title in browser.texts("nav a"):
        browser.click("nav a", title)
        [texts[title]] = browser.texts("main > section:not([hidden])")
        assert not any(word in texts[title] for word in ["undefined", "NaN", "null", "[object"])
    return texts


def causes(reasons):
    return [reason["cause"] for reason in reasons]


def convolution():
    g = Graph()
    g.output(g.Relu(g.Conv(g.input([1, 16, 12, 10]), g.weight([32, 16, 3, 3]), pads=[1] * 4)))
    return g


def lone_transpose():
    g = Graph()
    g.output(g.Transpose(g.input([4, 6, 8]), perm=[2, 0, 1]))
    return g


def dynamic():
    g = small_cnn()
    g.declared["x0"] = ["batch", 3, 24, 20]
    return g


def branching():
    def branch(op):
        result = helper.make_tensor_value_info(op, TensorProto.FLOAT, [4])
        return helper.make_graph([helper.make_node(op, ["x0"], [op], f"in_{op}")], op, [], [result])

    g = Graph()
    g.input([4])
    chosen = g.If(g.input(np.array(True)), then_branch=branch("Exp"), else_branch=branch("Neg"))
    g.output(g.NonZero(chosen))
    return g


def test_the_source_is_the_models_own_graph(report):
    source = report(dynamic())["details"]["source"]
    assert [(node["name"], node["op"]) for node in source["nodes"][:2]] == [
        ("conv0", "Conv"),
        ("relu1", "Relu"),
    ]
    conv, relu = source["nodes"][:2]
    assert relu["inputs"] == conv["outputs"]
    assert source["tensors"][conv["outputs"][0]] == {
        "name": "conv0",
        "type": "float32[batch, 32, 24, 20]",
    }


def test_nodes_of_subgraphs_name_their_parent(report):
    nodes = report(branching())["details"]["source"]["nodes"]
    parents = {node["name"]: node.get("parent") for node in nodes}
    assert parents == {"in_Exp": "if0", "in_Neg": "if0", "if0": None, "nonzero1": None}


def test_the_dataflow_goes_through_a_concat(report):
    g = Graph()
    x = g.input([8, 8])
    a, b = g.MatMul(x, g.weight([8, 8])), g.Exp(x)
    g.output(g.MatMul(g.Concat(a, b, axis=1), g.weight([16, 4])), g.ReduceMax(b))
    got = report(g)
    flow = got["details"]["dataflow"]
    calls = {k["nodes"][0]: c for k, c in zip(got["kernels"], flow["calls"], strict=True)}
    assert sorted(calls["matmul3"]["reads"]) == sorted(
        calls["matmul0"]["writes"] + calls["exp1"]["writes"]
    )
    assert calls["matmul0"]["reads"] == calls["exp1"]["reads"]
    assert flow["tensors"][calls["matmul0"]["reads"][0]]["input"] == 0
    assert flow["tensors"][calls["matmul3"]["writes"][0]]["output"] == 0


@pytest.mark.parametrize(
    ("flags", "outside", "inside"),
    [
        ([], "NCHW", "NHWC"),
        (["--io-layout=nhwc"], "NHWC", "NHWC"),
        (["--layout=nchw"], "NCHW", "NCHW"),
    ],
)
def test_images_have_their_layouts(report, flags, outside, inside):
    tensors = report(small_cnn(), *flags)["details"]["dataflow"]["tensors"]
    assert {t["layout"] for t in tensors if "input" in t or t.get("output") == 0} == {outside}
    assert {t["layout"] for t in tensors if "32" in t["type"].split("[")[1]} == {inside}


def test_a_transpose_names_both_sides_and_its_hint_works(report):
    first, last = report(convolution())["details"]["transposes"]
    assert causes(first["reasons"]) == ["input", "convolution"]
    assert (first["permutation"], first["bytes"]) == ([0, 2, 3, 1], 16 * 12 * 10 * 4)
    assert causes(last["reasons"]) == ["convolution", "output", "cheapest"]
    assert last["absorbed"]
    assert all("--io-layout nhwc" in r["hint"] for r in [first["reasons"][0], last["reasons"][1]])
    assert report(convolution(), "--io-layout=nhwc")["details"]["transposes"] == []


def test_a_transpose_names_the_op_that_fixes_the_order(report):
    g = convolution()
    g.outputs = [g.Reshape(g.outputs[0], [1, 64, 60])]
    [transpose] = report(g, "--io-layout=nhwc")["details"]["transposes"]
    fixed = transpose["reasons"][1]
    assert (fixed["cause"], fixed["node"]) == ("fixed", "reshape2")


@pytest.mark.parametrize(
    ("flag", "reasons", "unfused"),
    [
        ("-O2", ["model", "input", "output"], ["producer", "reader"]),
        ("--layout=nchw", ["model", "option"], ["producer", "reader"]),
        ("-O0", ["model", "option"], ["option"]),
    ],
)
def test_a_transpose_that_is_a_kernel_says_why(report, flag, reasons, unfused):
    [transpose] = report(lone_transpose(), flag)["details"]["transposes"]
    assert (transpose["nodes"], transpose["absorbed"]) == (["transpose0"], False)
    assert (causes(transpose["reasons"]), causes(transpose["unfused"])) == (reasons, unfused)
    assert not any("hint" in reason for reason in transpose["reasons"])


def test_a_convolution_has_the_cheapest_candidate(report):
    got = report(convolution())
    [conv] = got["details"]["convolutions"]
    costs = {a["algorithm"]: a["cycles"] for a in conv["alternatives"] if "cycles" in a}
    assert len(costs) > 2
    assert min(costs, key=costs.get) == conv["algorithm"]
    assert got["kernels"][conv["kernels"][-1]]["algorithm"] == conv["algorithm"]

    details = report(convolution(), "--conv=im2col", "--layout=nchw")["details"]
    [conv] = details["convolutions"]
    assert (conv["algorithm"], len(conv["kernels"])) == ("im2col", 2)
    assert "--conv" in conv["alternatives"][0]["excluded"]
    assert [causes(t["reasons"]) for t in details["transposes"]] == [["algorithm"]] * 2


@pytest.mark.parametrize("graph", [small_cnn, dynamic])
def test_the_buffers_are_the_arena(report, graph):
    got = report(graph(), "-O0")
    peak = 0
    for time in range(len(got["kernels"])):
        live = [b for b in got["buffers"] if b["first"] <= time <= b["last"]]
        spans = sorted((b["offset"], b["offset"] + b["bytes"]) for b in live)
        assert all(a[1] <= b[0] for a, b in pairwise(spans))
        peak = max(peak, sum(b["bytes"] for b in live))
    assert peak == got["peak_live_bytes"]
    assert max(b["offset"] + b["bytes"] for b in got["buffers"]) == got["arena_bytes"]


def test_a_report_is_reproducible_and_changes_no_artifact(tmp_path):
    model, path = convolution().model(), tmp_path / "m.so"
    plain = compile_to(path, model).read_bytes()
    for name in ["a.html", "b.html"]:
        assert compile_to(path, model, "--report", tmp_path / name).read_bytes() == plain
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_the_page_shows_the_report(page, report):
    got = report(small_cnn())
    browser = page(small_cnn().model())
    tabs = visit_tabs(browser)
    assert "--io-layout nhwc" in tabs["Transposes"]
    assert "Profile" not in tabs
    assert browser.texts("#convolutions td b") == [
        conv["algorithm"] for conv in got["details"]["convolutions"]
    ]
    assert len(browser.texts("#memory .buffer")) == len(got["buffers"])
    assert len(browser.texts("#before .node:not(.port)")) == 5
    assert len(browser.texts("#after .node:not(.port)")) == len(got["kernels"])
    assert len(set(browser.each("#after .edge", "getComputedStyle(e).stroke"))) > 1

    browser.click("#kernels th button", "FLOP")
    order = sorted(range(len(got["kernels"])), key=lambda i: -got["kernels"][i]["flops"])
    assert browser.texts("#kernels td:first-child") == [str(i) for i in order]
    browser.click("#filter")
    browser.type("sigmoid")
    browser.click("#kernels tbody tr:not([hidden])")
    [kernel] = [kernel for kernel in got["kernels"] if "sigmoid3" in kernel["nodes"]]
    assert browser.texts("#inspector pre") == ["\n".join(kernel["schedule"])]


def test_a_node_leads_to_its_kernel_and_back(page):
    browser = page(small_cnn().model())
    browser.click("nav a", "Graph")
    browser.click("#before .node", "relu1")
    assert browser.texts("#inspector h2") == ["Relu"]
    [kernel] = browser.texts("#after .related")
    assert "Conv + Relu" in kernel
    browser.click("#after .related")
    assert browser.texts("#before .related .title") == ["Conv", "Relu"]
    browser.press("Escape")
    assert browser.texts(".selected, .related") == []


def test_a_long_graph_opens_readable_and_can_be_travelled(page):
    g = Graph()
    x = g.input([4, 8])
    for _ in range(150):
        x = g.Add(x, g.Tanh(g.MatMul(x, g.weight([8, 8]))))
    g.output(x)
    browser = page(g.model())
    browser.click("nav a", "Graph")

    def shown():
        return browser.texts("#before .node > title")

    assert "matmul0" in shown() and len(shown()) < 30
    assert min(browser.each("#before .title", "e.getBoundingClientRect().height")) >= 10
    start = browser.centre("#before .canvas")
    browser.drag(start, {**start, "y": start["y"] - 350})
    assert "matmul0" not in shown()
    browser.click("#before .minimap")
    assert "matmul225" in shown()

    browser.click("#search")
    browser.type("TANH400")
    assert browser.texts("#matches")[0].startswith("2 found")
    browser.press("Enter")
    assert browser.texts("#before .selected.found > title") == ["tanh400"]
    assert "tanh400" in browser.texts("#after .related")[0]

    browser.click("#before button", "Fit")
    boxes = browser.each("#before .box", "e.getBoundingClientRect().toJSON()")
    assert len(boxes) == 452
    assert all(a["bottom"] < b["top"] for a, b in pairwise(boxes))


def test_names_stay_text(page):
    names = [
        "</script><script>console.log(1)</script>",
        "<!--<script>",
        "<img src=x onerror=console.log(2)>",
        "\"'`\\\u2028&amp;@SCRIPT@",
        "__proto__",
        "bad~~bytes",
    ]
    g = Graph()
    g.feeds["<b>in"] = g.random([1, 4, 4, 4])
    x = "<b>in"
    for name in names:
        g.nodes.append(helper.make_node("Conv", [x, g.weight([4, 4, 1, 1])], [name], name))
        x = name
    g.output(x)

    class Model:
        def SerializeToString(self):
            return g.model().SerializeToString().replace(b"bad~~", b"bad\xff\xfe")

    browser = page(Model())
    assert "<b>in" in visit_tabs(browser)["Transposes"]
    shown = [name.replace("~~", r"\xff\xfe") for name in names]
    assert browser.texts("#before .node:not(.port) > title") == shown
    assert browser.texts("#convolutions .clip") == shown
    assert browser.each("img, script", "e.tagName") == ["SCRIPT"] * 2


@pytest.mark.parametrize(
    ("graph", "flags", "tab", "text"),
    [
        (dynamic, [], "Summary", "batch = 1"),
        (branching, [], "Summary", "branch"),
        (lone_transpose, [], "Transposes", "Its result is returned"),
        (small_cnn, ["-O0"], "Convolutions", "No choice was recorded"),
        (convolution, ["--target=cuda:sm_80"], "Summary", "Launches"),
        (convolution, ["--target=x86-64-v3,x86-64-v2"], "Summary", "x86-64-v2"),
    ],
)
def test_every_kind_of_compilation_has_a_page(page, graph, flags, tab, text):
    browser = page(graph().model(), *flags)
    assert text in visit_tabs(browser)[tab]
    assert browser.texts("#before .edge") and browser.texts("#after .edge")


@pytest.mark.parametrize(
    ("stage", "has_nodes", "has_reasons"),
    [
        ("layout", True, True),
        ("bufferize", False, True),
        ("loops", False, True),
        ("llvm", False, False),
    ],
)
def test_mlir_from_any_stage_has_a_page(page, tmp_path, stage, has_nodes, has_reasons):
    source = compile_to(tmp_path / "in.mlir", convolution().model(), "--stop-after", stage)
    flags = ["--emit", "mlir", "-o", tmp_path / "out.mlir", "--report", tmp_path / "r.html"]
    call(INGOT, "compile", source, *flags)
    browser = page(None)
    assert ("The caller passes input 'x0'" in visit_tabs(browser)["Transposes"]) == has_reasons
    assert bool(browser.texts("#before .node")) == has_nodes
    assert browser.texts("#after .node:not(.port)")


def test_bench_adds_the_profile(page, tmp_path):
    (tmp_path / "m.onnx").write_bytes(small_cnn().model().SerializeToString())
    call(INGOT, "bench", tmp_path / "m.onnx", "--runs=3", "--report", tmp_path / "r.html")
    browser = page(None)
    assert "the median of 3 runs" in visit_tabs(browser)["Profile"]
    assert len(browser.texts("#profile tbody tr")) == len(browser.texts("#kernels tbody tr"))
