"""Pages in Chromium, and how soon they answer a key."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.urls import reverse
from playwright.sync_api import Page, sync_playwright

from annotation.models import Member
from benchmarks import scene
from benchmarks.chromium import find_chromium
from benchmarks.installation import Installation

# From the key's event until the frame that shows the element changed has been drawn.
TIME_NEXT_KEY = """(selector) => {
  const shown = () => document.querySelector(selector).innerHTML, before = shown();
  window.timing = new Promise((resolve, reject) => addEventListener("keydown", (event) => {
    const look = () => shown() === before
      ? requestAnimationFrame(look)
      : setTimeout(() => resolve(performance.now() - event.timeStamp));
    requestAnimationFrame(look);
    setTimeout(() => reject(new Error(`${event.key} did not change ${selector}`)), 10000);
  }, { once: true, capture: true }));
}"""
PAGE_BYTES = """() => ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type))
  .reduce((sum, entry) => sum + entry.transferSize, 0)"""


@contextmanager
def open_page(installation: Installation, member: Member, url_name: str) -> Iterator[Page]:
    """With an empty cache."""
    name, value = scene.session_cookie(member.account)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=find_chromium()).new_context()
        context.add_cookies([{"name": name, "value": value, "url": installation.url}])
        page = context.new_page()
        page.goto(installation.url + reverse(url_name, args=[member.project.slug]), wait_until="networkidle")
        yield page


def key_ms(page: Page, key: str, changes: str) -> float:
    """`changes` selects an element that the key changes."""
    page.evaluate(TIME_NEXT_KEY, changes)
    page.keyboard.press(key)
    taken = page.evaluate("window.timing")
    page.wait_for_timeout(150)
    return taken
