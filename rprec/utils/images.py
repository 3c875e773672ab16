"""Image files: listing, decoding and hashing."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
lazy import imagehash
lazy from PIL import Image, ImageOps

from rprec.errors import InputError
from rprec.utils.concurrency import get_core_count
from rprec.utils.progress import track_progress

IMAGE_EXTENSION = re.compile(r"\.(jpe?g|png|webp|tiff?|bmp|gif)$", re.IGNORECASE)


def list_image_paths(directory: str | os.PathLike[str]) -> list[Path]:
    """The images in `directory` and its subdirectories, the shallowest first."""
    root = Path(directory).expanduser().resolve()
    if not root.is_dir():
        raise InputError(f"{directory} is not a directory of images.")
    paths = [
        Path(parent, name)
        for parent, _, names in os.walk(root, followlinks=True)
        for name in names
        if IMAGE_EXTENSION.search(name) and not name.startswith(".")
    ]
    if not paths:
        raise InputError(f"{directory} has no images (JPEG, PNG, WebP, TIFF, BMP or GIF).")
    return sorted(paths, key=lambda path: (len(path.parts), len(path.name), path))


def open_image(path: str | Path) -> Image.Image:
    return convert_to_rgb(decode_image(path))


def decode_image(path: str | Path) -> Image.Image:
    """The pixels as the file stores them."""
    try:
        with Image.open(path) as image:
            image.load()
            return image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: the image cannot be read ({error}). Replace or remove the file.") from error


def convert_to_rgb(image: Image.Image) -> Image.Image:
    """The image as a viewer shows it: rotated (in place) by its EXIF tag, on white, and with 8 bits a channel."""
    # Malformed metadata raises many exception types, and does not make the pixels unusable.
    with suppress(Exception):
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _reduce_bit_depth(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def compute_perceptual_hash(decoded_image: Image.Image) -> str:
    """Of the stored pixels, so that it equals `imagehash.phash(Image.open(path))`."""
    return str(imagehash.phash(decoded_image.convert("RGB")))


def hash_image_files(paths: Sequence[str]) -> list[str]:
    hashes = []
    pool = ThreadPoolExecutor(get_core_count())
    try:
        with track_progress("Hashing images", len(paths)) as advance:
            for value in pool.map(lambda path: compute_perceptual_hash(decode_image(path)), paths):
                hashes.append(value)
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return hashes


def _reduce_bit_depth(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255. The 32-bit modes declare no range, so theirs follows from the values."""
    values = np.asarray(image, np.float32)
    white = 65535 if image.mode.startswith("I;16") or values.max() > 255 else 255 if values.max() > 1 else 1
    is_transparent = values == image.info.get("transparency")
    return Image.fromarray(
        np.where(is_transparent, 255, (values * (255 / white)).clip(0, 255).round()).astype(np.uint8)
    )
