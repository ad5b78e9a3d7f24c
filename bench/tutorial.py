"""Times the steps of the schedule tutorial, as the page itself has them."""

import re
import statistics
import tempfile
from pathlib import Path

from bench.matmul import gigaflops, load_matmul
from bench.table import Table

PAGE = Path(__file__).resolve().parents[1] / "docs" / "schedule-tutorial.md"
SIZE = 1024
TARGET = "x86-64-v3"


def steps() -> dict[str, str]:
    """Returns each step's schedule by its heading."""
    return dict(re.findall(r"^## (\d\..*?)\n+```schedule\n(.*?)```", PAGE.read_text(), re.M | re.S))


def schedule_file(lines: str, size: int, target: str) -> str:
    matrix = f"{size}x{size}xf32"
    return (
        f"ingot-schedules 1\ntarget {target}\nop matmul {matrix} * {matrix}\nkernel matmul\n{lines}"
    )


def run() -> None:
    table = Table("step", "GFLOP/s, 1 thread", "GFLOP/s, 2 threads")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "step.schedules")
        # A kernel with no lines gets its default.
        for name, lines in (steps() | {"the default": ""}).items():
            path.write_text(schedule_file(lines, SIZE, TARGET))
            rates = []
            for threads in (1, 2):
                work = load_matmul(SIZE, SIZE, SIZE, target=TARGET, threads=threads, schedules=path)
                first = gigaflops(work)
                # The slow steps take seconds.
                more = [gigaflops(work) for _ in range(min(int(first / 2), 20))]
                rates.append(f"{statistics.median([first, *more]):.1f}")
            table.row(name, *rates)
