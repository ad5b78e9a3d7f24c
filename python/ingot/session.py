"""ONNX Runtime's InferenceSession, over a model that is compiled once and then cached.

>>> import ingot as ort
>>> session = ort.InferenceSession("m.onnx")
>>> (logits,) = session.run(None, {"image": image})
"""

from __future__ import annotations

import copy
import os
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .compiler import compile, describe, hiding_warnings
from .errors import CompileError, CompileWarning, InputError, OptionError, RunError, warn
from .model import Model, StrPath, check_pickle_version
from .session_metadata import ModelMetadata, NodeArg, metadata, node_args
from .session_options import CPU, CUDA, Providers, RunOptions, SessionOptions, choose_device
from .session_profile import profile_path, write_profile
from .session_values import IOBinding, OrtValue, dtype_named
from .source import Source
from .specialize import Specializer
from .tensors import Array, TensorInfo

if TYPE_CHECKING:
    from onnx import ModelProto

# They tune ONNX Runtime itself.
_IGNORED_KEYWORDS = ("disabled_optimizers", "enable_fallback", "read_config_from_model")
# Before it, a model had to list every initializer as an input.
_FIRST_IR_WITH_DEFAULTS = 4
_VARIANTS_KEPT = 16
# A pickle holds the session's attributes, so a change to those is a new version.
_PICKLE_VERSION = 1


