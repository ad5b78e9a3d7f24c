"""Each model in cases/ stands for a kind of mistake that ONNX compilers have shipped."""

from pathlib import Path

import numpy as np
import pytest

import ingot
from cases import oracle

CASES = sorted(Path(oracle.__file__).parent.glob("*.onnxtxt"))


@pytest.mark.parametrize("opt_level", [0, 2], ids=["O0", "O2"])
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, opt_level):
    model, feeds = oracle.load(path)
    originals = {name: x.copy() for name, x in feeds.items()}
    got = ingot.compile(model, opt_level=opt_level).run(feeds)

    for output, a, b in zip(model.graph.output, got, oracle.expected(path), strict=True):
        assert oracle.same([a], [b]), f"{output.name} is\n{a!r}\nexpected\n{b!r}"
    for name, original in originals.items():
        np.testing.assert_array_equal(feeds[name], original, f"the run changed input {name}")
