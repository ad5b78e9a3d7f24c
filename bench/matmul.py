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
from bench.engines import Run, load_onnxruntime
from bench.table import Table

# M, N and K, and the share of the ceiling that the default schedule should reach.
SHAPES = [(1024, 1024, 1024), (128, 3072, 768), (197, 768, 768)]
TARGET = 0.85
ROUNDS = 60


def load_ceiling(folder: str, target: str) -> Callable[[], float]:
    """Returns a function that does a few milliseconds of operations, and counts them."""
    library = Path(folder, "ceiling.so")
    flags = [f"-march={'native' if target == 'host' else target}", "-mprefer-vector-width=512"]
    source = Path(__file__).resolve().parents[1] / "lib/Driver/Bench/MultiplyAdd.c"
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
    op, x, y = "MatMul", TensorProto.FLOAT, TensorProto.FLOAT
    if weights.dtype == np.int8:
        op, x, y = "MatMulInteger", TensorProto.UINT8, TensorProto.INT32
    graph = helper.make_graph(
        [helper.make_node(op, ["x", "w"], ["y"])],
        "matmul",
        [helper.make_tensor_value_info("x", x, [rows, depth])],
        [helper.make_tensor_value_info("y", y, [rows, columns])],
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


def load_bytes(m: int, n: int, k: int, target: str, folder: str) -> list[Callable[[], float]]:
    """Ingot's and ONNX Runtime's product of uint8 and int8, which is the latter's fast pair."""
    import ingot

    rng = np.random.default_rng(0)
    x, w = rng.integers(0, 256, (m, k), np.uint8), rng.integers(-128, 128, (k, n), np.int8)
    path = Path(folder, "bytes.onnx")
    source = matmul_model(m, w)
    source.ir_version = 8
    path.write_bytes(source.SerializeToString())
    model = ingot.compile(path, target=target, threads=1)
    if not np.array_equal(model.run({"x": x})[0], x.astype(np.float64) @ w):
        raise Failure(f"{m}x{n}x{k} in bytes differs from NumPy")

    def counted(engine: Run) -> Callable[[], float]:
        def work() -> float:
            engine({"x": x})
            return 2.0 * m * n * k

        return work

    return [counted(model.run), counted(load_onnxruntime(path, 1))]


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

        print()
        table = Table("int8, M x N x K", "GOP/s", "ONNX Runtime", "speed-up")
        for m, n, k in SHAPES:
            ours, theirs = load_bytes(m, n, k, target, folder)
            rounds = [(gigaflops(ours), gigaflops(theirs)) for _ in range(ROUNDS)]
            reached, peer = (statistics.median(column) for column in zip(*rounds, strict=True))
            table.row(f"{m} x {n} x {k}", f"{reached:.0f}", f"{peer:.0f}", f"{reached / peer:.2f}")
