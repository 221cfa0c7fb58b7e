"""Labels a folder of volumes from one exemplar: the method of Yin et al. (ECCV 2022), in 3D."""

from .labelling import one_shot
from .settings import Settings

__all__ = ["Settings", "one_shot"]
