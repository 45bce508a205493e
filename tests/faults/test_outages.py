"""What a job and a written file make of a database or disk that is away, without a server."""

import errno
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from annotation import whole_files
from annotation.background import jobs
from annotation.errors import InputError
from annotation.outages import is_outage


def run_out_of_room(job):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA max_page_count = 1")
        database.execute("CREATE TABLE more (text)")


def test_a_job_outlasts_an_outage_with_growing_pauses_but_not_for_ever(project, monkeypatch):
    monkeypatch.setitem(jobs.HANDLERS, "trial", f"{__name__}.run_out_of_room")
    job, pauses = jobs.create(project=project, kind="trial"), []
    for _ in range(jobs.MAX_ATTEMPTS_IN_OUTAGE):
        assert jobs.run(job.pk, worker="one")
        job.refresh_from_db()
        if job.state == "queued":
            pauses.append(job.alive_at - timezone.now())
    assert len(pauses) == jobs.MAX_ATTEMPTS_IN_OUTAGE - 1
    assert pauses == sorted(pauses)
    assert sum(pauses, timedelta()) > timedelta(minutes=9)
    assert job.state == "failed"
    assert "disk was full" in job.error


def test_a_fault_in_the_code_is_no_outage(db):
    with pytest.raises(DatabaseError) as fault, transaction.atomic():
        connection.cursor().execute("SELECT * FROM no_such_table")
    assert not is_outage(fault.value)
    assert not is_outage(FileNotFoundError(errno.ENOENT, "gone"))


@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_gets_all_its_files_or_none(tmp_path, exists):
    def files(then):
        yield "train/a.txt", b"a"
        assert not list(folder.glob("[!.]*"))
        yield then, b"b"

    folder = tmp_path / "out"
    if exists:
        folder.mkdir()
    with pytest.raises(InputError, match="leads out"):
        whole_files.write_folder(folder, files("../b.txt"))
    assert list(tmp_path.rglob("*")) == [folder] * exists
    whole_files.write_folder(folder, files("b.txt"))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.txt", "b.txt", "out", "train"]
