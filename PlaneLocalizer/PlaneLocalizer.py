"""Registers the module with 3D Slicer, which imports this file at every start."""

import sys
from pathlib import Path
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# An installed extension has the library beside this file. A checkout has it one folder up.
_CHECKOUT = Path(__file__).resolve().parent.parent
if (_CHECKOUT / "PlaneLocalizerLib").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.append(str(_CHECKOUT))


class PlaneLocalizer(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        from PlaneLocalizerLib.slicer_ui.panel import startup

        super().__init__(parent)
        parent.title = "Plane Localizer"
        parent.categories = ["Ultrasound"]
        parent.dependencies = ["Markups", "SampleData"]
        parent.contributors = ["The PlaneLocalizer maintainers"]
        parent.helpText = (
            "Finds standard planes in 3D ultrasound. Choose a volume and an anatomy, and click "
            "Localize planes. Research software, not a medical device."
        )
        parent.acknowledgementText = "The method follows Yang et al., Medical Image Analysis, 2021."
        startup.register(parent)


class PlaneLocalizerWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from PlaneLocalizerLib.slicer_ui.panel.main import Panel

        super().setup()
        self.panel = Panel(slicer.mrmlScene)
        self.layout.addWidget(self.panel.widget)
        self.layout.addStretch(1)

    def cleanup(self) -> None:
        self.panel.cleanup()

    def onReload(self) -> None:
        """Slicer reloads only this file, so forget the library too."""
        for name in [name for name in sys.modules if name.split(".")[0] == "PlaneLocalizerLib"]:
            del sys.modules[name]
        super().onReload()


class PlaneLocalizerTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        from PlaneLocalizerLib.slicer_ui.panel.context import ensure_onnxruntime
        from PlaneLocalizerLib.slicer_ui.scene import self_test

        ensure_onnxruntime()
        self_test.run(slicer.mrmlScene)
        self.delayDisplay("Test passed")
