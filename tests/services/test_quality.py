"""Practice, hidden checks, repeats and quotas."""

from dataclasses import asdict

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotation.annotating import own_work, token_exchange
from annotation.background import jobs
from annotation.errors import InputError
from annotation.figures import diagnosis, progress, reports
from annotation.models import Answer, Demand, Gold, Item, Member, Trial
from annotation.people import team
from annotation.quality import control, practice, standings
from annotation.quality.scoring import score
from annotation.transfer import taking_back
from tests.support.factories import add_texts, change, client_of, exchange, make_member, make_project


def add_gold(project, count, origin=Gold.Origin.IMPORT):
    items = add_texts(project, [f"gold {number}" for number in range(count)])
    value = {"label": "+1", "note": "See rule seven"}
    Gold.objects.bulk_create(
        Gold(item=item, origin=origin, value=value, label="+1", updated_at=timezone.now()) for item in items
    )
    return items


@pytest.fixture
def set_controls(project, django_capture_on_commit_callbacks):
    def update(**controls):
        with django_capture_on_commit_callbacks(execute=True):
            control.update_controls(project=project, **controls)

    return update


def fresh(member):
    return Member.objects.get(pk=member.pk)


def offered(member):
    return [item for document in exchange(member).documents for item in document["items"]]


def work_through(member, label="+1", **fields):
    seen = []
    while items := offered(member):
        receipts = exchange(member, *(change(item["id"], label, **fields) for item in items)).receipts
        assert {receipt["outcome"] for receipt in receipts} == {"saved"}
        seen += items
    return seen


def test_practice_gates_real_work_and_its_texts_never_return(project, annotator, set_controls):
    add_gold(project, 6)
    add_texts(project, ["real"] * 3)
    set_controls(practice_size=3, practice_rounds=2, pass_mark=60)
    assert exchange(annotator).practice
    with pytest.raises(InputError, match="Texts left: 3"):
        practice.hand_in(member=fresh(annotator))
    first = work_through(annotator, "-1")
    failed = practice.hand_in(member=fresh(annotator))
    assert (failed.earned, failed.possible, failed.passed) == (0, 3, False)
    assert practice.hand_in(member=fresh(annotator)) == failed

    head = Trial.objects.get(item=first[0]["id"]).head
    assert exchange(annotator, change(first[0]["id"], "+1", base=head)).receipts[0]["outcome"] == "refused"
    second = offered(annotator)
    exchange(annotator, *(change(item["id"], label) for item, label in zip(second, ["+1", "+1", "-M"], strict=True)))
    assert not annotator.claims.exists()
    assert practice.hand_in(member=fresh(annotator)).percent == 66
    assert len({item["text"] for item in first + second}) == 6

    set_controls(practice_size=0)
    assert Demand.objects.filter(wanted=2).count() == 3
    Demand.objects.update(wanted=2)
    assert [item["text"] for item in work_through(annotator)] == ["real"] * 3
    assert own_work.progress(fresh(annotator))["submitted"] == 3


def test_after_the_last_round_only_the_lead_opens_the_gate(project, lead, annotator, set_controls):
    add_gold(project, 2)
    add_texts(project, ["real"] * 15)
    veteran, newcomer = annotator, make_member(project, "newcomer")
    exchange(veteran, change(offered(veteran)[0]["id"], "+1"))
    set_controls(practice_size=2, practice_rounds=1)
    assert not exchange(veteran).practice
    work_through(newcomer, "-1")
    practice.hand_in(member=fresh(newcomer))
    assert (offered(newcomer), own_work.why_no_work(fresh(newcomer))) == ([], "practice-spent")
    client_of(lead).post(reverse("quality-person", args=["films", newcomer.pk]), {"cleared": "yes"})
    assert {item["text"] for item in offered(newcomer)} == {"real"}


def test_feedback_keeps_notes_from_a_group_without_guidelines(project, annotator, set_controls):
    add_gold(project, 1)
    set_controls(practice_size=1, practice_rounds=1)
    blind = make_member(project, "blind", group=team.create_group(project=project, name="B", full_guidelines=False))
    for member in (annotator, blind):
        work_through(member, "-1")
        assert "gold 0" not in client_of(member).get("/p/films/my-answers/practice/").text
        page = client_of(member).post("/p/films/my-answers/practice/", follow=True).text
        assert "gold 0" in page
        assert ("rule seven" in page) == (member == annotator)


