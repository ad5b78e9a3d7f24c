"""The file that `SessionOptions.enable_profiling` asks for."""

import datetime
import json
import os

from . import files
from .specialize import Specializer


def profile_path(prefix: str) -> str:
    now = datetime.datetime.now()
    return f"{prefix}_{now:%Y-%m-%d_%H-%M-%S_%f}.json"


def write_profile(path: str, specializer: Specializer) -> None:
    """Writes Chrome's trace format, with each kernel's total time as one event."""
    events, start = [], 0.0
    for model in specializer.models:
        for kernel in model.profile():
            duration = kernel.seconds * 1e6
            events.append(
                {"cat": "Node", "ph": "X", "name": kernel.name, "pid": os.getpid(), "tid": 0}
                | {"ts": start, "dur": duration, "args": {"calls": kernel.calls}}
            )
            start += duration
    files.write(files.File(path, json.dumps(events, indent=1).encode()))
