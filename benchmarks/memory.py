"""Peak memory, summed over all processes, of training on 700 full-size volumes.

python benchmarks/memory.py

It reads Linux's proportional set sizes, which count a page that processes share only once.
The volumes are links to one scan, each with labels of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk
from speed import USUAL, resampled

from PlaneLocalizerLib.geometry.transforms import Array, transform
from PlaneLocalizerLib.io.itk import itk_image
from PlaneLocalizerLib.io.markups import write_labels
from PlaneLocalizerLib.simulation import sample

RECIPE = """extends = "fetal-brain"
data = {simulated = 0, strangers = 0, remixed = 0}
coarse = {pretraining_steps = 0, steps = 200}
fine = {pretraining_steps = 0, steps = 200}
agents = {pretraining_steps = 0, steps = 60, new_transitions = 260}
"""
"""Long enough to draw nearly every case, and to fill the replay."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    with_mapped_files: float

    @property
    def memory(self) -> str:
        return (
            f"{self.megabytes:.0f} MB, and {self.with_mapped_files:.0f} MB with mapped files, "
            "which the system can drop"
        )


def cost(*arguments: object) -> Cost:
    """Of a run of the command."""
    command = [sys.executable, "-m", "PlaneLocalizerLib", *map(str, arguments)]
    most, start = np.zeros(2), time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, KeyError):  # A process may end while it is read.
                most = np.maximum(most, _kilobytes(process.pid) * 1024 / 1e6)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
    assert process.returncode == 0, f"{command} failed."
    return Cost(time.perf_counter() - start, *most)


def _kilobytes(pid: int) -> Array:
    folder = Path(f"/proc/{pid}")
    children = " ".join(path.read_text() for path in folder.glob("task/*/children")).split()
    lines = (folder / "smaps_rollup").read_text().splitlines()
    sizes = {line.split()[0]: int(line.split()[1]) for line in lines[1:]}
    own = np.array([sizes["Pss:"] - sizes["Pss_File:"], sizes["Pss:"]])
    return own + sum(_kilobytes(int(child)) for child in children)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), sample("fetal-brain")
        sitk.WriteImage(itk_image(resampled(source.volume, USUAL)), folder / "267.nrrd")
        for number in range(700):
            (case := folder / "cases" / str(number)).mkdir(parents=True)
            os.link(folder / "267.nrrd", case / "volume.nrrd")
            write_labels(case, source.labels.moved(transform(np.eye(3), number * 1e-6)), 90)
        (folder / "r.toml").write_text(RECIPE)
        run = cost("train", folder / "r.toml", "--data", folder / "cases", "-o", folder / "run")
        print(f"Training on 700 volumes of 267 × 205 × 236: {run.memory}")


if __name__ == "__main__":
    main()
