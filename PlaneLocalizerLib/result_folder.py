"""Writes a result with its markups, reslices and pictures."""

from pathlib import Path

from .anatomy import Anatomy
from .errors import InputError
from .markups import write_labels
from .pictures import overview, picture, reslice
from .result import Result, read_result
from .scan import Scan
from .volume import Volume
from .volume_files import write_volume


def write_result(folder: str | Path, result: Result, volume: Volume, anatomy: Anatomy) -> bool:
    """Write a result folder, or return False if it holds this result already. Nothing is replaced."""
    folder = Path(folder)
    if (folder / "result.json").exists():
        stored = read_result(folder)
        if (stored.input_hash, stored.model) != (result.input_hash, result.model):
            other = (
                "model" if stored.input_hash == result.input_hash else "volume or other landmarks"
            )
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
    result.write_json(unfinished)

    pictures = {}
    if result.planes:
        write_labels(folder, result.labels, result.field_of_view_mm)
        shown = Scan.of(volume).volume
        for name, plane in result.planes.items():
            write_volume(folder / f"{name}.nrrd", reslice(volume, plane, result.field_of_view_mm))
            pictures[name] = picture(reslice(shown, plane, result.field_of_view_mm).voxels[0])
            pictures[name].save(folder / f"{name}.png")
    overview(result, anatomy, pictures).save(folder / "overview.png")
    unfinished.replace(folder / "result.json")
    return True
