"""Times what it costs to ask for more threads than there are CPUs."""

import os
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

from bench import Failure
from bench.compiler import compile_model
from bench.data import relative_error
from bench.engines import Engine
from bench.models import Model
from bench.table import Table
from bench.timing import Plan, time_in_turns

# One of many short kernels, and one of long ones.
MODELS = ("mobilenet_v2", "resnet50")
# Of the time with a thread for each CPU.
LIMIT = 2


def times(model: Model, path: Path, counts: list[int], plan: Plan) -> list[float]:
    """Returns the mean seconds of a run with each count. A median would hide a rare stall."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        library = compile_model(path, folder, dims=model.dims).library
        engines = {str(count): stack.enter_context(Engine("Ingot")) for count in counts}
        feeds = model.feeds()
        first, *others = (e.load(library, int(count), feeds) for count, e in engines.items())
        if any(relative_error(outputs, first) > 0 for outputs in others):
            raise Failure("the outputs depend on the number of threads")
        return list(time_in_turns(engines, plan, statistics.mean).values())


def run(files: list[tuple[Model, Path]], plan: Plan) -> bool:
    """Prints the table, and returns whether no number of threads is over the limit."""
    cpus = len(os.sched_getaffinity(0))
    counts = sorted({cpus, *(plan.threads or (2 * cpus, 4 * cpus, 16 * cpus))})
    table = Table("model", "threads", "mean, ms", f"over {cpus} threads", "met")
    ratios = []

    def add_rows(model: Model, path: Path) -> None:
        seconds = dict(zip(counts, times(model, path, counts, plan), strict=True))
        for count, time in seconds.items():
            ratio = time / seconds[cpus]
            met = "" if count <= cpus else "yes" if ratio <= LIMIT else "no"
            table.row(model.label(path), count, f"{time * 1e3:.2f}", f"{ratio:.2f}", met)
            if count > cpus:
                ratios.append(ratio)

    return table.fill(files, add_rows) and max(ratios, default=0) <= LIMIT
