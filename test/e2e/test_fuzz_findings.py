"""Replays the inputs on which a fuzzer once found a fault, and the seeds that it starts from."""

import sys

import pytest

from artifacts import call
from harness import ROOT

FINDINGS = sorted(ROOT.glob("test/fuzz/findings/*/*"))


def replay(target, *paths):
    call(ROOT / f"build/test/fuzz/replay-{target}", *paths)


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_finding(path):
    replay(path.parent.name, path)


@pytest.mark.parametrize("target", ["npy", "schedules", "importer"])
def test_seeds(target, tmp_path, full):
    if target == "importer" and not full:
        pytest.skip("needs --full")
    call(sys.executable, ROOT / "test/fuzz/seeds.py", target, tmp_path)
    seeds = list(tmp_path.iterdir())
    assert len(seeds) > 10
    replay(target, *seeds)
