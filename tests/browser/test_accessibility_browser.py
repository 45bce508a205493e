"""axe-core finds nothing against WCAG 2.2 AA or its own good practice, in light and in dark."""

from pathlib import Path

import pytest
from django.conf import settings
from django.template.loader import render_to_string
from playwright.sync_api import expect

from annotation.models import Account
from annotation.people import invitations
from tests.conftest import missing
from tests.support.furnishing import addresses_in, disputed, finish_jobs, furnish, pages_among

pytestmark = [pytest.mark.browser, pytest.mark.either_database]

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
VIOLATIONS = """async (options) => {
  const { violations } = await axe.run({ ...options, preload: false, resultTypes: ["violations"] });
  return violations.flatMap(({ id, impact, nodes }) =>
    nodes.slice(0, 3).map((node) => `${impact} ${id}: ${node.html.slice(0, 150)} ${node.failureSummary}`));
}"""
FOCUS = """() => {
  const focused = document.activeElement;
  if (focused === document.body) return null;
  const { x, y, width, height } = focused.getClientRects()[0];
  const isUncovered = focused.contains(document.elementFromPoint(x + width / 2, y + Math.min(height / 2, 8)));
  return { html: focused.outerHTML, shows: isUncovered && getComputedStyle(focused).outlineStyle !== "none" };
}"""
# The dark pass is on a tablet, and repeats only the rules that depend on colour or width.
VARYING = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
PASSES = [
    ("dark", {"width": 820, "height": 1180}, {"runOnly": VARYING}),
    ("light", {"width": 1366, "height": 768}, {"rules": {"target-size": {"enabled": True}}}),
]


class Auditor:
    def __init__(self, open_page):
        self.open_page, self.violations = open_page, []

    def sign_in(self, who):
        self.page = self.open_page(who)
        self.page.add_init_script(path=AXE)

    def check(self, state=""):
        for colours, size, options in PASSES:
            self.page.set_viewport_size(size)
            self.page.emulate_media(color_scheme=colours)
            found = self.page.evaluate(VIOLATIONS, options)
            self.violations += [f"{self.page.url} {state} ({colours}) {one}" for one in found]

    def visit(self, address, shows="main"):
        self.page.goto(address)
        expect(self.page.locator(shows)).to_be_visible(timeout=30_000)
        self.page.locator("details:not(.operation ~ *)").evaluate_all("all => all.forEach((one) => (one.open = true))")
        self.check()

    def press(self, button, shows):
        self.page.get_by_role("button", name=button).first.click()
        expect(self.page.locator(shows).first).to_be_visible(timeout=30_000)
        self.check(button)


@pytest.fixture
def axe(open_page):
    if not AXE.exists():
        missing("axe-core is not installed: run `npm ci`")
    auditor = Auditor(open_page)
    yield auditor
    assert not auditor.violations, "\n".join(auditor.violations)


def test_every_page_of_a_furnished_project(axe):
    films = furnish("films", "plain")
    Account.objects.filter(pk=films.lead.account_id).update(is_superuser=True)
    pages = pages_among(addresses_in(films), films.lead)
    axe.sign_in(films.lead)
    for address in [*pages, "/api/v1"]:
        axe.visit(address)
    assert len(pages) > 40


def test_the_ways_in_and_the_refusals(axe, lead, annotator):
    axe.sign_in(annotator)
    axe.visit("/p/films/team/")
    axe.page.context.clear_cookies(name=settings.CSRF_COOKIE_NAME)
    axe.press("Sign out", "text=The form has expired")
    axe.sign_in(None)
    [link] = invitations.invite(author=lead, names=["new"], roles=["is_annotator"])
    for address in ["/nowhere/", "/forgotten/", "/join/spent/", link.path, "/sign-in/"]:
        axe.visit(address)
    axe.page.get_by_label("User name").fill("lead")
    axe.page.get_by_label("Password").fill("wrong")
    axe.press("Sign in", ".notice-error")
    for name in ["400.html", "500.html", settings.AXES_LOCKOUT_TEMPLATE]:
        axe.page.route(f"/{name}", lambda route, _, name=name: route.fulfill(body=render_to_string(name)))
        axe.visit(f"/{name}")


def test_the_desks_for_labels_with_their_dialogs(axe):
    axe.sign_in(disputed("senticomments", "A fine film", [{"label": "+1"}, {"label": "-1", "note": "Irony"}]))
    axe.visit("/p/films/annotate/", "#text")
    for button, shows in [("Note", "#note-field"), ("Flag", "dialog[open]"), ("Spelling", "dialog[open]")]:
        axe.press(button, shows)
        axe.page.keyboard.press("Escape")
    axe.press("Pause", "#paused")
    axe.visit("/p/films/adjudicate/", "#votes button >> nth=0")
    axe.press("Order and filters", "#filters")
    axe.press("Discuss", "#drawer textarea")


def test_the_pages_and_editors_for_opinions(axe):
    attributes = {"intensity": "standard", "type": "evaluative"}
    values = [
        {"opinions": [{"spans": {"expression": [[2, 6]], **spans}, "attributes": attributes | {"polarity": polarity}}]}
        for polarity, spans in [("positive", {"target": [[7, 11]]}), ("negative", {})]
    ]
    axe.sign_in(disputed("norec-fine", "A fine film", values))
    axe.visit("/p/films/annotate/", "#sentence")
    axe.page.locator("#sentence").get_by_text("fine", exact=True).click()
    axe.page.keyboard.press("2")
    expect(axe.page.locator("#cards > li")).to_be_visible()
    axe.check("with an opinion")
    axe.visit("/p/films/adjudicate/", "#versions")
    axe.press("Modify", "#editing")
    axe.visit("/p/films/items/", ".lane-bar >> nth=0")
    axe.visit("/p/films/settings/scheme/", "#preview button >> nth=0")
    axe.press("Edit as TOML", "#scheme > textarea")


def test_an_import_from_its_preview_to_its_summary(axe, lead):
    axe.sign_in(lead)
    axe.visit("/p/films/dashboard/")
    axe.visit("/p/films/data/")
    table = {"name": "films.csv", "mimeType": "text/csv", "buffer": b"text,ana\nFine,+1\nDull,-1\n"}
    axe.page.get_by_label("Files").set_input_files(table)
    axe.page.get_by_role("button", name="Upload and preview").click()
    for shows in [".sample", "text=Back to Data"]:
        axe.page.wait_for_url("**/imports/*/")
        finish_jobs()
        axe.visit(axe.page.url, shows)
        if shows == ".sample":
            with axe.page.expect_navigation():
                axe.page.get_by_role("button", name="Import", exact=True).click()


def test_the_focus_is_always_seen_and_never_trapped(open_page):
    page = open_page(disputed("senticomments", "A fine film", [{"label": "+1"}, {"label": "-1"}]))
    for name in ["annotate", "adjudicate", "data", "team"]:
        page.goto(f"/p/films/{name}/", wait_until="networkidle")
        page.get_by_role("link", name="Skip to the content").focus()
        stops = []
        while stop := page.evaluate(FOCUS):
            stops.append(stop)
            page.keyboard.press("Tab")
            assert len(stops) < 100, f"The focus is trapped on {name}"
        assert len(stops) > 15 and [stop["html"] for stop in stops if not stop["shows"]] == [], name
