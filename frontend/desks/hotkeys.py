"""Which key works which control. A scheme's own keys come first."""

from collections.abc import Iterator
from typing import Any

from annotation.schemes import Scheme

# Each command's letter, and the key that it takes where the scheme uses that letter.
COMMANDS = {"undo": ("u", ","), "later": ("l", "."), "note": ("n", ";"), "guidelines": ("g", "/"), "pause": ("p", "=")}
COMMANDS |= {"flag": ("x", "["), "correct": ("c", "]")}
SPARE_KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm"


def command_keys(scheme: Scheme) -> dict[str, str]:
    taken = set(_keys_in(scheme.model_dump()))
    return {command: fallback if letter in taken else letter for command, (letter, fallback) in COMMANDS.items()}


def choice_keys(scheme: Scheme) -> dict[str, str]:
    """By the name of each label and mark. One without a key gets a spare one, while they last."""
    taken = {*_keys_in(scheme.model_dump()), *command_keys(scheme).values()}
    spare = (key for key in SPARE_KEYS if key not in taken)
    return {choice.name: choice.key or next(spare, "") for choice in (*scheme.labels, *scheme.marks)}


def _keys_in(part: Any) -> Iterator[str]:
    if isinstance(part, dict):
        if isinstance(part.get("key"), str):
            yield part["key"]
        part = tuple(part.values())
    if isinstance(part, tuple):
        for child in part:
            yield from _keys_in(child)
