"""Backup and restore, and what happens when the data is older or newer than the code."""

import hashlib
import json
import shutil
import signal
import socket
import subprocess
import sys
import threading
import zipfile

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.files import locks
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test import override_settings

from annotation.errors import InputError
from annotation.models import Answer, Item, Job, Project, Revision
from samsvar.backups import archive, restoring, saving, tables
from samsvar.cli import main
from samsvar.database import open_database
from tests.fixtures import study
from tests.support.factories import add_texts, change, client_of, exchange, make_project

pytestmark = pytest.mark.django_db(transaction=True)

LATER_MIGRATION = """
from django.db import migrations

class Migration(migrations.Migration):
    dependencies = [{sessions}, {ours}]
    operations = [migrations.RunSQL([
        "CREATE TABLE annotation_later (id integer)", "UPDATE annotation_project SET name = name || ' later'"
    ])]
"""


@pytest.fixture(autouse=True)
def home(own_home):
    return own_home


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


def every_row():
    models = [model for model in apps.get_models(include_auto_created=True) if model is not Session]
    rows = {model: list(model._base_manager.order_by("pk").values()) for model in models}
    for row in rows[apps.get_model("annotation.PublishedFile")]:
        row["content"] = bytes(row["content"])
    return rows


def rewritten(path, edit):
    """A copy with its entries and manifest edited."""
    with zipfile.ZipFile(path) as source:
        entries = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(entries.pop(archive.MANIFEST))
    edit(entries, manifest)
    with zipfile.ZipFile(copy := path.with_name("edited.zip"), "w") as target:
        for name, content in {**entries, archive.MANIFEST: json.dumps(manifest)}.items():
            target.writestr(name, content)
    return copy


def test_everything_survives_the_way_to_sqlite_and_back(samsvar, tmp_path, home, request):
    project = study.fill()
    client_of(project.members.get(is_lead=True))
    project.members.update(seen_at=float("inf"), credited_until=0.1 + 0.2)
    last_job = project.jobs.create(kind="gone", alive_at=project.created_at).pk
    Job.objects.filter(pk=last_job).delete()
    (model := home / "models" / "1" / "weights.bin").parent.mkdir(parents=True)
    model.write_bytes(b"\0weights")
    before = every_row()

    assert "3 projects" in run("backup", tmp_path / "first.zip")[1]
    assert (tmp_path / "first.zip").stat().st_mode & 0o777 == 0o600
    samsvar("restore", "first.zip")
    # A sign-in provider brings apps of its own, which must not change the backup. Nothing contacts it.
    request.addfinalizer((own_port := socket.create_server(("127.0.0.1", 0))).close)
    provider = {
        "ISSUER": f"http://127.0.0.1:{own_port.getsockname()[1]}",
        "CLIENT_ID": "samsvar",
        "CLIENT_SECRET": "unused",
    }
    samsvar.env |= {f"SAMSVAR_OIDC_{name}": value for name, value in provider.items()}
    samsvar("backup", "second.zip")
    make_project("Made afterwards")
    model.write_bytes(b"other")
    (stray := home / "models" / "stray").write_text("of the replaced data")
    code, said = run("restore", tmp_path / "second.zip")
    assert (code, Project.objects.count()) == (1, 4)
    assert "--replace" in said

    assert run("restore", tmp_path / "second.zip", "--replace")[0] == 0
    assert every_row() == before
    assert (model.read_bytes(), stray.exists(), Session.objects.count()) == (b"\0weights", False, 0)
    assert project.jobs.create(kind="new", alive_at=project.created_at).pk == last_job + 1
    [copy] = home.glob("backups/before-restore-*.zip")
    assert "4 projects" in run("restore", copy, "--check")[1]


def test_a_backup_is_of_one_moment_and_holds_nobody_up(project, annotator, tmp_path, monkeypatch):
    add_texts(project, ["text"] * 60)
    read, saved = tables.read, []

    def save_one():
        item = exchange(annotator).documents[0]["items"][0]["id"]
        saved.append(exchange(annotator, change(item, "+1")).receipts[0]["outcome"])
        connection.close()

    def read_after_a_save(model):
        if model.__name__ in ("Answer", "Revision", "Member", "Claim"):
            (annotating := threading.Thread(target=save_one)).start()
            annotating.join(20)
        return read(model)

    save_one()
    monkeypatch.setattr(tables, "read", read_after_a_save)
    saving.back_up(tmp_path / "busy.zip")
    assert saved == ["saved"] * 5
    restoring.restore(tmp_path / "busy.zip", replace=True, keep_copy=False)
    annotator.refresh_from_db()
    assert (Answer.objects.count(), Revision.objects.count(), annotator.saves) == (1, 1, 1)


def test_a_backup_appears_whole_or_not_at_all(tmp_path, home, monkeypatch):
    path = tmp_path / "kept" / "backup.zip"
    assert "nothing to back up" in run("backup", path)[1]
    make_project()
    assert "would be lost with the data" in run("backup", home / "backup.zip")[1]
    assert run("backup", path)[0] == 0
    first = path.read_bytes()
    assert "--overwrite" in run("backup", path)[1]
    assert "Name a file" in run("backup", path.parent, "--overwrite")[1]

    def full_disk(rows):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tables, "as_lines", full_disk)
    assert run("backup", path, "--overwrite") == (1, "Error: No space left on device\n")
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], first)


