"""Every address declares who may open it, refuses everybody else, and shows nothing that it should not."""

import json

import pytest
from django.apps import apps
from django.db import transaction
from django.test import Client
from django.utils import timezone

from annotation import access
from annotation.access import Role
from annotation.models import Account, Gold, Member
from annotation.people import invitations, recovery
from annotation.quality import control, practice
from benchmarks.addresses import address_of, every_endpoint, every_pattern, rule_of
from samsvar import api_urls
from tests.support.api_client import Api
from tests.support.factories import PASSWORD, add_texts, change, client_of, exchange, make_account, make_member
from tests.support.furnishing import furnish

PUBLIC = {
    *("sign-in", "sign-in-link", "sign-out", "invitation", "forgotten", "reset-password"),
    *("oidc-begin", "oidc-return", "health", "ready"),
}
# Enough for most addresses to act, were they to find the object.
FORM = {"name": "Taken", "text": "Taken", "verdict": "accepted", "change": "promote", "confirm": "on", "open": ""}


@pytest.fixture
def films(db):
    return furnish("films", "ours")


def pages():
    return [pattern for pattern in every_pattern() if rule_of(pattern) != "public"]


def requests():
    """The pattern, a method that it takes, and its rule; for the pages and the API."""
    for pattern in pages():
        yield from ((pattern, method, rule_of(pattern)) for method in ("GET", "POST"))
    for pattern in every_endpoint():
        yield from ((pattern, method, rule) for method, rule in pattern.callback.access_rules.items())


class Visitor:
    def __init__(self, who=None):
        self.page, self.api = (client_of(who), Api(who).client) if who else (Client(), Client())

    def ask(self, method, address, form=FORM):
        if not address.startswith("/api/"):
            return self.page.get(address) if method == "GET" else self.page.post(address, form)
        fields = {"discussions": ["text"], "freeze": ["name"], "verdict": ["verdict"], "groups": ["name"]}
        body = {name: FORM[name] for part in address.split("/") for name in fields.get(part, [])}
        return self.api.generic(method, address, "" if method == "GET" else json.dumps(body), "application/json")

    def read(self, method, address):
        """What it shows, after any redirect; with nothing changed."""
        with transaction.atomic():
            response = self.ask(method, address)
            response = self.page.get(response.url, follow=True) if response.status_code == 302 else response
            content = response.getvalue().decode(errors="replace")
            transaction.set_rollback(True)
        return content


def all_rows():
    models = apps.get_app_config("annotation").get_models()
    rows = {
        (model.__name__, repr([bytes(cell) if isinstance(cell, memoryview) else cell for cell in row]))
        for model in models
        for row in model._base_manager.values_list()
    }
    return {row for row in rows if not (row[0] == "ApiToken" and "'test'" in row[1])}


def test_every_view_declares_a_guard():
    assert [str(pattern.pattern) for pattern in every_pattern() if not rule_of(pattern)] == []
    assert {pattern.name for pattern in every_pattern() if rule_of(pattern) == "public"} == PUBLIC
    *reference, _ = api_urls.api_patterns
    assert {page.name: rule_of(page) for page in reference} == {"api-reference": "public", "api-description": "public"}
    for pattern in every_endpoint():
        assert set(pattern.callback.view_class().allowed_methods) - {"OPTIONS"} == set(pattern.callback.access_rules)
    for pattern, _, rule in requests():
        assert (rule in list(Role)) == ("slug" in pattern.pattern.converters), pattern
        assert (rule == "administrator") == str(pattern.pattern).startswith("administration/"), pattern


def test_every_address_refuses_those_without_its_role_and_changes_nothing(films):
    project, every_role = films.project, {"is_lead": True, "is_adjudicator": True}
    removed = make_member(project, "removed", removed_at=timezone.now(), **every_role)
    outside = [Visitor(furnish("other", "theirs").lead), Visitor(removed)]
    administrator, stranger = Visitor(Account.objects.create_superuser("admin")), Visitor()
    inside = {
        Role.ANNOTATOR: Visitor(films.people[0]),
        Role.ADJUDICATOR: Visitor(make_member(project, "judge", is_annotator=False, is_adjudicator=True)),
        Role.LEAD: Visitor(make_member(project, "second", is_annotator=False, is_lead=True)),
    }
    stranger.api = client_of(films.lead)  # a browser's session is no key to the API
    before = all_rows()
    for pattern, method, rule in requests():
        address = address_of(pattern, "films", films.ids)
        refusal = stranger.ask(method, address)
        if refusal.status_code == 405:
            continue
        assert refusal.status_code == 401 or refusal.url.startswith("/sign-in/"), address
        if rule == "signed-in":
            continue
        refused = {who: 403 for role, who in inside.items() if rule not in (role, Role.MEMBER)}
        refused |= (
            dict.fromkeys(outside, 403) if rule == "administrator" else dict.fromkeys([*outside, administrator], 404)
        )
        for who, status in refused.items():
            response = who.ask(method, address)
            assert (response.status_code, b"ours text" in response.content) == (status, False), (method, address)
    assert all_rows() == before


