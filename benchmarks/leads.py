"""A lead who works through the API."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Any

import orjson
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from annotation.models import Account, Job, Project
from annotation.people import api_tokens
from benchmarks.installation import HOST, PATIENCE_SECONDS, Installation


class ScriptedLead:
    def __init__(self, installation: Installation, project: Project) -> None:
        self.port, self.project = installation.port, project
        account = Account.objects.create_user(f"lead-of-{project.slug}")
        project.members.create(name="lead", account=account, is_lead=True, is_annotator=False)
        self.token = api_tokens.issue(account=account, name="script")

    def start_import(self, table: Path) -> Job:
        with table.open("rb") as file:
            upload = self.ask("POST", "imports", encode_multipart(BOUNDARY, {"files": file}), MULTIPART_CONTENT)
        return Job.objects.get(pk=self.ask("POST", f"imports/{upload['id']}/start", b"{}")["id"])

    def ask(self, *request: Any) -> Any:
        with self.open(*request) as response:
            return orjson.loads(response.read())

    @contextmanager
    def open(self, method: str, path: str, body: bytes = b"", kind: str = "application/json") -> Iterator[HTTPResponse]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        with closing(HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, f"/api/v1/projects/{self.project.slug}/{path}", body or None, headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise HTTPException(f"{method} {path} was answered with status {response.status}.")
            yield response
