"""Times one address, and names the filters that pages and the API share."""

from urllib.parse import urlencode

from annotation.browsing.filters import STATES
from benchmarks.results import Results
from benchmarks.study import Study
from benchmarks.timing import finish_all, seconds, usual_seconds
from benchmarks.visitors import Reply, Visitor

QUICK_SECONDS = 0.05


def time_read(results: Results, part: str, name: str, visitor: Visitor, address: str) -> Reply | None:
    """The first visit, which may load code and start jobs, and then the usual one. None where there is no reply."""
    replies: list[Reply] = []

    def visit() -> None:
        replies.append(visitor.ask("GET", address))

    with results.attempt(name):
        first = seconds(visit)
        if replies[0].status == 405:
            return None
        finish_all()
        usual = seconds(visit)
        results.add(f"{part}_ms", name, 1000 * (usual if usual < QUICK_SECONDS else usual_seconds(visit)))
        results.add(f"{part}_first_visit_ms", name, 1000 * first)
        return replies[-1]
    return None


def item_filters(study: Study) -> list[str]:
    """As query strings. Most match nothing, which makes a search read the most."""
    scheme, person = study.project.scheme, study.veteran.name
    filters: list[dict[str, object]] = [
        *({"state": state} for state in STATES),
        {"q": "no such words"},
        {"disagree": 1},
        {"label": scheme.labels[-1].name},
        {"annotators": study.newcomer.name},
        {"groups": "Guided"},
        {"against_gold": 1, "disagree": 1, "annotators": person},
        {"against_rest": person, "disagree": 1},
        {"field": "genre", "value": "opera"},
        {"slower_than": 10_000},
        {"until": "2000-01-01"},
        *([{"kind": "missing", "disagree": 1}] if scheme.opinions else []),
    ]
    return list(map(urlencode, filters))
