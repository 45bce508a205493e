"""A lead who also annotates sees others' answers only on purpose, and that is recorded."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation import access
from annotation.adjudication import showing
from annotation.errors import InputError
from annotation.models import Answer, Gold, Item, Member

BATCH = 2_000


class WouldSee(InputError):
    """A download holds others' answers to items that the lead may still be given."""

    def __init__(self, items: int) -> None:
        super().__init__(
            f"The file holds answers to items that you may still annotate ({items:,}). "
            "Once you have it, your answers to those are left out of the figures."
        )


def look(*, lead: Member, item_ids: Collection[int]) -> set[int]:
    """Those of the items that must stay hidden. The lead is taken to have seen the answers to the others."""
    unseen = set(_unseen(lead, item_ids).filter(pk__in=item_ids).values_list("pk", flat=True))
    free = list(access.discussable_items(lead).filter(pk__in=unseen).values_list("pk", flat=True))
    # Also for a lead who does not annotate now, as roles change.
    showing.expose(member=lead, item_ids=free)
    return unseen.difference(free)


def lift(*, lead: Member, item_ids: Collection[int]) -> int:
    ids = list(lead.project.items.filter(pk__in=item_ids).values_list("pk", flat=True))
    showing.expose(member=lead, item_ids=ids)
    return len(ids)


def download(*, lead: Member, gold: bool, annotator: str, knowingly: bool) -> None:
    """Record what an export shows a lead who annotates. Unless it is asked for knowingly, it may not spoil any item."""
    if not lead.is_annotator or annotator == lead.name:
        return
    items = _unseen(lead)
    if gold:
        items = items.filter(gold__isnull=False)
    elif annotator:
        items = items.filter(Exists(Answer.objects.filter(item=OuterRef("pk"), member__name=annotator)))
    coming = items.filter(~Exists(access.discussable_items(lead).filter(pk=OuterRef("pk"))))
    if not knowingly and (count := coming.count()):
        raise WouldSee(count)
    answered = items.filter(Exists(Answer.objects.filter(item=OuterRef("pk"), member=lead)))
    ids = sorted({*coming.values_list("pk", flat=True), *answered.values_list("pk", flat=True)})
    for start in range(0, len(ids), BATCH):
        showing.expose(member=lead, item_ids=ids[start : start + BATCH])


def seen_first(member: Member) -> int:
    """How many items the member may still be given, although they have seen others' answers to them."""
    if not (member.is_lead or member.is_adjudicator):
        return 0
    return member.exposures.filter(~Exists(access.discussable_items(member).filter(pk=OuterRef("item")))).count()


def _unseen(lead: Member, among: Collection[int] | None = None) -> QuerySet[Item]:
    """Items with an answer or gold that is not the lead's own, and that they have not been shown."""
    answers = Answer.objects.filter(item=OuterRef("pk")).exclude(member=lead)
    if among is not None:  # or PostgreSQL may read all answers for the sake of a few items
        answers = answers.filter(item__in=among)
    gold = Gold.objects.filter(pk=OuterRef("pk")).exclude(origin__in=Gold.AUTOMATIC)
    seen = lead.exposures.filter(item=OuterRef("pk"))
    return Item.objects.filter(Q(Exists(answers)) | Q(Exists(gold)), ~Exists(seen), project=lead.project_id)
