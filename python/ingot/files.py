"""Writes files whole or not at all, as the `ingot` program does."""

import os
from typing import TYPE_CHECKING, NamedTuple

from . import _native

if TYPE_CHECKING:
    from typing_extensions import Buffer


class File(NamedTuple):
    path: str | os.PathLike[str]
    contents: "Buffer"
    mode: int = 0o666


def write(*files: File) -> None:
    """Replaces no file until all are written, and never leaves an old one beside a new one."""
    paths = [os.fsencode(file.path) for file in files]
    if any(b"\0" in path for path in paths):
        raise ValueError("a path cannot hold a null byte")
    _native.write_files([(p, f.mode, f.contents) for p, f in zip(paths, files, strict=True)])
