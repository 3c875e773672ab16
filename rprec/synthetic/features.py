"""The model's fixed image features: patches and a coarse layout."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rprec.errors import InputError
from rprec.synthetic.drawing import IMAGE_SIDE, Pixels
from rprec.utils.arrays import Array

_PATCH_SIDE = 8
_STRIDE = 2
_GRID_SIDE = 8
PATCH_SIZE = _PATCH_SIDE**2
LAYOUT_SIZE = _GRID_SIDE**2 + 6


class ImageFeatures(NamedTuple):
    patches: Array
    """The patches of all images' contrast maps that are not blank, one a row."""
    patch_counts: Array
    """How many of those rows each image has: at least one."""
    layout: Array
    """For each image, its contrast on a coarse grid and its foreground and background colours."""


def extract_features(images: Pixels) -> ImageFeatures:
    images = np.asarray(images)
    if images.dtype != np.uint8 or images.shape[1:] != (IMAGE_SIDE, IMAGE_SIDE, 3) or not len(images):
        raise InputError(
            f"The model takes a uint8 array (n, {IMAGE_SIDE}, {IMAGE_SIDE}, 3), not {images.dtype} {images.shape}."
        )
    image_count = len(images)
    colors = images.reshape(image_count, -1, 3).transpose(0, 2, 1).astype(np.float32, order="C") / 255
    # The corner pixel gives the background color, and the most different pixel the foreground color.
    background = colors[:, :, :1]
    contrast: Array = np.abs(colors - background).sum(axis=1)
    contrast /= contrast.max(axis=1, keepdims=True) + 1e-6
    foreground = np.take_along_axis(colors, contrast.argmax(axis=1)[:, None, None], axis=2)
    contrast = contrast.reshape(image_count, IMAGE_SIDE, IMAGE_SIDE)

    windows = sliding_window_view(contrast, (_PATCH_SIDE, _PATCH_SIDE), axis=(1, 2))[:, ::_STRIDE, ::_STRIDE]
    is_foreground = windows[..., _PATCH_SIDE // 2, _PATCH_SIDE // 2] > 0
    is_foreground[:, 0, 0] = True
    patches = windows[is_foreground].reshape(-1, PATCH_SIZE)

    cell = IMAGE_SIDE // _GRID_SIDE
    grid = (
        contrast.reshape(image_count, _GRID_SIDE, cell, _GRID_SIDE, cell)
        .mean(axis=2)
        .mean(axis=3)
        .reshape(image_count, -1)
    )
    layout = np.hstack([2 * grid, 4 * foreground[..., 0] - 2, 2 * background[..., 0] - 1])
    return ImageFeatures(patches - 0.5, is_foreground.sum(axis=(1, 2)), layout)
