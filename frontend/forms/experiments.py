"""The set-up of an experiment."""

import secrets
from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.models import Project
from annotation.people.team import MAX_GROUP_NAME
from annotation.planning import experiments
from annotation.planning.experiments import MAX_DOCUMENTS, NO_GUIDELINES, Arm, Design

GROUPS = 4
BY_LOT = "lot"


class ExperimentForm(forms.Form):
    name = forms.CharField(label=_("Name of the experiment"), max_length=100, widget=forms.TextInput({"dir": "auto"}))
    documents = forms.IntegerField(
        label=_("Documents in the sample"),
        min_value=2,
        max_value=MAX_DOCUMENTS,
        initial=200,
        help_text=_("Drawn at random. Everyone labels all of them. A larger sample gives narrower intervals."),
    )
    unseen_texts = forms.BooleanField(label=_("Only texts that none of them has met"), required=False, initial=True)
    seed = forms.IntegerField(widget=forms.HiddenInput, min_value=0, initial=lambda: secrets.randbits(32))

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        super().__init__(data)
        self.members = list(experiments.candidates(project))
        splits = experiments.splits_of(project)
        self.has_splits = bool(splits)
        choices = [("", gettext("All documents")), *((split, split) for split in splits)]
        self.fields["split"] = forms.ChoiceField(label=_("Drawn from"), choices=choices, required=False)
        versions = [(NO_GUIDELINES, gettext("Label descriptions only"))] + [
            (version, gettext("Guidelines, version %(version)s") % {"version": version})
            for version in range(project.guideline_version, 0, -1)
        ]
        names = {1: gettext("Without guidelines"), 2: gettext("With guidelines")}
        places = [(BY_LOT, gettext("At random")), ("", gettext("Takes no part"))]
        for number in range(1, GROUPS + 1):
            title = gettext("Group %(number)s") % {"number": number}
            places.append((str(number), title))
            self.fields[f"group_{number}"] = forms.CharField(
                label=title,
                max_length=MAX_GROUP_NAME,
                required=number in names,
                initial=names.get(number),
                widget=forms.TextInput({"dir": "auto"}),
            )
            self.fields[f"version_{number}"] = forms.TypedChoiceField(
                choices=versions,
                coerce=int,
                initial=NO_GUIDELINES if number == 1 else project.guideline_version,
                widget=forms.Select({"aria-label": gettext("%(group)s: what it may read") % {"group": title}}),
            )
        for member in self.members:
            self.fields[f"member_{member.pk}"] = forms.ChoiceField(
                label=member.name, choices=places, required=False, initial="" if member.is_lead else BY_LOT
            )

    def groups(self) -> Iterator[tuple[forms.BoundField, forms.BoundField]]:
        return ((self[f"group_{number}"], self[f"version_{number}"]) for number in range(1, GROUPS + 1))

    def people(self) -> list[forms.BoundField]:
        return [self[f"member_{member.pk}"] for member in self.members]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        for field in self.people():
            if (place := data.get(field.name, "")).isdigit() and not data.get(f"group_{place}"):
                self.add_error(field.name, gettext("That group has no name. Name it, or choose another."))
        return data

    def design(self) -> Design:
        data = self.cleaned_data
        used = [number for number in range(1, GROUPS + 1) if data[f"group_{number}"]]
        return Design(
            arms=[Arm(data[f"group_{number}"], data[f"version_{number}"]) for number in used],
            people={
                member.pk: None if place == BY_LOT else used.index(int(place))
                for member in self.members
                if (place := data[f"member_{member.pk}"])
            },
            **{name: data[name] for name in ("name", "documents", "seed", "split", "unseen_texts")},
        )
