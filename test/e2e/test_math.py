"""Checks the error bounds that docs/accuracy.md states for activations in f32."""

import math
import platform
import re

import numpy as np
import pytest

import ingot
from harness import ROOT, Graph

EXACT = {
    "Exp": np.exp,
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Erf": np.vectorize(math.erf),
    "Tanh": np.tanh,
    "Log": np.log,
}
# Without a fused multiply-add, the roundings differ.
TARGETS = ["host", "x86-64-v2"] if platform.machine() == "x86_64" else ["host"]
# Results below this may be flushed to zero.
SMALLEST = 2e-38
INF, NAN = math.inf, math.nan
SPECIAL = [INF, -INF, NAN, 0, 3e38, -3e38, 200, -200]
AT_SPECIAL = {
    "Exp": [INF, 0, NAN, 1, INF, 0, INF, 0],
    "Sigmoid": [1, 0, NAN, 0.5, 1, 0, 1, 0],
    "Erf": [1, -1, NAN, 0, 1, -1, 1, -1],
    "Tanh": [1, -1, NAN, 0, 1, -1, 1, -1],
    "Log": [INF, NAN, NAN, -INF],
}


def stated_bound(op):
    page = (ROOT / "docs/accuracy.md").read_text().partition("### Activations")[2]
    return float(re.search(rf"^\| `{op.lower()}` \| (\S+) \|", page, re.MULTILINE)[1])


@pytest.fixture(scope="module")
def x():
    """Special values, every magnitude, and dense ranges. Some are left over after whole vectors."""
    count = 200_001
    everywhere = np.random.default_rng(0).integers(0, 2**32, count, np.uint32).view(np.float32)
    normal = everywhere[np.isfinite(everywhere) & (np.abs(everywhere) > SMALLEST)]
    ranges = [np.linspace(-limit, limit, count) for limit in (2, 10, 90)]
    return np.concatenate([SPECIAL, normal, *ranges, SPECIAL], dtype=np.float32)


@pytest.fixture(scope="module", params=TARGETS)
def results(request, x):
    g = Graph()
    source = g.input(x)
    g.output(*[g.node(op, source) for op in EXACT])
    model = ingot.compile(g.model(), target=request.param)
    assert not any(kernel["fallback"] for kernel in model.report["kernels"])
    return dict(zip(EXACT, model.run(g.feeds), strict=True))


@pytest.mark.parametrize("op", EXACT)
def test_error_is_within_the_stated_bound(op, x, results):
    with np.errstate(all="ignore"):
        want = EXACT[op](x.astype(np.float64))
        rounded = want.astype(np.float32)
    got, finite = results[op], np.isfinite(rounded)
    np.testing.assert_array_equal(got[~finite], rounded[~finite])
    error = np.abs(got[finite] - want[finite])
    allowed = np.maximum(stated_bound(op) * np.abs(want[finite]), SMALLEST)
    assert (error <= allowed).all(), f"worst at {x[finite][np.argmax(error / allowed)]}"


@pytest.mark.parametrize("op", EXACT)
def test_special_values_are_exact(op, results):
    want = AT_SPECIAL[op]
    np.testing.assert_array_equal(results[op][: len(want)], want)
    np.testing.assert_array_equal(results[op][-len(SPECIAL) :][: len(want)], want)


@pytest.mark.parametrize("op", ["Sigmoid", "Erf", "Tanh"])
def test_never_exceeds_one(op, results):
    assert np.nanmax(np.abs(results[op])) == 1
