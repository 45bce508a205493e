"""What a run has found, in full and as a summary."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import click

SLOWEST = 5


class Results:
    def __init__(self) -> None:
        self.figures: dict[str, dict[str, float]] = defaultdict(dict)  # by section, whose name ends in its unit
        self.not_covered: dict[str, list[str]] = defaultdict(list)
        self.failed: dict[str, str] = {}

    def add(self, section: str, name: str, value: float) -> None:
        self.figures[section][name] = round(value, 2)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """One fault must not cost a long run its other figures."""
        try:
            yield
        except RuntimeError as error:
            self.failed[name] = str(error).strip()[-300:]
            click.echo(f"{name} failed: {self.failed[name]}", err=True)

    def summary(self) -> Iterator[str]:
        for section, figures in self.figures.items():
            rows = list(figures.items())
            if section.endswith("_ms"):
                rows = sorted(rows, key=lambda row: -row[1])[:SLOWEST]
                rows.insert(0, (f"median of {len(figures)}", median(figures.values())))
            yield section
            yield from (f"{value:>12.2f}  {name}" for name, value in rows)
        yield from (f"Not covered, {part}: {', '.join(names)}" for part, names in self.not_covered.items() if names)
        yield from (f"Failed, {name}: {cause}" for name, cause in self.failed.items())
