"""Convolution and pooling as ONNX defines them, in NumPy and float64, one tap at a time."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Axis:
    """How a window moves along one spatial axis of `size` elements."""

    size: int
    window: int
    stride: int = 1
    dilation: int = 1
    low: int = 0
    high: int = 0
    # Of a transposed convolution.
    output_padding: int = 0

    @property
    def span(self):
        return (self.window - 1) * self.dilation + 1

    def count(self, ceil_mode=False):
        """How many windows there are."""
        room = self.low + self.size + self.high - self.span
        if room < 0:
            return 0
        count = room // self.stride + 1
        # Rounding up adds a window only if that starts before the input's end.
        return count + bool(
            ceil_mode and room % self.stride and count * self.stride < self.low + self.size
        )

    def positions(self, ceil_mode=False):
        """The input position that each [window, tap] reads, which may be outside."""
        starts = np.arange(self.count(ceil_mode)) * self.stride - self.low
        return starts[:, None] + np.arange(self.window) * self.dilation

    def inside(self, ceil_mode=False):
        positions = self.positions(ceil_mode)
        return (positions >= 0) & (positions < self.size)

    def transposed_size(self):
        full = (self.size - 1) * self.stride + self.span + self.output_padding
        return full - self.low - self.high


def attributes(axes):
    """The attributes that ONNX's convolutions and pools share."""
    return {
        "kernel_shape": [a.window for a in axes],
        "strides": [a.stride for a in axes],
        "dilations": [a.dilation for a in axes],
        "pads": [a.low for a in axes] + [a.high for a in axes],
    }


def taps(x, axes, fill, ceil_mode=False):
    """Yields each tap's index in the window, and what it reads for every output position."""
    # One more element along each axis stands for everything outside.
    x = np.pad(x.astype(np.float64), [(0, 0)] * 2 + [(0, 1)] * len(axes), constant_values=fill)
    reads = [np.where(a.inside(ceil_mode), a.positions(ceil_mode), a.size) for a in axes]
    for tap in np.ndindex(*(a.window for a in axes)):
        yield tap, x[..., *np.ix_(*(read[:, k] for read, k in zip(reads, tap, strict=True)))]


def conv(x, weights, axes, groups):
    w = weights.reshape(groups, -1, *weights.shape[1:])
    y = sum(
        w[..., *tap] @ read.reshape(len(x), groups, w.shape[2], -1)
        for tap, read in taps(x, axes, 0)
    )
    return y.reshape(len(x), -1, *(a.count() for a in axes))


def conv_transpose(x, weights, axes, groups):
    w = weights.reshape(groups, -1, *weights.shape[1:]).swapaxes(1, 2)
    columns = x.astype(np.float64).reshape(len(x), groups, w.shape[2], -1)
    y = np.zeros(
        [len(x), groups * w.shape[1], *(a.low + a.transposed_size() + a.high for a in axes)]
    )
    for tap in np.ndindex(*weights.shape[2:]):
        where = [
            np.arange(a.size) * a.stride + k * a.dilation for a, k in zip(axes, tap, strict=True)
        ]
        y[..., *np.ix_(*where)] += (w[..., *tap] @ columns).reshape(len(x), -1, *x.shape[2:])
    return y[..., *(slice(a.low, a.low + a.transposed_size()) for a in axes)]


def max_pool(x, axes, ceil_mode):
    return np.max([read for _, read in taps(x, axes, -np.inf, ceil_mode)], axis=0)


def average_pool(x, axes, ceil_mode, count_include_pad):
    divisor = np.ones(())
    for a in axes:
        # Declared padding may count, but what a rounded-up window reads beyond it never does.
        padded = a.positions(ceil_mode) < a.size + a.high
        counted = padded if count_include_pad else a.inside(ceil_mode)
        divisor = np.multiply.outer(divisor, counted.sum(axis=1))
    return sum(read for _, read in taps(x, axes, 0, ceil_mode)) / divisor
