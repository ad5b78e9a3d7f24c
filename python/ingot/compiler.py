"""Compiles by running the `ingot` program, which keeps LLVM out of this process."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import fingerprint, messages, programs
from .cache import Cache, Entry, open_cache
from .errors import CompileError, CompileWarning, OptionError, warn
from .model import Model, StrPath, ordinal, thread_count
from .source import ModelLike, Source
from .tensors import Array

_hides_warnings = ContextVar("hides_warnings", default=False)


def compile(
    model: ModelLike,
    *,
    target: str | Sequence[str] = "host",
    opt_level: int = 2,
    precision: str | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    bind: Mapping[str, ArrayLike | StrPath] | None = None,
    layout: str | None = None,
    io_layout: str | None = None,
    conv: str | None = None,
    schedules: StrPath | None = None,
    name: str | None = None,
    include_keys: str | Sequence[str] = (),
    exclude_keys: str | Sequence[str] = (),
    plugins: StrPath | Sequence[StrPath] = (),
    threads: int | None = None,
    device: int = 0,
    cache: bool | StrPath = False,
) -> Model:
    """Compiles a model and loads it. The keywords follow the flags of `ingot compile`.

    Args:
        model: An .onnx, .onnxtxt or .mlir file, or a ModelProto or its bytes.
        target: What to generate code for, such as "cuda:sm_80", or several x86 levels. One must
            run on this machine.
        opt_level: 2 optimises, and 0 runs every op as plain loops.
        precision: "f32", "tf32", "f16" or "bf16": the operands of products, which sum in f32.
        dims: Values for the named dimensions of the inputs.
        shapes: Whole shapes for inputs.
        bind: Arrays, or .npy files, that make inputs constants.
        layout: "auto", "nchw" or "nhwc": what convolutions run in.
        io_layout: "nchw" or "nhwc": what the images that you pass are in.
        conv: "auto", or a convolution algorithm to use wherever it is valid.
        schedules: A file from `ingot tune` or `ingot compile --emit schedules`.
        name: The prefix of the C functions. By default, the model's file name.
        include_keys: Dispatch keys for every kernel to have, such as "profile".
        exclude_keys: Dispatch keys for no kernel to have.
        plugins: Libraries that add ops and kernels to the compiler.
        threads, device: As for `load`.
        cache: True keeps the library in the compile cache, and a path keeps it in that folder.
    """
    thread_count(threads)
    ordinal(device)
    if opt_level not in (0, 2):
        raise OptionError(f"opt_level must be 0 or 2, but is {opt_level!r}")
    choices = {
        "target": _joined(target),
        "precision": precision,
        "layout": layout,
        "io-layout": io_layout,
        "conv": conv,
        "name": name,
        "include-key": _joined(include_keys) or None,
        "exclude-key": _joined(exclude_keys) or None,
    }
    flags = [f"-O{opt_level}"]
    flags += [f"--{flag}={value}" for flag, value in choices.items() if value is not None]
    flags += [f"--dim={key}={value}" for key, value in (dims or {}).items()]
    flags += [f"--shape={key}={'x'.join(map(str, value))}" for key, value in (shapes or {}).items()]
    bound = {key: _bound_value(key, value) for key, value in (bind or {}).items()}
    files = _plugin_files(plugins) + ([] if schedules is None else [("--schedules", schedules)])
    files += [(f"--bind={key}", value) for key, value in bound.items() if isinstance(value, str)]
    arrays = {key: value for key, value in bound.items() if not isinstance(value, str)}
    source, store = Source.of(model), open_cache(cache)
    locations: list[str] = []
    if source.is_onnx and source.data_folder is not None and (store.is_on or source.path is None):
        locations = _describe(source, plugins, store)["external_data"]

    def facts() -> object:
        data = source.data_files(locations)
        # MLIR may name the target `host` itself.
        is_for_host = "host" in _joined(target) or not source.is_onnx
        return {
            "compiler": fingerprint.of_compiler(store),
            "cpu": fingerprint.of_host() if is_for_host else platform.machine(),
            "model": source.facts(store),
            "data": {location: store.digest(path) for location, path in data.items()},
            "flags": sorted(flags),
            "files": [(flag, store.digest(path)) for flag, path in files],
            "arrays": {key: _array_facts(arrays[key]) for key in sorted(arrays)},
        }

    def make(folder: Path) -> Entry:
        path = source.file(folder, locations)
        library, report = folder / f"{Path(path).stem}.so", folder / "report.json"
        saved = _save_arrays(arrays, folder)
        arguments = [*flags, *_file_flags(files)]
        arguments += [f"--bind={key}={file}" for key, file in saved.items()]
        arguments += ["-o", str(library), "--report", str(report)]
        _, message = _run(["compile", *arguments, "--", path], source, folder, saved)
        data = {"report": json.loads(report.read_bytes()), "warning": message, "path": source.path}
        return Entry(data, library)

    def load(entry: Entry) -> Model:
        # The library stays loaded, and can be saved, after its file is gone.
        assert entry.library
        compiled = Model(entry.library, threads, device)
        compiled.report = entry.data["report"]
        if (message := entry.data["warning"]) and not _hides_warnings.get():
            # The entry may have been made from a copy of the model.
            then, now = (path or messages.IN_MEMORY for path in (entry.data["path"], source.path))
            warn(message.replace(then, now), CompileWarning)
        return compiled

    return store.fetch(facts, make, load)


@contextmanager
def hiding_warnings(hides: bool) -> Iterator[None]:
    """Applies to this thread's compiles alone, which a filter of `warnings` would not."""
    token = _hides_warnings.set(hides)
    try:
        yield
    finally:
        _hides_warnings.reset(token)


