"""Training cases on disk, at the resolution that the networks need. They are mapped, not loaded."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from PlaneLocalizerLib import simulation
from PlaneLocalizerLib.anatomy.atlas import Atlas
from PlaneLocalizerLib.anatomy.description import Anatomy
from PlaneLocalizerLib.datasets.case import Case, read_case
from PlaneLocalizerLib.geometry.labels import Labels
from PlaneLocalizerLib.image.pyramid import ImagePyramid
from PlaneLocalizerLib.image.volume import Volume
from PlaneLocalizerLib.simulation import SIMULATORS, simulate
from PlaneLocalizerLib.support.json_files import Format

from .. import augmentation
from ..augmentation.remix import remix
from ..augmentation.texture import with_texture
from ..engine.distributed import processes, rank, wait_for_all
from ..engine.workers import Workers
from ..recipe import DataSettings

CACHED = Format("a cached case")
SEED_WORDS = {"train": 1, "remixed": 2, "validation": 3, "test": 4, "other": 5}
"""Second words of the seeds, which keep training cases apart from those of `simulate --seed`."""


def load(path: Path) -> Case:
    with CACHED.reading(path) as fields:
        beam = None if fields["beam"] is None else np.array(fields["beam"])
    file = path.with_suffix(".npy")
    header = np.load(file, mmap_mode="r")
    # NumPy's own map would keep a file open for every case, and systems allow only so many.
    mapped = torch.from_file(str(file), size=file.stat().st_size, dtype=torch.uint8).numpy()
    order: Any = "F" if header.flags.fnc else "C"
    voxels = mapped[header.offset :].reshape(header.shape, order=order)
    return Case(Volume(voxels, np.array(fields["affine"])), Labels.from_json(fields), beam)


@dataclass(frozen=True)
class Cache:
    """Each method returns its cases' files, and makes those that are not there yet."""

    folder: Path
    anatomy: Anatomy
    data: DataSettings
    seed: int
    workers: Workers

    def simulated(self, split: str, count: int, textures: Sequence[Path]) -> list[Path]:
        key = [self.seed, split, self._fractions, self.data.kinds, _digest(textures)]
        makers = [partial(self._simulate, split, textures, number) for number in range(count)]
        return self._made([self._place("simulated", key, n) for n in range(count)], makers)

    def other_anatomies(self) -> list[Path]:
        numbers = range(self.data.strangers)
        makers = [partial(self._other, number) for number in numbers]
        return self._made([self._place("other", self.seed, n) for n in numbers], makers)

    def real(self, folders: Sequence[Path]) -> list[Path]:
        digests = [_digest(sorted([*f.glob("volume.*"), *f.glob("*.mrk.json")])) for f in folders]
        paths = [self._place("real", None, digest[:20]) for digest in digests]
        return self._made(paths, [partial(self._read, folder) for folder in folders])

    def remixed(self, real: Sequence[Path], atlas: Atlas) -> list[Path]:
        key = [[path.stem for path in real], atlas.labels.to_json(), self.seed]
        numbers = range(self.data.remixed if real else 0)
        makers = [partial(self._remix, real, atlas, number) for number in numbers]
        return self._made([self._place("remixed", key, n) for n in numbers], makers)

    def _place(self, kind: str, key: object, name: object) -> Path:
        text = json.dumps([self.anatomy.to_json(), self.data.voxels_per_radius, _generators(), key])
        return self.folder / f"{kind}-{_hash(text.encode())[:12]}" / f"{name}.json"

    def _made(self, paths: list[Path], makers: Sequence[Callable[[], Case]]) -> list[Path]:
        ours = list(dict(zip(paths, makers, strict=True)).items())[rank() :: processes()]
        if jobs := [partial(_store, path, make) for path, make in ours if not path.exists()]:
            kind = paths[0].parent.name.split("-")[0]
            list(tqdm(self.workers.run(jobs), f"{kind} cases", len(jobs), disable=rank() > 0))
        wait_for_all()
        return paths

    @property
    def _fractions(self) -> list[float]:
        return [self.data.wild_share, self.data.textured_share, self.data.partial_share]

    def _simulate(self, split: str, textures: Sequence[Path], number: int) -> Case:
        rng = np.random.default_rng([self.seed, SEED_WORDS[split], number])
        count, (choices,) = self._resolution(rng), rng.spawn(1)
        randomized, textured, is_partial = choices.random(3) < self._fractions
        missing = choices.uniform(0.05, 0.5) * is_partial
        case = simulate(
            self.anatomy.name,
            rng,
            lambda p: p.radii_mm.max() / count,
            randomized=randomized,
            missing=missing,
            kind=self.data.draw_kind(choices),
        )
        if textured and textures:
            texture = textures[number % len(textures)]
            return replace(case, volume=with_texture(rng, case.volume, texture))
        return case

    def _other(self, number: int) -> Case:
        rng = np.random.default_rng([self.seed, SEED_WORDS["other"], number])
        others = [name for name in SIMULATORS if name != self.anatomy.name]
        count = min(self.data.voxels_per_radius)
        return simulate(others[number % len(others)], rng, lambda p: p.radii_mm.max() / count)

    def _read(self, folder: Path) -> Case:
        case = read_case(folder, self.anatomy)
        step_mm = self.anatomy.size_mm / min(self.data.voxels_per_radius)
        return Case(ImagePyramid.of(case.volume).level(step_mm), case.labels)

    def _remix(self, real: Sequence[Path], atlas: Atlas, number: int) -> Case:
        rng = np.random.default_rng([self.seed, SEED_WORDS["remixed"], number])
        sources = [load(real[index]) for index in rng.integers(len(real), size=3).tolist()]
        spacing_mm = self.anatomy.size_mm / self._resolution(rng)
        return remix(rng, sources, atlas, spacing_mm)

    def _resolution(self, rng: np.random.Generator) -> float:
        return rng.uniform(min(self.data.voxels_per_radius), max(self.data.voxels_per_radius))


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digest(files: Sequence[Path]) -> str:
    return _hash(b"".join(file.read_bytes() for file in files))


@cache
def _generators() -> str:
    """A hash of the code that invents cases, so that none outlives a change of it."""
    folders = [*simulation.__path__, *augmentation.__path__]
    return _digest([file for folder in folders for file in sorted(Path(folder).rglob("*.py"))])


def _store(path: Path, make: Callable[[], Case]) -> None:
    case = make()
    voxels = ImagePyramid.of(case.volume).volume.voxels
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path.with_suffix(".npy"), np.rint(voxels * (255 / voxels.max())).astype(np.uint8))
    beam = None if case.beam is None else case.beam.tolist()
    geometry = {"affine": case.volume.affine.tolist(), "beam": beam}
    CACHED.write(path, {**geometry, **case.labels.to_json()})
