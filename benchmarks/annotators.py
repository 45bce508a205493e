"""A scripted annotator, over HTTP."""

import re
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from http.cookies import SimpleCookie
from itertools import islice
from typing import Any

import orjson
from django.urls import reverse

from annotation.models import Member
from annotation.schemes import Value
from benchmarks import scene
from benchmarks.installation import HOST, Installation


def submission(item: int, value: Value) -> dict[str, Any]:
    return {"key": uuid.uuid4().hex, "item": item, "state": "submitted", "value": value, "ms": 1}


class ScriptedAnnotator:
    """Sends what the annotation page sends, over one connection."""

    def __init__(self, installation: Installation, member: Member) -> None:
        self.port = installation.port
        self.path = reverse("annotate-sync", args=[member.project.slug])
        cookie = "=".join(scene.session_cookie(member.account))
        with closing(HTTPConnection(HOST, self.port)) as connection:
            connection.request("GET", reverse("annotate", args=[member.project.slug]), headers={"Cookie": cookie})
            response = connection.getresponse()
            [self.owner] = re.findall(r'"owner": ?"([^"]+)"', response.read().decode())
        token = SimpleCookie(response.headers["Set-Cookie"])["csrftoken"].value
        self.headers = {
            "Cookie": f"{cookie}; csrftoken={token}",
            "X-CSRFToken": token,
            "Content-Type": "application/json",
        }
        self.value = scene.any_value(member.project.scheme)
        self.held: dict[int, list[int]] = {}  # by document: its unanswered items

    def next_item(self) -> int:
        document, items = next(iter(self.held.items()))
        if len(items) == 1:
            del self.held[document]
        return items.pop(0)

    def work(self, rounds: int) -> list[float]:
        """The milliseconds of each round: save one answer, and get the next text. Any error ends the run."""
        return list(islice(self.rounds(), rounds))

    def rounds(self) -> Iterator[float]:
        with closing(HTTPConnection(HOST, self.port)) as connection:
            self.exchange(connection, [])
            while self.held:
                change = submission(self.next_item(), self.value)
                started = time.perf_counter()
                [receipt] = self.exchange(connection, [change])
                if receipt["outcome"] != "saved":
                    raise RuntimeError(f"A save failed: {receipt}")
                yield (time.perf_counter() - started) * 1000

    def send(self, connection: HTTPConnection, changes: list[dict[str, Any]]) -> None:
        body = orjson.dumps({"owner": self.owner, "changes": changes, "have": list(self.held)})
        connection.request("POST", self.path, body, self.headers)

    def exchange(self, connection: HTTPConnection, changes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The receipts."""
        self.send(connection, changes)
        response = connection.getresponse()
        if response.status != 200:
            raise HTTPException(f"A save was answered with status {response.status}.")
        reply = orjson.loads(response.read())
        for document in reply["documents"]:
            items = document["items"]
            self.held[document["id"]] = [item["id"] for item in items if not item["answer"]] or [items[0]["id"]]
        return reply["receipts"]
