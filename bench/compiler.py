"""Compiles a model with Ingot."""

import multiprocessing
import resource
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import Failure


@dataclass(frozen=True)
class Compiled:
    library: Path
    report: dict[str, Any]
    seconds: float
    # The compiler's greatest resident size.
    peak_bytes: int


def _compile(path: Path, folder: str, options: dict[str, Any]) -> Compiled:
    import ingot

    library = Path(folder, "model.so")
    try:
        start = time.perf_counter()
        model = ingot.compile(path, **options)
        seconds = time.perf_counter() - start
        model.save(library)
    except ingot.Error as error:
        raise Failure(str(error)) from error
    peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    return Compiled(library, model.report, seconds, peak_bytes)


def compile_model(
    path: Path, folder: str, opt_level: int = 2, dims: Mapping[str, int] | None = None, **flags: str
) -> Compiled:
    """Writes the library into `folder`, from a process whose only child is the compiler."""
    options = {"opt_level": opt_level, "dims": dict(dims or {}), **flags}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_compile, path, folder, options).result()
