"""Jobs, with a real worker: through Redis where REDIS_URL is set, otherwise through files."""

import os
import socket
import subprocess
import sys
import time
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation.background import jobs, tasks
from annotation.errors import InputError
from annotation.models import Job, Worker
from tests.conftest import wait_until
from tests.support import factories

LONG_AGO = timedelta(minutes=5)


def state_of(job):
    job.refresh_from_db()
    return job.state


def running_job(project, *, kind="queue", silent_for=LONG_AGO, attempts=1, **fields):
    alive_at = timezone.now() - silent_for
    return project.jobs.create(kind=kind, state="running", attempts=attempts, alive_at=alive_at, **fields)


def refuse(job):
    raise InputError("Line 3 is empty.")


def crash(job):
    raise KeyError("private detail")


def return_what_is_not_json(job):
    return {"private detail"}


def test_this_run_covers_postgresql_and_redis(db, settings):
    if connection.vendor != "postgresql" or not settings.REDIS_URL:
        # Not a failure in CI, which makes this run beside one with both.
        pytest.skip("PostgreSQL and Redis were not both tested: set DATABASE_URL and REDIS_URL to run on them")
    from samsvar.celery import app

    with app.connection_for_write() as broker:
        assert broker.ensure_connection(max_retries=0).transport.driver_type == "redis"


@pytest.fixture
def casualties(transactional_db):
    """What a crash leaves behind, before any worker starts."""
    project = factories.make_project()
    return {
        "worker died": running_job(project),
        "message lost": project.jobs.create(kind="queue", alive_at=timezone.now() - LONG_AGO),
        "kills its workers": running_job(project, kind="import", attempts=jobs.MAX_ATTEMPTS),
        "still running": running_job(project, kind="report", silent_for=-LONG_AGO),
    }


def test_a_worker_recovers_lost_jobs_runs_new_ones_and_signs_off(casualties, worker):
    wait_until(lambda: state_of(casualties["worker died"]) == state_of(casualties["message lost"]) == "done")
    assert casualties["worker died"].attempts == 2
    assert state_of(casualties["kills its workers"]) == "failed"
    assert "stopped 3 times" in casualties["kills its workers"].error
    assert state_of(casualties["still running"]) == "running"

    project = casualties["worker died"].project
    fresh = [jobs.enqueue(project=project, kind="queue", subject=str(number)) for number in range(5)]
    wait_until(lambda: all(state_of(job) == "done" for job in fresh))
    assert {(job.attempts, job.worker) for job in fresh} == {(1, Worker.objects.get().name)}

    worker.terminate()
    worker.wait(30)
    assert not jobs.worker_is_running()


def test_with_a_dead_broker_a_job_is_kept_for_later(samsvar):
    script = """
from samsvar.database import open_database; open_database()
from annotation.background import jobs
from annotation import models
job = jobs.enqueue(project=models.Project.objects.create(slug="p"), kind="queue")
print(models.Job.objects.get().state)
"""
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))  # ours, but not listening
        env = samsvar.env | {"REDIS_URL": f"redis://127.0.0.1:{dead.getsockname()[1]}/0"}
        result = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, timeout=60)
    assert result.stdout == "queued\n", result.stderr
    assert "the broker is down" in result.stderr


@pytest.mark.parametrize(
    ("handler", "error"), [("refuse", "Line 3 is empty."), ("crash", "log"), ("return_what_is_not_json", "log")]
)
def test_a_failure_ends_the_job_and_shows_only_a_users_fault(project, monkeypatch, handler, error):
    monkeypatch.setitem(jobs.HANDLERS, "trial", f"{__name__}.{handler}")
    job = jobs.create(project=project, kind="trial")
    assert jobs.run(job.pk)
    assert state_of(job) == "failed"
    assert error in job.error
    assert "private" not in job.error


def test_a_job_runs_once_and_alone_in_its_kind(project):
    first = running_job(project, silent_for=timedelta())
    second = jobs.enqueue(project=project, kind="queue")
    assert jobs.enqueue(project=project, kind="queue") == second
    assert not jobs.run(second.pk)
    first.delete()
    assert [jobs.run(second.pk), jobs.run(second.pk)] == [True, False]


def test_an_attempt_that_was_given_up_changes_nothing(project):
    stale = running_job(project)
    Job.objects.update(attempts=2)
    jobs.set_progress(stale, 0.5)
    assert Job.objects.get().progress == 0


def test_only_the_dead_workers_jobs_are_taken_back(project):
    own = running_job(project, silent_for=timedelta(), worker="dead")
    other = running_job(project, kind="import", silent_for=timedelta(), worker="alive")
    jobs.take_back(worker="dead")
    assert (state_of(own), state_of(other)) == ("queued", "running")


def test_a_job_is_not_taken_for_lost_because_the_machine_slept(transactional_db):
    job = running_job(factories.make_project(), attempts=jobs.MAX_ATTEMPTS)
    watch = tasks.Watch(f"worker-{os.getpid()}", last_round=time.time() - LONG_AGO.total_seconds())
    watch.make_round()
    assert state_of(job) == "running"
    watch.make_round()
    assert state_of(job) == "failed"