class InferenceSession:
    """Takes what ONNX Runtime's does, and the keywords of `ingot.compile`, with the cache on.

    Threads may share a session, and it pickles with its compiled code.
    """

    def __init__(
        self,
        path_or_bytes: StrPath | bytes | ModelProto,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(sess_options, SessionOptions | None):
            kind = type(sess_options)
            raise TypeError(
                f"sess_options must be an ingot.SessionOptions, but is a {kind.__module__}."
                f"{kind.__name__}"
            )
        self._options = copy.deepcopy(sess_options) or SessionOptions()
        self._keywords: dict[str, Any] = {"cache": True} | {
            key: value for key, value in kwargs.items() if key not in _IGNORED_KEYWORDS
        }
        # A run may compile again, and from another working directory.
        if isinstance(path_or_bytes, str | os.PathLike):
            path_or_bytes = _absolute(path_or_bytes)
        files = _anchor_paths(self._keywords)
        data_folder = self._options._data_folder()
        source = Source(path_or_bytes, None if data_folder is None else _absolute(data_folder))
        plugins, cache = self._keywords.get("plugins", ()), self._keywords["cache"]
        self._description = describe(source, plugins, cache)
        is_quiet = not self._options._shows_warnings()
        files += source.data_files(self._description["external_data"]).values()
        self._compile = _Compiler(source, files, is_quiet)
        self._options._warn_of_losses()

        bound = self._keywords.get("bind") or {}
        self._inputs = [x for x in self._description["inputs"] if x["name"] not in bound]
        has_defaults = self._description["ir_version"] >= _FIRST_IR_WITH_DEFAULTS
        self._defaults = self._description["initialized_inputs"] if has_defaults else []
        self._dims = self._options._dims(self._inputs) | dict(self._keywords.get("dims") or {})
        self._positions = {y["name"]: i for i, y in enumerate(self._description["outputs"])}
        self._owes_warning = not is_quiet
        self._profile: tuple[str, weakref.finalize[..., InferenceSession]] | None = None
        self.set_providers(providers, provider_options)

    @property
    def model(self) -> Model | None:
        """The compiled model, or None if each run's inputs decide what is compiled."""
        return self._model

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """Returns the outputs that are named, or all of them for None or []."""
        if run_options is not None:
            _check(run_options)
        results = None
        if (model := self._model) is not None:
            try:  # noqa: SIM105 (`suppress` would take as long as a small model)
                results = model.run(input_feed)
            except InputError:
                # The general way converts lists and takes overrides, or else refuses.
                pass
        if results is None:
            model, feeds = self._prepare(input_feed)
            results = model.run(feeds)
        return self._select(output_names, results) if output_names else results

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return list(map(OrtValue, self.run(output_names, input_dict_ort_values, run_options)))

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Runs on a new thread, which calls `callback(outputs, user_data, error)`."""
        feeds = dict(input_feed)

        def work() -> None:
            try:
                results, problem = self.run(output_names, feeds, run_options), ""
            except Exception as error:
                results, problem = [], str(error)
            callback(results, user_data, problem)

        threading.Thread(target=work).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if run_options is not None:
            _check(run_options)
        if not iobinding._outputs:
            raise InputError("no output is bound; call bind_output")
        model, feeds = self._prepare(iobinding._inputs)
        places = {name: place for name, place in iobinding._outputs.items() if place is not None}
        iobinding._results = self._select([*iobinding._outputs], model.run(feeds, outputs=places))

    def get_inputs(self) -> list[NodeArg]:
        return self._node_args(self._inputs, self._model.inputs if self._model else [])

    def get_outputs(self) -> list[NodeArg]:
        compiled = self._model.outputs if self._model else []
        return self._node_args(self._description["outputs"], compiled)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._node_args(self._defaults, [])

    def get_modelmeta(self) -> ModelMetadata:
        return metadata(self._description)

    def get_session_options(self) -> SessionOptions:
        return copy.deepcopy(self._options)

    def get_providers(self) -> list[str]:
        return list(self.get_provider_options())

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return ({} if self._gpu is None else {CUDA: {"device_id": str(self._gpu)}}) | {CPU: {}}

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        """Compiles for the first of `providers` that this machine has, or else for the CPU."""
        keywords = choose_device(providers, provider_options) | self._compile_keywords()
        names = [x["name"] for x in self._inputs]
        specializer = Specializer(self._compile, keywords, names, keep=_VARIANTS_KEPT)
        self.end_profiling()
        self._specializer, self._model = specializer, specializer.general
        self._gpu = keywords.get("device", 0) if "cuda:" in str(keywords.get("target")) else None
        if self._options.enable_profiling:
            path = profile_path(self._options.profile_file_prefix)
            write = weakref.finalize(self, write_profile, os.path.abspath(path), specializer)
            self._profile = path, write

    def end_profiling(self) -> str:
        """Writes the profile and returns its path, or "" if there is none."""
        if self._profile is None:
            return ""
        (path, write), self._profile = self._profile, None
        write()
        return path

    def disable_fallback(self) -> None:
        """Changes nothing: a run that fails is never tried on another device."""

    enable_fallback = disable_fallback

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, "attributes": vars(self) | {"_profile": None}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_pickle_version("session", state["version"], _PICKLE_VERSION)
        vars(self).update(state["attributes"])

    def _compile_keywords(self) -> dict[str, Any]:
        keywords: dict[str, Any] = self._keywords | {"dims": self._dims}
        keywords.setdefault("threads", max(self._options.intra_op_num_threads, 0))
        replaced = self._options._initializers
        listed = {x["name"] for x in self._description["initialized_inputs"]}
        if hidden := sorted(replaced.keys() - listed):
            raise OptionError(
                f"add_initializer: '{hidden[0]}' is not an initializer that the model lists as an "
                "input, so it cannot be replaced"
            )
        keywords["bind"] = {**replaced, **(keywords.get("bind") or {})}
        if self._options.enable_profiling:
            keys = keywords.get("include_keys", ())
            keywords["include_keys"] = [*([keys] if isinstance(keys, str) else keys), "profile"]
        return keywords

    def _node_args(self, declared: list[dict[str, Any]], found: list[TensorInfo]) -> list[NodeArg]:
        is_channels_last = self._keywords.get("io_layout") == "nhwc"
        return node_args(declared, found, self._description, self._dims, is_channels_last)

    def _select(self, names: Sequence[str], results: list[Any]) -> list[Any]:
        if isinstance(names, str):
            raise TypeError(f"output_names must be a list, such as ['{names}'], or None")
        positions, chosen = self._positions, []
        for name in names:
            if name not in positions:
                raise InputError(f"there is no output {name!r}; the model gives {[*positions]}")
            chosen.append(results[positions[name]])
        return chosen

    def _prepare(self, given: Mapping[str, Any]) -> tuple[Model, Mapping[str, Any]]:
        """The model for these inputs, and the arrays that it takes."""
        if not isinstance(given, Mapping):
            raise InputError(f"expected a dict of arrays by name, got {type(given).__name__}")
        types = {x["name"]: x["type"] for x in (*self._inputs, *self._defaults)}
        required = [x["name"] for x in self._inputs]
        # None leaves an input at its initializer.
        feeds = {
            name: _convert(name, value, types.get(name))
            for name, value in given.items()
            if value is not None or name in required
        }
        overrides = [x["name"] for x in self._defaults if x["name"] in feeds]
        if self._model and not overrides:
            return self._model, feeds

        problems = [f"there is no input {name!r}" for name in feeds if name not in types]
        problems += [f"input {name!r} is missing" for name in required if name not in feeds]
        if problems:
            expected = "".join(f"\n  {x.name!r}: {x.type} {x.shape}" for x in self.get_inputs())
            raise InputError(f"{'; '.join(problems)}; the model takes{expected or ' no inputs'}")
        model = self._specialize({name: np.asarray(x) for name, x in feeds.items()}, overrides)
        return model, {info.name: feeds[info.name] for info in model.inputs}

    def _specialize(self, feeds: dict[str, Array], overrides: list[str]) -> Model:
        try:
            model = self._specializer.model_for(feeds, overrides)
        except CompileError as refusal:
            _, flag, problem = str(refusal).partition(" gives input ")
            if flag:
                raise InputError(f"the run gives input {problem}") from None
            raise
        if self._owes_warning:
            self._owes_warning = False
            built_in = [f"value of {name!r}" for name in self._specializer.bound + overrides]
            built_in += ["shape of the inputs"] * self._specializer.fixes_shapes
            warn(f"the model is compiled for each new {' and '.join(built_in)}", CompileWarning)
        return model


class _Compiler:
    """Compiles one model, at any time in a session's life, and refuses if its files changed."""

    def __init__(self, source: Source, files: list[StrPath], is_quiet: bool) -> None:
        self._source, self._is_quiet = source, is_quiet
        self._stamps = {path: _stamp(path) for path in [source.path, *files] if path}

    def __call__(self, **keywords: Any) -> Model:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise CompileError(
                    f"the model must be compiled again, but {path} has changed or gone since the "
                    "session began; make a new session"
                )
        with hiding_warnings(self._is_quiet):
            return compile(self._source, **keywords)


def _absolute(path: StrPath) -> str:
    return str(Path(os.fsdecode(path)).absolute())


def _anchor_paths(keywords: dict[str, Any]) -> list[StrPath]:
    """Makes the paths in `keywords` absolute, and returns those of the files to be read."""
    files: list[StrPath] = []

    def anchored(value: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            return value
        files.append(_absolute(value))
        return files[-1]

    if isinstance(cache := keywords["cache"], str | os.PathLike) and cache:
        keywords["cache"] = _absolute(cache)
    if schedules := keywords.get("schedules"):
        keywords["schedules"] = anchored(schedules)
    if plugins := keywords.get("plugins"):
        is_one = isinstance(plugins, str | os.PathLike)
        keywords["plugins"] = list(map(anchored, [plugins] if is_one else plugins))
    if bind := keywords.get("bind"):
        keywords["bind"] = {name: anchored(value) for name, value in bind.items()}
    return files


def _stamp(path: StrPath) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _check(run_options: RunOptions) -> None:
    if run_options.terminate:
        raise RunError("the run was not started, because RunOptions.terminate is set")


def _convert(name: str, value: Any, declared: str | None) -> Any:
    """Gives a list the input's type, as ONNX Runtime does. An array keeps its own."""
    if isinstance(value, OrtValue):
        return value.numpy()
    if not isinstance(value, list | tuple) or declared is None:
        return value
    try:
        return np.array(value, dtype_named(declared))
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"input {name!r} does not convert to {declared}: {error}") from error
