"""How the answers to one item differ. Notes and ids never differ."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, cast

import orjson

from annotation.analysis.opinions.tokens import align_opinions
from annotation.schemes import Opinion, Scheme, Value, label_sets
from annotation.schemes.definition import Opinions
from annotation.schemes.tokens import tokenise
from annotation.schemes.values import code_of

LABEL, MARK, ALONE, BOUNDARY, FLAG = "label", "mark", "alone", "boundary", "flag"
LAST_BIT = 62


class Kind(NamedTuple):
    name: str  # one of the constants above, "role:NAME" or "attribute:NAME"
    title: str
    weight: int  # what it adds to an item's severity
    bit: int


class Row(NamedTuple):
    """Opinions about the same words. Without `kinds` they are identical, and accepted already."""

    places: tuple[int | None, ...]  # for each answer, the opinion's place in it, or None
    kinds: tuple[str, ...]


class Comparison(NamedTuple):
    rows: list[Row]  # in reading order
    kinds: tuple[str, ...]  # of labels and rows together; empty where the answers are identical
    severity: int


def kinds_of(scheme: Scheme) -> dict[str, Kind]:
    """The kinds of difference that the scheme allows, by name."""
    kinds = [(LABEL, "Sentence label" if scheme.opinions else "Label", 100)] if scheme.labels else []
    if scheme.marks:
        marks = "Sentence marks" if scheme.opinions else "Marks"
        kinds.append((MARK, scheme.marks[0].heading if len(scheme.marks) == 1 else marks, 20))
    if opinions := scheme.opinions:
        kinds += [(ALONE, "Not found by all", 80), (BOUNDARY, "Boundary", 20)]
        kinds += [(f"role:{role.name}", role.heading, 50) for role in opinions.links]
        for attribute in opinions.attributes:
            # Steps on a scale, and departures from a default, matter less than a different class.
            is_grave = attribute.level == "nominal" and not attribute.default
            kinds.append((f"attribute:{attribute.name}", attribute.heading, 100 if is_grave else 30))
        kinds += [(FLAG, "Flags", 10)] if opinions.flags else []
    return {kind[0]: Kind(*kind, 1 << min(place, LAST_BIT)) for place, kind in enumerate(kinds)}


def compare(scheme: Scheme, values: Sequence[Value], text: str = "", *, pretokenised: bool = False) -> Comparison:
    found = {LABEL} if _differ([value.get("label") for value in values]) else set()
    found |= {MARK} if _differ([value.get("marks", []) for value in values]) else set()
    severity = _label_severity(scheme, values) if found else 0
    rows = []
    if scheme.opinions and any(annotations := [value.get("opinions", []) for value in values]):
        for places in align_opinions(scheme.opinions, annotations, tokenise(text, pretokenised=pretokenised)):
            opinions = [annotations[answer][place] for answer, place in enumerate(places) if place is not None]
            differing = ([ALONE] if None in places else []) + _differences(scheme.opinions, opinions)
            rows.append(Row(places, tuple(differing)))
            found.update(differing)
    kinds = kinds_of(scheme) if found else {}
    severity += sum(kinds[name].weight for row in rows for name in row.kinds)
    return Comparison(rows, tuple(name for name in kinds if name in found), severity)


def fine_kinds(row: Row, values: Sequence[Value]) -> list[str]:
    """A row's kinds for two answers, with each flag as a kind of its own."""
    kinds = [kind for kind in row.kinds if kind != FLAG]
    if FLAG in row.kinds:
        one, other = (
            set(value["opinions"][place].get("flags", ()))
            for value, place in zip(values, row.places, strict=True)
            if place is not None
        )
        kinds += [f"{FLAG}:{flag}" for flag in one ^ other]
    return kinds


def bare(value: Value, drop: tuple[str, ...] = ("note", "ids")) -> Value:
    """Without notes and ids, or whichever of them `drop` names."""
    kept: dict[str, Any] = {name: part for name, part in value.items() if name not in drop}
    if "opinions" in kept:
        kept["opinions"] = [{name: one[name] for name in one if name not in drop} for one in kept["opinions"]]
    return cast(Value, kept)


def statement(value: Value) -> bytes:
    """The same bytes for answers that say the same."""
    said = bare(value)
    opinions = sorted(map(_spelled, said.get("opinions", ())))
    return b"\n".join([_spelled([said.get("label"), said.get("marks", [])]), *opinions])


def common(values: Sequence[Value]) -> Value:
    """Of identical answers, the one that stands for all, whatever their order. Annotators' notes are not gold."""
    return min((bare(value, drop=("note",)) for value in values), key=_spelled)


def _differences(definition: Opinions, opinions: list[Opinion]) -> list[str]:
    parts: dict[str, list[Any]] = {BOUNDARY: [opinion["spans"][definition.anchor.name] for opinion in opinions]}
    for role in definition.links:
        parts[f"role:{role.name}"] = [opinion["spans"].get(role.name) for opinion in opinions]
    for name in definition.allowed_values:
        parts[f"attribute:{name}"] = [opinion.get("attributes", {}).get(name) for opinion in opinions]
    parts[FLAG] = [opinion.get("flags", []) for opinion in opinions]
    return [kind for kind, given in parts.items() if _differ(given)]


def _label_severity(scheme: Scheme, values: Sequence[Value]) -> int:
    """Over pairs of answers, the share of the scheme's views that tell their labels apart. From 1 to 100."""

    def distance(one: str, other: str) -> float:
        if not one or not other:
            return 0.5
        if scheme.multiple:
            first, second = set(label_sets.split(one)), set(label_sets.split(other))
            return len(first ^ second) / len(first | second)
        apart = sum(scheme.classify(view, one) != scheme.classify(view, other) for view in scheme.views)
        return (1 + apart) / (1 + len(scheme.views))

    votes = Counter(code_of(scheme, value) for value in values)
    total = sum(votes[one] * votes[other] * distance(one, other) for one, other in combinations(sorted(votes), 2))
    return max(1, round(200 * total / (len(values) * (len(values) - 1))))


def _differ(given: list[Any]) -> bool:
    return any(one != given[0] for one in given)


def _spelled(anything: Any) -> bytes:
    return orjson.dumps(anything, option=orjson.OPT_SORT_KEYS)
