"""Restoring a backup, all or nothing, into either database."""

import shutil
import sqlite3
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.db import Error as DatabaseFault
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from annotation import sql
from annotation.errors import InputError
from samsvar import database
from samsvar.backups import archive, saving, state_files, tables
from samsvar.backups.archive import Manifest

OCCASION = "restore"


def check(path: Path) -> Manifest:
    """Refuses a file that this version could not restore. It needs no database."""
    with archive.checked(path) as (_, manifest):
        _models_of(manifest, path)
        return manifest


def restore(
    path: Path, *, replace: bool = False, keep_copy: bool = True, tell: Callable[[str], None] = lambda line: None
) -> Manifest:
    with archive.checked(path) as (source, manifest), _alone(), state_files.work_folder() as work:
        models = _models_of(manifest, path)
        if _holds_data():
            if not replace:
                raise InputError(
                    f"There is data in {database.place()} already. Nothing was changed. "
                    "Add --replace to put the backup in its place, or choose another SAMSVAR_HOME or DATABASE_URL."
                )
            if keep_copy:
                tell(f"The data as it was is kept in {_keep_copy()}.")
        for name in manifest.files:
            (target := work / "new" / name).parent.mkdir(parents=True, exist_ok=True)
            with source.open(archive.file_entry(name)) as entry, target.open("wb") as file:
                shutil.copyfileobj(entry, file)
        empty_database = _new_sqlite(work) if connection.vendor == "sqlite" else _new_postgresql()
        try:
            with empty_database:
                _fill(source, manifest, models)
                state_files.mark()
        except (DatabaseFault, sqlite3.Error) as error:
            raise InputError(f"{path} could not be restored, and nothing was changed. {error}") from None
    saving.drop_older(OCCASION)
    return manifest


def _models_of(manifest: Manifest, path: Path) -> dict[str, tables.Model]:
    loader = MigrationLoader(None)
    if set(manifest.migrations) - database.known_migrations(loader):
        raise archive.from_newer_version(path, manifest.version)
    models = tables.models_after(loader, manifest.migrations)
    expected = {name: sorted(tables.fields_of(model)) for name, model in models.items()}
    if expected != {name: sorted(table.columns) for name, table in manifest.tables.items()}:
        raise InputError(
            f"The tables in {path} are not those that this Samsvar expects. Restore it with the version that made it "
            f"({manifest.version}), then upgrade."
        )
    return models


def _holds_data() -> bool:
    try:
        return database.holds_data()
    except DatabaseFault:
        return True  # a damaged database, of which something might yet be saved


def _keep_copy() -> Path:
    try:
        return saving.back_up_before(OCCASION)
    except InputError as error:
        raise InputError(
            f"Nothing was changed, as the present data cannot be backed up first. Add --no-copy to do without.\n{error}"
        ) from None


def _fill(source: zipfile.ZipFile, manifest: Manifest, models: dict[str, tables.Model]) -> None:
    """Make the tables as they were, load them, and bring them up to date."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    steps = dict.fromkeys(step for leaf in graph.leaf_nodes() for step in graph.forwards_plan(leaf))
    executor.migrate(None, plan=[(graph.nodes[step], False) for step in steps if step in manifest.migrations])
    with transaction.atomic(), _references_checked_last():
        for name in models:
            sql.execute(f"DELETE FROM {tables.quoted(name)}")
        for name, table in manifest.tables.items():
            try:
                with source.open(archive.table_entry(name)) as lines:
                    tables.load(models[name], table.columns, lines)
            except (DatabaseFault, ValueError) as error:
                raise DatabaseFault(f"The database refused a row of {name}: {error}") from None
            if (found := models[name]._base_manager.count()) != table.rows:
                raise DatabaseFault(f"{name} should have {table.rows:,} rows, and has {found:,}.")
            tables.set_last_id(models[name], table.last_id)
    database.migrate()
    if connection.vendor == "postgresql":
        sql.execute(f"ANALYZE {', '.join(map(tables.quoted, _own_tables()))}")


@contextmanager
def _references_checked_last() -> Iterator[None]:
    """Tables refer to each other in circles, so no order of loading would do. SQLite checks at the commit."""
    if is_postgresql := connection.vendor == "postgresql":
        sql.execute("SET CONSTRAINTS ALL DEFERRED")
    yield
    if is_postgresql:
        # It stays so, since a migration cannot alter a table that has checks pending.
        sql.execute("SET CONSTRAINTS ALL IMMEDIATE")


@contextmanager
def _new_sqlite(work: Path) -> Iterator[None]:
    """The block writes to a file of its own, which then replaces the real one's content in one transaction."""
    real, draft = connection.settings_dict["NAME"], work / "draft.sqlite3"
    connection.close()
    connection.settings_dict["NAME"] = draft
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict["NAME"] = real
    try:
        with closing(sqlite3.connect(draft)) as new, closing(sqlite3.connect(real, timeout=30)) as old:
            old.execute("BEGIN IMMEDIATE").execute("ROLLBACK")  # `backup` would wait for a writer for ever
            new.backup(old)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise
        for suffix in ("-wal", "-shm"):
            Path(f"{real}{suffix}").unlink(missing_ok=True)
        shutil.move(draft, real)


@contextmanager
def _new_postgresql() -> Iterator[None]:
    """PostgreSQL can roll back the dropping and making of tables."""
    with transaction.atomic():
        for name in _own_tables():
            sql.execute(f"DROP TABLE {tables.quoted(name)} CASCADE")
        yield


def _own_tables() -> list[str]:
    """By their names, since a newer version may have made some that this one does not know."""
    loader = MigrationLoader(connection)
    apps = {"django", *loader.migrated_apps, *(app for app, _ in loader.applied_migrations)}
    starts = tuple(f"{app}_" for app in apps)
    return [name for name in connection.introspection.table_names() if name.startswith(starts)]


@contextmanager
def _alone() -> Iterator[None]:
    """Holding the lock of `samsvar serve` also keeps one from starting meanwhile."""
    with (Path(settings.SAMSVAR_HOME) / "server.lock").open("ab", buffering=0) as lock:
        if not locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
            raise InputError(f"Samsvar is running with the data in {settings.SAMSVAR_HOME}. Stop it, then restore.")
        if connection.vendor == "postgresql":
            with database.explained():
                [(others,)] = sql.fetch(
                    """SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database()
                       AND pid <> pg_backend_pid() AND backend_type = 'client backend'"""
                )
            if others:
                raise InputError("The database has other connections. Stop the web servers and workers, then restore.")
        yield
