"""Suggestions, from gold to the annotator's exchange, and what they may never do to agreement and gold."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.adjudication import cases
from annotation.annotating import own_work
from annotation.errors import InputError
from annotation.figures import reports
from annotation.models import Answer, Demand, Gold, Item, Member, Offer, Suggestion, Trial, Turn
from annotation.quality import control
from annotation.training import effects, gold, suggesting
from annotation.transfer import taking_back
from learning.progress import Progress
from tests.support import assisted, factories
from tests.support.assisted import label_of
from tests.support.factories import change, exchange


@pytest.fixture
def group(project):
    return project.groups.create(name="Helped")


@pytest.fixture
def helped(project, group):
    return factories.make_member(project, "helped", group=group)


def fill(project, texts=None, **settings):
    for name, value in settings.items():
        setattr(project, name, value)
    project.save()
    settled = assisted.add_gold(project)
    fresh = factories.add_texts(project, texts or assisted.comments(40, seed=2))
    assisted.close(settled)
    return settled, fresh


def items_in(reply):
    return [item for document in reply.documents for item in document["items"]]


def work_through(member, answer=lambda item: label_of(item["text"])):
    seen, reply = [], exchange(member)
    while items := items_in(reply):
        seen += items
        reply = exchange(member, *(change(item["id"], answer(item), ms=10) for item in items))
    return seen


def suggested(items):
    return {item["id"] for item in items if "suggestion" in item}


def test_only_a_chosen_group_gets_them_and_its_answers_never_count(project, group, helped, annotator):
    fill(project)
    assert not suggested(items_in(exchange(helped)))
    assisted.switch_on(project, group)
    seen = work_through(helped)
    assert 20 < len(suggested(seen)) < 40
    assert all(item["suggestion"] == {"label": label_of(item["text"])} for item in seen if "suggestion" in item)
    assert not suggested(work_through(annotator))
    assert set(Answer.objects.filter(assisted=True).values_list("item", flat=True)) == suggested(seen)
    report = reports.compute_report(project)
    assert report["totals"]["shared_items"] == 40 - len(suggested(seen))
    assert [(one["cause"], one["count"]) for one in report["left_out"] if one["cause"] == "assisted"] == [
        ("assisted", len(suggested(seen)))
    ]


def test_gold_that_the_model_has_learned_is_never_suggested(project, group, helped):
    settled, fresh = assisted.add_gold(project), factories.add_texts(project, assisted.comments(40, seed=2))
    assisted.switch_on(project, group, percent=5)
    assisted.set_gold(fresh[:10], [{"label": label_of(item.text)} for item in fresh[:10]])
    Gold.objects.filter(pk=settled[0].pk).delete()
    assert assisted.refresh(project)["trained_on"] == 49
    # Too small a change for another training, so the model still knows this gold.
    Gold.objects.filter(pk=settled[1].pk).delete()
    assert suggesting.compute(project, Progress())["trained_on"] == 49
    seen = work_through(helped)
    assert len(seen) == 80
    assert len(suggested(seen)) > 20
    assert not suggested(seen) & {item.pk for item in [*settled[1:], *fresh[:10]]}


def test_the_mark_is_for_good_and_never_falls_on_an_earlier_answer(project, group, helped):
    fill(project, [assisted.comments(4, seed) for seed in range(10)])
    first, *others = items_in(exchange(helped))
    exchange(helped, change(first["id"], "+M"))
    assisted.switch_on(project, group, percent=5)
    again = items_in(exchange(helped))
    assert first["id"] not in suggested(again)
    offered = min(suggested(again) & {item["id"] for item in others})
    put_off = change(offered, state="deferred")
    exchange(helped, put_off)
    assert offered in suggested(own_work.one(Member.objects.get(pk=helped.pk), offered)["documents"][0]["items"])
    suggesting.update_settings(project=project, groups=[], uncertain_first=[], model="", unassisted_percent=5)
    assert not suggested(items_in(exchange(helped, change(offered, "+M", base=put_off.key))))
    assert dict(helped.answers.values_list("item", "assisted")) == {first["id"]: False, offered: True}


def test_the_overlap_sample_is_never_assisted_even_right_after_it_grows(project, group, helped):
    fill(project, overlap_percent=50)
    assisted.switch_on(project, group, percent=5)
    shared = Demand.objects.filter(wanted=2).values("document")
    assert Suggestion.objects.exists()
    assert not Suggestion.objects.filter(item__document__in=shared).exists()
    project.overlap_percent = 90
    project.save()
    assert not suggested(items_in(exchange(helped)))


def test_uncertain_texts_come_first_and_the_unassisted_keep_their_random_places(project, group, helped):
    vague = [f"Something else entirely, number {number}" for number in range(10)]
    _, fresh = fill(project, assisted.comments(30, seed=2) + vague)
    assisted.switch_on(project, group, uncertain_first=True)
    uncertainty = dict(Suggestion.objects.values_list("pk", "uncertainty"))
    order = [item["id"] for item in work_through(helped, lambda item: "+1")]
    shuffled = [item.pk for item in sorted(fresh, key=lambda item: item.document.shuffle)]
    assert sorted(order) == sorted(shuffled)
    kept = set(order) - uncertainty.keys()
    assert kept
    assert [order.index(pk) for pk in kept] == [shuffled.index(pk) for pk in kept]
    ranked = [uncertainty[pk] for pk in order if pk in uncertainty]
    assert ranked == sorted(ranked, reverse=True)
    assert Item.objects.get(pk=next(pk for pk in order if pk in uncertainty)).text in vague


def test_agreeing_with_the_model_makes_no_gold_that_it_then_learns(project, group, helped):
    fill(project)
    assisted.switch_on(project, group)
    accepted = suggested(work_through(helped))
    work_through(factories.make_member(project, "second", group=group))
    cases.catch_up(project)
    assert not Gold.objects.filter(pk__in=accepted).exists()
    assert Gold.objects.filter(origin="identical").count() == 40 - len(accepted)


def test_a_single_assisted_answer_is_learned_only_if_it_corrects_the_model(project, group, helped):
    fill(project, overlap=1)
    assisted.switch_on(project, group)
    seen = work_through(helped, lambda item: "+M" if item["id"] % 2 else label_of(item["text"]))
    echoes = {pk for pk in suggested(seen) if not pk % 2}
    records, [note] = gold.training_set(project)
    assert set(Gold.objects.values_list("pk", flat=True)) - {int(record.key) for record in records} == echoes
    assert f"{len(echoes)} items" in note


@pytest.mark.parametrize("uncertain_first", [False, True])
def test_checks_get_suggestions_from_a_model_that_has_not_learned_them(project, group, helped, uncertain_first):
    fill(project)
    control.update_controls(project=project, check_percent=50, check_pool=10)
    assisted.close(Item.objects.filter(gold__isnull=False))
    checks = Gold.objects.filter(item__document__reserved__kind="check")
    checks.update(value={"label": "+M"}, label="+M")
    assert assisted.switch_on(project, group, uncertain_first=uncertain_first, percent=5)["trained_on"] == 30
    seen = work_through(helped, lambda item: label_of(item["text"]) if item["id"] % 2 else "-M")
    tried = suggested(seen) & set(Trial.objects.values_list("item", flat=True))
    assert len(tried) > 3
    [row] = effects.compute(project)["groups"]
    accepted = sum(pk % 2 for pk in tried)
    assert (row["judged"], row["wrong"], row["wrong_accepted"]) == (len(tried), len(tried), accepted)
    assert (row["offered"], row["accepted"]) == (len(suggested(seen)), sum(pk % 2 for pk in suggested(seen)))
    assert row["assisted"]["answers"] == len(suggested(seen) - tried)
    assert row["assisted"]["speed"] == pytest.approx(360_000)
    page = factories.client_of(project.members.get(is_lead=True))
    page.get(f"/p/{project.slug}/models/suggestions/")
    assisted.run_waiting(project, "assistance")
    assert f"{accepted} of {len(tried)}" in page.get(f"/p/{project.slug}/models/suggestions/").text


def test_a_suggestion_is_not_judged_by_gold_that_the_model_may_have_learned(project, group, helped, annotator):
    assisted.add_gold(project)
    early, fresh = (factories.add_texts(project, assisted.comments(20, seed)) for seed in (3, 2))
    assisted.switch_on(project, group, percent=5)
    assisted.set_gold(early, [{"label": label_of(item.text)} for item in early])
    learned = {item.pk for item in early}
    offered = suggested(work_through(helped))
    assert offered & learned
    assert effects.compute(project)["groups"][0]["judged"] == 0

    assisted.set_gold(fresh[:10], [{"label": "+M"}] * 10)
    work_through(annotator)
    [row] = effects.compute(project)["groups"]
    wrong = len(offered & {item.pk for item in fresh[:10]})
    assert (row["judged"], row["wrong"], row["wrong_accepted"]) == (len(offered - learned), wrong, wrong)


def test_it_waits_for_gold_and_trains_again_only_when_enough_is_new(project, group):
    assisted.add_gold(project, 10)
    assert "begin at 20 gold items" in assisted.switch_on(project, group)["waiting"]
    for count, trained_on in [(40, 50), (2, 50), (2, 54)]:
        assisted.add_gold(project, count)
        assert assisted.refresh(project)["trained_on"] == trained_on
    with pytest.raises(InputError, match="no such group"):
        suggesting.update_settings(project=project, groups=[0], uncertain_first=[], model="", unassisted_percent=20)


def test_a_save_costs_two_statements_more_with_suggestions_and_none_without(project, group, helped, annotator):
    fill(project)
    assisted.switch_on(project, group)
    counts = []
    for member in (helped, annotator):
        reply = exchange(member)
        with CaptureQueriesContext(connection) as queries:
            exchange(member, change(items_in(reply)[0]["id"], "+1"), have=reply.held)
        counts.append(len(queries))
    assert counts[0] == counts[1] + 2
    assert not Offer.objects.filter(member=annotator).exists()


def test_texts_with_suggestions_can_be_taken_back(project, group, helped):
    _, fresh = fill(project)
    assisted.switch_on(project, group, uncertain_first=True)
    assert suggested(items_in(exchange(helped)))
    taking_back.take_back(source=fresh[0].source)
    assert not any(model.objects.exists() for model in (Suggestion, Offer, Turn))


def test_a_label_beside_accepted_opinions_changes_nothing_that_was_suggested():
    opinion = {"spans": {"expression": [[0, 4]]}}
    assert gold.accepts({"label": "evaluative", "opinions": [opinion], "note": "Fine."}, {"opinions": [opinion]})
    assert not gold.accepts({"opinions": []}, {"opinions": [opinion]})
    assert not gold.accepts({"label": "-1", "marks": ["s"]}, {"label": "-1"})


def test_a_workers_round_starts_the_training_and_a_save_does_not(project, group, helped):
    fill(project)
    project.groups.update(suggestions=True)
    work_through(helped)
    assert not project.jobs.filter(kind="suggest").exists()
    for _ in range(2):
        suggesting.refresh_where_due()
    assert project.jobs.filter(kind="suggest").count() == 1


def test_suggestions_move_on_with_someone_who_is_far_ahead_of_the_overlap(project, group, helped, monkeypatch):
    fill(project)
    monkeypatch.setattr(suggesting, "ITEMS_AHEAD", 10)
    assisted.switch_on(project, group, uncertain_first=True, percent=5)
    exchange(helped, *(change(item["id"], "+1") for item in items_in(exchange(helped))))
    assisted.refresh(project)
    assert Turn.objects.count() == 20
    assert not Turn.objects.filter(document__claims__state="done").exists()
