"""Generates text with GPT-2 and its key/value cache, and times each token."""

import math
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import onnx

from bench import Failure
from bench.compiler import compile_model
from bench.data import Feeds
from bench.engines import ENGINES, Engine, Run
from bench.models import Model
from bench.table import Table
from bench.timing import PAUSE, Plan, describe_setup

# "The quick brown fox jumps over the lazy dog, and"
PROMPT = [464, 2068, 7586, 21831, 18045, 625, 262, 16931, 3290, 11, 290]
COUNT = 32


def generate(run: Run, start: Feeds) -> tuple[list[int], list[float]]:
    """Returns the greedy tokens, and the seconds of each step after the prompt's."""
    names = [name for name in start if name.startswith("past_")]
    words: list[int] = []
    feeds, times = start, []
    while len(words) < COUNT:
        before = time.perf_counter()
        logits, *cache = run(feeds)
        times.append(time.perf_counter() - before)
        words.append(int(logits[0, -1].argmax()))
        # An engine may lend its outputs only until the next run.
        feeds = {name: x.copy() for name, x in zip(names, cache, strict=True)}
        feeds["input_ids"] = np.array([words[-1:]])
        feeds["attention_mask"] = np.ones((1, len(PROMPT) + len(words)), np.int64)
    return words, times[1:]


def matrix_bytes(path: Path) -> int:
    """The size of the weights that matrix products read."""
    graph = onnx.load(path, load_external_data=False).graph
    sizes = {weight.name: 4 * math.prod(weight.dims) for weight in graph.initializer}
    for node in graph.node:
        if node.op_type in ("Transpose", "Identity") and node.input[0] in sizes:
            sizes[node.output[0]] = sizes[node.input[0]]
    products = [node for node in graph.node if node.op_type in ("MatMul", "Gemm")]
    return sum(sizes.get(node.input[1], 0) for node in products)


def memory_speed(size: int, threads: int) -> float:
    """The bytes a second at which that many threads read an array of `size` bytes."""
    parts = np.array_split(np.ones(size // 4, np.float32), threads)
    times = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(7):
            before = time.perf_counter()
            list(pool.map(np.max, parts))
            times.append(time.perf_counter() - before)
    return size / statistics.median(times)


def medians(files: dict[str, Path], start: Feeds, threads: int, turns: int) -> dict[str, float]:
    """Returns each engine's median seconds for a token, if all choose the same tokens."""
    times: dict[str, list[float]] = {name: [] for name in files}
    with ExitStack() as stack:
        engines = {name: stack.enter_context(Engine(name)) for name in files}
        for name, engine in engines.items():
            engine.load(files[name], threads, start)
        want, _ = engines["ONNX Runtime"].apply(generate, start)
        for name in list(engines) * turns:
            time.sleep(PAUSE)
            words, seconds = engines[name].apply(generate, start)
            if words != want:
                raise Failure(f"{name} generates {words}, and ONNX Runtime {want}")
            times[name] += seconds
    return {name: statistics.median(samples) for name, samples in times.items()}


def add_rows(table: Table, model: Model, path: Path, plan: Plan) -> None:
    start = model.feeds(length=len(PROMPT), past=0)
    start |= {
        "input_ids": np.array([PROMPT]),
        "attention_mask": np.ones((1, len(PROMPT)), np.int64),
    }
    size = matrix_bytes(path)
    with tempfile.TemporaryDirectory() as folder:
        files = dict.fromkeys(ENGINES, path) | {"Ingot": compile_model(path, folder).library}
        for threads in plan.threads:
            times = medians(files, start, threads, plan.turns)
            table.row(
                model.label(path),
                threads,
                COUNT,
                *(f"{t * 1e3:.2f}" for t in times.values()),
                f"{size / 1e6:.0f}",
                f"{size / times['Ingot'] / 1e9:.1f}",
                f"{memory_speed(size, threads) / 1e9:.1f}",
            )


def run(files: list[tuple[Model, Path]], plan: Plan) -> bool:
    """Prints the table, and returns whether every engine generated the same tokens."""
    print(describe_setup(), end="\n\n")
    engines = [f"{name}, ms" for name in ENGINES]
    rates = ["weights, MB", "Ingot, GB/s", "memory, GB/s"]
    table = Table("model", "threads", "same tokens", *engines, *rates)
    return table.fill(files, lambda model, path: add_rows(table, model, path, plan))
