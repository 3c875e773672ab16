"""Rendering a scene as an image."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from rprec.synthetic.scenes import Scene

type Pixels = NDArray[np.uint8]

IMAGE_SIDE = 64
_SHAPE_SIDES = {"large": 13, "small": 9}
_SPACING = 15
_SUPERSAMPLING = 8
_RGB_COLORS = {
    "red": (225, 30, 35),
    "blue": (35, 75, 240),
    "green": (25, 170, 50),
    "yellow": (240, 215, 0),
    "purple": (145, 40, 200),
    "orange": (255, 135, 10),
    "pink": (255, 135, 195),
    "cyan": (10, 215, 230),
    "brown": (130, 70, 20),
    "white": (250, 250, 250),
    "black": (15, 15, 15),
    "gray": (120, 120, 120),
}
_CENTERS = {"left": (10, 32), "right": (54, 32), "top": (32, 10), "bottom": (32, 54), "middle": (32, 32)}


def draw_scene(scene: Scene, rng: np.random.Generator) -> Pixels:
    """An image of the scene, with random jitter in position and color."""
    image = Image.new("RGB", (IMAGE_SIDE, IMAGE_SIDE), _RGB_COLORS[scene.background])
    color = tuple(np.clip(_RGB_COLORS[scene.color] + rng.integers(-12, 13, 3), 0, 255).tolist())
    mask = _create_mask(scene.shape, _SHAPE_SIDES[scene.size])
    center = _CENTERS[scene.position] + rng.integers(-2, 3, 2)
    for x, y in (center + _compute_offsets(scene) * _SPACING - mask.width / 2).tolist():
        image.paste(color, (int(x), int(y)), mask)
    return np.array(image)


def _compute_offsets(scene: Scene) -> NDArray[np.float64]:
    """Each shape's grid offset: one row or column along an edge, and two columns in the middle."""
    columns = {"left": 1, "right": 1, "middle": 2}.get(scene.position, scene.number)
    cells = np.array([(index % columns, index // columns) for index in range(scene.number)])
    offsets: NDArray[np.float64] = cells - cells.max(axis=0) / 2
    return offsets


@cache
def _create_mask(shape: str, side: int) -> Image.Image:
    mask = Image.new("L", (side * _SUPERSAMPLING, side * _SUPERSAMPLING))
    canvas, end = ImageDraw.Draw(mask), mask.width - 1
    match shape:
        case "circle":
            canvas.ellipse((0, 0, end, end), fill=255)
        case "ring":
            canvas.ellipse((0, 0, end, end), outline=255, width=end // 5)
        case "square":
            canvas.rectangle((0, 0, end, end), fill=255)
        case "triangle":
            canvas.polygon([(end / 2, 0), (end, end), (0, end)], fill=255)
        case "diamond":
            canvas.polygon([(end / 2, 0), (end, end / 2), (end / 2, end), (0, end / 2)], fill=255)
        case "star":
            angles, radii = np.arange(10) * np.pi / 5, np.tile([0.54, 0.22], 5)
            corners = np.column_stack([0.5 + radii * np.sin(angles), 0.54 - radii * np.cos(angles)])
            canvas.polygon((corners * end).ravel().tolist(), fill=255)
        case "cross":
            canvas.rectangle((end / 3, 0, 2 * end / 3, end), fill=255)
            canvas.rectangle((0, end / 3, end, 2 * end / 3), fill=255)
    return mask.reduce(_SUPERSAMPLING)
