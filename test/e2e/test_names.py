"""Whatever a model calls its parts, the names stay text in all that is made of it."""

import json
import os
import re
import subprocess
import unicodedata

import numpy as np
import pytest
from onnx import TensorProto, helper

import ingot
from artifacts import call
from harness import ROOT

INGOT = ROOT / "build/bin/ingot"
NAMES = [
    # C and assembly
    *[b"*/ oops /*", b"*??/\n/", b"ends in \\", b"a\\\n#error b", b"int", b"ingot_entry"],
    *[b'"; .error "x', b"\n.error\n", b"%n%s%999d", b"{0}{"],
    # Files
    *[b"../up", b"/root", b"..", b"-rf", b"a/b", b"a:b", b"Case", b"case", b"a=b,c"],
    # Schedules, pages and terminals
    *[b"# x\r\nkernel y", b"</script><script>oops", b"\x1b]0;oops\x07\x1b[2J\x7f"],
    "\x9b2J\u202e\u2028größe".encode(),
    # Pairs that differ only in what C or UTF-8 cannot hold
    *[b"nul\0a", b"nul\0b", b"bad\xff", b"bad\xfe"],
]
EVERYTHING = b"".join(NAMES)
NAMES += [b"n" * 2000 + b"1", b"n" * 2000 + b"2"]
FILE = "-*\\ %n \x1b[2J\n#é<b>.onnx"


def spelt(name):
    """What Ingot calls it."""
    return name.decode(errors="backslashreplace").replace("\0", r"\x00")


def hostile_model():
    """Each name is an input, an output and a node. One more name is all of them together."""
    # Protobuf takes only UTF-8, so two bytes are put in afterwards.
    *inputs, everything = (
        name.replace(b"\xff", b"\1").replace(b"\xfe", b"\2").decode()
        for name in [*NAMES, EVERYTHING]
    )
    total, nodes = inputs[0], []
    for index, name in enumerate(inputs):
        nodes.append(helper.make_node("Add", [total, name], [total := f"sum{index}"], name))
    nodes += [
        helper.make_node("Gather", [total, "index"], ["picked"], everything),
        helper.make_node("NonZero", [total], ["places"]),
        helper.make_node("Cast", ["places"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["floats", total], ["weighted"], everything + "2"),
    ]
    values = [helper.make_tensor_value_info(x, TensorProto.FLOAT, [everything]) for x in inputs]
    index = helper.make_tensor_value_info("index", TensorProto.INT64, [1])
    results = [helper.make_empty_tensor_value_info(name) for name in ("picked", "weighted")]
    graph = helper.make_graph(nodes, everything, [*values, index], values + results)
    model = helper.make_model_gen_version(
        graph, opset_imports=[helper.make_opsetid("", 20)], producer_name=everything
    )
    helper.set_model_props(model, {everything: everything})
    return model.SerializeToString().replace(b"bad\1", b"bad\xff").replace(b"bad\2", b"bad\xfe")


INPUTS = [spelt(name) for name in NAMES]
FEEDS = {name: np.full(3, i + 1, np.float32) for i, name in enumerate(INPUTS)}
FEEDS["index"] = np.array([1])
TOTAL = 1 + sum(range(1, len(NAMES) + 1))
WANT = [[i + 1] * 3 for i in range(len(NAMES))] + [[TOTAL], [[0, TOTAL, 2 * TOTAL]]]
# Each fails a run, with a message from another place.
FAULTS = [
    ({"index": np.array([3])}, "an index is outside"),
    ({INPUTS[1]: np.zeros(2, np.float32)}, "2"),
    ({INPUTS[1]: np.float32([0, 0, 2 - TOTAL])}, " is 2"),
    ({INPUTS[-8]: np.zeros(3)}, "must be float32"),
]


def check_harmless(printed):
    text = printed if isinstance(printed, str) else printed.decode()
    kinds = {c: unicodedata.category(c) for c in set(text) - {"\n"}}
    assert not [c for c, kind in kinds.items() if kind in ("Cc", "Cf", "Zl")], text
    return text


def shown(*command, status=0, **options):
    """All that a command prints, which must hold nothing that a terminal would obey."""
    done = subprocess.run(command, capture_output=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return check_harmless(done.stdout + done.stderr)


def input_flags(folder, feeds):
    for index, array in enumerate(feeds.values()):
        np.save(folder / f"in{index}.npy", array)
    return [f"--input={name}={folder}/in{index}.npy" for index, name in enumerate(feeds)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / FILE).write_bytes(hostile_model())
    flags = ["-o", "m.so", "--report", "m.json", "--include-key", "profile"]
    shown(INGOT, "compile", *flags, "--", FILE, cwd=folder)
    shown(INGOT, "compile", "--stop-after=llvm", "-o", "m.mlir", "--", FILE, cwd=folder)
    # Through MLIR's text, which must give each name back.
    shown(INGOT, "compile", "m.mlir", "--emit=exe", "-o", "program", cwd=folder)
    return folder


@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]])
def test_the_header(home, language):
    check_harmless((home / "m.h").read_bytes())
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
    for compiler in ["clang-22", *["gcc"] * (language[0] == "-xc")]:
        call(compiler, *language, *flags, "-", input='#include "m.h"\n', cwd=home)


