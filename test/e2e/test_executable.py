"""The program that `--emit exe` makes."""

import re
import resource
import signal

import numpy as np
import pytest

from artifacts import call, check_program, executable, lookup, small_cnn
from harness import Graph

CNN = small_cnn()
IMAGE = CNN.feeds["x0"]


@pytest.fixture(scope="module")
def cnn(tmp_path_factory):
    return executable(tmp_path_factory.mktemp("exe"), CNN)


@pytest.mark.parametrize("threads", [[], ["--threads", "1"], ["--threads=5"]])
def test_answers(cnn, tmp_path, threads):
    check_program([cnn, *threads], tmp_path, CNN)
    assert {path.stem for path in (tmp_path / "out").iterdir()} == set(CNN.outputs)


def test_fortran_order_and_big_endian(cnn, tmp_path):
    check_program([cnn], tmp_path, CNN, feeds={"x0": np.asfortranarray(IMAGE.astype(">f4"))})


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
