"""What every measure gives: a value with its interval, or the reason why there is none."""

from dataclasses import dataclass
from typing import Literal

NO_SHARED_ITEMS = "no shared items"
ONE_CATEGORY = "only one category used"

NO_DISAGREEMENT = "no disagreement seen"
ONE_DOCUMENT = "only one document, so there is nothing to resample"
NO_VARIATION = "the resamples do not vary"

RELIABLE = 0.8
TENTATIVE = 0.667
# Rounding error must not decide a rating or a verdict.
TOLERANCE = 1e-9

Verdict = Literal["pays-off", "better-at-no-cost", "does-not-pay-off", "faster-no-better"]


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float | None
    n: int
    low: float | None = None
    high: float | None = None
    reason: str | None = None  # why there is no value
    note: str | None = None  # why a value has no interval

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> Estimate:
        return cls(None, n, reason=reason)


def rating(alpha: float) -> str:
    alpha += TOLERANCE
    return "reliable" if alpha >= RELIABLE else "tentative" if alpha >= TENTATIVE else "unacceptable"
