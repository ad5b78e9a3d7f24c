"""Compiles a model with Ingot."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import Failure


@dataclass(frozen=True)
class Compiled:
    library: Path
    report: dict[str, Any]
    seconds: float


def compile_model(path: Path, folder: str, opt_level: int = 2) -> Compiled:
    """Writes the library into `folder`."""
    import ingot

    library = Path(folder, "model.so")
    try:
        start = time.perf_counter()
        model = ingot.compile(path, opt_level=opt_level)
        seconds = time.perf_counter() - start
        model.save(library)
    except ingot.Error as error:
        raise Failure(str(error)) from error
    return Compiled(library, model.report, seconds)
