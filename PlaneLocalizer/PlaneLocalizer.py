"""Registers the module with 3D Slicer."""

import sys
from pathlib import Path
from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

# An installed extension has the library beside this file. A checkout has it one folder up.
_CHECKOUT = Path(__file__).resolve().parent.parent
if (_CHECKOUT / "PlaneLocalizerLib").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.append(str(_CHECKOUT))


class PlaneLocalizer(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Plane Localizer"
        parent.categories = ["Ultrasound"]
        parent.contributors = ["The PlaneLocalizer maintainers"]
        parent.helpText = (
            "Finds standard planes in 3D ultrasound. Choose a volume and click Localize planes. "
            "Research software, not a medical device."
        )
        parent.acknowledgementText = "The method follows Yang et al., Medical Image Analysis, 2021."


class PlaneLocalizerWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        # Slicer imports this file at every start, but only an opened module needs the library.
        from PlaneLocalizerLib.slicer_ui.panel import Panel

        super().setup()
        self.panel = Panel()
        self.layout.addWidget(self.panel.widget)
        self.layout.addStretch(1)

    def cleanup(self) -> None:
        self.panel.stop()
