"""The random ops: their distributions, and that no two draws are alike.

Every check of a distribution has a seed, and so passes or fails the same way each time.
"""

import itertools
import math

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto

import ingot
from dynamic import DynamicGraph
from harness import Graph

COUNT = 20_000


def assert_follows(samples, cdf):
    """The Kolmogorov-Smirnov test, which a true distribution fails once in 10,000 times."""
    levels = cdf(np.sort(samples.astype(np.float64), axis=None))
    assert np.abs(levels - np.linspace(0, 1, levels.size)).max() < 2.23 / math.sqrt(levels.size)


def assert_share(hits, chance):
    assert abs(hits.mean() - chance) <= 4 * math.sqrt(chance * (1 - chance) / hits.size)


def normal_cdf(x):
    return (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def test_distributions(way):
    g = DynamicGraph()
    x = g.input(["n", 100])
    g.output(g.RandomUniformLike(x, low=-1.0, high=3.0, seed=1.0))
    g.output(g.RandomUniform(shape=[COUNT], dtype=TensorProto.DOUBLE, seed=2.0))
    g.output(g.RandomNormalLike(x, mean=2.0, scale=3.0, seed=3.0))
    g.output(g.RandomNormal(shape=[COUNT], dtype=TensorProto.DOUBLE, seed=4.0))
    got = ingot.compile(g.model(), **way).run(g.feeds_at(n=COUNT // 100))
    assert [y.dtype for y in got] == [np.float32, np.float64] * 2
    cdfs = [lambda y: (y + 1) / 4, lambda y: y, lambda y: normal_cdf((y - 2) / 3), normal_cdf]
    for y, cdf in zip(got, cdfs, strict=True):
        assert_follows(y, cdf)
    assert (got[1] != got[1].astype(np.float32)).mean() > 0.99


def test_the_generator_is_threefry(way):
    g = Graph()
    g.output(g.RandomUniform(shape=[1], dtype=TensorProto.DOUBLE, seed=0.0))
    # The published answer for a key and a counter of zeros.
    want = (0x6B200159 >> 5) / 2**27 + (0x99BA4EFE >> 6) / 2**53
    assert ingot.compile(g.model(), **way).run({})[0] == want


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_rounding_never_reaches_the_upper_end(dtype):
    g = Graph(opset=22)
    g.output(g.RandomUniformLike(g.input(np.zeros(COUNT, dtype)), seed=0.0))
    (y,) = ingot.compile(g.model()).run(g.feeds)
    assert y.dtype == dtype
    assert 0 <= y.min() < 0.01 < 0.99 < y.max() < 1


def test_bernoulli(way):
    g = Graph()
    chances = [0, 0.1, 0.5, 1]
    x = g.input(np.repeat(np.float32(chances)[:, None], COUNT // 4, 1))
    g.output(g.Bernoulli(x, seed=1.0), g.Bernoulli(x, dtype=TensorProto.BOOL, seed=2.0))
    for y in ingot.compile(g.model(), **way).run(g.feeds):
        for row, chance in zip(y, chances, strict=True):
            assert_share(row, chance)


def test_multinomial(way):
    g = Graph()
    chances = np.float32([[0, 0.2, 0, 0.8, 0], [0.1, 0.2, 0.3, 0.15, 0.25]])
    with np.errstate(divide="ignore"):
        x = g.input(np.log(chances) + 200)
    g.output(g.Multinomial(x, sample_size=COUNT // 4, seed=1.0))
    compiled = ingot.compile(g.model(), **way)
    (y,) = compiled.run(g.feeds)
    assert y.dtype == np.int32
    for (row, kind), chance in np.ndenumerate(chances):
        assert_share(y[row] == kind, chance)
    with pytest.raises(ingot.Error, match="no class that can be drawn"):
        compiled.run({x: np.full_like(chances, -np.inf)})


def test_dropout(way):
    g = Graph()
    x, ratio, training = g.input([COUNT]), g.input(np.array(0.25, "f4")), g.input(np.array(True))
    g.output(*g.Dropout(x, ratio, training, seed=5, results=2))
    compiled = ingot.compile(g.model(), **way)
    y, mask = compiled.run(g.feeds)
    assert_share(mask, 0.75)
    np.testing.assert_allclose(y, g.feeds[x] * mask / 0.75, rtol=1e-6)
    y, mask = compiled.run({**g.feeds, training: np.array(False)})
    assert mask.all()
    np.testing.assert_array_equal(y, g.feeds[x])


def test_nodes_runs_and_instances(way, tmp_path):
    g = Graph()
    g.output(*[g.RandomUniform(shape=[2000], **seed) for seed in [{"seed": 7.0}] * 2 + [{}] * 2])
    ingot.compile(g.model(), **way).save(tmp_path / "model.so")
    # A GPU would capture the second run, and replay it as the third.
    first, second = (
        np.array([model.run({}) for _ in range(4)])
        for model in (ingot.load(tmp_path / "model.so") for _ in range(2))
    )
    np.testing.assert_array_equal(first[:, :2], second[:, :2])
    series = [*first.reshape(-1, 2000), *second[:, 2:].reshape(-1, 2000)]
    # Chance alone does this less than once in a billion times.
    for a, b in itertools.combinations(series, 2):
        assert abs(np.corrcoef(a, b)[0, 1]) < 0.17


def test_each_turn_of_a_loop_draws(way):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 20]>
        turns (int64 count) => (float[N, 50] all) {
            all = Loop(count, "") <body = turn (int64 i, bool going) => (bool on, float[50] y) {
                on = Identity(going)
                y = RandomUniform<shape = [50], seed = 3.0>()
            }>
        }""")
    compiled = ingot.compile(model, **way)
    rows = np.vstack([compiled.run({"count": np.array(20)})[0] for _ in range(3)])
    assert len(np.unique(rows, axis=0)) == 60
    assert_follows(rows, lambda y: y)


def test_all_readers_see_one_draw():
    g = Graph()
    x = g.RandomNormal(shape=[8, 8], seed=1.0)
    g.output(g.Neg(x), g.MatMul(x, np.eye(8, dtype=np.float32)), g.Transpose(x))
    negated, product, transposed = ingot.compile(g.model()).run({})
    np.testing.assert_array_equal(-negated, product)
    np.testing.assert_array_equal(-negated, transposed.T)
    (plain, *_) = ingot.compile(g.model(), opt_level=0).run({})
    np.testing.assert_allclose(negated, plain, atol=1e-5)


def test_a_random_axis_is_refused():
    g = Graph()
    axes = g.Cast(g.RandomUniform(shape=[1]), to=TensorProto.INT64)
    g.output(g.Unsqueeze(g.input([2]), axes))
    with pytest.raises(ingot.Error, match="must be known at compile time, but is random"):
        ingot.compile(g.model())
