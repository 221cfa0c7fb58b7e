"""Prepares a run's cases and its atlas."""

from pathlib import Path

from PlaneLocalizerLib.anatomy.atlas import Atlas, mean_labels
from PlaneLocalizerLib.support.errors import InputError

from ..data.atlas_building import build_atlas
from ..data.cache import Cache, load
from ..data.pool import Pool
from .plan import Plan


def training_pool(plan: Plan, atlas: Atlas | None = None) -> Pool:
    """The training cases, in the given atlas or in their own."""
    data, cache = plan.recipe.data, _cache(plan)
    if not plan.cases and not data.simulated:
        raise InputError("Nothing to train on: give --data, or set data.simulated in the recipe.")
    real = cache.real(plan.cases)
    simulated = cache.simulated("train", data.simulated, plan.textures)
    real_fraction = data.real_share if real and simulated else float(bool(real))
    atlas = atlas or _atlas(plan, [(simulated[:300], 1 - real_fraction), (real, real_fraction)])
    remixed = cache.remixed(real, atlas)
    unmixed = real_fraction * (data.unmixed_share if remixed else 1)
    groups = [(simulated, 1 - real_fraction), (real, unmixed), (remixed, real_fraction - unmixed)]
    return Pool(atlas, groups, cache.other_anatomies())


def validation_pool(plan: Plan, atlas: Atlas) -> Pool | None:
    data, cache = plan.recipe.data, _cache(plan)
    paths = cache.real(plan.validation_cases)
    if data.simulated and not paths:
        paths = cache.simulated("validation", data.validation, plan.textures)
    return Pool(atlas, [(paths, 1)]) if paths else None


def _cache(plan: Plan) -> Cache:
    return Cache(plan.cache, plan.anatomy, plan.recipe.data, plan.recipe.seed, plan.workers)


def _atlas(plan: Plan, groups: list[tuple[list[Path], float]]) -> Atlas:
    """Simulated cases alone leave a start's atlas as it is: their mix need not be typical."""
    atlas, means = plan.start_model.atlas if plan.start_model else None, []
    if atlas and not plan.cases:
        return atlas
    for paths, fraction in groups:
        if paths:
            atlas = build_atlas(plan.anatomy, [load(path).labels for path in paths], atlas)
            means += [atlas.labels] * round(20 * fraction)
    return Atlas(plan.anatomy, mean_labels(means))
