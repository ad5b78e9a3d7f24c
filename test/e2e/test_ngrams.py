"""TfIdfVectorizer's modes and dynamic shapes, which ONNX's tests leave out."""

import numpy as np
import pytest

import ingot
from harness import Graph, compare, run_onnxruntime


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
def test_counts_and_weights(mode, operator_target):
    g = Graph()
    x = g.input(np.zeros((1, 1), np.int64))
    g.declared[x] = ["batch", "length"]
    y = g.TfIdfVectorizer(
        x,
        mode=mode,
        min_gram_length=1,
        max_gram_length=3,
        max_skip_count=2,
        pool_int64s=[0, 2, *[1, 0], *[2, 2], *[0, 0], *[1, 2, 0]],
        ngram_counts=[0, 2, 8],
        ngram_indexes=[5, 0, 3, 1, 4, 2],
        weights=[0.5, 2.0, 3.0, 0.25, 7.0, 1.5],
    )
    g.output(y)
    compiled = ingot.compile(g.model(), target=operator_target)
    for shape in [(3, 29), (2, 2), (1, 1)]:
        feeds = {x: g.rng.integers(0, 3, shape)}
        compare(compiled.run(feeds), run_onnxruntime(g.model(), feeds))
