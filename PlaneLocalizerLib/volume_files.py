"""Reads and writes volumes. Only voxels and geometry pass: header fields never do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError
from .geometry import transform
from .volume import Volume

SUFFIXES = (".nrrd", ".nhdr", ".nii", ".nii.gz", ".mha", ".mhd")


def read_volume(
    path: str | Path, spacing: float | Sequence[float] | None = None, frame: int | None = None
) -> Volume:
    """Read a volume file, or a folder that holds one DICOM series.

    `spacing` replaces the header's, in millimetres: one value, or one for each axis of the file.
    `frame` picks one volume of a 4D file, counted from 0.
    """
    path = Path(path)
    image = _pick_frame(_read_image(path), path, frame)
    if image.GetDimension() != 3:
        size = " x ".join(map(str, image.GetSize()))
        raise InputError(f"{path} is not a volume: it has {size} pixels.")
    steps = np.atleast_1d(np.array(image.GetSpacing() if spacing is None else spacing, dtype=float))
    if len(steps) not in (1, 3) or not np.all(np.isfinite(steps) & (steps > 0)):
        raise InputError("The spacing must be one or three positive numbers of millimetres.")
    axes = np.reshape(image.GetDirection(), (3, 3)) * steps
    affine = transform(axes, image.GetOrigin())
    return Volume.from_image(_sitk().GetArrayFromImage(image), affine, str(path), path)


def read_reslice(path: Path) -> Volume:
    """A volume that is one voxel thick, as a result folder holds it."""
    image = _read_image(path)
    affine = transform(
        np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing(), image.GetOrigin()
    )
    return Volume(_sitk().GetArrayFromImage(image), affine[:, [2, 1, 0, 3]], path)


def write_volume(path: Path, volume: Volume) -> None:
    image = _sitk().GetImageFromArray(volume.voxels)
    image.SetSpacing(volume.spacing_mm[::-1].tolist())
    image.SetDirection((volume.affine[:3, :3] / volume.spacing_mm)[:, ::-1].ravel().tolist())
    image.SetOrigin(volume.affine[:3, 3].tolist())
    _sitk().WriteImage(image, path, useCompression=True)


def volumes_in(path: Path) -> list[Path]:
    """A folder's volume files. Any other path, such as a DICOM folder, stands for itself."""
    files = sorted(path.iterdir()) if path.is_dir() else []
    return [f for f in files if f.name.lower().endswith(SUFFIXES) and f.name[0] != "."] or [path]


def volume_stem(path: Path) -> str:
    if path.is_dir():
        return path.resolve().name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _sitk() -> Any:
    """SimpleITK is slow to import, and opening the Slicer module must not wait for it."""
    import SimpleITK

    return SimpleITK


def _read_image(path: Path) -> Any:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        return _sitk().ReadImage(_series_files(path) if path.is_dir() else path)
    except RuntimeError as error:
        raise InputError(
            f"Cannot read {path}: it is damaged, or not NRRD, NIfTI, MetaImage or DICOM."
        ) from error


def _series_files(folder: Path) -> list[str] | str:
    series = _sitk().ImageSeriesReader.GetGDCMSeriesIDs(str(folder))
    if len(series) != 1:
        raise InputError(f"{folder} must hold one DICOM series, but has {len(series)}.")
    files = list(_sitk().ImageSeriesReader.GetGDCMSeriesFileNames(str(folder), series[0]))
    return files if len(files) > 1 else files[0]


def _pick_frame(image: Any, path: Path, frame: int | None) -> Any:
    components = image.GetNumberOfComponentsPerPixel()
    is_colour = components in (3, 4) and image.GetPixelID() == _sitk().sitkVectorUInt8
    is_4d = image.GetDimension() == 4
    count = image.GetSize()[3] if is_4d else 1 if is_colour and frame is None else components
    if frame is None and count > 1:
        raise InputError(f"{path} holds {count} volumes. Choose one with --frame 0 to {count - 1}.")
    if not 0 <= (frame or 0) < count:
        raise InputError(f"{path} has no frame {frame}: the last is {count - 1}.")
    if is_4d:
        return image[:, :, :, frame or 0]
    return _sitk().VectorIndexSelectionCast(image, frame) if count > 1 else image
