"""Compiles by running the `ingot` program, which keeps LLVM out of this process."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import programs
from .errors import CompileError, CompileWarning, OptionError
from .model import Model, StrPath, ordinal, thread_count

if TYPE_CHECKING:
    from onnx import ModelProto

_WRONG_USAGE = 2


def compile(
    model: StrPath | ModelProto,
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
) -> Model:
    """Compiles a model and loads it. The keywords follow the flags of `ingot compile`.

    Args:
        model: An .onnx, .onnxtxt or .mlir file, or a ModelProto.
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
        "schedules": None if schedules is None else os.fspath(schedules),
        "name": name,
        "include-key": _joined(include_keys) or None,
        "exclude-key": _joined(exclude_keys) or None,
    }
    flags = [f"-O{opt_level}"]
    flags += [f"--{flag}={value}" for flag, value in choices.items() if value is not None]
    flags += [f"--dim={key}={value}" for key, value in (dims or {}).items()]
    flags += [f"--shape={key}={'x'.join(map(str, value))}" for key, value in (shapes or {}).items()]
    flags += _plugin_flags(plugins)

    # The library stays loaded, and can be saved, after its file is gone.
    with tempfile.TemporaryDirectory(prefix="ingot-") as temporary:
        folder = Path(temporary)
        source = _source_file(model, folder)
        library, report = folder / f"{Path(source).stem}.so", folder / "report.json"
        flags += _bind_flags(bind or {}, folder)
        flags += ["-o", str(library), "--report", str(report)]
        _run(["compile", *flags, "--", source], folder)
        compiled = Model(library, threads, device)
        compiled.report = json.loads(report.read_bytes())
    return compiled


def knows_operators(model: StrPath | ModelProto, plugins: StrPath | Sequence[StrPath] = ()) -> bool:
    """Whether the compiler can read a model and has all of its operators. It compiles nothing."""
    with tempfile.TemporaryDirectory(prefix="ingot-") as temporary:
        folder = Path(temporary)
        try:
            source = _source_file(model, folder)
            summary = _run(["inspect", *_plugin_flags(plugins), "--", source], folder)
        except CompileError:
            return False
    return "unsupported:" not in summary.splitlines()


def _plugin_flags(plugins: StrPath | Sequence[StrPath]) -> list[str]:
    libraries = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    return [f"--load-plugin={os.fspath(path)}" for path in libraries]


def _joined(words: str | Sequence[str]) -> str:
    return words if isinstance(words, str) else ",".join(words)


def _source_file(model: StrPath | ModelProto, folder: Path) -> str:
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    if type(model).__name__ != "ModelProto":
        raise TypeError(f"expected a path or an onnx.ModelProto, got {type(model).__name__}")
    from google.protobuf.message import EncodeError  # type: ignore[import-untyped]

    path = folder / "model.onnx"
    try:
        path.write_bytes(model.SerializeToString())
    except (EncodeError, ValueError) as error:
        raise CompileError(
            f"cannot serialise the model ({error}); if it is above 2 GiB, write it with "
            "onnx.save(model, path, save_as_external_data=True) and pass the path"
        ) from error
    return str(path)


def _bind_flags(bind: Mapping[str, ArrayLike | StrPath], folder: Path) -> Iterator[str]:
    for index, (name, value) in enumerate(bind.items()):
        if isinstance(value, str | os.PathLike):
            yield f"--bind={name}={os.fspath(value)}"
            continue
        array = np.asarray(value)
        if array.dtype.hasobject:
            raise OptionError(f"bind: '{name}' must be an array of numbers or a path")
        path = folder / f"bound-{index}.npy"
        np.save(path, array)
        yield f"--bind={name}={path}"


def _run(arguments: list[str], folder: Path) -> str:
    result = subprocess.run(
        [programs.find(), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    # Neither the temporary folder nor the program's usage means anything to the caller.
    lines = result.stderr.replace(f"{folder}/", "").splitlines()
    message = "\n".join(line for line in lines if " --help' " not in line).removeprefix("error: ")
    if result.returncode == _WRONG_USAGE:
        raise OptionError(message)
    if result.returncode < 0:
        reason = signal.strsignal(-result.returncode)
        raise CompileError(f"the compiler was stopped by a signal: {reason}\n{message}".strip())
    if result.returncode != 0:
        raise CompileError(message)
    if message:
        warnings.warn(message.removeprefix("warning: "), CompileWarning, stacklevel=3)
    return result.stdout
