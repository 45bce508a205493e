"""Clocks and summaries that the measurements share."""

import time
from collections.abc import Callable, Iterator
from statistics import median, quantiles

from annotation.models import Job
from benchmarks.installation import wait_until

Figures = Iterator[tuple[str, float]]
REPEATS = 3
SLOW_SECONDS = 1


def finish(job: Job) -> None:
    unfinished = Job.objects.filter(pk=job.pk, finished_at=None)
    wait_until(lambda: not unfinished.exists())
    if error := Job.objects.filter(pk=job.pk).values_list("error", flat=True).first():
        raise RuntimeError(error)


def finish_all() -> None:
    wait_until(lambda: not Job.objects.filter(finished_at=None).exists())


def spread(name: str, times: list[float]) -> Figures:
    yield f"{name}_median_ms", median(times)
    yield f"{name}_p95_ms", quantiles(times, n=20, method="inclusive")[-1]


def seconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def usual_seconds(action: Callable[..., object], *arguments: object) -> float:
    """The median of a few runs. What is slow runs once."""
    if (first := seconds(action, *arguments)) > SLOW_SECONDS:
        return first
    return median([first, *(seconds(action, *arguments) for _ in range(REPEATS - 1))])
