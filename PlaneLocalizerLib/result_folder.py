"""Writes a result with its markups, reslices and pictures."""

from pathlib import Path

from .anatomy import Anatomy
from .errors import InputError
from .json_files import write_versioned
from .labels import Labels
from .markups import write_labels
from .pictures import overview, picture, reslice
from .result import Result, read_result
from .scan import Scan
from .volume import Volume
from .volume_files import write_volume


def write_result(folder: str | Path, result: Result, volume: Volume, anatomy: Anatomy) -> bool:
    """Write a result folder, or return False if it holds this result. Nothing is replaced."""
    folder = Path(folder)
    if (folder / "result.json").exists():
        stored = read_result(folder)
        if stored.identity != result.identity:
            is_same_input = stored.input_hash == result.input_hash
            other = "model" if is_same_input else "volume or other landmarks"
            raise InputError(
                f"{folder} holds the result of another {other}. Choose another folder."
            )
        return False
    unfinished = folder / "result.json.unfinished"
    names = ("landmarks", *anatomy.planes)
    if not unfinished.exists() and any((folder / f"{name}.mrk.json").exists() for name in names):
        raise InputError(
            f"{folder} holds markups that would be overwritten. Choose another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    write_versioned(unfinished, result.to_json(folder))
    write_current(folder, result, result.labels, volume, anatomy)
    unfinished.replace(folder / "result.json")
    return True


def write_current(
    folder: Path, result: Result, current: Labels, volume: Volume, anatomy: Anatomy
) -> None:
    """Write the files that follow corrections: markups, reslices and pictures."""
    pictures = {}
    if current.planes:
        write_labels(folder, current, result.field_of_view_mm)
        shown = Scan.of(volume).volume
        for name, plane in current.planes.items():
            write_volume(folder / f"{name}.nrrd", reslice(volume, plane, result.field_of_view_mm))
            pictures[name] = picture(reslice(shown, plane, result.field_of_view_mm).voxels[0])
            pictures[name].save(folder / f"{name}.png")
    overview(result, anatomy, pictures, result.edited(current.planes)).save(folder / "overview.png")


def result_folders(root: Path) -> list[Path]:
    """Every result in or under a folder."""
    folders = sorted(path.parent for path in root.rglob("result.json"))
    if not folders:
        raise InputError(f"{root} holds no results: there is no result.json in or under it.")
    return folders
