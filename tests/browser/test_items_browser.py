"""The item browser, flags and corrections in Chromium."""

import pytest
from playwright.sync_api import expect

from annotation import corrections
from annotation.figures import reports
from annotation.formats.reading import ReadOptions, read_paths
from annotation.formats.records import AnswerRecord, ItemRecord
from annotation.models import Case, Flag, Item
from annotation.transfer import importing
from tests.conftest import wait_until
from tests.support.dashboards import compute
from tests.support.factories import add_texts, make_project

pytestmark = pytest.mark.browser


def test_two_clicks_lead_from_the_weakest_figure_to_its_comments(open_page, project, lead, corpora):
    movies = corpora / "senticomments/SentiComments.SR.verif.movies.txt"
    reading = read_paths([movies], project.scheme, ReadOptions(columns=["a1", "a2", "a3", "a4", "a5", "a6", "text"]))
    importing.import_records(project=project, records=reading.records, name="movies")
    compute(project)
    figures = reports.latest_report(project).content["figures"]
    weakest = min(row["value"] for row in figures if row["measure"] == "alpha" and not row["annotators"])
    lines = [line.split("\t") for line in movies.read_text(encoding="utf-8").splitlines()]
    disputed = [cells[6].strip() for cells in lines if len({label.endswith("s") for label in cells[:6]}) > 1]

    page = open_page(lead)
    page.goto("/p/films/dashboard/")
    page.get_by_role("link", name=f"{weakest:.3f}", exact=True).click()
    expect(page.locator("#count")).to_have_text(f"{len(disputed)} items")
    expect(page.locator(".item > div > .text")).to_have_text(disputed[:25])
    expect(page.locator(".item").first.locator(".given > li:not(.gold)")).to_have_count(6)
    page.locator(".item .about a").first.click()
    expect(page.locator(".this")).to_have_text(disputed[0])

    page.get_by_role("link", name="Back to the items").click()
    page.get_by_role("button", name="Send all of these").click()
    expect(page.get_by_text(f"{len(disputed)} items were sent")).to_be_visible()
    assert Case.objects.filter(sent=True).count() == len(disputed)

    page.goto("/p/films/dashboard/confusions/?view=polarity")
    cell = page.locator(".matrix .differs a").first
    pairs = cell.inner_text()
    cell.click()
    expect(page.locator("#count")).to_contain_text(f"with {pairs} pairs of answers")


def test_a_flag_and_a_correction_outlast_a_lost_network_and_reach_the_lead(open_page, project, lead, annotator):
    add_texts(project, ["text one", "text two", "text three"])
    page = open_page(annotator)
    page.goto("/p/films/annotate/")
    expect(page.locator("#text")).to_contain_text("text")
    corrected = page.locator("#text").inner_text()
    page.route("**/sync/", lambda route: route.abort())
    page.keyboard.press("c")
    page.get_by_role("textbox", name="Correct the spelling").fill("Text 1")
    page.keyboard.press("Enter")
    page.keyboard.press("1")
    flagged = page.locator("#text").inner_text()
    page.keyboard.press("x")
    page.keyboard.press("2")
    expect(page.locator("#text")).not_to_have_text(flagged)
    assert not Flag.objects.exists()
    page.unroute("**/sync/")
    page.reload()
    flag = wait_until(Flag.objects.first)
    expect(page.locator("#status")).to_have_attribute("data-state", "saved")
    assert (flag.item.text, flag.reason) == (flagged, "language")
    assert corrections.corrected_texts(project) == {Item.objects.get(text=corrected).pk: "Text 1"}
    assert list(annotator.answers.filter(state="submitted").values_list("item__text", "label")) == [(corrected, "+1")]
    page.keyboard.press("3")
    expect(page.get_by_role("heading", name="You have finished")).to_be_visible()

    page = open_page(lead)
    page.goto("/p/films/items/")
    page.get_by_role("link", name="Flagged 1").click()
    expect(page.locator(".item")).to_contain_text(["Wrong language"])
    page.get_by_label("Tick all on this page").check()
    page.get_by_role("button", name="Exclude").click()
    expect(page.get_by_text("1 item was excluded.")).to_be_visible()
    assert Item.objects.get(excluded=True).text == flagged


def test_everyones_opinions_are_drawn_under_the_text(open_page):
    project = make_project(scheme="norec-fine")
    answers = [
        AnswerRecord(name, {"opinions": [{"spans": {"expression": [span]}, "attributes": {"polarity": "positive"}}]})
        for name, span in [("ana", [4, 8]), ("bo", [2, 8])]
    ]
    importing.import_records(project=project, records=[ItemRecord("1", "😀 a fine film", "1", answers)], name="made up")
    page = open_page(project.members.get(is_lead=True))
    page.goto("/p/films/items/")
    page.get_by_text("More filters").click()
    page.get_by_label("Disagreement on").select_option("expression")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#count")).to_have_text("1 item, with 1 such difference")
    expect(page.locator(".lane .lane-caption")).to_have_text(["2", "1"])
    expect(page.locator(".said > .text")).to_have_text(["fine", "a fine"])
