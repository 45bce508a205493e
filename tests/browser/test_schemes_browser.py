"""Schemes in the browser: from a preset to gold, the editor, and many labels."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotation.analysis.report.types import FigureIndex
from annotation.figures import reports
from annotation.models import Answer, Gold, Project
from annotation.planning import scheme_changes
from annotation.schemes.loading import scheme_from_data
from annotation.schemes.writing import scheme_to_toml
from tests.browser.test_annotate_browser import labels, press, start, text_of, wait_for
from tests.support.dashboards import compute
from tests.support.factories import add_texts, make_member, make_project

pytestmark = [pytest.mark.browser, pytest.mark.either_database]


def create(open_page, preset):
    page = open_page(make_project().members.get())
    page.goto(reverse("new-project"))
    page.get_by_label("Name").first.fill("Mine")
    page.get_by_label(preset).check()
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("link", name="Upload your texts").click()
    page.wait_for_url("**/data/")
    return page, Project.objects.get(name="Mine")


def report(page, project):
    compute(project)
    page.goto(reverse("dashboard", args=[project.slug]))
    return FigureIndex(reports.latest_report(project).content)


def adjudicate(open_page, project):
    page = open_page(make_member(project, "judge", is_annotator=False, is_adjudicator=True))
    page.goto(reverse("adjudicate", args=[project.slug]))
    expect(page.locator("#count-left")).to_have_text("1")
    return page


def finish(page):
    expect(page.locator("#count-left")).to_have_text("0")
    wait_for(page, "saved")


def test_a_rating_project(open_page):
    lead, project = create(open_page, "Rating from 1 to 5")
    add_texts(project, ["0", "1", "2"])
    for name, ratings in (("ana", "135"), ("bo", "145")):
        member = make_member(project, name)
        page = start(open_page(member), member)
        for _ in ratings:
            press(page, ratings[int(text_of(page))])
        wait_for(page, "saved")
    figures = report(lead, project)
    # One step of disagreement, against 17/3 by chance.
    assert figures.get("kappa", "rating")["value"] == pytest.approx(1 - 3 / 17)
    expect(lead.locator("main")).to_contain_text(f"{figures.get('alpha', 'rating')['value']:.3f}")
    judge = adjudicate(open_page, project)
    press(judge, "4")
    finish(judge)
    assert list(Gold.objects.order_by("pk").values_list("label", "origin")) == [
        ("1", "identical"),
        ("4", "ruling"),
        ("5", "identical"),
    ]


def test_a_named_entity_project(open_page):
    lead, project = create(open_page, "Named entities")
    add_texts(project, ["Ibsen left Norway"])
    for name, key in (("ana", "3"), ("bo", "2")):
        page = open_page(make_member(project, name))
        page.goto(reverse("annotate", args=[project.slug]))
        expect(page.locator("#sentence")).to_be_visible()
        for word, kind in (("Ibsen", "1"), ("Norway", key)):
            page.locator("#sentence").get_by_text(word, exact=True).click()
            press(page, kind)
        press(page, "Enter")
        expect(page.locator("#count-submitted")).to_have_text("1")
        wait_for(page, "saved")
    assert Answer.objects.get(member__name="ana").value["opinions"] == [
        {"spans": {"entity": [[0, 5]]}, "attributes": {"type": "PER"}},
        {"spans": {"entity": [[11, 17]]}, "attributes": {"type": "LOC"}},
    ]
    figures = report(lead, project)
    assert (figures.get("exact_f1", "entity")["value"], figures.get("percent", "type-aligned")["value"]) == (1, 0.5)
    expect(lead.locator("main")).to_contain_text("Entity")
    judge = adjudicate(open_page, project)
    # The versions come in a shuffled order.
    types = judge.locator("#versions tr", has_text="Place").inner_text()
    press(judge, "a" if types.index("Place") < types.index("Organisation") else "b")
    finish(judge)
    assert Gold.objects.get(origin="ruling").value == Answer.objects.get(member__name="ana").value


def test_renaming_in_the_forms_reaches_an_annotator_who_is_offline(open_page):
    project = make_project()
    add_texts(project, ["a", "b", "c"])
    ana = make_member(project, "ana")
    page = start(open_page(ana), ana)
    press(page, "1")
    wait_for(page, "saved")
    page.context.set_offline(True)
    press(page, "s", "1")

    lead = open_page(project.members.get(is_lead=True))
    lead.goto(reverse("scheme", args=[project.slug]))
    rows = lead.locator("[data-list=labels] > li")
    rows.first.get_by_label("Name").fill("good")
    expect(lead.locator("#preview [data-label=good]")).to_be_visible()
    rows.first.get_by_label("Key").fill("2")
    expect(lead.locator("#preview-faults")).to_contain_text('key "2" is used 2 times')
    rows.first.get_by_label("Key").fill("7")
    lead.get_by_role("button", name="Add a label").click()
    lead.keyboard.type("spam")
    lead.get_by_role("button", name="Edit as TOML").click()
    assert 'name = "spam"' in lead.get_by_label("The scheme, as TOML").input_value()
    lead.get_by_role("button", name="Edit with forms").click()
    rows.nth(5).get_by_role("button", name="Remove").click()
    lead.get_by_role("button", name="Save the scheme").click()
    expect(lead.get_by_label("+1")).to_have_value("as:good")
    lead.get_by_role("button", name="Change the scheme and the answers").click()
    expect(lead.locator("#changes")).to_contain_text("+1 became good")
    scheme = Project.objects.get().scheme
    assert (scheme.marks[0].on[0], scheme.views[0].classes["positive"][0]) == ("good", "good")

    page.context.set_offline(False)
    expect(page.locator("#scheme-changed")).to_be_visible(timeout=15000)
    press(page, "7")
    expect(page.locator("#count-submitted")).to_have_text("3")
    wait_for(page, "saved")
    assert sorted(labels().values()) == ["good", "good", "goods"]


@pytest.mark.parametrize("multiple", [False, True])
def test_many_labels_are_found_by_keyboard(open_page, multiple):
    many = [{"name": f"label {n}"} for n in range(120)] + [{"name": "Økonomi", "description": "Crédit and debt"}]
    project = make_project()
    source = scheme_to_toml(scheme_from_data({"name": "many", "multiple": multiple, "labels": many}))
    scheme_changes.change_scheme(project=project, source=source, base=1, mapped={})
    add_texts(project, ["a", "b", "c"])
    ana = make_member(project, "ana")
    page = start(open_page(ana), ana)
    texts = [text_of(page)]
    page.keyboard.type("credit")
    expect(page.locator("[data-label]:visible")).to_have_count(1)
    press(page, "Enter")
    texts += [] if multiple else [text_of(page)]
    page.keyboard.type("label 11")
    press(page, "ArrowDown", "Enter")
    if multiple:
        press(page, "Enter", "Enter")
        expect(page.locator("#remarks")).to_contain_text("Choose at least one", use_inner_text=True)
        texts.append(text_of(page))
        press(page, "Escape", "0")
    wait_for(page, "saved")
    assert [labels()[text] for text in texts] == (
        ["label 110|Økonomi", "(none)"] if multiple else ["Økonomi", "label 110"]
    )
