"""Tensors that share memory: concats, reshapes, results and the arena."""

import numpy as np
import pytest

import ingot
from harness import Graph, check, compare, run_onnxruntime

pytestmark = pytest.mark.parametrize("opt_level", [0, 2])


def copies(model):
    return sum(kernel["algorithm"] == "copy" for kernel in model.report["kernels"])


def random_shape(rng, elements):
    shape = []
    for _ in range(rng.integers(3)):
        shape.append(int(rng.choice([d for d in range(1, elements + 1) if elements % d == 0])))
        elements //= shape[-1]
    return (*shape, elements)


def random_aliases(seed):
    """Concats and reshapes of each other, of inputs, of constants and of kernels' results."""
    g = Graph(seed)
    rng = g.rng
    shapes = {g.input([2, 3, 4]): (2, 3, 4), g.input([2, 1, 4]): (2, 1, 4)}
    shapes[g.Identity(g.weight([2, 3, 4]))] = (2, 3, 4)

    def recent(names):
        return names[-min(rng.geometric(0.3), len(names))]

    for _ in range(40):
        x = recent(list(shapes))
        shape, kind = shapes[x], rng.random()
        if kind < 0.4 or np.prod(shape) > 500:
            shapes[g.Add(x, g.weight(shape))] = shape
        elif kind < 0.65:
            new = random_shape(rng, int(np.prod(shape)))
            shapes[g.Reshape(x, new)] = new
        else:
            axis = int(rng.integers(len(shape)))
            fits = [
                name
                for name, other in shapes.items()
                if len(other) == len(shape)
                and np.array_equal(np.delete(other, axis), np.delete(shape, axis))
            ]
            pieces = [x, *(recent(fits) for _ in range(rng.integers(1, 3)))]
            extent = sum(shapes[piece][axis] for piece in pieces)
            shapes[g.Concat(*pieces, axis=axis)] = (*shape[:axis], extent, *shape[axis + 1 :])
    used = {name for node in g.nodes for name in node.input}
    g.output(*[name for name in list(shapes)[2:] if name not in used or rng.random() < 0.1])
    return g


def test_random_aliases(opt_level, full):
    for seed in range(60 if full else 4):
        g = random_aliases(seed)
        model = ingot.compile(g.model(), opt_level=opt_level)
        want = run_onnxruntime(g.model(), g.feeds)
        compare(model.run(g.feeds), want, [f"seed {seed}, {name}" for name in g.outputs])


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_nested_concats_copy_nothing(opt_level, axis):
    g = Graph()
    a, b, c = (g.Abs(g.input([2, 3, 5])) for _ in range(3))
    g.output(g.Concat(g.Concat(a, b, axis=axis), c, axis=axis))
    model = check(g.model(), g.feeds, opt_level=opt_level)
    assert copies(model) == 0
    assert model.report["arena_bytes"] == 0


def test_dense_block_copies_nothing(opt_level):
    g = Graph()
    features = [g.Abs(g.input([3, 4]))]
    for _ in range(4):
        features.append(g.MatMul(g.Concat(*features, axis=1), g.weight([4 * len(features), 4])))
    g.output(g.Concat(*features, axis=1))
    assert copies(check(g.model(), g.feeds, opt_level=opt_level)) == 0


def test_chain_reuses_the_arena_and_its_kernel(opt_level):
    g = Graph()
    x = g.input([16, 16])
    for _ in range(20):
        x = g.MatMul(x, g.weight([16, 16], 0.25))
    g.output(x)
    report = check(g.model(), g.feeds, opt_level=opt_level).report
    assert report["arena_bytes"] == 2 * 16 * 16 * 4
    assert len({kernel["name"] for kernel in report["kernels"]}) == 1


@pytest.mark.parametrize("bad", [5, -6, 2**62, -(2**63)])
def test_gather_out_of_range_fails_only_that_run(opt_level, bad):
    g = Graph()
    name = g.input(np.array([0, -5, 4, -1]))
    g.output(g.Gather(g.weight([5, 40]), name))
    model = ingot.compile(g.model(), opt_level=opt_level)
    with pytest.raises(ingot.RunError, match=r"node 'gather0': an index is outside \[-5, 4\]"):
        model.run({name: np.array([0, 1, bad, 2])})
    compare(model.run(g.feeds), run_onnxruntime(g.model(), g.feeds))
