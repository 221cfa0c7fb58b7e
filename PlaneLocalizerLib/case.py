"""A case is a volume with its true landmarks and planes; a dataset is a folder of cases."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .anatomy import Anatomy
from .csv_files import read_rows, write_rows
from .errors import InputError
from .geometry import Array, unit
from .json_files import reading
from .labels import Labels
from .markups import read_landmarks, read_plane, write_labels
from .volume import Volume
from .volume_files import read_volume, write_volume

SPLITS = ("train", "validation", "test")


class Listing(NamedTuple):
    patient: str = ""
    """A pseudonym. Without one, the case is a patient of its own."""
    split: str = ""
    group: str = ""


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


def read_listings(dataset: Path) -> dict[str, Listing]:
    """What the dataset's optional cases.csv says of each case."""
    path, listings = dataset / "cases.csv", {}
    if not path.exists():
        return {}
    with reading(path, "a list of cases"):
        for row in read_rows(path):
            name, split = row["case"], row.get("split", "").lower()
            if split not in ("", *SPLITS):
                raise ValueError(f"the split of '{name}' is '{split}', not {' or '.join(SPLITS)}.")
            if name in listings:
                raise ValueError(f"it lists '{name}' twice.")
            if not (dataset / name).is_dir():
                raise ValueError(f"it lists '{name}', but there is no such folder.")
            listings[name] = Listing(row.get("patient", ""), split, row.get("group", ""))
    return listings


def list_case(folder: Path, listing: Listing) -> None:
    """Add a case to its dataset's cases.csv."""
    path = folder.parent / "cases.csv"
    with reading(path, "a list of cases"):
        rows = read_rows(path) if path.exists() else []
    write_rows(path, [*rows, {"case": folder.name, **listing._asdict()}])


def write_case(folder: Path, case: Case, anatomy: Anatomy) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_volume(folder / "volume.nrrd", case.volume)
    write_labels(folder, case.labels, anatomy.size_mm * 2.4)
