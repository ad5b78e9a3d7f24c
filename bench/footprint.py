"""What a library costs beyond its model: bytes on disk, time to the first result, and memory."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from bench import Failure
from bench.compiler import compile_model
from bench.models import Model
from bench.table import Table

MODELS = ("resnet50",)
# How far the file may exceed the weights, the first result a warm run, and memory the arena.
MOST_BYTES, MOST_SECONDS, MOST_MEMORY = 1.5e6, 0.05, 10e6


def call(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(f"{command[0]}: {result.stderr.strip()}")
    return result.stdout


def measure(probe: Path, library: Path, threads: int, turns: int) -> dict[str, Any]:
    """Medians over fresh processes. The library is in the page cache, having just been written."""
    samples = [json.loads(call(probe, library, str(threads))) for _ in range(turns)]
    return {
        **samples[0],
        "first": median(sample["seconds"][0] for sample in samples),
        "warm": median(median(sample["seconds"][1:]) for sample in samples),
        "private": max(sample["private"] for sample in samples),
    }


def run(files: list[tuple[Model, Path]], threads: list[int], turns: int) -> bool:
    """Returns whether every model ran, and those in MODELS kept to the limits."""
    table = Table(
        "model", "file", "threads", "weights MB", "+file MB", "warm ms", "+first ms",
        "arena MB", "+private MB", "limits",
    )  # fmt: skip
    missed = []

    def add(model: Model, path: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            probe, source = Path(folder, "probe"), Path(__file__).with_suffix(".c")
            call("clang-22", "-O2", "-I", source.parents[1] / "include", source, "-o", probe)
            written = compile_model(path, folder, dims=model.dims).library
            # How a file was written decides whether huge pages cache it, so try a copy in
            # small pieces too, as a download makes.
            copied = Path(folder, "copy.so")
            with written.open("rb") as old, copied.open("wb") as new:
                shutil.copyfileobj(old, new, 4096)
            for kind, library in (("written", written), ("copied", copied)):
                for count in threads:
                    got = measure(probe, library, count, turns)
                    size = library.stat().st_size - got["weights"]
                    delay, memory = got["first"] - got["warm"], got["private"] - got["arena"]
                    kept = size <= MOST_BYTES and delay <= MOST_SECONDS and memory <= MOST_MEMORY
                    verdict = "" if model.name not in MODELS else "met" if kept else "missed"
                    missed.append(verdict == "missed")
                    table.row(
                        model.label(path), kind, count,
                        f"{got['weights'] / 1e6:.1f}", f"{size / 1e6:.2f}",
                        f"{got['warm'] * 1e3:.1f}", f"{delay * 1e3:.1f}",
                        f"{got['arena'] / 1e6:.1f}", f"{memory / 1e6:.1f}", verdict,
                    )  # fmt: skip

    return table.fill(files, add) and not any(missed)
