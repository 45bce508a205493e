"""Made-up sentences with opinions or names that a model can learn in seconds, and a tiny encoder for them."""

import random

from annotation.formats.records import AnswerRecord, ItemRecord

THINGS = ["soup", "bread", "green tea", "view", "staff", "wine list", "music", "room"]
PRAISE = ["good", "lovely", "fine"]
BLAME = ["bad", "awful", "dull"]
PEOPLE = ["Anna", "Boris", "Chen Li", "Dara"]
PLACES = ["Oslo", "Novi Sad", "Bergen", "Nis"]
FILLERS = ["We came on Monday .", "😀 There is a door .", "The staff took the bread .", "Anna went home ."]


class Text:
    def __init__(self):
        self.text = ""

    def add(self, words):
        start = len(self.text)
        self.text += f"{words} "
        return [[start, start + len(words)]]


def review(chance):
    """One or two clauses, so that each expression must find its own target."""
    text, opinions = Text(), []
    if chance.random() < 0.2:
        return chance.choice(FILLERS), []
    holder = {}
    if chance.random() < 0.3:
        holder = {"holder": text.add(chance.choice(PEOPLE))}
        text.add("says")
    for clause, thing in enumerate(chance.sample(THINGS, chance.choice([1, 2]))):
        text.add("but the" if clause else "the")
        target = text.add(thing)
        text.add("was")
        positive, strong = chance.random() < 0.6, chance.random() < 0.4
        expression = text.add("very " * strong + chance.choice(PRAISE if positive else BLAME))
        attributes = {
            "polarity": "positive" if positive else "negative",
            "intensity": "strong" if strong else "standard",
            "type": "evaluative",
        }
        opinions.append({"spans": {"expression": expression, "target": target, **holder}, "attributes": attributes})
        if thing == "room":
            opinions[-1]["flags"] = ["general-target"]
    return text.text + ".", opinions


def journey(chance):
    text = Text()
    person = text.add(chance.choice(PEOPLE))
    text.add(chance.choice(["went to", "says we came to", "took the bread to"]))
    spans = {"PER": person, "LOC": text.add(chance.choice(PLACES))}
    return text.text + ".", [{"spans": {"name": span}, "attributes": {"class": kind}} for kind, span in spans.items()]


def records(make=review, count=240, split=lambda number: ""):
    chance, items = random.Random(7), []
    for number in range(count):
        text, opinions = make(chance)
        gold = [AnswerRecord(None, {"opinions": opinions})]
        items.append(ItemRecord(str(number), text, f"review-{number // 6}", gold, split(number)))
    return items


def save_tiny_encoder(folder):
    """A BERT of random weights. Words that are not in its vocabulary fall apart into letters."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = " ".join([*THINGS, *PRAISE, *BLAME, *PEOPLE, "the was but very says ."]).lower().split()
    letters = [f"{mark}{letter}" for mark in ("", "##") for letter in "abcdefghijklmnopqrstuvwxyz"]
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters])
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=160, **sizes)).save_pretrained(folder)
    return str(folder)
