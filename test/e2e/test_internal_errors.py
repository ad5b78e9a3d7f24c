"""A bug is reported as Ingot's, with a reproducer. A mistake, a shortage or a signal is not."""

import os
import pickle
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import ingot
from harness import ROOT, Graph

INGOT = ROOT / "build/bin/ingot"
PLUGIN = ROOT / "build/lib/broken.so"
COMPILE = ["compile", "m.onnx", "-o", "out.so"]
BROKEN = ["--load-plugin", PLUGIN]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A model of two kernels and an earlier output, with temporary files in `tmp`."""
    (tmp_path / "it's here" / "tmp").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "it's here")
    monkeypatch.setenv("TMPDIR", str(Path("tmp").absolute()))
    monkeypatch.setenv("INGOT", str(INGOT))
    g = Graph()
    g.output(g.MatMul(g.input([2, 256]), g.weight([256, 256])), g.Neg(g.input([3])))
    g.declared["x0"] = ["n", 256]
    onnx.save(g.model(), "m.onnx")
    Path("out.so").write_bytes(b"earlier")


def run(*arguments, program=INGOT):
    done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=120)
    assert Path("out.so").read_bytes() == b"earlier"
    return done


def reproducer(done, stage, cause):
    assert done.returncode == 3, done.stderr
    error, blame, where = done.stderr.splitlines()
    assert re.match(rf"error: \S+: internal error in the stage '{stage}': .*{cause}", error), error
    assert blame == "note: this is a bug in Ingot or in a plugin; please report it"
    return Path(where.removeprefix("note: the reproducer is in "))


def refusal(done):
    assert done.returncode == 1, done.stderr
    assert re.fullmatch(r"error: .*\n", done.stderr), done.stderr
    assert not re.search("bug|internal", done.stderr)
    assert not os.listdir("tmp") and not list(Path().glob(".ingot*"))
    return done.stderr


FAULTS = {
    "null": ("schedule", "segmentation fault"),
    "overflow": ("schedule", "stack overflow"),
    "assertion": ("schedule", "the assertion 'fault != \"assertion\"' failed"),
    "fatal": ("schedule", "cannot select"),
    "exception": ("schedule", "uncaught exception: no such element"),
    "invalid": ("schedule", "must be a positive integer"),
    "schedule": ("(pack|loops)", "illegal schedule"),
    "undefined": ("link", "linking failed: .*nowhere"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_leaves_a_reproducer_that_replays_it(fault, monkeypatch):
    monkeypatch.setenv("BROKEN", fault)
    stage, cause = FAULTS[fault]
    found = reproducer(run(*COMPILE, *BROKEN, "--dim", "n=2"), stage, cause)
    assert sorted(os.listdir()) == ["m.onnx", "out.so", "tmp"]
    assert os.listdir("tmp") == [found.name]
    report = (found / "report.txt").read_text()
    assert f"version: Ingot {ingot.__version__}" in report and "libIngot" in report
    assert re.search(r"command: \S*ingot compile m.onnx -o out.so --load-plugin .* n=2", report)
    # The weight of 256 kB is left out.
    assert (found / "input.mlir").stat().st_size < 100_000

    os.remove("m.onnx")
    again = run(program=found / "replay.sh")
    assert again.returncode in (1, 3) and re.search(cause, again.stderr), again.stderr


def test_a_reproducer_compiles_once_the_bug_is_gone(monkeypatch):
    monkeypatch.setenv("BROKEN", "null")
    found = reproducer(run(*COMPILE, *BROKEN), "schedule", "")
    assert 'ingot.stage = "dispatch"' in (found / "input.mlir").read_text()
    opt = run(found / "input.mlir", "--ingot-schedule", *BROKEN, program=f"{INGOT}-opt")
    assert opt.returncode == -signal.SIGSEGV
    monkeypatch.delenv("BROKEN")
    assert run(program=found / "replay.sh").returncode == 0
    assert ingot.load(found / "replayed.so").outputs[0].name == "matmul0"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs a second thread")
@pytest.mark.parametrize("fault", ["null", "overflow", "exception"])
def test_a_fault_on_another_thread(fault, monkeypatch):
    monkeypatch.setenv("BROKEN", fault)
    monkeypatch.setenv("BROKEN_IN", "worker")
    reproducer(run(*COMPILE, *BROKEN), *FAULTS[fault])


@pytest.mark.parametrize("fault", ["overflow", "exception"])
def test_a_fault_in_the_importer_keeps_the_model(fault, monkeypatch):
    monkeypatch.setenv("BROKEN", fault)
    monkeypatch.setenv("BROKEN_IN", "import")
    np.save("x.npy", np.ones(3, np.float32))
    found = reproducer(run(*COMPILE, *BROKEN, "--bind=x1=x.npy"), "import", FAULTS[fault][1])
    os.remove("m.onnx")
    os.remove("x.npy")
    reproducer(run(program=found / "replay.sh"), "import", FAULTS[fault][1])


@pytest.mark.parametrize("command", ["run", "bench", "verify", "tune"])
def test_every_command_reports_a_fault(command, monkeypatch):
    monkeypatch.setenv("BROKEN", "null")
    assert (reproducer(run(command, "m.onnx", *BROKEN), "schedule", "") / "input.mlir").exists()


def test_a_bug_is_reported_even_with_nowhere_to_write(monkeypatch):
    monkeypatch.setenv("BROKEN", "null")
    monkeypatch.setenv("TMPDIR", "absent")
    done = run(*COMPILE, *BROKEN)
    assert done.returncode == 3 and "note: there is no reproducer: " in done.stderr


@pytest.mark.parametrize("start", [ingot.compile, ingot.InferenceSession])
def test_python_raises_an_error_of_its_own(start, monkeypatch):
    monkeypatch.setenv("BROKEN", "assertion")
    with pytest.raises(ingot.InternalError, match=r"^the given model: internal error") as caught:
        start(onnx.load("m.onnx"), plugins=PLUGIN, cache=False)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, ingot.Error) and not isinstance(error, ingot.CompileError)
    assert str(error.reproducer) in str(error)
    reproducer(run(program=error.reproducer / "replay.sh"), *FAULTS["assertion"])


def test_running_out_of_memory_is_no_bug(monkeypatch):
    monkeypatch.setenv("BROKEN", "memory")
    assert "m.onnx: out of memory in the stage 'schedule'" in refusal(run(*COMPILE, *BROKEN))


def test_being_killed_is_no_bug(monkeypatch):
    monkeypatch.setenv("BROKEN", "killed")
    with pytest.raises(ingot.CompileError, match="Killed; the system may have run out of memory"):
        ingot.compile("m.onnx", plugins=PLUGIN)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGQUIT", "SIGABRT"])
def test_a_signal_from_outside_is_no_bug(name, monkeypatch):
    monkeypatch.setenv("BROKEN", "wait")
    command = ["prlimit", "--core=0", "env", "--default-signal", INGOT, *COMPILE, *BROKEN]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"waiting\n"
            process.send_signal(signal.Signals[name])
            assert process.communicate(timeout=60)[1] == b""
        finally:
            process.kill()
    assert process.returncode == -signal.Signals[name]
    assert sorted(os.listdir()) == ["m.onnx", "out.so", "tmp"] and not os.listdir("tmp")


def test_a_closed_pipe_is_no_bug():
    reader, writer = os.pipe()
    os.close(reader)
    command = [INGOT, "compile", "m.onnx", "--stop-after=import", "-o", "-"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == os.EX_IOERR and not done.stderr and not os.listdir("tmp")


@pytest.mark.parametrize("fault", ["null", "fatal", "exception"])
def test_a_plugin_that_breaks_as_it_loads_is_refused(fault, monkeypatch):
    monkeypatch.setenv("BROKEN", fault)
    monkeypatch.setenv("BROKEN_IN", "load")
    assert f"cannot load the plugin '{PLUGIN}': " in refusal(run(*COMPILE, *BROKEN))


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--target=cuda:sm_75 --precision=bf16", "have no bf16"),
        ("--target=cuda:sm_80 --include-key=cpu", "cannot be included"),
        ("--schedules=absent", "absent: cannot read it"),
        ("--schedules=m.onnx", "m.onnx:"),
        ("--bind=x1=absent.npy", "absent.npy"),
    ],
)
def test_options_that_a_stage_turns_down(flags, cause):
    assert cause in refusal(run(*COMPILE, *flags.split()))


def stopped_after(stage):
    done = run("compile", "m.onnx", f"--stop-after={stage}", "-o", "-")
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal_of_mlir(text):
    Path("m.mlir").write_text(text)
    return refusal(run("compile", "m.mlir", "-o", "out.so"))


# One of each kind of IR.
STAGES = ["conv", "bufferize", "loops", "memory", "llvm"]


@pytest.mark.parametrize("stage", STAGES)
def test_edited_mlir_is_refused(stage):
    text = stopped_after(stage)
    for other in set(STAGES) - {stage}:
        edited = text.replace(f'ingot.stage = "{stage}"', f'ingot.stage = "{other}"')
        assert f"it stopped after '{other}', but it has" in refusal_of_mlir(edited)
    newer = text.replace("ingot.version = 1", "ingot.version = 99")
    assert "use a newer Ingot" in refusal_of_mlir(newer)
    assert "'ingot.polish'" in refusal_of_mlir(re.sub(r"(llvm\.)?return", "ingot.polish", text))
    assert "no function" in refusal_of_mlir(re.sub(r"@(main|ingot_entry)\b", "@start", text))
    refusal_of_mlir(text[:1000])
