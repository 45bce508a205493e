"""Settings, the proxy, probes and logs."""

import logging
import re
import subprocess
import sys
from ipaddress import ip_network
from pathlib import Path

import pytest
from django.core.mail import mailers
from django.db import OperationalError, connection
from django.test import Client

from annotation.background import jobs
from annotation.errors import InputError
from annotation.models import Item
from annotation.people import invitations
from samsvar import environment
from samsvar.logs import Discreet
from tests.support.api_client import Api
from tests.support.factories import PASSWORD, add_texts, client_of

ROOT = Path(__file__).parents[2]
PRIVATE = "a private sentence"


def test_every_variable_that_is_read_is_in_the_manual():
    packages = ("samsvar", "frontend", "annotation", "learning", "agreement")
    code = "".join(path.read_text() for package in packages for path in (ROOT / package).rglob("*.py"))
    read = set(re.findall(r'(?:environ\.get|environ\.setdefault|getenv|env\.\w+|text|entries)\("([A-Z][A-Z_]+)"', code))
    read |= set(re.findall(r'environ\["(\w+)"\](?! =)', code))
    read |= set(re.findall(r"\$\{(\w+)", "".join(path.read_text() for path in ROOT.glob("docker-compose*.yml"))))
    assert {"SAMSVAR_HOME", "DATABASE_URL", "SAMSVAR_OIDC_NAME", "POSTGRES_PASSWORD"} < read
    listed = set(re.findall(r"^\| `([A-Z_]+)` \|", (ROOT / "docs/reference/operations.md").read_text(), re.MULTILINE))
    assert listed ^ read <= {"DJANGO_SETTINGS_MODULE", "OPENBLAS_NUM_THREADS", "COMPOSE_FILE"}


@pytest.mark.parametrize(
    ("read", "name", "value"),
    [
        (environment.public_url, "SAMSVAR_URL", "lab.example.org"),
        (environment.public_url, "SAMSVAR_URL", "http://lab.example.org/samsvar"),
        (environment.public_url, "SAMSVAR_URL", "http://lab.example.org:port"),
        (environment.public_url, "SAMSVAR_URL", "https://lab.example.org"),
        (environment.proxies, "SAMSVAR_PROXIES", "nginx"),
        (environment.database, "DATABASE_URL", "samsvar"),
        (environment.database, "DATABASE_URL", "mysql://lab.example.org/samsvar"),
        (environment.database, "DATABASE_URL", "postgres://user:pass/word@lab.example.org/samsvar"),
        (environment.log_level, "SAMSVAR_LOG_LEVEL", "debug"),
        (environment.mail_server, "SAMSVAR_MAIL_URL", "mail.example.org"),
        (environment.mail_server, "SAMSVAR_MAIL_URL", "smtp://mail.example.org"),
        (environment.sign_in_provider, "SAMSVAR_OIDC_ISSUER", "http://login.example.org"),
        (environment.sign_in_provider, "SAMSVAR_OIDC_ISSUER", "https://login.example.org"),
    ],
)
def test_a_setting_that_cannot_work_is_named(read, name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name):
        read()


def test_a_mail_server_is_read_from_its_address(monkeypatch, settings):
    monkeypatch.setenv("SAMSVAR_URL", "http://Lab.example.org:80/")
    monkeypatch.setenv("SAMSVAR_MAIL_URL", "smtp+tls://me%40example.org:p%2Fw@mail.example.org")
    settings.MAILERS = {"default": {"OPTIONS": environment.mail_server()}}
    wanted = {"username": "me@example.org", "password": "p/w", "port": 587, "use_tls": True}
    assert {name: getattr(mailers.default, name) for name in wanted} == wanted
    assert environment.public_url() == "http://lab.example.org"


