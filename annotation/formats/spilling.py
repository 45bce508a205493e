"""Sorting more records than fit in memory."""

import pickle
import sqlite3
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import batched, chain, groupby, starmap
from operator import attrgetter
from typing import Any

from annotation.formats.records import AnswerRecord, ItemRecord

CHUNK = 500
_item_fields, _answer_fields = attrgetter(*ItemRecord.__slots__), attrgetter(*AnswerRecord.__slots__)

# Tuples are pickled several times as fast as records.
Packed = tuple[tuple[Any, ...], list[tuple[Any, ...]]]


def sorted_on_disk(records: Iterable[ItemRecord]) -> Iterator[ItemRecord]:
    """Each document's records together, and each item's within them, in the order in which they first appear."""
    keys, documents, chunks = array("q"), array("q"), 0
    with tempfile.TemporaryFile() as file:
        for chunk in batched(records, CHUNK, strict=False):
            keys.extend([hash(record.key) for record in chunk])
            documents.extend([hash(record.document) for record in chunk])
            pickle.dump(list(map(_pack, chunk)), file)
            chunks += 1
        file.seek(0)
        again = starmap(_unpack, chain.from_iterable(pickle.load(file) for _ in range(chunks)))
        # Most large files give each item once, or its rows together, and need no sorting.
        yield from again if _in_runs(keys) and _in_runs(documents) else _sorted(again)


def _in_runs(hashes: Iterable[int]) -> bool:
    """Whether equal ones stand together."""
    runs = [number for number, _ in groupby(hashes)]
    return len(set(runs)) == len(runs)


def _sorted(records: Iterable[ItemRecord]) -> Iterator[ItemRecord]:
    # Without a name, SQLite makes a private temporary file and removes it on closing.
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE record (key, document, packed)")
        rows = ((record.key, record.document, pickle.dumps(_pack(record))) for record in records)
        scratch.executemany("INSERT INTO record VALUES (?, ?, ?)", rows)
        for (packed,) in scratch.execute(
            """WITH item AS (SELECT rowid AS number, FIRST_VALUE(rowid) OVER same AS first,
                                    FIRST_VALUE(document) OVER same AS document
                             FROM record WINDOW same AS (PARTITION BY key ORDER BY rowid))
               SELECT (SELECT packed FROM record WHERE rowid = number) FROM item
               ORDER BY MIN(first) OVER (PARTITION BY document), first, number"""
        ):
            yield _unpack(*pickle.loads(packed))


def _pack(record: ItemRecord) -> Packed:
    answers, record.answers = list(map(_answer_fields, record.answers)), []
    return _item_fields(record), answers


def _unpack(fields: tuple[Any, ...], answers: list[tuple[Any, ...]]) -> ItemRecord:
    record = ItemRecord(*fields)
    record.answers = list(starmap(AnswerRecord, answers))
    return record
