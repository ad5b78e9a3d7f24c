"""Checks one artifact at many shapes, and times it against one specialised to a single shape."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import Failure
from bench.accuracy import THREADS
from bench.compiler import compile_model
from bench.data import TOLERANCE, relative_error
from bench.engines import Engine
from bench.models import MINILM_DYNAMIC, RESNET18_DYNAMIC, Model
from bench.table import Table
from bench.timing import Plan, take_turns


@dataclass(frozen=True)
class Case:
    axes: tuple[str, ...]
    checked: Sequence[tuple[int, ...]]
    timed: tuple[int, ...]
    # The target for the dynamic artifact's time over the specialised one's.
    limit: float

    def named(self, extents: tuple[int, ...]) -> dict[str, int]:
        return dict(zip(self.axes, extents, strict=True))


CASES = {
    MINILM_DYNAMIC.name: Case(
        ("batch", "length"),
        checked=[
            *((1, length) for length in (128, 512, 511, 257, 129, 100, 65, 64, 63)),
            *((1 + length % 8, length) for length in range(1, 35)),
            *[(1, 1), (8, 1), (8, 128), (3, 300), (8, 512)],
        ],
        timed=(1, 128),
        limit=1.1,
    ),
    RESNET18_DYNAMIC.name: Case(
        ("batch", "height", "width"),
        checked=[
            *[(1, 224, 224), (4, 224, 224), (1, 32, 32), (2, 97, 131), (8, 64, 64), (1, 1, 1)],
            *[(1, 480, 640), (3, 33, 250), (1, 299, 299), (5, 225, 17)],
        ],
        timed=(1, 224, 224),
        limit=1.2,
    ),
}


def worst_error(model: Model, path: Path, library: Path, case: Case) -> float:
    with Engine("Ingot") as ingot, Engine("ONNX Runtime") as oracle:
        for engine, file in (ingot, library), (oracle, path):
            engine.load(file, THREADS, model.feeds(**case.named(case.checked[0])))
        errors = []
        for extents in map(case.named, case.checked):
            feeds = model.feeds(**extents)
            errors.append(relative_error(ingot.run(feeds), oracle.run(feeds)))
            if errors[-1] > TOLERANCE:
                raise Failure(f"at {extents}, Ingot differs from ONNX Runtime by {errors[-1]:.2g}")
    return max(errors)


def add_rows(table: Table, model: Model, path: Path, case: Case, plan: Plan) -> None:
    dims = case.named(case.timed)
    with (
        tempfile.TemporaryDirectory() as first,
        tempfile.TemporaryDirectory() as second,
        Engine("Ingot") as dynamic,
        Engine("Ingot") as specialised,
    ):
        compiled = compile_model(path, first)
        error = worst_error(model, path, compiled.library, case)
        contestants = {
            "dynamic": (dynamic, compiled.library),
            "specialised": (specialised, compile_model(path, second, dims=dims).library),
        }
        for threads in plan.threads:
            times = take_turns(contestants, model.feeds(**dims), threads, plan)
            ratio = times["dynamic"] / times["specialised"]
            table.row(
                model.label(path),
                len(case.checked),
                f"{error:.1e}",
                compiled.report["fallbacks"],
                threads,
                *(f"{t * 1e3:.2f}" for t in times.values()),
                f"{ratio:.2f}",
                f"{case.limit:.2f}",
                "yes" if ratio <= case.limit else "no",
            )


def new_table() -> Table:
    times = ["threads", "dynamic, ms", "specialised, ms", "ratio", "target", "met"]
    return Table("model", "shapes", "worst error", "fallbacks", *times)


def run(files: list[tuple[Model, Path]], plan: Plan) -> bool:
    """Prints the table, and returns whether every model ran and was right."""
    table = new_table()
    return table.fill(
        files, lambda model, path: add_rows(table, model, path, CASES[model.name], plan)
    )
