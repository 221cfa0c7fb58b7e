"""The results in and under a folder, opened to be reviewed, rated or summed up."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..anatomy.description import Anatomy
from ..geometry.labels import Labels
from ..measurements.worksheet import Worksheet
from ..support.errors import InputError
from .result import Result
from .store import anatomy_of, read_result, read_worksheet, result_folders
from .summary import Row, read_summary, source_of

_REVIEW_ORDER = ("uncertain", "not_found", "ok")


@dataclass(frozen=True, eq=False)
class StoredResult:
    folder: Path
    name: str
    """The folder's path within the batch."""
    result: Result
    """Without its trajectory, which `read_result(folder)` adds."""
    anatomy: Anatomy
    row: Row
    """Its row of summary.csv, or an empty one."""

    @property
    def identity(self) -> tuple[str, str, Path]:
        """What two folders have in common if they hold one input's result twice."""
        result = self.result
        return result.model, result.input_hash, result.input_path or self.folder.resolve()

    @property
    def volume_path(self) -> Path | None:
        """Where the scan is: at its first place, or where a later run of the batch found it.

        If it is at neither, this is the first place. `read_scan(result, volume_path)` reads it.
        """
        return _place_of(self.folder, self.result, self.row)

    def current(self) -> Labels:
        """The labels as they are on disk now, with any corrections."""
        return self.worksheet().labels

    def worksheet(self) -> Worksheet:
        return read_worksheet(self.folder, self.result)


class Batch(NamedTuple):
    root: Path
    results: list[StoredResult]
    """In the order of their names."""
    without_result: list[Row]
    """The rows of summary.csv whose inputs failed or were not reached."""
    problems: list[str]
    """A message for each result or summary that could not be read."""

    def in_review_order(self) -> list[StoredResult]:
        """The uncertain results, those not found, then the rest; the least certain planes first."""

        def rank(stored: StoredResult) -> tuple[int, float]:
            angles = [each.angle_deg for each in stored.result.uncertainties.values()]
            return _REVIEW_ORDER.index(stored.result.status), -max(angles, default=0)

        return sorted(self.results, key=rank)


def open_batch(root: Path) -> Batch:
    """A batch, a folder of batches or a single result. A damaged result costs only itself."""
    folders, batch = result_folders(root), Batch(root, [], [], [])
    rows: dict[Path, Row] = {}
    for parent in dict.fromkeys(folder.parent for folder in folders):
        try:
            summary = read_summary(parent)
        except InputError as error:
            batch.problems.append(str(error))
            continue
        rows |= {parent / row["folder"]: row for row in summary if row.get("folder")}
        if parent != root.parent:
            batch.without_result.extend(row for row in summary if not row.get("folder"))

    for folder in folders:
        name = folder.resolve().name if folder == root else folder.relative_to(root).as_posix()
        try:
            result = read_result(folder, with_trajectory=False)
            anatomy = anatomy_of(folder, result)
            batch.results.append(StoredResult(folder, name, result, anatomy, rows.get(folder, {})))
        except InputError as error:
            batch.problems.append(str(error))
    if not batch.results:
        raise InputError(batch.problems[-1])
    return batch


def scan_path(folder: Path, result: Result) -> Path | None:
    """Like `StoredResult.volume_path`, for one folder."""
    rows: list[Row] = []
    with suppress(InputError):
        rows = [row for row in read_summary(folder.parent) if row["folder"] == folder.name]
    return _place_of(folder, result, rows[-1] if rows else {})


def _place_of(folder: Path, result: Result, row: Row) -> Path | None:
    places = (source_of(folder.parent, row), result.input_path)
    return next((path for path in places if path and path.exists()), result.input_path)
