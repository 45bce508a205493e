"""The stored statistics, as plain JSON."""

from typing import Literal, TypedDict


class Row(TypedDict):
    name: str
    title: str
    measure: Literal["count", "mean"]
    splits: list[float | None]  # in the order of `Statistics.splits`; a mean of nothing is None
    total: float | None
    percent: float | None  # of the table's whole


class Table(TypedDict):
    name: str
    title: str
    description: str
    charted: bool
    rows: list[Row]


class Statistics(TypedDict):
    source: str  # whose answers were counted, in words
    answers: int
    splits: list[str]  # "" holds the documents without one; empty where none has a split
    tables: list[Table]
