import pytest
from django.db.models import F

from annotation.annotating.answers import CLOCK_SLACK_SECONDS
from annotation.figures.freshness import data_state
from annotation.models import Answer, Claim
from tests.support.factories import add_texts, change, exchange, make_member


@pytest.fixture
def item(project, annotator):
    """An item that the annotator was given a minute ago."""
    [item] = add_texts(project, ["Fine."])
    exchange(annotator)
    Claim.objects.update(first_claimed_at=F("first_claimed_at") - 60)
    return item


def outcomes(member, *changes):
    return [receipt["outcome"] for receipt in exchange(member, *changes).receipts]


def test_a_repeated_change_counts_once_even_after_a_newer_one(annotator, item):
    first = change(item.pk, "+1", ms=3000)
    second = change(item.pk, "-1", ms=2000, base=first.key)
    assert outcomes(annotator, first, first, second, first) == ["saved"] * 4
    answer = Answer.objects.get()
    assert (answer.label, answer.active_ms, answer.revisions.count()) == ("-1", 5000, 2)


def test_an_old_tab_cannot_overwrite_a_newer_answer(annotator, item):
    newer = change(item.pk, "+1")
    old = change(item.pk, "-1")
    exchange(annotator, newer)
    [receipt, follower] = exchange(annotator, old, change(item.pk, "-M", base=old.key)).receipts
    assert receipt["current"] == {"state": "submitted", "value": {"label": "+1"}, "head": newer.key}
    assert follower["outcome"] == "conflict"
    assert Answer.objects.get().label == "+1"
    assert Answer.objects.get().revisions.get(key=old.key).value == {"label": "-1"}


def test_a_mark_is_refused_on_a_label_that_cannot_have_it(annotator, item):
    assert outcomes(annotator, change(item.pk, value={"label": "+NS", "marks": ["s"]})) == ["refused"]
    assert outcomes(annotator, change(item.pk, value={"label": "-1", "marks": ["s"]})) == ["saved"]
    assert Answer.objects.get().label == "-1s"


def test_only_texts_that_were_handed_out_can_be_answered(project, item):
    assert outcomes(make_member(project, "other"), change(item.pk, "+1")) == ["refused"]


def test_visits_without_an_answer_add_their_time(annotator, item):
    exchange(annotator, change(item.pk, state=None, ms=4000), change(item.pk, "+1", ms=1000))
    exchange(annotator, change(item.pk, state=None, ms=500))
    assert Answer.objects.values_list("state", "label", "active_ms").get() == ("submitted", "+1", 5500)


def test_claimed_time_cannot_exceed_the_time_that_passed(annotator, item):
    exchange(annotator, *[change(item.pk, state=None, ms=50_000) for _ in range(5)])
    annotator.refresh_from_db()
    passed = annotator.seen_at - Claim.objects.get().first_claimed_at
    assert Answer.objects.get().active_ms == pytest.approx((passed + CLOCK_SLACK_SECONDS) * 1000, abs=5)


def test_others_answers_are_never_sent(project, annotator, item):
    exchange(annotator, change(item.pk, "+1"))
    [document] = exchange(make_member(project, "other")).documents
    assert document["items"] == [{"id": item.pk, "text": "Fine.", "answer": None}]


@pytest.mark.parametrize(("full_guidelines", "version"), [(True, 2), (False, None)])
def test_the_guideline_version_seen_is_recorded(project, annotator, item, full_guidelines, version):
    project.guideline_version = 3
    project.save(update_fields=["guideline_version"])
    annotator.group = project.groups.create(name="G", full_guidelines=full_guidelines)
    annotator.save(update_fields=["group"])
    exchange(annotator, change(item.pk, "+1", guideline_version=2))
    assert Answer.objects.get().guideline_version == version


def test_a_save_outdates_reports(project, annotator, item):
    before = data_state(project)
    exchange(annotator, change(item.pk, "+1"))
    assert data_state(project) != before
