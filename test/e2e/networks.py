"""Three of the benchmark's architectures, with random weights that keep the signal alive."""

import numpy as np

from harness import Graph
from tiny_transformers import bert


class Network(Graph):
    def __init__(self, side):
        super().__init__()
        self.image = self.input([1, 3, side, side])

    def conv(self, x, inputs, outputs, window, stride=1, groups=1, gain=2.0):
        """With its BatchNorm. `gain` makes up for the variance that an activation takes."""
        shape = [outputs, inputs // groups, window, window]
        weights = self.weight(shape, (gain / np.prod(shape[1:])) ** 0.5)
        x = self.Conv(x, weights, strides=[stride] * 2, pads=[window // 2] * 4, group=groups)
        scale, variance = self.rng.uniform(0.8, 1.25, [2, outputs]).astype(np.float32)
        shift, mean = self.random([2, outputs], 0.02)
        return self.BatchNormalization(x, scale, shift, mean, variance)

    def classify(self, x, channels):
        features = self.Flatten(self.GlobalAveragePool(x))
        weights = self.weight([1000, channels], channels**-0.5)
        self.output(self.Gemm(features, weights, self.weight([1000], 0.02), transB=1))
        return self


def resnet18(side):
    g = Network(side)
    x, inputs = g.Relu(g.conv(g.image, 3, 64, 7, stride=2)), 64
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for outputs in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = outputs // inputs
        y = g.Relu(g.conv(x, inputs, outputs, 3, stride))
        y = g.conv(y, outputs, outputs, 3, gain=1)
        shortcut = x if stride == 1 else g.conv(x, inputs, outputs, 1, stride, gain=1)
        x, inputs = g.Relu(g.Add(y, shortcut)), outputs
    return g.classify(x, inputs)


def mobilenet_v2(side):
    g = Network(side)

    def relu6(x):
        return g.Clip(x, 0.0, 6.0)

    x, inputs = relu6(g.conv(g.image, 3, 32, 3, stride=2)), 32
    # The expansion, the channels, the blocks, and the first block's stride.
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1)]
    for expansion, outputs, blocks, first in [*stages, (6, 160, 3, 2), (6, 320, 1, 1)]:
        for stride in [first] + [1] * (blocks - 1):
            hidden = expansion * inputs
            y = x if expansion == 1 else relu6(g.conv(x, inputs, hidden, 1))
            y = relu6(g.conv(y, hidden, hidden, 3, stride, groups=hidden))
            y = g.conv(y, hidden, outputs, 1, gain=1)
            x, inputs = g.Add(x, y) if inputs == outputs else y, outputs
    return g.classify(relu6(g.conv(x, inputs, 1280, 1)), 1280)


def minilm(length, words=30522):
    """MiniLM-L6, for one sequence."""
    g = bert("dynamo", layers=6, heads=12, depth=32, words=words, positions=512)
    g.feeds = g.feeds_at(batch=1, length=length)
    g.declared = {}
    return g
