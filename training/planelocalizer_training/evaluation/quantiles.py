"""Fits a model's thresholds to observed errors: quantile regression with a conformal correction.

The regression learns how the error grows with the uncertainty features. It flatters the runs that
it was fitted to, so the correction and the limit for "ok" rest on predictions for other cases.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.stats import binom

from PlaneLocalizerLib.confidence.features import Features
from PlaneLocalizerLib.confidence.uncertainty import WRONG_DEG, WRONG_MM
from PlaneLocalizerLib.geometry.transforms import Array
from PlaneLocalizerLib.model.thresholds import PlaneQuantiles, Quantile, Term, Thresholds

from ..measuring.conformal import conformal_factor

COVERAGE = 0.9
MAX_RISK = 0.003
"""The fraction of all runs that may be "ok" with a wrong plane."""
USUAL = 2 / 3
"""The fraction of ordinary scans that fit well enough to be spared the exhaustive search."""
FOLDS = 5
_BASIS = [(Features._fields[0], 0), *product(Features._fields, (1, 2, 4, 8))]
"""A constant, and powers of each feature. With no negative weight, their sum can only rise."""


class Observation(NamedTuple):
    """One run of a model on a scan of its organ."""

    case: str
    """Runs on one case are alike, and so stay in one fold."""
    is_real: bool
    is_ordinary: bool
    """False for a scan that was cut short or corrupted."""
    has_reasons: bool
    """Whether the alignment alone has made it uncertain."""
    scale: float
    features: dict[str, Features]
    errors: dict[str, tuple[float, float]]
    """Each plane's, in degrees and millimetres."""

    @property
    def fit_residual(self) -> float:
        return next(iter(self.features.values())).fit_residual

    @property
    def is_wrong(self) -> bool:
        return bool(np.any(np.array([*self.errors.values()]) > [WRONG_DEG, WRONG_MM]))


def fit_thresholds(runs: Sequence[Observation], other_residuals: Sequence[float]) -> Thresholds:
    """`other_residuals` are the fit residuals in scans of something else."""
    right = [run for run in runs if run.is_ordinary and not run.is_wrong] or runs
    max_fit_residual = _max_fit_residual(right, other_residuals)
    found = [run for run in runs if run.fit_residual <= max_fit_residual]
    folds = np.unique([run.case for run in found], return_inverse=True)[1] % FOLDS
    is_real = np.array([run.is_real for run in found])
    units = np.array([[1, run.scale] for run in found])
    quantiles, scores = {}, np.zeros(len(found))
    for name in found[0].features:
        features = np.array([run.features[name] for run in found])
        errors = np.array([run.errors[name] for run in found]) / units
        fits = [_conformal_quantile(features, each, folds, is_real) for each in errors.T]
        models, bounds = zip(*fits, strict=True)
        quantiles[name] = PlaneQuantiles(*models)
        scores = np.maximum(
            scores, (np.transpose(bounds) * units / [WRONG_DEG, WRONG_MM]).max(axis=1)
        )
    risky = [
        score for score, r in zip(scores, found, strict=True) if r.is_wrong and not r.has_reasons
    ]
    usual = _rounded(np.quantile([run.fit_residual for run in right], USUAL))
    return Thresholds(max_fit_residual, quantiles, _max_ok_score(risky, len(runs)), usual)


def _max_fit_residual(right: Sequence[Observation], others: Sequence[float]) -> float:
    """Between the residuals of ordinary scans and those of other things, if there is room."""
    # A few real scans understate how much real scans vary, so they get a wider margin.
    organ = max(
        [np.quantile([run.fit_residual for run in right], 0.99)]
        + [1.5 * run.fit_residual for run in right if run.is_real]
    )
    other = np.quantile(others, 0.04, method="lower")
    return _rounded(np.clip(np.sqrt(organ * other), organ, 1.6 * organ))


def _max_ok_score(scores_of_wrong_runs: Sequence[float], runs: int) -> float:
    """The highest limit that keeps the risk with the confidence COVERAGE, but never one that passes
    a wrong plane's error. Where the runs are too few to show that, it passes no wrong one."""
    allowed = max(int(binom.ppf(1 - COVERAGE, runs, MAX_RISK)) - 1, 0)
    refused = sorted(scores_of_wrong_runs)[allowed:]
    return _rounded(min([1, *(0.99 * score for score in refused)]))


def _conformal_quantile(
    features: Array, errors: Array, folds: Array, is_real: Array
) -> tuple[Quantile, Array]:
    """The model, and each run's bound by a model that was fitted without its fold."""
    design = np.column_stack([features[:, Features._fields.index(f)] ** e for f, e in _BASIS])
    bounds = np.zeros(len(errors))
    for fold in np.unique(folds):
        is_out = folds == fold
        bounds[is_out] = design[is_out] @ _regress(design[~is_out], errors[~is_out])
    spreads, groups = np.maximum(bounds, 1e-9), (np.full(len(errors), True), is_real)
    # Many simulated runs must not hide that the few real ones are further off.
    factor = max(conformal_factor(errors[g], spreads[g], COVERAGE) for g in groups if g.any())
    weights = factor * _regress(design, errors)
    terms = [Term(f, e, _rounded(w)) for (f, e), w in zip(_BASIS, weights, strict=True) if w > 0]
    return Quantile(terms), factor * bounds


def _regress(design: Array, errors: Array) -> Array:
    """The weights, none negative, with the least pinball loss: the prices of its dual program."""
    sizes = design.mean(axis=0) + 1e-30
    limits = np.zeros(design.shape[1])
    dual = linprog(-errors, (design / sizes).T, limits, bounds=(COVERAGE - 1, COVERAGE))
    return -dual.ineqlin.marginals / sizes


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")
