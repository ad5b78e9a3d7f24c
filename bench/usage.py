"""Runs the compiler, and watches what it uses."""

import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench import Failure

PROGRAM = Path(__file__).resolve().parents[1] / "build" / "bin" / "ingot"
SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Usage:
    # User and system time, of all threads.
    cpu_seconds: float
    # The peak, which includes the pages of mapped files.
    resident_bytes: int
    # The greatest sample of the part that the system could not take back.
    anonymous_bytes: int


def _anonymous_bytes(process: int) -> int:
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) << 10 if found else 0


def measure_compile(model: Path, library: Path, *flags: str) -> Usage:
    command = [str(PROGRAM), "compile", str(model), "-o", str(library), "--time-stages", *flags]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        anonymous = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            anonymous = max(anonymous, _anonymous_bytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
        _, status, used = ended
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        printed = log.read()
    if process.returncode != 0:
        raise Failure(f"the compiler ended with status {process.returncode}:\n{printed}")
    # The system's own figure would count the peak of this process too.
    resident = int(re.findall(r"peak +(\d+) MiB", printed)[-1]) << 20
    return Usage(used.ru_utime + used.ru_stime, resident, anonymous)
