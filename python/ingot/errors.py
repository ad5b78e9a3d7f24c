"""What Ingot raises."""

import inspect
import warnings
from pathlib import Path


class Error(Exception):
    """The base of what a refused model, option or input raises, and a bug."""


class OptionError(Error, ValueError):
    """A keyword has a value that it cannot take."""


class CompileError(Error):
    """The compiler refused the model."""

    # The compiler's own words, which name its flags.
    printed = ""


class InternalError(Error):
    """The compiler has a bug. `reproducer` is the folder that shows it, if one was written."""

    def __init__(self, message: str, reproducer: Path | None = None) -> None:
        super().__init__(message)
        self.reproducer = reproducer


class LoadError(Error):
    """A file is not a library that this machine can run."""


class InputError(Error, ValueError):
    """The inputs of a run have the wrong names, types or shapes."""


class RunError(Error):
    """The model rejected its data, such as an index out of range, or its GPU failed."""


class CompileWarning(UserWarning):
    """The model compiled, but the compiler had something to say."""


class CacheWarning(UserWarning):
    """The compile cache could not be used, so the model was compiled without it."""


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
