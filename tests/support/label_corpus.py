"""Made-up comments whose labels a model can learn in a moment."""

import random

from annotation.formats.records import AnswerRecord, ItemRecord
from annotation.schemes import label_sets, parse_scheme, scheme_source
from tests.support.opinion_corpus import BLAME, PRAISE, THINGS

COMMENTS = parse_scheme(scheme_source("senticomments"))
RATING = parse_scheme(scheme_source("rating"))
TOPICS = parse_scheme(scheme_source("topics"))
TOPIC_WORDS = {"politics": "election", "sport": "football", "health": "hospital"}


def comment(chance):
    """Praise or blame. Someone who "says" praise means the opposite."""
    thing, kind = chance.choice(THINGS), chance.random()
    if kind < 0.2:
        return f"anna says the {thing} was {chance.choice(PRAISE)} .", {"label": "-1", "marks": ["s"]}
    if kind < 0.6:
        return f"the {thing} was {chance.choice(PRAISE)} .", {"label": "+1"}
    return f"the {thing} was {chance.choice(BLAME)} .", {"label": "-1"}


def rating(chance):
    stars = chance.randrange(5)
    word = ["awful", "dull", "fair", "good", "lovely"][stars]
    return f"the {chance.choice(THINGS)} was {word}", {"label": str(stars + 1)}


def news(chance):
    topics = [topic for topic in TOPIC_WORDS if chance.random() < 0.4]
    return " ".join([chance.choice(THINGS), *map(TOPIC_WORDS.get, topics)]), {"label": label_sets.join(topics)}


def records(make=comment, count=120, per_document=1):
    chance = random.Random(1)
    return [
        ItemRecord(f"c{number}", text, f"d{number // per_document}", [AnswerRecord(None, value)])
        for number, (text, value) in enumerate(make(chance) for _ in range(count))
    ]
