"""Tables that people open, and save again, in a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from .files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_rows(path: Path) -> list[dict[str, str]]:
    """The rows that are not empty, by their columns' names in lower case."""
    try:
        text = path.read_text(encoding="utf-8-sig").lstrip()
    except UnicodeDecodeError as error:
        raise ValueError("it is not in UTF-8. Save it as 'CSV UTF-8'.") from error
    # Where the decimal mark is a comma, spreadsheets separate cells by semicolons.
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    cells = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    names, *rows = [[_plain(cell.strip()) for cell in row] for row in cells] or [[]]
    if any(any(row[len(names) :]) for row in rows):
        raise ValueError("a row has more cells than the first one has names.")
    names = [name.lower() for name in names]
    return [dict(zip(names, row + [""] * len(names), strict=False)) for row in rows if any(row)]


def write_rows(path: Path, rows: Sequence[Mapping[str, object]], names: Sequence[str] = ()) -> None:
    """Text stays text: a spreadsheet takes none of it for a formula."""
    names = [*dict.fromkeys([*names, *(name for row in rows for name in row)])]
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([names, *([_safe(r.get(n, "")) for n in names] for r in rows)])


def _safe(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _plain(cell: str) -> str:
    return cell[1:] if cell == _safe(cell[1:]) else cell
