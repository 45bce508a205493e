"""Requests to the server, as a browser or a script sends them."""

from contextlib import closing
from http.client import HTTPConnection
from typing import Any, NamedTuple

import orjson

from annotation.models import Account
from annotation.people import api_tokens
from benchmarks import scene
from benchmarks.installation import HOST, PATIENCE_SECONDS, Installation


class Reply(NamedTuple):
    status: int
    is_page: bool
    body: bytes


class Visitor:
    def __init__(self, installation: Installation, account: Account | None) -> None:
        self.port = installation.port
        self.headers = {"Content-Type": "application/json", "Accept": "text/html", "Accept-Encoding": "identity"}
        if account:
            self.headers["Cookie"] = "=".join(scene.session_cookie(account))
            self.headers["Authorization"] = f"Bearer {api_tokens.issue(account=account, name='benchmark')}"

    def ask(self, method: str, address: str, body: Any = None) -> Reply:
        with closing(HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, address, None if body is None else orjson.dumps(body), self.headers)
            response = connection.getresponse()
            reply = Reply(response.status, response.headers.get_content_type() == "text/html", response.read())
        if reply.status >= 400 and reply.status != 405:
            raise RuntimeError(f"Status {reply.status}. {'' if reply.is_page else reply.body.decode()}")
        return reply
