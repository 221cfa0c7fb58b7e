"""Views, replays, corrects and exports a result."""

from functools import partial
from pathlib import Path

import qt
import slicer

from ..scene.export import Export
from ..scene.workspace import Workspace
from .context import Context
from .jobs import Job, in_background
from .widgets import button, form, row

NUDGES = {
    "Shift": ("shift_mm", 0.5, "0.5 mm along the plane's normal"),
    "Tilt": ("about_x_deg", 1.0, "1° about the picture's horizontal axis"),
    "Swing": ("about_y_deg", 1.0, "1° about the picture's vertical axis"),
}


class PlanesSection:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.name = ""
        """The chosen plane."""
        self._choices = row()
        self.choices: dict[str, qt.QPushButton] = {}
        self.replay = qt.QSlider(qt.Qt.Horizontal)
        self.replay.connect("valueChanged(int)", self._replay)
        self.slab = qt.QDoubleSpinBox()
        self.slab.setRange(0, 10)
        self.slab.singleStep, self.slab.decimals, self.slab.suffix = 0.5, 1, " mm"
        self.slab.connect("valueChanged(double)", self._set_slab)
        self.nudges = {
            f"{title} {sign}": button(
                f"{title} {sign}", partial(self._nudge, key, amount * factor), tip
            )
            for title, (key, amount, tip) in NUDGES.items()
            for sign, factor in (("-", -1), ("+", 1))
        }
        self.handles = button(
            "Handles", self._show, "Drag the plane in the other views", checkable=True
        )
        self.reset = button("Reset", self._reset, "Go back to the predicted plane")
        self.export = button("Export...", self._export)
        nudges = list(self.nudges.values())
        self.widget = form(
            qt.QGroupBox("Planes"),
            ("Show:", self._choices),
            ("Replay:", self.replay),
            ("Slab:", self.slab),
            ("Correct:", row(*nudges[1::2], self.handles)),
            ("", row(*nudges[::2], self.reset)),
            self.export,
        )
        context.listeners.append(self._refresh)

    @property
    def _workspace(self) -> Workspace:
        assert self.context.workspace is not None
        return self.context.workspace

    def choose(self, name: str) -> None:
        self.name = name
        self._show()

    def _refresh(self) -> None:
        workspace = self.context.workspace
        has_result = bool(workspace and workspace.result)
        self.widget.enabled = has_result and not self.context.jobs.busy
        names = list(self._workspace.result.planes) if has_result else []
        for name in names:
            if name not in self.choices:
                self.choices[name] = button(name, partial(self.choose, name), checkable=True)
                self._choices.layout().addWidget(self.choices[name])
        shown = [name for name in self.context.presenter.names if name in names]
        if self.name not in (shown or names):
            self.name = names[0] if names else ""
        edited = self._workspace.edited() if has_result else []
        for name, choice in self.choices.items():
            choice.visible, choice.checked = name in names, name == self.name
            if name in names:
                doubt = "edited" if name in edited else self._workspace.result.uncertainties[name]
                choice.text = f"{name}\n{doubt}"
        self.reset.enabled = self.name in edited
        if has_result:
            self.handles.checked = bool(
                self._workspace.plane_node(self.name).GetDisplayVisibility()
            )
            for widget in (self.replay, self.slab):
                widget.blockSignals(True)
            self.replay.maximum = len(self._workspace.result.trajectory)
            self.replay.value = self.replay.maximum
            self.slab.value = self.context.presenter.views.slab_mm
            for widget in (self.replay, self.slab):
                widget.blockSignals(False)

    def _show(self) -> None:
        wants_handles, presenter = self.handles.checked, self.context.presenter
        presenter.show(self._workspace, self.name)
        presenter.show_handles(self._workspace, self.name if wants_handles else None)
        self.context.refresh()

    def _replay(self, step: int) -> None:
        """The slider runs through the trajectory, and ends at the current planes."""
        result, presenter = self._workspace.result, self.context.presenter
        if step < len(result.trajectory):
            presenter.frame(self._workspace.volume_node, result.field_of_view_mm)
            presenter.show_planes(result.trajectory[step])
        else:
            self._show()

    def _set_slab(self, thickness_mm: float) -> None:
        self.context.presenter.views.take_over()
        self.context.presenter.views.set_slab(thickness_mm)

    def _nudge(self, kind: str, amount: float) -> None:
        self._ensure_shown()
        self._workspace.nudge(self.name, **{kind: amount})

    def _reset(self) -> None:
        self._ensure_shown()
        self._workspace.reset(self.name)

    def _ensure_shown(self) -> None:
        """Leave a replay, but keep the user's zoom otherwise."""
        workspace = self._workspace
        if not self.context.presenter.views.shows(
            workspace.volume_node, workspace.planes()[self.name]
        ):
            self._show()

    def _export(self) -> None:
        workspace = self._workspace
        with self.context.reporting():
            start = str(workspace.folder or "")
            if chosen := qt.QFileDialog.getExistingDirectory(
                self.widget, "Export the result to", start
            ):
                export = Export(workspace, Path(chosen))
                replaced = ", ".join(export.corrections_replaced())
                question = f"{export.folder} holds another correction of {replaced}. Replace it?"
                if not replaced or slicer.util.confirmOkCancelDisplay(question):
                    self.context.jobs.start(self._write(workspace, export))

    def _write(self, workspace: Workspace, export: Export) -> Job:
        self.context.say("Exporting...")
        yield from in_background(export.write)
        workspace.set_folder(export.folder)
        self.context.say(f"Exported to {export.folder}")
