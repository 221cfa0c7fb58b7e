"""Writes a result with its markups, reslices and pictures."""

from pathlib import Path

from .anatomy import Anatomy, load_anatomy
from .errors import InputError
from .files import replacing
from .json_files import write_versioned
from .labels import Labels
from .markups import write_labels
from .pictures import overview, picture, reslice
from .resources import shipped_anatomies
from .result import Result, read_result
from .scan import Scan
from .volume import Volume
from .volume_files import write_volume

_UNFINISHED = "result.json.unfinished"
"""It becomes result.json when all other files are written."""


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
    if not is_free(folder, anatomy):
        raise InputError(
            f"{folder} holds markups that would be overwritten. Choose another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / _UNFINISHED
    write_versioned(unfinished, result.to_json(folder))
    if anatomy.name not in shipped_anatomies():
        write_versioned(folder / "anatomy.json", anatomy.to_json())
    write_current(folder, result, result.labels, volume, anatomy)
    unfinished.replace(folder / "result.json")
    return True


def is_free(folder: Path, anatomy: Anatomy) -> bool:
    """Whether a folder without a result.json has no markups, or only those of a broken-off run."""
    markups = (folder / f"{name}.mrk.json" for name in ("landmarks", *anatomy.planes))
    return (folder / _UNFINISHED).exists() or not any(path.exists() for path in markups)


def anatomy_of(folder: Path, result: Result) -> Anatomy:
    is_shipped = result.anatomy in shipped_anatomies()
    return load_anatomy(result.anatomy if is_shipped else folder / "anatomy.json")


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
    pictures["overview"] = overview(result, anatomy, pictures, result.edited(current.planes))
    for name, image in pictures.items():
        with replacing(folder / f"{name}.png") as partial:
            image.save(partial, compress_level=2)


def result_folders(root: Path) -> list[Path]:
    """Every result in or under a folder."""
    folders = sorted(path.parent for path in root.rglob("result.json"))
    if not folders:
        raise InputError(f"{root} holds no results: there is no result.json in or under it.")
    return folders