def test_djangos_deployment_check_is_clean_behind_a_proxy(samsvar):
    env = samsvar.env | {"SAMSVAR_URL": "https://lab.example.org", "SAMSVAR_PROXIES": "127.0.0.1"}
    script = (
        "import django, sys; django.setup(); from django.core.management import call_command;"
        "call_command('check', deploy=True, fail_level='DEBUG'); assert 'allauth' not in sys.modules"
    )
    checked = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert "no issues" in checked.stdout, checked.stderr
    assert checked.returncode == 0, checked.stderr


def test_only_a_proxy_is_believed_about_the_client(outsider, settings):
    def attempt(peer, forwarded, password="guess"):
        client = Client(REMOTE_ADDR=peer, headers={"X-Forwarded-For": forwarded, "X-Forwarded-Proto": "https"})
        response = client.post("/sign-in/", {"username": "outsider", "password": password})
        return response.status_code, response.wsgi_request.is_secure()

    assert [attempt("10.0.0.5", f"192.0.2.{number}") for number in range(10)][-1] == (429, False)
    settings.SAMSVAR_PROXIES = [ip_network("10.1.0.0/16")]
    assert attempt("10.0.0.5", "192.0.2.99", PASSWORD) == (429, False)
    assert [attempt("::ffff:10.1.0.2", f"192.0.2.{number}, 10.1.7.7") for number in range(10)][-1] == (429, True)
    assert attempt("10.1.0.2", "192.0.2.1", PASSWORD) == (302, True)
    assert attempt("10.1.0.2", "no address", PASSWORD) == (302, True)


def test_health_needs_no_database_and_readiness_no_worker(db):
    def down(*_):
        raise OperationalError

    assert Client().get("/ready").json() == {"database": True, "worker": False}
    jobs.mark_alive(worker="one")
    assert Client().get("/ready").json() == {"database": True, "worker": True}
    with connection.execute_wrapper(down):
        assert [Client().get(probe).status_code for probe in ("/health", "/ready")] == [200, 503]


def write_a_bad_row(*_):
    """PostgreSQL's error quotes the row."""
    try:
        Item.objects.update(position=-1)
    except Exception as error:
        raise ValueError(PRIVATE) from error


def test_logs_say_what_failed_and_hold_no_text_or_token(project, lead, transactional_db, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "samsvar")
    caplog.handler.setFormatter(Discreet())
    add_texts(project, [PRIVATE])
    [link] = invitations.invite(author=lead, names=["Cy"], roles=["annotator"])
    api = Api(lead)
    api.client.get("/api/v1/projects/films/items", {"q": PRIVATE})
    client_of(lead).get("/p/films/items/", {"q": PRIVATE})
    Client().get(link.path + "mistyped")
    Client().get(link.path, HTTP_HOST="unknown.example.org")
    Client().post("/sign-in/", {"username": PRIVATE, "password": PRIVATE, "next": link.path})
    monkeypatch.setattr(invitations, "find_invitation", write_a_bad_row)
    assert Client(raise_request_exception=False).get(link.path).status_code == 500
    monkeypatch.setitem(jobs.HANDLERS, "report", f"{__name__}.write_a_bad_row")
    jobs.run((job := jobs.create(project=project, kind="report")).pk)
    logging.getLogger("celery.app.trace").error("Task raised: %(exc)s", {"exc": repr(ValueError(PRIVATE))})
    logging.getLogger("_granian").error(f'Raised\nTraceback (most recent call last):\n  File "a.py"\nE: {PRIVATE}')

    for secret in ("private", link.path.split("/")[2], api.token):
        assert secret not in caplog.text
    for useful in (
        "GET /join/<str:token>/ from 127.0.0.1 500",
        f"GET /p/<str:slug>/items/ from 127.0.0.1 by account {lead.account_id} 200",
        f"Job {job.pk} (report) failed",
        "in write_a_bad_row",
        "IntegrityError: " + ("SQLITE_CONSTRAINT_CHECK" if connection.vendor == "sqlite" else "CheckViolation"),
        "SAMSVAR_HOSTS",
    ):
        assert useful in caplog.text
