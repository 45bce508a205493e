"""The versions of the guidelines that the caller's group may read."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from annotation import access
from annotation.access import Role
from annotation.adjudication import examples
from annotation.api.faults import Conflict
from annotation.api.fields import Id, Strict, Text
from annotation.api.paging import Page, PageQuery, page_of
from annotation.api.routes import PROJECT, Routes
from annotation.models import Guideline, Member
from annotation.planning import guidelines

routes = Routes("Guidelines")


class GuidelinesVersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Guideline
        fields = read_only_fields = ["version", "summary", "created_at"]


class GuidelinesSerializer(GuidelinesVersionSerializer):
    class Meta(GuidelinesVersionSerializer.Meta):
        fields = read_only_fields = [*GuidelinesVersionSerializer.Meta.fields, "markdown"]


class NewGuidelines(Strict):
    markdown = serializers.CharField(trim_whitespace=False)
    summary = Text(max_length=200, help_text="What changed.")
    base_version = Id(required=False, help_text="The version that you edited. If there is a newer one, you get 409.")


@routes.get(f"{PROJECT}/guidelines", Role.MEMBER, query=PageQuery, gives=Page[GuidelinesVersionSerializer])
def list_guidelines(request: Request, member: Member, query: dict[str, Any]) -> Page[Any]:
    """List the versions that you may read"""
    return page_of(request, access.guidelines_for(member).defer("markdown"), GuidelinesVersionSerializer, query)


@routes.post(f"{PROJECT}/guidelines", Role.LEAD, body=NewGuidelines, gives=GuidelinesSerializer, status=201)
def publish_guidelines(request: Request, lead: Member, body: dict[str, Any]) -> Any:
    """Publish a version

    An unchanged text makes no new one.
    """
    try:
        published = guidelines.publish_guidelines(project=lead.project, author=lead, **body)
    except guidelines.EditConflict:
        raise Conflict("`base_version` is not the newest version. Read that one, and edit it.") from None
    examples.clear_published(member=lead, markdown=published.markdown)
    return GuidelinesSerializer(published).data


@routes.get(f"{PROJECT}/guidelines/<int:version>", Role.MEMBER, gives=GuidelinesSerializer)
def get_guidelines(request: Request, member: Member, version: int) -> Any:
    """Read a version"""
    guideline = get_object_or_404(access.guidelines_for(member), version=version)
    guidelines.note_reading(member, guideline)
    return GuidelinesSerializer(guideline).data
