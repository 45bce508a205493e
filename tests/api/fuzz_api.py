"""Schemathesis against a server of the test's own. It takes minutes, so only `make fuzz` runs it."""

import os
import subprocess

import pytest
import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Job
from annotation.people import team
from annotation.transfer import uploads
from tests.support.api_client import Api
from tests.support.factories import add_texts, change, exchange, make_member, make_project

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.parametrize("phase", ["coverage", "fuzzing"])
@pytest.mark.parametrize("scheme", ["senticomments", "norec-fine"])
def test_schemathesis_finds_no_fault(scheme, phase, live_server, worker, tmp_path):
    project = make_project(scheme=scheme)
    lead, items = project.members.get(), add_texts(project, [f"Text number {number}" for number in range(8)])
    team.update_member(member=lead, is_annotator=True, is_adjudicator=True)
    for name, label in [("ana", "+1"), ("bo", "-1")]:
        exchange(member := make_member(project, name))
        exchange(member, *(change(item.pk, None if project.scheme.opinions else label) for item in items))
    add_texts(project, ["Still to be answered"])
    sources = [
        uploads.store(author=lead, files=[SimpleUploadedFile("texts.csv", b"id,text\n1,Lovely\n")]).pk for _ in range(2)
    ]
    api = Api(lead)
    job = api.post("publications", 202)["job"]["id"]
    # Real ids, so that requests get past the look-up. The caller's own token and membership are spared.
    ids = {"slug": project.slug, "item_id": items[0].pk, "import_id": sources[0], "member_id": member.pk}
    ids |= {"group_id": project.groups.create(name="Group").pk, "token_id": 0, "job_id": job}
    ids |= {"version": 1, "publication_id": 1, "name": "methods.txt"}
    config = {
        "parameters": {f"path.{name}": value for name, value in ids.items()},
        "operations": [
            {"include-operation-id": "discard_import", "parameters": {"path.import_id": sources[1]}},
            {"include-operation-id": "delete_project", "parameters": {"path.slug": make_project("Spare").slug}},
        ],
    }
    (tmp_path / "schemathesis.toml").write_text(tomli_w.dumps(config))
    command = [os.environ["SCHEMATHESIS"], "run", f"{live_server.url}/api/v1/openapi.json", "--checks", CHECKS]
    command += ["--header", f"Authorization: Bearer {api.token}", "--phases", phase]
    command += ["--no-color", "--suppress-health-check", "all"]
    if phase == "fuzzing":
        command += ["--max-time", os.environ.get("FUZZ_SECONDS", "120")]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
    assert api.get("/projects/films")["roles"] == ["annotator", "adjudicator", "lead"]
    assert not Job.objects.filter(error__contains="unexpectedly")
