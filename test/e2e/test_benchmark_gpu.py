"""The benchmark's GPU mode on a small model. Stand-ins on the CPU take the peers' places."""

import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import onnx
import pytest

from bench import Failure
from bench import gpu as bench_gpu
from bench.gpu_peers import Peer, load_onnxruntime
from bench.models import Model
from bench.timing import Plan
from harness import Graph

ONE_SHORT_TURN = Plan(threads=[1], turns=1, seconds=0.01)


@pytest.fixture
def device(gpu, monkeypatch):
    for name, value in gpu.environment.items():
        monkeypatch.setenv(name, value)
    return bench_gpu.find_device()


@pytest.fixture
def files(tmp_path):
    g = Graph(0)
    g.output(g.Relu(g.MatMul(g.input([5, 24]), g.weight([24, 16]))))
    onnx.save(g.model(), tmp_path / "small.onnx")
    model = Model("small", build=None, inputs=lambda seed, batch: g.feeds)
    return [(model, tmp_path / "small.onnx")]


def read_table(text):
    lines = [line for line in text.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def load_negated(*arguments):
    run = load_onnxruntime(*arguments, provider="CPUExecutionProvider")
    return lambda feeds: [-x for x in run(feeds)]


def lack_cuda():
    raise Failure("no CUDA here")


def test_the_simulator_is_checked_but_not_timed(gpu, device, files, capsys):
    gpu.require_simulator()
    assert bench_gpu.run(files, device, ["f32"], ONE_SHORT_TURN)
    [row] = read_table(capsys.readouterr().out)
    assert list(row) == ["model", "precision", "error"]
    assert float(row["error"]) < 1e-6


def test_only_right_peers_are_timed(device, files, capsys, monkeypatch):
    right = Peer(str, partial(load_onnxruntime, provider="CPUExecutionProvider"))
    peers = {
        "right": right,
        "wrong": replace(right, load=load_negated),
        "wide": replace(right, precisions=("f32",)),
        "absent": replace(right, check=lack_cuda),
    }
    monkeypatch.setattr(bench_gpu, "PEERS", peers)
    assert bench_gpu.run(files, replace(device, simulated=False), ["f16"], ONE_SHORT_TURN)

    out, err = capsys.readouterr()
    [row] = read_table(out)
    assert 1e-5 < float(row["error"]) < 1e-2
    assert float(row["Ingot, ms"]) > 0 and float(row["right, ms"]) > 0 and row["speed-up"]
    assert (row["wrong, ms"], row["wide, ms"], row.get("absent, ms")) == ("failed", "", None)
    assert "wrong is off by 2 in f16" in err
    assert "absent is left out: no CUDA here" in err


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"INGOT_SIM_DEVICES": "0"}, "needs an NVIDIA GPU, but cuInit failed: no CUDA-capable"),
        ({"INGOT_SIM_CAPABILITY": "70"}, "is sm_70; Ingot needs sm_75 or newer"),
    ],
)
def test_a_missing_gpu_is_reported_before_any_export(gpu, tmp_path, setting, message):
    gpu.require_simulator()
    result = subprocess.run(
        [sys.executable, "-m", "bench", "gpu", "--cache", tmp_path],
        cwd=Path(__file__).parents[2],
        env=gpu.environment | setting,
        capture_output=True,
        text=True,
    )
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and message in line
