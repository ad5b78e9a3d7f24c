"""What the kernel tells of the runtime's worker threads in this process."""

import os
from contextlib import suppress
from pathlib import Path


def worker_statuses():
    """The text of each one's status file."""
    statuses = []
    for thread in sorted(os.listdir("/proc/self/task")):
        # A thread stays listed for a moment after it is joined, and may be gone by now.
        with suppress(FileNotFoundError, ProcessLookupError):
            statuses.append(Path("/proc/self/task", thread, "status").read_text())
    return [status for status in statuses if status.startswith("Name:\tingot-worker\n")]


def count_workers():
    return len(worker_statuses())
