"""Versioned guidelines in Markdown, and what each member may read of them."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

import nh3
from django.db import transaction
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt

from annotation import access
from annotation.errors import InputError
from annotation.models import Guideline, Member, Project

MAX_CHARACTERS = 100_000
CONTEXT_LINES = 2

_markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class EditConflict(InputError):
    """Someone else published while this text was being edited."""


@dataclass(frozen=True, slots=True)
class DiffLine:
    kind: str  # "same", "added", "removed", or "gap" for unchanged lines that are left out
    text: str = ""


@transaction.atomic
def publish_guidelines(
    *, project: Project, markdown: str, summary: str = "", author: Member | None = None, base_version: int | None = None
) -> Guideline:
    """`base_version` is the version that the author started from. An unchanged text makes no new version."""
    markdown = _tidy(markdown)
    if not 0 < len(markdown) <= MAX_CHARACTERS:
        raise InputError(_("Guidelines take 1 to %(limit)s characters.") % {"limit": f"{MAX_CHARACTERS:,}"})
    version = Project.objects.select_for_update(no_key=True).get(pk=project.pk).guideline_version
    current = project.guidelines.filter(version=version).first()
    if current and _tidy(current.markdown) == markdown:
        return current
    if base_version not in (None, version):
        raise EditConflict(
            _("Version %(version)s was published while you were writing. Your text is kept below, unpublished.")
            % {"version": version}
        )
    project.guideline_version = version + 1
    project.save(update_fields=["guideline_version"])
    return project.guidelines.create(version=version + 1, markdown=markdown, summary=summary, author=author)


def reading_for(member: Member) -> dict[str, Any]:
    """The context of `frontend/guidelines/body.html`. `guideline` is None where the member may read none."""
    guideline = access.guidelines_for(member).first()
    note_reading(member, guideline)
    return reading_of(member.project, guideline)


def note_reading(member: Member, guideline: Guideline | None) -> None:
    """An experiment warns of those who have seen what their group should lack."""
    if guideline and guideline.version > member.guideline_read:
        unread = Member.with_staged.filter(pk=member.pk, guideline_read__lt=guideline.version)
        unread.update(guideline_read=guideline.version)


def reading_of(project: Project, guideline: Guideline | None) -> dict[str, Any]:
    html = render_markdown(guideline.markdown) if guideline else ""
    return {"guideline": guideline, "guideline_html": html, "scheme": project.scheme}


@lru_cache(maxsize=32)
def render_markdown(markdown: str) -> SafeString:
    """HTML in the source is shown as text. An image becomes a link, so that reading contacts nobody."""
    tokens = _markdown.parse(markdown)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # the page has the h1
        if token.nesting == 1 and token.level == 0:
            token.attrSet("dir", "auto")
    html = _markdown.renderer.render(tokens, _markdown.options, {})
    return mark_safe(
        nh3.clean(
            html,
            tags=nh3.ALLOWED_TAGS - {"img"},
            attributes={"*": {"dir"}, "a": {"href", "title"}, "ol": {"start"}},
            url_schemes={"http", "https", "mailto"},
            # A link must not take an annotator away from their text.
            set_tag_attribute_values={"a": {"target": "_blank"}},
        )
    )


def changes_between(old: str, new: str) -> list[DiffLine]:
    before, after = _tidy(old).splitlines(), _tidy(new).splitlines()
    lines: list[DiffLine] = []
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        if lines:
            lines.append(DiffLine("gap"))
        for operation, old_start, old_end, new_start, new_end in hunk:
            lines += [DiffLine("same" if operation == "equal" else "removed", t) for t in before[old_start:old_end]]
            if operation != "equal":
                lines += [DiffLine("added", text) for text in after[new_start:new_end]]
    return lines


def _tidy(markdown: str) -> str:
    return markdown.replace("\r\n", "\n").rstrip()


def _image_as_link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    address = tokens[index].attrGet("src")
    return format_html('<a href="{}">{}</a>', address, tokens[index].content or address)


_markdown.add_render_rule("image", _image_as_link)
