"""Files that a release wrote still open. Those in stored/ are never written again."""

import platform
from pathlib import Path

import numpy as np
import onnx
import pytest

import ingot
from harness import compare, run_onnxruntime

STORED = Path(__file__).with_name("stored")
TARGET = "x86-64-v2"

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason=f"they are for {TARGET}")


def stored(pattern):
    paths = sorted(STORED.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}-{p.name}")


def check_answers(compiled, folder):
    rng = np.random.default_rng(0)
    feeds = {
        "image": rng.standard_normal((3, 4, 8, 8), np.float32),
        "filter": rng.standard_normal((4, 4, 3, 3), np.float32),
        "matrix": rng.standard_normal((4, 6), np.float32),
        "rows": np.array([3, 0, -2]),
        "bytes": rng.integers(0, 128, (2, 8), np.uint8),
        "small": rng.integers(-128, 128, (8, 4), np.int8),
        "turns": np.array(5),
    }
    model = onnx.parser.parse_model((folder / "model.onnxtxt").read_text())
    compare(compiled.run(feeds), run_onnxruntime(model, feeds))


@stored("*.mlir")
def test_a_module_compiles_and_gives_the_same_answers(path):
    check_answers(ingot.compile(path, target=TARGET), path.parent)


@stored("*.schedules")
def test_a_schedule_file_still_decides(path):
    compiled = ingot.compile(path.with_suffix(".onnxtxt"), target=TARGET, schedules=path)
    assert "winograd4lean" in [kernel["algorithm"] for kernel in compiled.report["kernels"]]
    check_answers(compiled, path.parent)


def test_a_module_that_states_no_version_is_of_the_first(tmp_path):
    text = (STORED / "1/import.mlir").read_text()
    assert ", ingot.version = 1 : i64" in text
    (tmp_path / "m.mlir").write_text(text.replace(", ingot.version = 1 : i64", ""))
    check_answers(ingot.compile(tmp_path / "m.mlir"), STORED / "1")


def test_pickles_of_version_1_have_these_fields():
    """A change to them needs a new version, and `__setstate__` to fill in the old."""
    session = ingot.InferenceSession(STORED / "1/model.onnxtxt", cache=False, opt_level=0)
    state = session.__getstate__()
    assert state["version"] == 1
    assert sorted(state["attributes"]) == [
        "_compile",
        "_defaults",
        "_description",
        "_dims",
        "_gpu",
        "_inputs",
        "_keywords",
        "_model",
        "_options",
        "_owes_warning",
        "_positions",
        "_profile",
        "_specializer",
    ]
    _, _, state = session.model.__reduce_ex__(4)
    assert state["version"] == 1
    assert sorted(state) == ["device", "library", "report", "threads", "version"]
