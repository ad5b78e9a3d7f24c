"""A compiled model, loaded into this process."""

import copy
import mmap
import operator
import os
import pickle
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    BinaryIO,
    NamedTuple,
    Self,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    overload,
)

from numpy.typing import ArrayLike

from . import _native, files, tensors
from .devices import DeviceArray
from .dlpack import DlpackArray
from .errors import Error, LoadError, OptionError
from .signature import Signature
from .tensors import Array, TensorInfo

if TYPE_CHECKING:
    from typing_extensions import Buffer

StrPath: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = Mapping[str, "ArrayLike | Buffer | DlpackArray | DeviceArray"]
Outputs: TypeAlias = Mapping[str, "Array | Buffer | DlpackArray | DeviceArray"]
_M = TypeVar("_M", bound="Model")

_MAX_THREADS = 1024
_SOURCE_SUFFIXES = (".onnx", ".onnxtxt", ".mlir")
_PICKLE_VERSION = 1


def check_pickle_version(kind: str, version: int, newest: int) -> None:
    if version > newest:
        raise LoadError(
            f"the {kind} was pickled by a newer Ingot: its format is {version}, but "
            f"this one reads up to {newest}; upgrade, or compile the model again"
        )


class KernelProfile(NamedTuple):
    name: str
    calls: int
    seconds: float


class Model:
    """What `compile` and `load` return. Threads may share one and run it at the same time.

    Attributes:
        inputs, outputs: In the graph's order.
        name: The prefix of the library's C functions.
        target: The target whose code runs on this machine.
        threads: How many threads a run uses.
        gpu: The name of the GPU that it runs on, or None.
        report: What the compiler made of the model; empty after `load`.
    """

    def __init__(self, path: StrPath, threads: int | None = None, device: int = 0) -> None:
        # As they were asked for, since another machine has another default.
        self._options = thread_count(threads), ordinal(device)
        native = _native.Model(os.fsencode(path), *self._options)
        self._native: _native.Model | None = native
        self.inputs: list[TensorInfo] = [tensors.describe(*t) for t in native.inputs]
        self.outputs: list[TensorInfo] = [tensors.describe(*t) for t in native.outputs]
        self.name: str = native.name
        self.target: str = native.target
        self.threads: int = native.threads
        self.gpu: str | None = native.gpu
        self.report: dict[str, Any] = {}
        self._signature = Signature(self.inputs, self.outputs)

    @overload
    def run(self, inputs: Inputs, *, outputs: None = None) -> list[Array]: ...
    @overload
    def run(self, inputs: Inputs, *, outputs: Outputs) -> list[Any]: ...
    def run(self, inputs: Inputs, *, outputs: Outputs | None = None) -> list[Any]:
        """Runs the model on an array for each input, and returns its outputs.

        Those that `outputs` names are written into the arrays there, and the rest are new NumPy
        arrays. Arrays pass without a copy through the buffer protocol, DLPack and, for a model on
        a GPU, `__cuda_array_interface__`.
        """
        return (self._native or self._opened()).run(self._signature, inputs, outputs)

    def save(self, path: StrPath) -> None:
        """Writes the library to `path`, and its C header beside it: both whole, or neither."""
        native, library = self._opened(), Path(path)
        header = library.with_suffix(".h")
        if header == library:
            raise OptionError(f"the header goes to {header}; end the library's name in .so")
        if library.suffix.lower() in _SOURCE_SUFFIXES:
            raise OptionError(f"{library} would replace a model; end the library's name in .so")
        # A write that has to fault its source in is cached in small pages, and so runs slower.
        flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
        with mmap.mmap(native.descriptor, 0, flags, mmap.PROT_READ) as code:
            text = native.header.encode()
            files.write(files.File(library, code, 0o777), files.File(header, text))

    def profile(self) -> list[KernelProfile]:
        """Each kernel's totals so far, if compiled with `include_keys=["profile"]`."""
        return [KernelProfile(name, n, time / 1e9) for name, n, time in self._opened().profile()]

    def close(self) -> None:
        """Frees the library, its memory and its threads, once the runs under way have ended."""
        self._native = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, infos)) for infos in (self.inputs, self.outputs))
        return f"<ingot.Model {self.name}({inputs}) -> ({outputs})>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        native = self._opened()
        library = mmap.mmap(native.descriptor, 0, access=mmap.ACCESS_READ)
        threads, device = self._options
        state = {
            "version": _PICKLE_VERSION,
            "library": pickle.PickleBuffer(library) if int(protocol) >= 5 else library[:],
            "threads": threads,
            "device": device,
            "report": self.report,
        }
        return _blank, (type(self),), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_pickle_version("model", state["version"], _PICKLE_VERSION)
        with _nameless_file() as file:
            file.write(state["library"])
            file.flush()
            self._load_open(file.fileno(), state["threads"], state["device"])
        self.report = state["report"]

    def __copy__(self) -> Self:
        """A model with its own arenas and profile, which shares the mapped weights."""
        native, twin = self._opened(), _blank(type(self))
        twin._load_open(native.descriptor, *self._options)
        twin.report = self.report
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = self.__copy__()
        twin.report = copy.deepcopy(self.report, memo)
        return twin

    def _load_open(self, descriptor: int, threads: int, device: int) -> None:
        path = f"/proc/self/fd/{descriptor}"
        try:
            Model.__init__(self, path, threads, device)
        except LoadError as error:
            raise LoadError(str(error).replace(path, "the model's library")) from None

    def _opened(self) -> _native.Model:
        if (native := self._native) is None:
            raise Error(f"model '{self.name}' is closed")
        return native


def load(path: StrPath, *, threads: int | None = None, device: int = 0) -> Model:
    """Loads a library that Ingot compiled. It is native code, so load only what you trust.

    `threads` counts the caller, and defaults to the CPUs that this process may use.
    `device` is the number of the GPU, for a model that runs on one.
    """
    return Model(path, threads, device)


def _blank(kind: type[_M]) -> _M:
    """Pickles refer to this by name."""
    return kind.__new__(kind)


def ordinal(device: int) -> int:
    """Checks the `device` keyword."""
    number = operator.index(device)
    if not 0 <= number < 2**31:
        raise OptionError(f"device must be the number of a GPU, from 0, but is {number}")
    return number


def thread_count(threads: int | None) -> int:
    """Checks the `threads` keyword. The runtime takes 0 for its default."""
    count = 0 if threads is None else operator.index(threads)
    if not 0 <= count <= _MAX_THREADS:
        raise OptionError(f"threads must be from 1 to {_MAX_THREADS}, or None, but is {count}")
    return count


def _nameless_file() -> BinaryIO:
    """It goes with its last user, however the process ends."""
    try:
        return open(os.memfd_create("ingot-model"), "wb")
    except (AttributeError, OSError):
        # Python may have been built for an old C library, or a sandbox may forbid the call.
        return tempfile.TemporaryFile()
