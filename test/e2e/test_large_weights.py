"""The compiler holds external weights once. With `--full` there are 3 GiB of them."""

import pytest

from bench.large_weights import KINDS
from bench.scale import MOST_SPARE_BYTES, WEIGHT_BYTES, measure_weights


@pytest.mark.parametrize("kind", KINDS)
def test_weights_are_held_once(tmp_path, kind, full):
    size, usage = measure_weights(kind, WEIGHT_BYTES if full else 160 << 20, tmp_path)
    assert usage.anonymous_bytes <= size + (MOST_SPARE_BYTES if full else 120 << 20)
