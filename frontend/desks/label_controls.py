"""The label editor's controls and their keys, worked out from a scheme."""

from typing import Any

from annotation.schemes import Scheme, label_sets
from frontend.desks import hotkeys

MOST_WITHOUT_SEARCH = 20


def label_context(scheme: Scheme) -> dict[str, Any]:
    """For frontend/desk/label_controls.html."""
    keys, commands = hotkeys.choice_keys(scheme), hotkeys.command_keys(scheme)
    if is_searched := len(scheme.labels) > MOST_WITHOUT_SEARCH:
        # Nobody learns so many spare keys, and a stray one would label the text.
        keys |= {label.name: label.key for label in scheme.labels}
    return {
        "keys": commands,
        "labels": [(label, keys[label.name]) for label in scheme.labels],
        "marks": [(mark, keys[mark.name]) for mark in scheme.marks],
        "multiple": scheme.multiple,
        "is_searched": is_searched,
        "search_key": "" if "/" in commands.values() else "/",
        "no_label": label_sets.NONE,
        "separator": label_sets.SEPARATOR,
        "none_key": "-" if "0" in keys.values() else "0",
    }