def test_a_faulty_file_changes_nothing(project, tmp_path, home):
    add_texts(project, ["one", "two"])
    saving.back_up(path := tmp_path / "backup.zip")
    add_texts(project, ["written since"])
    (upload := home / "uploads" / "waiting").parent.mkdir()
    upload.write_text("kept")
    before, items = every_row(), archive.table_entry("annotation_item")

    def without_documents(entries, manifest):
        entries[archive.table_entry("annotation_document")] = b""
        manifest["tables"]["annotation_document"] |= {"rows": 0, "sha256": hashlib.sha256().hexdigest()}

    def with_a_file_outside(entries, manifest):
        entries[archive.file_entry("models/../secret-key")] = b""
        manifest["files"]["models/../secret-key"] = hashlib.sha256().hexdigest()

    for edit, cause in [
        (lambda entries, manifest: entries.update({items: entries[items].replace(b"one", b"won")}), "checksum"),
        (lambda entries, manifest: entries.pop(items), "damaged"),
        (lambda entries, manifest: manifest.pop("tables"), "damaged"),
        (lambda entries, manifest: manifest["tables"].pop("annotation_item"), "not those that this Samsvar expects"),
        (lambda entries, manifest: manifest.update(format=archive.FORMAT + 1, tables=None), "newer Samsvar"),
        (lambda entries, manifest: manifest.update(version="99.0.0"), "newer Samsvar"),
        (lambda entries, manifest: manifest["migrations"].append(["annotation", "later"]), "newer Samsvar"),
        (with_a_file_outside, "outside the folders"),
        (without_documents, "nothing was changed"),
    ]:
        with pytest.raises(InputError, match=cause):
            restoring.restore(rewritten(path, edit), replace=True, keep_copy=False)
    whole = path.read_bytes()
    for content in [b"", b"id,text\n", whole[:-30], whole[:200] + bytes(300) + whole[500:]]:
        (broken := tmp_path / "broken.zip").write_bytes(content)
        assert "is damaged" in run("restore", broken, "--replace")[1]
    with (home / "server.lock").open("ab") as server:
        locks.lock(server, locks.LOCK_EX)
        assert "Samsvar is running" in run("restore", path, "--replace")[1]
    assert (every_row(), upload.read_text(), Item.objects.count()) == (before, "kept", 3)


def test_a_damaged_sqlite_file_is_replaced_only_when_asked(project, samsvar, tmp_path):
    saving.back_up(tmp_path / "backup.zip")
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "samsvar.sqlite3").write_bytes(b"no database" * 999)
    assert "--no-copy" in samsvar("restore", "backup.zip", "--replace", check=False).stderr
    samsvar("restore", "backup.zip", "--replace", "--no-copy")
    assert (tmp_path / "home" / "samsvar.sqlite3").read_bytes().startswith(b"SQLite")


KILLED_RESTORE = """
import os, pkgutil, sys
from samsvar import cli, database

def kill_at(frame, event, arg):
    if frame.f_code is doomed and next(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), 9)

database.set_up_django()
doomed, calls = pkgutil.resolve_name(sys.argv[1]).__code__, iter(range(1, 99))
sys.settrace(kill_at)
cli.main(["restore", "backup.zip", "--replace", "--no-copy"])
"""


@pytest.mark.parametrize(
    ("step", "call", "next_start", "is_restored"),
    [
        ("samsvar.backups.state_files:mark", 1, ["migrate"], False),
        ("samsvar.backups.state_files:_empty_state_folders", 1, ["migrate"], True),
        ("shutil:move", 2, ["backup", "next.zip"], True),
    ],
)
def test_the_next_start_finishes_a_killed_restore(
    project, samsvar, tmp_path, home, step, call, next_start, is_restored
):
    def add_files(folder, *names):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(name)
        return {name: name for name in names}

    theirs = tmp_path / "home"
    new, old = add_files(home, "models/1/a", "models/1/b", "uploads/c"), add_files(theirs, "models/1/d", "uploads/e")
    saving.back_up(tmp_path / "backup.zip")
    killed = subprocess.run([sys.executable, "-c", KILLED_RESTORE, step, str(call)], cwd=tmp_path, env=samsvar.env)
    assert killed.returncode == -signal.SIGKILL
    samsvar(*next_start)
    files = [path for path in theirs.glob("*/**/*") if path.is_file() and path.parts[len(theirs.parts)] != "broker"]
    assert {path.relative_to(theirs).as_posix(): path.read_text() for path in files} == (new if is_restored else old)
    assert (samsvar("stats", "films", check=False).returncode == 0) is is_restored


def last_of(app):
    return MigrationLoader(None).graph.leaf_nodes(app)[0]


@pytest.fixture
def later_version(tmp_path, monkeypatch):
    """Within it, the code has one more migration."""
    (package := tmp_path / "code" / "later_migrations").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copytree(apps.get_app_config("sessions").path + "/migrations", package, dirs_exist_ok=True)
    (package / "later.py").write_text(LATER_MIGRATION.format(sessions=last_of("sessions"), ours=last_of("annotation")))
    monkeypatch.syspath_prepend(package.parent)
    return override_settings(MIGRATION_MODULES={"sessions": package.name})


def test_older_data_is_backed_up_and_upgraded_and_newer_data_refused(project, tmp_path, later_version):
    with later_version:
        open_database()
        assert Project.objects.get().name == "Films later"
        [older] = settings.SAMSVAR_HOME.glob("backups/before-upgrade-*.zip")
        open_database()
        assert len(list(older.parent.iterdir())) == 1
        Project.objects.update(name="Changed")
        restoring.restore(older, replace=True, keep_copy=False)
        assert Project.objects.get().name == "Films later"
        saving.back_up(tmp_path / "newer.zip")

    for command in [["stats", "films"], ["backup", tmp_path / "no.zip"], ["restore", tmp_path / "newer.zip"]]:
        assert "newer Samsvar" in run(*command)[1]
    assert "--no-copy" in run("restore", older, "--replace")[1]
    assert run("restore", older, "--replace", "--no-copy")[0] == 0
    assert Project.objects.get().name == "Films"
    assert "annotation_later" not in connection.introspection.table_names()
