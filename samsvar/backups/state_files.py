"""Puts a restored backup's uploads and models in place, once its tables are, even if the restore is killed between.

The files are unpacked first. The transaction that replaces the tables also makes a marker table, which says that the
unpacked files are now the right ones. Whoever starts next finds it, and moves what is left to move.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.db import DatabaseError, connection

from annotation import sql

# The rest of SAMSVAR_HOME is the database, the secret key, or made again when it is needed.
STATE_FOLDERS = ("uploads", "models")
MARKER = "annotation_restored"


@contextmanager
def work_folder() -> Iterator[Path]:
    """What the block unpacks into its `new` replaces the state folders, if the block commits a `mark`."""
    with _turn():
        with suppress(DatabaseError):  # a damaged database, which is about to be replaced
            _finish()
        shutil.rmtree(_work(), ignore_errors=True)
        (_work() / "new").mkdir(parents=True)
        try:
            yield _work()
        except BaseException:
            with suppress(DatabaseError):
                _finish()
            raise
        _finish()


def mark() -> None:
    sql.execute(f"CREATE TABLE {MARKER} (id integer)")


def finish_killed_restore() -> None:
    """It waits for a restore that is still running."""
    if _work().exists():
        with _turn():
            _finish()


def _finish() -> None:
    """It can be cut off at any step, and run again."""
    if MARKER in connection.introspection.table_names():
        unpacked, moving = _work() / "new", _work() / "moving"
        if unpacked.exists():
            _empty_state_folders()
            unpacked.rename(moving)
        # File by file, since a move to another volume is a copy, which may be cut off.
        for file in [path for path in moving.rglob("*") if path.is_file()]:
            (target := _home() / file.relative_to(moving)).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)
        sql.execute(f"DROP TABLE {MARKER}")
    shutil.rmtree(_work(), ignore_errors=True)


def _empty_state_folders() -> None:
    """The folders themselves stay, as they may be links or mounted volumes."""
    for name in STATE_FOLDERS:
        for old in list((_home() / name).glob("*")):
            shutil.rmtree(old) if old.is_dir() and not old.is_symlink() else old.unlink()


@contextmanager
def _turn() -> Iterator[None]:
    with (_home() / "restore.lock").open("ab", buffering=0) as lock:
        locks.lock(lock, locks.LOCK_EX)
        yield


def _home() -> Path:
    return Path(settings.SAMSVAR_HOME)


def _work() -> Path:
    return _home() / "restoring"
