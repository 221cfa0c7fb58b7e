"""The paper's Tables 1 to 7 in Markdown, our controls, and one table of all rows."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import ttest_rel

from PlaneLocalizerLib.geometry.transforms import Array
from PlaneLocalizerLib.simulation import SIMULATORS

from ..evaluation.metrics import similarity, worst_errors
from .findings import AGENT_METHODS, CONTROLS, GENOTYPE_SOURCES, LEARNING_METHODS, Findings

METRICS = {
    "angle_deg": "Ang (°)",
    "offset_mm": "Dis (mm)",
    "distance_mm": "Centre (mm)",
    "ssim": "SSIM",
}
COLUMNS = (
    "Cells give the mean ± the standard deviation over the cases. *Ang* is the angle between the "
    "predicted and the true plane. *Dis* is the paper's difference between their distances from "
    "the volume's centre. *Centre* is the distance from the true plane's centre to the predicted "
    "plane. *SSIM* is the structural similarity of the two slices, which is 1 if they are the "
    "same. PlaneLocalizer's `docs/study.md` describes the methods."
)


def tables(findings: Findings) -> str:
    plan, supervised = findings.plan, ("S-Regression", "SARL", "M-Regression", "MARL")
    agents, search = plan.recipe.agents, plan.recipe.search
    found, worst = sum(trial.is_found for trial in findings.trials), worst_errors(plan.anatomy)
    introduction = (
        f"# Study: {_text(plan.anatomy.title)}\n\n"
        f"The alignment found the organ in {found} of {len(findings.trials)} "
        f"{'' if plan.test_cases else 'simulated '}test cases, which no method trained on. "
        "A case in which it found none counts against every method as 90°, "
        f"{worst['distance_mm']:.0f} mm and an SSIM of 0. "
        f"The training budget was {agents.steps} steps at batch {agents.batch}, on slices of "
        f"{agents.shape[1]} × {agents.shape[2]} pixels, and each architecture search ran for "
        f"{search.steps} steps.\n\n{COLUMNS}\n"
    )
    sections = {
        "Table 1. How the true planes relate": _relations(findings),
        "Table 2. Supervised and reinforcement learning": _by_plane(
            findings, findings.among("Registration", *supervised)
        ),
        "Table 3. P-values of paired t-tests": _tests(findings, supervised),
        "Tables 4 and 5. The agents": _by_plane(findings, findings.among(*AGENT_METHODS)),
        "Table 6. Normal and abnormal cases, by the full method": _by_group(findings),
        "Table 7. Model sizes": _sizes(findings),
        "The cost of one forward and backward pass of each search": _searches(findings),
        "Whether the agents use the image": _compared(findings, CONTROLS, CONTROLS[:3]),
        "What Q-learning adds": _compared(findings, LEARNING_METHODS, LEARNING_METHODS[:3]),
        "Searched and random genotypes": _genotypes(findings),
        "All rows, as means over the planes": _all_rows(findings),
    }
    return introduction + "".join(f"\n## {title}\n\n{body}" for title, body in sections.items())


def _relations(findings: Findings) -> str:
    trials, metrics = findings.trials, ("angle_deg", "offset_mm", "ssim")
    rows = [
        [pair, *(_spread([trial.relations[pair][m] for trial in trials]) for m in metrics)]
        for pair in trials[0].relations
    ]
    for plane in findings.planes:
        pictures = [trial.pictures["Truth"][plane] for trial in trials]
        alike = [similarity(*pair) for pair in pairwise(pictures)]
        rows.append([f"{plane}, from case to case", "", "", _spread(alike)])
    return _table(["Planes", *(METRICS[metric] for metric in metrics)], rows)


def _by_plane(findings: Findings, methods: list[str]) -> str:
    rows = [
        [plane or "Avg", title, *(_spread(findings.errors(m, metric, plane)) for m in methods)]
        for plane in (*findings.planes, None)
        for metric, title in METRICS.items()
    ]
    return _table(["Plane", "Metric", *methods], rows if methods else [])


def _tests(findings: Findings, methods: Sequence[str]) -> str:
    rows = [
        [f"{pair[0]} against {pair[1]}", title]
        + [_p(*(findings.errors(m, metric, plane) for m in pair)) for plane in findings.planes]
        for pair in zip(methods[::2], methods[1::2], strict=True)
        if len(findings.among(*pair)) == 2
        for metric, title in METRICS.items()
    ]
    return _table(["Methods", "Metric", *findings.planes], rows)


def _by_group(findings: Findings) -> str:
    groups = np.array([trial.group for trial in findings.trials])
    kinds = [kind for simulator in SIMULATORS.values() for kind in simulator.abnormal]
    is_abnormal = np.isin(np.char.lower(groups), [*kinds, "abnormal"])
    members = {"Normal": ~is_abnormal, "Abnormal": is_abnormal}
    members |= {f"Group {_text(group)}": groups == group for group in sorted(set(groups) - {""})}
    rows = [
        [name, chosen.sum(), *(_spread(findings.errors("Full", m)[chosen]) for m in METRICS)]
        for name, chosen in members.items()
        if chosen.any() and findings.among("Full")
    ]
    return _table(["Cases", "Count", *METRICS.values()], rows)


def _sizes(findings: Findings) -> str:
    rows = [
        [name, f"{size['multiply_adds'] / 1e6:.1f}", f"{size['parameters'] / 1e6:.3f}"]
        for name, size in findings.sizes.items()
    ]
    return _table(["Method", "FLOPs (million multiply-adds)", "Parameters (million)"], rows)


def _searches(findings: Findings) -> str:
    rows = [
        [name, f"{search['seconds']:.3f}", f"{search['megabytes']:.1f}"]
        for name, search in findings.searches.items()
    ]
    return _table(["Search", "Seconds", "Memory kept for the gradient (MB)"], rows)


def _genotypes(findings: Findings) -> str:
    rows = []
    for source in GENOTYPE_SOURCES:
        if methods := [method for method in findings.methods if method.startswith(source)]:
            angles = [findings.errors(method, "angle_deg").mean() for method in methods]
            times_ms = [findings.latencies_ms[method] for method in methods]
            spread = f"{np.ptp(angles):.2f}" if len(angles) > 1 else ""
            rows.append(
                [source, len(angles), f"{np.mean(angles):.2f}", spread, f"{np.mean(times_ms):.2f}"]
            )
    return _table(["Genotype", "Runs", "Ang (°)", "Range of the runs (°)", "Latency (ms)"], rows)


def _all_rows(findings: Findings) -> str:
    return _compared(findings, findings.methods, ("Registration", "Full", "Recipe")) + (
        "\nThe p-values are from paired t-tests on the angle, and are not corrected for multiple "
        "comparisons. They cover only the choice of test cases. The recipe's three seeds show how "
        "much a new training run changes.\n"
    )


def _compared(findings: Findings, methods: Sequence[str], against: Sequence[str]) -> str:
    references, rows = findings.among(*against), []
    for method in findings.among(*methods):
        angles = findings.errors(method, "angle_deg")
        rows.append(
            [method, _spread(angles), *(f"{a:.2f}" for a in np.percentile(angles, [50, 95]))]
            + [_spread(findings.errors(method, "distance_mm"))]
            + [_p(angles, findings.errors(other, "angle_deg")) for other in references]
        )
    header = ["Method", "Ang (°)", "Median", "95%", "Centre (mm)"]
    return _table(header + [f"p against {name}" for name in references], rows)


def _spread(values: ArrayLike) -> str:
    values = np.asarray(values)
    return f"{values.mean():.2f} ± {values.std(ddof=int(len(values) > 1)):.2f}"


def _p(first: Array, second: Array) -> str:
    return "" if np.array_equal(first, second) else f"{ttest_rel(first, second).pvalue:.2g}"


def _text(text: str) -> str:
    """Users' words, with nothing in them that Markdown would act on."""
    return re.sub(r"[^\w .,-]", lambda match: f"&#{ord(match[0])};", text)


def _table(header: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    if not rows:
        return "Its methods were not run.\n"
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