def test_symbols(home):
    symbols = call("nm", "--format=just-symbols", home / "m.so").stdout.splitlines()
    assert symbols and all(re.fullmatch(r"[\w.@$]+", symbol, re.ASCII) for symbol in symbols)


@pytest.mark.parametrize(("kind", "language"), [("asm", "assembler"), ("llvm", "ir")])
def test_text_assembles(home, tmp_path, kind, language):
    shown(INGOT, "compile", "m.mlir", "--emit", kind, "-o", tmp_path / "text", cwd=home)
    check_harmless((tmp_path / "text").read_text().replace("\t", " "))
    call("clang-22", "-x", language, "-c", "text", "-o", "text.o", cwd=tmp_path)


def test_ptx_holds_no_name(home):
    flags = ["--emit=ptx", "--target=cuda:sm_80", "-o", "-", "--", FILE]
    ptx = call(INGOT, "compile", *flags, cwd=home).stdout
    assert ".entry" in ptx and "oops" not in ptx and ptx.isascii()


@pytest.mark.parametrize("program", [[INGOT, "run", "m.so"], ["./program"]], ids=["run", "exe"])
def test_output_files_and_messages(home, tmp_path, program):
    out = tmp_path / "deep/out"
    out.parent.mkdir()
    printed = shown(*program, *input_flags(tmp_path, FEEDS), "--output-dir", out, cwd=home)
    paths = [line[line.rindex(str(out)) :] for line in printed.splitlines()]
    assert [np.load(path).tolist() for path in paths] == WANT
    assert os.listdir(out.parent) == ["out"]
    assert len({name.lower() for name in os.listdir(out) if name[0] not in ".-"}) == len(WANT)
    for feeds, words in FAULTS:
        flags = [*input_flags(tmp_path, FEEDS | feeds), "--output-dir", out]
        assert words in shown(*program, *flags, cwd=home, status=1)
    assert "is missing" in shown(*program, cwd=home, status=1)


def test_python(home):
    model = ingot.load(home / "m.so")
    assert [info.name for info in model.inputs] == list(FEEDS)
    assert model.inputs[0].shape == (spelt(EVERYTHING),)
    assert [y.tolist() for y in model.run(FEEDS)] == WANT
    check_harmless(repr(model))
    for feeds in [{}, *(FEEDS | feeds for feeds, _ in FAULTS), FEEDS | {INPUTS[-8]: None}]:
        with pytest.raises(ingot.Error) as raised:
            model.run(feeds)
        check_harmless(str(raised.value))
    with pytest.raises(ingot.RunError, match="%n%s%999d"):
        model.run(FEEDS | FAULTS[2][0])


def test_a_session(home):
    session = ingot.InferenceSession(home / FILE)
    assert [x.name for x in session.get_inputs()] == list(FEEDS)
    assert [y.tolist() for y in session.run(INPUTS, FEEDS)] == WANT[:-2]
    metadata = EVERYTHING.decode(errors="replace")
    assert session.get_modelmeta().custom_metadata_map == {metadata: metadata}


def test_json_and_the_page(home, tmp_path):
    report = json.loads((home / "m.json").read_bytes())
    assert [x["name"] for x in report["inputs"]] == list(FEEDS)
    assert {node for kernel in report["kernels"] for node in kernel["nodes"]} >= set(INPUTS)

    flags = [*input_flags(tmp_path, FEEDS), "--runs=1", "--profile"]
    shown(INGOT, "bench", "m.so", *flags, "--trace", tmp_path / "t.json", cwd=home)
    trace = json.loads((tmp_path / "t.json").read_bytes())
    assert json.dumps(INPUTS[0])[1:-1] in json.dumps(trace)

    flags = ["--stop-after=memory", "-o", tmp_path / "m.mlir", "--report", tmp_path / "r.html"]
    shown(INGOT, "compile", *flags, "--", FILE, cwd=home)
    page = (tmp_path / "r.html").read_bytes().decode()
    assert "oops" in page and page.count("<script") == page.count("</script") == 2


def test_schedules_read_back(home, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    shown(INGOT, "compile", "--emit=schedules", "-o", first, "--", FILE, cwd=home)
    flags = ["--emit=schedules", "--schedules", first, "-o", second]
    assert shown(INGOT, "compile", *flags, "--", FILE, cwd=home) == ""
    assert "oops" in check_harmless(first.read_bytes())
    assert second.read_bytes() == first.read_bytes()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ([INGOT, "inspect", "--", FILE], 0),
        ([INGOT, "inspect", "m.so"], 0),
        ([INGOT, "inspect", "m.mlir"], 0),
        ([INGOT, "compile", "--dim", "absent=1", "--", FILE], 1),
        ([INGOT, "bench", "m.so", "--runs=1"], 0),
        (["./program", "--help"], 0),
    ],
)
def test_the_terminal(home, command, status):
    assert "oops" in shown(*command, cwd=home, status=status)


def test_values_and_verdicts_on_the_terminal(home, tmp_path):
    flags = input_flags(tmp_path, FEEDS)
    assert len(shown(INGOT, "run", "m.so", *flags, cwd=home).splitlines()) == len(WANT)
    np.save(tmp_path / "wrong.npy", np.zeros(3, np.float32))
    flags += ["--expect", f"{INPUTS[-8]}={tmp_path}/wrong.npy"]
    assert "oops" in shown(INGOT, "verify", "m.so", *flags, cwd=home, status=1)
