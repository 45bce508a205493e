"""kill -9 each part: at rest, and in the middle of an import, an export and a report."""

from http.client import IncompleteRead

import pytest

from annotation.figures import freshness, reports
from annotation.models import Job
from tests.conftest import wait_until
from tests.faults import services
from tests.faults.site import LABELLED_TEXTS, RECOVERY_SECONDS

pytestmark = pytest.mark.slow
IMPORTED = 20_000
EXPORT = "export?format=jsonl"


def on(sqlite="", postgres=""):
    cases = [("sqlite", victim) for victim in sqlite.split()] + [("postgres", victim) for victim in postgres.split()]
    return pytest.mark.parametrize(("open_site", "victim"), cases, indirect=["open_site"])


@on(sqlite="web worker serve", postgres="web worker serve redis postgres")
def test_killed_while_people_annotate(site, victim):
    failures = site.crowd.failures
    with site.killed(victim):
        if victim in ("serve", "postgres"):
            site.crowd.wait_for_failures()
        else:
            site.crowd.wait_for_saves()
    site.crowd.wait_for_saves()
    site.check_jobs()
    assert (site.crowd.failures == failures) == (victim in ("worker", "redis"))


@on(sqlite="worker", postgres="worker redis")
def test_annotating_goes_on_and_jobs_wait(site, victim):
    failures = site.crowd.failures
    with site.killed("redis") if victim == "redis" else site.without_worker():
        job = site.lead.start_import(site.new_table(10))
        for _ in range(5):
            site.crowd.wait_for_saves()
        assert Job.objects.get(pk=job.pk).state == "queued"
    site.see_import_through(job, 10)
    assert site.crowd.failures == failures


@on(sqlite="nothing web worker jobs serve", postgres="worker serve redis postgres")
def test_killed_during_an_import(site, victim):
    failures = site.crowd.failures
    job = site.lead.start_import(site.new_table(IMPORTED))
    site.wait_for_staged_rows()
    if victim != "nothing":
        with site.killed(victim):
            pass
    site.see_import_through(job, IMPORTED)
    assert job.attempts == (1 if victim in ("nothing", "web", "redis") else 2)
    assert victim not in ("nothing", "worker", "jobs", "redis") or site.crowd.failures == failures


@on(sqlite="command")
def test_a_worker_finishes_the_import_of_a_killed_command(site, victim):
    command = site.launch("import", "texts", site.new_table(IMPORTED))
    try:
        site.wait_for_staged_rows()
    finally:
        command.kill()
        command.wait()
    job = site.project.jobs.filter(kind="import").latest("pk")
    site.see_import_through(job, IMPORTED)
    assert job.attempts == 2


@on(sqlite="worker serve", postgres="jobs postgres")
def test_killed_during_a_report(site, victim):
    lead = site.study

    def start_report():
        freshness.mark_changed(lead.project)
        lead.ask("GET", "reports/agreement?retry=true")
        return lead.project.jobs.filter(kind=reports.JOB_KIND).latest("pk")

    def content_after(job):
        wait_until(lambda: Job.objects.get(pk=job.pk).is_finished, RECOVERY_SECONDS)
        job.refresh_from_db()
        assert job.state == "done", job.error
        return reports.latest_report(lead.project).content

    undisturbed = content_after(start_report())
    lead.project.reports.filter(kind=reports.KIND).delete()
    job = start_report()
    wait_until(Job.objects.filter(pk=job.pk, state="running").exists)
    with site.killed(victim):
        pass
    assert content_after(job) == undisturbed
    assert job.attempts == 2


@on(sqlite="web serve", postgres="postgres")
def test_a_download_that_is_cut_off_fails(site, victim):
    cut_off = pytest.raises((IncompleteRead, ConnectionError))
    # It is larger than the network's buffers, so the server cannot finish before it is read.
    with site.study.open("GET", EXPORT) as response, site.killed(victim), cut_off:
        response.read()
    site.crowd.wait_for_saves()
    with site.study.open("GET", EXPORT) as response:
        assert response.read().count(b"\n") >= LABELLED_TEXTS


@on(sqlite="command")
def test_a_killed_export_leaves_nothing_that_looks_whole(site, victim, tmp_path):
    command = site.launch("export", site.study.project.slug, "--format=jsonl", "--output", tmp_path / "out.jsonl")
    try:
        wait_until(lambda: any(file.is_file() and file.stat().st_size for file in tmp_path.rglob("*")))
        services.kill(services.family_of(command.pid))
    finally:
        command.kill()
        command.wait()
    assert all(left.match(".samsvar-*.part") for left in tmp_path.iterdir())
    assert not list(tmp_path.rglob("*.jsonl"))
