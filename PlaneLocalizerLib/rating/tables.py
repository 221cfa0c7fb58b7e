"""A study's figures as a table to read or to save, and its ratings as a CSV file."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..support.csv_files import write_rows
from ..support.files import replacing
from .estimates import Estimate
from .rating import Rating
from .statistics import QUALIFIED_ABOVE, Source, Summary, difference, is_qualified, summarize
from .study import Study

CSV_COLUMNS = (
    *("case", "anatomy", "plane", "kind", "rater", "score", "plausibility"),
    *("present", "absent", "not_applicable", "comment", "time"),
    *("input", "model", "status", "patient", "qualified"),
)
_MARKS = {"present": True, "absent": False, "not_applicable": None}
_UNRATED_NAMED = 5
"""The text names so many of a plane's unrated cases. The saved CSV table names them all."""


class _Figure(NamedTuple):
    label: str
    estimate: Estimate
    form: str = ".0f"

    def __str__(self) -> str:
        value, low, high = (format(number, self.form) for number in self.estimate)
        if np.isnan(self.estimate.value):
            return "-"
        return value if np.isnan(self.estimate.low) else f"{value} ({low} to {high})"


class _Block(NamedTuple):
    source: Source
    minus: Source | None
    """In a comparison, the source whose scores are subtracted."""
    figures: dict[str, list[list[_Figure]]]
    """For each plane, in groups, which the text keeps together when the checklists differ."""
    unrated: dict[str, list[str]]


def table(study: Study) -> str:
    """A block of text for each model, for its corrected planes, and for each comparison."""
    lines = [] if study.raters else ["Nothing has been rated yet.", ""]
    for source, minus, figures, unrated in _blocks(study):
        title = f"{_kind(source).capitalize()} planes: {source.anatomy}, model {source.model}"
        lines += [title + (f", minus the {_named(minus)}" if minus else ""), *_aligned(figures)]
        for name, cases in unrated.items():
            more = len(cases) - _UNRATED_NAMED
            named = ", ".join(cases[:_UNRATED_NAMED]) + f" and {more} more" * (more > 0)
            lines.append(f"Unrated {name}: {named}")
        lines.append("")
    brackets = "Brackets hold 95% confidence intervals by patient."
    return "\n".join([*lines, brackets, *study.notes, ""])


def write_table(path: Path, study: Study) -> None:
    """The text of `table`, or for a name that ends in .csv, a row for each figure."""
    if path.suffix.lower() != ".csv":
        with replacing(path) as partial:
            partial.write_text(table(study), encoding="utf-8", errors="backslashreplace")
        return
    rows = [row for block in _blocks(study) for row in _figure_rows(block)]
    notes = [{"figure": "Note", "text": note} for note in study.notes]
    columns = ("anatomy", "model", "kind", "minus", "plane", "figure", *Estimate._fields, "text")
    write_rows(path, [*rows, *notes], columns)


def write_csv(path: Path, study: Study) -> None:
    """A row for each rating, each case that was not found, and each input that failed."""
    rows: list[dict[str, object]] = []
    for case in study.cases:
        result = case.stored.result
        row: dict[str, object] = {
            "case": case.name,
            "anatomy": result.anatomy,
            "input": case.input,
            "model": case.stored.result.model,
            "status": result.status,
            "patient": case.patient,
        }
        if not result.planes:
            rows.append(row | {"kind": "not_found", "qualified": 0})
        for rating in case.ratings:
            kind = "corrected" if case.is_corrected(rating) else "predicted"
            rows.append(row | {"kind": kind} | _rating_cells(rating))
    for failed in study.failed:
        cells = {key: failed.get(key, "") for key in ("input", "model", "status", "patient")}
        rows.append({**cells, "kind": "failed", "qualified": 0})
    write_rows(path, rows, CSV_COLUMNS)


def _rating_cells(rating: Rating) -> dict[str, object]:
    marks = rating.checklist.items()
    return {
        "plane": rating.plane_name,
        "rater": rating.rater,
        "score": round(rating.score, 4),
        "plausibility": rating.plausibility,
        "qualified": int(is_qualified(rating.score)),
        "comment": rating.comment,
        "time": rating.time,
        **{name: "; ".join(i for i, m in marks if m is mark) for name, mark in _MARKS.items()},
        **{f"item: {item}": "n/a" if mark is None else int(mark) for item, mark in marks},
    }


