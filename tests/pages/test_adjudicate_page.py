"""What the adjudicator's page is given, and where the navigation puts it."""

import re

import pytest
from django.urls import reverse

from annotation.adjudication import desk, queue
from annotation.models import Case, Gold, Member
from samsvar.demo.seeding import seed_once
from tests.services.test_adjudication import Team
from tests.support.assisted import run_waiting
from tests.support.factories import client_of, make_member

pytestmark = pytest.mark.django_db


def address(team, name="adjudicate"):
    return reverse(name, args=[team.project.slug])


def test_the_page_names_nobody_in_its_answers_and_survives_odd_addresses():
    team = Team("+1 -1", "+M -M")
    client = client_of(team.judge)
    config = client.get(address(team), {"kind": "", "annotator": "", "label": "+M"}).context["config"]
    assert config["left"] == 1
    assert [[answer["name"] for answer in item["answers"]] for item in config["items"]] == [["A", "B"]]
    assert client.get(address(team), {"review": "on"}).context["config"]["left"] == 0
    for query in [{"kind": "colour"}, {"item": 999_999}]:
        assert client.get(address(team), query).url == address(team)
    for query in [{"order": "random"}, {"item": "x"}, {"group": 2**70}]:
        assert client.get(address(team), query).status_code == 404
    assert client.get(address(team), {"label": "\0"}).status_code == 200


def test_the_gold_page_offers_the_next_step_and_compares_only_what_can_differ():
    team = Team("+1 -1", "+M +M")
    client = client_of(team.project.members.get(is_lead=True))

    def page():
        client.get(address(team, "gold"))
        run_waiting(team.project, "gold")
        return client.get(address(team, "gold")).text

    before = page()
    assert "Make yourself an adjudicator" in before and "against gold" not in before
    team.rule(team.show(0), "+1")
    after = page()
    assert "Train a model" in after and "against gold" in after and "an adjudicator too" not in after


def test_one_who_annotated_an_item_gets_neither_it_nor_its_history():
    team = Team("+1 -1")
    team.rule(team.show(0), "+1")
    Member.objects.filter(pk=team.people[0].pk).update(is_adjudicator=True)
    client, query = client_of(team.people[0]), {"item": team.items[0].pk}
    assert client.get(address(team, "adjudicate-item"), query).status_code == 400
    assert client.get(address(team, "adjudicate-history"), query).status_code == 404


def test_a_closing_page_saves_but_leaves_a_newer_pages_claims():
    team = Team("+1 -1", "+M -M")
    client = client_of(team.judge)
    older, newer = (client.get(address(team) + "?order=reading").context["config"] for _ in range(2))
    item = older["items"][0]
    change = {"key": "k" * 8, "item": item["id"], "seen": item["seen"], "state": "ruled", "value": {"label": "+M"}}
    for config, still_held in [(older, 1), (newer, 0)]:
        sent = {"owner": config["owner"], "leaving": config["at"], "changes": [change]}
        client.post(address(team, "adjudicate-sync"), sent, content_type="application/json")
        assert Case.objects.filter(holder=team.judge, state="open").count() == still_held
    assert Gold.objects.get().label == "+M"


def test_each_page_marks_one_entry_of_the_navigation():
    team = Team("+1 -1")
    everything = make_member(team.project, "all", is_lead=True, is_adjudicator=True)
    for member, page, entry in [
        (everything, "adjudicate", "Adjudicate"),
        (everything, "gold-settle", "Adjudicate"),
        (everything, "discussions", "Adjudicate"),
        (everything, "corpus", "Data"),
        (everything, "my-answers", "Annotate"),
        (everything, "scheme-changes", "Set up"),
        (everything, "dashboard-publish", "Publish"),
        (team.lead, "gold", "Adjudicate"),
        (team.people[0], "discussions", "My answers"),
    ]:
        masthead = client_of(member).get(address(team, page)).text.split("</header>")[0]
        assert re.findall(r'aria-current="page">([^<]+)', masthead) == [entry], page
        assert member != team.lead or f'href="{address(team, "gold")}"' in masthead


def test_the_visitor_finds_disagreements_of_both_kinds_in_the_demo():
    members = list(Member.objects.filter(account=seed_once()))
    assert {bool(member.project.scheme.opinions) for member in members} == {False, True}
    for member in members:
        items = desk.exchange(member=member).items
        assert len(items) >= 5
        assert all(item["kinds"] for item in items)


def test_a_long_queue_is_counted_only_so_far(monkeypatch):
    team = Team("+1 -1", "+M -M", "+1 -M")
    client = client_of(team.judge)
    assert client.get(address(team)).context["config"].items() >= {"left": 3, "isUncounted": False}.items()
    monkeypatch.setattr(queue, "MOST_COUNTED", 2)
    assert client.get(address(team, "adjudicate-standing")).json().items() >= {"left": 2, "isUncounted": True}.items()
