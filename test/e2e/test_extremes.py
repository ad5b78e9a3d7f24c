"""Each operator, with extreme numbers in its attributes, its constant operands and its shapes.

The nodes come from ONNX's tests. The importer goes on after it refuses a node, so one model holds
all the variants of a node, and is halved only to find a fault.
"""

import copy
import math

import numpy as np
import onnx
import pytest
from onnx import AttributeProto, helper, numpy_helper

import conformance
from capped import INGOT, is_orderly, run_capped

INTEGERS = [0, -1, 2**31 - 1, 2**31, 2**39, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 1e-30, 2.0**28, 3e38, math.inf, math.nan]
EXTENTS = [0, 2**31 - 1, 2**35]
# Shapes, axes, scales and the like have at most so many elements.
OPERAND = 8
QUICK = {"AveragePool", "ConvTranspose", "DFT", "Pad", "Range", "Resize", "Slice", "Tile"}


def changed_lists(values, extremes):
    for extreme in extremes:
        yield [extreme] * len(values)
        if len(values) > 1:
            yield [*values[:-1], extreme]


def changed_attributes(node, opset):
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    for name, formal in onnx.defs.get_schema(node.op_type, opset).attributes.items():
        kind = int(formal.type)
        if kind in (AttributeProto.INT, AttributeProto.FLOAT):
            values = INTEGERS if kind == AttributeProto.INT else FLOATS
        elif kind == AttributeProto.INTS:
            values = changed_lists(given.get(name) or [1] * (4 if name == "pads" else 2), INTEGERS)
        else:
            continue
        for value in values:
            changed = copy.deepcopy(node)
            del changed.attribute[:]
            changed.attribute.extend(a for a in node.attribute if a.name != name)
            changed.attribute.append(helper.make_attribute(name, value))
            yield f"{name}={value}", changed


def variants(node, opset, arrays):
    """Yields a label, a node and its inputs: an array for a constant, or a type and a shape."""
    inputs = {n: x if x.size <= OPERAND else (x.dtype, x.shape) for n, x in arrays.items()}
    for label, changed in changed_attributes(node, opset):
        yield label, changed, inputs
    for name, x in arrays.items():
        if 0 < x.size <= OPERAND and x.dtype in (np.int32, np.int64, np.float32):
            for values in changed_lists(list(x.flat), INTEGERS if x.dtype.kind == "i" else FLOATS):
                array = np.array(values).astype(x.dtype).reshape(x.shape)
                yield f"{name}={values}", node, inputs | {name: array}
    for old in sorted({extent for x in arrays.values() for extent in x.shape}):
        for new in EXTENTS:
            shapes = {n: [new if e == old else e for e in x.shape] for n, x in arrays.items()}
            # An input past the limit would have the whole model refused.
            if all(math.prod(max(e, 1) for e in shape) <= 2**40 for shape in shapes.values()):
                changed = {n: (x.dtype, shapes[n]) for n, x in arrays.items() if old in x.shape}
                yield f"extent {old}={new}", node, inputs | changed


def model_of(chosen, opset):
    graph = onnx.GraphProto(name="extremes")
    for i, (_, node, inputs) in enumerate(chosen):
        for name, x in inputs.items():
            if isinstance(x, np.ndarray):
                graph.initializer.append(numpy_helper.from_array(x, f"{name}_{i}"))
            else:
                code = helper.np_dtype_to_tensor_dtype(x[0])
                graph.input.append(helper.make_tensor_value_info(f"{name}_{i}", code, x[1]))
        graph.node.append(node)
        for names in (graph.node[-1].input, graph.node[-1].output):
            names[:] = [name and f"{name}_{i}" for name in names]
        graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in graph.node[-1].output if name
        )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def faults_among(chosen, opset, folder):
    onnx.save(model_of(chosen, opset), folder / "m.onnx")
    flags = ["--stop-after", "import", "-o", folder / "m.mlir"]
    done = run_capped(INGOT, "compile", folder / "m.onnx", *flags)
    # A limit on the whole model hides the nodes after it.
    if is_orderly(done) and (len(chosen) == 1 or "nodes generate" not in done.stderr):
        return []
    if len(chosen) == 1:
        return [f"{chosen[0][0]}: status {done.returncode}: {done.stderr[:300]}"]
    half = len(chosen) // 2
    return faults_among(chosen[:half], opset, folder) + faults_among(chosen[half:], opset, folder)


def single_nodes():
    """By operator, a test for each set of attributes, string values and inputs."""
    found = {}
    for case in conformance.all_cases().values():
        if case.kind != "node" or "expanded" in case.name or not case.is_numeric:
            continue
        node, *others = case.model.graph.node
        if not others and not node.domain:
            attributes = tuple((a.name, a.s) for a in node.attribute)
            found.setdefault(node.op_type, {}).setdefault(
                (attributes, *map(bool, node.input)), case
            )
    return found


@pytest.fixture(scope="module")
def cases():
    return single_nodes()


@pytest.mark.parametrize(
    "op", sorted({s.name for s in onnx.defs.get_all_schemas() if not s.domain})
)
def test_extreme_numbers_are_imported_or_refused(op, cases, full, tmp_path):
    if op not in cases or not (full or op in QUICK):
        pytest.skip("waits for --full" if op in cases else "ONNX has no test of it alone")
    faults = []
    for case in list(cases[op].values())[: None if full else 1]:
        opset = case.model.opset_import[0].version
        names = [value.name for value in case.model.graph.input]
        arrays = dict(zip(names, case.data_sets()[0][0], strict=True))
        chosen = list(variants(case.model.graph.node[0], opset, arrays))
        if chosen:
            faults += [f"{case}: {fault}" for fault in faults_among(chosen, opset, tmp_path)]
    assert not faults, "\n".join(faults)
