"""Tests `ingot.backend` itself. test_conformance.py runs ONNX's tests through it."""

import unittest

import numpy as np
import onnx.backend.test
import pytest
from onnx import helper, parser

import ingot

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def parse(text, opset=20):
    return parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}, "acme" : 1]> g {text}')


def test_onnx_runner_takes_the_module():
    suite = onnx.backend.test.BackendTest(ingot.backend).tests
    names = ["test_add_cpu", "test_unsqueeze_axis_1_cpu", "test_string_concat_cpu"]
    result = unittest.TestResult()
    unittest.TestSuite(map(suite, names)).run(result)
    assert (result.testsRun, result.errors, result.failures) == (3, [], [])
    assert [test.id().rpartition(".")[2] for test, _ in result.skipped] == names[2:]


def test_inputs_go_by_position_or_name_and_outputs_have_both():
    prepared = ingot.backend.prepare(parse("(float[n,3] x) => (float[n,3] y) { y = Neg(x) }"))
    compiled = prepared.compiled
    for inputs in [X, [X], {"x": X}]:
        outputs = prepared.run(inputs)
        np.testing.assert_array_equal(outputs[0], -X)
        assert outputs["y"] is outputs[0]
    assert prepared.run(X[:1]).y.shape == (1, 3)
    assert (prepared.compiled, prepared.bound, prepared.fixes_shapes) == (compiled, [], False)
    with pytest.raises(ingot.InputError, match=r"got 2 arrays, but the model takes \['x'\]"):
        prepared.run([X, X])


def test_axes_are_bound_and_a_new_value_compiles_again():
    body = "{ axes = Neg(a) y = ReduceSum<keepdims = 0>(x, axes) }"
    prepared = ingot.backend.prepare(parse(f"(float[2,3] x, int64[1] a) => (float[] y) {body}"))
    artifacts = []
    for a in [1, 1, 2]:
        np.testing.assert_array_equal(prepared.run([X, [a]]).y, X.sum(-a))
        artifacts.append(prepared.compiled)
    assert prepared.bound == ["a"]
    assert artifacts[0] is artifacts[1] is not artifacts[2]


def test_an_input_without_a_shape_takes_that_of_each_run():
    prepared = ingot.backend.prepare(parse("(float[] x) => (float[] y) { y = Transpose(x) }"))
    for x in [X, X.reshape(1, 2, 3)]:
        np.testing.assert_array_equal(prepared.run([x]).y, x.T)
    assert prepared.fixes_shapes


def test_run_node():
    node = helper.make_node("Clip", ["x", "", "high"], ["y"])
    np.testing.assert_array_equal(ingot.backend.run_node(node, [X, X[1, 0]]).y, X.clip(None, 3))
    node = helper.make_node("Clip", ["x"], ["y"], max=2.0)
    (y,) = ingot.backend.run_node(node, [X], opset_version=9, opt_level=0)
    np.testing.assert_array_equal(y, X.clip(None, 2))


def test_what_is_not_compatible_is_refused():
    assert ingot.backend.is_compatible(parse("(float[2] x) => (float[2] y) { y = Neg(x) }"))
    for text, message in {
        "(float[2] x) => (float[2] y) { y = acme.Warp(x) }": "not supported: acme::Warp",
        "(string[2] x) => (string[2] y) { y = Identity(x) }": "'x' has the type string",
        "(seq(float[2]) x) => (int64 y) { y = SequenceLength(x) }": "'x' has the type sequence",
    }.items():
        assert not ingot.backend.is_compatible(parse(text))
        with pytest.raises(ingot.CompileError, match=message):
            ingot.backend.prepare(parse(text))


def test_devices(gpu):
    model = parse("(float[2,3] x) => (float[2,3] y) { y = Neg(x) }")
    prepared = ingot.backend.prepare(model, "CUDA")
    np.testing.assert_array_equal(prepared.run([X]).y, -X)
    assert prepared.compiled.gpu
    assert all(map(ingot.backend.supports_device, ["CPU", "CUDA", "CUDA:0"]))
    for device in ["CUDA:99", "CUDA:x", "TPU"]:
        assert not ingot.backend.supports_device(device)
        with pytest.raises(ingot.OptionError, match=f"there is no device '{device}'"):
            ingot.backend.run_model(model, [X], device)
