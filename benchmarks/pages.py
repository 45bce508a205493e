"""Times every page, and each kind of link that leads from one, as someone who may open it."""

import re
from collections.abc import Iterator
from html import unescape
from statistics import median
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

from django.urls import resolve, reverse
from django.utils import timezone

from annotation.access import Role
from annotation.adjudication import comparison
from benchmarks.addresses import address_of, every_pattern, rule_of
from benchmarks.annotators import ScriptedAnnotator
from benchmarks.reads import item_filters, time_read
from benchmarks.results import Results
from benchmarks.study import SLUG, Study

# A download of everything is timed as a command. The others need a provider of sign-ins, or of mail.
LEFT_OUT = {"export", "oidc-begin", "oidc-return", "email"}
SAVES = 20


def measure(study: Study, results: Results) -> None:
    waiting = dict(_addresses(study))
    seen, covered = set(waiting), {"annotate-sync"}
    while waiting:
        address = waiting.pop(name := next(iter(waiting)))
        match = resolve(urlsplit(address).path)
        rule = match.func.access_rule  # type: ignore[attr-defined]
        rule = Role.ADJUDICATOR if match.view_name == "thread" else rule
        if not (reply := time_read(results, "pages", name, study.visitors[rule], address)):
            continue
        covered.add(match.view_name)
        if rule == Role.ANNOTATOR and "item=" not in address:
            time_read(results, "pages", f"{name}, as a newcomer", study.visitors["newcomer"], address)
        # A search links to itself with each filter taken off, and would multiply.
        has_links = reply.is_page and not name.startswith(("items ", "items-count"))
        for link in _links(address, reply.body.decode() if has_links else ""):
            if (kind := _kind(link)) not in seen and kind.split()[0] not in LEFT_OUT:
                seen.add(kind)
                waiting[kind] = link
    results.not_covered["pages"] = [str(one.name) for one in every_pattern() if one.name not in covered]


def measure_saves(study: Study, results: Results) -> None:
    """After all reads, as a save makes the stored results stale."""
    for member in (study.veteran, study.newcomer):
        times = ScriptedAnnotator(study.installation, member).work(SAVES)
        results.add("pages_ms", f"annotate-sync, as {member.name}", median(times))


def _addresses(study: Study) -> Iterator[tuple[str, str]]:
    queries = _queries(study)
    for pattern in every_pattern():
        try:
            address = address_of(pattern, SLUG, study.ids)
        except KeyError:
            continue
        if pattern.name not in LEFT_OUT and rule_of(pattern):
            for query in queries.get(str(pattern.name), [""]):
                yield f"{pattern.name} {query}".strip(), f"{address}?{query}"


def _queries(study: Study) -> dict[str, list[str]]:
    """What scripts and forms add to an address."""
    scheme, item = study.project.scheme, [f"item={study.ids['items']}"]
    queue: list[dict[str, object]] = [
        {},
        {"order": "reading"},
        {"label": scheme.labels[-1].name},
        {"kind": list(comparison.kinds_of(scheme))[-1]},
        {"annotator": study.newcomer.pk},
        {"group": study.ids["groups"]},
        {"skipped": 1},
    ]
    searches, queues = ["", *item_filters(study)], list(map(urlencode, queue))
    return {
        **dict.fromkeys(["items", "items-count"], searches),
        **dict.fromkeys(["adjudicate", "adjudicate-standing"], queues),
        **dict.fromkeys(["adjudicate-item", "adjudicate-history"], item),
        "annotate-earlier": [urlencode({"time": timezone.now().isoformat(), "answer": 0})],
        "my-answers": ["", f"page={study.size}"],
    }


def _links(address: str, page: str) -> list[str]:
    links = (urljoin(address, unescape(link)) for link in re.findall(r'(?:href|hx-get)="([^"#]+)', page))
    return [link for link in links if link.startswith(reverse("project", args=[SLUG]))]


def _kind(address: str) -> str:
    parts = urlsplit(address)
    return " ".join([resolve(parts.path).view_name, *sorted(parse_qs(parts.query))])
