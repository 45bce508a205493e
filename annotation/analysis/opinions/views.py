"""The views of an opinion report, and the measures that each has."""

from annotation.analysis.opinions.tokens import FLAG_CLASSES
from annotation.analysis.report.types import ViewInfo
from annotation.analysis.wording import Noun
from annotation.schemes.definition import Named, Opinions, names

OVERLAP_MEASURES = ("binary_f1", "proportional_f1", "exact_f1")
CLASS_MEASURES = ("percent", "kappa", "alpha", "ac1")
# By the kind of view.
OPINION_MEASURES = {
    "span": (*OVERLAP_MEASURES, "kappa", "alpha", "unitizing_alpha"),
    "opinion": ("graph_f1", "unitizing_alpha"),
    "attribute": CLASS_MEASURES,
    "aligned": CLASS_MEASURES,
    "item": CLASS_MEASURES,
}


class OpinionViews:
    def __init__(self, definition: Opinions, *, labels_used: bool) -> None:
        self._taken = set(names([*definition.roles, *definition.attributes, *definition.flags]))
        self.noun = noun = Noun(definition.noun)
        self.spans = [
            _view(role.name, role.heading, "span", "Whether the same words are marked.", ["outside", "inside"])
            for role in definition.roles
        ]
        decisive = f", and agree on {definition.attributes[0].heading.lower()}" if definition.attributes else ""
        overlap = f"Whether {noun.many} overlap in every role{decisive}."
        self.opinion = _view(self._free("opinion"), f"Whole {noun.many}", "opinion", overlap, [])
        alone = (
            f"Where each annotator has exactly one {noun.one} in the sentence, the two touch, and both gave a value."
        )
        self.attributes = [
            _view(attribute.name, attribute.heading, "attribute", alone, names(attribute.values), attribute.level)
            for attribute in definition.attributes
        ]
        self.aligned = [self._aligned(each, names(each.values), each.level) for each in definition.attributes]
        self.aligned += [self._aligned(flag, list(FLAG_CLASSES)) for flag in definition.flags]
        holds = f"Whether the sentence holds any {noun.one} at all."
        self.items = [self._item("has-opinion", f"Has {noun.with_article}", holds)]
        if labels_used:
            self.items.append(self._item("has-label", "Has a label", "Whether the sentence got its optional label."))

    def all(self) -> list[ViewInfo]:
        return [*self.spans, self.opinion, *self.attributes, *self.aligned, *self.items]

    def _aligned(self, part: Named, classes: list[str], level: str = "nominal") -> ViewInfo:
        description = f"Over all {self.noun.many} matched one to one by overlap."
        return _view(
            self._free(f"{part.name}-aligned"), f"{part.heading} (aligned)", "aligned", description, classes, level
        )

    def _item(self, name: str, title: str, description: str) -> ViewInfo:
        return _view(self._free(name), title, "item", description, list(FLAG_CLASSES))

    def _free(self, name: str) -> str:
        """A scheme may well call its anchor "opinion"."""
        while name in self._taken:
            name += "*"
        return name


def _view(name: str, title: str, kind: str, description: str, classes: list[str], level: str = "nominal") -> ViewInfo:
    return ViewInfo(name=name, title=title, description=description, kind=kind, level=level, classes=classes)
