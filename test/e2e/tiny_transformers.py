"""A small BERT and a small GPT, spelled as PyTorch's exporters spell the real ones."""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from dynamic import DynamicGraph

LAYERS, HEADS, DEPTH, WORDS, POSITIONS = 2, 3, 8, 50, 80
WIDTH = HEADS * DEPTH
HEADS_FIRST = [0, 2, 1, 3]
FIRST, LAST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


class Sizes(NamedTuple):
    layers: int = LAYERS
    heads: int = HEADS
    depth: int = DEPTH
    words: int = WORDS
    positions: int = POSITIONS


class Transformer(DynamicGraph):
    """`exporter` is "torchscript", "dynamo", or "opset14" for TorchScript at that opset."""

    def __init__(self, exporter, **sizes):
        super().__init__(opset=14 if exporter == "opset14" else 20)
        self.dynamo = exporter == "dynamo"
        self.sizes = Sizes(**sizes)
        self.width = self.sizes.heads * self.sizes.depth

    def words(self, shape):
        return self.rng.integers(0, self.sizes.words, shape)

    def padding(self, shape):
        """With more than two rows, the last is all padding."""
        batch, length = shape
        lengths = self.rng.integers(1, length + 1, [batch, 1])
        lengths[2:][-1:] = 0
        return (np.arange(length) < lengths).astype(np.int64)

    def extent(self, x, axis):
        if self.dynamo:
            return self.Squeeze(self.Shape(x, start=axis, end=axis + 1))
        return super().extent(x, axis)

    def view(self, x, *extents):
        return self.Reshape(x, self.shape_from(*extents), allowzero=int(self.dynamo))

    def expand(self, x, *extents):
        shape = self.shape_from(*extents)
        if not self.dynamo:
            ones = np.ones(len(extents), np.int64)
            shape = self.Where(self.Equal(shape, self.Mul(ones, -1)), ones, shape)
        return self.Expand(x, shape)

    def linear(self, x, inputs, outputs):
        product = self.MatMul(x, self.weight([inputs, outputs], inputs**-0.5))
        terms = [product, self.weight([outputs], 0.3)]
        return self.Add(*(terms if self.dynamo else terms[::-1]))

    def gemm(self, x, inputs, outputs):
        rows = self.Reshape(x, [-1, inputs])
        y = self.Gemm(rows, self.weight([inputs, outputs], inputs**-0.5), self.weight([outputs]))
        return self.view(y, self.extent(x, 0), self.extent(x, 1), outputs)

    def layer_norm(self, x):
        scale, shift = 1 + self.random([self.width], 0.2), self.random([self.width], 0.2)
        if self.opset >= 17:
            return self.LayerNormalization(x, scale, shift, axis=-1, epsilon=1e-12)
        centred = self.Sub(x, self.ReduceMean(x, axes=[-1]))
        deviation = self.Sqrt(self.Add(self.ReduceMean(self.Pow(centred, 2.0), axes=[-1]), 1e-12))
        return self.Add(self.Mul(self.Div(centred, deviation), scale), shift)

    def gelu(self, x):
        if self.opset >= 20:
            return self.Gelu(x)
        return self.Mul(self.Mul(x, self.Add(self.Erf(self.Div(x, 1.4142135)), 1.0)), 0.5)

    def tanh_gelu(self, x):
        inner = self.Mul(self.Add(x, self.Mul(self.Pow(x, 3.0), 0.044715)), 0.7978846)
        return self.Mul(self.Mul(x, 0.5), self.Add(self.Tanh(inner), 1.0))

    def heads(self, x):
        x = self.view(x, self.extent(x, 0), self.extent(x, 1), -1, self.sizes.depth)
        return self.Transpose(x, perm=HEADS_FIRST)

    def transposed_keys(self, k):
        if not self.dynamo:
            return self.Transpose(k, perm=[0, 1, 3, 2])
        shape = self.Shape(k)
        ranges = [(FIRST, -2), (-2, -1), (-1, LAST)]
        outer, rows, columns = (self.Slice(shape, [start], [end]) for start, end in ranges)
        flat = self.Reshape(k, self.Concat([-1], rows, columns, axis=0))
        flat = self.Transpose(flat, perm=[0, 2, 1])
        return self.Reshape(flat, self.Concat(outer, columns, rows, axis=0))

    def attention(self, q, k, v, mask):
        scale = self.sizes.depth**-0.25
        scores = self.MatMul(self.Mul(q, scale), self.Mul(self.transposed_keys(k), scale))
        p = self.Softmax(self.Add(scores, self.Where(mask, 0.0, -np.inf)), axis=-1)
        y = self.Transpose(self.MatMul(self.Where(self.IsNaN(p), 0.0, p), v), perm=HEADS_FIRST)
        return self.view(y, self.extent(q, 0), self.extent(q, 2), -1)

    def visible(self, mask, batch, keys):
        """Reads the mask at each row and key, which gives [batch, 1, 1, keys]."""
        rows = self.Unsqueeze(self.Range(0, batch, 1), [1, 2, 3])
        columns = self.Unsqueeze(self.Range(0, keys, 1), [0, 1, 2])
        mask = self.Cast(mask, to=TensorProto.BOOL)
        if self.dynamo:
            shape = self.Shape(self.Max(rows, columns))
            pair = [self.Unsqueeze(self.Expand(x, shape), [-1]) for x in (rows, columns)]
            return self.GatherND(mask, self.Concat(*pair, axis=-1))
        places = self.Add(columns, self.Mul(rows, self.extent(mask, 1)))
        found = self.Gather(self.Flatten(mask, axis=2), places, axis=0)
        return self.Reshape(self.Reshape(found, [-1]), self.Shape(places))


