"""No page and no read of the API runs more queries on more data."""

import uuid

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.adjudication import desk, threads
from annotation.adjudication.rulings import RulingChange
from annotation.formats.records import AnswerRecord, ItemRecord
from annotation.models import Account
from annotation.people import api_tokens, invitations, team
from annotation.planning import experiments
from annotation.planning.experiments import Arm, Design
from annotation.planning.guidelines import publish_guidelines
from annotation.transfer import importing
from benchmarks.addresses import address_of, every_endpoint, every_pattern, rule_of, rules_of
from tests.pages.test_access import Visitor
from tests.support.api_client import run_jobs
from tests.support.factories import change, exchange, make_member, make_project
from tests.support.furnishing import furnish


def grow(films, judge, step):
    """Two more of all that a page may list: groups, people, texts, answers, rulings, remarks and records."""
    project, lead, now = films.project, films.lead, timezone.now()
    names = [f"{step}-{number}" for number in range(2)]
    for name in names:
        group = team.create_group(project=project, name=name)
        people = [make_member(project, f"{name}-{number}", group=group) for number in range(4)]
        answers = [AnswerRecord(people[0].name, {"label": "+1"}, 2), AnswerRecord(people[1].name, {"label": "-1"}, 3)]
        keys = [f"{name}-{number}" for number in range(20)]
        records = [ItemRecord(key, "A text", key, answers[: 2 * (place % 2)]) for place, key in enumerate(keys)]
        importing.import_records(project=project, records=records, name=name)
        experiments.start(
            lead=lead, design=Design(name, 2, [Arm("Bare", 0), Arm("Guided", 2)], {one.pk: None for one in people}, 1)
        )
        for member in (people[2], films.people[0]):
            item = exchange(member).documents[0]["items"][0]["id"]
            exchange(member, change(item, "+M", ms=900, flag={"reason": "spam", "note": ""}, correction=name))
            threads.add_comment(member=member, item=project.items.get(pk=item), text=name)
        threads.add_comment(member=people[0], item=films.items[0], text=name)
        shown = desk.exchange(member=judge).items[0]
        ruled = {"item": shown["id"], "seen": shown["seen"], "base": shown["gold"]["head"], "value": {"label": "+1"}}
        desk.exchange(member=judge, changes=[RulingChange(key=uuid.uuid4().hex, state="ruled", example=True, **ruled)])
        people[1].rounds.create(number=1, handed_in_at=now)
        team.remove_member(member=people[3])
        invitations.invite(author=lead, names=[name], roles=["is_annotator"], group=group)
        publish_guidelines(project=project, markdown=name, author=lead)
        project.publications.create(real_names=True, key=[], charts=[], name=name, frozen_at=now)
        api_tokens.issue(account=lead.account, name=name)
        make_project(name).members.create(name="also", account=lead.account)


def reads(films):
    yield from (
        (address_of(page, "films", films.ids), rule_of(page)) for page in every_pattern() if rule_of(page) != "public"
    )
    for endpoint in every_endpoint():
        if rule := rules_of(endpoint).get("GET"):
            yield address_of(endpoint, "films", films.ids), rule


def query_counts(films, visitors):
    """By address. A first walk starts the jobs that pages wait for, and writes what a first look records."""
    counts = {}
    for _walk in range(2):
        # A worker would rest after these, and leave their results stale.
        films.project.jobs.filter(state="done").delete()
        for address, rule in reads(films):
            with CaptureQueriesContext(connection) as queries:
                response = visitors.get(rule, visitors["lead"]).ask("GET", address)
                response.getvalue()
            counts[address] = response.status_code, len(queries)
            run_jobs()
    return counts


def test_no_read_runs_more_queries_on_more_data(db):
    films = furnish("films", "ours")
    judge = make_member(films.project, "judge", is_annotator=False, is_adjudicator=True)
    visitors = {
        "lead": Visitor(films.lead),
        "annotator": Visitor(films.people[0]),
        "adjudicator": Visitor(judge),
        "administrator": Visitor(Account.objects.create_superuser("admin")),
    }
    grow(films, judge, "small")
    small = query_counts(films, visitors)
    grow(films, judge, "large")
    large = query_counts(films, visitors)
    statuses = [{address: status for address, (status, _count) in walk.items()} for walk in (small, large)]
    assert statuses[0] == statuses[1] and list(statuses[1].values()).count(200) > 100
    assert {address: (small[address], now) for address, now in large.items() if now > small[address]} == {}
