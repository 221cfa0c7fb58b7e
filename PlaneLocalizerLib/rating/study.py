"""Gathers a study's cases with their patients and ratings."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..io.names import name_key
from ..results.batch import StoredResult, open_batch
from ..results.summary import FAILED, PENDING, Row
from ..support.errors import InputError
from .package_format import is_package
from .raters import similar_raters
from .rating import Rating, latest, rater_key, read_ratings


@dataclass(frozen=True, eq=False)
class RatedCase:
    """One scan's result by one model."""

    name: str
    stored: StoredResult
    patient: str
    """Empty if it is not known."""
    ratings: list[Rating]

    @property
    def input(self) -> str:
        return self.stored.row.get("input") or str(self.stored.result.input_path or "")

    @property
    def cluster(self) -> str:
        """Who counts as one patient in a confidence interval: if unknown, the input's file."""
        return name_key(self.patient) or str(self.stored.result.input_path or self.stored.folder)

    def is_corrected(self, rating: Rating) -> bool:
        return bool(self.stored.result.edited({rating.plane_name: rating.plane}))


@dataclass(frozen=True, eq=False)
class Study:
    cases: list[RatedCase] = field(default_factory=list)
    failed: list[Row] = field(default_factory=list)
    """The rows of summary.csv whose inputs could not be localized."""
    notes: list[str] = field(default_factory=list)
    """What a reader of the figures has to know."""

    @property
    def raters(self) -> dict[str, str]:
        """Each rater's key, and one spelling of the name."""
        names = {rater_key(r.rater): r.rater.strip() for case in self.cases for r in case.ratings}
        return dict(sorted(names.items()))


def collect(*roots: Path, patient_folder: int | None = None) -> Study:
    """The results in and under some folders.

    A case's patient is in the column `patient` of summary.csv, or else is the folder that lies
    `patient_folder` levels above its volume.
    """
    study, pending, seen = Study(), 0, set[Path]()
    repeats: dict[object, list[RatedCase]] = {}
    for root in dict.fromkeys(roots):
        if is_package(root):
            raise InputError(f"{root} is a raters' package. Take its ratings in with 'unblind'.")
        batch = open_batch(root)
        study.notes.extend(f"Left out: {problem}" for problem in batch.problems)
        study.failed.extend(row for row in batch.without_result if row.get("status") == FAILED)
        pending += sum(row.get("status") == PENDING for row in batch.without_result)
        for stored in batch.results:
            if (place := stored.folder.resolve()) not in seen:
                seen.add(place)
                name = stored.name if len(roots) == 1 else stored.folder.as_posix()
                case = _case(name, stored, patient_folder, study.notes)
                repeats.setdefault(stored.identity, []).append(case)

    # 0.1.0 could localize one scan into several folders, and leave the ratings in any of them.
    for first, *others in repeats.values():
        if others:
            first.ratings[:] = latest(r for case in (first, *others) for r in case.ratings)
        study.cases.append(first)
    study.notes.extend(_notes(study, len(seen) - len(study.cases), pending))
    return study


def _case(
    name: str, stored: StoredResult, patient_folder: int | None, notes: list[str]
) -> RatedCase:
    result, patient = stored.result, stored.row.get("patient", "")
    if not patient and patient_folder and (path := stored.volume_path):
        if patient_folder > len(path.parents):
            raise InputError(f"{path} has no folder {patient_folder} levels above it.")
        patient = path.parents[patient_folder - 1].as_posix()
    ratings = read_ratings(stored.folder, report=lambda error: notes.append(f"Left out: {error}"))
    rated = [rating for rating in ratings if rating.plane_name in result.planes]
    return RatedCase(name, stored, patient, rated)


def _notes(study: Study, repeats: int, pending: int) -> list[str]:
    inputs = Counter(
        (case.stored.result.model, case.stored.result.input_path) for case in study.cases
    )
    counts = {
        "Cases without a patient, each taken as a patient of its own": sum(
            not case.patient for case in study.cases
        ),
        "Folders that repeat another's scan and model, and count as one case with it": repeats,
        "Inputs with several results by one model, as after a change of the file or its options, "
        "all of which count": sum(n > 1 for (_, path), n in inputs.items() if path),
        "Inputs that the batch has not reached yet": pending,
    }
    notes = [f"{text}: {count}." for text, count in counts.items() if count]
    names = list(study.raters.values())
    for number, name in enumerate(names):
        alike = similar_raters(name, names[number + 1 :])
        notes += [f"'{name}' and '{other}' count as two raters. Are they?" for other in alike]
    return notes
