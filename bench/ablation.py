"""Times each model with one optimisation taken away, to show what it is worth."""

import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bench import Failure
from bench.engines import Engine
from bench.models import Model
from bench.table import Table
from bench.timing import Plan, specialise, take_turns

BIN = Path(__file__).resolve().parents[1] / "build" / "bin"

# Writes a library for a model.
Variant = Callable[[Path, Path], None]


def tool(name: str, *arguments: str | Path) -> None:
    result = subprocess.run([BIN / name, *arguments], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Failure(result.stderr.strip())


def with_flags(*flags: str) -> Variant:
    return lambda model, library: tool("ingot", "compile", model, *flags, "-o", library)


def without_fusion(model: Path, library: Path) -> None:
    text = library.with_suffix(".mlir")
    tool("ingot", "compile", model, "--stop-after", "conv", "--emit", "mlir", "-o", text)
    unfused = library.with_suffix(".unfused.mlir")
    tool("ingot-opt", text, "--ingot-fuse=opt-level=0", "-o", unfused)
    tool("ingot", "compile", unfused, "-o", library)


VARIANTS = {
    "default": with_flags(),
    "no Winograd": with_flags("--conv", "implicit"),
    "stored im2col": with_flags("--conv", "im2col"),
    "no fusion": without_fusion,
    "NCHW": with_flags("--layout", "nchw"),
    "no schedules": with_flags("--exclude-key", "cpu"),
}


def medians(model: Model, path: Path, plan: Plan) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        engines, source = {}, specialise(path, model.dims, folder)
        for i, (name, build) in enumerate(VARIANTS.items()):
            library = Path(folder, f"variant{i}.so")
            build(source, library)
            engines[name] = (stack.enter_context(Engine("Ingot")), library)
        return take_turns(engines, model.feeds(), 1, plan)


def run(files: list[tuple[Model, Path]], plan: Plan) -> None:
    """Prints the default's time on one thread, and each variant's as a multiple of it."""
    _, *others = VARIANTS
    table = Table("model", "default, ms", *others)
    for model, path in files:
        times = medians(model, path, plan)
        default = times["default"]
        table.row(
            model.label(path),
            f"{default * 1e3:.2f}",
            *(f"{times[n] / default:.2f}" for n in others),
        )
