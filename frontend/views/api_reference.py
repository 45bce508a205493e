"""The API's OpenAPI description, and a page drawn from it. The usual viewers need styles that the CSP bars."""

from collections import defaultdict
from functools import cache
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from annotation.api.description import Schema, openapi
from annotation.planning.guidelines import render_markdown
from frontend.guards import public

ROOT = "/api/v1"


@public
@require_safe
def description(request: HttpRequest) -> HttpResponse:
    return JsonResponse(openapi())


@public
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(
        request, "frontend/api/reference.html", _contents(get_language()) | {"root": request.build_absolute_uri(ROOT)}
    )


@cache
def _contents(language: str) -> dict[str, Any]:
    shapes, sections = openapi()["components"]["schemas"], defaultdict(list)
    for address, methods in openapi()["paths"].items():
        for method, operation in methods.items():
            shown = {"method": method.upper(), "address": address.removeprefix(ROOT), **_operation(operation, shapes)}
            sections[operation["tags"][0]].append(shown)
    listed = [(name, render_markdown(shape.get("description", "")), _fields(shape)) for name, shape in shapes.items()]
    return {"sections": dict(sections), "shapes": listed}


def _operation(operation: Schema, shapes: Schema) -> dict[str, Any]:
    asked = [one for one in operation.get("parameters", ()) if one["in"] == "query"]
    bodies = [one["schema"] for one in operation.get("requestBody", {}).get("content", {}).values()]
    given = {status: one for status, one in operation["responses"].items() if status.startswith("2")}
    contents = [one["schema"] for one in next(iter(given.values())).get("content", {}).values()]
    return {
        "id": operation["operationId"],
        "summary": operation["summary"],
        "details": render_markdown(operation.get("description", "")),
        "role": operation["x-role"],
        "query": [_field(one["name"], one["schema"] | one, one.get("required", False)) for one in asked],
        "body": _fields(shapes[_name(bodies[0])]) if bodies else [],
        "statuses": list(given),
        "gives": _words(contents[0]) if contents else [],
    }


def _fields(shape: Schema) -> list[dict[str, Any]]:
    if "items" in shape:
        return [_field(_("each entry"), shape["items"], True)]
    return [_field(name, part, name in shape.get("required", ())) for name, part in shape["properties"].items()]


def _field(name: str, schema: Schema, is_required: bool) -> dict[str, Any]:
    notes = [schema.get("description", "")]
    if "minimum" in schema and schema.get("maximum", 2**31) < 2**31 - 1:
        notes.append(_("From %(least)s to %(most)s.") % {"least": schema["minimum"], "most": f"{schema['maximum']:,}"})
    if schema.get("default"):
        notes.append(_("By default `%(value)s`.") % {"value": orjson.dumps(schema["default"]).decode()})
    return {"name": name, "is_required": is_required, "type": _words(schema), "notes": render_markdown(" ".join(notes))}


def _words(schema: Schema) -> list[tuple[str, bool]]:
    """A type in words, each with whether it names a shape."""
    if "$ref" in schema:
        return [(_name(schema), True)]
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        different = dict.fromkeys(tuple(_words(choice)) for choice in choices)
        return [word for words in different for word in [(_("or"), False), *words]][1:]
    if "enum" in schema:
        return [(", ".join(orjson.dumps(value).decode() for value in schema["enum"]), False)]
    if schema.get("items"):
        return [(_("list of"), False), *_words(schema["items"])]
    if isinstance(values := schema.get("additionalProperties"), dict) and values:
        return [(_("map to"), False), *_words(values)]
    kinds: Any = {"binary": _("file"), "date-time": _("time")}.get(
        schema.get("format", ""), schema.get("type", _("any"))
    )
    return [(kinds if isinstance(kinds, str) else f" {_('or')} ".join(kinds), False)]


def _name(reference: Schema) -> str:
    return reference["$ref"].rpartition("/")[2]


urlpatterns = [
    path("api/v1", reference, name="api-reference"),
    path("api/v1/openapi.json", description, name="api-description"),
]
