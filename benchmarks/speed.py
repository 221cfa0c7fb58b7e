"""Times the library call and the cold command. Run it on an idle machine."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from PlaneLocalizerLib import Volume, localize
from PlaneLocalizerLib.geometry import transform
from PlaneLocalizerLib.resources import shipped_anatomies
from PlaneLocalizerLib.simulation import sample
from PlaneLocalizerLib.volume_files import write_volume

SHAPES = [(128, 128, 128), (267, 205, 236), (575, 442, 508)]


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def cold_command(path: Path, anatomy: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        command = [
            "-m",
            "PlaneLocalizerLib",
            "localize",
            str(path),
            "--anatomy",
            anatomy,
            "-o",
            out,
        ]
        subprocess.run([sys.executable, *command], check=True, capture_output=True)


def main() -> None:
    print(f"{'anatomy':14}{'voxels':18}{'library':>9}{'command':>9}")
    for anatomy in shipped_anatomies():
        source = sample(anatomy).volume
        localize(source, anatomy)
        for shape in SHAPES:
            grid = source.affine @ transform(np.diag(np.divide(source.voxels.shape, shape)))
            volume = Volume(source.resample(grid, shape).astype(np.uint8), grid)
            with tempfile.TemporaryDirectory() as folder:
                write_volume(path := Path(folder, "scan.nrrd"), volume)
                library = median_seconds(partial(localize, volume, anatomy), 5)
                command = median_seconds(partial(cold_command, path, anatomy), 3)
            print(f"{anatomy:14}{' x '.join(map(str, shape)):18}{library:8.2f}s{command:8.2f}s")


if __name__ == "__main__":
    main()
