"""Lists come a page at a time. A cursor is the id to go on after, so rows that come or go shift nothing."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from annotation.api.fields import Id, Strict

PAGE = 100
MAX_PAGE = 500


class PageQuery(Strict):
    cursor = Id(default=0, help_text="Where to go on. Follow `next` rather than setting it.")
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE, default=PAGE)


@dataclass
class Page[Row]:
    results: list[Row]
    next: str | None  # the next page's address


def page_of(request: Request, rows: QuerySet[Any], serializer: Any, query: dict[str, Any]) -> Page[Any]:
    limit = query["limit"]
    found = list(rows.filter(pk__gt=query["cursor"]).order_by("pk")[: limit + 1])
    following = address_with(request, cursor=found[limit - 1].pk) if len(found) > limit else None
    return Page(serializer(found[:limit], many=True).data, following)


def address_with(request: Request, **changes: object) -> str:
    query = request.query_params.copy()
    for name, value in changes.items():
        query[name] = str(value)
    return request.build_absolute_uri(f"?{query.urlencode()}")
