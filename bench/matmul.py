"""Times matrix products on one thread, against the core's multiply-add ceiling."""

import ctypes
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bench import Failure
from bench.data import TOLERANCES, Array, relative_error
from bench.table import Table

# M, N and K, and the share of the ceiling that the default schedule should reach.
SHAPES = [(1024, 1024, 1024), (128, 3072, 768), (197, 768, 768)]
TARGET = 0.85
ROUNDS = 60


def load_ceiling(folder: str, target: str) -> Callable[[], float]:
    """Returns a function that does a few milliseconds of operations, and counts them."""
    library = Path(folder, "ceiling.so")
    flags = [f"-march={'native' if target == 'host' else target}", "-mprefer-vector-width=512"]
    source = Path(__file__).with_name("ceiling.c")
    subprocess.run(
        [
            "clang-22",
            "-O2",
            *flags,
            "-ffp-contract=fast",
            "-shared",
            "-fPIC",
            source,
            "-o",
            library,
        ],
        check=True,
    )
    function = ctypes.CDLL(str(library)).multiplyAdd
    function.restype = ctypes.c_double
    result = ctypes.c_float()
    return lambda: float(function(ctypes.c_long(10**6), ctypes.c_float(0.5), ctypes.byref(result)))


def matmul_model(rows: int, weights: Array) -> Any:
    depth, columns = weights.shape
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"])],
        "matmul",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [rows, depth])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [rows, columns])],
        [numpy_helper.from_array(weights, "w")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def load_matmul(m: int, n: int, k: int, **options: Any) -> Callable[[], float]:
    import ingot

    rng = np.random.default_rng(0)
    x, w = rng.standard_normal((m, k), np.float32), rng.standard_normal((k, n), np.float32)
    model = ingot.compile(matmul_model(m, w), **options)
    error = relative_error(model.run({"x": x}), [x @ w])
    if error > TOLERANCES[options.get("precision", "f32")]:
        raise Failure(f"{m}x{n}x{k} differs from NumPy by {error:.2g}")

    def work() -> float:
        model.run({"x": x})
        return 2.0 * m * n * k

    return work


def gigaflops(work: Callable[[], float]) -> float:
    work()
    start = time.perf_counter()
    return work() / (time.perf_counter() - start) / 1e9


def run(target: str) -> None:
    table = Table("M x N x K", "GFLOP/s", "ceiling", "share", "target", "met")
    with tempfile.TemporaryDirectory() as folder:
        ceiling = load_ceiling(folder, target)
        for m, n, k in SHAPES:
            matmul = load_matmul(m, n, k, target=target, threads=1)
            # In turns, since the clock moves with whatever else the machine does.
            rounds = [(gigaflops(matmul), gigaflops(ceiling)) for _ in range(ROUNDS)]
            reached, most = (statistics.median(column) for column in zip(*rounds, strict=True))
            share = reached / most
            figures = [f"{reached:.0f}", f"{most:.0f}", f"{share:.0%}", f"{TARGET:.0%}"]
            table.row(f"{m} x {n} x {k}", *figures, "yes" if share >= TARGET else "no")
