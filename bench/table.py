"""A Markdown table that prints each row as soon as it is known."""

import sys

from bench import Failure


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
