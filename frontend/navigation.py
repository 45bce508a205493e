"""A project's navigation: its sections in the order of a study, and the pages of each."""

from functools import lru_cache
from typing import NamedTuple

from django.urls import reverse
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from annotation.access import Role
from annotation.models import Member


class Page(NamedTuple):
    name: str  # of its address
    title: Promise | str
    role: Role = Role.LEAD
    address: str = ""


class Section(NamedTuple):
    title: Promise | str
    pages: list[Page]


class Place(NamedTuple):
    sections: list[Section]
    section: Section | None = None
    page: Page | None = None

    @property
    def is_desk(self) -> bool:
        """A desk gives the room of the tabs to the text."""
        return bool(self.page and self.page.name in (ANNOTATE.name, QUEUE.name))


ANNOTATE = Page("annotate", _("Annotate"), Role.ANNOTATOR)
MY_ANSWERS = Page("my-answers", _("My answers"), Role.ANNOTATOR)
QUEUE = Page("adjudicate", _("Queue"), Role.ADJUDICATOR)
DISCUSSIONS = Page("discussions", _("Discussions"), Role.MEMBER)
GUIDELINES = Page("guidelines", _("Guidelines"), Role.MEMBER)

OF_A_LEAD = [
    Section(
        _("Set up"),
        [Page("settings", _("Settings")), Page("scheme", _("Scheme")), GUIDELINES, Page("audit", _("Audit log"))],
    ),
    Section(_("Data"), [Page("data", _("Import and export")), Page("items", _("Items")), Page("corpus", _("Corpus"))]),
    Section(
        _("Team"),
        [Page("team", _("People and groups")), Page("quality", _("Quality")), Page("experiments", _("Experiments"))],
    ),
    Section(ANNOTATE.title, [ANNOTATE, MY_ANSWERS]),
    Section(_("Dashboard"), [Page("dashboard", _("Dashboard"))]),
    Section(
        _("Adjudicate"),
        [
            QUEUE,
            Page("gold", _("Gold")),
            Page("gold-settle", _("Settle in bulk")),
            Page("gold-examples", _("Examples")),
            Page("gold-settings", _("Rules")),
            DISCUSSIONS,
        ],
    ),
    Section(
        _("Models"),
        [
            Page("models", _("Evaluations")),
            Page("models-predictions", _("Predictions")),
            Page("models-suggestions", _("Suggestions")),
        ],
    ),
    Section(_("Publish"), [Page("dashboard-publish", _("Publish"))]),
]
OF_AN_ADJUDICATOR = [
    Section(ANNOTATE.title, [ANNOTATE]),
    Section(MY_ANSWERS.title, [MY_ANSWERS]),
    Section(_("Adjudicate"), [QUEUE, DISCUSSIONS]),
    Section(GUIDELINES.title, [GUIDELINES]),
]
OF_AN_ANNOTATOR = [
    Section(ANNOTATE.title, [ANNOTATE]),
    Section(MY_ANSWERS.title, [MY_ANSWERS, DISCUSSIONS._replace(role=Role.ANNOTATOR)]),
    Section(GUIDELINES.title, [GUIDELINES]),
]


def place_of(member: Member, path: str) -> Place:
    """A path belongs to the page whose address begins it, and of those to the longest."""
    roles = frozenset(role for role in Role if role == Role.MEMBER or getattr(member, f"is_{role}"))
    sections = _sections(member.project.slug, roles)
    above = [(section, page) for section in sections for page in section.pages if path.startswith(page.address)]
    return Place(sections, *max(above, key=lambda found: len(found[1].address), default=()))


@lru_cache(maxsize=256)
def _sections(slug: str, roles: frozenset[Role]) -> list[Section]:
    plan = OF_A_LEAD if Role.LEAD in roles else OF_AN_ADJUDICATOR if Role.ADJUDICATOR in roles else OF_AN_ANNOTATOR
    return [
        Section(title, [page._replace(address=reverse(page.name, args=[slug])) for page in allowed])
        for title, pages in plan
        if (allowed := [page for page in pages if page.role in roles])
    ]
