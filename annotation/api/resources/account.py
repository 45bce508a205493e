"""The caller's account. A token cannot make tokens, so revoking a leaked one ends the leak."""

from typing import Any, TypedDict

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request

from annotation import access
from annotation.api.paging import Page, PageQuery, page_of
from annotation.api.routes import SIGNED_IN, Routes
from annotation.models import ApiToken
from annotation.people import api_tokens

routes = Routes("Account")


class Caller(TypedDict):
    username: str
    may_create_projects: bool
    token: int


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = ApiToken
        fields = read_only_fields = ["id", "name", "ending", "created_at", "used_at"]


@routes.get("me", SIGNED_IN, gives=Caller)
def get_caller(request: Request) -> Caller:
    """Whose token this is"""
    may_create = access.may_create_projects(request.user)
    return Caller(username=request.user.username, may_create_projects=may_create, token=request.auth.pk)


@routes.get("tokens", SIGNED_IN, query=PageQuery, gives=Page[TokenSerializer])
def list_tokens(request: Request, query: dict[str, Any]) -> Page[Any]:
    """List your tokens"""
    return page_of(request, request.user.api_tokens.all(), TokenSerializer, query)


@routes.delete("tokens/<int:token_id>", SIGNED_IN)
def revoke_token(request: Request, token_id: int) -> None:
    """Revoke one of your tokens"""
    if not api_tokens.revoke(account=request.user, token_id=token_id):
        raise Http404("You have no such token.")
