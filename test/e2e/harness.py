"""Builds small ONNX models and compares what they compute.

>>> g = Graph(seed=0)
>>> x = g.input([1, 3, 8, 8])
>>> g.output(g.Relu(g.Conv(x, g.weight([4, 3, 3, 3]), pads=[1, 1, 1, 1])))
>>> compiled = check(g.model(), g.feeds, opt_level=0)
"""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]

# The limit on relative_error in f32.
TOLERANCE = 1e-4


class Graph:
    """A model under construction. Values are names, and `g.Relu(x)` adds a node."""

    def __init__(self, seed=0, opset=20):
        self.rng = np.random.default_rng(seed)
        self.opset = opset
        self.nodes = []
        self.outputs = []
        self.feeds = {}
        self.constants = {}
        # The shapes of inputs with dynamic axes, which are names.
        self.declared = {}

    def random(self, shape, scale=1.0):
        return np.asarray(self.rng.normal(0, scale, shape), np.float32)

    def input(self, data):
        """Adds an input, fed with an array or, given a shape, with normal floats."""
        name = f"x{len(self.feeds)}"
        self.feeds[name] = data if isinstance(data, np.ndarray) else self.random(data)
        return name

    def constant(self, data):
        """Adds an initializer. Python's floats become float32, and its integers int64."""
        array = np.asarray(data)
        if array.dtype == np.float64 and not isinstance(data, np.ndarray):
            array = array.astype(np.float32)
        name = f"c{len(self.constants)}"
        self.constants[name] = array
        return name

    def weight(self, shape, scale=1.0):
        return self.constant(self.random(shape, scale))

    def node(self, op, *inputs, results=None, **attributes):
        """Adds a node and returns its result, or a list of them if `results` gives a count.

        An input is a name, None for one that is left out, or the data of a constant.
        """
        name = f"{op.lower()}{len(self.nodes)}"
        operands = ["" if x is None else x if type(x) is str else self.constant(x) for x in inputs]
        names = [name] if results is None else [f"{name}_{i}" for i in range(results)]
        self.nodes.append(helper.make_node(op, operands, names, name, **attributes))
        return name if results is None else names

    def __getattr__(self, op):
        if not onnx.defs.has(op):
            raise AttributeError(op)
        return lambda *inputs, **attributes: self.node(op, *inputs, **attributes)

    def output(self, *names):
        self.outputs += names

    def model(self):
        """Returns the model, with its outputs' types inferred by ONNX."""
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), self.declared.get(name, x.shape)
            )
            for name, x in self.feeds.items()
        ]
        by_name = {value.name: value for value in inputs}
        outputs = [by_name.get(name, onnx.ValueInfoProto(name=name)) for name in self.outputs]
        constants = [numpy_helper.from_array(x, name) for name, x in self.constants.items()]
        model = helper.make_model_gen_version(
            helper.make_graph(self.nodes, "test", inputs, outputs, constants),
            opset_imports=[helper.make_opsetid("", self.opset)],
        )
        model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        del model.graph.value_info[:]
        return model


def open_onnxruntime(model):
    """Loads a ModelProto or a file. Graph rewrites are off, since an oracle should do little."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


def run_onnxruntime(model, feeds):
    return open_onnxruntime(model).run(None, feeds)


def relative_error(got, want):
    """‖got − want‖ / ‖want‖, or infinity unless the NaNs and infinities are the same."""
    got, want = np.asarray(got, np.float64), np.asarray(want, np.float64)
    finite = np.isfinite(want)
    if not np.isfinite(got[finite]).all():
        return np.inf
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True):
        return np.inf
    difference = np.linalg.norm(got[finite] - want[finite])
    norm = np.linalg.norm(want[finite])
    return float(difference / norm) if norm else np.inf if difference else 0.0


def mismatch(got, want, tolerance=TOLERANCE):
    """Says how two arrays differ, if they do. Only floats may differ by `tolerance`."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}"
    if want.dtype.kind in "iub":
        wrong = np.count_nonzero(got != want)
        return f"{wrong} of {want.size} elements differ" if wrong else None
    error = relative_error(got, want)
    return f"relative error {error:.2g} exceeds {tolerance:g}" if error > tolerance else None


def compare(got, want, labels=None, tolerance=TOLERANCE):
    """Asserts that two lists of outputs agree, and names every one that does not."""
    assert len(got) == len(want)
    labels = labels or [f"output {i}" for i in range(len(want))]
    problems = [
        f"{label}: {problem}"
        for label, a, b in zip(labels, got, want, strict=True)
        if (problem := mismatch(a, b, tolerance))
    ]
    assert not problems, "\n".join(problems)


def check(model, feeds, **options):
    """Compiles a model, compares its outputs with ONNX Runtime's, and returns it."""
    import ingot  # The rest of this module also serves tests that need no compiler.

    compiled = ingot.compile(model, **options)
    compare(compiled.run(feeds), run_onnxruntime(model, feeds))
    return compiled
