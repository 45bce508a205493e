"""A lead trains a model with a real worker, and annotators accept and change its suggestions."""

import pytest
from playwright.sync_api import expect

from annotation.models import Answer, Suggestion
from tests.conftest import wait_until
from tests.support import assisted, factories, opinion_corpus
from tests.support.assisted import label_of
from tests.support.same_answers import answer_identity

pytestmark = [pytest.mark.browser, pytest.mark.either_database]
TRAINING_MS = 90_000


def test_a_lead_trains_a_model_and_an_annotator_accepts_a_suggestion(open_page, worker):
    project = factories.make_project()
    helped = factories.make_member(project, "helped", group=project.groups.create(name="Helped"))
    settled = assisted.add_gold(project)
    factories.add_texts(project, assisted.comments(20, seed=2))
    assisted.close(settled)

    page = open_page(project.members.get(is_lead=True))
    page.goto(f"/p/{project.slug}/models/")
    page.get_by_label("Model", exact=True).select_option("mnb")
    expect(page.locator("option[selected][value=mnb]")).to_contain_text("Multinomial naive Bayes")
    page.get_by_text("More settings").click()
    page.get_by_label("Folds", exact=True).fill("3")
    page.get_by_role("button", name="Train and score").click()
    expect(page.get_by_role("region", name="Scores")).to_contain_text("1.000", timeout=TRAINING_MS)
    expect(page.get_by_text("scores above the trivial baseline in")).to_be_visible()
    expect(page.locator(".curve").first).to_be_visible()
    page.get_by_role("link", name="Suggestions").click()
    page.get_by_role("checkbox", name="Suggestions Helped").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("was trained on 40 gold items")).to_be_visible(timeout=TRAINING_MS)

    desk, expected = open_page(helped), {}
    desk.goto(f"/p/{project.slug}/annotate/")
    expect(desk.locator("#text")).not_to_be_empty()
    # Changed by a click, which leaves the focus on that label, and then accepted; over and over.
    while len(expected) < 20:
        text, is_offered = desk.inner_text("#text"), desk.is_visible("#accept-suggestion")
        if is_offered and len(expected) % 2:
            expect(desk.locator("#suggested-words")).to_contain_text(label_of(text))
            desk.keyboard.press("Enter")
            expected[text] = (label_of(text), True)
        else:
            desk.click('[data-label="+M"]')
            expected[text] = ("+M", is_offered)
        wait_until(lambda: helped.answers.filter(state="submitted").count() == len(expected))
    assert {one.item.text: (one.label, one.assisted) for one in helped.answers.all()} == expected
    assert {("+M", True), ("+M", False)} < set(expected.values())


def test_suggested_opinions_are_accepted_or_edited(open_page):
    project = factories.make_project(scheme="norec-fine")
    group = project.groups.create(name="Helped")
    helped = factories.make_member(project, "helped", group=group)
    records = opinion_corpus.records(count=80)
    settled = factories.add_texts(project, [record.text for record in records])
    assisted.set_gold(settled, [record.answers[0].value for record in records])
    marked = [record.text for record in records if len(record.answers[0].value["opinions"]) == 1]
    factories.add_texts(project, [[marked[0], marked[1], "We came on Monday ."]])
    assisted.close(settled)
    assisted.switch_on(project, group, percent=5)
    first, second, third = Suggestion.objects.order_by("pk")

    page = open_page(helped)
    page.goto(f"/p/{project.slug}/annotate/")
    expect(page.locator("#sentence .lane-caption").first).to_have_text("?")
    page.keyboard.press("Enter")
    page.keyboard.press("Shift+Enter")
    expect(page.locator("#cards > li")).to_have_count(1)
    page.locator('[data-command="flag"]').first.click()
    page.keyboard.press("Enter")
    expect(page.locator("#suggested-words")).to_have_text("No opinion")
    page.keyboard.press("Enter")
    wait_until(lambda: Answer.objects.filter(state="submitted", assisted=True).count() == 3)
    accepted, edited, empty = (answer.value for answer in Answer.objects.order_by("item"))
    assert answer_identity(accepted) == answer_identity(first.value)
    assert edited["opinions"][0]["spans"] == second.value["opinions"][0]["spans"]
    assert answer_identity(edited) != answer_identity(second.value)
    assert empty == third.value == {"opinions": []}
