"""Times the engines against each other."""

import os
import platform
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import onnx

from bench import Failure
from bench.accuracy import expectation
from bench.compiler import compile_model
from bench.data import TOLERANCE, Feeds, relative_error
from bench.engines import ENGINES, Engine
from bench.models import Model
from bench.table import Table

# Seconds between turns. An engine's threads spin for a while after its last run.
PAUSE = 0.3


@dataclass(frozen=True)
class Plan:
    threads: list[int]
    turns: int
    seconds: float


def take_turns(
    contestants: dict[str, tuple[Engine, Path]], feeds: Feeds, threads: int, plan: Plan
) -> dict[str, float]:
    """Returns each one's median seconds for a run, once its outputs agree with the first's."""
    outputs = {name: e.load(path, threads, feeds) for name, (e, path) in contestants.items()}
    first, *_ = contestants
    for name, got in outputs.items():
        if (error := relative_error(got, outputs[first])) > TOLERANCE:
            raise Failure(f"{name} differs from {first} by {error:.2g}")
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


def medians(files: dict[str, Path], feeds: Feeds, threads: int, plan: Plan) -> dict[str, float]:
    with ExitStack() as stack:
        engines = {name: (stack.enter_context(Engine(name)), path) for name, path in files.items()}
        return take_turns(engines, feeds, threads, plan)


def quantized_medians(
    model: Model, path: Path, files: dict[str, Path], threads: int, plan: Plan
) -> dict[str, float]:
    """Engines round differently, so only Ingot is checked. OpenVINO lacks some of the ops."""
    want, limit = expectation(model, path)
    with ExitStack() as stack:
        engines, outputs = {}, {}
        for name, file in files.items():
            engine = stack.enter_context(Engine(name))
            try:
                outputs[name] = engine.load(file, threads, model.feeds())
                engines[name] = engine
            except Failure:
                if name != "OpenVINO":
                    raise
        if (error := relative_error(outputs["Ingot"], want)) > limit:
            raise Failure(f"Ingot differs from the float model by {error:.3g}, over {limit:.3g}")
        return time_in_turns(engines, plan)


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


def add_rows(table: Table, model: Model, path: Path, plan: Plan) -> None:
    with tempfile.TemporaryDirectory() as folder:
        compiled = compile_model(path, folder, dims=model.dims)
        files = dict.fromkeys(ENGINES, specialise(path, model.dims, folder))
        files["Ingot"] = compiled.library
        for threads in plan.threads:
            if model.original:
                times = quantized_medians(model, path, files, threads, plan)
            else:
                times = medians(files, model.feeds(), threads, plan)
            speedup = min(t for name, t in times.items() if name != "Ingot") / times["Ingot"]
            table.row(
                model.label(path),
                threads,
                *(f"{times[name] * 1e3:.2f}" if name in times else "" for name in ENGINES),
                f"{speedup:.2f}",
                "" if model.target is None else f"{model.target:.2f}",
                "" if model.target is None else "yes" if speedup >= model.target else "no",
                f"{compiled.seconds:.1f}",
            )


def describe_setup() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{found[1] if found else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs; "
        f"ONNX Runtime {metadata.version('onnxruntime')}; OpenVINO {metadata.version('openvino')}"
    )


def run(files: list[tuple[Model, Path]], plan: Plan) -> bool:
    """Prints the table, and returns whether every model ran and was right."""
    print(describe_setup(), end="\n\n")
    engines = [f"{name}, ms" for name in ENGINES]
    table = Table("model", "threads", *engines, "speed-up", "target", "met", "compile, s")
    return table.fill(files, lambda model, path: add_rows(table, model, path, plan))
