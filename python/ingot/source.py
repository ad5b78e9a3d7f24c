"""A model as the compiler gets it: a file, or the bytes of one."""

from __future__ import annotations

import functools
import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from .cache import Cache
from .errors import CompileError
from .model import StrPath

if TYPE_CHECKING:
    from onnx import ModelProto

ModelLike: TypeAlias = "StrPath | bytes | ModelProto | Source"


class Source:
    """Either `path` or `data` is set. `data_folder` is where external data lies, if anywhere."""

    def __init__(self, model: StrPath | bytes | ModelProto, data_folder: str | None = None) -> None:
        self.path: str | None = None
        self.data = b""
        self.data_folder = data_folder
        if isinstance(model, str | os.PathLike):
            self.path = os.fsdecode(model)
            self.data_folder = os.path.dirname(self.path)
        elif isinstance(model, bytes | bytearray | memoryview):
            self.data = bytes(model)
        elif type(model).__name__ == "ModelProto":
            self.data = _serialize(model)
        else:
            raise TypeError(
                f"expected a path or an onnx.ModelProto, or its bytes, got {type(model).__name__}"
            )
        # The file's name gives the format, and the library's name.
        self.name = "model.onnx" if self.path is None else os.path.basename(self.path)

    @staticmethod
    def of(model: ModelLike) -> Source:
        return model if isinstance(model, Source) else Source(model)

    @property
    def is_onnx(self) -> bool:
        return not self.name.endswith(".mlir")

    def facts(self, cache: Cache) -> list[str]:
        return [self.name, self._digest if self.path is None else cache.digest(self.path)]

    def data_files(self, locations: list[str]) -> dict[str, Path]:
        """The files of external data, but for those that the compiler would not read."""
        if self.data_folder is None:
            return {}
        return {
            location: path
            for location in locations
            if not os.path.isabs(location) and ".." not in Path(location).parts
            if os.path.exists(path := Path(self.data_folder, location))
        }

    def file(self, folder: Path, locations: list[str]) -> str:
        """The model's path. Bytes are written into `folder`, beside links to their data."""
        if self.path is not None:
            return self.path
        (folder / self.name).write_bytes(self.data)
        for location, path in self.data_files(locations).items():
            (folder / location).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                (folder / location).symlink_to(path.absolute())
        return str(folder / self.name)

    @functools.cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def _serialize(model: ModelProto) -> bytes:
    from google.protobuf.message import EncodeError  # type: ignore[import-untyped]

    try:
        return bytes(model.SerializeToString())
    except (EncodeError, ValueError) as error:
        raise CompileError(
            f"cannot serialise the model ({error}); if it is above 2 GiB, write it with "
            "onnx.save(model, path, save_as_external_data=True) and pass the path"
        ) from error
