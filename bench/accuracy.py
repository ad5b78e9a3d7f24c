"""Checks Ingot's outputs against ONNX Runtime's, and shows what the compiler made of each model."""

import tempfile
from pathlib import Path

from bench import Failure
from bench.compiler import compile_model
from bench.data import TOLERANCES, Array, relative_error
from bench.engines import Engine
from bench.models import Model
from bench.table import Table

THREADS = 2
# How much further from the float model than ONNX Runtime a quantised one may be.
QUANTIZED_MARGIN = 1.1


def expectation(model: Model, path: Path, precision: str = "f32") -> tuple[list[Array], float]:
    """The right outputs, and the limit on the error. Quantised or not, they are the float ones."""
    with Engine("ONNX Runtime") as engine:
        own = engine.load(path, THREADS, model.feeds())
        if not model.original:
            return own, TOLERANCES[precision]
        original = model.original.path(path.parent, model.exporters[0])
        want = engine.load(original, THREADS, model.feeds())
    return want, QUANTIZED_MARGIN * relative_error(own, want)


def add_row(
    table: Table,
    model: Model,
    path: Path,
    level: int,
    expected: tuple[list[Array], float],
    precision: str,
) -> bool:
    want, limit = expected
    with tempfile.TemporaryDirectory() as folder, Engine("Ingot") as engine:
        compiled = compile_model(path, folder, level, model.dims, precision=precision)
        error = relative_error(engine.load(compiled.library, THREADS, model.feeds()), want)
    report = compiled.report
    table.row(
        model.label(path),
        f"-O{level}",
        f"{error:.2e}",
        f"{limit:.2e}",
        "yes" if error <= limit else "no",
        len(report["kernels"]),
        report["transposes"],
        report["copies"],
        sum(bool(kernel["fallback"]) for kernel in report["kernels"]),
        f"{report['arena_bytes'] / 2**20:.1f}",
        f"{report['arena_bytes'] / report['peak_live_bytes']:.2f}",
        f"{compiled.seconds:.1f}",
        f"{compiled.peak_bytes / 2**20:.0f}",
    )
    return error <= limit


def run(files: list[tuple[Model, Path]], levels: list[int] | None, precision: str = "f32") -> bool:
    """Prints the table, and returns whether every model ran and was right."""
    counts = ["kernels", "transposes", "copies", "fallbacks"]
    memory = ["arena, MiB", "arena / peak"]
    table = Table(
        "model", "level", "error", "limit", "right", *counts, *memory, "compile, s", "compile, MiB"
    )
    passed = True
    for model, path in files:
        expected = expectation(model, path, precision)
        for level in levels or ([2] if model.large else [0, 2]):
            try:
                passed &= add_row(table, model, path, level, expected, precision)
            except Failure as failure:
                table.failed(f"{model.label(path)} -O{level}", failure)
                passed = False
    return passed
