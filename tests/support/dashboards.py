"""Simulated answers for the dashboard's tests."""

from django.utils import timezone

from annotation.background import jobs
from annotation.figures import freshness
from annotation.models import Answer
from frontend.dashboard.stored import take_snapshot


def give_answers(member, items, labels, **fields):
    """One answer for each label, written directly. A dot is no answer."""
    fields = {"state": "submitted", "updated_at": timezone.now()} | fields
    Answer.objects.bulk_create(
        Answer(item=item, member=member, label=label, value={"label": label}, **fields)
        for item, label in zip(items, labels.split(), strict=False)
        if label != "."
    )
    freshness.mark_changed(member.project)


def compute(project):
    """Does what a worker would, without its rest between jobs."""
    project.jobs.all().delete()
    take_snapshot(project)
    for job in project.jobs.all():
        jobs.run(job.pk)
    assert set(project.jobs.values_list("state", flat=True)) <= {"done"}
