"""Runs programs under caps on memory, files and processor time, for inputs that may blow up."""

import resource
import subprocess

from harness import ROOT

INGOT = ROOT / "build" / "bin" / "ingot"

CAPS = {resource.RLIMIT_DATA: 2 << 30, resource.RLIMIT_FSIZE: 1 << 30, resource.RLIMIT_CPU: 60}
# AddressSanitizer reserves terabytes.
if b"__asan_init" in INGOT.read_bytes():
    del CAPS[resource.RLIMIT_DATA]


def run_capped(*command):
    def set_caps():
        for which, most in CAPS.items():
            resource.setrlimit(which, (most, most))

    return subprocess.run(command, capture_output=True, text=True, preexec_fn=set_caps)


def is_orderly(done):
    """Whether it worked or refused, and neither broke nor ran into a cap."""
    signs = ("bug in Ingot", "internal error", "out of memory while", "Stack dump", "LLVM ERROR")
    return done.returncode in (0, 1) and not any(sign in done.stderr for sign in signs)
