"""Every measure on opinions, for one set of annotators."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from agreement.estimates import NO_SHARED_ITEMS, ONE_CATEGORY, Estimate
from agreement.labels import Agreement, measure_agreement
from agreement.overlap import both_ways, f1, pooled_token_kappa
from agreement.ratings import Ratings, Scale, distinct
from agreement.resampling import bootstrap
from agreement.tables import Floats, Ints, side_by_side, tally
from agreement.unitizing import Unitizing, unitizing_alpha
from annotation.analysis.labels.figures import class_values
from annotation.analysis.opinions.answers import CREDITS_PER_ROLE, NOT_GIVEN, OpinionAnswers, Pairs
from annotation.analysis.opinions.views import CLASS_MEASURES, OPINION_MEASURES, OVERLAP_MEASURES, OpinionViews
from annotation.analysis.report.types import ViewInfo
from annotation.analysis.study import NO_LABEL
from annotation.analysis.wording import Noun

NO_SPAN = "no span of that role"
NO_OPINION = "no {0.one} on the shared items"
NO_SINGLE_MATCH = "no shared item where each has one {0.one} with a value, and the two touch"
NO_MATCH = "no matched {0.many} with a value from each"


def role_scales(answers: OpinionAnswers) -> list[Scale]:
    """Each reads a token's code as outside or inside one role."""
    return [replace(Scale.plain(2), class_of=answers.role_sets >> role & 1) for role in range(answers.roles)]


def measure_opinions(
    answers: OpinionAnswers, views: OpinionViews, chosen: Ints, team_pairs: int
) -> dict[str, Agreement]:
    """By view, for the answers at these places."""
    pairs = answers.pairs(chosen)
    if not len(pairs.first):
        nothing = Estimate.undefined(NO_SHARED_ITEMS)
        return {
            view["name"]: _without_classes(dict.fromkeys(OPINION_MEASURES[view["kind"]], nothing))
            for view in views.all()
        }
    results = [*_spans(answers, pairs, chosen, team_pairs), *_classes(answers, views, pairs, team_pairs)]
    return {view["name"]: result for view, result in zip(views.all(), results, strict=True)}


def _without_classes(estimates: dict[str, Estimate]) -> Agreement:
    return Agreement(estimates, np.zeros((0, 3), np.int64), np.zeros(0, np.int64))


class _Overlaps:
    """The measures that are sums of counts over pairs of answers. All see the same resamples."""

    def __init__(self, answers: OpinionAnswers, pairs: Pairs) -> None:
        self.n, self.pooled = len(distinct(answers.study.item[pairs.first])), len(pairs.sizes) > 1
        documents, document = np.unique(answers.study.document[pairs.first], return_inverse=True)
        rows, comparisons = len(documents), len(answers.credits)
        compared = sparse.csr_array((np.ones(len(document)), (document, pairs.comparison)), shape=(rows, comparisons))
        credits = (compared @ answers.credits.reshape(comparisons, -1)).reshape(rows, -1, 4)
        if self.pooled:
            credits = both_ways(credits)
        self.totals = credits.sum(axis=0)
        continuum = answers.continuum(pairs, document, rows)
        self.unitizings = [
            Unitizing(continuum, answers.units(pairs.first, role), answers.units(pairs.second, role))
            for role in range(answers.roles)
        ]
        tokens_both_ways = tally(document, 0, (rows, 1), 2 * answers.tokens[pairs.first])
        blocks = [credits.reshape(rows, -1), tokens_both_ways, *(each.counts for each in self.unitizings)]
        self._edges = np.cumsum([block.shape[1] for block in blocks])[:-1]
        self._resampled = bootstrap(side_by_side(blocks), self._statistic)

    def _statistic(self, sums: Floats) -> Floats:
        """A column for each credit's F1, for each role's kappa and unitizing alpha, and for the joint alpha."""
        credit_sums, tokens, *unit_sums = np.split(sums, self._edges, axis=1)
        credits = np.split(credit_sums, len(self.totals), axis=1)
        kappas = [pooled_token_kappa(np.hstack([credit, tokens])) for credit in credits[1::CREDITS_PER_ROLE]]
        each = [role.disagreements(counts) for role, counts in zip(self.unitizings, unit_sums, strict=True)]
        return np.column_stack([*map(f1, credits), *kappas, *map(unitizing_alpha, [*each, np.sum(each, axis=0)])])

    def f1(self, credit: int, reason: str) -> Estimate:
        return self._resampled[credit].estimate(self.n, reason=reason, unanimous=self._is_full(credit))

    def kappa(self, role: int, reason: str) -> Estimate:
        unanimous = self._is_full(CREDITS_PER_ROLE * role + 1)
        return self._resampled[len(self.totals) + role].estimate(self.n, reason=reason, unanimous=unanimous)

    def unitizing(self, role: int, reason: str) -> Estimate:
        column = len(self.totals) + len(self.unitizings) + role
        return self._resampled[column].estimate(self.n, reason=reason, unanimous=self.unitizings[role].unanimous)

    def joint_unitizing(self, reason: str) -> Estimate:
        unanimous = all(role.unanimous for role in self.unitizings)
        return self._resampled[-1].estimate(self.n, reason=reason, unanimous=unanimous)

    def _is_full(self, credit: int) -> bool:
        return bool((self.totals[credit, ::2] == self.totals[credit, 1::2]).all())


