"""ONNX Runtime's options and providers, and the keywords of `compile` that they come to."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeAlias

from .errors import OptionError, warn
from .gpus import cuda_target
from .session_values import OrtValue
from .tensors import Array

Providers: TypeAlias = Sequence[str | tuple[str, Mapping[Any, Any]]]

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_WARNING, _FATAL = 2, 4
_default_severity = _WARNING


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True, kw_only=True, eq=False)
class SessionOptions:
    """ONNX Runtime's. Those from `inter_op_num_threads` on only tune it, and change nothing."""

    intra_op_num_threads: int = 0
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    log_severity_level: int = -1
    optimized_model_filepath: str = ""

    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    log_verbosity_level: int = 0
    logid: str = ""

    _by_name: dict[str, int] = field(default_factory=dict, init=False, repr=False)
    _by_denotation: dict[str, int] = field(default_factory=dict, init=False, repr=False)
    _config: dict[str, str] = field(default_factory=dict, init=False, repr=False)
    _initializers: dict[str, Array] = field(default_factory=dict, init=False, repr=False)

    def add_free_dimension_override_by_name(self, name: str, value: int, /) -> None:
        self._by_name[name] = value

    def add_free_dimension_override_by_denotation(self, denotation: str, value: int, /) -> None:
        self._by_denotation[denotation.lower()] = value

    def add_session_config_entry(self, key: str, value: str, /) -> None:
        self._config[key] = value

    def get_session_config_entry(self, key: str, /) -> str:
        return _config_entry(self._config, key)

    def add_initializer(self, name: str, value: OrtValue, /) -> None:
        """Replaces an initializer, which the model must also list as an input."""
        self._initializers[name] = value.numpy()

    def add_external_initializers(self, *arguments: object) -> NoReturn:
        raise OptionError("Ingot reads external data from its files; pass the model's path")

    add_external_initializers_from_files_in_memory = add_external_initializers

    def register_custom_ops_library(self, path: str, /) -> NoReturn:
        raise OptionError(
            f"Ingot cannot use the ONNX Runtime operators in {path}; write them as an Ingot "
            "plugin, and give InferenceSession plugins=[...]"
        )

    def _warn_of_losses(self) -> None:
        if path := self.optimized_model_filepath:
            warn(
                f"{path} is not written: Ingot makes a library and no optimised ONNX model; "
                "session.model.save(path) writes that",
                UserWarning,
            )
        if self._config.get("session.set_denormal_as_zero") == "1":
            warn("session.set_denormal_as_zero is not honoured", UserWarning)

    def _data_folder(self) -> str | None:
        return self._config.get("session.model_external_initializers_file_folder_path")

    def _shows_warnings(self) -> bool:
        level = self.log_severity_level
        return (_default_severity if level < 0 else level) <= _WARNING

    def _dims(self, inputs: list[dict[str, Any]]) -> dict[str, int]:
        """The overrides that these inputs have a dimension for. ONNX Runtime skips the rest."""
        dims = {}
        for value in inputs:
            for axis, dim in enumerate(value["shape"] or ()):
                denotation = value["denotations"][axis].lower() if "denotations" in value else None
                extent = self._by_name.get(dim, self._by_denotation.get(denotation or ""))
                if extent is not None and not isinstance(dim, int):
                    dims[dimension_name(value["name"], axis, dim)] = extent
        return dims


@dataclass(slots=True, kw_only=True, eq=False)
class RunOptions:
    """ONNX Runtime's. `terminate` refuses runs that have not begun, and the rest change nothing."""

    terminate: bool = False
    only_execute_path_to_fetches: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    _config: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def add_run_config_entry(self, key: str, value: str, /) -> None:
        self._config[key] = value

    def get_run_config_entry(self, key: str, /) -> str:
        return _config_entry(self._config, key)


def dimension_name(tensor: str, axis: int, declared: str | None) -> str:
    """What `dims` calls an input's open dimension."""
    return f"{tensor}_{axis}" if declared is None or declared in ("?", "-1") else declared


def get_available_providers() -> list[str]:
    return [CUDA, CPU] if cuda_target(0) else [CPU]


def get_all_providers() -> list[str]:
    return [CUDA, CPU]


def get_device() -> str:
    return "GPU" if cuda_target(0) else "CPU"


def set_default_logger_severity(severity: int, /) -> None:
    """From 3 (errors) on, sessions leave out the compiler's warnings."""
    global _default_severity
    if not 0 <= severity <= _FATAL:
        raise OptionError(f"the severity must be from 0 to {_FATAL}, but is {severity}")
    _default_severity = severity


def set_default_logger_verbosity(verbosity: int, /) -> None:
    """Changes nothing: Ingot has no verbose log."""


def disable_telemetry_events() -> None:
    """Changes nothing: Ingot sends none."""


def choose_device(
    providers: Providers | None, provider_options: Sequence[Mapping[Any, Any]] | None
) -> dict[str, Any]:
    """The keywords for the first of `providers` that this machine has. The CPU needs none."""
    for name, options in _pair(providers or (), provider_options):
        if name == CPU:
            break
        if name == CUDA:
            number = str(options.get("device_id", 0))
            if not number.isdecimal():
                raise OptionError(f"device_id must be the number of a GPU, but is '{number}'")
            if target := cuda_target(int(number)):
                return {"target": target, "device": int(number)}
        reason = "there is no such GPU of sm_75 or later" if name == CUDA else "Ingot lacks it"
        warn(f"the provider '{name}' is not available, and is skipped: {reason}", UserWarning)
    return {}


def _pair(
    providers: Providers, options: Sequence[Mapping[Any, Any]] | None
) -> list[tuple[str, Mapping[Any, Any]]]:
    if isinstance(providers, str):
        raise OptionError(f"providers must be a list, such as ['{providers}']")
    if options is not None and providers and len(options) != len(providers):
        raise OptionError("providers and provider_options must have the same length")
    pairs = []
    for index, provider in enumerate(providers):
        match provider:
            case str():
                pairs.append((provider, options[index] if options else {}))
            case (str() as name, Mapping() as settings) if not options:
                pairs.append((name, settings))
            case _:
                raise OptionError(
                    "a provider must be a name or, without provider_options, a name and a dict, "
                    f"but is {provider!r}"
                )
    return pairs


def _config_entry(config: dict[str, str], key: str) -> str:
    if key not in config:
        raise RuntimeError(f"there is no configuration entry '{key}'")
    return config[key]
