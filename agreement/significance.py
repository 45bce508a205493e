"""Whether a difference is more than chance, judged from its resamples."""

import numpy as np
from scipy.special import stdtr

from agreement.resampling import Resampled
from agreement.terms import Terms

# With less than this on either side, nothing is tested.
FEWEST_TEXTS = 30
FEWEST_DOCUMENTS = 15
FEWEST_IN_MINORITY = 10
UNTESTED = 1.0


def standard_error(resampled: Resampled) -> float:
    draws = resampled.draws[np.isfinite(resampled.draws)]
    return float(draws.std()) if len(draws) > 1 else np.nan


def p_above_zero(difference: Resampled, documents: int, least_error: float = 0.0) -> float:
    """One-sided, from Student's t with the bootstrap's standard error.

    A few items can be alike by luck, and their resamples then vary too little. `least_error` is the error that
    the data as a whole gives a part of that size.
    """
    error = max(standard_error(difference), least_error)
    if documents < FEWEST_DOCUMENTS or not error > 0 or not np.isfinite(difference.point):
        return UNTESTED
    return float(stdtr(documents - 1, -float(difference.point) / error))


def p_alpha_differs(difference: Resampled, terms: Terms, texts: int, documents: int, *, paired: bool = False) -> float:
    """For the alpha of the rest, less that of a part of this size. `paired`: the rest may be about the same texts."""
    if not paired:
        texts, documents = min(texts, terms.n - texts), min(documents, terms.documents)
    items = terms.patterns.items * texts / terms.n
    if texts < FEWEST_TEXTS or items * terms.minority < FEWEST_IN_MINORITY:
        return UNTESTED
    inflation = terms.n / texts + (0 if paired else terms.n / (terms.n - texts))
    return p_above_zero(difference, documents, standard_error(terms.alpha) * np.sqrt(inflation))
