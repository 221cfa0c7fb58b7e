"""Turns the spreads of the calipers into uncertainties, on scans that training never saw."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from PlaneLocalizerLib.anatomy.protocol import protocol_of
from PlaneLocalizerLib.datasets.case import Case
from PlaneLocalizerLib.geometry.calipers import value_of
from PlaneLocalizerLib.localization import Localization
from PlaneLocalizerLib.measurements.uterus.calipers import Calipers
from PlaneLocalizerLib.measurements.uterus.measurer import Measurer
from PlaneLocalizerLib.support.errors import InputError

from ..conformal import conformal_factor

Errors = dict[str, list[tuple[float, float]]]
"""For each measurement, each scan's error and spread."""


def errors_on(cases: Iterable[Case], folder: Path) -> Errors:
    """The network in `folder` starts from the built-in model's planes, as it does in use."""
    protocol, errors = protocol_of("uterus"), defaultdict(list)
    for case in cases:
        localization = Localization(case.volume, "uterus")
        result = localization.result(measure=False)
        if result.refusal:
            continue
        measurer = Measurer(localization.pyramid, result.labels, result.field_of_view_mm, folder)
        current = replace(result.labels, centre_line=measurer.centre_line)
        for name, found in measurer.place(current, protocol.measured_views).items():
            if isinstance(found, Calipers) and name in case.labels.calipers:
                kind = protocol.measurements[name].kind
                ours, true = (value_of(kind, p) for p in (found.points, case.labels.calipers[name]))
                # The many dips that are rightly absent would hide the errors of those that are not.
                if ours or true:
                    errors[name].append((ours - true, float(found.spread)))
    return errors


def uncertainty_factors(errors: Errors) -> dict[str, float]:
    names = protocol_of("uterus").measurements
    if lacking := [name for name in names if not errors.get(name)]:
        raise InputError(
            f"The network cannot be used: it measured {', '.join(lacking)} in no held-out scan, "
            "so it cannot state an uncertainty. Train longer, or calibrate on more scans."
        )
    return {name: conformal_factor(*np.transpose(errors[name])) for name in names}
