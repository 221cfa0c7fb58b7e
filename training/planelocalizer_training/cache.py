"""Training cases on disk, at the resolution that the networks need. They are mapped, not loaded."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from PlaneLocalizerLib.anatomy import Anatomy
from PlaneLocalizerLib.atlas import Atlas
from PlaneLocalizerLib.case import Case, read_case
from PlaneLocalizerLib.json_files import read_versioned, write_versioned
from PlaneLocalizerLib.labels import Labels
from PlaneLocalizerLib.scan import Scan
from PlaneLocalizerLib.simulation import simulate
from PlaneLocalizerLib.volume import Volume

from .recipe import DataSettings
from .remix import remix
from .texture import with_texture
from .workers import Workers

VOXELS_PER_RADIUS = (34, 43)
_SIMULATED, _REMIXED = 1, 2
"""Second words of the seeds, which keep training cases apart from those of `simulate --seed`."""


def load(path: Path) -> Case:
    fields = read_versioned(path)
    voxels = np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))
    beam = None if fields["beam"] is None else np.array(fields["beam"])
    return Case(Volume(voxels, np.array(fields["affine"])), Labels.from_json(fields), beam)


class Cache:
    """Each method returns its cases' files, and makes those that are not there yet."""

    def __init__(self, folder: Path, anatomy: Anatomy, seed: int, workers: Workers) -> None:
        self.folder, self.anatomy, self.seed, self.workers = folder, anatomy, seed, workers

    def simulated(self, data: DataSettings, textures: Sequence[Path]) -> list[Path]:
        make = partial(_simulated, self.anatomy.name, data, textures, self.seed)
        key = [
            self.anatomy.name,
            self.seed,
            data.wild_share,
            data.textured_share,
            _digest(textures),
        ]
        return self._made("simulated", key, [partial(make, n) for n in range(data.simulated)])

    def real(self, folders: Sequence[Path]) -> list[Path]:
        contents = [_digest(sorted([*f.glob("volume.*"), *f.glob("*.mrk.json")])) for f in folders]
        return self._made("real", contents, [partial(_real, f, self.anatomy) for f in folders])

    def remixed(self, count: int, real: Sequence[Path], atlas: Atlas) -> list[Path]:
        key = [[path.parent.name for path in real], atlas.labels.to_json(), self.seed]
        makers = [partial(_remixed, real, atlas, self.seed, n) for n in range(count)]
        return self._made("remixed", key, makers)

    def _made(self, kind: str, key: object, makers: Sequence[Callable[[], Case]]) -> list[Path]:
        folder = self.folder / f"{kind}-{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:12]}"
        paths = [folder / f"{number}.json" for number in range(len(makers))]
        jobs = [partial(_store, p, m) for p, m in zip(paths, makers, strict=True) if not p.exists()]
        if jobs:
            list(tqdm(self.workers.run(jobs), f"{kind} cases", len(jobs)))
        return paths


def _digest(files: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _simulated(
    anatomy: str, data: DataSettings, textures: Sequence[Path], seed: int, number: int
) -> Case:
    rng = np.random.default_rng([seed, _SIMULATED, number])
    count = rng.uniform(*VOXELS_PER_RADIUS)
    wild, textured = rng.spawn(1)[0].random(2) < [data.wild_share, data.textured_share]
    case = simulate(anatomy, rng, lambda phantom: phantom.radii_mm.max() / count, wild=wild)
    if textured and textures:
        return replace(
            case, volume=with_texture(rng, case.volume, textures[number % len(textures)])
        )
    return case


def _real(folder: Path, anatomy: Anatomy) -> Case:
    case = read_case(folder, anatomy)
    level = Scan.of(case.volume).level(anatomy.size_mm / min(VOXELS_PER_RADIUS))
    return Case(level, case.labels)


def _remixed(real: Sequence[Path], atlas: Atlas, seed: int, number: int) -> Case:
    rng = np.random.default_rng([seed, _REMIXED, number])
    sources = [load(real[index]) for index in rng.integers(len(real), size=3)]
    return remix(rng, sources, atlas, atlas.anatomy.size_mm / rng.uniform(*VOXELS_PER_RADIUS))


def _store(path: Path, make: Callable[[], Case]) -> None:
    case = make()
    voxels = Scan.of(case.volume).volume.voxels
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path.with_suffix(".npy"), np.rint(voxels * (255 / voxels.max())).astype(np.uint8))
    beam = None if case.beam is None else case.beam.tolist()
    geometry = {"affine": case.volume.affine.tolist(), "beam": beam}
    write_versioned(path, {**geometry, **case.labels.to_json()})
