"""Any model's rows as lines of JSON that both databases read, and back."""

import base64
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import batched, chain
from typing import Any

import orjson
from django.db import connection, connections, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from annotation import sql

Model = type[models.Model]

# A session's key would sign in whoever reads the backup, and no worker of the old installation is running.
LEFT_EMPTY = {"django_session", "annotation_worker"}
BATCH_BYTES = 1 << 20
ROWS_A_READ = 1_000
LARGE_ROWS_A_READ = 4
MAX_VARIABLES = 999  # in one statement, in the oldest SQLite that Django supports
STORED_AS_THEY_ARE = (
    models.IntegerField,
    models.CharField,
    models.TextField,
    models.BooleanField,
    models.JSONField,
)


def models_after(loader: MigrationLoader, migrations: Iterable[tuple[str, str]]) -> dict[str, Model]:
    """By table, the models as these migrations leave them."""
    state = loader.project_state([key for key in migrations if key in loader.graph.nodes])
    # An app without migrations, as django-allauth is here, has no tables.
    found = [
        one for one in state.apps.get_models(include_auto_created=True) if one._meta.app_label in loader.migrated_apps
    ]
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def fields_of(model: Model) -> dict[str, Any]:
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def read(model: Model) -> Iterator[Sequence[tuple[Any, ...]]]:
    """A batch at a time. JSON stays text, which is quick and keeps JSON's null apart from SQL's."""
    if model._meta.db_table in LEFT_EMPTY:
        return
    fields = fields_of(model).values()
    cells = [Cast(one.name, models.TextField()) if isinstance(one, models.JSONField) else one.attname for one in fields]
    size = LARGE_ROWS_A_READ if any(isinstance(one, models.BinaryField) for one in fields) else ROWS_A_READ
    rows = model._base_manager.order_by("pk").values_list(*cells).iterator(chunk_size=size)
    if any(isinstance(one, models.FloatField) for one in fields):
        rows = (tuple(map(_spell_infinity, row)) for row in rows)
    yield from batched(rows, size, strict=False)


def as_lines(rows: Sequence[tuple[Any, ...]]) -> bytes:
    return b"\n".join([orjson.dumps(row, default=_as_text) for row in rows]) + b"\n"


def load(model: Model, columns: list[str], lines: Any) -> None:
    fields = fields_of(model)
    converters = [(place, convert) for place, name in enumerate(columns) if (convert := _converter(fields[name]))]
    start = f"INSERT INTO {quoted(model._meta.db_table)} ({', '.join(map(quoted, columns))}) VALUES "
    one_row, size = f"({sql.placeholders(columns)})", MAX_VARIABLES // len(columns)
    while rows := list(map(orjson.loads, lines.readlines(BATCH_BYTES))):
        for place, convert in converters:
            for row in rows:
                if row[place] is not None:
                    row[place] = convert(row[place])
        for part in batched(rows, size, strict=False):
            sql.execute(start + ", ".join([one_row] * len(part)), list(chain.from_iterable(part)))


def last_id(model: Model) -> int:
    if not (key := model._meta.auto_field):
        return 0
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        found = sql.fetch("SELECT seq FROM sqlite_sequence WHERE name = %s", [table])
    else:
        found = sql.fetch("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [quoted(table), key.column])
    highest = model._base_manager.aggregate(id=models.Max("pk", default=0))["id"]
    return max(highest, (found and found[0][0]) or 0)


def set_last_id(model: Model, value: int) -> None:
    if not value or not (key := model._meta.auto_field):
        return
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        sql.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
        sql.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, value])
    else:
        sql.fetch("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [quoted(table), key.column, value])


def quoted(name: str) -> str:
    return connection.ops.quote_name(name)


def _converter(field: Any) -> Callable[[Any], Any] | None:
    while field.is_relation:
        field = field.target_field
    if isinstance(field, STORED_AS_THEY_ARE):
        return None
    database = connections[connection.alias]  # past the proxy, which is slow
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def _spell_infinity(value: Any) -> Any:
    """JSON has no word for it."""
    return repr(value) if type(value) is float and not math.isfinite(value) else value


def _as_text(value: Any) -> str:
    """In the form that the field's `to_python` reads."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)
