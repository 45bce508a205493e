"""A group's speed, in items an hour."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from agreement.estimates import Estimate
from agreement.ratings import distinct
from agreement.resampling import bootstrap
from agreement.tables import Floats, Ints

HOUR = 3600
UNKNOWN = "no answer has a time, and no speed was entered"
ENTERED = "entered, not measured"


@dataclass(frozen=True)
class Timing:
    """An entry for each answer. The entered speed stands in for answers whose seconds are NaN."""

    document: Ints
    seconds: Floats
    entered: float | None = None

    @property
    def source(self) -> Literal["measured", "entered", "mixed"] | None:
        if not np.nansum(self.seconds) > 0:
            return "entered" if self.entered else None
        return "mixed" if self.entered and np.isnan(self.seconds).any() else "measured"

    @property
    def varies(self) -> bool:
        return self.source in ("measured", "mixed")

    @property
    def answers(self) -> int:
        """Those that the speed speaks for."""
        return len(self.seconds) if self.entered else int(np.isfinite(self.seconds).sum())

    def by_document(self, documents: Ints) -> Floats:
        """The answers and seconds in each of these documents, which are sorted."""
        if not self.varies:
            return np.zeros((len(documents), 2))
        seconds = np.nan_to_num(self.seconds, nan=HOUR / self.entered) if self.entered else self.seconds
        timed = np.isfinite(seconds)
        rows, size = np.searchsorted(documents, self.document[timed]), len(documents)
        return np.column_stack([np.bincount(rows, minlength=size), np.bincount(rows, seconds[timed], size)])

    def statistic(self, sums: Floats) -> Floats:
        if not self.varies:
            return np.full(len(sums), self.entered or np.nan, dtype=np.float64)
        return np.where(sums[:, 1] > 0, HOUR * sums[:, 0] / sums[:, 1], np.nan)

    def speed(self) -> Estimate:
        if self.varies:
            return bootstrap(self.by_document(distinct(self.document)), self.statistic).estimate(self.answers)
        return (
            Estimate(float(self.entered), self.answers, note=ENTERED) if self.entered else Estimate.undefined(UNKNOWN)
        )
