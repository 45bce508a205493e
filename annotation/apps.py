from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        connection_created.connect(_without_jit)


def _without_jit(connection: Any, **_: Any) -> None:
    """PostgreSQL overrates queries with subqueries, and may then compile for a second what runs in milliseconds."""
    if connection.vendor == "postgresql":
        with connection.connection.cursor() as cursor:
            cursor.execute("SET jit = off")
