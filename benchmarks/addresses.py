"""Every address of the pages and the API, from the URL configuration, so that no walk forgets one."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.urls import URLPattern, URLResolver, get_resolver

from samsvar import api_urls


def every_pattern(resolver: Any = None) -> Iterator[URLPattern]:
    for entry in (resolver or get_resolver()).url_patterns:
        yield from every_pattern(entry) if isinstance(entry, URLResolver) else [entry]


def every_endpoint() -> Iterator[URLPattern]:
    return every_pattern(api_urls.api_patterns[-1])


def rule_of(pattern: URLPattern) -> str | None:
    return getattr(pattern.callback, "access_rule", None)


def rules_of(endpoint: URLPattern) -> dict[str, str]:
    """By method. Empty for a page."""
    return getattr(endpoint.callback, "access_rules", {})


def address_of(pattern: URLPattern, slug: str, ids: Mapping[str, object]) -> str:
    """`ids` go by the part of the address before them. A new kind of id is a KeyError."""
    route = str(pattern.pattern).replace("<str:slug>", slug)
    route = re.sub(r"([\w-]+)([/.])<.*?>", lambda part: f"{part[1]}{part[2]}{ids[part[1]]}", route)
    return ("/api/v1/" if rules_of(pattern) else "/") + route
