"""Fills the demo's database."""

from django.db import transaction

from annotation.figures import reports
from annotation.models import Account, Project
from annotation.people import team
from annotation.planning.projects import create_project
from annotation.schemes import scheme_source
from annotation.transfer import importing
from samsvar.demo.reviews import review_records
from samsvar.demo.simulation import GROUPS, simulated_records

DESCRIPTION = (
    "The comments are invented and model-labelled. The six annotators and their times are simulated, so the figures "
    "say nothing about real people. You are the seventh: label some comments, and see how far you agree with them. "
    "A simulated stand-in has taken your place on a few, so that you can adjudicate those."
)
REVIEWS_DESCRIPTION = (
    "The reviews are invented and model-labelled. Two simulated annotators have marked the opinions in three of them, "
    "and partly disagree. The other two reviews are left for you."
)


@transaction.atomic
def seed_once() -> Account:
    """The visitor's account. Where it exists, so does the rest, with whatever the visitor has changed."""
    if visitor := Account.objects.order_by("pk").first():
        return visitor
    visitor = Account.objects.create_superuser("visitor")  # without a password: only a link signs it in
    _add_comment_study(visitor)
    _add_review_study(visitor)
    return visitor


def _add_comment_study(visitor: Account) -> None:
    overlap = sum(len(group.members) for group in GROUPS) + 1
    project = _add_project(visitor, "Film comments (simulated)", "senticomments", DESCRIPTION, overlap)
    for simulated in GROUPS:
        group = team.create_group(project=project, name=simulated.name, full_guidelines=simulated.has_guidelines)
        if not simulated.has_guidelines:
            team.set_baseline(project=project, group=group)
    importing.import_records(
        project=project,
        records=simulated_records(project.scheme),
        name="Invented comments, simulated answers",
        grouping=importing.Grouping({group.name: list(group.members) for group in GROUPS}),
    )
    reports.refresh_if_stale(project)


def _add_review_study(visitor: Account) -> None:
    project = _add_project(visitor, "Opinions in reviews (simulated)", "norec-fine", REVIEWS_DESCRIPTION, overlap=2)
    importing.import_records(
        project=project, records=review_records(project.scheme), name="Invented reviews, simulated answers"
    )
    reports.refresh_if_stale(project)


def _add_project(visitor: Account, name: str, preset: str, description: str, overlap: int) -> Project:
    source = scheme_source(preset)
    project = create_project(name=name, scheme_source=source, lead=visitor, language="en", description=description)
    project.overlap = overlap
    project.save(update_fields=["overlap"])
    team.update_member(member=project.members.get(account=visitor), is_annotator=True, is_adjudicator=True)
    return project
