"""What a Slicer user would do otherwise: register a template to the scan by its intensities.

python benchmarks/registration_baseline.py
"""

import time
from typing import Any

import numpy as np
import SimpleITK as sitk
from speed import FIRST_SEED, usual_case

from PlaneLocalizerLib import localize
from PlaneLocalizerLib.datasets.case import Case
from PlaneLocalizerLib.geometry.plane import Plane
from PlaneLocalizerLib.geometry.transforms import Array, transform
from PlaneLocalizerLib.io.itk import itk_image
from PlaneLocalizerLib.model.store import choose_model
from PlaneLocalizerLib.simulation import sample
from PlaneLocalizerLib.support.resources import shipped_anatomies

COUNT = 3


def registration_baseline(anatomy: str, cases: list[Case]) -> str:
    """From the volumes' centres of mass, and, much kinder, from a fit of the true landmarks."""
    template, atlas = sample(anatomy), choose_model(anatomy).atlas
    fixed, names = itk_image(template.volume), atlas.anatomy.agents
    from_template = np.linalg.inv(atlas.fit_labels(template.labels))

    def angle_deg(planes: dict[str, Plane], case: Case) -> float:
        return float(np.mean([planes[n].angle_deg(case.labels.planes[n]) for n in names]))

    ours = [angle_deg(r.planes, c) for c in cases if (r := localize(c.volume, anatomy)).planes]
    lines = [
        f"{anatomy}: ours, median {np.median(ours):.1f}°, planes in {len(ours)} of {len(cases)}"
    ]
    for title in ("no landmarks", "true landmarks"):
        times, angles = [], []
        for case in cases:
            fitted = atlas.fit_landmarks(case.labels.landmarks) @ from_template
            began = time.perf_counter()
            found = _register(fixed, itk_image(case.volume), fitted if "true" in title else None)
            times.append(time.perf_counter() - began)
            angles.append(angle_deg(template.labels.moved(found).planes, case))
        figures = f"{np.median(times):.2f} s, median {np.median(angles):.1f}°"
        lines.append(f"{anatomy}: SimpleITK from {title}, {figures}")
    return "\n".join(lines)


def _register(fixed: Any, moving: Any, start: Array | None) -> Array:
    fixed, moving = (sitk.Cast(image, sitk.sitkFloat32) for image in (fixed, moving))
    fit = sitk.Similarity3DTransform(
        sitk.CenteredTransformInitializer(fixed, moving, sitk.Similarity3DTransform())
    )
    center = np.array(fit.GetCenter())
    if start is not None:
        fit.SetMatrix(start[:3, :3].ravel().tolist(), 1e-6)
        fit.SetTranslation((start[:3, :3] @ center + start[:3, 3] - center).tolist())
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(0.05, 1)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(2.0, 0.01, 100)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([8, 4, 2])
    method.SetSmoothingSigmasPerLevel([2, 1, 0])
    method.SetInitialTransform(fit, inPlace=True)
    method.Execute(fixed, moving)
    linear = np.reshape(fit.GetMatrix(), (3, 3))
    return transform(linear, center + fit.GetTranslation() - linear @ center)


if __name__ == "__main__":
    for name in shipped_anatomies():
        print(registration_baseline(name, [usual_case(name, FIRST_SEED + n) for n in range(COUNT)]))
