"""Models that compile only once a run gives the values or the shapes of their inputs."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from .errors import CompileError
from .model import Model
from .tensors import Array


class Specializer:
    """Compiles a model for each run, with no more of the run built in than the compiler asks for.

    Attributes:
        bound: The inputs whose values the compiler has asked for.
        fixes_shapes: Whether it has asked for shapes that the model leaves open.
        general: The artifact for every run, if it has asked for neither.
    """

    def __init__(
        self,
        compile: Callable[..., Model],
        options: Mapping[str, Any],
        names: Sequence[str],
        *,
        keep: int,
        bindable: Callable[[], Collection[str]] | None = None,
    ) -> None:
        """`compile` takes `options` as keywords, and `names` are the inputs of a run.

        `keep` is how many special artifacts stay loaded. `bindable` limits whose values are used.
        """
        self.bound: list[str] = []
        self.fixes_shapes = False
        self.general: Model | None = None
        self._compile, self._options, self._names = compile, options, names
        self._keep, self._bindable = keep, bindable
        self._recent: tuple[tuple[object, Model], ...] = ()
        try:
            self.general = compile(**options)
        except CompileError as refusal:
            self._learn_from(refusal, {}, {})

    @property
    def models(self) -> list[Model]:
        """Those that are loaded."""
        return ([self.general] if self.general else []) + [model for _, model in self._recent]

    def model_for(self, feeds: Mapping[str, Array], constants: Collection[str] = ()) -> Model:
        """The artifact for these inputs, of which `constants` are built in as well."""
        while True:
            bind = {name: feeds[name] for name in [*self.bound, *constants]}
            shapes = {name: feeds[name].shape for name in self._names if self.fixes_shapes}
            try:
                return self._variant(bind, shapes)
            except CompileError as refusal:
                self._learn_from(refusal, bind, shapes)

    def _variant(self, bind: dict[str, Array], shapes: dict[str, tuple[int, ...]]) -> Model:
        if self.general and not bind and not shapes:
            return self.general
        key = (shapes, {name: (x.dtype, x.shape, x.tobytes()) for name, x in bind.items()})
        model = next((model for known, model in self._recent if known == key), None)
        if model is None:
            options = dict(self._options)
            options["bind"] = {**(options.get("bind") or {}), **bind}
            options["shapes"] = {**shapes, **(options.get("shapes") or {})}
            model = self._compile(**options)
        # Replaced whole, so that threads need no lock.
        others = (each for each in self._recent if each[1] is not model)
        self._recent = ((key, model), *others)[: self._keep]
        return model

    def _learn_from(
        self, refusal: CompileError, bind: Collection[str], shapes: Collection[str]
    ) -> None:
        """Takes up the flags that a refusal asks for, or raises it if they cannot help."""
        text = refusal.printed
        asked = [name for name in self._names if f"--bind {name}=" in text and name not in bind]
        if asked and self._bindable:
            allowed = self._bindable()
            asked = [name for name in asked if name in allowed]
        if asked:
            self.bound = list(dict.fromkeys(self.bound + asked))
        elif self._names and not shapes and re.search("with --(dim|shape) ", text):
            self.fixes_shapes = True
        else:
            raise refusal
