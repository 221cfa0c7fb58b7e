"""Reslices of a volume along planes, and the overview picture of a result."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .anatomy import Anatomy
from .geometry import Array, Plane, centred_grid, transform
from .result import Result
from .volume import Volume

PIXELS = 384
_STATUS_COLOURS = {"ok": "#7ddc8a", "uncertain": "#ffc857", "not_found": "#ff7b72"}


def reslice(volume: Volume, plane: Plane, width_mm: float, pixels: int = PIXELS) -> Volume:
    """A square volume, one voxel thick, in its true place. `voxels[0]` is the upright picture."""
    shape = (1, pixels, pixels)
    axes = transform(np.column_stack([-plane.normal, -plane.y_axis, plane.x_axis]), plane.center)
    grid = axes @ centred_grid(shape, width_mm / pixels)
    return Volume(volume.resample(grid, shape), grid)


def picture(pixels: Array) -> Image.Image:
    """Grey values that are 0 for black, scaled so that few saturate."""
    white = np.percentile(pixels, 99.8) or 1
    return Image.fromarray(np.clip(pixels * (255 / white), 0, 255).astype(np.uint8))


def overview(
    result: Result, anatomy: Anatomy, pictures: dict[str, Image.Image], edited: list[str]
) -> Image.Image:
    """The planes side by side, over the status and the model's caveat."""
    width = PIXELS * len(anatomy.planes)
    status = f"{anatomy.title}: {result.status.replace('_', ' ')}. {' '.join(result.reasons)}"
    notes = (
        (status, _STATUS_COLOURS[result.status]),
        (f"{result.caveat} Research software, not a medical device.", "#bbbbbb"),
    )
    lines = [(line, colour) for text, colour in notes for line in textwrap.wrap(text, width // 9)]
    top = PIXELS if pictures else 0
    sheet = Image.new("RGB", (width, top + 16 + 24 * len(lines)))
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
    for column, (name, image) in enumerate(pictures.items()):
        sheet.paste(image, (column * PIXELS, 0))
        title = f"{name}  {anatomy.planes[name].title}{' (edited)' * (name in edited)}"
        draw.text(
            (column * PIXELS + 10, 8), title, "white", font, stroke_width=2, stroke_fill="black"
        )
    for row, (line, colour) in enumerate(lines):
        draw.text((10, top + 8 + 24 * row), line, colour, font)
    return sheet
