"""The tests that come with the onnx package, how one is run, and the list of those that fail."""

import functools
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import DATA_DIR, load_model_tests
from onnx.backend.test.runner import Runner

import ingot

EXPECTED_FAILURES = Path(__file__).with_name("expected_failures.txt")

ELEMENT_TYPES = {
    code
    for name, code in TensorProto.DataType.items()
    if re.fullmatch("BOOL|U?INT(8|16|32|64)|B?FLOAT16|FLOAT|DOUBLE", name)
}

# ONNX's folders, and what the summary calls them.
GROUPS = {
    "node": "other node tests",
    "simple": "simple models",
    "pytorch-converted": "PyTorch models",
    "pytorch-operator": "PyTorch models",
    "real": "light CNNs",
}
ELIGIBLE = "eligible node tests"

# The signs that the compiler broke, as opposed to turning a model down.
INTERNAL_ERROR = r"stopped by a signal|bug in Ingot|internal error|'\w+\.[\w.]+' op |failed to"


def nodes_in(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_in(attribute.g)


def read_tensors(folder, prefix):
    count = len(list(folder.glob(f"{prefix}_*.pb")))
    paths = [folder / f"{prefix}_{i}.pb" for i in range(count)]
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


@dataclass
class Case:
    kind: str
    name: str
    path: Path
    rtol: float
    atol: float

    def __str__(self):
        return f"{self.kind}/{self.name}"

    @functools.cached_property
    def model(self):
        return onnx.load(self.path)

    @functools.cached_property
    def operators(self):
        return {(node.domain, node.op_type) for node in nodes_in(self.model.graph)}

    @property
    def is_numeric(self):
        """Whether its inputs and outputs are all tensors of Ingot's types."""
        values = [*self.model.graph.input, *self.model.graph.output]
        return all(value.type.tensor_type.elem_type in ELEMENT_TYPES for value in values)

    @property
    def is_random(self):
        """Whether its expected output is one draw from NumPy's generator."""
        pattern = r"bernoulli.*|training_dropout(_default)?(_mask)?"
        return bool(re.fullmatch(pattern, self.name))

    @functools.cached_property
    def group(self):
        is_eligible = (
            self.kind == "node"
            and self.is_numeric
            and not any(domain or op == "ImageDecoder" for domain, op in self.operators)
            and not self.name.startswith(("bernoulli", "training_dropout"))
        )
        return ELIGIBLE if is_eligible else GROUPS[self.kind]

    def expected_in(self, folder):
        """None if an output is no tensor, which a run must refuse."""
        return read_tensors(folder, "output") if self.is_numeric else None

    def data_sets(self):
        """Pairs of inputs and expected outputs."""
        if self.kind != "real":
            folders = sorted(self.path.parent.glob("test_data_set_*"))
            return [(read_tensors(f, "input"), self.expected_in(f)) for f in folders]
        weights = {tensor.name for tensor in self.model.graph.initializer}
        inputs = [Runner.generate_dummy_data(x) for x in self.model.graph.input
                  if x.name not in weights]  # fmt: skip
        return [(inputs, read_tensors(self.path.parent, f"{self.path.stem}_output"))]


@functools.cache
def all_cases():
    """By ids such as node/add_bcast."""
    cases = []
    for kind in GROUPS:
        for test in load_model_tests(kind=kind):
            light = Path(DATA_DIR, "light", f"light_{test.model_name}.onnx")
            path = Path(test.model_dir, "model.onnx") if test.model_dir else light
            cases.append(Case(kind, test.name.removeprefix("test_"), path, test.rtol, test.atol))
    return {str(case): case for case in sorted(cases, key=str)}


def check_distribution(case, prepared, inputs, expected):
    """Each element must be nonzero as often as the operator says, over many runs."""
    draws = [prepared.run(inputs) for _ in range(400)]
    assert [(y.dtype, y.shape) for y in draws[0]] == [(y.dtype, y.shape) for y in expected]
    values = np.array([outputs[0] for outputs in draws], float)
    x = inputs[0]
    chance, value = (x, 1) if case.name.startswith("bernoulli") else (1 - inputs[1], None)
    if case.name.startswith("bernoulli") and case.name.endswith("_expanded"):
        # ONNX's function body asks whether the draw is greater than the chance, not less.
        chance = 1 - chance
    kept = values != 0
    np.testing.assert_allclose(values, kept * (value or x / chance), case.rtol)
    spread = np.sqrt(chance * (1 - chance) / len(draws))
    assert (abs(kept.mean(axis=0) - chance) <= 5 * spread + 2 / len(draws)).all()
    if len(expected) > 1:
        np.testing.assert_array_equal([outputs[1] for outputs in draws], kept)


def exact_inverse_dft(x):
    """ONNX made these answers in float32. They have 1.9e-7 for 0, which is beyond its tolerance."""
    y = np.fft.ifft(x.astype(np.float64) @ [1, 1j], axis=1)
    return np.stack([y.real, y.imag], -1).astype(x.dtype)


def run_case(case, device="CPU", **options):
    """A crash or a wrong answer raises. Returns the `refusal`, if any, and the `bound` inputs."""
    try:
        prepared = ingot.backend.prepare(case.model, device, threads=1, **options)
        for inputs, expected in case.data_sets():
            if case.is_random:
                check_distribution(case, prepared, inputs, expected)
                continue
            if case.name in ("dft_inverse", "dft_inverse_opset19"):
                expected = [exact_inverse_dft(inputs[0])]
            outputs = prepared.run(inputs)
            Runner.assert_similar_outputs(expected, outputs, case.rtol, case.atol)
            for got, want in zip(outputs, expected, strict=True):
                # ONNX's relative tolerance would let a large integer be wrong.
                if want.dtype.kind in "iu":
                    np.testing.assert_array_equal(got, want)
    except ingot.CompileError as error:
        if re.search(INTERNAL_ERROR, str(error)):
            raise
        return {
            "refusal": str(error).splitlines()[0].removeprefix("the given model: "),
            "bound": [],
        }
    return {"refusal": None, "bound": prepared.bound}


def read_expected_failures():
    """Maps an id to the first line of its refusal."""
    failures, reason = {}, None
    for line in EXPECTED_FAILURES.read_text().splitlines():
        if line.startswith(" "):
            failures[line.strip()] = reason
        elif line and not line.startswith("#"):
            reason = line
    return failures


def update_expected_failures(outcomes):
    """Rewrites the entries of the cases that ran."""
    failures = read_expected_failures()
    failures |= {id: each["refusal"] for id, each in outcomes.items() if each}
    by_reason = {}
    for id, reason in sorted(failures.items()):
        if reason and id in all_cases():
            by_reason.setdefault(reason, []).append(id)
    lines = [
        "# ONNX's tests that Ingot refuses, under the reason that it gives. To update the list:",
        "#   .venv/bin/python -m pytest test/e2e/test_conformance.py --full --update",
    ]
    for reason, ids in sorted(by_reason.items()):
        lines += ["", reason, *(f"  {id}" for id in ids)]
    EXPECTED_FAILURES.write_text("\n".join(lines) + "\n")


def summarize(outcomes):
    """A line for each group. The outcome of a crash or of a wrong answer is None."""
    total = Counter(case.group for case in all_cases().values())
    for group in dict.fromkeys([ELIGIBLE, *GROUPS.values()]):
        ran = [each for id, each in outcomes.items() if all_cases()[id].group == group]
        passed = [each for each in ran if each and not each["refusal"]]
        wrong = ran.count(None)
        yield (
            f"{group}: ran {len(ran)} of {total[group]}; {len(passed)} pass, "
            f"{sum(bool(each['bound']) for each in passed)} of them with an input bound; "
            f"{len(ran) - len(passed) - wrong} are refused; {wrong} crash or are wrong"
        )
