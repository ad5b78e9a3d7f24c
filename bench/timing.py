"""Times engines against each other, fairly."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import onnx

from bench import Failure
from bench.data import TOLERANCE, Array, Feeds, relative_error
from bench.engines import Engine

# Seconds between turns. An engine's threads spin for a while after its last run.
PAUSE = 0.3


@dataclass(frozen=True)
class Plan:
    threads: list[int]
    turns: int
    seconds: float


def check(name: str, got: list[Array], other: str, want: list[Array], limit: float) -> None:
    if (error := relative_error(got, want)) > limit:
        raise Failure(f"{name} differs from {other} by {error:.3g}, over {limit:.3g}")


def take_turns(
    contestants: dict[str, tuple[Engine, Path]], feeds: Feeds, threads: int, plan: Plan
) -> dict[str, float]:
    """Returns each one's median seconds for a run, once its outputs agree with the first's."""
    outputs = {name: e.load(path, threads, feeds) for name, (e, path) in contestants.items()}
    first, *_ = contestants
    for name, got in outputs.items():
        check(name, got, first, outputs[first], TOLERANCE)
    return time_in_turns({name: engine for name, (engine, _) in contestants.items()}, plan)


def time_in_turns(
    engines: Mapping[str, Engine],
    plan: Plan,
    average: Callable[[list[float]], float] = statistics.median,
) -> dict[str, float]:
    """Returns each one's average seconds for a run of the model that it has loaded."""
    names = list(engines)
    # Short turns spread whatever else the machine does over all the engines.
    times: dict[str, list[float]] = {name: [] for name in names}
    for _turn in range(plan.turns):
        for name in names:
            time.sleep(PAUSE)
            times[name] += engines[name].turn(plan.seconds)
        names = names[1:] + names[:1]
    return {name: average(samples) for name, samples in times.items()}


def specialise(path: Path, dims: Mapping[str, int], folder: str) -> Path:
    """Gives the peers what `dims` gives Ingot: a model in which those extents are constants."""
    if not dims:
        return path
    model = onnx.load(path)
    for value in *model.graph.input, *model.graph.output, *model.graph.value_info:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param in dims:
                dim.dim_value = dims[dim.dim_param]
    onnx.save(model, Path(folder, path.name))
    return Path(folder, path.name)


def describe_setup() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{found[1] if found else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs; "
        f"ONNX Runtime {metadata.version('onnxruntime')}; OpenVINO {metadata.version('openvino')}"
    )