def test_the_ids_of_another_project_reach_nothing(db):
    other = furnish("other", "hidden-word")
    theirs = all_rows()
    films = furnish("films", "ours")
    lead, found = Visitor(films.lead), set()
    for pattern, method, rule in requests():
        own, foreign = (address_of(pattern, "films", one.ids) for one in (films, other))
        if own == foreign or rule == "administrator":
            continue
        response = lead.ask(method, foreign)
        assert response.status_code in (302, 400, 404, 405) or not response.getvalue().strip(b"{}[]"), (method, foreign)
        assert "hidden-word" not in lead.read(method, foreign), (method, foreign)
        if method == "GET" and lead.ask(method, own).status_code == 200:
            found.add(own.split("/")[-2 if own.startswith("/api/") else -3])
    # The ids are real: the project's own open these.
    assert {"items", "imports", "jobs", "discussions", "members", "files", "rounds", "experiments"} <= found

    ids = other.ids
    form = FORM | dict.fromkeys(["item", "items", "selected"], ids["items"]) | {"group": ids["groups"]}
    for part in ("items/act", "gold/examples", "team"):
        for action in ("exclude", "send", "reveal"):
            assert b"hidden-word" not in lead.ask("POST", f"/p/films/{part}/", form | {"action": action}).content
    for part in ("items", "items/count", "adjudicate/item", "annotate/earlier", "dashboard/annotator", "data/export"):
        query = dict.fromkeys(["item", "id", "before"], ids["items"]) | {"member": ids["members"], "q": "text"}
        assert b"hidden-word" not in lead.page.get(f"/p/films/{part}/", query).getvalue()
    assert exchange(films.lead, change(ids["items"], "+1")).receipts[0]["outcome"] != "saved"
    assert theirs - all_rows() == set()


def everything_shown(member, ids):
    visitor, slug = Visitor(member), member.project.slug
    open_to_all = (Role.MEMBER, Role.ANNOTATOR, "signed-in")
    asked = [(method, address_of(pattern, slug, ids)) for pattern, method, rule in requests() if rule in open_to_all]
    return "".join(visitor.read(method, address) for method, address in asked)


def test_an_annotator_sees_nothing_of_others_until_they_have_answered(films):
    films.project.overlap = 3
    films.project.save()
    control.update_controls(project=films.project)
    member = make_member(films.project, "new")
    shown = everything_shown(member, films.ids)
    assert "ours guidelines" in shown
    private = (
        "note",
        "flag",
        "correction",
        "reason",
        "remark",
        "comment",
        "error",
        "invited",
        "token",
        "uploaded",
        "0",
    )
    assert [part for part in private if f"ours {part}" in shown] == []


def test_a_baseline_group_finds_the_guidelines_nowhere(films, django_capture_on_commit_callbacks):
    project, experiment = films.project, films.experiment.project
    item = add_texts(project, ["for practice"])[0]
    value = {"label": "+1", "note": "as ours guidelines say"}
    Gold.objects.filter(item__project=project).delete()
    Gold.objects.create(item=item, origin=Gold.Origin.IMPORT, value=value, label="+1", updated_at=timezone.now())
    with django_capture_on_commit_callbacks(execute=True):
        control.update_controls(project=project, practice_size=1, practice_rounds=1)
    plain = make_member(project, "plain", group=project.groups.create(name="Plain", full_guidelines=False))
    reader, in_parent = make_member(project, "reader"), make_member(project, "participant")
    in_experiment = make_member(experiment, "participant", group=experiment.baseline)
    for member in (plain, reader, in_parent):
        assert exchange(member).guideline_version == (2 if member == reader else 0)
        exchange(member, change(item.pk, "-1"))
        practice.hand_in(member=Member.objects.get(pk=member.pk))
    assert "as ours guidelines say" in client_of(reader).get("/p/films/my-answers/practice/").text
    for member in (plain, in_parent, in_experiment):
        shown = everything_shown(member, films.ids)
        assert "ours guidelines" not in shown and "ours summary" not in shown, member.name

    given = {"state": "submitted", "value": {"label": "+1"}, "label": "+1", "updated_at": timezone.now()}
    for sampled in experiment.items.all():
        assert not access.guidelines_for(in_parent).exists()
        in_experiment.answers.create(item=sampled, **given)
    assert access.guidelines_for(in_parent).first().version == exchange(in_parent).guideline_version == 2


def test_a_lead_cannot_take_over_an_account(films):
    victim, lead = make_account("victim"), client_of(films.lead)
    [link] = invitations.invite(author=films.lead, names=["victim"], roles=["is_annotator"])
    chosen = {"username": "VICTIM", "password": "chosen by the lead", "repeated": "chosen by the lead"}
    assert "is taken" in Client().post(link.path, chosen).text
    token = link.path.split("/")[-2]
    assert Client().post(f"/sign-in/{token}/").status_code == 410
    assert lead.post(f"/administration/accounts/{victim.pk}/reset/").status_code == 403
    own, theirs = (recovery.reset_link(one).split("/") for one in (films.lead.account, victim))
    assert Client().get("/".join([*theirs[:3], *own[3:]])).status_code == 410
    victim.refresh_from_db()
    assert victim.check_password(PASSWORD) and not victim.memberships.exists()


def test_impossible_addresses_are_not_found(lead):
    for address in ["/p/a%00b/", f"/p/films/guidelines/{10**30}/", f"/p/films/team/groups/{10**30}/delete/"]:
        assert client_of(lead).get(address).status_code == 404
