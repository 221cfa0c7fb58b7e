"""Localizes many volumes on all cores, each into a folder of its own."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from ..export.result_folder import FolderTaken, add_measurements, lacks_measurements, write_result
from ..image.volume import Volume
from ..io.names import distinct_names, free_names, name_key
from ..localization import Localization
from ..model.model import Model
from ..model.store import load_model
from ..results.finished import Finished
from ..results.result import Result
from ..results.stamps import Stamps, sealed
from ..results.store import RESULT_FILE
from ..results.summary import (
    FAILED,
    KEPT,
    NEW,
    PENDING,
    SUMMARY_FILE,
    Row,
    input_row,
    read_summary,
    result_cells,
    set_aside_if_unreadable,
    update_summary,
)
from ..support.errors import InputError
from ..support.files import real_path
from ..support.locks import locked
from ..support.processes import usable_cores
from ..support.threads import limit_threads
from ..support.workers import Died, in_workers


class BatchRun:
    """One run into a batch's folder, which other runs may be using too."""

    def __init__(
        self,
        paths: Sequence[Path],
        out: Path,
        model: Model,
        spacing: Sequence[float] | None = None,
        frame: int | None = None,
    ) -> None:
        out.mkdir(parents=True, exist_ok=True)
        self.out, self._model, self._options = out, model, (spacing, frame)
        self.rows = {path: input_row(out, path, model.name, PENDING) for path in paths}
        """Each input's row of the summary, as far as the run has come."""
        self._finished = Finished(out)
        self._finished.refresh()
        with locked(out / SUMMARY_FILE):
            self.warning = set_aside_if_unreadable(out)
            self._stored = read_summary(out)

    def localize(self) -> Generator[Row, None, None]:
        """Each input's row, as it is done."""
        stamps, unchanged = Stamps(self._options), self._unchanged()
        waiting = {}
        for path, row in self.rows.items():
            stamp = stamps.of(path)
            for folder, kept_stamp in unchanged[row["source"]]:
                result = self._finished.results[folder]
                is_due = lacks_measurements(self.out / folder, result, self._model.anatomy)
                if kept_stamp == sealed(stamp, result.input_hash) and not is_due:
                    row |= _cells(folder, result, KEPT, stamp)
                    yield row
                    break
            else:
                waiting[path] = stamp
        if not waiting:
            return
        outcomes = in_workers(self._work(), waiting.items(), usable_cores(), limit_threads)
        with closing(outcomes):
            for (path, _), cells in outcomes:
                self.rows[path] |= (
                    _failure(f"{path}: {cells}") if isinstance(cells, Died) else cells
                )
                yield self.rows[path]

    def write_summary(self) -> list[Row]:
        """Return the whole summary, with the rows of other runs."""
        with locked(self.out / SUMMARY_FILE):
            self._finished.refresh()
            self.warning = set_aside_if_unreadable(self.out) or self.warning
            return update_summary(self.out, [*self.rows.values()], self._finished.results)

    def _unchanged(self) -> dict[str, list[tuple[str, str]]]:
        """For each source, the folders and stamps of this model's results."""
        stamped = defaultdict(list)
        for row in self._stored:
            if row["stamp"] and self._finished.is_by(row["folder"], self._model):
                stamped[row["source"]].append((row["folder"], row["stamp"]))
        return stamped

    def _work(self) -> "_Work":
        inputs = frozenset(map(real_path, self.rows))
        # A scan that is added later needs as long a name as its namesakes of earlier runs.
        earlier = {result.input_path for result in self._finished.results.values()} - inputs
        names = distinct_names([*self.rows, *filter(None, earlier)])
        own = {path: names[path] for path in self.rows}
        return _Work(self._model.folder, *self._options, own, inputs, Finished(self.out))


@dataclass(frozen=True)
class _Work:
    """What a worker process does with one input."""

    model: Path
    spacing: Sequence[float] | None
    frame: int | None
    names: dict[Path, str]
    inputs: frozenset[Path]
    finished: Finished

    def __call__(self, job: tuple[Path, str]) -> Row:
        path, stamp = job
        try:
            # Two runs that reach one scan together would give it two folders.
            lock = hashlib.sha256(os.fsencode(real_path(path))).hexdigest()[:16]
            with locked(self.finished.batch / lock):
                return _cells(*self._localize(path), stamp)
        except InputError as error:
            return _failure(str(error))
        except MemoryError:
            return _failure(f"{path}: Out of memory.")
        except Exception as error:  # Whatever one scan brings about must not end the others.
            return _failure(f"{path}: {type(error).__name__}: {error}")

    def _localize(self, path: Path) -> tuple[str, Result, str]:
        run = Localization(path, None, None, load_model(self.model), self.spacing, self.frame)
        model, volume = run.model, run.volume
        if (folder := self._own_folder(volume, model)) is not None:
            kept = self.finished.results[folder]
            add_measurements(self.finished.batch / folder, kept, volume, model.anatomy)
            return folder, kept, KEPT
        result = run.result()
        del run  # The pictures need the memory that its copies of the scan take.
        others = (name for other, name in self.names.items() if other != path)
        for name in free_names(
            self.names[path], {*map(name_key, [*others, *self.finished.results])}
        ):
            place = self.finished.batch / name
            if not place.is_file() and not (place / RESULT_FILE).exists():
                with suppress(FolderTaken):
                    if write_result(place, result, volume, model.anatomy):
                        break
        return name, result, NEW

    def _own_folder(self, volume: Volume, model: Model) -> str | None:
        """That with this scan's result, even if the scan has been moved or renamed since.

        A copy that is an input too keeps its own. Among several, the path most alike decides,
        and then where people have rated.
        """
        assert volume.path is not None
        path, ranks = volume.path.resolve(), {}
        for name in self.finished.holding(volume, model):
            first = self.finished.results[name].input_path or Path()
            if first == path or first not in self.inputs:
                alike = os.path.commonprefix([first.parts[::-1], path.parts[::-1]])
                ranks[name] = len(alike), (self.finished.batch / name / "ratings").exists()
        return max(ranks, key=ranks.__getitem__, default=None)


def _cells(folder: str, result: Result, run: str, stamp: str) -> Row:
    return result_cells(folder, result, run) | {"stamp": sealed(stamp, result.input_hash)}


def _failure(reason: str) -> Row:
    return {"status": FAILED, "reasons": reason}
