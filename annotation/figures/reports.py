"""A project's agreement report: computed by a job, stored, and computed again when the data has changed."""

from datetime import timedelta
from typing import Any

from annotation.analysis.report import types as report_types
from annotation.figures.results import StoredResult
from annotation.models import Job, Project

KIND = "agreement"
JOB_KIND = "report"
RESULT = StoredResult(KIND, JOB_KIND, min_rest=timedelta(seconds=5), max_rest=timedelta(minutes=5))
latest_report = RESULT.latest  # its `content` is a `report_types.Report`
refresh_if_stale = RESULT.refresh_if_stale


def compute_report(project: Project, baseline: str | None = None, max_pairs: int | None = None) -> report_types.Report:
    """Against the project's own baseline, unless another group is named."""
    from annotation.analysis.builder import build_report
    from annotation.figures.studies import load_study

    return build_report(load_study(project, baseline), max_pairs)


def report_job(job: Job) -> dict[str, Any]:
    return RESULT.run(job, compute_report)
