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
# The same for each --precision.
TOLERANCES = {"f32": TOLERANCE, "tf32": 1e-2, "f16": 1e-2, "bf16": 5e-2}


def images(seed: int, batch: int = 1, height: int = 224, width: int = 224) -> Feeds:
    """Noise at every scale from one pixel to the whole image.

    White noise would not do: after some pooling, all such images look alike.
    """
    rng = np.random.default_rng(seed)
    size = max(height, width)
    cells = (1, 2, 7, 28, size)
    total = np.zeros((batch, 3, height, width))
    for count in cells:
        noise = rng.standard_normal((batch, 3, count, count))
        rows, columns = np.arange(height) * count // height, np.arange(width) * count // width
        total += noise[:, :, rows[:, None], columns]
    return {"input": (total / math.sqrt(len(cells))).astype(np.float32)}


def tokens(seed: int, batch: int = 1, length: int = 128) -> Feeds:
    """Random words, and a mask that makes padding of the first row's last eighth.

    Each later row has more padding.
    """
    words = np.random.default_rng(seed).integers(1000, 30000, (batch, length))
    padding = length * np.arange(1, batch + 1) // (batch + 7)
    mask = np.arange(length) < length - padding[:, None]
    return {"input_ids": words, "attention_mask": mask.astype(np.int64)}


def typed_tokens(seed: int, batch: int = 1, length: int = 128) -> Feeds:
    """BERT's inputs: `tokens`, and which of two sentences each is in."""
    second = np.arange(length) >= length // 2
    return tokens(seed, batch, length) | {
        "token_type_ids": np.tile(second, (batch, 1)).astype(np.int64)
    }


# GPT-2's key/value cache, without the "past_" of an input or the "present_" of an output.
CACHE = [f"{kind}_{layer}" for layer in range(12) for kind in ("key", "value")]


def cached_tokens(seed: int, batch: int = 1, length: int = 5, past: int = 27) -> Feeds:
    """GPT-2's inputs: new tokens, a mask over the past and new ones, and a random cache."""
    rng = np.random.default_rng(seed)
    feeds = tokens(seed, batch, past + length)
    feeds["input_ids"] = feeds["input_ids"][:, past:].copy()
    for name in CACHE:
        feeds[f"past_{name}"] = rng.standard_normal((batch, 12, past, 64), np.float32)
    return feeds


def spectrograms(seed: int, batch: int = 1) -> Feeds:
    """Whisper's thirty seconds of sound: 80 bands by 3,000 frames."""
    return {"input_features": images(seed, batch, 80, 3000)["input"][:, 0] / 2}


def transcripts(seed: int, batch: int = 1, length: int = 32) -> Feeds:
    """For Whisper's decoder: the tokens so far, and what its encoder made of the sound."""
    sound = np.random.default_rng(seed).standard_normal((batch, 1500, 384), np.float32)
    return {"input_ids": tokens(seed, batch, length)["input_ids"], "encoder_hidden_states": sound}


def series(seed: int, batch: int = 1, steps: int = 100) -> Feeds:
    """256 features for each step."""
    return {"input": np.random.default_rng(seed).standard_normal((steps, batch, 256), np.float32)}


def relative_error(got: Sequence[Array], want: Sequence[Array]) -> float:
    """The largest ‖got − want‖ / ‖want‖ of any output; infinite for a NaN or a wrong shape."""
    if [x.shape for x in got] != [x.shape for x in want]:
        return math.inf
    errors = [
        float(np.linalg.norm(a.astype(np.float64) - b) / np.linalg.norm(b.astype(np.float64)))
        for a, b in zip(got, want, strict=True)
    ]
    return math.inf if any(map(math.isnan, errors)) else max(errors)
