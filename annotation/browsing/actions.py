"""What a lead can do to chosen items, by the name that the page and the API give it."""

from collections.abc import Callable, Sequence

from annotation.browsing import sending, veil
from annotation.models import Member
from annotation.planning import exclusion

ACTIONS: dict[str, Callable[[Member, Sequence[int], str], int]] = {
    "exclude": lambda lead, ids, reason: exclusion.exclude(lead=lead, item_ids=ids, reason=reason),
    "restore": lambda lead, ids, reason: exclusion.restore(lead=lead, item_ids=ids, reason=reason),
    "keep": lambda lead, ids, _reason: exclusion.dismiss_flags(lead=lead, item_ids=ids),
    "send": lambda lead, ids, _reason: sending.send(project=lead.project, item_ids=ids),
    "take-back": lambda lead, ids, _reason: sending.take_back(project=lead.project, item_ids=ids),
    "reveal": lambda lead, ids, _reason: veil.lift(lead=lead, item_ids=ids),
}


def perform(*, lead: Member, action: str, item_ids: Sequence[int], reason: str) -> int:
    """On how many of the items it had that effect."""
    return ACTIONS[action](lead, item_ids, reason)
