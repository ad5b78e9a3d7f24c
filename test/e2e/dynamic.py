"""Models with dynamic axes, each compiled once and run at many shapes.

>>> g = DynamicGraph()
>>> g.output(g.Relu(g.input(["batch", 3, "width"])))
>>> check_shapes(g, cycle(batch=[1, 2], width=range(1, 20)))
"""

import numpy as np

import ingot
from harness import Graph, compare, open_onnxruntime


class DynamicGraph(Graph):
    """An input's extent may be a name."""

    def __init__(self, seed=0, opset=20):
        super().__init__(seed, opset)
        self.makers = {}

    def input(self, shape, make=None):
        """`make` gives the data for a shape; by default, normal floats."""
        make = make or self.random
        name = super().input(make([1 if type(x) is str else x for x in shape]))
        self.declared[name], self.makers[name] = shape, make
        return name

    def feeds_at(self, **extents):
        return {
            name: self.makers[name]([extents.get(x, x) for x in shape])
            for name, shape in self.declared.items()
        }

    def extent(self, x, axis):
        """As a scalar, the way that the TorchScript exporter reads it."""
        return self.Gather(self.Shape(x), axis, axis=0)

    def shape_from(self, *extents):
        parts = [self.Unsqueeze(x, [0]) if type(x) is str else [x] for x in extents]
        return self.Concat(*parts, axis=0)


def cycle(**choices):
    """Gives each name each of its values at least once, in an order that grows and shrinks."""
    rng = np.random.default_rng(0)
    count = max(map(len, choices.values()))
    columns = [rng.permutation(np.resize(values, count)).tolist() for values in choices.values()]
    return [dict(zip(choices, row, strict=True)) for row in zip(*columns, strict=True)]


def check_shapes(g, shapes, **options):
    """Compiles once, compares with ONNX Runtime at each shape, and returns the compiled model."""
    model = g.model()
    # Three threads split work unevenly.
    compiled, oracle = ingot.compile(model, threads=3, **options), open_onnxruntime(model)
    for extents in shapes:
        feeds = g.feeds_at(**extents)
        labels = [f"{name} at {extents}" for name in g.outputs]
        compare(compiled.run(feeds), oracle.run(None, feeds), labels)
    if options.get("opt_level") != 0:
        assert [kernel for kernel in compiled.report["kernels"] if kernel["fallback"]] == []
    return compiled
