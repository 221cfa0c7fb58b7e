"""The time to read a GE Voluson (Kretz) file of 6.5 million samples, and convert it to voxels.

python benchmarks/reading.py

It writes its own file: a sweep of 80° by 70°, 16 cm deep, with noise for an image.
"""

import statistics
import struct
import tempfile
import time
from pathlib import Path

import numpy as np

from PlaneLocalizerLib import Volume, read_volume
from PlaneLocalizerLib.geometry.transforms import apply

SAMPLES, BEAMS, FRAMES = 400, 150, 108
REPEATS = 5


def write_sweep(path: Path, scan: Volume | None = None, depth_mm: float = 160) -> None:
    """Of noise, or of a scan that lies in the middle of the sweep."""
    step_mm, first, offset = depth_mm / SAMPLES, 100, -50
    frames, beams = (
        np.radians(np.linspace(-35, 35, FRAMES)),
        np.radians(np.linspace(-40, 40, BEAMS)),
    )
    samples = np.random.default_rng(0).integers(0, 256, (FRAMES, BEAMS, SAMPLES), np.uint8)
    if scan is not None:
        phi, theta, r = np.ix_(frames, beams, (first + np.arange(SAMPLES)) * step_mm)
        rho = r * np.cos(theta) + offset * step_mm
        axes = np.broadcast_arrays(r * np.sin(theta), rho * np.sin(phi), rho * np.cos(phi))
        points = np.stack(axes, axis=-1)
        points += scan.center - points[FRAMES // 2, BEAMS // 2, SAMPLES // 2]
        samples = scan.nearest(list(np.moveaxis(apply(np.linalg.inv(scan.affine), points), -1, 0)))
    records = {
        (0xC000, 1): np.uint16(SAMPLES),
        (0xC000, 2): np.uint16(BEAMS),
        (0xC000, 3): np.uint16(FRAMES),
        (0xC100, 1): np.float64(step_mm / 1000),
        (0xC200, 1): np.float64(first),
        (0xC200, 2): np.float64(offset),
        (0xC300, 1): frames + np.pi / 2,
        (0xC300, 2): beams + np.pi / 2,
        (0xD000, 1): samples,
    }
    with path.open("wb") as file:
        file.write(b"KRETZFILE 1.0   ")
        for tag, value in records.items():
            payload = np.asarray(value).tobytes()
            file.write(struct.pack("<HHI", *tag, len(payload)) + payload)


def main() -> None:
    print(f"{SAMPLES * BEAMS * FRAMES:,} samples, median of {REPEATS}\n")
    print("| Voxel size | Voxels | Wall time | CPU time |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_sweep(path := Path(folder, "sweep.vol"))
        for spacing in (0.5, None):
            times = []
            for _ in range(REPEATS):
                wall, cpu = time.perf_counter(), time.process_time()
                volume = read_volume(path, spacing)
                times.append((time.perf_counter() - wall, time.process_time() - cpu))
            wall, cpu = map(statistics.median, zip(*times, strict=True))
            size = f"{volume.spacing_mm[0]:.2f} mm{'' if spacing else ' (chosen from the file)'}"
            shape = " x ".join(map(str, volume.voxels.shape[::-1]))
            print(f"| {size} | {shape} | {wall:.2f} s | {cpu:.2f} s |")


if __name__ == "__main__":
    main()
