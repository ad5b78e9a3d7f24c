"""-O2, -O0 and ONNX Runtime agree on random graphs.

`--graphs N` sets how many are checked, and `--first-graph SEED` where they start.
"""

import onnx
import pytest

import ingot
from harness import compare, run_onnxruntime
from random_graph import generate

DEFAULT_COUNT = 80

# Left alone, the cost model would rarely choose these for such small tensors.
FORCED = [{"layout": "nhwc"}, {"conv": "winograd"}, {"conv": "im2col"}, {"layout": "nchw"}]


def pytest_generate_tests(metafunc):
    option = metafunc.config.getoption
    count = option("--graphs")
    if count is None:
        count = DEFAULT_COUNT * (5 if option("--full") else 1)
    metafunc.parametrize("seed", range(option("--first-graph"), option("--first-graph") + count))


@pytest.fixture
def graph(seed, tmp_path):
    """The graph, saved where a failure's output says, for `ingot compile` to reproduce it."""
    g = generate(seed)
    path = tmp_path / "model.onnx"
    onnx.save(g.model(), path)
    print(path)
    for node in g.nodes:
        print(node.output, [g.shape(name) for name in node.output], "from", node.input)
    return g, path


def test_random_graph(seed, graph):
    g, path = graph
    want = run_onnxruntime(path, g.feeds)

    def run(**options):
        got = ingot.compile(path, threads=2, **options).run(g.feeds)
        compare(got, want, [f"{name} with {options}" for name in g.outputs])
        return got

    reference = run(opt_level=0)
    compare(run(opt_level=2), reference, [f"{name} at -O2 against -O0" for name in g.outputs])
    if seed % 2:
        run(**FORCED[seed // 2 % len(FORCED)])
