"""A measurer whose answers are known, for tests of what is done with them."""

from dataclasses import replace

import numpy as np

from PlaneLocalizerLib.anatomy.protocol import protocol_of
from PlaneLocalizerLib.measurements.measurement import Findings, Measurement
from PlaneLocalizerLib.measurements.worksheet import Worksheet

SHADOW = "It lies in a shadow."


class UsualMeasurer:
    """Puts calipers in their usual places, a little farther apart at each call. It finds no CM."""

    def __init__(self, anatomy, reasons=()):
        self.protocol, self.reasons, self.asked = protocol_of(anatomy), reasons, []

    def adjusted_planes(self):
        return {}

    def measure(self, current, views):
        self.asked.append(list(views))
        line = current.centre_line
        if line is None and "S" in current.planes:
            plane = current.planes["S"]
            line = plane.center + np.outer(np.linspace(-35, 35, 5), plane.x_axis)
        side_mm = 90 + len(self.asked)
        sheet = Worksheet(self.protocol, current.landmarks, current.planes, side_mm)
        sheet = replace(sheet, found_line=line)
        found = {
            name: Measurement.missing(each, SHADOW)
            if name == "CM"
            else Measurement.of(each, sheet.starting_points(name), 1.5)
            for name, each in self.protocol.measurements.items()
        }
        return Findings(found, self.reasons, line)
