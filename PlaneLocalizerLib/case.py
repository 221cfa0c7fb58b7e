"""A case is a volume with its true landmarks and planes; a dataset is a folder of cases."""

import csv
from dataclasses import dataclass
from pathlib import Path

from .anatomy import Anatomy
from .errors import InputError
from .geometry import Array, unit
from .json_files import reading
from .labels import Labels
from .markups import read_landmarks, read_plane, write_labels
from .volume import Volume
from .volume_files import read_volume, write_volume


@dataclass(frozen=True, eq=False)
class Case:
    volume: Volume
    labels: Labels
    beam: Array | None = None
    """The direction of the middle beam, which only a simulation knows."""
    group: str = ""

    def moved(self, matrix: Array) -> "Case":
        volume = Volume(self.volume.voxels, matrix @ self.volume.affine)
        beam = None if self.beam is None else unit(matrix[:3, :3] @ self.beam)
        return Case(volume, self.labels.moved(matrix), beam, self.group)


def case_folders(dataset: Path) -> list[Path]:
    """The cases of a dataset. A single case counts as a dataset of one."""
    files = [*dataset.glob("landmarks.mrk.json"), *sorted(dataset.glob("*/landmarks.mrk.json"))]
    if not files:
        raise InputError(f"{dataset} holds no cases: no folder in it has a landmarks.mrk.json.")
    return [file.parent for file in files]


def read_labels(folder: Path, anatomy: Anatomy) -> Labels:
    return Labels(
        read_landmarks(folder / "landmarks.mrk.json", anatomy),
        {name: read_plane(folder / f"{name}.mrk.json") for name in anatomy.planes},
    )


def read_case(folder: Path, anatomy: Anatomy) -> Case:
    volumes = [path for path in folder.glob("volume.*") if path.suffix not in (".raw", ".zraw")]
    if len(volumes) != 1:
        raise InputError(f"{folder} must hold one file named volume.*, but has {len(volumes)}.")
    return Case(read_volume(volumes[0]), read_labels(folder, anatomy))


def read_groups(dataset: Path) -> dict[str, str]:
    """Each case's group, from the dataset's optional cases.csv."""
    path = dataset / "cases.csv"
    if not path.exists():
        return {}
    with reading(path, "a list of cases"), path.open(encoding="utf-8-sig", newline="") as file:
        return {row["case"]: row.get("group") or "" for row in csv.DictReader(file)}


def list_case(folder: Path, group: str) -> None:
    """Add a case to its dataset's cases.csv, as a patient of its own."""
    with (folder.parent / "cases.csv").open("a", encoding="utf-8", newline="") as file:
        header = [] if file.tell() else [("case", "patient", "split", "group")]
        csv.writer(file).writerows([*header, (folder.name, folder.name, "", group)])


def write_case(folder: Path, case: Case, anatomy: Anatomy) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_volume(folder / "volume.nrrd", case.volume)
    write_labels(folder, case.labels, anatomy.size_mm * 2.4)
