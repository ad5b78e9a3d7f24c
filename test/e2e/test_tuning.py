"""Schedule files between models, and `ingot tune`."""

import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest

import ingot
from harness import ROOT, Graph, check

INGOT = ROOT / "build" / "bin" / "ingot"
FILE = Path("m.schedules")
TUNE = ["tune", "m.onnx", "-o", FILE, "--threads", "1"]
EDITED = ["out: split(d0, a, b, 5) unroll(b)", "matmul: compute_at(out.a) pack(rhs, n, 4)"]


def command(*arguments, status=0):
    done = subprocess.run([INGOT, *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def dump(graph, *options):
    onnx.save(graph.model(), "m.onnx")
    return command("compile", "m.onnx", "--emit", "schedules", "-o", "-", *options).stdout


def with_lines(text, lines):
    """Replaces the schedule of a dump's only kernel."""
    assert text.count("\n  kernel ") == 1
    return "".join(re.findall(r"(?m)^(?!    ).*\n", text)) + "\n".join(lines) + "\n"


def kernels(graph, **options):
    return check(graph.model(), graph.feeds, **options).report["kernels"]


def tried():
    lines = re.findall(r"(?m)^  tried (.*)", FILE.read_text()) if FILE.exists() else []
    return " ".join(lines).split()


def product(epilogue=None, constant=True):
    g = Graph()
    y = g.MatMul(g.input([12, 20]), (g.weight if constant else g.input)([20, 16]))
    g.output(g.node(epilogue, y) if epilogue else y)
    return g


def convolution():
    g = Graph()
    g.output(g.Conv(g.input([1, 8, 10, 10]), g.weight([16, 8, 3, 3]), pads=[1] * 4))
    return g


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("forced", [[], ["--conv", "im2col"]])
def test_an_unedited_dump_gives_the_same_bytes(forced):
    g = Graph()
    x = g.input([1, 32, 16, 16])
    # One shape, with three epilogues, and with weights that Winograd does not take.
    y = g.Relu(g.Conv(x, g.weight([32, 32, 3, 3]), pads=[1] * 4))
    y = g.Add(g.Conv(y, g.weight([32, 32, 3, 3]), pads=[1] * 4), x)
    y = g.Conv(y, g.input([32, 32, 3, 3]), pads=[1] * 4)
    g.output(g.Softmax(g.MaxPool(y, kernel_shape=[2, 2])), g.Exp(x), g.Neg(g.input([0, 3])))
    text = dump(g, *forced)
    assert "target host" not in text
    FILE.write_text(text, encoding="utf-8-sig", newline="\r\n")
    command("compile", "m.onnx", *forced)
    default = Path("m.so").read_bytes()
    assert command("compile", "m.onnx", "--schedules", FILE).stderr == ""
    assert Path("m.so").read_bytes() == default


def test_an_edit_serves_its_kernel_and_another_epilogue():
    FILE.write_text(with_lines(dump(product()), EDITED))
    for graph in (product(), product("Tanh")):
        assert [kernel["schedule"] for kernel in kernels(graph, schedules=FILE)] == [EDITED]
    for name in ("run", "bench"):
        np.save("x.npy", product().feeds["x0"])
        assert command(name, "m.onnx", "--input", "x.npy", "--schedules", FILE).stderr == ""


def test_what_does_not_fit_another_model_leaves_its_default():
    FILE.write_text(with_lines(dump(product()), EDITED))
    other = product(constant=False)
    with pytest.warns(ingot.CompileWarning, match="keeps its default.*not a constant"):
        assert kernels(other, schedules=FILE) == kernels(other)


def test_a_mistake_in_a_dump_is_refused():
    text = with_lines(dump(product()), ["out: unroll(d0)", "matmul: parallel(k)"])
    FILE.write_text(text)
    line = len(text.splitlines())
    with pytest.raises(ingot.CompileError, match=f"^m.schedules:{line}: loop 'k'"):
        ingot.compile("m.onnx", schedules=FILE)


def test_elementwise_kernels_of_one_shape_share_nothing():
    first, second = Graph(), Graph()
    first.output(first.Exp(first.input([6, 8])))
    second.output(second.Tanh(second.input([6, 8])))
    FILE.write_text(with_lines(dump(first), ["out: unroll(d0)"]))
    assert kernels(first, schedules=FILE)[0]["schedule"] == ["out: unroll(d0)"]
    assert kernels(second, schedules=FILE) == kernels(second)


@pytest.mark.parametrize("algorithm", ["direct", "im2col", "winograd4", "winograd4lean"])
def test_an_algorithm_alone_gets_its_default_schedules(algorithm):
    g = convolution()
    target, op = re.findall(r"(?m)^(?:target|op conv) .*", dump(g))
    FILE.write_text(f"ingot-schedules 1\n{target}\n{op}\nalgorithm {algorithm}\n")
    assert kernels(g, schedules=FILE) == kernels(g, conv=algorithm)


def test_tune_writes_what_it_reports_and_keeps_the_rest_of_the_file():
    g = Graph()
    g.output(g.Relu(g.input([64, 64])))
    slow = ["out: reorder(d1, d0)"]
    others = "target sparc\n\n# Mine.\nop matmul 1x1xf32 * 1x1xf32\n  kernel matmul\n    a: b()\n"
    FILE.write_text(with_lines(dump(g), slow) + others)
    done = command(*TUNE)
    assert done.stderr == ""
    kept = re.match(r"tried [1-9].* (\d+) kept, 0 dropped", done.stdout)[1]
    assert others in FILE.read_text()
    assert (kernels(g, schedules=FILE)[0]["schedule"] == slow) == (kept == "0")
    assert "tried 0 candidates" in command(*TUNE).stdout


def start_until(count, *options, **streams):
    """Starts the tuner, and returns it once it has saved `count` candidates as tried."""
    process = subprocess.Popen([INGOT, *TUNE, *options], text=True, **streams)
    while len(tried()) < count:
        assert process.poll() is None
        time.sleep(0.02)
    return process


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_tune_goes_on_where_it_was_stopped(stop, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    g = convolution()
    onnx.save(g.model(), "m.onnx")
    before = set()
    for _ in range(2):
        process = start_until(len(before) + 1, stdout=subprocess.PIPE)
        process.send_signal(stop)
        summary = process.communicate()[0]
        assert process.returncode == -stop
        assert ("interrupted with" in summary) == (stop == signal.SIGINT)
        assert set(tried()) > before
        before = set(tried())
        kernels(g, schedules=FILE)


def test_tune_finds_and_drops_the_wrong_candidates():
    g = Graph()
    for size in (10, 12):
        x = g.input([1, 2, size, size])
        g.output(g.Conv(x, g.weight([16, 2, 3, 3]), pads=[1] * 4))
    # Winograd spreads this over its tile as NaN, in the first convolution only.
    g.feeds["x0"][0, 0, 4, 4] = np.inf
    assert "winograd" not in dump(g)
    for name, array in g.feeds.items():
        np.save(name, array)
    inputs = [f"--input={name}={name}.npy" for name in g.feeds]
    # Six algorithms for each.
    process = start_until(12, *inputs, stderr=subprocess.PIPE)
    process.send_signal(signal.SIGINT)
    dropped = process.communicate()[1].splitlines()
    assert [line.split()[2] for line in dropped] == ["winograd2", "winograd4", "winograd4lean"]
    assert all("10x10" in line and "other infinities or NaNs" in line for line in dropped)
    kernels(g, schedules=FILE)


def test_tune_draws_a_bar_on_a_terminal_and_stops_at_its_budget():
    onnx.save(convolution().model(), "m.onnx")
    screen, terminal = pty.openpty()
    done = subprocess.run(
        [INGOT, *TUNE, "--budget", "1"], stdout=subprocess.PIPE, stderr=terminal, check=True
    )
    assert re.search(rb"\r\[[#.]+\] \d+/1 s", os.read(screen, 4096))
    assert b"out of time" in done.stdout
    os.close(screen)
    os.close(terminal)


def test_tune_leaves_a_file_of_another_kind_alone():
    onnx.save(product().model(), "m.onnx")
    FILE.write_text("notes\n")
    assert "m.schedules:1: not a schedule file" in command(*TUNE, status=1).stderr
    assert FILE.read_text() == "notes\n"
    assert "nothing to tune" in command(*TUNE, "-O0", status=1).stderr


@pytest.mark.parametrize("subject", ["weights", "activations"])
def test_a_stage_that_reads_nothing_has_nothing_to_prefetch(subject):
    g = Graph()
    x = g.input([3, 40])
    g.declared[x] = ["n", 40]
    g.output(g.ConstantOfShape(g.Shape(x), value=onnx.numpy_helper.from_array(np.float32([2]))))
    FILE.write_text(
        with_lines(dump(g), [f"broadcast: compute_root() prefetch({subject}, broadcast.d0)"])
    )
    check(g.model(), g.feeds, schedules=FILE)
