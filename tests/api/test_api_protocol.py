"""Tokens, limits, the description and the manual."""

import dataclasses
import os
import subprocess
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from annotation.api.description import openapi
from annotation.api.resources import items, projects, quality
from annotation.browsing.filters import Filters
from annotation.errors import InputError
from annotation.models import Account, ApiToken
from annotation.people import api_tokens
from frontend.forms.projects import SettingsForm
from frontend.forms.quality import ControlsForm
from tests.support.api_client import Api
from tests.support.doc_examples import examples, run_python_examples
from tests.support.factories import client_of

JSON = "application/json"


def test_a_token_is_stored_as_a_hash_and_stops_when_revoked(lead, annotator):
    api, spare, other = Api(lead), Api(lead), Api(annotator)
    assert api.token[8:-4] not in str(list(ApiToken.objects.values()))
    own, second = api.get("/tokens")["results"]
    assert (own["ending"], bool(own["used_at"]), second["used_at"]) == (api.token[-4:], True, None)
    other.delete(f"/tokens/{own['id']}", 404)
    client_of(annotator).post(f"/account/tokens/{own['id']}/revoke/")
    assert api.get("/me")["token"] == own["id"]
    spare.delete(f"/tokens/{own['id']}")
    assert "revoked" in api.get("/me", 401)["detail"]
    Account.objects.filter(pk=lead.account_id).update(is_active=False)
    spare.get("/me", 401)
    for header in [
        "Bearer",
        "Bearer a b",
        "Bearer å",
        "Bearer \0",
        f"Bearer {ApiToken.objects.first().token_hash}",
        "",
    ]:
        assert Client().get("/api/v1/me", headers={"Authorization": header}).status_code == 401


def test_tokens_are_named_and_few(outsider):
    for name in ["", " ", "\0", "x" * 101]:
        with pytest.raises(InputError, match="a name"):
            api_tokens.issue(account=outsider, name=name)
    with pytest.raises(InputError, match="at most 50"):
        for _ in range(51):
            api_tokens.issue(account=outsider, name="Many")


def test_refusals_are_json_with_the_cause(lead):
    api = Api(lead)
    for body, status, cause in [
        ('{"name": ', 400, "not valid JSON"),
        (b'{"name": "\xff"}', 400, "not valid JSON"),
        ('{"name": "\\ud800"}', 400, "not valid JSON"),
        ('{"name": "\\u0000"}', 400, "null character"),
        ("[" * 21 + "]" * 21, 400, "20 levels"),
        ("[" * 100_000, 400, "JSON"),
        (" " * 2_000_001, 413, "2 MB"),
        ("null", 400, "No data"),
        ("[]", 400, "dictionary"),
        ('{"overlapp": 2}', 400, "overlapp: There is no such field"),
        ('{"overlap": 1e400}', 400, "JSON"),
        ('{"overlap": 0}', 400, "overlap: "),
    ]:
        assert cause in api.call("patch", "settings", status, data=body, content_type=JSON)["detail"]
    assert JSON in api.call("patch", "settings", 415, data="name=x", content_type="text/plain")["detail"]
    api.call("patch", "settings", 411, data="", content_type=JSON, headers={"Transfer-Encoding": "chunked"})
    assert "multipart" in api.post("imports", 415, files=[])["detail"]
    files = [SimpleUploadedFile(f"{number}.txt", b"Text") for number in range(101)]
    assert "100 files" in api.call("post", "imports", 413, data={"files": files})["detail"]
    assert "500 MB" in api.call("post", "imports", 413, CONTENT_LENGTH=str(10**10))["detail"]
    assert "too many" in api.get("items", 413, groups=["x"] * 1001)["detail"]
    for query in [{"limit": 501}, {"cursor": "x"}, {"q": "\0"}, {"faster_than": "nan"}, {"since": "0000-01-01"}]:
        assert list(api.get("items", 400, **query)["fields"]) == list(query)
    for address in [f"items/{10**30}", "publications/1/files/a%00", "/projects/a%00"]:
        api.get(address, 404)
    assert "no such address" in api.client.get("/api/v2/projects").json()["detail"]
    assert "not allowed" in api.client.put("/api/v1/projects").json()["detail"]
    assert api.patch("settings/", name="With a slash")["name"] == "With a slash"


def test_limits_and_filters_are_those_of_the_pages():
    for form, serializer in [(SettingsForm, projects.SettingsSerializer), (ControlsForm, quality.ControlsSerializer)]:
        for name, field in form.base_fields.items():
            for limit in ["min_value", "max_value", "max_length"]:
                assert getattr(serializer().fields[name], limit, None) == getattr(field, limit, None), name
    assert set(items.FilterQuery().fields) == {field.name for field in dataclasses.fields(Filters)}


def test_the_description_is_valid_and_public(client):
    openapi.cache_clear()
    GENERATOR_STATS.reset()
    described = client.get("/api/v1/openapi.json").json()
    assert not GENERATOR_STATS
    validate_schema(described)
    operations = [operation for methods in described["paths"].values() for operation in methods.values()]
    assert all(operation["summary"] and operation["security"] == [{"token": []}] for operation in operations)


def test_pages_do_not_load_the_api_nor_the_api_numpy(tmp_path):
    script = """if True:
        import sys, samsvar.wsgi, django.urls
        django.urls.reverse("projects")
        assert not {"rest_framework", "drf_spectacular"} & set(sys.modules)
        from annotation.api.description import openapi
        openapi()
        assert not {"numpy", "pandas", "scipy", "sklearn", "matplotlib"} & set(sys.modules)"""
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "samsvar.settings", "SAMSVAR_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)


def test_the_manuals_examples_work(lead, live_server, worker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAMSVAR_URL", live_server.url)
    monkeypatch.setenv("SAMSVAR_TOKEN", Api(lead).token)
    [(_, command)] = examples("reference/api.md", "sh")
    assert '"username":"lead"' in subprocess.check_output(command, shell=True, text=True)
    run_python_examples("reference/api.md", "REST")
    assert len((tmp_path / "gold.jsonl").read_text().splitlines()) == 3


@pytest.mark.browser
def test_a_token_is_made_and_revoked_on_the_account_page(open_page, lead):
    page = open_page(lead)
    page.goto("/account/")
    page.get_by_label("What the token is for").fill("<b>Nightly</b>")
    page.get_by_role("button", name="Make a token").click()
    token = page.get_by_label("Token", exact=True).input_value()
    headers = {"Authorization": f"Bearer {token}"}
    assert page.request.get("/api/v1/me", headers=headers).json()["username"] == "lead"
    page.get_by_role("link", name="Back to your account").click()
    page.get_by_role("button", name="Revoke <b>Nightly</b>").wait_for()
    assert token not in page.content()
    page.get_by_role("button", name="Revoke").click()
    page.get_by_text("The token is revoked.").wait_for()
    assert page.request.get("/api/v1/me", headers=headers).status == 401
    page.get_by_role("link", name="the API").click()
    page.get_by_text("Save answers, and get your next documents").click()
    page.locator("#save_answers").get_by_role("link", name="ChangeRequest").click()
    assert page.locator(":target").inner_text() == "ChangeRequest"
