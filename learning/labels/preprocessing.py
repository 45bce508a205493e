"""From a text to its words, by the paper's steps."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import cyrtranslit
import regex
import Stemmer

from learning.labels.data import Steps
from learning.labels.languages import LEMMA_CODES, NEGATIONS, TWO_SCRIPTS, language_code

# No text yields these as words, since a bracket is a token of its own.
REPEATED, NEGATED = "<repeated>", "<not>"
EMOTICONS = {
    "positive": r"[:;=][-']?(?:[)\]*]+|D+\b)|\b[xX]D+\b|\^_*\^|<3(?!\d)|[♥❤☺😀-😍😘-😚🙂🤣🥰🤩👍👏💕💖]",
    "negative": r"[:;=][-']?[(\[]+|</3|-[_.]+-|[☹💔👎🙁🤢🤮😒😞-😢😩😫😭]",
    "ambiguous": r"[:;=]-?(?:[/\\|](?![/\\\w])|[pPoOsS]+\b)|\b[oO][_.][oO]\b|[😏-😑😕😛-😝😮😲🙄🤔]",
}
WORD = r"\w+(?:['’]\w+)*"
# Scripts without spaces are read a character at a time, and the n-grams find their words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
PLAIN = rf"(?P<word>(?={UNSPACED})\X|{WORD})|(?P<sign>(?P<first>[^\w\s])(?P=first)+|(?=\S)\X)"
PLAIN_TOKENS = regex.compile(PLAIN)
TOKENS = regex.compile("|".join([*(f"(?P<{name}>{each})\ufe0f?" for name, each in EMOTICONS.items()), PLAIN]))
# Many words double a letter, so only three in a row are a repeat. Digits are left alone.
REPEAT = regex.compile(r"(\p{L})\1{2,}|([^\w\s])\2+")
CLAUSE_ENDS = frozenset(".,;:!?…()")
REMEMBERED_WORDS = 200_000


class Preprocessor:
    def __init__(self, steps: Steps, language: str) -> None:
        self.steps, self.language = steps, language_code(language)
        self.negations = frozenset(NEGATIONS.get(self.language, "").split())
        self.reducer = _reducer(steps.forms, self.language)
        self.reduced = lru_cache(REMEMBERED_WORDS)(self.reducer or str)

    def latin(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        return cyrtranslit.to_latin(text, self.language) if self.steps.latin and self.language in TWO_SCRIPTS else text

    def characters(self, text: str) -> str:
        return self.latin(text).lower() if self.steps.lower else self.latin(text)

    def words(self, text: str) -> list[str]:
        steps, words, scope = self.steps, [], 0
        for match in (TOKENS if steps.emoticons else PLAIN_TOKENS).finditer(self.latin(text)):
            if match.lastgroup in EMOTICONS:
                words.append(f"<{match.lastgroup}>")
                scope = 0
                continue
            word = match[0].replace("’", "'").lower() if steps.lower else match[0].replace("’", "'")
            word, repeats = REPEAT.subn(r"\1\2", word) if steps.repeats else (word, 0)
            if match.lastgroup == "sign":
                scope = 0 if word[0] in CLAUSE_ENDS else scope
            elif word.lower() in self.negations:
                scope = steps.negation
            else:
                word, scope = (NEGATED if scope else "") + self.reduced(word), max(scope - 1, 0)
            words += [word, REPEATED] if repeats else [word]
        return words

    def notes(self) -> list[str]:
        """Which of the chosen steps do nothing in this language."""
        skipped = [
            *([{"stem": "stemming", "lemma": "lemmatising"}[self.steps.forms]] if self._lacks_reducer() else []),
            *(["negation marking"] if self.steps.negation and not self.negations else []),
        ]
        if not skipped:
            return []
        if not self.language:
            return [f"No language is set, so there is no {' or '.join(skipped)}. Set the project's language."]
        return [f'There is no {" or ".join(skipped)} for the language "{self.language}".']

    def _lacks_reducer(self) -> bool:
        return self.steps.forms != "word" and not self.reducer


def _reducer(forms: str, language: str) -> Callable[[str], str] | None:
    if forms == "lemma":
        import simplemma
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

        code = LEMMA_CODES.get(language, language)
        return (lambda word: simplemma.lemmatize(word, code)) if code in SUPPORTED_LANGUAGES else None
    try:
        return Stemmer.Stemmer(language).stemWord if forms == "stem" else None
    except KeyError, UnicodeError:
        return None
