"""Opens the installation's database for a command. Django is imported late, so that `--help` is instant."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from annotation.errors import InputError
from samsvar import __version__

if TYPE_CHECKING:
    from django.db.migrations.loader import MigrationLoader

OCCASION = "upgrade"


def set_up_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "samsvar.settings")
    import django

    django.setup()


def open_as_it_is() -> None:
    """Set Django up, and make sure that the files belong to the tables, whatever their age."""
    set_up_django()
    from samsvar.backups.state_files import finish_killed_restore

    with explained():
        finish_killed_restore()


def open_database() -> None:
    """Set Django up, and bring the tables up to date. Data that exists is backed up before that."""
    open_as_it_is()
    with explained():
        if not _is_behind():
            return
    from django.conf import settings
    from django.core.files import locks

    with (settings.SAMSVAR_HOME / "upgrade.lock").open("ab", buffering=0) as turn:
        locks.lock(turn, locks.LOCK_EX)
        # Another command may have done it while this one waited.
        if _is_behind():
            _upgrade() if holds_data() else migrate()


def require_current() -> None:
    """For processes that run side by side, none of which may change the tables under the others."""
    open_as_it_is()
    from django.db import connection

    with explained():
        if _is_behind():
            raise InputError("The database is not up to date. Run `samsvar migrate` first.")
    connection.close()


def migrate() -> None:
    from django.core.management import call_command

    call_command("migrate", verbosity=0)


def holds_data() -> bool:
    """Whether anyone has made an account or a project. It reads tables of any age."""
    from django.db import connection

    from annotation import sql

    tables = {"annotation_account", "annotation_project"}.intersection(connection.introspection.table_names())
    return any(sql.fetch(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)


def known_migrations(loader: MigrationLoader) -> set[tuple[str, str]]:
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    return set(loader.disk_migrations) | replaced


def refuse_newer_data(loader: MigrationLoader) -> None:
    unknown = set(loader.applied_migrations) - known_migrations(loader)
    if any(app in loader.migrated_apps for app, _ in unknown):
        raise InputError(
            f"The data in {place()} is from a newer Samsvar than this one ({__version__}), and was left as it is. "
            "Upgrade Samsvar, or restore a backup that this version made."
        )


def place() -> str:
    """The database in words, without its password."""
    from django.db import connection

    name = connection.settings_dict["NAME"]
    return str(name) if connection.vendor == "sqlite" else f'the PostgreSQL database "{name}"'


@contextmanager
def explained() -> Iterator[None]:
    from django.db import DatabaseError

    try:
        yield
    except DatabaseError as error:
        raise InputError(f"The database cannot be opened. Check DATABASE_URL and SAMSVAR_HOME. {error}") from None


def _is_behind() -> bool:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    refuse_newer_data(executor.loader)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _upgrade() -> None:
    from django.db import DatabaseError

    from samsvar.backups import saving

    print("The data is from an older Samsvar. Backing it up before upgrading it…", file=sys.stderr)
    try:
        path = saving.back_up_before(OCCASION)
    except OSError as error:
        raise InputError(f"The data was not upgraded, as its backup could not be written: {error}") from None
    print(f"The backup is {path}.", file=sys.stderr)
    try:
        migrate()
    except DatabaseError as error:
        raise InputError(f"The upgrade failed. The data as it was is in {path}. {error}") from None
    saving.drop_older(OCCASION)