def _spans(answers: OpinionAnswers, pairs: Pairs, chosen: Ints, team_pairs: int) -> Iterator[Agreement]:
    """Each role's results, and then those of whole opinions."""
    overlaps = _Overlaps(answers, pairs)
    for role, result in enumerate(
        measure_agreement(answers.token_ratings(chosen), role_scales(answers), team_pairs=team_pairs)
    ):
        start = CREDITS_PER_ROLE * role
        estimates = {name: overlaps.f1(start + place, NO_SPAN) for place, name in enumerate(OVERLAP_MEASURES)}
        reason = ONE_CATEGORY if overlaps.unitizings[role].units else NO_SPAN
        for name in ("kappa", "alpha"):
            found = result.estimates[name]
            estimates[name] = replace(found, n=overlaps.n, reason=found.reason and reason)
        if overlaps.pooled:
            estimates["kappa"] = overlaps.kappa(role, reason)
        estimates["unitizing_alpha"] = overlaps.unitizing(role, reason)
        yield result._replace(estimates=estimates)
    reason = NO_OPINION.format(Noun(answers.definition.noun))
    graph = overlaps.f1(CREDITS_PER_ROLE * answers.roles, reason)
    yield _without_classes({"graph_f1": graph, "unitizing_alpha": overlaps.joint_unitizing(reason)})


def _classes(answers: OpinionAnswers, views: OpinionViews, pairs: Pairs, team_pairs: int) -> Iterator[Agreement]:
    """The results of the attributes, of the aligned views, and of the views of whole items."""
    study, pooled = answers.study, len(pairs.sizes) > 1
    matches, document = answers.matches(pairs), study.document[pairs.first]
    for chosen, among, reason in (
        (views.attributes, matches.alone == 1, NO_SINGLE_MATCH.format(views.noun)),
        (views.aligned, True, NO_MATCH.format(views.noun)),
    ):
        for place, view in enumerate(chosen):
            classes = matches.classes[:, :, place]
            kept = (classes != NOT_GIVEN).all(axis=1) & among
            yield _agreement(view, document[matches.pair[kept]], classes[kept], pooled, reason, team_pairs)
    both = np.column_stack([pairs.first, pairs.second])
    for view, present in zip(views.items, [answers.has_opinions[both], study.code[both] != NO_LABEL], strict=False):
        yield _agreement(view, document, present.astype(np.int64), pooled, NO_SHARED_ITEMS, team_pairs)


def _agreement(view: ViewInfo, document: Ints, classes: Ints, pooled: bool, reason: str, team_pairs: int) -> Agreement:
    """Of rows of two classes, with the document of each. `reason` says why there may be no rows."""
    if not len(classes):
        return _without_classes(dict.fromkeys(CLASS_MEASURES, Estimate.undefined(reason)))
    rows = np.arange(len(classes))
    ratings = Ratings(np.repeat(rows, 2), np.repeat(document, 2), np.tile([0, 1], len(rows)), classes.ravel())
    nominal = Scale(np.arange(len(view["classes"])), class_values(view["classes"]))
    scales = [nominal] if view["level"] == nominal.level else [nominal, replace(nominal, level=view["level"])]
    results = measure_agreement(ratings, scales, team_pairs=team_pairs)
    # Only alpha is at the attribute's level: kappa is unweighted, as in the paper.
    estimates = results[0].estimates | {"alpha": results[-1].estimates["alpha"]}
    if pooled:
        # Cohen's kappa of a table that holds each pair in both directions is Fleiss' kappa of the pairs.
        estimates["kappa"] = estimates["fleiss"]
    return results[0]._replace(estimates={name: estimates[name] for name in CLASS_MEASURES})
