"""Between the library, in LPS, and an MRML scene, in RAS. It needs no application and no Qt."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from ..errors import InputError
from ..geometry import Array, Plane
from ..volume import Volume

VIEWS = ("Red", "Green", "Yellow")
_SWAP_LPS_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


def volume_of(node: Any) -> Volume:
    """A copy of a volume node's voxels, placed where Slicer shows them."""
    image = node.GetImageData()
    if image is None or image.GetPointData().GetScalars() is None:
        raise InputError("The volume is empty.")
    index_to_ras, to_world = vtk.vtkMatrix4x4(), vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(index_to_ras)
    parent = node.GetParentTransformNode()
    if parent is not None:
        if not parent.IsTransformToWorldLinear():
            raise InputError("The volume is under a non-linear transform. Harden it first.")
        parent.GetMatrixTransformToWorld(to_world)
    scalars = vtk_to_numpy(image.GetPointData().GetScalars())
    voxels = scalars.reshape(image.GetDimensions()[::-1] + scalars.shape[1:]).copy()
    affine = _SWAP_LPS_RAS @ _array(to_world) @ _array(index_to_ras)
    return Volume.from_image(voxels, affine, "The volume")


def show_volume(scene: Any, node: Any, width_mm: float) -> None:
    """Put a volume in the three slice views, zoomed so that a square of `width_mm` just fits."""
    for name in VIEWS:
        composite = scene.GetSingletonNode(name, "vtkMRMLSliceCompositeNode")
        composite.SetBackgroundVolumeID(node.GetID())
        view = scene.GetSingletonNode(name, "vtkMRMLSliceNode")
        columns, rows, _ = view.GetDimensions()
        pixel_mm = width_mm / min(columns, rows)
        view.SetSliceOrigin(0, 0, 0)
        view.SetFieldOfView(columns * pixel_mm, rows * pixel_mm, view.GetFieldOfView()[2])


def show_planes(scene: Any, planes: Iterable[Plane]) -> None:
    """Turn the slice views to the first three planes."""
    for name, plane in zip(VIEWS, planes, strict=False):
        view = scene.GetSingletonNode(name, "vtkMRMLSliceNode")
        # SetSliceToRASByNTP would be shorter, but it flips views.
        view.GetSliceToRAS().DeepCopy((_SWAP_LPS_RAS @ plane.matrix).ravel().tolist())
        view.UpdateMatrices()


def _array(matrix: Any) -> Array:
    return np.reshape(matrix.GetData(), (4, 4))