def bert(exporter, **sizes):
    g = Transformer(exporter, **sizes)
    width, positions = g.width, g.sizes.positions
    words, mask = g.input(["batch", "length"], g.words), g.input(["batch", "length"], g.padding)
    batch, length = g.extent(words, 0), g.extent(words, 1)
    places = g.Slice(np.arange(positions)[None], [0], g.shape_from(length), [1], [1])
    x = g.Gather(g.weight([g.sizes.words, width]), words)
    x = g.layer_norm(g.Add(x, g.Gather(g.weight([positions, width]), places)))
    every_query = g.GreaterOrEqual(g.Unsqueeze(g.Range(0, length, 1), [0, 1, 3]), 0)
    mask = g.expand(g.And(every_query, g.visible(mask, batch, length)), batch, 1, length, length)
    for _ in range(g.sizes.layers):
        q, k, v = (g.heads(g.linear(x, width, width)) for _ in range(3))
        x = g.layer_norm(g.Add(g.linear(g.attention(q, k, v, mask), width, width), x))
        hidden = g.gelu(g.linear(x, width, 4 * width))
        x = g.layer_norm(g.Add(g.linear(hidden, 4 * width, width), x))
    g.output(x, g.Tanh(g.linear(g.Gather(x, 0, axis=1), width, width)))
    return g


def gpt(exporter):
    """Takes words, a mask and the cache, and gives logits and the longer cache."""
    g = Transformer(exporter)
    words, mask = g.input(["batch", "length"], g.words), g.input(["batch", "total"], g.padding)
    caches = [[g.input(["batch", HEADS, "past", DEPTH]) for _ in "kv"] for _ in range(LAYERS)]
    batch, length, past = g.extent(words, 0), g.extent(words, 1), g.extent(caches[0][0], 2)
    total = g.Add(past, length)
    places = g.Add(g.Range(0, length, 1), past)
    table = g.random([WORDS, WIDTH])
    x = g.Gather(g.weight([POSITIONS, WIDTH]), g.Unsqueeze(places, [0]))
    x = g.Add(g.Gather(table, words), x)
    keys = g.Unsqueeze(g.Range(0, total, 1), [0, 1, 2])
    causal = g.LessOrEqual(keys, g.Unsqueeze(places, [0, 1, 3]))
    mask = g.expand(g.And(causal, g.visible(mask, batch, total)), batch, 1, length, total)
    presents = []
    for cache in caches:
        packed = g.gemm(g.layer_norm(x), WIDTH, 3 * WIDTH)
        if g.dynamo:
            parts = g.Split(packed, axis=2, num_outputs=3, results=3)
        else:
            parts = g.Split(packed, [WIDTH] * 3, axis=2, results=3)
        q, *new = map(g.heads, parts)
        presents += [g.Concat(*pair, axis=-2) for pair in zip(cache, new, strict=True)]
        x = g.Add(g.gemm(g.attention(q, *presents[-2:], mask), WIDTH, WIDTH), x)
        hidden = g.tanh_gelu(g.gemm(g.layer_norm(x), WIDTH, 4 * WIDTH))
        x = g.Add(x, g.gemm(hidden, 4 * WIDTH, WIDTH))
    g.output(g.MatMul(g.layer_norm(x), table.T), *presents)
    return g
