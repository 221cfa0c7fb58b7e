"""Trains a detector."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from PlaneLocalizerLib.geometry.transforms import Array, transform, unit
from PlaneLocalizerLib.simulation.physics.noise import smooth_noise
from PlaneLocalizerLib.support.errors import InputError

from ..augmentation.intensity import augment_intensity
from ..data.pool import Example, Pool, jitter
from ..engine.batches import batched, on_device
from ..engine.optimization import Optimization, Run
from ..engine.resampling import resample
from ..recipe import DetectorSettings
from .negatives import Negative, OutOfDistribution, misaligned
from .network import Detector, DetectorTensors

EMPTY_FRACTION = 0.03
"""Of the samples: those that show only random texture."""
OTHER_ANATOMY_FRACTION = 0.25
"""Of the negatives that are not hard ones: those that show another anatomy."""
FALSE_POSITIVE = 0.12
"""A detector that claims this fraction of a negative's cells has taken it for the organ."""
USES = 2
"""Reslicing costs as much as learning, so each view is used twice, in different reflections."""


@dataclass(frozen=True, eq=False)
class _View:
    example: Example
    view: Array
    image: Tensor
    is_negative: bool
    out_of_distribution: Negative | None


def train_detector(detector: Detector, pool: Pool, settings: DetectorSettings, run: Run) -> None:
    optimization, batch = Optimization(detector, run), settings.batch
    rng = optimization.rng
    negatives = OutOfDistribution(pool, rng)
    views: deque[_View] = deque(maxlen=16 * batch)
    for _ in optimization.steps():
        views += [_new_view(rng, pool, negatives, detector, settings) for _ in range(batch // USES)]
        chosen = [views[-1 - n] for n in range(batch // USES)]
        chosen += [views[n] for n in rng.integers(len(views), size=batch - len(chosen))]
        samples = [_sample(rng, view, pool, detector.aligned) for view in chosen]
        images = augment_intensity(rng, torch.stack([image for image, _ in samples]))
        targets = batched([target for _, target in samples], run.device)

        outputs = optimization.forward(images[:, None])
        loss, shown = _loss(detector, pool, outputs, *targets)
        optimization.descend(loss, **shown)

        claims = outputs.organ_logits.sigmoid().mean(dim=1).tolist()
        for seen, claimed in zip(chosen, claims, strict=True):
            if seen.out_of_distribution and claimed > FALSE_POSITIVE:
                negatives.false_positives.append(seen.out_of_distribution)


def _new_view(
    rng: np.random.Generator,
    pool: Pool,
    negatives: OutOfDistribution,
    detector: Detector,
    settings: DetectorSettings,
) -> _View:
    example, other = pool.draw(rng), None
    view = _draw_view(rng, example, detector, settings.misalignment)
    is_negative = bool(settings.astray_share) and rng.random() < settings.astray_share
    if settings.hard_stranger_share and rng.random() < settings.hard_stranger_share:
        other, is_negative = negatives.hard(), True
    elif is_negative and pool.other_anatomies and rng.random() < OTHER_ANATOMY_FRACTION:
        other = negatives.other_anatomy()
    elif is_negative:
        view = misaligned(rng, example, view, pool.atlas)
    elif settings.rolled_share and rng.random() < settings.rolled_share:
        view = _rolled(rng, view, pool.atlas.anatomy.roll_axis)
    pyramid, view = other or (example.pyramid, view)
    image = resample(pyramid, settings.grid(pool.atlas.anatomy), view, str(detector.cells.device))
    return _View(example, view, image, is_negative, other)


def _draw_view(
    rng: np.random.Generator, example: Example, detector: Detector, misalignment: float
) -> Array:
    size = detector.size_mm
    if detector.aligned:
        spread = rng.uniform(0.25, 1) ** 2 * misalignment
        return example.atlas_to_world @ jitter(
            rng, 16 * spread + 2, size * (0.1 * spread + 0.025), 0.07 * misalignment
        )
    rotation, kind = Rotation.random(rng=rng).as_matrix(), rng.random()
    if kind < 0.3:
        return example.pyramid.overview(size, rotation) @ jitter(rng, 0, 0.1 * size, 0.14)
    if kind < 0.6:
        return example.atlas_to_world @ transform(rotation) @ jitter(rng, 0, 0.12 * size, 0.12)
    return example.atlas_to_world @ jitter(rng, 16, 0.08 * size, 0.1)


def _rolled(rng: np.random.Generator, view: Array, axis: str | None) -> Array:
    if axis is None:
        raise InputError("The recipe key 'fine.rolled_share' needs an anatomy with a 'roll_axis'.")
    roll = Rotation.from_euler(axis, rng.uniform(-90, 90), degrees=True)
    return view @ transform(roll.as_matrix())


def _sample(
    rng: np.random.Generator, seen: _View, pool: Pool, aligned: bool
) -> tuple[Tensor, list[Array]]:
    """An image; its transform to the atlas, its landmarks and beam, and if it shows the organ."""
    reflections = pool.atlas.reflections()
    reflection = turn = reflections[rng.integers(len(reflections))]
    if not aligned:
        turn = transform(np.eye(3)[rng.permutation(3)] * rng.choice([-1, 1], 3))
        if not pool.atlas.anatomy.mirrors and np.linalg.det(turn) < 0:
            turn[:3, 0] *= -1
    sources = abs(turn[:3, :3]).argmax(axis=0)
    flipped = np.flatnonzero(turn[:3, :3].sum(axis=0) < 0).tolist()
    image = seen.image.permute(*sources).flip(flipped)
    example, view = seen.example, seen.view @ turn
    to_atlas = np.linalg.solve(example.atlas_to_world @ reflection, view)
    landmarks = np.array([*pool.atlas.landmarks_from(example.labels.landmarks, view).values()])
    if rng.random() < EMPTY_FRACTION:
        cells = np.exp(rng.uniform(1.5, 3.7)) * rng.uniform(0.4, 1, 3)
        texture = 50 * np.exp(rng.uniform(0.2, 1) * smooth_noise(rng, image.shape, cells))
        image = on_device(texture, image.device) * ((image > 0.1) | (rng.random() < 0.3))
        return image, [to_atlas, landmarks, np.zeros(3), np.zeros(1)]
    beam = (
        np.zeros(3) if example.beam is None else unit(np.linalg.solve(view[:3, :3], example.beam))
    )
    return image, [to_atlas, landmarks, beam, np.array([not seen.is_negative])]


def _loss(
    detector: Detector,
    pool: Pool,
    outputs: DetectorTensors,
    to_atlas: Tensor,
    true_landmarks: Tensor,
    true_beam: Tensor,
    shows_organ: Tensor,
) -> tuple[Tensor, dict[str, Tensor]]:
    anatomy, expected_mm = pool.atlas.anatomy, outputs.expected_error_mm
    truth = to_atlas[:, :3, :3] @ detector.cells + to_atlas[:, :3, 3:]
    level = (truth / on_device(np.array(anatomy.radii_mm), truth.device)[:, None]).norm(dim=1)
    in_organ = ((1.2 - level) / 0.2).clamp(0, 1) * shows_organ
    if not detector.aligned:
        for axis in anatomy.mirrors:
            truth[:, axis].abs_()
    error_mm = ((outputs.coordinates - truth).square().sum(dim=1) + 0.01).sqrt()

    def mean(values: Tensor, weights: Tensor) -> Tensor:
        return (values * weights).sum() / (weights.expand_as(values).sum() + 1e-6)

    shown = {"cell_mm": mean(error_mm, in_organ)}
    loss = shown["cell_mm"] / anatomy.size_mm * (10 if detector.aligned else 4)
    loss = loss + functional.binary_cross_entropy_with_logits(outputs.organ_logits, in_organ)
    loss = loss + 0.1 * mean(error_mm.detach() / expected_mm + expected_mm.log(), in_organ)
    if detector.aligned:
        apart_mm = (outputs.landmarks - true_landmarks).norm(dim=2)
        shown["landmark_mm"] = mean(apart_mm, shows_organ)
        return loss + shown["landmark_mm"] / anatomy.size_mm * 5, shown
    shown["beam"] = mean((outputs.beam - true_beam).square().sum(dim=1), true_beam.norm(dim=1))
    return loss + 0.3 * shown["beam"], shown
