"""The Ray example, in a network namespace that has only the loopback address."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "ray_batch.py"
ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def run(*arguments):
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot make a network namespace")
    command = [*ISOLATED, sys.executable, EXAMPLE, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def test_digits(tmp_path):
    result = run("--actors=2", "--output", tmp_path / "out.npz")
    assert "all 10000 rows equal those of a single process" in result.stdout, result.stderr
    assert set(np.load(tmp_path / "out.npz")["probabilities"].argmax(1)) == {2, 4, 7}


def test_a_fixed_batch_that_does_not_divide_the_rows(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 20]>
        g (float[3, 2] a, float[3, 2] b) => (float[3, 2] c) { c = Sub(a, b) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    a, b = np.random.default_rng(0).random((2, 11, 2), np.float32)
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    flags = [f"--input={name}={tmp_path / name}.npy" for name in "ab"]
    flags += ["--actors=1", "--batch=4", f"--output={tmp_path}/out.npz"]
    result = run(tmp_path / "m.onnx", *flags)
    assert result.returncode == 0, result.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["c"], a - b)


def test_a_model_without_rows():
    assert "error: give each input with --input" in run("m.onnx").stderr
