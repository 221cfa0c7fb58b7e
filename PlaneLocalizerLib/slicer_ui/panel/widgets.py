"""Short ways to build plain Qt widgets."""

from collections.abc import Callable
from typing import Any

import qt


def button(text: str, action: Callable[[], object], tip: str = "", checkable: bool = False) -> Any:
    widget = qt.QPushButton(text)
    widget.toolTip = tip
    widget.checkable = checkable
    # PythonQt never calls a functools.partial that is connected directly.
    widget.connect("clicked()", lambda: action())
    return widget


def label(text: str = "") -> Any:
    """A label that wraps, and that never takes its text for markup."""
    widget = qt.QLabel(text)
    widget.wordWrap = True
    widget.textFormat = qt.Qt.PlainText
    return widget


def row(*widgets: Any) -> Any:
    holder = qt.QWidget()
    layout = qt.QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


def form(holder: Any, *rows: Any) -> Any:
    """Fill a widget with rows, each a widget or a (caption, widget) pair, and return it."""
    layout = qt.QFormLayout(holder)
    for entry in rows:
        layout.addRow(*entry if isinstance(entry, tuple) else [entry])
    return holder


def shortcut(keys: str, owner: Any, action: Callable[[], object]) -> Any:
    """It works anywhere in the window while `owner` is visible."""
    key = qt.QShortcut(qt.QKeySequence(keys), owner)
    key.connect("activated()", lambda: action())
    return key
