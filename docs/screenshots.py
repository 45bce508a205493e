"""Takes the manual's screenshots from a fresh demo. Run it with `make screenshots`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.chromium import find_chromium
from tests.support.doc_examples import DOCS, tutorial_commands

SAMSVAR = [sys.executable, "-m", "samsvar"]
COMMENTS, REVIEWS = "/p/film-comments-simulated", "/p/opinions-in-reviews-simulated"
# The first and last word of each span, and the key that marks it.
OPINIONS = [
    (["drags", "badly"], "1"),
    (["middle"], "t"),
    (["I"], "h"),
    (["far", "livelier"], "6"),
    (["dialogue"], "t"),
    (["far", "livelier"], "2"),
    (["plot"], "t"),
]


@contextmanager
def demo(home: str) -> Iterator[str]:
    """Gives the link that signs in."""
    command = [*SAMSVAR, "demo", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | {"SAMSVAR_HOME": home}, stdout=subprocess.PIPE) as server:
        try:
            yield next(line.decode().strip() for line in server.stdout or () if b"/sign-in/" in line)
        finally:
            server.terminate()


def shoot(page: Page, name: str, height: int = 760, width: int = 1280) -> None:
    page.set_viewport_size({"width": width, "height": height})
    page.mouse.move(0, 0)
    page.wait_for_timeout(500)
    # A palette makes the file less than half the size.
    image = Image.open(BytesIO(page.screenshot())).convert("RGB").quantize(method=Image.Quantize.MEDIANCUT)
    image.save(DOCS / "images" / f"{name}.png", optimize=True)


def wait_for_figures(page: Page, text: str) -> None:
    expect(page.get_by_text(text).first).to_be_visible(timeout=60_000)
    expect(page.get_by_text("updating").filter(visible=True)).to_have_count(0, timeout=60_000)


def for_leads(page: Page) -> None:
    page.goto(f"{COMMENTS}/dashboard/")
    wait_for_figures(page, "Worth a look")
    shoot(page, "dashboard", 800)
    page.goto(f"{COMMENTS}/team/")
    shoot(page, "team", 600)
    page.goto(f"{COMMENTS}/items/?disagree=1")
    shoot(page, "items")


def for_adjudicators(page: Page) -> None:
    page.goto(f"{COMMENTS}/adjudicate/")
    shoot(page, "adjudicate-labels")
    page.goto(f"{REVIEWS}/adjudicate/")
    shoot(page, "adjudicate-opinions")


def for_annotators(page: Page) -> None:
    page.goto(f"{COMMENTS}/annotate/")
    if page.locator("#panel").is_hidden():
        page.get_by_role("button", name="Guidelines").click()
    shoot(page, "annotate", 820, width=1440)
    page.keyboard.press("Escape")

    page.goto(f"{REVIEWS}/annotate/")
    while "drags rather badly" not in page.inner_text("#sentence"):
        page.keyboard.press("0")
    for words, key in OPINIONS:
        first, last = (page.locator(f"#sentence [data-token]:text-is('{word}')") for word in (words[0], words[-1]))
        first.drag_to(last)
        page.keyboard.press(key)
    shoot(page, "opinion-editor", 880, width=1440)


def for_the_tutorial(page: Page, home: Path) -> None:
    """Follows the tutorial as far as the pilot's result."""
    page.goto("/")
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Name", exact=True).fill("Films")
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/p/films/**")
    env = os.environ | {"SAMSVAR_HOME": str(home), "DATABASE_URL": "", "REDIS_URL": ""}
    subprocess.run([*SAMSVAR, *tutorial_commands()[0]], cwd=DOCS.parent, env=env, check=True)
    page.goto("/p/films/dashboard/costs/")
    page.get_by_label("Baseline", exact=True).select_option(label="control")
    page.get_by_role("button", name="Save and compare").click()
    wait_for_figures(page, "trained against control")
    page.evaluate("scrollTo(0, 0)")
    shoot(page, "costs", 826)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, demo(home) as link, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(base_url=link)
        page.goto(link)
        page.wait_for_url(lambda url: "/sign-in/" not in url)
        for_leads(page)
        for_adjudicators(page)
        for_annotators(page)
        for_the_tutorial(page, Path(home, "demo"))
