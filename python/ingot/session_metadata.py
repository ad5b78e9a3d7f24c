"""What a session says about its model, in ONNX Runtime's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .session_options import dimension_name
from .session_values import type_name
from .tensors import TensorInfo

# What ONNX Runtime gives for a model that has no version.
_NO_VERSION = 2**63 - 1
_IMAGE_RANK = 4


@dataclass
class NodeArg:
    """An input or an output. An open dimension is its name or None, and an unknown rank is []."""

    name: str
    type: str
    shape: list[int | str | None]

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def metadata(description: Mapping[str, Any]) -> ModelMetadata:
    texts = ("producer_name", "graph_name", "domain", "description", "graph_description")
    version = description["model_version"]
    return ModelMetadata(
        **{field: description[field] for field in texts},
        version=_NO_VERSION if version is None else version,
        custom_metadata_map=dict(description["metadata"]),
    )


def node_args(
    declared: Sequence[Mapping[str, Any]],
    compiled: Sequence[TensorInfo],
    description: Mapping[str, Any],
    dims: Mapping[str, int],
    is_channels_last: bool,
) -> list[NodeArg]:
    """The declarations, completed by what the compiler found out, if it has run."""
    infos = {info.name: info for info in compiled}
    # The compiler makes up names for other extents, which ONNX Runtime would not give.
    names = {dim for value in description["inputs"] for dim in value["shape"] or ()}

    def merge(dim: int | str | None, found: int | str | None) -> int | str | None:
        if isinstance(found, int):
            return found
        return dim if dim is not None else found if found in names else None

    def overridden(name: str, axis: int, dim: int | str | None) -> int | str | None:
        return dim if isinstance(dim, int) else dims.get(dimension_name(name, axis, dim), dim)

    arguments = []
    for value in declared:
        name, kind, shape = value["name"], value["type"], value["shape"] or []
        if info := infos.get(name):
            kind = type_name(info.dtype)
            # `io_layout` moves the axes of images, and then their declarations no longer fit.
            is_moved = is_channels_last and len(shape) == _IMAGE_RANK
            fits = len(shape) == len(info.shape) and not is_moved
            shape = list(map(merge, shape if fits else [None] * len(info.shape), info.shape))
        else:
            shape = [overridden(name, axis, dim) for axis, dim in enumerate(shape)]
        arguments.append(NodeArg(name, kind, shape))
    return arguments
