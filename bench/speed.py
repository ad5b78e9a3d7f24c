"""The table of Ingot's speed-ups over ONNX Runtime and OpenVINO."""

import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path

from bench import Failure, chart, iree_peer
from bench.accuracy import expectation
from bench.compiler import compile_model
from bench.data import TOLERANCE, Array, Feeds
from bench.engines import ENGINES, Engine
from bench.models import HEADLINE, MEAN_TARGET, Model
from bench.table import Table
from bench.timing import Plan, check, describe_setup, specialise, time_in_turns

# The speed-up is over the faster of these.
PEERS = ("ONNX Runtime", "OpenVINO")


def medians(
    files: dict[str, Path],
    feeds: Feeds,
    threads: int,
    plan: Plan,
    optional: tuple[str, ...] = ("IREE",),
    expected: tuple[list[Array], float] | None = None,
) -> dict[str, float]:
    """Returns each engine's median seconds for a run, once its outputs agree with the first's.

    With `expected` outputs and a limit, only the first engine is checked, against those.
    An `optional` engine that fails is left out.
    """
    with ExitStack() as stack:
        engines: dict[str, Engine] = {}
        first, *_ = files
        for name, file in files.items():
            engine = stack.enter_context(Engine(name, iree_peer.load if name == "IREE" else None))
            try:
                got = engine.load(file, threads, feeds)
                if name == first:
                    first_outputs = got
                if not expected:
                    check(name, got, first, first_outputs, TOLERANCE)
                elif name == first:
                    check(name, got, "the float model", *expected)
                engines[name] = engine
            except Failure as failure:
                if name not in optional:
                    raise
                print(f"warning: {failure}", file=sys.stderr)
        return time_in_turns(engines, plan)


class Comparison:
    def __init__(self, plan: Plan, with_iree: bool) -> None:
        self.plan = plan
        self.columns = [*ENGINES, *(["IREE"] if with_iree else [])]
        times = (f"{name}, ms" for name in self.columns)
        self.table = Table("model", "threads", *times, "speed-up", "target", "met", "compile, s")
        # For each number of threads, and each model.
        self.speedups: dict[int, dict[str, float]] = defaultdict(dict)

    def add_model(self, model: Model, path: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            compiled = compile_model(path, folder, dims=model.dims)
            source = specialise(path, model.dims, folder)
            files = {"Ingot": compiled.library} | dict.fromkeys(PEERS, source)
            if "IREE" in self.columns:
                try:
                    files["IREE"] = iree_peer.compile_model(source, folder)
                except Failure as failure:
                    print(f"warning: {failure}", file=sys.stderr)
            # Engines round a quantised model differently, and OpenVINO lacks some of its ops.
            expected = expectation(model, path) if model.original else None
            optional = ("IREE", "OpenVINO") if model.original else ("IREE",)
            for threads in self.plan.threads:
                times = medians(files, model.feeds(), threads, self.plan, optional, expected)
                speedup = min(times[name] for name in PEERS if name in times) / times["Ingot"]
                self.speedups[threads][model.label(path)] = speedup
                self.table.row(
                    model.label(path),
                    threads,
                    *(f"{times[name] * 1e3:.2f}" if name in times else "" for name in self.columns),
                    *verdict(speedup, model.target),
                    f"{compiled.seconds:.1f}",
                )

    def add_means(self) -> None:
        for threads, speedups in self.summarised().items():
            if len(speedups) > 1:
                mean = statistics.geometric_mean(speedups.values())
                target = MEAN_TARGET if speedups.keys() == HEADLINE.keys() else None
                name, blanks = f"geometric mean of {len(speedups)}", [""] * len(self.columns)
                self.table.row(name, threads, *blanks, *verdict(mean, target), "")

    def summarised(self) -> dict[int, dict[str, float]]:
        """The headline models' speed-ups if all of those ran, and otherwise every one."""
        return {
            threads: {name: ran[name] for name in HEADLINE}
            if HEADLINE.keys() <= ran.keys()
            else ran
            for threads, ran in self.speedups.items()
        }


def verdict(speedup: float, target: float | None) -> tuple[str, str, str]:
    if target is None:
        return f"{speedup:.2f}", "", ""
    return f"{speedup:.2f}", f"{target:.2f}", "yes" if speedup >= target else "no"


def run(
    files: list[tuple[Model, Path]], plan: Plan, with_iree: bool = False, svg: Path | None = None
) -> bool:
    """Prints the table, and returns whether every model ran and was right."""
    iree = f"; IREE {metadata.version('iree-base-compiler')}" if with_iree else ""
    print(describe_setup() + iree, end="\n\n")
    comparison = Comparison(plan, with_iree)
    passed = comparison.table.fill(files, comparison.add_model)
    comparison.add_means()
    if svg and comparison.speedups:
        svg.write_text(chart.draw(comparison.summarised(), HEADLINE))
    return passed
