"""What a library depends on besides the model and the options: the compiler and the CPU."""

import itertools
import os
import platform

from . import _native, programs
from .cache import Cache

# The lines of /proc/cpuinfo that name an x86 or an Arm core and its instructions.
_CPU_FIELDS = ("vendor_id", "cpu family", "model", "stepping", "flags", "Features", "CPU ")
# glibc's _SC_LEVEL1_DCACHE_SIZE and _SC_LEVEL2_CACHE_SIZE, by which the compiler tiles.
_CACHE_SIZES = (188, 191)


def of_compiler(cache: Cache) -> list[object]:
    """The program and libIngot by content, and LLVM's and MLIR's libraries by size and date."""
    program = programs.find()
    facts: list[object] = [_native.version, cache.digest(program)]
    for name, path in programs.libraries(program).items():
        if path and name.startswith("libIngot"):
            facts.append(cache.digest(path))
        elif path and name.startswith(("libLLVM", "libMLIR")):
            status = os.stat(path)
            facts.append([name, status.st_size, int(status.st_mtime)])
    return facts


def of_host() -> list[object]:
    """All that the target `host` resolves from."""
    with open("/proc/cpuinfo") as file:
        first_core = itertools.takewhile(str.strip, file)
        lines = [line for line in first_core if line.startswith(_CPU_FIELDS)]
    return [platform.machine(), lines, [os.sysconf(number) for number in _CACHE_SIZES]]
