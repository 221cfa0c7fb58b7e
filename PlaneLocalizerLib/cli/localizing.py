"""The commands that find planes. Each returns its exit status."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from ..export.batch_sheet import write_batch_sheet
from ..export.result_folder import add_measurements, write_result
from ..io.listing import Contents, contents_of
from ..localization import Localization
from ..measurements.uterus.criteria import criteria
from ..measurements.worksheet import Worksheet
from ..model.model import Model
from ..model.store import choose_model
from ..results.result import Result
from ..results.store import RESULT_FILE, read_result, read_worksheet
from ..results.summary import FAILED, KEPT, PENDING, SUMMARY_FILE
from ..support.errors import InputError
from ..support.files import real_path
from ..support.signals import handling
from .batch import BatchRun
from .exit_status import BAD_INPUT, FOUND, INTERRUPTED, NOT_FOUND

SUMMARY_EVERY_S = 30
"""How far the summary may lag behind the results if the run is killed outright."""
_EXIT_STATUSES = {PENDING: INTERRUPTED, FAILED: BAD_INPUT, "not_found": NOT_FOUND}


def run_localize(
    volumes: Sequence[Path],
    anatomy: str | None,
    model: Path | None,
    out: Path,
    landmarks: Path | None,
    spacing: Sequence[float] | None,
    frame: int | None,
) -> int:
    chosen = choose_model(anatomy, model)
    paths = _inputs(volumes)
    if landmarks is not None and len(paths) > 1:
        raise InputError("--landmarks belongs to one volume, but several are given.")
    is_one_series = len(paths) == 1 and paths[0].is_dir()
    is_one_scan = len(volumes) == 1 and (is_one_series or not volumes[0].is_dir())
    if landmarks is not None or (is_one_scan and not _is_batch(out)):
        result = deliver(Localization(paths[0], None, landmarks, chosen, spacing, frame), out)
        return _exit_status(result.status)
    return _run_batch(BatchRun(paths, out, chosen, spacing, frame), chosen)


def deliver(run: Localization, folder: Path) -> Result:
    """Write one scan's result unless the folder holds it, and say what it is."""
    volume, anatomy = run.volume, run.model.anatomy
    stored = read_result(folder) if (folder / RESULT_FILE).exists() else None
    if stored is not None and run.would_give(stored):
        result, is_new = stored, False
    else:
        result = run.result()
        del run  # The pictures need the memory that its copies of the scan take.
        is_new = write_result(folder, result, volume, anatomy)
    kept = "" if is_new else " (written before, and kept as it is)"
    if not is_new and add_measurements(folder, result, volume, anatomy):
        kept = " (written before, and measured now)"
    print(f"{result.status}: {folder / 'overview.png'}{kept}")
    for note in (*result.reasons, *result.notes, result.caveat):
        print(f"  {note}")
    if result.planes:
        try:
            _print_measurements(read_worksheet(folder, result))
        except InputError as error:
            print(f"  Its measurements cannot be shown. {error}")
    return result


def _print_measurements(sheet: Worksheet) -> None:
    definitions = sheet.protocol.measurements
    width = max((len(each.label) for each in definitions.values()), default=0)
    for name, each in sheet.measurements.items():
        if each.value is not None:
            by_hand = " (by hand)" * each.edited
            print(f"  {definitions[name].label:{width}}  {each.text_with_uncertainty}{by_hand}")
    for row in criteria(sheet.measurements):
        print(f"  {row.system}: {row.quantity} {row.value}, limit {row.limit}. {row.note}".rstrip())
    for remark in sheet.remarks:
        print(f"  {remark}")


def _inputs(given: Sequence[Path]) -> list[Path]:
    """Each volume once. What is skipped as no volume is reported."""
    found = [contents_of(path) for path in dict.fromkeys(given)]
    volumes = {real_path(path): path for contents in found for path in contents.volumes}
    everything = Contents([*volumes.values()], sum((each.skipped for each in found), Counter()))
    if everything.skipped:
        print(f"Skipped, since they are no volumes: {everything.skipped_text}")
    return everything.volumes


def _is_batch(folder: Path) -> bool:
    """A single scan joins a batch, since a result around the others would count it twice."""
    return (folder / SUMMARY_FILE).exists() and any(folder.glob(f"*/{RESULT_FILE}"))


def _run_batch(run: BatchRun, model: Model) -> int:
    from tqdm import tqdm  # A single scan need not wait for it.

    try:
        # A job scheduler asks a run to stop with SIGTERM.
        with handling(signal.SIGTERM, signal.default_int_handler), closing(run.localize()) as rows:
            written = time.monotonic()
            for row in tqdm(rows, "volumes", len(run.rows)):
                if row["status"] == FAILED:
                    tqdm.write(f"planelocalizer: {row['reasons']}", sys.stderr)
                if time.monotonic() - written > SUMMARY_EVERY_S:
                    with suppress(OSError):  # On Windows, a spreadsheet may have it open.
                        run.write_summary()
                    written = time.monotonic()
    except KeyboardInterrupt:
        print("planelocalizer: Interrupted. Run it again to resume.", file=sys.stderr)
    with handling(signal.SIGINT, signal.SIG_IGN):
        summary = run.write_summary()
    if run.warning:
        print(f"planelocalizer: {run.warning}", file=sys.stderr)
    write_batch_sheet(run.out, summary, list(model.anatomy.planes))

    counts = Counter(row["status"] for row in run.rows.values())
    kept = sum(row["run"] == KEPT for row in run.rows.values())
    print(", ".join(f"{count} {status}" for status, count in counts.items()), end="")
    print(f" ({kept} kept from an earlier run): {run.out / SUMMARY_FILE}\n  {model.caveat}")
    return max(map(_exit_status, counts))


def _exit_status(status: str) -> int:
    return _EXIT_STATUSES.get(status, FOUND)
