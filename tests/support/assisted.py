"""Made-up comments that a model learns at once, and projects whose gold they are."""

import random

from django.utils import timezone

from annotation.background import jobs
from annotation.models import Demand, Gold
from annotation.schemes.values import code_of
from annotation.training import suggesting
from tests.support import factories

WORDS = {"+1": ["superb", "lovely", "great"], "-1": ["awful", "boring", "dreadful"]}
THINGS = ["film", "plot", "cast", "music", "ending", "script", "camera"]


def label_of(text):
    return next(label for label, words in WORDS.items() if any(word in text for word in words))


def comments(count, seed=1):
    chance = random.Random(seed)
    words = [chance.choice(WORDS["+1" if number % 2 else "-1"]) for number in range(count)]
    return [f"The {chance.choice(THINGS)} was {word}, take {number}" for number, word in enumerate(words)]


def set_gold(items, values):
    now, scheme = timezone.now(), items[0].project.scheme
    Gold.objects.bulk_create(
        Gold(item=item, origin="import", value=value, label=code_of(scheme, value), updated_at=now)
        for item, value in zip(items, values, strict=True)
    )


def add_gold(project, count=40, seed=1):
    items = factories.add_texts(project, comments(count, seed))
    set_gold(items, [{"label": label_of(item.text)} for item in items])
    return items


def close(items):
    """As if others had answered them, so that the queue holds only texts without gold."""
    Demand.objects.filter(document__in={item.document_id for item in items}).update(taken=99)


def run_waiting(project, kind):
    """Here, in place of a worker. Returns the last job."""
    for job in project.jobs.filter(kind=kind, state="queued").order_by("pk"):
        assert jobs.run(job.pk)
    return project.jobs.filter(kind=kind).latest("pk")


def switch_on(project, *groups, uncertain_first=False, percent=20):
    ids = [group.pk for group in groups]
    suggesting.update_settings(
        project=project, groups=ids, uncertain_first=ids * uncertain_first, model="", unassisted_percent=percent
    )
    return refresh(project)


def refresh(project):
    project.refresh_from_db()
    suggesting.RESULT.refresh_if_stale(project, at_once=True)
    job = run_waiting(project, "suggest")
    assert job.state == "done", job.error
    return suggesting.RESULT.latest(project).content
