"""Tells a page where it lies in its project."""

from django import template
from django.http import HttpRequest
from django.utils.encoding import escape_uri_path

from frontend.navigation import Place, place_of

register = template.Library()


@register.simple_tag
def project_place(request: HttpRequest) -> Place | None:
    member = getattr(request, "member", None)
    return place_of(member, escape_uri_path(request.path)) if member else None
