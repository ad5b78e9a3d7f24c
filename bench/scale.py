"""Shows how the compiler's time and memory grow with a model's nodes and its weights."""

import itertools
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnx

from bench import Failure, large_graphs, large_weights
from bench.data import TOLERANCES, relative_error
from bench.table import Table
from bench.usage import Usage, measure_compile

CASES = [*large_graphs.FAMILIES, *large_weights.KINDS]
NODES = (200, 2000, 20000)
# What ten times the nodes may cost.
MOST_GROWTH = 15
WEIGHT_BYTES = 3 << 30
# What the compiler may need besides the weights.
MOST_SPARE_BYTES = 10**9


def check(library: Path, graph: large_graphs.Graph, want: list[large_weights.Floats]) -> None:
    import ingot

    error = relative_error(ingot.load(library).run(graph.feeds), want)
    if error > TOLERANCES["f32"]:
        raise Failure(f"the relative error is {error:.2g}")


def measure_graph(family: str, nodes: int, folder: Path) -> Usage:
    """With a report, since writing one must scale too."""
    path = folder / "model.onnx"
    onnx.save(large_graphs.build(family, nodes).model(), path)
    return measure_compile(path, folder / "model.so", "--report", str(folder / "report.html"))


def measure_weights(kind: str, weight_bytes: int, folder: Path) -> tuple[int, Usage]:
    """Checks the answers. Returns the exact size of the weights too."""
    if shutil.disk_usage(folder).free < 2.5 * weight_bytes:
        raise Failure(f"{folder} needs {2.5 * weight_bytes / 1e9:.1f} GB of free space")
    path, library = folder / "model.onnx", folder / "model.so"
    with large_weights.written(kind, weight_bytes, path) as writer:
        try:
            usage = measure_compile(path, library)
            check(library, writer.graph, writer.want)
        finally:
            library.unlink(missing_ok=True)
        return (folder / large_weights.DATA_FILE).stat().st_size, usage


def compare_graphs(families: Sequence[str], folder: Path) -> bool:
    columns = [f"{unit} at {nodes}" for unit in ("CPU s", "MiB") for nodes in NODES]
    table = Table("graph", *columns, "time growth", "memory growth")
    passed = True
    for family in families:
        usages = [measure_graph(family, nodes, folder) for nodes in NODES]
        seconds = [usage.cpu_seconds for usage in usages]
        mib = [usage.resident_bytes >> 20 for usage in usages]
        growths = [max(b / a for a, b in itertools.pairwise(costs)) for costs in (seconds, mib)]
        table.row(family, *(f"{s:.2f}" for s in seconds), *mib, *(f"{g:.1f}" for g in growths))
        passed &= max(growths) <= MOST_GROWTH
    return passed


def compare_weights(kinds: Sequence[str], folder: Path) -> bool:
    table = Table("weights", "MiB of weights", "anonymous MiB", "resident MiB", "CPU s")
    passed = True
    for kind in kinds:
        size, usage = measure_weights(kind, WEIGHT_BYTES, folder)
        sizes = (size, usage.anonymous_bytes, usage.resident_bytes)
        table.row(kind, *(size >> 20 for size in sizes), f"{usage.cpu_seconds:.1f}")
        passed &= usage.anonymous_bytes <= size + MOST_SPARE_BYTES
    return passed


def run(cases: Sequence[str]) -> bool:
    """Returns whether all of them stay within the limits."""
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        if families := [case for case in cases if case in large_graphs.FAMILIES]:
            passed &= compare_graphs(families, Path(folder))
            print()
        if kinds := [case for case in cases if case in large_weights.KINDS]:
            passed &= compare_weights(kinds, Path(folder))
    return passed
