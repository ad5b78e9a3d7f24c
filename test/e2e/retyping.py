"""Restates the node of one of ONNX's tests at another opset, and in another element type."""

import functools
from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from conformance import ELEMENT_TYPES, ELIGIBLE, all_cases, read_expected_failures
from harness import run_onnxruntime

DTYPES = {
    f"tensor({TensorProto.DataType.Name(code).lower()})": helper.tensor_dtype_to_np_dtype(code)
    for code in sorted(ELEMENT_TYPES)
}


def is_integer(dtype):
    return dtype.kind in "iub"


def formal_of(formals, index):
    return formals[min(index, len(formals) - 1)]


@dataclass
class Sample:
    """A node with its data. An input that is left out is None."""

    schema: onnx.defs.OpSchema
    inputs: list
    attributes: dict
    outputs: list[bool]
    label: str

    def add_to(self, graph, prefix):
        """Adds the node and returns its feeds. Inputs that say how to compute are constants."""
        feeds, names = {}, []
        for index, x in enumerate(self.inputs):
            names.append(name := "" if x is None else f"{prefix}_x{index}")
            if x is None:
                continue
            formal = formal_of(self.schema.inputs, index)
            is_data = formal.type_str == self.schema.inputs[0].type_str or x.ndim > 1
            if is_data and formal.name not in ("axes", "axis"):
                code = helper.np_dtype_to_tensor_dtype(x.dtype)
                graph.input.append(helper.make_tensor_value_info(name, code, x.shape))
                feeds[name] = x
            else:
                graph.initializer.append(numpy_helper.from_array(x, name))
        outputs = [f"{prefix}_y{i}" if used else "" for i, used in enumerate(self.outputs)]
        node = helper.make_node(self.schema.name, names, outputs, self.label)
        node.attribute.extend(self.attributes.values())
        graph.node.append(node)
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs if name)
        return feeds


def model_of(samples):
    graph, feeds = helper.make_graph([], "retyped", [], []), {}
    for index, sample in enumerate(samples):
        feeds |= sample.add_to(graph, f"s{index}")
    opset = helper.make_opsetid("", max(7, samples[0].schema.since_version))
    return helper.make_model(graph, opset_imports=[opset], ir_version=10), feeds


@functools.cache
def single_node_cases():
    """By operator, those of the tests that pass and have one node and no subgraph."""
    cases, failures = {}, read_expected_failures()
    for id, case in all_cases().items():
        if case.kind == "node" and case.group == ELIGIBLE and id not in failures:
            node, *rest = case.model.graph.node
            if not rest and not any(a.HasField("g") for a in node.attribute):
                cases.setdefault(node.op_type, []).append(case)
    return cases


def sample_at(case, schema):
    """The case's node in another version of its operator, or None if that cannot say it."""
    (node,) = case.model.graph.node
    own = onnx.defs.get_schema(node.op_type, case.model.opset_import[0].version)
    data = dict(zip((x.name for x in case.model.graph.input), case.data_sets()[0][0], strict=True))
    if node.op_type == "CastLike":
        # ONNX leaves open what an integer makes of a value beyond its range.
        data = {name: np.fmin(abs(x), x.dtype.type(100)) for name, x in data.items()}
    if node.op_type == "Erf":
        # And whether the erf of 4 or more is rounded up to 1 before it becomes an integer.
        data = {name: x.clip(-1, 1) for name, x in data.items()}
    attributes = {attribute.name: attribute for attribute in node.attribute}
    inputs = []
    for index, name in enumerate(node.input):
        formal, x = formal_of(own.inputs, index).name, data.get(name)
        if formal in schema.attributes and x is not None:
            attributes[formal] = helper.make_attribute(formal, x.tolist() if x.size else [0])
            if attributes[formal].type != schema.attributes[formal].type.value or not x.size:
                return None
        elif formal not in schema.attributes:
            inputs.append(x)
    required = {name for name, attribute in schema.attributes.items() if attribute.required}
    if (
        required <= attributes.keys() <= schema.attributes.keys()
        and schema.min_input <= len(inputs) <= schema.max_input
        and schema.min_output <= len(node.output) <= schema.max_output
    ):
        sample = Sample(schema, inputs, attributes, list(map(bool, node.output)), case.name)
        types = [formal_of(schema.inputs, i).types for i in range(len(inputs))]
        pairs = zip(inputs, types, strict=True)
        if all(x is None or x.dtype in [DTYPES.get(t) for t in names] for x, names in pairs):
            return sample
    return None


def converted(x, dtype):
    """Like values in `dtype`. Fractions become small integers, and unsigned types lose signs."""
    if not is_integer(dtype):
        return x.astype(dtype)
    values = x.astype(np.float64)
    if not np.array_equal(values, values.round()):
        values = (3 * np.nan_to_num(values)).round()
    if dtype.kind == "b":
        return np.asarray(values % 2 == 1)
    values = values.clip(-100, 100)
    return np.asarray(abs(values) if dtype.kind == "u" else values).astype(dtype)


def retypings(sample):
    """For each type variable of the inputs and each of its types, a sample and one like it.

    The second holds the same values in the test's own types.
    """
    variables = [formal_of(sample.schema.inputs, i).type_str for i in range(len(sample.inputs))]
    for constraint in sample.schema.type_constraints:
        variable = constraint.type_param_str
        chosen = [
            i for i, x in enumerate(sample.inputs) if x is not None and variables[i] == variable
        ]
        for name in sorted(DTYPES.keys() & set(constraint.allowed_type_strs)) if chosen else []:
            if (
                sample.schema.name == "BitCast"
                and DTYPES[name].itemsize != sample.inputs[0].itemsize
            ):
                continue
            new, same = list(sample.inputs), list(sample.inputs)
            for i in chosen:
                new[i] = converted(sample.inputs[i], DTYPES[name])
                same[i] = new[i].astype(sample.inputs[i].dtype)
            label = f"{sample.label} with {variable} = {DTYPES[name]}"
            yield replace(sample, inputs=new, label=label), replace(sample, inputs=same)


def by_onnxruntime(sample):
    return run_onnxruntime(*model_of([sample]))


def by_reference(sample):
    model, feeds = model_of([sample])
    return [np.asarray(y) for y in ReferenceEvaluator(model).run(None, feeds)]


def expected_outputs(sample, same):
    """From ONNX Runtime, or else from ONNX's reference. None if neither has the types."""
    ways = [(by_onnxruntime, sample), (by_onnxruntime, same), (by_reference, same)]
    arrays = [x for x in same.inputs + sample.inputs if x is not None]
    if all(is_integer(x.dtype) for x in arrays):
        ways.insert(1, (by_reference, sample))
    elif sample.schema.name.startswith("QLinear"):
        # The integer types decide where the result saturates, so they must stay. The reference
        # would divide 16-bit scales in 16 bits.
        wide = [x if x is None or is_integer(x.dtype) else x.astype("f4") for x in sample.inputs]
        ways.insert(1, (by_reference, replace(sample, inputs=wide)))
    # Where ONNX Runtime departs from ONNX's own tests and reference, the reference decides. It
    # truncates interpolated integers, and counts MaxUnpool's indices in `output_shape`.
    op = sample.schema.name
    if op == "MaxUnpool" or (op == "Resize" and is_integer(sample.inputs[0].dtype)):
        ways.insert(0, (by_reference, same if op == "MaxUnpool" else sample))
    for evaluate, subject in ways:
        try:
            with np.errstate(all="ignore"):
                return evaluate(subject)
        except Exception:  # Each has exceptions of its own for what it lacks.
            continue
    return None
