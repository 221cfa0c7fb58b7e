"""Matches a user's points to an anatomy's landmarks."""

import re
from collections.abc import Iterable
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from .anatomy import Anatomy
from .errors import InputError
from .geometry import Array


def match_landmarks(points: Iterable[tuple[str, ArrayLike]], anatomy: Anatomy) -> dict[str, Array]:
    """One point for each landmark, in the anatomy's order. Other points are ignored."""
    names = {_plain(name): name for name in anatomy.landmarks}
    found: dict[str, Array] = {}
    for label, position in points:
        name = names.get(_plain(label)) or names.get(_plain(re.sub(r"-\d+\s*$", "", label)))
        if name in found:
            raise InputError(f"The landmark '{name}' is given twice.")
        if name:
            found[name] = np.asarray(position, dtype=float)
    for name in anatomy.landmarks:
        if name not in found:
            needed = ", ".join(anatomy.landmarks)
            raise InputError(f"The landmark '{name}' is missing or not placed. Needed: {needed}.")
        if found[name].shape != (3,) or not np.isfinite(found[name]).all():
            raise InputError(f"The landmark '{name}' must have three finite coordinates.")
    for first, second in combinations(found, 2):
        if np.allclose(found[first], found[second], rtol=0, atol=1e-6):
            raise InputError(f"The landmarks '{first}' and '{second}' are at the same place.")
    return {name: found[name] for name in anatomy.landmarks}


def _plain(label: str) -> str:
    return re.sub(r"[\W_]", "", label.casefold())
