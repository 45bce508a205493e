"""Plain text: a `.txt` file is a document, and each of its sentences an item."""

from pathlib import Path
from typing import Any

import orjson

from annotation.errors import InputError
from annotation.formats.context import ReadContext
from annotation.formats.plaintext_splitting import Sentence, split_document
from annotation.formats.records import ItemRecord

# Written beside an exported text whose ids or sentence breaks would not follow from the file itself.
OUTLINE_SUFFIX = ".sentences.conf"


class Outline:
    """A text's id, split and sentences: as an export recorded them, or else as its name and text give them."""

    def __init__(self, path: Path, text: str, context: ReadContext, *, unwrap: bool = False) -> None:
        self.text = text
        self.document, self.split = path.stem, ""
        recorded = path.with_name(path.stem + OUTLINE_SUFFIX)
        if not recorded.is_file():
            self.sentences = split_document(self.document, text, context.options.language, unwrap=unwrap)
            context.count("files without any text", not self.sentences)
            return
        try:
            self._restore(orjson.loads(recorded.read_bytes()))
        except ValueError, TypeError, KeyError:
            raise InputError(
                f"{context.name(recorded)} does not fit {path.name}. Restore both as they were exported, "
                "or delete the first to have the text split anew."
            ) from None

    def items(self, sentences: list[Sentence], place: str) -> list[ItemRecord]:
        stops = [*(sentence.start for sentence in sentences), len(self.text)][1:]
        text, document = self.text, self.document
        return [
            ItemRecord(key, text[start:end], document, [], self.split, {}, tokenised, text[end:stop], place)
            for (key, start, end, tokenised), stop in zip(sentences, stops, strict=True)
        ]

    def _restore(self, recorded: Any) -> None:
        self.document, self.split = str(recorded["document"]), str(recorded["split"])
        self.sentences = [
            Sentence(str(key), int(start), int(end), bool(tokenised))
            for key, start, end, tokenised in recorded["sentences"]
        ]
        edges = [edge for sentence in self.sentences for edge in (sentence.start, sentence.end)]
        if recorded["length"] != len(self.text) or edges[:1] != [0] or sorted([*edges, len(self.text)])[:-1] != edges:
            raise ValueError


def record_outline(document: str, split: str, text: str, sentences: list[Sentence]) -> bytes:
    outline = {"document": document, "split": split, "length": len(text), "sentences": list(map(tuple, sentences))}
    return orjson.dumps(outline, option=orjson.OPT_APPEND_NEWLINE)


def read(path: Path, context: ReadContext) -> list[ItemRecord]:
    outline = Outline(path, context.read_text(path).removeprefix("\ufeff"), context, unwrap=True)
    return outline.items(outline.sentences, context.name(path))
