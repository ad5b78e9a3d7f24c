"""The program that `--emit exe` makes, on this machine and on emulated ones."""

import platform
import re
import resource
import shutil
import signal

import numpy as np
import pytest

from artifacts import call, compile_to, lookup, small_cnn
from harness import Graph, compare, run_onnxruntime

CNN = small_cnn()
IMAGE = CNN.feeds["x0"]
AARCH64 = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]

emulated = pytest.mark.skipif(
    not shutil.which("qemu-aarch64") or platform.machine() != "x86_64",
    reason="needs qemu-user on x86-64",
)


def executable(folder, g, *flags):
    return compile_to(folder / "model", g.model(), "--emit", "exe", *flags)


@pytest.fixture(scope="module")
def cnn(tmp_path_factory):
    return executable(tmp_path_factory.mktemp("exe"), CNN)


def check_program(command, folder, g=CNN, feeds=None):
    """Runs a program on files, and compares those that it writes with ONNX Runtime's outputs."""
    for index, (name, array) in enumerate((feeds or g.feeds).items()):
        np.save(folder / f"in={index}.npy", array)
        command = [*command, "--input", f"{name}={folder}/in={index}.npy"]
    printed = call(*command, "--output-dir", folder / "out").stdout
    got = [np.load(path) for path in re.findall(r" -> (.*)", printed)]
    compare(got, run_onnxruntime(g.model(), g.feeds))


@pytest.mark.parametrize("threads", [[], ["--threads", "1"], ["--threads=5"]])
def test_answers(cnn, tmp_path, threads):
    check_program([cnn, *threads], tmp_path)
    assert {path.stem for path in (tmp_path / "out").iterdir()} == set(CNN.outputs)


def test_fortran_order_and_big_endian(cnn, tmp_path):
    check_program([cnn], tmp_path, feeds={"x0": np.asfortranarray(IMAGE.astype(">f4"))})


def test_types_empty_shapes_and_awkward_names(tmp_path):
    g = Graph()
    g.feeds = {
        "a": np.array(2.5),
        "a=b": np.array([True, False]),
        "../up": np.zeros([2, 0], np.int8),
        "._/up": np.array([1.5], np.float16),
    }
    g.output(*g.feeds)
    check_program([executable(tmp_path, g)], tmp_path, g)
    assert len(list((tmp_path / "out").iterdir())) == 4


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (IMAGE.astype(np.float64), "float32, but is float64; convert it with x.astype"),
        (IMAGE.transpose(0, 2, 3, 1), "[1, 3, 24, 20], but has [1, 24, 20, 3]; this looks like"),
        (np.array([None]), "pickled"),
    ],
)
def test_refuses_a_wrong_array(cnn, tmp_path, array, words):
    np.save(tmp_path / "x.npy", array)
    message = call(cnn, "--input", "x.npy", "--output-dir", "out", cwd=tmp_path, status=1).stderr
    assert message.startswith("error: x.npy: ") and words in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("inputs", "words"),
    [([], "'x0' is missing"), (["x=x.npy"], "no input 'x'"), (["x0=x.npy"] * 2, "twice")],
)
def test_refuses_wrong_names(cnn, tmp_path, inputs, words):
    np.save(tmp_path / "x.npy", IMAGE)
    message = call(cnn, *(f"--input={x}" for x in inputs), cwd=tmp_path, status=1).stderr
    assert words in message and "'x0': float32 [1, 3, 24, 20]" in message


@pytest.mark.parametrize("arguments", [["--inptu"], ["--input"], ["--threads", "two"], ["x.npy"]])
def test_wrong_usage(cnn, arguments):
    assert arguments[-1] in call(cnn, *arguments, status=2).stderr


def test_help_lists_the_tensors(cnn):
    assert "'x0': float32 [1, 3, 24, 20]" in call(cnn, "--help").stdout


def test_a_failed_write_leaves_earlier_outputs(cnn, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    np.save(tmp_path / "x.npy", IMAGE)
    command = [cnn, "--input", "x.npy"]
    assert "No such file" in call(*command, "--output-dir=a/b", cwd=tmp_path, status=1).stderr
    call(*command, cwd=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = call(*command, cwd=tmp_path, preexec_fn=limit_file_size, status=1)
    assert "File too large" in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failed_run_writes_nothing(tmp_path):
    np.save(tmp_path / "x.npy", np.array([0, 4]))
    program = executable(tmp_path, lookup())
    assert "gather0" in call(program, "--input", "x.npy", cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "gather0.npy").exists()


def test_times_itself(cnn, tmp_path):
    printed = call(cnn, "--bench", "--runs", "7", "--threads", "2", cwd=tmp_path).stdout
    median, fastest = map(float, re.findall(r"([\d.]+) ms", printed))
    assert 0 < fastest <= median and "7 runs, 2 threads" in printed
    assert not list(tmp_path.iterdir())


@emulated
def test_aarch64_answers(tmp_path):
    program = executable(tmp_path, CNN, "--target", "aarch64")
    check_program([*AARCH64, "-cpu", "cortex-a53", program, "--threads", "3"], tmp_path)


@emulated
def test_an_old_x86_runs_the_portable_level(tmp_path):
    program = executable(tmp_path, CNN, "--target", "x86-64-v2")
    check_program(["qemu-x86_64", "-cpu", "Nehalem", program], tmp_path)


@emulated
@pytest.mark.parametrize(
    ("target", "emulator", "missing", "advice"),
    [
        ("x86-64-v3", ["qemu-x86_64", "-cpu", "Nehalem"], "avx2", "--target x86-64-v2"),
        # The instructions are there, but the system would not save their registers.
        ("x86-64-v3", ["qemu-x86_64", "-cpu", "max,-xsave"], "avx2", "--target x86-64-v2"),
        ("neoverse-v1", [*AARCH64, "-cpu", "cortex-a53"], "sve", "--target aarch64"),
    ],
)
def test_a_cpu_that_lacks_a_feature(tmp_path, target, emulator, missing, advice):
    program = executable(tmp_path, lookup(), "--target", target)
    message = call(*emulator, program, "--bench", status=1).stderr
    assert missing in re.search(r"lacks (.*);", message)[1].split(", ") and advice in message
    assert "median" in call(*emulator[:-1], "max", program, "--bench", "--runs=1").stdout
