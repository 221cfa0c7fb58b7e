"""A simulated uterus with the mask of its cavity, as the UterUS data set has them."""

import numpy as np

from PlaneLocalizerLib.case import Case
from PlaneLocalizerLib.geometry import grid_points
from PlaneLocalizerLib.simulation.echo import Scanner, scan
from PlaneLocalizerLib.simulation.pelvic_tissues import Pelvis
from PlaneLocalizerLib.simulation.uterus import draw_uterus, draw_uterus_probe


def masked_uterus(rng, spacing_mm, kind):
    phantom = draw_uterus(rng, kind=kind)
    probe = draw_uterus_probe(rng, phantom.labels.center, phantom.radii_mm)
    volume, tissues = scan(rng, phantom, probe, Scanner(), spacing_mm), phantom.tissue_map
    index = grid_points(np.linalg.solve(tissues.affine, volume.affine), volume.voxels.shape)
    lining = [Pelvis.BASAL_LAYER, Pelvis.ENDOMETRIUM, Pelvis.CAVITY_LINE]
    return Case(volume, phantom.labels), np.isin(tissues.nearest(index), lining)
