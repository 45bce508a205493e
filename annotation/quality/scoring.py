"""How near an answer comes to gold, or to the same person's first answer."""

from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.adjudication import comparison
from annotation.models import Item
from annotation.schemes import Scheme, Value

# Something missed or added, or one of another class, is wrong. Its exact words, links and strength may differ.
GRAVE_WEIGHT = 80


class Score(NamedTuple):
    earned: int
    possible: int
    differences: list[str]  # the titles of their kinds, forgiven ones too


def score(scheme: Scheme, item: Item, given: Value | None, expected: Value) -> Score:
    """A point for the label with its marks, and one for each opinion on either side, or for rightly finding none."""
    found = comparison.compare(scheme, [given or {}, expected], item.text, pretokenised=item.pretokenised)
    kinds, differing = comparison.kinds_of(scheme), set(found.kinds)
    of_label = {comparison.LABEL, comparison.MARK}
    points = []
    if scheme.opinions:
        points = [all(kinds[name].weight < GRAVE_WEIGHT for name in row.kinds) for row in found.rows] or [True]
    if not scheme.opinions or ("label" in expected and "label" in (given or {})):
        points.append(not differing & of_label)
    else:
        differing -= of_label  # beside opinions, a label is optional
    if given is None:
        return Score(0, len(points), [])
    titles = {name: kind.title for name, kind in kinds.items()} | {comparison.ALONE: _("Something missed or added")}
    return Score(sum(points), len(points), [title for name, title in titles.items() if name in differing])
