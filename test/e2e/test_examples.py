"""The examples that need no download, run as their comments and scripts/demo run them."""

import re
import subprocess
import sys

import numpy as np
import pytest

from harness import ROOT, check, run_onnxruntime

DIGITS = ROOT / "examples" / "digits"
MODEL = DIGITS / "digits.onnx"
IMAGES = sorted(DIGITS.glob("*.npy"))


def run(*command, cwd=None):
    return subprocess.check_output(command, cwd=cwd, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds digits.so and digits.h."""
    folder = tmp_path_factory.mktemp("digits")
    run(ROOT / "build/bin/ingot", "compile", MODEL, "-o", "digits.so", cwd=folder)
    return folder


@pytest.mark.parametrize("opt_level", [0, 2])
def test_digits_matches_onnxruntime(opt_level):
    # A blend of digits, since one that is read with certainty hides errors in the softmax.
    blend = np.mean([np.load(path) for path in IMAGES], axis=0)
    check(MODEL, {"image": blend}, opt_level=opt_level)


def test_predict_reads_each_image(folder):
    output = run(sys.executable, DIGITS / "predict.py", folder / "digits.so", *IMAGES)
    assert re.findall(r"is a (\d)", output) == ["2", "4", "7"]


def test_c_program(folder):
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I", "."]
    run("clang-22", *flags, DIGITS / "classify.c", "./digits.so", "-o", "classify", cwd=folder)
    digit, *_, probability = run("./classify", cwd=folder).split()

    (want,) = run_onnxruntime(MODEL, {"image": np.load(DIGITS / "7.npy")})
    assert digit == "7"
    assert float(probability) == pytest.approx(want[0, 7], abs=2e-6)
