"""How a request says who sends it, and how JSON is read and written."""

from typing import IO, Any

import orjson
from rest_framework import exceptions
from rest_framework.authentication import TokenAuthentication as BaseTokenAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer

from annotation.api.faults import TooLarge
from annotation.models import Account, ApiToken
from annotation.people import api_tokens

MAX_JSON_MB = 2
MAX_DEPTH = 20


class TokenAuthentication(BaseTokenAuthentication):
    """Cookies count for nothing here, so no other site can make a browser call the API."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Account, ApiToken]:
        if not (token := api_tokens.use(token=key)):
            raise exceptions.AuthenticationFailed(
                "This token is unknown, or was revoked. Make one on your account page."
            )
        return token.account, token


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        most = MAX_JSON_MB * 1_000_000
        if len(content := stream.read(most + 1)) > most:
            raise TooLarge(f"A JSON body is at most {MAX_JSON_MB} MB. Send less at a time, or upload a file.")
        try:
            data = orjson.loads(content)
        except orjson.JSONDecodeError as error:
            raise exceptions.ParseError(f"The body is not valid JSON: {error}.") from None
        _check(data, MAX_DEPTH)
        return data


def _check(data: Any, levels_left: int) -> None:
    if isinstance(data, str) and "\0" in data:
        raise exceptions.ParseError("The body holds a null character. Remove it.")
    if isinstance(data, list | dict):
        if not levels_left:
            raise exceptions.ParseError(f"JSON may be nested at most {MAX_DEPTH} levels deep.")
        for part in [*data, *data.values()] if isinstance(data, dict) else data:
            _check(part, levels_left - 1)


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else orjson.dumps(data, default=_plain)


def _plain(value: object) -> Any:
    """Named tuples, and text that waits to be translated."""
    return list(value) if isinstance(value, tuple) else str(value)


class AlwaysJson(DefaultContentNegotiation):
    """A client that asks for `text/csv` must get its export, and not a 406."""

    def select_renderer(self, request: Any, renderers: list[Any], format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type
