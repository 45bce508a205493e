import threading
import time

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotation.annotating import own_work, queue
from annotation.models import Answer, Claim, Demand, Member
from annotation.planning.guidelines import publish_guidelines
from annotation.schemes import parse_scheme
from frontend.desks import hotkeys
from frontend.desks.exchanges import MAX_SYNC_BYTES
from tests.conftest import wait_until
from tests.support.factories import add_texts, change, client_of, exchange, make_member, make_project

READS = [
    "annotate",
    "my-answers",
    *(f"annotate-{name}" for name in ["session", "standing", "earlier", "later", "panel"]),
]


def get(member, name, **query):
    return client_of(member).get(reverse(name, args=[member.project.slug]), query)


def sync(member, *changes, **fields):
    body = {"owner": get(member, "my-answers").context["config"]["owner"], **fields}
    body["changes"] = [entry if isinstance(entry, dict) else entry.model_dump() for entry in changes]
    return client_of(member).post(reverse("annotate-sync", args=[member.project.slug]), body, "application/json")


def answer_all(member, label="+1", **fields):
    while documents := exchange(member).documents:
        exchange(member, *[change(item["id"], label, **fields) for entry in documents for item in entry["items"]])


def go_away(member):
    Member.objects.filter(pk=member.pk).update(seen_at=0)


def test_only_annotators_get_in(project, outsider):
    reader = make_member(project, "reader", is_annotator=False)
    for name in [*READS, "annotate-sync"]:
        address, method = reverse(name, args=[project.slug]), "post" if name == "annotate-sync" else "get"
        clients = [Client(), client_of(outsider), client_of(reader)]
        assert [getattr(client, method)(address).status_code for client in clients] == [302, 404, 403]


def test_nothing_shows_another_annotators_answer(project, annotator):
    [item] = add_texts(project, ["Fine."])
    answer_all(make_member(project, "other"), value={"label": "+1", "note": "their secret"})
    for name in READS:
        query = {"time": timezone.now().isoformat(), "answer": 0} if name == "annotate-earlier" else {}
        response = get(annotator, name, **query)
        assert response.status_code == 200
        assert b"their secret" not in response.content
    assert get(annotator, "annotate-standing").json()["progress"] == {"submitted": 0, "deferred": 0}
    assert get(annotator, "annotate", item=item.pk).status_code == 404


def test_bad_requests_are_refused_and_change_nothing(project, annotator):
    [item] = add_texts(project, ["Fine."])
    exchange(annotator)
    good = change(item.pk, "+1").model_dump()
    assert sync(annotator, good, owner="someone else").status_code == 409
    assert sync(annotator, good | {"value": {"note": "x" * MAX_SYNC_BYTES}}).status_code == 413
    assert sync(annotator, *[good] * 51).status_code == 400
    for bad in [{"ms": -1}, {"item": 2**70}, {"key": "\0" * 9}, {"value": {"label": "+1", "note": "\ud83d"}}]:
        assert sync(annotator, good | bad).status_code == 400
    [receipt] = sync(annotator, good | {"value": {"label": "+NS", "marks": ["s"]}}).json()["receipts"]
    assert receipt["outcome"] == "refused"
    assert not Answer.objects.exists()
    assert get(annotator, "annotate", item="9" * 30).status_code == 404


def test_the_panel_shows_a_baseline_group_only_the_descriptions(project, annotator):
    publish_guidelines(project=project, markdown="The full story.")
    assert "The full story." in get(annotator, "annotate-panel").json()["html"]
    baseline = make_member(project, "baseline", group=project.groups.create(name="CG", full_guidelines=False))
    panel = get(baseline, "annotate-panel").json()
    assert "The full story." not in panel["html"]
    assert "Wholly or mainly positive." in panel["html"]
    assert panel["version"] == sync(baseline).json()["guideline_version"] == 0


def test_earlier_answers_come_once_each_even_where_they_share_a_time(project, annotator):
    items = add_texts(project, [f"Text {number}" for number in range(55)])
    answer_all(annotator)
    Answer.objects.update(updated_at=timezone.now())
    seen, cursor = [], {"time": timezone.now().isoformat(), "answer": 0}
    while cursor:
        step = get(annotator, "annotate-earlier", **cursor).json()
        seen, cursor = seen + step["items"], step["cursor"]
    assert sorted(seen) == [item.pk for item in items]
    assert [len(get(annotator, "my-answers", page=number).context["page"]) for number in (1, 2)] == [50, 5]


def test_the_end_of_the_queue_has_its_reason(db):
    project = make_project(overlap=1)
    first, second = make_member(project, "first"), make_member(project, "second")
    assert own_work.why_no_work(second) == "no-texts"
    add_texts(project, ["Fine."])
    exchange(first)
    assert own_work.why_no_work(second) == "held-by-others"
    answer_all(first)
    assert own_work.why_no_work(second) == "finished"
    project.overlap_within_groups = True
    assert own_work.why_no_work(second) == "no-group"


def test_put_off_texts_that_lapse_and_come_back_do_not_block_fresh_work(db):
    project = make_project(overlap=1)
    member = make_member(project, "member")
    add_texts(project, [f"Text {number}" for number in range(12)])
    exchange(member, *[change(entry["items"][0]["id"], state="deferred") for entry in exchange(member).documents])
    go_away(member)
    assert queue.lapse_absent(project)
    assert own_work.progress(member)["deferred"] == 0
    assert [entry["items"][0]["answer"] for entry in exchange(member).documents] == [None, None]
    assert own_work.progress(member)["deferred"] == 10


def test_a_late_draft_does_not_exceed_the_overlap(db):
    project = make_project(overlap=1)
    late, other = make_member(project, "late"), make_member(project, "other")
    [item] = add_texts(project, ["Fine."])
    exchange(late)
    go_away(late)
    assert exchange(other).held
    assert not exchange(late, change(item.pk, state="draft", value={"marks": ["s"]})).held
    assert Demand.objects.get().taken == 1


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer, and so no deadlocks")
def test_a_deadlock_costs_only_a_retry(transactional_db):
    project = make_project()
    member = make_member(project, "late")
    [item] = add_texts(project, ["Fine."])
    exchange(member)
    go_away(member)
    queue.lapse_absent(project)
    outcomes = []

    def answer_late():
        outcomes.extend(receipt["outcome"] for receipt in exchange(member, change(item.pk, "+1")).receipts)
        connection.close()

    def is_waited_for():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            return cursor.fetchone()

    thread = threading.Thread(target=answer_late)
    with transaction.atomic():
        list(Demand.objects.select_for_update())
        thread.start()
        wait_until(is_waited_for)
        time.sleep(0.3)  # so that the answer's wait is the first to be checked for a deadlock
        list(Member.objects.select_for_update())
    thread.join()
    assert outcomes == ["saved"]
    assert (Answer.objects.get().revisions.count(), Demand.objects.get().taken, Claim.objects.get().state) == (
        1,
        1,
        "done",
    )


def test_commands_give_way_to_a_schemes_keys():
    scheme = parse_scheme('name = "x"\nlabels = [{name = "Neutral", key = "n"}, {name = "Other"}]')
    assert hotkeys.command_keys(scheme)["note"] == ";"
    assert hotkeys.choice_keys(scheme) == {"Neutral": "n", "Other": "1"}
