import numpy as np
import pytest

from planelocalizer_training.evaluation.quantiles import Observation, _max_ok_score, fit_thresholds
from PlaneLocalizerLib.confidence.features import Features
from PlaneLocalizerLib.confidence.uncertainty import Uncertainty
from PlaneLocalizerLib.model.thresholds import Thresholds


def draw_features(rng):
    """One of them is always 0, as the roll's are in an anatomy without a roll axis."""
    residual, signs = rng.uniform(0.03, 0.05), rng.uniform(0, 3, 9)
    return Features(residual, *signs[:3], 0, *signs[3:])


def runs(seed, count, is_real=False, worse=1.0):
    """A's angle follows its roll ambiguity, B's its spread, and the other features are noise."""
    rng, made = np.random.default_rng(seed), []
    for number in range(count):
        features = {n: draw_features(rng) for n in "AB"}
        usual = {
            "A": 0.3 + features["A"].roll_deg ** 2 / 4,
            "B": 0.3 + features["B"].spread_deg / 2,
        }
        errors = {n: tuple(worse * rng.rayleigh([usual[n], 0.4])) for n in "AB"}
        made.append(Observation(f"{seed}-{number}", is_real, True, False, 1.0, features, errors))
    return made


def bounds(thresholds, runs, name):
    return np.array([Uncertainty.of(r.features[name], 1, thresholds.quantiles[name]) for r in runs])


@pytest.mark.parametrize(("name", "cause"), [("A", "roll_deg"), ("B", "spread_deg")])
def test_each_planes_uncertainty_covers_nine_new_errors_in_ten_whether_small_or_large(name, cause):
    thresholds, fresh = fit_thresholds(runs(0, 800), [0.3]), runs(1, 3000)
    is_covered = np.array([run.errors[name] for run in fresh]) < bounds(thresholds, fresh, name)
    sign = np.array([getattr(run.features[name], cause) for run in fresh])
    assert is_covered.mean(axis=0) == pytest.approx([0.9, 0.9], abs=0.03)
    for chosen in (sign < 1, sign > 2):
        assert is_covered[chosen, 0].mean() == pytest.approx(0.9, abs=0.06)


def test_the_correction_keeps_the_coverage_when_there_are_too_few_cases_for_the_regression():
    fresh = runs(99, 500)
    errors = np.array([run.errors["A"] for run in fresh])
    fits = (fit_thresholds(runs(seed, 30), [0.3]) for seed in range(12))
    assert np.mean([errors < bounds(thresholds, fresh, "A") for thresholds in fits]) > 0.88


def test_two_in_three_ordinary_scans_fit_as_well_as_usual():
    ordinary = runs(0, 300)
    usual = Thresholds.from_json(fit_thresholds(ordinary, [0.3]).to_json()).usual_fit_residual
    fits = [run.fit_residual <= usual for run in ordinary]
    assert np.mean(fits) == pytest.approx(2 / 3, abs=0.02)


@pytest.mark.parametrize(("count", "passed"), [(100, 0), (800, 0), (1400, 1), (10000, 22)])
def test_the_limit_passes_only_as_many_wrong_runs_as_prove_the_risk_small(count, passed):
    scores = np.geomspace(0.1, 0.9, 40)
    assert np.sum(scores <= _max_ok_score(scores, count)) == passed


def test_a_few_real_scans_that_are_further_off_widen_the_uncertainty():
    thresholds = fit_thresholds(runs(0, 400) + runs(1, 30, is_real=True, worse=2), [0.3])
    fresh = runs(2, 500, worse=2)
    assert np.mean([run.errors["A"] for run in fresh] < bounds(thresholds, fresh, "A")) > 0.85


def test_the_limits_keep_every_real_organ_and_shut_out_wrong_planes():
    usual, real = runs(0, 300), runs(1, 1, is_real=True)[0]
    real = real._replace(
        features={n: f._replace(fit_residual=0.09) for n, f in real.features.items()}
    )
    wrong = [
        run._replace(errors=run.errors | {"A": (40, 1)})
        for run in runs(2, 60)
        if run.features["A"].roll_deg > 2.7
    ]
    lenient, strict = (fit_thresholds([*usual, real, *more], [0.3]) for more in ([], wrong))
    assert 0.09 * 1.5 <= strict.max_fit_residual < 0.3
    assert lenient.max_ok_score == 1

    def ok(runs):
        return np.mean(
            [Uncertainty(*b).score <= strict.max_ok_score for b in bounds(strict, runs, "A")]
        )

    assert ok(wrong) == 0
    assert ok(usual) > 0.8
