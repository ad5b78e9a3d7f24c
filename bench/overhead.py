"""Times a Python call of a model so small that the call is all there is."""

import statistics
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from bench import Failure
from bench.table import Table

# Each one's op, its inputs, and the shape that they declare.
CASES: dict[str, tuple[str, list[str], list[int | str]]] = {
    "Relu, static": ("Relu", ["x"], [1, 16]),
    "Relu, dynamic": ("Relu", ["x"], ["batch", 16]),
    "Add, static": ("Add", ["a", "b"], [1, 16]),
    "Add, dynamic": ("Add", ["a", "b"], ["batch", 16]),
}
TURNS = 25
CALLS = 2000


def one_op(op: str, inputs: list[str], shape: list[int | str]) -> onnx.ModelProto:
    *values, y = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name in (*inputs, "y")
    )
    graph = helper.make_graph([helper.make_node(op, inputs, ["y"])], op, values, [y])
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])


def calls(path: Path, inputs: list[str]) -> list[Callable[[], object]]:
    """Ingot's two ways and ONNX Runtime's, each with its default threads."""
    import onnxruntime

    import ingot

    feeds = dict.fromkeys(inputs, np.linspace(-1, 1, 16, dtype=np.float32)[None])
    model, session = ingot.compile(path), ingot.InferenceSession(path, cache=False)
    peer = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    want = peer.run(None, feeds)
    if not all(np.array_equal(got, want) for got in (model.run(feeds), session.run(None, feeds))):
        raise Failure("Ingot differs from ONNX Runtime")
    return [
        lambda: model.run(feeds),
        lambda: session.run(None, feeds),
        lambda: peer.run(None, feeds),
    ]


def microseconds(contestants: list[Callable[[], object]]) -> list[float]:
    """Short turns spread whatever else the machine does over all of them."""
    turns = [[timeit.timeit(call, number=CALLS) for call in contestants] for _ in range(TURNS)]
    return [statistics.median(times) / CALLS * 1e6 for times in zip(*turns, strict=True)]


def run() -> bool:
    """Returns whether no call of Ingot's costs more than ONNX Runtime's."""
    table = Table("µs a call", "Model", "InferenceSession", "ONNX Runtime")
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        for name, (op, inputs, shape) in CASES.items():
            onnx.save(one_op(op, inputs, shape), path)
            *ours, theirs = times = microseconds(calls(path, inputs))
            table.row(name, *(f"{time:.2f}" for time in times))
            passed &= max(ours) <= theirs
    return passed
