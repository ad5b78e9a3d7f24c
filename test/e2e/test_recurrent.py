"""RNN, GRU and LSTM against ONNX Runtime, and the stateful ops of linear-attention models."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnxruntime.quantization import quantize_dynamic

import ingot
from dynamic import DynamicGraph, check_shapes, cycle
from harness import Graph, check, compare, relative_error, run_onnxruntime

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
STEPS, BATCH, FEATURES, HIDDEN = 6, 3, 7, 19

every_op = pytest.mark.parametrize("op", GATES)


def layer(g, op, x, batch=BATCH, lengths=None, full=True, weight=None, **attributes):
    """Adds a layer and outputs its results. `full` gives it biases, states and peepholes."""
    weight = weight or (lambda shape: g.weight(shape, 0.3))
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    width = GATES[op] * HIDDEN
    states = 2 if op == "LSTM" else 1
    inputs = [x, weight([directions, width, FEATURES]), weight([directions, width, HIDDEN])]
    inputs += [weight([directions, 2 * width]) if full else None, lengths]
    if full:
        shape = [batch, directions] if attributes.get("layout") else [directions, batch]
        inputs += [g.input([*shape, HIDDEN]) for _ in range(states)]
    if full and op == "LSTM":
        inputs.append(weight([directions, 3 * HIDDEN]))
    g.output(*g.node(op, *inputs, results=1 + states, **{"hidden_size": HIDDEN} | attributes))


def graph(op, lengths=None, **options):
    g = Graph()
    x = g.input([STEPS, BATCH, FEATURES])
    layer(g, op, x, lengths=lengths and g.input(np.int32(lengths)), **options)
    return g


BOTH_WAYS = {"direction": "bidirectional"}
MODES = {
    "lstm-bare": ("LSTM", {"full": False}),
    "lstm-reverse": ("LSTM", {"direction": "reverse", "clip": 0.6, "input_forget": 1}),
    "lstm-lengths": ("LSTM", BOTH_WAYS | {"lengths": [6, 0, 4]}),
    "lstm-activations": (
        "LSTM",
        BOTH_WAYS
        | {
            "activations": ["HardSigmoid", "Softsign", "ScaledTanh", "Sigmoid", "Elu", "Affine"],
            "activation_alpha": [0.3, 0.9, 0.7, 0.4],
            "activation_beta": [0.4, 1.2, 0.1],
        },
    ),
    "gru-bare": ("GRU", {"full": False, "linear_before_reset": 1}),
    "gru-lengths": ("GRU", BOTH_WAYS | {"lengths": [1, 6, 3], "clip": 0.8}),
    "gru-linear": ("GRU", BOTH_WAYS | {"lengths": [2, 5, 0], "linear_before_reset": 1}),
    "gru-activations": ("GRU", {"activations": ["HardSigmoid", "LeakyRelu"]}),
    "rnn-bare": ("RNN", {"full": False}),
    "rnn-lengths": ("RNN", BOTH_WAYS | {"lengths": [6, 2, 3], "clip": 0.7}),
    "rnn-activations": ("RNN", BOTH_WAYS | {"activations": ["Relu", "Softplus"]}),
}


@pytest.mark.parametrize("mode", MODES)
def test_modes(mode, full):
    op, options = MODES[mode]
    g = graph(op, **options)
    for level in (0, 2) if full or mode.endswith("lengths") else (2,):
        check(g.model(), g.feeds, opt_level=level)


@pytest.mark.parametrize("mode", ["lstm-lengths", "gru-linear", "rnn-bare"])
def test_on_a_gpu(mode, gpu):
    op, options = MODES[mode]
    g = graph(op, **options)
    check(g.model(), g.feeds, target=gpu.target)


@every_op
def test_batch_first(op):
    """ONNX Runtime has only the other layout."""
    g, batch_first = graph(op, **BOTH_WAYS), Graph()
    layer(batch_first, op, batch_first.input([BATCH, STEPS, FEATURES]), layout=1, **BOTH_WAYS)
    batch_first.constants = g.constants
    feeds = {name: x.transpose(1, 0, 2).copy() for name, x in g.feeds.items()}
    y, *states = run_onnxruntime(g.model(), g.feeds)
    want = [y.transpose(2, 0, 1, 3), *(state.transpose(1, 0, 2) for state in states)]
    compare(ingot.compile(batch_first.model()).run(feeds), want)


@every_op
def test_dynamic_steps_and_batch_with_weights_as_inputs(op):
    g = DynamicGraph()
    x = g.input(["steps", "batch", FEATURES])
    layer(g, op, x, "batch", weight=lambda s: g.input(s, lambda s: g.random(s, 0.3)), **BOTH_WAYS)
    check_shapes(g, cycle(steps=[1, 2, 9], batch=[1, 4, 17]))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 2e-3), (np.float64, 1e-5)])
def test_element_types(dtype, tolerance):
    g = graph("LSTM")
    want = [y.astype(dtype) for y in run_onnxruntime(g.model(), g.feeds)]
    for arrays in g.feeds, g.constants:
        arrays.update({name: x.astype(dtype) for name, x in arrays.items()})
    compare(ingot.compile(g.model()).run(g.feeds), want, tolerance=tolerance)


@pytest.mark.parametrize("per_channel", [False, True])
def test_quantised_weights(per_channel, tmp_path):
    g, path = graph("LSTM", **BOTH_WAYS), tmp_path / "quantised.onnx"
    quantize_dynamic(g.model(), path, per_channel=per_channel)
    assert [node.op_type for node in onnx.load(path).graph.node] == ["DynamicQuantizeLSTM"]
    results = ingot.compile(path).run(g.feeds), run_onnxruntime(path, g.feeds)
    for ours, theirs, want in zip(*results, run_onnxruntime(g.model(), g.feeds), strict=True):
        assert relative_error(ours, want) <= 1.1 * relative_error(theirs, want)


def test_quantised_weights_stay_bytes(tmp_path):
    g, path = Graph(), tmp_path / "quantised.onnx"
    weights = [g.weight([1, 1024, 256]) for _ in range(2)]
    g.output(g.LSTM(g.input([4, 1, 256]), *weights, hidden_size=256))
    quantize_dynamic(g.model(), path, per_channel=True)
    ingot.compile(path).save(tmp_path / "model.so")
    assert (tmp_path / "model.so").stat().st_size < path.stat().st_size + 300_000


def test_a_step_is_one_product_and_one_map():
    g = graph("LSTM", full=False)
    kernels = check(g.model(), g.feeds).report["kernels"]
    assert [kernel["kind"] for kernel in kernels if kernel["kind"] != "elementwise"] == [
        "matmul",
        "matmul",
    ]
    assert not any(kernel["fallback"] for kernel in kernels)


@pytest.mark.parametrize("length", [-1, STEPS + 1])
def test_a_length_out_of_range_fails_the_run(length):
    g = graph("RNN", lengths=[1, length, 1])
    with pytest.raises(ingot.Error, match="rnn0"):
        ingot.compile(g.model()).run(g.feeds)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"activations": ["Tanh"]}, "'activations' has 1 name, but must have 3"),
        ({"activations": ["Tanh", "Mish", "Tanh"]}, "the activation 'Mish' is not one of"),
        ({"hidden_size": 5}, "'hidden_size' is 5, but input 'c1' \\(R\\) has the shape"),
        ({"clip": -1.0}, "'clip' is -1.00, but must be positive"),
    ],
)
def test_refusals(attributes, message):
    with pytest.raises(ingot.Error, match=message):
        ingot.compile(graph("LSTM", **attributes).model())


def test_linear_attention_after_a_causal_convolution(monkeypatch):
    # ONNX's helper has no IR version for its newest opset.
    monkeypatch.setitem(onnx.helper.OP_SET_ID_VERSION_MAP, ("ai.onnx", 27), onnx.IR_VERSION)
    g = DynamicGraph(opset=27)
    x = g.input(["batch", 10, "steps"])
    y, window = g.CausalConvWithState(
        x, g.weight([10, 1, 4], 0.2), g.weight([10], 0.1), g.input(["batch", 10, 3]),
        results=2, activation="silu",
    )  # fmt: skip
    query, value = g.input(["batch", "steps", 20]), g.input(["batch", "steps", 6])
    decay = g.Neg(g.Abs(g.input(["batch", "steps", 2])))
    rate = g.Sigmoid(g.input(["batch", "steps", 2]))
    inputs = [query, g.Transpose(y, perm=[0, 2, 1]), value, g.input(["batch", 2, 5, 3])]
    g.output(
        window, *g.LinearAttention(*inputs, decay, rate, results=2, q_num_heads=4, kv_num_heads=2)
    )
    compiled, oracle = ingot.compile(g.model()), ReferenceEvaluator(g.model())
    for extents in cycle(batch=[1, 3], steps=[1, 7]):
        feeds = g.feeds_at(**extents)
        compare(compiled.run(feeds), oracle.run(None, feeds))
