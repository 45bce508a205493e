"""Tells whether a stored report still describes a project's data."""

from django.db.models import F, Sum

from annotation.models import Project


def data_state(project: Project) -> str:
    """Changes whenever the data does. Saves are counted per member, so that annotators share no hot row."""
    counters = Project.objects.filter(pk=project.pk).annotate(saves=Sum("members__saves", default=0))
    return "{}.{}".format(*counters.values_list("data_version", "saves").get())


def mark_changed(project: Project) -> None:
    """Call it inside each change that a report reads, other than a save: imports, groups, speeds, gold."""
    Project.objects.filter(pk=project.pk).update(data_version=F("data_version") + 1)
