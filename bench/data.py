"""Random inputs, and the measure by which outputs are compared."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Feeds = dict[str, Array]

# The limit on relative_error in f32.
TOLERANCE = 1e-4


def images(seed: int, batch: int = 1) -> Feeds:
    """Noise at every scale from one pixel to the whole 224×224 image.

    White noise would not do: after some pooling, all such images look alike.
    """
    rng = np.random.default_rng(seed)
    size, cells = 224, (1, 2, 7, 28, 224)
    total = np.zeros((batch, 3, size, size))
    for count in cells:
        noise = rng.standard_normal((batch, 3, count, count))
        total += noise.repeat(size // count, axis=2).repeat(size // count, axis=3)
    return {"input": (total / math.sqrt(len(cells))).astype(np.float32)}


def relative_error(got: Sequence[Array], want: Sequence[Array]) -> float:
    """The largest ‖got − want‖ / ‖want‖ of any output; infinite for a NaN or a wrong shape."""
    if [x.shape for x in got] != [x.shape for x in want]:
        return math.inf
    errors = [
        float(np.linalg.norm(a.astype(np.float64) - b) / np.linalg.norm(b.astype(np.float64)))
        for a, b in zip(got, want, strict=True)
    ]
    return math.inf if any(map(math.isnan, errors)) else max(errors)
