"""Times matrix products with narrow weights against f32, on one thread."""

import statistics

from bench.matmul import gigaflops, load_matmul
from bench.table import Table

# M, N and K: one that waits for its 256 MiB of weights, and one that waits for arithmetic.
SHAPES = [(1, 16384, 4096), (128, 3072, 768)]
PRECISIONS = ["f32", "f16", "bf16"]
ROUNDS = 20


def run(target: str) -> None:
    table = Table("M x N x K", "precision", "ms", "speed-up")
    for m, n, k in SHAPES:
        products = [load_matmul(m, n, k, target=target, threads=1, precision=p) for p in PRECISIONS]
        rounds = [[gigaflops(product) for product in products] for _ in range(ROUNDS)]
        rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
        for precision, rate in zip(PRECISIONS, rates, strict=True):
            milliseconds = 2 * m * n * k / rate / 1e6
            table.row(
                f"{m} x {n} x {k}", precision, f"{milliseconds:.2f}", f"{rate / rates[0]:.2f}"
            )
