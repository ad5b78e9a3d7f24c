"""The engines, all in f32 with every optimisation on, and a process to hold one."""

import multiprocessing
import operator
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

from bench import Failure
from bench.data import Array, Feeds

Run = Callable[[Feeds], list[Array]]
# Takes a model's file and a number of threads.
Loader = Callable[[Path, int], Run]
T = TypeVar("T")


def load_ingot(path: Path, threads: int) -> Run:
    """Takes a compiled library, as a deployed program would."""
    import ingot

    return ingot.load(path, threads=threads).run


def load_onnxruntime(path: Path, threads: int) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    return lambda feeds: session.run(None, feeds)


def load_openvino(path: Path, threads: int) -> Run:
    import openvino

    config: dict[str, Any] = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        # The default is bf16 where the CPU has it.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    request = openvino.Core().compile_model(str(path), "CPU", config).create_infer_request()
    return lambda feeds: list(request.infer(feeds, share_inputs=True, share_outputs=True).values())


ENGINES = {"Ingot": load_ingot, "ONNX Runtime": load_onnxruntime, "OpenVINO": load_openvino}

# What an Engine's process has loaded.
_run: Run
_feeds: Feeds


def _load(loader: Loader, path: Path, threads: int, feeds: Feeds) -> list[Array]:
    global _run, _feeds
    _run, _feeds = loader(path, threads), feeds
    return _run(feeds)


def _apply(function: Callable[..., T], *arguments: object) -> T:
    return function(_run, *arguments)


def _turn(seconds: float) -> list[float]:
    # The other engines have had the caches, and this one's threads have gone to sleep.
    _run(_feeds)
    _run(_feeds)
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        _run(_feeds)
        times.append(time.perf_counter() - start)
    return times


class Engine:
    """One engine in a process of its own, which is idle between calls."""

    def __init__(self, name: str, loader: Loader | None = None) -> None:
        self.name = name
        self._loader = loader or ENGINES[name]
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.shutdown()

    def load(self, path: Path, threads: int, feeds: Feeds) -> list[Array]:
        """Loads a model, and returns its outputs for `feeds`."""
        return self._call(_load, self._loader, path, threads, feeds)

    def turn(self, seconds: float) -> list[float]:
        """Warms up, runs for about `seconds`, and returns how long each run took."""
        return self._call(_turn, seconds)

    def run(self, feeds: Feeds) -> list[Array]:
        return self.apply(operator.call, feeds)

    def apply(self, function: Callable[..., T], *arguments: object) -> T:
        """Calls `function` in the engine's process, with the loaded model and `arguments`."""
        result: T = self._call(_apply, function, *arguments)
        return result

    def _call(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            return self._process.submit(function, *arguments).result()
        except Exception as error:
            raise Failure(f"{self.name}: {error}") from error