def _blocks(study: Study) -> Iterator[_Block]:
    summaries = summarize(study)
    for source, planes in summaries.items():
        figures = {name: _figures(summary) for name, summary in planes.items()}
        yield _Block(source, None, figures, {n: s.unrated for n, s in planes.items() if s.unrated})
    for (minus, others), (source, planes) in combinations(summaries.items(), 2):
        are_predictions = not source.corrected and not minus.corrected
        if source.anatomy == minus.anatomy and (are_predictions or source.model == minus.model):
            gaps = {n: difference(planes[n], others[n]) for n in planes if n in others}
            figures = {
                name: [[_Figure("Scans", Estimate(scans)), _Figure("Difference", mean, "+.3f")]]
                for name, (scans, mean) in gaps.items()
                if scans
            }
            if figures:
                yield _Block(source, minus, figures, {})


def _figures(summary: Summary) -> list[list[_Figure]]:
    s = summary
    scores = [
        _Figure("Rated", Estimate(s.rated)),
        _Figure("Unrated", Estimate(len(s.unrated))),
        _Figure("Not found", Estimate(s.not_found)),
        _Figure("Failed", Estimate(s.failed)),
        _Figure("Patients", Estimate(s.patients)),
        _Figure("Mean score", s.mean, ".3f"),
        _Figure("SD", Estimate(s.deviation), ".3f"),
        _Figure(f"Qualified (>{QUALIFIED_ABOVE})", s.qualified, ".1%"),
    ]
    if s.not_found or s.failed:
        scores.append(_Figure("Mean, no planes as 0", s.mean_of_all, ".3f"))
    if s.failed:
        scores.append(_Figure("Qualified, failed included", s.qualified_of_all, ".1%"))
    agreement = [
        _Figure("ICC(1,1)", s.one_way_icc, ".2f"),
        _Figure("ICC(2,1)", s.two_way_icc, ".2f"),
        _Figure("Same verdict", s.same_verdict, ".1%"),
        _Figure("Kappa of the verdict", s.verdict_kappa, ".2f"),
        *(_Figure(f"Kappa: {item}", kappa, ".2f") for item, kappa in s.item_kappas.items()),
    ]
    raters = [
        figure
        for name, rater in s.raters.items()
        for figure in (
            _Figure(f"Mean by {name}", rater.mean, ".3f"),
            _Figure(f"Rated by {name}", Estimate(rater.rated)),
            _Figure(f"Unrated by {name}", Estimate(rater.unrated)),
        )
    ]
    shared = [_Figure("With 2+ raters", Estimate(s.shared)), *(agreement if s.shared else [])]
    return [scores, shared, raters]


def _aligned(planes: dict[str, list[list[_Figure]]]) -> list[str]:
    groups: dict[int, dict[str, dict[str, str]]] = {}
    for name, of_plane in planes.items():
        for group, figures in enumerate(of_plane):
            for figure in figures:
                groups.setdefault(group, {}).setdefault(figure.label, {})[name] = str(figure)
    rows = [["", *planes]] + [
        [label, *(cells.get(name, "") for name in planes)]
        for group in groups.values()
        for label, cells in group.items()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _figure_rows(block: _Block) -> Iterator[dict[str, object]]:
    source, minus = block.source, _named(block.minus) if block.minus else ""
    for plane, groups in block.figures.items():
        row: dict[str, object] = {"anatomy": source.anatomy, "model": source.model}
        row |= {"kind": _kind(source), "minus": minus, "plane": plane}
        for label, estimate, _ in (figure for figures in groups for figure in figures):
            numbers = {k: round(v, 4) for k, v in estimate._asdict().items() if not np.isnan(v)}
            yield row | {"figure": label, **numbers}
        for name in block.unrated.get(plane, []):
            yield row | {"figure": "Unrated case", "text": name}


def _kind(source: Source) -> str:
    return "corrected" if source.corrected else "predicted"


def _named(source: Source) -> str:
    return f"{_kind(source)} planes of {source.model}"
