"""Times every way of running a scan, beside the paper's network. Run it on an idle machine.

python benchmarks/speed.py [-n 100]

The panel is timed in .venv-slicer, which scripts/setup makes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from reading import write_sweep

from planelocalizer_training.augmentation.corruption import out_of_distribution
from PlaneLocalizerLib import Volume, localize, read_volume
from PlaneLocalizerLib.datasets.case import Case, write_case
from PlaneLocalizerLib.geometry.transforms import Array, transform
from PlaneLocalizerLib.io.itk import write_volume
from PlaneLocalizerLib.model.store import choose_model
from PlaneLocalizerLib.simulation import simulate
from PlaneLocalizerLib.support.processes import side_by_side, usable_cores
from PlaneLocalizerLib.support.resources import shipped_anatomies
from PlaneLocalizerLib.support.threads import limit_threads

SMALL, USUAL, LARGE = (128, 128, 128), (267, 205, 236), (575, 442, 508)
FIRST_SEED, REFUSALS, BATCH = 9000, 8, 30
HERE = Path(__file__).resolve().parent
SLICER_PYTHON = HERE.parent / ".venv-slicer" / "bin" / "python"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def resampled(volume: Volume, shape: Sequence[int]) -> Volume:
    grid = volume.affine @ transform(np.diag(np.divide(volume.voxels.shape, shape)))
    return Volume(volume.resample(grid, shape).clip(0, 255).astype(np.uint8), grid)


def usual_case(anatomy: str, seed: int) -> Case:
    case = simulate(anatomy, seed, 0.7)
    return Case(resampled(case.volume, USUAL), case.labels)


def measured(*arguments: object, python: object = sys.executable) -> tuple[float, float, str]:
    """A new Python's seconds, peak megabytes and output."""
    # A child's peak starts at its parent's, so a small process in between launches it.
    launch = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launch, *map(str, (python, *arguments))]
    *output, last = subprocess.check_output(command, text=True).splitlines()
    return float(last.split()[0]), float(last.split()[1]) * 1024 / 1e6, "\n".join(output)


def command(anatomy: str, *arguments: object) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        options = ("localize", *arguments, "--anatomy", anatomy, "-o", out)
        took, megabytes, _ = measured("-m", "PlaneLocalizerLib", *options)
        assert any(Path(out).rglob("result.json")), "The command failed."
    return took, megabytes


def resnet_loop_seconds() -> float:
    import torch

    from planelocalizer_training.engine.resnet import resnet18

    network, slices = resnet18(2, 9, 64).eval(), torch.rand(1, 9, 224, 224)
    with torch.inference_mode():
        network(slices)
        return min(seconds(lambda: [network(slices) for _ in range(60)]) for _ in range(2))


def time_anatomy(anatomy: str, count: int, folder: Path) -> None:
    def show(title: str, took: float, more: str = "") -> None:
        print(f"| {title} | {took:.2f} s | {yardstick / took:.1f} | {more} |", flush=True)

    def call(volume: Volume, landmarks: dict[str, Array] | None = None) -> float:
        return seconds(partial(localize, volume, anatomy, landmarks))

    jobs = [partial(usual_case, anatomy, FIRST_SEED + number) for number in range(count)]
    cases = list(side_by_side(jobs, usable_cores(), limit_threads))
    localize(cases[0].volume, anatomy)
    times = [call(case.volume) for case in cases]
    yardstick, median = resnet_loop_seconds(), cases[np.argsort(times)[count // 2]]
    print(f"\n| {anatomy} | Time | Times as fast as the yardstick | |", "|---" * 4 + "|", sep="\n")
    show("The yardstick", yardstick)
    show("Library, median scan", np.median(times))
    show(f"Library, slowest of {count}", max(times), f"9 in 10: {np.quantile(times, 0.9):.2f} s")
    rngs = np.random.default_rng(FIRST_SEED).spawn(REFUSALS)
    others = [
        call(resampled(out_of_distribution(r, anatomy, n), USUAL)) for n, r in enumerate(rngs)
    ]
    show("A refusal, median", np.median(others), f"slowest: {max(others):.2f} s")

    show("The median scan, with its landmarks given", call(median.volume, median.labels.landmarks))
    for shape in (SMALL, LARGE):
        show(f"The same, detected, at {shape}", call(resampled(median.volume, shape)))
    write_case(folder, median, choose_model(anatomy).anatomy)
    extent_mm = median.volume.spacing_mm * USUAL
    write_sweep(folder / "scan.vol", median.volume, depth_mm=float(extent_mm.mean()))
    write_volume(folder / "scan.nii.gz", median.volume)
    for name in ("scan.vol", "scan.nii.gz", "volume.nrrd"):
        took, megabytes = command(anatomy, folder / name)
        voxels = read_volume(folder / name).voxels.size / 1e6
        show(f"Cold command, from {name}", took, f"{megabytes:.0f} MB, {voxels:.0f} million voxels")
    printed = measured(HERE / "slicer_speed.py", folder, anatomy, python=SLICER_PYTHON)[2]
    (_, first_ms), (took, block_ms), _ = (
        map(float, line.split("|")) for line in printed.splitlines()[-3:]
    )
    show("Panel", took, f"longest block: {block_ms:.0f} ms, and {first_ms:.0f} ms the first time")

    (batch := folder / "batch").mkdir()
    for number, case in enumerate(cases[:BATCH]):
        write_volume(batch / f"{number}.nrrd", case.volume)
    files = list(batch.iterdir())
    alone = np.mean(times[:BATCH]) + np.mean([seconds(partial(read_volume, f)) for f in files])
    took = command(anatomy, batch)[0] / len(files)
    show(f"A batch of {len(files)}, for each", took, f"library and reading: {alone:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", "--count", type=int, default=100, help="of each anatomy's scans")
    count = parser.parse_args().count
    for anatomy in shipped_anatomies():
        with tempfile.TemporaryDirectory() as folder:
            time_anatomy(anatomy, count, Path(folder))


if __name__ == "__main__":
    main()
