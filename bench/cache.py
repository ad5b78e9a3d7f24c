"""The folder of exported models."""

import multiprocessing
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench.models import MODELS, Model


def _export(name: str, exporter: str, path: Path) -> None:
    if exporter == "published":
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(MODELS[name].build(), path.with_suffix(".part")).replace(path)
        return

    if original := MODELS[name].original:
        from bench.quantize import quantize

        quantize(MODELS[name], original.path(path.parent, exporter), path)
        return

    from bench.export import export

    export(MODELS[name], exporter, path)


def exported(model: Model, exporter: str, cache: Path) -> Path:
    """Returns the model's file. A missing one is exported by a process that then ends."""
    path = model.path(cache, exporter)
    if model.original:
        exported(model.original, exporter, cache)
    if not path.exists():
        print(f"exporting {path}", file=sys.stderr)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(_export, model.source or model.name, exporter, path).result()
    return path
