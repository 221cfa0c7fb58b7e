"""The module's panel: the only user of Qt and of the application."""

from collections.abc import Iterator
from subprocess import CalledProcessError
from typing import Any

import qt
import slicer
import slicer.packaging

from ..anatomy import load_anatomy
from ..errors import InputError
from ..localization import Localization
from ..resources import shipped_anatomies
from .scene import VIEWS, show_planes, show_volume, volume_of

STEP_MS = 50


class Panel:
    def __init__(self) -> None:
        self._run: Iterator[None] = iter(())
        # Python threads starve in Slicer's event loop, so a timer drives the agents.
        self.timer = qt.QTimer()
        self.timer.setInterval(STEP_MS)
        self.timer.connect("timeout()", self._advance)

        self.volumes = slicer.qMRMLNodeComboBox()
        self.volumes.nodeTypes = ["vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode"]
        self.volumes.addEnabled = False
        self.volumes.removeEnabled = False
        self.volumes.setMRMLScene(slicer.mrmlScene)
        self.anatomies = qt.QComboBox()
        for name in shipped_anatomies():
            self.anatomies.addItem(load_anatomy(name).title, name)
        self.button = qt.QPushButton("Localize planes")
        self.button.connect("clicked()", self._start)
        self.message = qt.QLabel("Research software, not a medical device.")
        self.message.wordWrap = True
        self.message.textFormat = qt.Qt.PlainText

        self.widget = qt.QWidget()
        form = qt.QFormLayout(self.widget)
        form.addRow("Volume:", self.volumes)
        form.addRow("Anatomy:", self.anatomies)
        form.addRow(self.button)
        form.addRow(self.message)

    def stop(self) -> None:
        self.timer.stop()
        self._run = iter(())
        self.button.enabled = True

    def _start(self) -> None:
        node = self.volumes.currentNode()
        if node is None:
            self.message.text = "Load a volume first."
            return
        try:
            slicer.packaging.pip_ensure("onnxruntime", requester="Plane Localizer")
        except (RuntimeError, CalledProcessError):
            self.message.text = (
                "Plane Localizer needs the Python package onnxruntime, which was not installed. "
                "Check the network, click again and allow the installation."
            )
            return
        self.button.enabled = False
        self.message.text = "Localizing..."
        self._run = self._localize(node, self.anatomies.currentData)
        self.timer.start()

    def _advance(self) -> None:
        try:
            next(self._run)
        except StopIteration:
            self.stop()
        except Exception as error:
            self.stop()
            self.message.text = str(error)
            if not isinstance(error, InputError):
                raise

    def _localize(self, node: Any, anatomy: str) -> Iterator[None]:
        scene, run = slicer.mrmlScene, Localization(volume_of(node), anatomy)
        if run.status != "not_found":
            slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
            show_planes(scene, run.trajectory[0].values())
            yield  # The layout sizes its views before they are zoomed.
            show_volume(scene, node, run.field_of_view_mm)
        for planes in run.steps():
            if not scene.IsNodePresent(node):
                raise InputError("Stopped: the volume was closed.")
            show_planes(scene, planes.values())
            yield
        result = run.result()
        views = [f"{view} view: {name}" for view, name in zip(VIEWS, result.planes, strict=False)]
        self.message.text = "\n".join([*result.reasons, *views, result.caveat])
