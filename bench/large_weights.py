"""Models whose weights are external and of any size, with NumPy's answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray

from bench.large_graphs import Graph

Floats = NDArray[np.float32]

COLUMNS = 2048
# Weights are made and multiplied this many rows at a time.
BLOCK_ROWS = 1024
DATA_FILE = "model.data"


class Writer:
    """Streams matrices of `COLUMNS` columns into the data file."""

    def __init__(self, data: BinaryIO) -> None:
        self.graph = Graph()
        self.want: list[Floats] = []
        self._data = data
        self._pool = self.graph.random(2 * BLOCK_ROWS * COLUMNS) / np.float32(COLUMNS**0.5)
        self._start = 0

    def matrix(self, rows: int, visit: Callable[[int, Floats], None]) -> str:
        """Calls `visit` with each block and the number of its first row. No two are equal."""
        offset = self._data.tell()
        for first in range(0, rows, BLOCK_ROWS):
            self._start = (self._start + 1009) % (BLOCK_ROWS * COLUMNS)
            block = self._pool[self._start :][: min(BLOCK_ROWS, rows - first) * COLUMNS]
            self._data.write(block.data)
            visit(first, block.reshape(-1, COLUMNS))
        return self.graph.external([rows, COLUMNS], DATA_FILE, offset)

    def output(self, name: str, want: Floats) -> None:
        self.graph.output(name)
        self.want.append(want)


def _matmul(w: Writer, x: str, value: Floats) -> tuple[str, Floats]:
    want = np.zeros((len(value), COLUMNS), np.float32)

    def visit(first: int, block: Floats) -> None:
        want[:] += value[:, first : first + len(block)] @ block

    return w.graph.add("MatMul", x, w.matrix(value.shape[1], visit)), want


def _scaled_gemm(w: Writer, x: str, value: Floats, rows: int) -> tuple[str, Floats]:
    """The weights are transposed and scaled by folding, and then packed."""
    pieces: list[Floats] = []
    weights = w.matrix(rows, lambda _, block: pieces.append(value @ block.T))
    scale = 1 + w.graph.random(rows) / np.float32(8)
    y = w.graph.add("Mul", w.graph.add("Gemm", x, weights, transB=1), w.graph.constant(scale))
    return y, np.hstack(pieces) * scale


def _layers(w: Writer, rows: int, layer: Callable[[str, Floats], tuple[str, Floats]]) -> None:
    x = w.graph.input(2, COLUMNS)
    value = w.graph.feeds[x]
    for _ in range(rows // COLUMNS):
        y, value = layer(x, value)
        x, value = w.graph.add("Abs", y), np.abs(value)
    w.output(x, value)


def many_matmuls(w: Writer, rows: int) -> None:
    _layers(w, rows, lambda x, value: _matmul(w, x, value))


def many_scaled_gemms(w: Writer, rows: int) -> None:
    _layers(w, rows, lambda x, value: _scaled_gemm(w, x, value, COLUMNS))


def one_matmul(w: Writer, rows: int) -> None:
    x = w.graph.input(2, rows)
    w.output(*_matmul(w, x, w.graph.feeds[x]))


def one_scaled_gemm(w: Writer, rows: int) -> None:
    x = w.graph.input(2, COLUMNS)
    w.output(*_scaled_gemm(w, x, w.graph.feeds[x], rows))


def one_table(w: Writer, rows: int) -> None:
    """Looks up the last row of each block, and multiplies by a matrix that lies behind them."""
    last_rows: dict[int, Floats] = {}
    table = w.matrix(
        rows, lambda first, block: last_rows.update({first + len(block) - 1: block[-1]})
    )
    x = w.graph.input(len(last_rows))
    w.graph.feeds[x][:] = list(last_rows)
    found = w.graph.add("Gather", table, w.graph.add("Cast", x, to=onnx.TensorProto.INT64))
    w.output(*_matmul(w, found, np.stack(list(last_rows.values()))))


KINDS: dict[str, Callable[[Writer, int], None]] = {
    kind.__name__: kind
    for kind in (many_matmuls, many_scaled_gemms, one_matmul, one_scaled_gemm, one_table)
}


@contextmanager
def written(kind: str, weight_bytes: int, path: Path) -> Iterator[Writer]:
    """Saves a model with about that many bytes of weights, which are deleted afterwards."""
    data_path = path.with_name(DATA_FILE)
    try:
        with data_path.open("wb") as data:
            writer = Writer(data)
            KINDS[kind](writer, weight_bytes // (4 * COLUMNS))
        onnx.save(writer.graph.model(), path)
        yield writer
    finally:
        data_path.unlink(missing_ok=True)
