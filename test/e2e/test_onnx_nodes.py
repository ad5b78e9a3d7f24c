"""Runs the node tests that come with ONNX, for the operators that docs/operators.md lists."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

import ingot
from harness import ROOT, run_onnxruntime

NODE_TESTS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"
FIRST_OPSET = 7

ELEMENT_TYPES = {
    code
    for name, code in TensorProto.DataType.items()
    if re.fullmatch("BOOL|U?INT(8|16|32|64)|B?FLOAT16|FLOAT|DOUBLE", name)
}

# The tests that must be refused, and what the refusal says.
REFUSED = {
    r"batchnorm_.*_training_mode": "training is not supported",
    r"training_dropout(_default)?(_mask)?": "training is not supported",
    r"maxpool_with_argmax_.*": "is output 1 of node",
    r"einsum_batch_diagonal": "repeats a label",
    r"scatternd_(add|multiply|max|min)": "attribute 'reduction' is",
}

# Their expected outputs align the corners to a fractional length. The text of the specification,
# PyTorch and ONNX Runtime use the length of the output.
CHECKED_AGAINST_ONNXRUNTIME = r"resize_downsample_scales_(linear|cubic)_align_corners"


def documented_operators():
    rows = (ROOT / "docs" / "operators.md").read_text().split("## Operators")[1].split("\n## ")[0]
    cells = [row.split("|")[2] for row in rows.splitlines() if row.startswith("|")][2:]
    return {name.strip() for cell in cells for name in cell.split(",")}


def operators_in(graph):
    names = set()
    for node in graph.node:
        names.add(f"{node.domain}::{node.op_type}" if node.domain else node.op_type)
        for attribute in node.attribute:
            names |= operators_in(attribute.g)
    return names


def find_tests():
    """Maps the name of each test within Ingot's operators and types to its operators."""
    supported, tests = documented_operators(), {}
    for folder in sorted(NODE_TESTS.iterdir()):
        graph = onnx.load(folder / "model.onnx").graph
        types = {value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]}
        if (operators := operators_in(graph)) <= supported and types <= ELEMENT_TYPES:
            tests[folder.name.removeprefix("test_")] = operators
    return tests


def refusal_of(name):
    return next((text for pattern, text in REFUSED.items() if re.fullmatch(pattern, name)), None)


def sample_of(tests):
    """For each operator, the last of the tests with the fewest other operators."""
    best = {}
    for name in sorted(tests, key=lambda name: -len(tests[name])):
        if not refusal_of(name):
            best |= dict.fromkeys(tests[name], name)
    return sorted(set(best.values()))


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        tests = find_tests()
        is_full = metafunc.config.getoption("--full")
        metafunc.parametrize("name", list(tests) if is_full else sample_of(tests))
        metafunc.parametrize("opt_level", [0, 2] if is_full else [2])


def read_tensors(folder, prefix, count):
    paths = [folder / "test_data_set_0" / f"{prefix}_{i}.pb" for i in range(count)]
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def compile_binding(model, feeds, options):
    """Compiles, moving the inputs that refusals ask to have bound from `feeds` into the model."""
    while True:
        try:
            return ingot.compile(model, threads=1, **options)
        except ingot.Error as error:
            names = set(re.findall(r"--bind (\S+)=FILE", str(error)))
            if not names:
                raise
            for name in sorted(names):
                model.graph.initializer.append(numpy_helper.from_array(feeds.pop(name), name))


def check_node(name, **options):
    folder = NODE_TESTS / f"test_{name}"
    model = onnx.load(folder / "model.onnx")
    # An operator that never changed is tested at the opset that brought it.
    for opset in model.opset_import:
        opset.version = max(opset.version, FIRST_OPSET)
    names = [value.name for value in model.graph.input]
    feeds = dict(zip(names, read_tensors(folder, "input", len(names)), strict=True))
    if re.fullmatch(CHECKED_AGAINST_ONNXRUNTIME, name):
        expected = run_onnxruntime(model, feeds)
    else:
        expected = read_tensors(folder, "output", len(model.graph.output))

    if refusal := refusal_of(name):
        with pytest.raises(ingot.Error, match=refusal):
            compile_binding(model, feeds, options)
        return

    outputs = compile_binding(model, feeds, options).run(feeds)
    for got, want in zip(outputs, expected, strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if want.dtype.kind in "iub":
            np.testing.assert_array_equal(got, want)
        else:
            # The limits of ONNX's own runner.
            rtol = 2**-6 if want.dtype.name == "bfloat16" else 1e-3
            np.testing.assert_allclose(got.astype(float), want.astype(float), rtol, atol=1e-7)


def test_node(name, opt_level, operator_target):
    check_node(name, opt_level=opt_level, target=operator_target)
