"""A Markdown table that prints each row as soon as it is known."""

import sys
from collections.abc import Callable
from pathlib import Path

from bench import Failure
from bench.models import Model


class Table:
    def __init__(self, *columns: str) -> None:
        # The first column holds names, and the others figures.
        self._widths = [26] + [max(len(column), 7) for column in columns[1:]]
        self.row(*columns)
        self.row("-" * self._widths[0], *("-" * (width - 1) + ":" for width in self._widths[1:]))

    def row(self, name: str, *figures: object) -> None:
        cells = [name.ljust(self._widths[0])]
        cells += [str(x).rjust(width) for x, width in zip(figures, self._widths[1:], strict=True)]
        print("|", " | ".join(cells), "|", flush=True)

    def failed(self, name: str, failure: Failure) -> None:
        print(f"error: {name}: {failure}", file=sys.stderr)
        self.row(name, "failed", *[""] * (len(self._widths) - 2))

    def fill(self, files: list[tuple[Model, Path]], add: Callable[[Model, Path], None]) -> bool:
        """Adds each file's rows, or one that says it failed. Returns whether none did."""
        passed = True
        for model, path in files:
            try:
                add(model, path)
            except Failure as failure:
                self.failed(model.label(path), failure)
                passed = False
        return passed