def describe(
    model: ModelLike, plugins: StrPath | Sequence[StrPath] = (), cache: bool | StrPath = False
) -> dict[str, Any]:
    """What `ingot inspect --json` says of an ONNX model. It compiles nothing."""
    return _describe(Source.of(model), plugins, open_cache(cache))


def knows_operators(model: ModelLike, plugins: StrPath | Sequence[StrPath] = ()) -> bool:
    """Whether the compiler can read a model and has all of its operators."""
    try:
        return all(op["supported"] for op in describe(model, plugins)["operators"])
    except CompileError:
        return False


def _describe(source: Source, plugins: StrPath | Sequence[StrPath], store: Cache) -> dict[str, Any]:
    files = _plugin_files(plugins)

    def facts() -> object:
        compiler = fingerprint.of_compiler(store)
        return ["inspect", compiler, source.facts(store), [store.digest(path) for _, path in files]]

    def make(folder: Path) -> Entry:
        arguments = ["inspect", "--json", *_file_flags(files), "--", source.file(folder, [])]
        return Entry(json.loads(_run(arguments, source, folder, {})[0]))

    return store.fetch(facts, make, lambda entry: dict(entry.data))


def _plugin_files(plugins: StrPath | Sequence[StrPath]) -> list[tuple[str, StrPath]]:
    libraries = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    return [("--load-plugin", path) for path in libraries]


def _file_flags(files: list[tuple[str, StrPath]]) -> list[str]:
    return [f"{flag}={os.fspath(path)}" for flag, path in files]


def _joined(words: str | Sequence[str]) -> str:
    return words if isinstance(words, str) else ",".join(words)


def _bound_value(name: str, value: ArrayLike | StrPath) -> Array | str:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    array = np.asarray(value)
    if array.dtype.hasobject:
        raise OptionError(f"bind: '{name}' must be an array of numbers or a path")
    return array


def _array_facts(array: Array) -> list[object]:
    return [str(array.dtype), array.shape, hashlib.sha256(array.tobytes()).hexdigest()]


def _save_arrays(arrays: Mapping[str, Array], folder: Path) -> dict[str, str]:
    """Returns the path of each."""
    paths = {name: str(folder / f"bound-{index}.npy") for index, name in enumerate(arrays)}
    for name, path in paths.items():
        np.save(path, arrays[name])
    return paths


def _run(
    arguments: list[str], source: Source, folder: Path, saved: Mapping[str, str]
) -> tuple[str, str]:
    """Returns what the program printed, and its warnings. `saved` is from `_save_arrays`."""
    result = subprocess.run(
        [programs.find(), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    names = {path: f"bind[{name!r}]" for name, path in saved.items()}
    message = messages.reword(result.stderr, source, folder, names)
    if result.returncode != 0:
        raise messages.failure(result.returncode, result.stderr, message)
    return result.stdout, message.removeprefix("warning: ")
