"""-O2, -O0 and ONNX Runtime agree on random graphs, whose kernels run between guard pages.

`--graphs N` sets how many are checked, and `--first-graph SEED` where they start. Every seventh
seed also gives a graph with dynamic axes, which `-k dynamic` selects.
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
    seeds = range(option("--first-graph"), option("--first-graph") + count)
    graphs = [(seed, "static") for seed in seeds]
    graphs += [(seed, "dynamic") for seed in seeds if seed % 7 == 0]
    metafunc.parametrize(("seed", "shapes"), graphs)


@pytest.fixture
def graph(seed, shapes, tmp_path):
    """The graph, saved where a failure's output says, for `ingot compile` to reproduce it."""
    g = generate(seed, dynamic=shapes == "dynamic")
    path = tmp_path / "model.onnx"
    onnx.save(g.model(), path)
    print(path)
    for node in g.nodes:
        print(node.output, [g.shape(name) for name in node.output], "from", node.input)
    return g, path


def test_random_graph(seed, graph, guard_pages, request):
    g, path = graph
    runs = [g.feeds_in(run) for run in range(g.runs)]
    labels = [f"{name} in run {i}" for i in range(len(runs)) for name in g.outputs]
    want = [y for feeds in runs for y in run_onnxruntime(path, feeds)]

    def run(**options):
        compiled = ingot.compile(path, threads=2, **options)
        got = [y for feeds in runs for y in compiled.run(feeds)]
        compare(got, want, [f"{label} with {options}" for label in labels])
        return got

    if request.config.getoption("--default-flags-only"):
        run()
        return
    reference = run(opt_level=0)
    compare(run(opt_level=2), reference, [f"{label} at -O2 against -O0" for label in labels])
    if seed % 2:
        run(**FORCED[seed // 2 % len(FORCED)])
