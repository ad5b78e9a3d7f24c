"""Small models, and ways to compile and start programs, for the tests of artifacts."""

import platform
import re
import shutil
import subprocess

import numpy as np
import pytest

from harness import ROOT, Graph, compare, run_onnxruntime

AARCH64 = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
emulated = pytest.mark.skipif(
    not shutil.which("qemu-aarch64") or platform.machine() != "x86_64",
    reason="needs qemu-user on x86-64",
)


def call(*command, status=0, **keywords):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **keywords)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def compile_to(path, model, *flags):
    """Compiles a ModelProto with the program, and returns `path`."""
    source = path.with_suffix(".onnx")
    source.write_bytes(model.SerializeToString())
    call(ROOT / "build/bin/ingot", "compile", source, "-o", path, *flags)
    return path


def executable(folder, g, *flags):
    return compile_to(folder / "model", g.model(), "--emit", "exe", *flags)


def check_program(command, folder, g, feeds=None):
    """Runs a program on files, and compares those that it writes with ONNX Runtime's outputs."""
    for index, (name, array) in enumerate((feeds or g.feeds).items()):
        np.save(folder / f"in={index}.npy", array)
        command = [*command, "--input", f"{name}={folder}/in={index}.npy"]
    printed = call(*command, "--output-dir", folder / "out").stdout
    got = [np.load(path) for path in re.findall(r" -> (.*)", printed)]
    compare(got, run_onnxruntime(g.model(), g.feeds))


def small_cnn(seed=0):
    """Has the input x0, and enough work for its kernels to use several threads."""
    g = Graph(seed)
    x = g.input([1, 3, 24, 20])
    x = g.Relu(g.Conv(x, g.weight([32, 3, 3, 3], 0.2), g.weight([32]), pads=[1, 1, 1, 1]))
    x = g.Sigmoid(g.Conv(x, g.weight([16, 32, 3, 3], 0.1), pads=[1, 1, 1, 1]))
    g.output(x, g.GlobalAveragePool(x))
    return g


def lookup(step=1):
    """Row i of the output, whose shape is [2, 3], is `step` * (3 * x0[i] + [0, 1, 2])."""
    g = Graph()
    table = np.arange(12, dtype=np.float32).reshape(4, 3) * step
    g.output(g.Gather(table, g.input(np.array([3, 0]))))
    return g
