"""Split conformal calibration of an uncertainty."""

import math

import numpy as np
from numpy.typing import ArrayLike


def conformal_factor(errors: ArrayLike, spreads: ArrayLike, coverage: float = 0.9) -> float:
    """Times this, a new case's spread covers its error that often. With few cases, the worst's."""
    ratios = np.sort(abs(np.asarray(errors)) / np.asarray(spreads))
    return float(ratios[min(math.ceil((len(ratios) + 1) * coverage), len(ratios)) - 1])
