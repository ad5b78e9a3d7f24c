"""How long `InferenceSession` takes to start, cold and from the cache, beside ONNX Runtime's."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from bench import Failure
from bench.models import Model
from bench.table import Table

MODELS = ("resnet50", "bert")
# Only Ingot's session reads the keyword `cache`.
START = """
import importlib, sys, time
ort = importlib.import_module(sys.argv[1])
start = time.perf_counter()
ort.InferenceSession(sys.argv[2], cache=sys.argv[3])
print(time.perf_counter() - start)
"""


def time_start(package: str, path: Path, cache: str) -> float:
    """The seconds that the first session of a new process takes."""
    command = [sys.executable, "-c", START, package, str(path), cache]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(f"{package}: {result.stderr.strip()}")
    return float(result.stdout)


def run(files: list[tuple[Model, Path]], turns: int) -> bool:
    table = Table("model", "cold s", "cached ms", "ONNX Runtime ms")

    def add(model: Model, path: Path) -> None:
        with tempfile.TemporaryDirectory() as cache:
            cold = time_start("ingot", path, cache)
            ours, theirs = (
                median(time_start(package, path, cache) for _ in range(turns)) * 1e3
                for package in ("ingot", "onnxruntime")
            )
        table.row(model.label(path), f"{cold:.1f}", f"{ours:.0f}", f"{theirs:.0f}")

    return table.fill(files, add)
