"""A real server with a sign-in provider and a mail server, and whom it contacts."""

import html
import os
import re
import subprocess
import sys
import time

import pytest
import requests

from tests.commands.test_serve import Server, query
from tests.conftest import wait_until
from tests.support.factories import PASSWORD
from tests.support.servers import Mailbox, Provider, running, spare_port

# Python runs this first in every process. It only takes notes.
OBSERVER = """
import os, sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        place = arguments[1]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        place = (*arguments, None)[:2]
    else:
        return
    if isinstance(place, tuple):
        with open(os.environ["CONTACTS"], "a") as notes:
            print(*place[:2], file=notes)

sys.addaudithook(note)
"""


class Browser(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def open(self, address):
        return self.get(address if address.startswith("http") else self.url + address)

    def send_form(self, address, /, **fields):
        self.open("/sign-in/")
        fields["csrfmiddlewaretoken"] = self.cookies["csrftoken"]
        return self.post(address if address.startswith("http") else self.url + address, fields)

    def to_provider(self, **fields):
        return html.unescape(re.search(r'0; url=(.*?)"', self.send_form("/oidc/", **fields).text)[1])

    def through_provider(self, **fields):
        return self.get(self.to_provider(**fields))

    @property
    def name(self):
        return (found := re.search("signed in as <bdi>(.*?)<", self.open("/account/").text)) and found[1]


@pytest.fixture
def observed(samsvar, tmp_path):
    """Makes the commands note each address that they look up or contact, and reads the notes."""
    (folder := tmp_path / "observer").mkdir()
    (folder / "sitecustomize.py").write_text(OBSERVER)
    (notes := folder / "contacts").touch()
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    samsvar.env.update(PYTHONPATH=path, CONTACTS=str(notes))
    return lambda: set(notes.read_text().splitlines())


@pytest.fixture
def installation(samsvar, observed, tmp_path):
    with running(Provider()) as provider, running(Mailbox()) as mailbox:
        port = spare_port()
        env = samsvar.env | provider.env | {"SAMSVAR_LOG_LEVEL": "info", "SAMSVAR_URL": f"http://127.0.0.1:{port}"}
        env["SAMSVAR_MAIL_URL"] = f"smtp://127.0.0.1:{mailbox.port}"
        server = Server(["serve", "--port", str(port)], env, tmp_path)
        try:
            server.wait_until_up()
            yield server, provider, mailbox, env
        finally:
            server.process.kill()
            server.process.wait()


@pytest.mark.browser
def test_signing_in_at_a_provider(installation, samsvar, observed, tmp_path, chromium):
    server, provider, mailbox, env = installation
    owner = Browser(server.url)
    owner.send_form(server.links[0], username="ana", password=PASSWORD, repeated=PASSWORD)
    owner.send_form("/account/email/", address="ana@example.org", password=PASSWORD)
    mail = wait_until(lambda: mailbox.messages)[0]
    assert "is confirmed" in owner.open(re.search(r"http\S+", mail.get_content())[0]).text
    token = re.search(r"samsvar_[0-9a-f]{64}", owner.send_form("/account/tokens/", name="test").text)[0]
    api = {"headers": {"Authorization": f"Bearer {token}"}}
    owner.post(
        f"{server.url}/api/v1/projects", json={"name": "Films", "preset": "senticomments"}, **api
    ).raise_for_status()
    invited = owner.post(f"{server.url}/api/v1/projects/films/invitations", json={"names": ["A", "B"]}, **api)
    first, second = (link["url"] for link in invited.json()["links"])

    # The same name and a verified address are not the same person.
    provider.person = {"sub": "7", "preferred_username": "ana", "email": "ana@example.org", "email_verified": True}
    namesake = Browser(server.url)
    assert "No account here is linked" in namesake.through_provider().text
    assert namesake.name is None
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(first)
        page.get_by_role("button", name="Continue with Campus").click()
        page.get_by_role("link", name="ana-2").wait_for()
        assert "/p/films/" in page.url
    assert namesake.open(first).status_code == 410

    for provider.forged in [{"aud": "another"}, {"iss": "another"}, {"exp": time.time() - 900}, {"sub": "8"}]:
        assert "not valid" in namesake.through_provider().text
    provider.forged = {}
    assert "another browser" in Browser(server.url).get(namesake.to_provider()).text
    assert namesake.name is None
    assert namesake.through_provider(next="//127.0.0.1:1/").url == f"{server.url}/"
    assert namesake.name == "ana-2"
    assert "Set a password first" in namesake.send_form("/account/oidc/unlink/").text
    assert "another account" in owner.through_provider(link="").text

    provider.person = {"sub": "9", "preferred_username": "someone else"}
    assert "You can now sign in" in owner.through_provider(link="").text
    again = Browser(server.url)
    assert again.through_provider(next="/account/").url.endswith("/account/")
    assert again.name == "ana"
    provider.person = None
    assert "did not sign you in" in Browser(server.url).through_provider().text

    provider.person, late = {"sub": "10"}, Browser(server.url)
    address = late.to_provider(invitation=second.split("/")[-2])
    query(tmp_path / "home", "DELETE FROM annotation_invitation WHERE name = 'B'")
    assert "was revoked" in late.get(address).text
    assert query(tmp_path / "home", "SELECT count(*) FROM annotation_account") == [(2,)]

    log = server.log.read_text().removeprefix(server.greeting)
    assert "GET /oidc/callback/" in log
    assert not [one for one in [*provider.issued, provider.secret, token, first.split("/")[-2]] if one in log]
    chosen = {f"127.0.0.1 {port}" for port in (server.port, provider.server_port, mailbox.port)}
    assert chosen <= observed()
    assert {contact for contact in observed() - chosen if not contact.endswith(" None")} == set()

    # The provider leaves no table behind, so accounts can go and backups open without it.
    assert query(tmp_path / "home", "SELECT app FROM django_migrations WHERE app LIKE '%account'") == []
    script = "import django; django.setup(); from annotation.models import *; Account.objects.last().delete()"
    subprocess.run([sys.executable, "-c", script], env=env, check=True)


@pytest.mark.slow
def test_the_demo_and_the_commands_contact_nobody(samsvar, observed, tmp_path, chromium):
    server, asked = Server(["demo", "--port", "0"], samsvar.env, tmp_path), set()
    try:
        server.wait_until_up()
        with chromium.new_context() as context:
            context.on("request", lambda request: asked.add(request.url))
            page = context.new_page()
            page.goto(server.links[0])
            page.get_by_role("button", name="Sign out").wait_for()
            [(slug,), *_] = query(tmp_path / "home/demo", "SELECT slug FROM annotation_project ORDER BY id")
            for part in ("dashboard", "items", "annotate", "adjudicate", "data", "team", "guidelines", "settings"):
                assert page.goto(f"{server.url}/p/{slug}/{part}/").ok
            assert page.goto(f"{server.url}/api/v1").ok
    finally:
        server.process.kill()
        server.process.wait()
    assert [url for url in asked if not url.startswith(server.url)] == []
    samsvar.env["SAMSVAR_HOME"] = str(tmp_path / "home/demo")
    samsvar("report", slug, "--format", "html")
    samsvar("export", slug, "--format", "xlsx", "--output", "all.xlsx")
    samsvar("backup", "all.zip")
    assert observed() == {"127.0.0.1 0", f"127.0.0.1 {server.port}"}


def test_the_model_hub_is_told_nothing_about_the_machine():
    pytest.importorskip("huggingface_hub")
    script = "import learning; from huggingface_hub.utils import build_hf_headers as h; print(h(token=False))"
    script += "; from huggingface_hub import constants; assert constants.HF_HUB_DISABLE_TELEMETRY"
    env = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name} | {"HF_HUB_OFFLINE": "1"}
    told = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True).stdout
    assert "user-agent" in told
    assert "torch" not in told and "agent/" not in told
