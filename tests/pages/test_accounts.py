from datetime import timedelta

from axes.models import AccessAttempt
from django.db.models import F
from django.template.loader import render_to_string
from django.test import Client

from frontend.throttling import MOST_FAILING_NAMES
from tests.support.factories import PASSWORD, client_of, make_account


def sign_in(client, name, password=PASSWORD, **fields):
    return client.post("/sign-in/", {"username": name, "password": password, **fields})


def test_names_ignore_case_and_sign_in_stays_on_this_site(db, client):
    make_account("Жељко")
    assert sign_in(client, " жЕЉКО ", next="https://example.invalid/").url == "/"
    assert client.get("/").status_code == 200
    client.post("/sign-out/")
    assert client.get("/").status_code == 302


def test_wrong_passwords_add_up_however_the_name_is_typed(lead, annotator, client):
    for name in ["lead", "LEAD", "Lead"] * 3:
        assert b"is wrong" in sign_in(client, name, "wrong").content
    sign_in(client, "leaD", "wrong")
    locked = sign_in(client, "lead")
    assert locked.status_code == 429
    assert b"Too many attempts" in locked.content
    assert sign_in(client, "annotator").status_code == 302


def test_an_address_that_tries_many_names_is_paused_but_a_fumbling_class_is_not(lead, client):
    working = client_of(lead)
    for number in range(MOST_FAILING_NAMES - 1):
        sign_in(client, f"name{number}", "wrong")
    for _ in range(5):
        sign_in(client, "name0", "wrong")
    assert sign_in(Client(), "lead").status_code == 302
    sign_in(client, "one more", "wrong")
    assert sign_in(client, "lead").status_code == 429
    assert sign_in(Client(REMOTE_ADDR="192.0.2.1"), "lead").status_code == 302
    assert working.get("/").status_code == 200
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in(client, "lead").status_code == 302


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(lead):
    here, elsewhere = client_of(lead), client_of(lead)
    new = {"new_password1": "quite another phrase", "new_password2": "quite another phrase"}
    assert here.post("/account/", new | {"old_password": "wrong"}).status_code == 200
    assert here.post("/account/", new | {"old_password": PASSWORD}).status_code == 302
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)


def test_error_pages_say_what_happened(annotator):
    assert b"role of lead" in client_of(annotator).get("/p/films/team/").content
    assert b"no such page" in Client().get("/nothing/").content
    assert b"form has expired" in sign_in(Client(enforce_csrf_checks=True), "annotator").content
    assert "Something went wrong" in render_to_string("500.html")
