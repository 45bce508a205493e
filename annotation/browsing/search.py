"""Going through a project's items in the order of import, a bounded stretch at a time.

No request reads more than a stretch, so one costs the same whatever the project's size and however few items match.
"""

from collections.abc import Iterator
from typing import NamedTuple

from annotation import sql
from annotation.browsing.filters import Filters
from annotation.browsing.opinion_matches import weigh_opinions
from annotation.browsing.question import Question
from annotation.browsing.statement import Statement
from annotation.models import Project

STRETCH_ROWS = 40_000  # of items, and of answers
NEAR_ITEMS = 1_000  # PostgreSQL reads all that it is given before it stops at a full page, so these are tried first
STRETCH_OPINION_ITEMS = 300  # those that Python must compare


class Stretch(NamedTuple):
    weights: dict[int, int]  # by each matching item's id, in order: what it adds to the figure, in the question's unit
    resume: int | None  # the id after which to go on; None: the project has no more


class Search:
    def __init__(self, project: Project, filters: Filters) -> None:
        self.project = project
        self.question = Question(project, filters)

    def stretch(self, after: int = 0, *, limit: int | None = None) -> Stretch:
        first, last, is_final = self._bounds(after, STRETCH_ROWS)
        if first is None:
            return Stretch({}, None)
        in_python = self.question.compares_opinions
        most = STRETCH_OPINION_ITEMS if in_python else limit and limit + 1
        weights = self._matches(first, near := min(first + NEAR_ITEMS, last), most)
        if len(weights) != most and near < last:
            weights |= self._matches(near + 1, last, most and most - len(weights))
        resume = max(weights) if len(weights) == most else None if is_final else last
        if in_python and weights:
            weights = weigh_opinions(self.question, list(weights))
        if limit and len(weights) > limit:
            weights = dict(list(weights.items())[:limit])
            resume = max(weights)
        return Stretch(weights, resume)

    def stretches(self) -> Iterator[Stretch]:
        after: int | None = 0
        while after is not None:
            yield (found := self.stretch(after))
            after = found.resume

    def _matches(self, first: int, last: int, limit: int | None) -> dict[int, int]:
        statement = Statement(self.question)
        return dict(sql.fetch(statement.matches(first, last, limit), statement.params))

    def _bounds(self, after: int, rows: int) -> tuple[int | None, int, bool]:
        """The next stretch's first and last id, and whether it ends the project."""
        mine = "FROM annotation_item WHERE project_id = %(project)s"
        # Ordered as the index is, or PostgreSQL may wade through other projects' items.
        start = f"(SELECT id {mine} AND id > %(after)s ORDER BY project_id, id LIMIT 1)"
        [(first, final, by_answers)] = sql.fetch(
            f"""SELECT {start}, (SELECT id {mine} ORDER BY project_id DESC, id DESC LIMIT 1),
                       (SELECT item_id FROM annotation_answer WHERE item_id >= {start}
                        ORDER BY item_id LIMIT 1 OFFSET %(rows)s)""",
            {"project": self.project.pk, "after": after, "rows": rows},
        )
        if first is None:
            return None, after, True
        last = min(first + rows, by_answers or final, final)
        return first, last, last == final