def test_too_little_gold_is_refused(project, lead):
    add_gold(project, 3)
    add_gold(project, 9, Gold.Origin.SINGLE)
    sent = {"practice_size": 2, "practice_rounds": 2, "pass_mark": 70, "check_percent": 0, "check_pool": 1}
    page = client_of(lead).post("/p/films/team/quality/", sent | {"repeat_percent": 0})
    assert "needs 4 documents with gold, and the project has 3" in page.text
    assert not fresh(lead).project.practice_size


def test_a_check_looks_like_real_work(project, annotator, set_controls):
    gold = add_gold(project, 10)
    add_texts(project, ["real"] * 30)
    set_controls(check_percent=50, check_pool=10)
    reply = exchange(annotator)
    assert len(reply.held) == 10
    assert exchange(annotator).held == reply.held
    items = [document["items"][0] for document in reply.documents]
    pair = [next(item["id"] for item in items if item["text"].startswith(word)) for word in ("real", "gold")]
    assert pair[1] in {item.pk for item in gold}

    client, stories = client_of(annotator), []
    for item in pair:
        steps = [
            change(item, key="visit-only", state=None),
            change(item, key="put-it-off", state="deferred", flag={"reason": "other"}),
            change(item, "nonsense", key="not-valid", base="put-it-off"),
            change(item, "+1", key="answer-it", base="put-it-off"),
            change(item, "+1", key="answer-it", base="put-it-off"),
            change(item, "-1", key="other-tab", base="put-it-off"),
        ]
        story = []
        for step in steps:
            receipts = asdict(exchange(annotator, step))["receipts"]
            [shown] = own_work.one(fresh(annotator), item)["documents"][0]["items"]
            story.append((receipts, shown | {"id": 0, "text": ""}, own_work.progress(fresh(annotator))["deferred"]))
        assert f"?item={item}" in client.get("/p/films/my-answers/").text
        assert client.get(f"/p/films/discussions/{item}/").status_code == 200
        stories.append(story)
    assert stories[0] == stories[1]
    assert [receipts[0]["outcome"] for receipts, *_ in stories[0]][2:] == ["refused", "saved", "saved", "conflict"]
    assert own_work.progress(fresh(annotator))["submitted"] == 2
    assert own_work.earlier(fresh(annotator), time=timezone.now(), answer=0)["items"] == pair[::-1]
    with pytest.raises(InputError, match="hidden checks"):
        taking_back.refuse_if_used(gold[0].source)


def test_checks_and_repeats_are_scored_and_paid_but_enter_no_figure(project, lead, annotator, set_controls):
    add_gold(project, 8)
    real = add_texts(project, [f"real {number}" for number in range(90)])
    set_controls(check_percent=30, check_pool=8, repeat_percent=20)
    careless = make_member(project, "careless")
    seen = work_through(annotator, "+1", ms=1)
    work_through(careless, "-1")
    repeats = [item for item in seen if item["id"] >= Trial.REPEAT_OFFSET]
    assert repeats
    assert all(item["answer"] is None for item in repeats)
    changed = annotator.trials.filter(kind="repeat").first()
    exchange(annotator, change(changed.shown_id, "-M", base=changed.head))

    assert set(Answer.objects.values_list("item", "label")) == {(i.pk, label) for i in real for label in ("+1", "-1")}
    report, counted = reports.compute_report(project), progress.count_progress(project)
    assert report["totals"]["answers"] == 180
    left_out = {row["cause"]: row["count"] for row in report["left_out"]}
    assert (left_out["check"], left_out["repeat"]) == (16, Trial.objects.filter(kind="repeat").count())
    assert counted["completion"] == {"wanted": 180, "done": 180}
    assert (counted["effort"]["active_ms"], counted["effort"]["timed_ms"]) == (len(seen), 90)

    results = standings.compute_standings(project)
    own, other = results[str(annotator.pk)], results[str(careless.pk)]
    assert (own["check"]["value"], other["check"]["value"], own["check"]["n"]) == (1, 0, 8)
    assert own["repeat"]["value"] == pytest.approx(1 - 1 / len(repeats))
    assert own["repeat"]["low"] < own["repeat"]["value"]
    jobs.run(standings.RESULT.refresh_if_stale(project).pk)
    assert "100.0%" in client_of(lead).get("/p/films/team/quality/").text
    jobs.run(diagnosis.RESULT.refresh_if_stale(project).pk)
    own_page = client_of(lead).get(reverse("dashboard-annotator", args=["films"]), {"name": "annotator"})
    assert "Right on hidden checks" in own_page.text


