"""Finds the package's programs, `ingot` and `ingot-opt`, and starts them.

They need the system's LLVM and MLIR, which the rest of the package does not. So a wheel may be
on a machine where they cannot start, and must then say what to install.
"""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from . import _native
from .errors import CompileError

# Debian's packages that are not called after their library and its version, as libzstd1 is.
_IRREGULAR_PACKAGES = {"libMLIR": "libmlir-{}", "libz": "zlib{}g", "libz3": "libz3-{}"}


def find(name: str = "ingot") -> str:
    """The program that was built with this package, or else the one on the PATH.

    Raises:
        CompileError: There is none, or it needs a library that this machine lacks.
    """
    found = _bundled(name) or shutil.which(name)
    if found is None:
        raise CompileError(f"compiling needs the '{name}' program, which is not on the PATH")
    _check_libraries(found)
    return found


def _bundled(name: str) -> str | None:
    return shutil.which(os.fspath(Path(_native.__file__).parent / "bin" / name))


@functools.cache
def libraries(program: str) -> dict[str, str | None]:
    """The path of each library that a program loads, or None if it cannot be found."""
    # The loader then lists every library instead of running the program, as it does for ldd.
    listing = subprocess.run(
        [program],
        env={**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    ).stdout
    found = re.findall(r"(\S+) => (?:not found|(.+) \(0x)", listing)
    return {name: path or None for name, path in found}


def _check_libraries(program: str) -> None:
    missing = sorted(name for name, path in libraries(program).items() if path is None)
    if not missing:
        return
    # They may be installed before the next try.
    libraries.cache_clear()
    packages = [_package_of(library) for library in missing]
    remedy = "Install Ingot again"
    if all(packages):
        remedy = f"On Debian, run:\n  sudo apt-get install {' '.join(packages)}"
    raise CompileError(f"the compiler needs {', '.join(missing)}, which cannot be found. {remedy}")


def _package_of(library: str) -> str:
    """Debian's package, or "" for a library without a version, which is Ingot's own."""
    stem, _, version = library.partition(".so.")
    pattern = _IRREGULAR_PACKAGES.get(stem, stem.lower().replace("_", "-") + "{}")
    return pattern.format(version.partition(".")[0]) if version else ""


def _launch(name: str) -> NoReturn:
    # The one on the PATH would be this launcher again.
    if _bundled(name) is None:
        sys.exit(f"error: the ingot package lacks its program '{name}'. Install Ingot again")
    try:
        program = find(name)
    except CompileError as error:
        sys.exit(f"error: {error}")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


def ingot() -> NoReturn:
    """The `ingot` command that pip installs."""
    _launch("ingot")


def ingot_opt() -> NoReturn:
    """The `ingot-opt` command that pip installs."""
    _launch("ingot-opt")
