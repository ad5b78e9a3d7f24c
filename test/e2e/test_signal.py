"""Fourier transforms, against NumPy's in float64."""

import ml_dtypes
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import ingot
from dynamic import DynamicGraph
from harness import Graph, compare

# Several roundings of float32, which inaccurate twiddles would exceed.
TOLERANCE = 2e-6


def transform(x, length=None, axis=-2, inverse=0, onesided=0):
    z = x.astype(np.float64) @ np.array([1, 1j][: x.shape[-1]])
    axis %= x.ndim
    if inverse and onesided:
        return np.fft.irfft(z, length, axis)[..., None].astype(x.dtype)
    y = (np.fft.ifft if inverse else np.fft.fft)(z, length, axis)
    if onesided:
        y = y.take(range(y.shape[axis] // 2 + 1), axis)
    return np.stack([y.real, y.imag], -1).astype(x.dtype)


def short_time(x, step, window, onesided):
    frames = np.lib.stride_tricks.sliding_window_view(x, len(window), 1)[:, ::step]
    return transform((frames * window).swapaxes(-1, -2), onesided=onesided)


def check_kinds(length, **way):
    g, want = Graph(), []
    for parts, inverse, onesided, samples in [
        (1, 0, 1, length),
        (2, 0, 0, length + 2),
        (2, 1, 0, max(length - 3, 1)),
        (2, 1, 1, length // 2 + 1),
    ]:
        x = g.random([3, samples, parts])
        g.output(g.DFT(g.input(x), length, inverse=inverse, onesided=onesided))
        want.append(transform(x, length, inverse=inverse, onesided=onesided))
    compiled = ingot.compile(g.model(), **way)
    compare(compiled.run(g.feeds), want, tolerance=TOLERANCE)
    return compiled


def test_in_stages(way):
    check_kinds(1000, **way)


# Tables, a large prime factor, a prime, and three stages.
@pytest.mark.parametrize("length", [1, 7, 12, 4 * 211, 1009, 4096, 16000])
def test_lengths(length, full):
    if length in (12, 4 * 211, 4096) and not full:
        pytest.skip("needs --full")
    kernels = check_kinds(length).report["kernels"]
    assert sum(kernel["flops"] for kernel in kernels) < 40_000 * length


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.float64, 1e-14), (np.float16, 1e-3), (ml_dtypes.bfloat16, 4e-3)]
)
def test_axes_and_types(dtype, tolerance):
    g = Graph(opset=17)
    x = g.rng.normal(size=[5, 243, 3, 2]).astype(dtype)
    name = g.input(x)
    g.output(g.DFT(name), g.DFT(name, axis=0), g.DFT(name, axis=-2, inverse=1, onesided=1))
    want = [transform(x, axis=1), transform(x, axis=0), transform(x, inverse=1, onesided=1)]
    compare(ingot.compile(g.model()).run(g.feeds), want, tolerance=tolerance)


def test_dynamic_length(way):
    g = DynamicGraph()
    x = g.input(["rows", "length", 1])
    g.output(g.DFT(x, onesided=1), g.DFT(x, 16, inverse=1))
    compiled = ingot.compile(g.model(), **way)
    for rows, length in [(2, 1), (1, 331), (3, 8), (0, 5), (1, 2000)]:
        feeds = g.feeds_at(rows=rows, length=length)
        want = [transform(feeds[x], onesided=1), transform(feeds[x], 16, inverse=1)]
        compare(compiled.run(feeds), want, tolerance=TOLERANCE)


def test_stft(way):
    g = DynamicGraph()
    real, pairs = g.input(["n", "samples", 1]), g.input(["n", "samples", 2])
    window = g.random([40])
    g.output(g.STFT(real, 16, window, onesided=1), g.STFT(pairs, 7, None, 9, onesided=0))
    compiled = ingot.compile(g.model(), **way)
    for n, samples in [(1, 40), (2, 301)]:
        feeds = g.feeds_at(n=n, samples=samples)
        want = [
            short_time(feeds[real], 16, window, onesided=1),
            short_time(feeds[pairs], 7, np.ones(9, np.float32), onesided=0),
        ]
        compare(compiled.run(feeds), want, tolerance=TOLERANCE)
    with pytest.raises(ingot.Error, match="at least 40"):
        compiled.run(g.feeds_at(n=1, samples=39))


def test_operands_that_a_run_gives(way):
    g = Graph()
    x, step, length = g.input([2, 50, 1]), g.input(np.array(1)), g.input(np.array(1))
    g.output(g.STFT(x, step, None, length, onesided=1))
    compiled, signal = ingot.compile(g.model(), **way), g.feeds[x]
    for hop, size in [(3, 10), (50, 49)]:
        got = compiled.run({x: signal, step: np.array(hop), length: np.array(size)})
        compare(got, [short_time(signal, hop, np.ones(size, "f4"), 1)], tolerance=TOLERANCE)
    with pytest.raises(ingot.Error, match="stft0"):
        compiled.run({x: signal, step: np.array(0), length: np.array(4)})


def test_mel_weight_matrix(way):
    g = Graph()
    g.output(g.MelWeightMatrix(80, 400, 16000, g.input(np.array(20, np.float32)), 7600.0))
    g.output(g.MelWeightMatrix(8, 16, 8192, 0.0, 4096.0, output_datatype=11))
    model = g.model()
    compare(ingot.compile(model, **way).run(g.feeds), ReferenceEvaluator(model).run(None, g.feeds))
