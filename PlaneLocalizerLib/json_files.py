"""Reads and writes JSON, and the format version that each of our own files carries."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import InputError
from .files import replacing

FORMAT_VERSION = 1


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Report whatever goes wrong in parsing a file as the file's fault."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except KeyError as error:
        raise InputError(f"{path} is not {kind}: it lacks {error}.") from error
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise InputError(f"{path} is not {kind}: {error}") from error


def read_versioned(path: Path) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(path.read_bytes())
    if fields.pop("format_version") > FORMAT_VERSION:
        raise InputError(f"{path} comes from a newer PlaneLocalizer. Upgrade to open it.")
    return fields


def write_json(path: Path, fields: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(fields, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def write_versioned(path: Path, fields: dict[str, Any]) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, **fields})
