"""Turns what the `ingot` program says into what a caller in Python should read."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Mapping
from pathlib import Path

from .errors import CompileError, Error, InternalError, OptionError
from .source import Source

# What a message calls a model that has no file.
IN_MEMORY = "the given model"

_WRONG_USAGE, _BUG = 2, 3
_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
_KEYWORDS = {
    "dim": "dims",
    "shape": "shapes",
    "include-key": "include_keys",
    "exclude-key": "exclude_keys",
    "load-plugin": "plugins",
    "io-layout": "io_layout",
} | {name: name for name in ("bind", "target", "precision", "layout", "conv", "schedules", "name")}
# How a message spells the value to give for each name, and how Python does.
_ENTRIES = {"bind": ("FILE.npy", "array"), "dim": ("N", "N"), "shape": ("DxD...", "(D, D, ...)")}


def reword(printed: str, source: Source, folder: Path, files: Mapping[str, str]) -> str:
    """Puts keywords for flags, and hides `folder`. `files` says what to call those in it."""
    text = printed
    for path, name in files.items():
        text = text.replace(path, name)
    if source.path is None:
        text = re.sub(r"note: 'ingot inspect .*\n", "", text)
        text = text.replace(str(folder / source.name), IN_MEMORY)
        if source.data_folder is None and f"'{folder}/" in text:
            text += "note: external data is read from beside a model's file, so pass its path\n"
    text = text.replace(f"{folder}/", os.path.join(source.data_folder or "", ""))
    lines = [_keywords(line) for line in text.splitlines() if " --help' " not in line]
    return "\n".join(lines).removeprefix("error: ")


def failure(status: int, printed: str, message: str) -> Error:
    """The exception for the program's exit status. `message` is `printed`, reworded."""
    if status == _WRONG_USAGE:
        return OptionError(message)
    if status == _BUG:
        found = re.search("^note: the reproducer is in (.*)$", printed, re.MULTILINE)
        return InternalError(message, Path(found[1]) if found else None)
    if status < 0:
        stopped = f"the compiler was stopped by a signal: {signal.strsignal(-status)}"
        if -status in _CRASHES:
            return InternalError(f"{stopped}\n{message}".strip())
        if -status == signal.SIGKILL:
            stopped += "; the system may have run out of memory"
        return CompileError(f"{stopped}\n{message}".strip())
    refusal = CompileError(message)
    refusal.printed = printed
    return refusal


def _keywords(line: str) -> str:
    for flag, (placeholder, value) in _ENTRIES.items():
        start, end = f" --{flag} ", f"={placeholder}"
        # "--dim a=N --dim b=N" is one dictionary.
        before, _, asked = line.rpartition(f" with{start}")
        if before and asked.endswith(end):
            names = asked.removesuffix(end).split(end + start)
            entries = ", ".join(f"{name!r}: {value}" for name in names)
            line = f"{before} with {_KEYWORDS[flag]}={{{entries}}}"
    line = re.sub(r"(?<=use )--(precision) (\w+)", r"\1='\2'", line)
    return re.sub(r"(?<!\S)--([a-z-]+)(?![\w=])", _keyword, line)


def _keyword(flag: re.Match[str]) -> str:
    return f"`{_KEYWORDS[flag[1]]}`" if flag[1] in _KEYWORDS else flag[0]
