"""Simulated annotators of known skill."""

import random

import numpy as np

from agreement.aggregation import Votes


def crowd(skills=(0.9, 0.85, 0.5, 0.3, 0.2, 0.1, 0.1), items=600, classes=3, votes_an_item=5, seed=4):
    """Each knows the truth with the chance of their skill, and guesses otherwise. Returns the votes and the truth."""
    draw = random.Random(seed).random
    truth = [int(draw() * classes) for _ in range(items)]
    votes = [
        (item, annotator, label if draw() < skills[annotator] else int(draw() * classes))
        for item, label in enumerate(truth)
        for annotator in sorted(range(len(skills)), key=lambda _: draw())[:votes_an_item]
    ]
    return Votes(*np.array(votes).T), np.array(truth)
