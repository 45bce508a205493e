"""How training tells its caller how far it is, and how the caller stops it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """`report` gets the share done, 0 to 1, and what is going on. It is called often, and cancels by raising."""

    report: Callable[[float, str], object] | None = None
    start: float = 0.0
    end: float = 1.0

    def __call__(self, share: float, doing: str) -> None:
        if self.report:
            self.report(self._overall(share), doing)

    def part(self, start: float, end: float) -> Progress:
        """For a stage that takes this stretch of the work, and counts from 0 to 1 itself."""
        return Progress(self.report, self._overall(start), self._overall(end))

    def over[Step](self, steps: Sequence[Step], doing: str) -> Iterator[Step]:
        for done, step in enumerate(steps):
            self(done / len(steps), doing)
            yield step

    def _overall(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


SILENT = Progress()
