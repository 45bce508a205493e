"""The opinion editor's controls and their keys, worked out from a scheme."""

from math import prod
from typing import Any

from django.utils.translation import gettext as _

from annotation.schemes import Scheme
from annotation.schemes.definition import Attribute, Choice, Opinions, Shortcut
from annotation.schemes.values import MAX_NOTE_LENGTH
from frontend.desks import hotkeys
from frontend.desks.label_controls import MOST_WITHOUT_SEARCH

COMMANDS = {"none": "0", "add": "m", "remove": "r", "duplicate": "d", "redo": "y", "next": "j", "previous": "k"}


def scheme_for_scripts(scheme: Scheme) -> dict[str, Any]:
    """What the modules in js/opinions/ take as `scheme`."""
    assert scheme.opinions
    return {
        "roles": [_named(role) for role in scheme.opinions.roles],
        "attributes": [
            {**_named(attribute), "default": attribute.default, "values": [_named(value) for value in attribute.values]}
            for attribute in scheme.opinions.attributes
        ],
        "flags": [_named(flag) for flag in scheme.opinions.flags],
        "shortcuts": [{"title": shortcut.title, "sets": shortcut.sets} for shortcut in _shortcuts(scheme.opinions)],
        "marks": [{"name": mark.name, "on": mark.on} for mark in scheme.marks],
    }


def workbench_context(scheme: Scheme) -> dict[str, Any]:
    """For frontend/opinions/workbench.html. A control whose key the scheme has taken, or left out, gets a spare one."""
    opinions = scheme.opinions
    assert opinions
    choice_keys = hotkeys.choice_keys(scheme)
    parts: list[Choice | Shortcut] = [*opinions.roles, *opinions.flags, *opinions.shortcuts]
    parts += [value for attribute in opinions.attributes for value in attribute.values]
    taken = {*choice_keys.values(), *hotkeys.command_keys(scheme).values(), *(part.key for part in parts)}
    wanted = {command: key for command, key in COMMANDS.items() if key not in taken}
    spare = (key for key in hotkeys.SPARE_KEYS if key not in {*taken, *wanted.values()})

    def keyed(parts: Any) -> list[tuple[Any, str]]:
        return [(part, part.key or next(spare, "")) for part in parts]

    shortcuts = _shortcuts(opinions)
    is_searched = len(shortcuts) > MOST_WITHOUT_SEARCH
    controls: dict[str, Any] = {
        "nothing": _("No opinion") if opinions.links else _("Nothing to mark"),
        "is_searched": is_searched,
        "search_key": "" if "/" in taken else "/",
        "shortcuts": [(shortcut, shortcut.key) for shortcut in shortcuts] if is_searched else keyed(shortcuts),
        "roles": keyed(opinions.roles),
        "keys": hotkeys.command_keys(scheme) | {name: wanted.get(name) or next(spare, "") for name in COMMANDS},
        "values": [
            (attribute, value, value.key or ("" if value.name == attribute.default else next(spare, "")))
            for attribute in opinions.attributes
            for value in attribute.values
            if not _is_set_by_shortcuts(attribute, opinions) or (value.key and opinions.shortcuts)
        ],
        "flags": keyed(opinions.flags),
        "labels": [(label, choice_keys[label.name]) for label in scheme.labels],
        "marks": [(mark, choice_keys[mark.name]) for mark in scheme.marks],
    }
    return {"controls": controls, "opinion_scheme": scheme_for_scripts(scheme), "max_note_length": MAX_NOTE_LENGTH}


def _named(part: Choice | Attribute) -> dict[str, str]:
    return {"name": part.name, "title": part.heading}


def _shortcuts(opinions: Opinions) -> tuple[Shortcut, ...]:
    """Without any of its own, as for named entities, a scheme gets one for each value of its first attribute."""
    if opinions.shortcuts:
        return opinions.shortcuts
    if not opinions.attributes:
        return (Shortcut.model_construct(key="", title=opinions.anchor.heading, sets={}),)
    first = opinions.attributes[0]
    return tuple(
        Shortcut.model_construct(key=value.key, title=value.heading, sets={first.name: value.name})
        for value in first.values
    )


def _is_set_by_shortcuts(attribute: Attribute, opinions: Opinions) -> bool:
    """True where the shortcuts reach every combination that it is part of, so that it needs no buttons."""
    settings = {frozenset(shortcut.sets.items()) for shortcut in _shortcuts(opinions)}
    names = {name for setting in settings for name, _value in setting}
    whole = [setting for setting in settings if len(setting) == len(names)]
    return attribute.name in names and len(whole) == prod(len(opinions.allowed_values[name]) for name in names)
