"""A study's figures: Table 8 of the paper for each model, with intervals and raters' agreement."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.transforms import Array
from . import estimates
from .estimates import Estimate, agreement
from .rating import Rating, rater_key
from .study import RatedCase, Study

QUALIFIED_ABOVE = 0.6


class Source(NamedTuple):
    """Planes that are summed up together."""

    anatomy: str
    model: str
    corrected: bool


class RaterSummary(NamedTuple):
    rated: int
    unrated: int
    mean: Estimate


@dataclass(frozen=True)
class Summary:
    """Of one source's planes of one name. A plane's score is the mean of its raters' scores."""

    rated: int
    unrated: list[str]
    """The cases whose plane nobody has rated."""
    not_found: int
    failed: int
    patients: int
    """Among the rated cases and those not found."""
    mean: Estimate
    deviation: float
    qualified: Estimate
    """The fraction of the rated cases and those not found whose score is above 0.6."""
    mean_of_all: Estimate
    """With 0 for each case that was not found and each input that failed."""
    qualified_of_all: Estimate
    shared: int
    """The number of planes with more than one rater. The agreement rests on them."""
    one_way_icc: Estimate
    two_way_icc: Estimate
    same_verdict: Estimate
    verdict_kappa: Estimate
    item_kappas: dict[str, Estimate]
    raters: dict[str, RaterSummary]
    scores: dict[RatedCase, float]
    """Of each rated case, and 0 for each that was not found."""


class Difference(NamedTuple):
    """Of two sources' scores, on the scans for which both have one."""

    scans: int
    mean: Estimate


class _Plane(NamedTuple):
    """One exact plane, with at most one rating by each rater."""

    case: RatedCase
    ratings: list[Rating]


def summarize(study: Study) -> dict[Source, dict[str, Summary]]:
    """For each source, and each of its planes. Corrected planes appear once they are rated."""
    by_model = defaultdict(list)
    for case in study.cases:
        by_model[case.stored.result.anatomy, case.stored.result.model].append(case)
    summaries, raters = {}, study.raters
    for (anatomy, model), cases in sorted(by_model.items()):
        described = cases[0].stored.anatomy
        missed = [case for case in cases if not case.stored.result.planes]
        failed = [row["input"] for row in study.failed if row.get("model", "") in ("", model)]
        predicted, corrected = {}, {}
        for name in described.rated_planes:
            checklist = described.planes[name].checklist
            predictions, corrections = _planes(cases, name)
            predicted[name] = _summary(predictions, missed, failed, checklist, raters)
            if corrections:
                corrected[name] = _summary(corrections, [], [], checklist, raters)
        summaries[Source(anatomy, model, False)] = predicted
        summaries[Source(anatomy, model, True)] = corrected
    return {source: planes for source, planes in summaries.items() if planes}


def difference(first: Summary, second: Summary) -> Difference:
    """The first's score minus the second's, scan by scan."""
    ours, theirs = _by_scan(first), _by_scan(second)
    pairs = [(case, theirs[scan]) for scan, case in ours.items() if scan in theirs]
    gaps = [first.scores[case] - second.scores[other] for case, other in pairs]
    patients = [case.cluster for case, _ in pairs]
    return Difference(len(pairs), estimates.mean_score(gaps, patients, lowest=-1))


def is_qualified(score: float) -> bool:
    return round(score, 9) > QUALIFIED_ABOVE


def _by_scan(summary: Summary) -> dict[object, RatedCase]:
    """Without the inputs that have several results, since those cannot be paired."""
    scans = defaultdict[object, list[RatedCase]](list)
    for case in summary.scores:
        scans[case.stored.volume_path or case.stored.result.input_hash].append(case)
    return {scan: cases[0] for scan, cases in scans.items() if len(cases) == 1}


def _planes(cases: list[RatedCase], name: str) -> tuple[list[_Plane], list[_Plane]]:
    """Each case's prediction, and of its corrections the one that was rated last."""
    predictions, corrections = [], []
    for case in cases:
        if name in case.stored.result.planes:
            ratings = [rating for rating in case.ratings if rating.plane_name == name]
            edited = [rating for rating in ratings if case.is_corrected(rating)]
            predictions.append(_Plane(case, [r for r in ratings if r not in edited]))
            if edited:
                last = [r for r in edited if r.plane.coincides(edited[-1].plane)]
                corrections.append(_Plane(case, last))
    return predictions, corrections


def _summary(
    planes: list[_Plane],
    missed: list[RatedCase],
    failed: list[str],
    checklist: Sequence[str],
    raters: dict[str, str],
) -> Summary:
    rated = [plane for plane in planes if plane.ratings]

    def table(mark: Callable[[Rating], float | None]) -> Array:
        rows = [{rater_key(r.rater): mark(r) for r in plane.ratings} for plane in rated]
        marks = [[row.get(rater) for rater in raters] for row in rows]
        return np.array(marks, float).reshape(len(rated), len(raters))

    scores, verdicts = table(lambda r: r.score), table(lambda r: is_qualified(r.score))
    items = {item: table(lambda r: r.checklist.get(item)) for item in checklist}  # noqa: B023
    means = [float(np.nanmean(row)) for row in scores]
    patients = [plane.case.cluster for plane in rated]
    tried = patients + [case.cluster for case in missed]
    everyone = tried + failed
    all_means = means + [0.0] * (len(missed) + len(failed))
    if planes and not rated:  # The misses alone would pass for a result of 0%.
        all_means, everyone = [], []
    are_qualified = [is_qualified(mean) for mean in all_means]
    return Summary(
        rated=len(rated),
        unrated=[plane.case.name for plane in planes if not plane.ratings],
        not_found=len(missed),
        failed=len(failed),
        patients=len(set(tried)),
        mean=estimates.mean_score(means, patients),
        deviation=float(np.std(means, ddof=1)) if len(means) > 1 else np.nan,
        qualified=estimates.fraction(are_qualified[: len(tried)], tried),
        mean_of_all=estimates.mean_score(all_means, everyone),
        qualified_of_all=estimates.fraction(are_qualified, everyone),
        shared=sum(len(plane.ratings) > 1 for plane in rated),
        one_way_icc=agreement(estimates.one_way_icc, scores, patients),
        two_way_icc=agreement(estimates.two_way_icc, scores, patients),
        same_verdict=agreement(estimates.same_verdict, verdicts, patients),
        verdict_kappa=agreement(estimates.kappa, verdicts, patients),
        item_kappas={item: agreement(estimates.kappa, t, patients) for item, t in items.items()},
        scores=dict(zip([*(plane.case for plane in rated), *missed], all_means, strict=False)),
        raters={
            name: _of_rater(column, patients, len(planes))
            for name, column in zip(raters.values(), scores.T, strict=True)
        },
    )


def _of_rater(scores: Array, patients: list[str], planes: int) -> RaterSummary:
    (given,) = np.nonzero(np.isfinite(scores))
    mean = estimates.mean_score(scores[given].tolist(), [patients[number] for number in given])
    return RaterSummary(len(given), planes - len(given), mean)
