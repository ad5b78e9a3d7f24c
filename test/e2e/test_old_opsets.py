"""Opsets 1 to 6, against NumPy and against what ONNX's version converter makes of them."""

import numpy as np
import pytest
from onnx import helper, numpy_helper, parser, version_converter

import ingot
from harness import compare, run_onnxruntime

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2, 3, 4, 3)).astype(np.float32)
MIDDLE = RNG.normal(size=(3, 4)).astype(np.float32)
CHANNELS = RNG.normal(size=3).astype(np.float32)
FEEDS = {"x": X, "middle": MIDDLE, "channels": CHANNELS}
ALIGNED, PER_CHANNEL = MIDDLE[:, :, None], CHANNELS[:, None, None]

FIRST = {
    "Add<broadcast = 1, axis = 1, consumed_inputs = [0, 0]>(x, middle)": X + ALIGNED,
    "Less<broadcast = 1, axis = 1>(x, middle)": X < ALIGNED,
    "Mul<broadcast = 1>(x, channels)": X * CHANNELS,
    "PRelu(x, channels)": np.where(X < 0, X * PER_CHANNEL, X),
    'Cast<to = "DOUBLE">(x)': X.astype(np.float64),
    'Cast<to = "INT32">(x)': X.astype(np.int32),
    "Concat(x, x)": np.concatenate([X, X], 1),
    "GlobalLpPool<p = 1.0>(x)": abs(X).sum((2, 3), keepdims=True),
    "Pad<paddings = [1, 2]>(channels)": np.pad(CHANNELS, (1, 2)),
    "Reshape<shape = [0, -1]>(x)": X.reshape(2, -1),
    "Split<axis = 1>(x, three)": X,
    "Tile(x, three, one)": np.tile(X, (1, 3, 1, 1)),
    "Upsample<height_scale = 2.0, width_scale = 3.0>(x)": X.repeat(2, 2).repeat(3, 3),
}

SIXTH = [
    "Sub<broadcast = 1, axis = 1>(x, channels4)",
    "AveragePool<kernel_shape = [2, 2], pads = [1, 0, 1, 0]>(x)",
    "BatchNormalization<is_test = 1>(x, channels, channels, channels, variance)",
    "Dropout<is_test = 1>(x)",
    "Gemm<broadcast = 1, transB = 1>(middle, middle, channels)",
]


def model_of(calls, opset):
    body = " ".join(f"y{i} = {call}" for i, call in enumerate(calls))
    model = parser.parse_model(f"""
        <ir_version: 3, opset_import: ["" : {opset}]>
        g (float[2,3,4,3] x, float[3,4] middle, float[3] channels) => () {{
          one = Constant<value = float[1] {{1}}>()
          three = Constant<value = float[1] {{3}}>()
          channels4 = Constant<value = float[3,4,3] {{{", ".join(map(str, range(36)))}}}>()
          variance = Abs(channels)
          {body}
        }}""")
    model.graph.output.extend(
        helper.make_empty_tensor_value_info(f"y{i}") for i in range(len(calls))
    )
    return model


def test_the_first_version_of_each_op():
    compare(ingot.compile(model_of(FIRST, 1)).run(FEEDS), list(FIRST.values()), list(FIRST))


def test_opset_6_agrees_with_the_version_converter():
    model = model_of(SIXTH, 6)
    expected = run_onnxruntime(version_converter.convert_version(model, 9), FEEDS)
    compare(ingot.compile(model).run(FEEDS), expected, SIXTH)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_upsample_keeps_its_meaning_where_it_is_deprecated(mode):
    call = f'Upsample<mode = "{mode}">(x, scales)'
    old, new = model_of([call], 9), model_of([call], 13)
    for model in old, new:
        scales = helper.make_node(
            "Constant", [], ["scales"], value=numpy_helper.from_array(np.float32([1, 1, 1.5, 2]))
        )
        model.graph.node.insert(0, scales)
    compare(ingot.compile(new).run(FEEDS), run_onnxruntime(old, FEEDS))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("Add<broadcast = 1, axis = 3>(x, middle)", r"does not fit in \[2, 3, 4, 3\] from axis 3"),
        ("Dropout<is_test = 0>(x)", "training is not supported"),
        ('Cast<to = "STRING">(x)', "attribute 'to' is 'STRING'"),
        ("Sin(x)", "opset 1 has no such operator"),
    ],
)
def test_refusal(call, message):
    with pytest.raises(ingot.CompileError, match=message):
        ingot.compile(model_of([call], 1))
