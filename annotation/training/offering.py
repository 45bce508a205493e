"""Sending stored suggestions to annotators. This is on the path of a save, so it computes nothing."""

from collections.abc import Sequence
from typing import Any

import orjson

from annotation import sql
from annotation.models import Member, Project
from annotation.planning.scheme_history import Earlier


def basis_of(project: Project) -> str:
    """Changes with the names that a suggestion uses, and with which documents must go without one."""
    return f"{project.scheme_version}/{project.overlap}/{project.overlap_percent}/{project.unassisted_percent}"


def is_assisted(member: Member) -> bool:
    return bool(member.group and member.group.suggestions)


def offer(member: Member, document_ids: Sequence[int]) -> None:
    """Record what is about to be sent, under the member's lock. An answer that is already given stays unassisted.

    A hidden check is treated as any other document. A repeat goes by another id, and gets none, as at first.
    """
    if document_ids:
        sql.execute(
            f"""INSERT INTO annotation_offer (item_id, member_id, value, scheme_version)
                SELECT i.id, %s, s.value, %s FROM annotation_item i JOIN annotation_suggestion s ON s.item_id = i.id
                WHERE i.document_id IN ({sql.placeholders(document_ids)}) AND NOT i.excluded AND s.basis = %s
                  AND NOT EXISTS (SELECT 1 FROM annotation_answer a
                                  WHERE a.item_id = i.id AND a.member_id = %s AND a.state = 'submitted')
                  AND NOT EXISTS (SELECT 1 FROM annotation_trial t
                                  WHERE t.item_id = i.id AND t.member_id = %s AND t.state = 'submitted')
                ON CONFLICT (item_id, member_id) DO NOTHING""",
            [member.pk, member.project.scheme_version, *document_ids, basis_of(member.project), member.pk, member.pk],
        )


def attach(member: Member, documents: Sequence[Any]) -> None:
    """Give each item the suggestion that is on record for the member. No other ever leaves the server."""
    if not (items := {item["id"]: item for document in documents for item in document["items"]}):
        return
    document_ids, earlier = [document["id"] for document in documents], Earlier(member.project)
    for item_id, value, version in sql.fetch(
        f"""SELECT i.id, o.value, o.scheme_version FROM annotation_item i
            JOIN annotation_offer o ON o.item_id = i.id AND o.member_id = %s
            WHERE i.document_id IN ({sql.placeholders(document_ids)})""",
        [member.pk, *document_ids],
    ):
        if item_id in items:
            items[item_id]["suggestion"] = earlier.of_version(orjson.loads(value), version)