def test_a_quota_stops_real_work_and_leaves_the_rest_to_others(project, lead, annotator, set_controls):
    add_texts(project, ["real"] * 20)
    set_controls(quota=4)
    assert len(work_through(annotator)) == 4
    assert own_work.why_no_work(fresh(annotator)) == "quota"
    address = reverse("quality-person", args=["films", annotator.pk])
    assert "whole number" in client_of(lead).post(address, {"quota": "-1"}, follow=True).text
    client_of(lead).post(address, {"quota": 15})
    assert len(work_through(annotator)) == 11
    assert sum(Demand.objects.values_list("taken", flat=True)) == 15


def test_a_save_asks_nothing_of_features_that_are_off(project, annotator):
    add_texts(project, ["real"] * 20)
    item = offered(annotator)[0]
    with CaptureQueriesContext(connection) as queries:
        exchange(annotator, change(item["id"], "+1"))
    touching = [query["sql"] for query in queries if "annotation_trial" in query["sql"] or "SUM(" in query["sql"]]
    assert len(touching) == 1
    assert "annotation_demand" in touching[0]


def test_opinions_earn_a_point_each_and_boundaries_are_forgiven(db):
    scheme, item = make_project(scheme="norec-fine").scheme, Item(text="Very good cast but dull plot")

    def said(*opinions):
        return {
            "opinions": [
                {"spans": {"expression": [span]}, "attributes": {"polarity": polarity}} for span, polarity in opinions
            ]
        }

    good, dull = ([0, 9], "positive"), ([19, 23], "negative")
    gold = said(good, dull)
    assert score(scheme, item, said(([5, 9], "positive"), dull), gold) == (2, 2, ["Boundary"])
    assert score(scheme, item, said(good), gold)[:2] == (1, 2)
    assert score(scheme, item, said(good, ([19, 23], "positive")), gold)[:2] == (1, 2)
    assert score(scheme, item, gold, said())[:2] == (0, 2)
    assert score(scheme, item, said(), said())[:2] == (1, 1)
    assert score(scheme, item, None, said())[:2] == (0, 1)


def test_a_review_is_checked_whole_in_token_numbers(db, django_capture_on_commit_callbacks):
    project = make_project(scheme="norec-fine")
    attributes = {"polarity": "positive", "intensity": "standard", "type": "evaluative"}
    values = [{"opinions": [{"spans": {"expression": [[0, 4]]}, "attributes": attributes}]}, {"opinions": []}]
    for item, value in zip(add_texts(project, [["Good cast", "It is long"]]), values, strict=True):
        Gold.objects.create(item=item, origin="import", value=value, updated_at=timezone.now())
    add_texts(project, [["real", "real"]] * 12)
    with django_capture_on_commit_callbacks(execute=True):
        control.update_controls(project=project, check_percent=50, check_pool=1)
    member = make_member(project, "annotator")
    marked = {"opinions": [{"tokens": {"expression": [0]}, "attributes": attributes}]}
    while documents := token_exchange.exchange(member=fresh(member)).documents:
        changes = [change(item["id"], value=marked) for document in documents for item in document["items"]]
        receipts = token_exchange.exchange(member=fresh(member), changes=changes).receipts
        assert {receipt["outcome"] for receipt in receipts} == {"saved"}
    checked = standings.compute_standings(project)[str(member.pk)]["check"]
    assert (checked["value"], checked["n"], member.answers.count()) == (0.5, 2, 24)
    assert "Good cast" in client_of(member).get("/p/films/my-answers/").text


@pytest.mark.browser
def test_practising_in_the_browser(open_page):
    project = make_project()
    add_gold(project, 2)
    add_texts(project, ["A real text"])
    control.update_controls(project=project, practice_size=1, practice_rounds=2)
    page = open_page(make_member(project, "newcomer"))
    page.goto("/p/films/annotate/")
    for label, verdict, onward in [("-1", "Not passed.", "Try another round"), ("+1", "Passed.", "Go to real work")]:
        page.locator("#practice").wait_for()
        page.locator(f'[data-label="{label}"]').click()
        page.get_by_role("button", name="Hand in").click()
        page.get_by_text(verdict, exact=True).wait_for()
        page.get_by_role("link", name=onward).click()
    page.get_by_text("A real text").first.wait_for()
    assert page.locator("#practice").is_hidden()
    assert not Answer.objects.filter(state="submitted").exists()
