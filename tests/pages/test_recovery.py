"""Forgotten passwords, and the administrator's pages."""

import re
import threading
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.test import Client

from annotation.background import jobs
from annotation.models import Account
from annotation.people import recovery
from samsvar.cli import main
from tests.support.api_client import Api
from tests.support.factories import PASSWORD, client_of, make_account
from tests.support.servers import spare_port

NEW = "an altogether new password"


@pytest.fixture
def administrator(db):
    return client_of(Account.objects.create_superuser("admin", password=PASSWORD))


@pytest.fixture
def mails(settings, mailoutbox):
    settings.SAMSVAR_MAIL, settings.SAMSVAR_URL = {"host": "unused"}, "http://testserver"
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}

    def sent():
        for thread in threading.enumerate():
            if thread.name == "mail":
                thread.join()
        found = [(mail.to[0], re.search(r"http\S+", mail.body)[0]) for mail in mailoutbox]
        mailoutbox.clear()
        Account.objects.update(mailed_at=None)
        return found

    return sent


def set_password(link):
    """The browser, signed in; None where the link is dead."""
    client = Client()
    if (opened := client.get(link)).status_code == 410:
        return None
    assert client.post(opened.url, {"new_password1": NEW, "new_password2": NEW}).url == "/"
    return client


def sign_in(name, password):
    return Client().post("/sign-in/", {"username": name, "password": password}).status_code


def test_a_link_by_mail_goes_only_to_a_confirmed_address(outsider, mails):
    own, stranger = client_of(outsider), Client()
    assert "wrong" in own.post("/account/email/", {"address": "me@example.org", "password": "guess"}).text
    own.post("/account/email/", {"address": "me@example.org", "password": PASSWORD})
    [(_, confirming)] = mails()
    client_of(make_account("other")).get(confirming)
    stranger.post("/forgotten/", {"who": "outsider"})
    assert (mails(), set(Account.objects.values_list("email", flat=True))) == ([], {""})

    own.get(confirming)
    asked = ["ME@example.org", "Outsider", "nobody"]
    replies = [stranger.post("/forgotten/", {"who": who}, HTTP_HOST="localhost", follow=True) for who in asked]
    assert all("a link is on its way" in reply.text for reply in replies)
    [(address, link)] = mails()  # one a minute, and never with the host that the request named
    assert (address, link[:24]) == ("me@example.org", "http://testserver/reset/")
    Client().get(link)  # as a mail program's preview does
    assert set_password(link).get("/account/").status_code == 200
    assert (set_password(link), own.get("/account/").status_code) == (None, 302)

    Account.objects.update(password="!only at a provider")
    stranger.post("/forgotten/", {"who": "outsider"})
    assert mails() == []


def test_a_mail_server_that_is_down_is_logged(outsider, mails, settings, caplog):
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": spare_port()}}}
    Account.objects.update(email="me@example.org")
    assert Client().post("/forgotten/", {"who": "outsider"}).status_code == 302
    assert mails() == []
    assert "SAMSVAR_MAIL_URL" in caplog.text


def test_the_administrators_link_ends_a_lockout_and_expires(administrator, outsider, monkeypatch):
    assert "Ask the administrator" in Client().get("/forgotten/").text
    assert [sign_in("outsider", "guess") for _ in range(10)][-1] == 429
    link = administrator.post(f"/administration/accounts/{outsider.pk}/reset/").context["link"]
    with monkeypatch.context() as later:
        later.setattr(PasswordResetTokenGenerator, "_now", lambda _: datetime.now() + timedelta(hours=25))
        assert not set_password(link)
    assert set_password(link)
    assert (sign_in("outsider", PASSWORD), sign_in("outsider", NEW)) == (200, 302)
    assert [Client().get(f"/reset/{number}/x/").status_code for number in ("AA", "OTk5" * 20, "%ff")] == [410] * 3


def test_the_command_line_gets_the_operator_in(db):
    def run(*arguments):
        return CliRunner().invoke(main, arguments)

    made = {"username": "Åse", "password": PASSWORD, "repeated": PASSWORD}
    assert Client().post(run("first-account").stdout.strip(), made).url == "/"
    assert "reset-password" in run("first-account").stderr
    assert "administrators are: Åse" in run("reset-password", "ase").stderr
    assert set_password(run("reset-password", "åse").stdout.strip())
    make_account("second")
    run("make-administrator", "second")
    assert Account.objects.filter(is_superuser=True).count() == 2


def test_an_account_that_is_switched_off_gets_in_nowhere(administrator, annotator):
    account, page, api = annotator.account, client_of(annotator), Api(annotator)
    link, address = recovery.reset_link(account), f"/administration/accounts/{account.pk}/"
    assert "Switched off" in administrator.post(address, {"change": "switch-off"}, follow=True).text
    assert (page.get("/").status_code, sign_in("annotator", PASSWORD), set_password(link)) == (302, 200, None)
    assert api.client.get("/api/v1/me").status_code == 401
    assert "Switch it on first" in administrator.post(f"{address}reset/", follow=True).text
    administrator.post(address, {"change": "switch-on"})
    assert sign_in("annotator", PASSWORD) == 302


def test_there_is_always_an_administrator(administrator, outsider):
    own = f"/administration/accounts/{Account.objects.get(username='admin').pk}/"
    for change in ("demote", "switch-off"):
        assert "only administrator" in administrator.post(own, {"change": change}, follow=True).text
    administrator.post(f"/administration/accounts/{outsider.pk}/", {"change": "promote"})
    administrator.post(own, {"change": "demote"})
    assert administrator.get("/administration/").status_code == 403


def test_the_page_of_jobs_shows_nothing_of_their_texts(administrator, project, django_assert_max_num_queries):
    assert "No worker is running" in administrator.get("/administration/").text
    jobs.mark_alive(worker="one@lab")
    for kind in ["import", "report"] * 30:
        jobs.create(project=project, kind=kind)
    project.jobs.filter(kind="import").update(state="failed", error="Row 3: a private text")
    with django_assert_max_num_queries(8):
        page = administrator.get("/administration/?state=failed").text
    assert all(part in page for part in ("one@lab", "Failed (30)", "Films"))
    assert "private" not in page
    assert "51 to 60 of 60" in administrator.get("/administration/?page=2").text
    assert [one.username for one in administrator.get("/administration/accounts/?q=LEA").context["page"]] == ["lead"]
