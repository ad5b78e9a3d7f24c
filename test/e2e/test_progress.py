"""What `ingot` shows of itself: progress, the closing summary, and help."""

import json
import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest

from artifacts import call, executable, small_cnn
from harness import ROOT
from terminal import Terminal

INGOT = ROOT / "build/bin/ingot"
# Longer than a compile may take before it shows progress.
WHILE = 0.8


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.onnx").write_bytes(content := small_cnn().model().SerializeToString())
    # A compile of this one lasts for as long as the test holds the model back.
    os.symlink("/dev/stdin", "slow.onnx")
    return content


def statuses(terminal):
    return re.findall(r"\r([^\r]+)\x1b\[K", terminal.received.decode())


def test_progress_ticks_and_leaves_only_the_summary(model):
    with Terminal(INGOT, "compile", "slow.onnx", "--time-stages", columns=44) as terminal:
        terminal.wait_for(r"import, (\d+\.\d) s(?s:.*)import, (?!\1)\d+\.\d s")
        terminal.feed(model)
        *stages, wrote, _, _, _, _ = terminal.finish()
    assert all(re.fullmatch(r"\w+ +[\d.]+ s +total .* MiB", line) for line in stages)
    assert stages[0].startswith("import") and wrote.startswith("wrote slow.so")
    assert max(map(len, statuses(terminal))) < 44


@pytest.mark.parametrize("command", ["compile", "run", "bench"])
def test_an_error_has_its_line_to_itself(command):
    with Terminal(INGOT, command, "slow.onnx") as terminal:
        terminal.wait_for("import")
        terminal.feed(b"no model")
        [line] = terminal.finish(status=1)
    assert line.startswith("error: slow.onnx: ")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_erases_the_line(number):
    def heed():
        signal.signal(number, signal.SIG_DFL)

    with Terminal(INGOT, "compile", "slow.onnx", preexec_fn=heed) as terminal:
        terminal.wait_for("import")
        terminal.process.send_signal(number)
        assert terminal.finish(status=-number) == []
    assert sorted(os.listdir()) == ["m.onnx", "slow.onnx"]


@pytest.mark.parametrize(
    ("flags", "term", "lines"), [("--quiet", "xterm", 0), ("", "dumb", 5), ("2>log", "xterm", 5)]
)
def test_where_no_progress_is_shown(model, flags, term, lines):
    with Terminal("sh", "-c", f'"$0" compile slow.onnx {flags}', INGOT, term=term) as terminal:
        time.sleep(WHILE)
        terminal.feed(model)
        assert len(terminal.finish()) == lines
    assert b"\x1b" not in terminal.received
    assert not Path("log").exists() or Path("log").read_text() == ""


def test_the_summary_agrees_with_the_files_and_the_report():
    done = call(INGOT, "compile", "m.onnx", "-O0", "--report", "r.json")
    report = json.loads(Path("r.json").read_text())
    wrote, target, kernels, weights, arena = done.stdout.splitlines()

    def kilobytes(count):
        return f"{count / 1000:.1f} kB"

    files = [f"{name} ({kilobytes(os.path.getsize(name))})" for name in ("m.so", "m.h", "r.json")]
    assert wrote.startswith(f"wrote {', '.join(files)} in ") and done.stderr == ""
    assert report["cpu"] in target
    assert [int(count) for count in re.findall(r"\d+", kernels)] == [
        len(report["kernels"]),
        report["transposes"],
        report["fallbacks"],
    ]
    assert weights.endswith(kilobytes(report["weight_bytes"]))
    assert arena.endswith(kilobytes(report["arena_bytes"]))


def test_the_summary_stays_out_of_other_output():
    for path in ("-", "/dev/stdout"):
        assert json.loads(call(INGOT, "compile", "m.onnx", "-O0", "--report", path).stdout)
    text = [INGOT, "compile", "m.onnx", "--stop-after", "fuse"]
    assert call(*text).stdout == ""
    with Terminal(*text) as terminal:
        [line] = terminal.finish()
    assert line.startswith("wrote m.mlir (")


def example_in(text):
    return text.partition("\nexample:\n")[2].split()


def test_each_command_has_help_with_an_example():
    overview = call(INGOT, "--help").stdout
    assert example_in(overview)[0] == "ingot" and call(INGOT, "help").stdout == overview
    commands = re.findall(r"^  (\w+)  +[A-Z]", overview, re.MULTILINE)
    assert {"compile", "run", "bench"} < set(commands)
    for command in commands:
        text = call(INGOT, command, "--help").stdout
        assert call(INGOT, "help", command).stdout == text
        assert max(map(len, text.splitlines())) <= 100
        # Its usage is right, so what it is refused for is the file that it names.
        example = text.partition("\nexample:\n")[2].splitlines()[0].split()
        assert example[:2] == ["ingot", command]
        assert "No such file" in call(INGOT, *example[1:], status=1).stderr
    assert "no command 'build'" in call(INGOT, "help", "build", status=2).stderr


def test_the_example_of_ingot_opt_runs():
    text = call(INGOT.with_name("ingot-opt"), "--help").stdout
    for line in text.partition("\nexample:\n")[2].splitlines():
        program, *arguments = line.split()
        call(INGOT.with_name(program), *arguments)
    assert 'ingot.stage = "layout"' in Path("b.mlir").read_text()


def test_the_example_of_a_program_names_its_inputs(tmp_path):
    program = executable(tmp_path, small_cnn(), "-O0")
    assert example_in(call(program, "--help").stdout)[:3] == [str(program), "--input", "x0=0.npy"]


def test_the_digits_example_has_an_example():
    script = ROOT / "examples/digits/predict.py"
    assert "examples/digits/predict.py" in example_in(call(sys.executable, script, "-h").stdout)
