"""A project's texts and answers, read back from the database as records."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import orjson
from django.db import connection

from annotation import sql
from annotation.adjudication import provenance
from annotation.figures.counting import INDEPENDENT_ANSWERS
from annotation.formats.records import CORRECTED, EXCLUDED, AnswerRecord, ItemRecord
from annotation.models import Gold, Member, Project
from annotation.planning import scheme_history

BATCH = 1_000

Ends = tuple[int, int]  # the first and the last id of a stretch of items
Answers = defaultdict[int, list[AnswerRecord]]  # by item


def stored_records(
    project: Project,
    members: list[Member],
    *,
    with_gold: bool,
    with_excluded: bool = False,
    corrected: Mapping[int, str] | None = None,
    only_gold: bool = False,
    revised: Mapping[int, Mapping[str, Any]] | None = None,
) -> Iterator[ItemRecord]:
    """In the order of import, a short query at a time. An import that is published meanwhile is left out whole."""
    rows = _Rows(project, members)
    for ends in rows.stretches():
        items, answers = rows.items(ends), rows.answers(ends)
        origins = rows.add_gold(ends, answers, automatic=only_gold) if with_gold else {}
        scheme_history.refuse_if_changed(project)
        for pk, key, text, document, split, metadata, pretokenised, gap, excluded in items:
            if (excluded and not with_excluded) or (only_gold and pk not in answers):
                continue
            record = ItemRecord(key, text, document, answers[pk], split, rows.parse(metadata), bool(pretokenised), gap)
            if excluded:
                record.metadata = record.metadata | {EXCLUDED: "yes"}
                record.answers = [answer for answer in record.answers if answer.annotator]
            elif pk in origins:
                record.metadata = provenance.replaced(record.metadata, origins[pk])
            if revised and pk in revised:
                record.metadata = record.metadata | {provenance.REVISED: sql.as_json(revised[pk])}
            if corrected and pk in corrected:
                record.metadata = record.metadata | {CORRECTED: corrected[pk]}
            yield record


def metadata_names(project: Project) -> list[str]:
    each = "jsonb_each" if connection.vendor == "postgresql" else "json_each"
    query = f"SELECT DISTINCT field.key FROM annotation_item i, {each}(i.metadata) field WHERE i.project_id = %s"
    return sorted(name for (name,) in sql.fetch(query, [project.pk]))


class _Rows:
    def __init__(self, project: Project, members: list[Member]) -> None:
        self.project = project
        published = project.imports.exclude(published_at=None).values_list("pk", flat=True)
        self.published = ", ".join(map(str, [0, *published]))  # 0 stands for no import
        self.names = {member.pk: member.name for member in members}
        self.models = {member.pk for member in members if member.kind == Member.Kind.MODEL}
        self.parse = lru_cache(maxsize=512)(orjson.loads)  # labels repeat, so their records share values

    def stretches(self) -> Iterator[Ends]:
        """An import writes each document's items together and in order, so their ids are in that order too."""
        following = "SELECT MIN(id) FROM annotation_item WHERE project_id = %s AND id > %s"
        last = 0
        while first := sql.fetch(following, [self.project.pk, last])[0][0]:
            last = first + BATCH - 1
            yield first, last

    def items(self, ends: Ends) -> list[tuple[Any, ...]]:
        return sql.fetch(
            f"""SELECT i.id, i.key, i.text, d.key, d.split, i.metadata, i.pretokenised, i.gap, i.excluded
                FROM annotation_item i JOIN annotation_document d ON d.id = i.document_id
                WHERE i.id BETWEEN %s AND %s AND i.source_id IN ({self.published}) ORDER BY i.id""",
            ends,
        )

    def answers(self, ends: Ends) -> Answers:
        answers: Answers = defaultdict(list)
        query = f"""SELECT item_id, member_id, value, active_ms, assisted, guideline_version
                    FROM {INDEPENDENT_ANSWERS} a WHERE item_id BETWEEN %s AND %s AND state = 'submitted'
                          AND COALESCE(source_id, 0) IN ({self.published}) ORDER BY item_id, member_id"""
        names, models, parse = self.names, self.models, self.parse
        for item_id, member_id, value, active_ms, assisted, version in sql.fetch(query, ends) if names else ():
            if member_id in names:
                answer = AnswerRecord(names[member_id], parse(value), None if active_ms is None else active_ms / 1000)
                if assisted or version or member_id in models:
                    details = {"model": member_id in models, "assisted": bool(assisted), "guideline_version": version}
                    answer.details = {name: detail for name, detail in details.items() if detail}
                answers[item_id].append(answer)
        return answers

    def add_gold(self, ends: Ends, answers: Answers, *, automatic: bool) -> dict[int, dict[str, str]]:
        """Returns how each item was settled, where that was done here."""
        settled_here = []
        for item_id, origin, value in sql.fetch(
            f"""SELECT g.item_id, g.origin, g.value FROM annotation_gold g JOIN annotation_item i ON i.id = g.item_id
                WHERE g.item_id BETWEEN %s AND %s AND i.source_id IN ({self.published})
                      AND COALESCE(g.source_id, 0) IN ({self.published})""",
            ends,
        ):
            if automatic or origin not in Gold.AUTOMATIC:
                answers[item_id].append(AnswerRecord(None, self.parse(value)))
                if origin != Gold.Origin.IMPORT:
                    settled_here.append(item_id)
        return provenance.of_items(self.project, settled_here)
