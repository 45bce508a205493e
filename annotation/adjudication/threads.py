"""An item's discussion, as at an annotators' meeting."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Max, Q, QuerySet

from annotation import access
from annotation.adjudication import showing, stored
from annotation.errors import InputError
from annotation.models import Comment, Gold, Item, Member
from annotation.schemes.values import MAX_NOTE_LENGTH


class ShownComment(NamedTuple):
    author: str  # an annotator of the item goes by their letter while answers are anonymous
    is_own: bool
    text: str
    at: datetime


@dataclass
class Thread:
    comments: list[ShownComment]
    answers: list[showing.ShownAnswer]
    own_name: str  # what the reader's own answer is called, if they have one
    gold: Gold | None


def discussed(member: Member) -> QuerySet[Item]:
    """The items with a discussion that the member may read, latest first."""
    commented = Comment.objects.filter(author__project=member.project_id).values("item_id")
    items = access.discussable_items(member).filter(pk__in=commented)
    return items.annotate(count=Count("comments"), last=Max("comments__created_at")).order_by("-last", "pk")


def would_mark(member: Member, item: Item) -> bool:
    """Whether reading the thread would end the independence of the member's answer, so that a page can ask first."""
    has_answered = access.own_answers(member).filter(item=item).exists() or member.trials.filter(item=item).exists()
    return has_answered and _reveals(member, item) and not member.exposures.filter(item=item).exists()


def read(*, member: Member, item: Item) -> Thread:
    """`item` comes from `access.discussable_items`. Seeing anything of others' is recorded."""
    settings, given = stored.settings_of(member.project), stored.answers_to([item.pk]).get(item.pk, [])
    comments = list(item.comments.select_related("author").order_by("pk"))
    shows_answers = _shows_answers(member, item)
    if shows_answers or any(comment.author_id != member.pk for comment in comments):
        showing.expose(member=member, item_ids=[item.pk])
    names = showing.named(settings, item.pk, given)
    return Thread(
        comments=[
            ShownComment(
                names.get(one.author_id, one.author.name), one.author_id == member.pk, one.text, one.created_at
            )
            for one in comments
        ],
        answers=showing.shown_answers(settings, {item.pk: given})[item.pk] if shows_answers else [],
        own_name=names.get(member.pk, ""),
        gold=Gold.objects.filter(item=item).first() if shows_answers else None,
    )


def add_comment(*, member: Member, item: Item, text: str) -> None:
    text = text.replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_NOTE_LENGTH or "\0" in text:
        raise InputError(f"A comment is text of 1 to {MAX_NOTE_LENGTH:,} characters.")
    last = item.comments.order_by("pk").last()
    if not last or (last.author_id, last.text) != (member.pk, text):  # else the form was sent twice
        item.comments.create(author=member, text=text)


def _shows_answers(member: Member, item: Item) -> bool:
    """Annotators see each other's answers only where a lead or an adjudicator has taken the item up."""
    staff = Q(author__is_lead=True) | Q(author__is_adjudicator=True)
    return member.is_lead or member.is_adjudicator or item.comments.filter(staff).exists()


def _reveals(member: Member, item: Item) -> bool:
    return _shows_answers(member, item) or item.comments.exclude(author=member).exists()
