"""The manual's links, the paths and commands that it names, and its tutorial."""

import re
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from samsvar.cli import main
from tests.support.doc_examples import DOCS, tutorial_commands

ROOT = DOCS.parent
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links_of(page):
    """The file and the anchor of each relative link and image."""
    parts = (part for token in tokens_of(page) for part in token.children or ())
    addresses = (urlsplit(address) for part in parts if (address := part.attrs.get("href") or part.attrs.get("src")))
    return [((page.parent / (to.path or page.name)).resolve(), to.fragment) for to in addresses if not to.scheme]


def anchors_of(page):
    tokens = tokens_of(page)
    headings = (tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_and_anchors_resolve(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_every_page_and_image_is_linked_to():
    linked = {target for page in PAGES for target, _ in links_of(page)}
    assert {path.resolve() for path in [*DOCS.rglob("*.md"), *DOCS.glob("images/*")]} <= linked


@pytest.mark.parametrize("page", sorted(DOCS.rglob("*.md")), ids=lambda page: page.stem)
def test_the_source_files_that_a_page_names_exist(page):
    folders = "samsvar|frontend|annotation|learning|agreement|tests|docs"
    named = re.findall(rf"`((?:{folders})/[a-z_/]*(?:\.py)?)`", page.read_text(encoding="utf-8"))
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_every_command_is_listed():
    listed = re.findall(r"(?m)^    samsvar ([a-z-]+)", (DOCS / "reference/commands.md").read_text(encoding="utf-8"))
    assert set(listed) == set(main.list_commands(None))


def test_the_tutorial_gives_the_figures_that_it_quotes(samsvar, tmp_path):
    (tmp_path / "docs").symlink_to(DOCS)
    printed = "".join(samsvar(*arguments).stdout for arguments in tutorial_commands())
    assert re.search(r"trained +polarity .* 0\.378 .* 2\.425 .* pays off", (tmp_path / "paper/report.txt").read_text())
    assert "Open: 27." in printed
    assert {"report.html", "report.tex", "methods.txt", "ace.pdf"} <= {path.name for path in tmp_path.glob("paper/*")}
    assert len((tmp_path / "gold.jsonl").read_text(encoding="utf-8").splitlines()) == 113
