"""Each version of each operator, in every element type that its schema allows.

A node from ONNX's tests is restated in all of the types, which one model then holds together.
"""

import zlib

import numpy as np
import onnx
import pytest

import ingot
from retyping import (
    expected_outputs,
    formal_of,
    is_integer,
    model_of,
    retypings,
    sample_at,
    single_node_cases,
)

# Of the largest magnitude in an output.
TOLERANCES = {"float64": 1e-5, "float32": 1e-4, "float16": 2**-8, "bfloat16": 2**-5}
SAMPLE_SHARE = 12


def versions():
    """The schemas that opsets 7 and later use, for the operators that have a node to start from."""
    for op in single_node_cases():
        opsets = [v for v in range(7, onnx.defs.onnx_opset_version() + 1) if onnx.defs.has(op, v)]
        for since in sorted({onnx.defs.get_schema(op, v).since_version for v in opsets}):
            yield f"{op}-{since}"


def pytest_generate_tests(metafunc):
    names = list(versions())
    if not metafunc.config.getoption("--full"):
        names = [name for name in names if zlib.crc32(name.encode()) % SAMPLE_SHARE == 0]
    metafunc.parametrize("version", names)


def choose_sample(schema):
    """Prefers much data, and float32, whose values the other types are compared with."""

    def merit(sample):
        arrays = [x for x in sample.inputs if x is not None]
        first = arrays[0] if arrays else np.zeros(0)
        is_float32 = first.size > 0 and first.dtype == np.float32
        return is_float32, min(first.size, 60), len(arrays), -first.size

    samples = filter(None, (sample_at(case, schema) for case in single_node_cases()[schema.name]))
    ranked = sorted(samples, key=merit, reverse=True)
    return next((sample for sample in ranked if expected_outputs(sample, sample)), None)


def difference(got, want, tolerance):
    """`want` may be of another type. What the type of `got` cannot hold is left open."""
    if got.shape != want.shape:
        return f"has the shape {got.shape}, expected {want.shape}"
    a, b = got.astype(np.float64), want.astype(np.float64)
    if got.dtype == want.dtype and is_integer(got.dtype):
        wrong = got != want
    elif got.dtype == bool:
        wrong = got != (b != 0)
    elif is_integer(got.dtype):
        limits = np.iinfo(got.dtype)
        wrong = (b >= limits.min) & (b <= limits.max) & ~(abs(a - b) < 1)
    else:
        rounded = b.astype(got.dtype).astype(np.float64)
        scale = abs(rounded[np.isfinite(rounded)]).max(initial=0)
        wrong = ~np.isclose(a, rounded, 0, tolerance * scale, equal_nan=True)
    return f"is {a[wrong][:4]}, expected {b[wrong][:4]}" if wrong.any() else None


def check_outputs(sample, outputs, expected):
    schema = sample.schema
    arrays = [
        (formal_of(schema.inputs, i), x) for i, x in enumerate(sample.inputs) if x is not None
    ]
    types = {formal.type_str: x.dtype for formal, x in arrays}
    used = [formal_of(schema.outputs, i) for i, is_used in enumerate(sample.outputs) if is_used]
    for formal, want in zip(used, expected, strict=True):
        got = next(outputs)
        tolerance = max(TOLERANCES.get(t.name, 0) for t in [*types.values(), got.dtype, want.dtype])
        if got.dtype != types.get(formal.type_str, got.dtype):
            yield f"{sample.label}: {formal.name} is {got.dtype}"
        elif problem := difference(got, want, tolerance):
            yield f"{sample.label}: {formal.name} {problem}"


def test_version(version, operator_target):
    op, since = version.split("-")
    original = choose_sample(onnx.defs.get_schema(op, int(since)))
    if not original:
        pytest.skip("none of ONNX's tests can be stated in this version")
    pairs = list(retypings(original)) or [(original, original)]
    checks = [(new, want) for new, same in pairs if (want := expected_outputs(new, same))]
    model, feeds = model_of([sample for sample, _ in checks])
    with np.errstate(all="ignore"):
        outputs = iter(ingot.compile(model, target=operator_target, threads=1).run(feeds))
        problems = [p for sample, want in checks for p in check_outputs(sample, outputs, want)]
    assert not problems, "\n".join(problems)
