"""Keeps models whose weights are constants in step with PyTorch's parameters and buffers.

Dynamo passes weights as arguments, and gives one graph to every module of the same structure.
So a graph has a model for each set of tensors, which lasts until one of them changes or dies.
"""

import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import torch

from .model import Model
from .torch_export import view_of

# A weight becomes an ordinary input once it has ended this many models that had run only briefly.
_MAX_CHANGES = 3
_BRIEF_RUNS = 32
# More sets of weights than this share one model that takes them as inputs.
_MAX_MODELS = 64
_SAMPLES = 8


class _Snapshot:
    """Tells whether a tensor still has the values that it had."""

    def __init__(self, tensor: torch.Tensor, on_death: Callable[[], None]) -> None:
        this = weakref.ref(self)

        def release(_: Any) -> None:
            if snapshot := this():
                snapshot._watched = np.empty(0)
                on_death()

        self._tensor = weakref.ref(tensor, release)
        self._stamp = tensor._version, tensor.data_ptr(), tensor.stride()
        # A write through `.data` leaves the version alone, so some values are watched too. The
        # view also keeps another tensor from getting this address.
        array = view_of(tensor)
        if array.flags.c_contiguous:
            array = array.reshape(-1)
            self._watched = array[:: array.size // _SAMPLES | 1]
        else:
            self._watched = array[tuple(np.s_[:: max(n // 2, 1)] for n in array.shape)]
        self._values = self._watched.tobytes()

    def holds(self) -> bool:
        tensor = self._tensor()
        return (
            tensor is not None
            and self._stamp == (tensor._version, tensor.data_ptr(), tensor.stride())
            and self._values == self._watched.tobytes()
        )


class _Frozen:
    """A model, and the weights that it was compiled for."""

    def __init__(self, weights: Mapping[str, torch.Tensor]) -> None:
        self.model: Model | None = None
        self.runs = 0
        this = weakref.ref(self)

        def release() -> None:
            if frozen := this():
                frozen.model = None

        self._snapshots = {name: _Snapshot(tensor, release) for name, tensor in weights.items()}

    def changed(self) -> set[str]:
        return {name for name, seen in self._snapshots.items() if not seen.holds()}


class FrozenModels:
    def __init__(
        self, compile: Callable[[Mapping[str, torch.Tensor]], Model], weights: Iterable[str]
    ) -> None:
        self._compile = compile
        self._weights = list(weights)
        self._models: dict[tuple[int, ...], _Frozen] = {}
        self._changes: Counter[str] = Counter()
        self._lock = threading.Lock()

    def get(self, inputs: Mapping[str, Any]) -> Model:
        """A model for the weights among `inputs`. Its own inputs are the others."""
        with self._lock:
            frozen = self._models.get(self._key(inputs))
            model = frozen.model if frozen and not frozen.changed() else None
            if frozen is None or model is None:
                self._forget_stale(inputs)
                weights = {name: inputs[name] for name in self._weights}
                frozen = _Frozen(weights)
                model = frozen.model = self._compile(weights)
                self._models[self._key(inputs)] = frozen
            frozen.runs += 1
            return model

    def _key(self, inputs: Mapping[str, Any]) -> tuple[int, ...]:
        return tuple([id(inputs[name]) for name in self._weights])

    def _forget_stale(self, inputs: Mapping[str, Any]) -> None:
        restless: set[str] = set()
        for key, frozen in list(self._models.items()):
            if changed := frozen.changed():
                del self._models[key]
                if frozen.runs < _BRIEF_RUNS:
                    restless |= changed
        self._changes.update(restless)
        # A tensor made under inference_mode has no version to watch.
        steady = [
            name
            for name in self._weights
            if self._changes[name] < _MAX_CHANGES
            and len(self._models) < _MAX_MODELS
            and not inputs[name].is_inference()
        ]
        if steady != self._weights:
            self._weights = steady
            self._models.clear()
