"""Times every read of the API, and the writes whose cost may depend on the project's size."""

import re
from collections.abc import Callable
from typing import Any

import orjson
from django.conf import settings
from django.urls import URLPattern, resolve

from annotation.access import Role
from benchmarks import scene
from benchmarks.addresses import address_of, every_endpoint, rules_of
from benchmarks.annotators import submission
from benchmarks.reads import item_filters, time_read
from benchmarks.results import Results
from benchmarks.study import SLUG, Study, ruling_on
from benchmarks.timing import finish_all, seconds

Write = Callable[..., Any]
BASE = f"/api/v1/projects/{SLUG}/"


def measure(study: Study, results: Results) -> None:
    covered = {"POST imports", "POST imports/ID/start"}  # by the job of that kind
    for endpoint in every_endpoint():
        if (rule := rules_of(endpoint).get("GET")) and (name := _name("GET", endpoint)) != "GET export":
            try:
                address = address_of(endpoint, SLUG, study.ids)
            except KeyError:
                continue
            visitor = study.visitors[Role.ADJUDICATOR if "discussions" in name else rule]
            for query in ["", *(["limit=500", *item_filters(study)] if name == "GET items" else [])]:
                if time_read(results, "api", f"{name} {query}".strip(), visitor, f"{address}?{query}"):
                    covered.add(name)

    def write(method: str, path: str, body: Any = None) -> Any:
        match = resolve(BASE + path, settings.API_URLCONF)
        endpoint = next(one for one in every_endpoint() if one.callback == match.func)
        visitor, replies = study.visitors[rules_of(endpoint)[method]], []
        covered.add(name := _name(method, endpoint))
        taken = seconds(lambda: replies.append(visitor.ask(method, BASE + path, body)))
        results.add("api_writes_ms", f"{name} {(body or {}).get('action', '')}".strip(), 1000 * taken)
        return orjson.loads(replies[0].body or "null")

    for writes in (_adjudicate, _act_on_items, _annotate, _lead):
        with results.attempt(f"API, {writes.__name__.strip('_')}"):
            writes(study, write)
    finish_all()
    names = (_name(method, endpoint) for endpoint in every_endpoint() for method in rules_of(endpoint))
    results.not_covered["api"] = [name for name in names if name not in covered]


def _annotate(study: Study, write: Write) -> None:
    held = write("POST", "next", {})
    item = next(item for document in held["documents"] for item in document["items"] if not item["answer"])
    change = submission(item["id"], scene.any_value(study.project.scheme))
    _require_saved(write("POST", "answers", {"changes": [change], "have": held["held"]}))


def _adjudicate(study: Study, write: Write) -> None:
    items = write("POST", "adjudication/next", {})["items"]
    body = {"changes": [ruling_on(items[0])], "have": [item["seen"] for item in items]}
    _require_saved(write("POST", "adjudication/rulings", body))
    write("POST", f"adjudication/items/{study.ids['items']}/open")
    write("POST", "adjudication/release")
    write("PATCH", "gold/settings", {"anonymous": False})


def _act_on_items(study: Study, write: Write) -> None:
    items = list(study.project.items.order_by("pk").values_list("pk", flat=True)[:25])
    for action in ("send", "take-back", "keep", "reveal", "exclude", "restore"):
        write("POST", "items/actions", {"action": action, "items": items})


def _lead(study: Study, write: Write) -> None:
    write("POST", "guidelines", {"markdown": "Read the whole text three times."})
    write("POST", "invitations", {"names": ["another"]})
    write("POST", f"imports/{study.ids['imports']}/preview", {})
    write("POST", f"imports/{study.ids['imports']}/dry-run", {})
    arms = [{"name": "Bare", "version": 0}, {"name": "Guided", "version": 2}]
    people = [scene.add_member(study.project, f"volunteer{number}").pk for number in range(4)]
    design = {"name": "Second", "documents": 2, "groups": arms, "by_lot": people, "seed": 1}
    write("POST", "experiments/plan", design)
    write("POST", "experiments", design)
    write("PATCH", "settings", {"idle_seconds": 90})
    write("PATCH", "quality", {"repeat_percent": 3})
    group = write("POST", "groups", {"name": "Late"})["id"]
    write("PATCH", f"groups/{group}", {"speed": 100})
    write("PATCH", f"members/{study.newcomer.pk}", {"group": group})
    write("DELETE", f"members/{study.newcomer.pk}")
    write("POST", f"members/{study.newcomer.pk}/restore")
    write("DELETE", f"groups/{group}")
    write("POST", f"members/{people[0]}/anonymise", {})


def _require_saved(reply: dict[str, Any]) -> None:
    if reply["receipts"][0]["outcome"] != "saved":
        raise RuntimeError(reply["receipts"][0])


def _name(method: str, endpoint: URLPattern) -> str:
    route = str(endpoint.pattern).removeprefix("projects/<str:slug>/")
    return f"{method} {re.sub('<.*?>', 'ID', route)}"
