"""Comparing answers in tests."""

from collections import Counter

from annotation.schemes.values import opinion_identity


def answer_identity(value):
    """Equal for answers that say the same, whatever the order of their opinions."""
    opinions = Counter(map(opinion_identity, value.get("opinions", ())))
    return value.get("label"), frozenset(value.get("marks", ())), frozenset(opinions.items())
