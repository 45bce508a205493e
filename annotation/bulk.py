"""Writing and looking up many rows at once, each database in its fastest way."""

import io
from collections.abc import Iterable, Sequence
from itertools import batched, chain
from typing import Any

from django.db import connection

from annotation import sql

STATEMENT_ROWS = 250
LOOKUP_SIZE = 5_000
_COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})

Row = tuple[Any, ...]


def fetch_in(query: str, values: Iterable[Any], ending: str = "") -> list[Row]:
    """The rows of `query IN (values) ending`, for any number of values."""
    parts = batched(values, LOOKUP_SIZE, strict=False)
    return [row for part in parts for row in sql.fetch(f"{query} IN ({sql.placeholders(part)}) {ending}", part)]


def insert(table: str, shared: dict[str, Any], columns: list[str], rows: Sequence[Row]) -> None:
    """`shared` holds our own constants, never a user's text, and is written into the statement."""
    if rows:
        write = _copy if connection.vendor == "postgresql" else _insert_values
        with connection.cursor() as cursor, connection.wrap_database_errors:
            write(cursor, f"{table} ({', '.join([*shared, *columns])})", list(shared.values()), rows)


def _insert_values(cursor: Any, target: str, constants: list[Any], rows: Sequence[Row]) -> None:
    """Much of SQLite's work is for each statement, not for each row."""
    slots = f"({', '.join([*map(repr, constants), *'?' * len(rows[0])])})"
    for part in batched(rows, STATEMENT_ROWS, strict=False):
        statement = f"INSERT INTO {target} VALUES {', '.join([slots] * len(part))}"
        cursor.connection.execute(statement, list(chain.from_iterable(part)))


def _copy(cursor: Any, target: str, constants: list[Any], rows: Sequence[Row]) -> None:
    start = "".join(f"{value}\t" for value in constants)
    lines = "".join([start + "\t".join(map(_copy_cell, row)) + "\n" for row in rows])
    cursor.copy_expert(f"COPY {target} FROM STDIN", io.StringIO(lines))


def _copy_cell(value: Any) -> str:
    if type(value) is not str:
        return "\\N" if value is None else str(value)
    return value if value.isprintable() and "\\" not in value else value.translate(_COPY_ESCAPES)
