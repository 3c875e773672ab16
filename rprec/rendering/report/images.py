"""Images as data URIs, large enough to zoom into and small enough to email."""

import base64
import io
import math
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from rprec.errors import InputError, format_count, format_option, warn
from rprec.utils.concurrency import get_core_count
from rprec.utils.images import open_image

# The longer side, in pixels. It shrinks towards the minimum where there are more than FULL_SIZE_COUNT images.
MAX_SIDE = 1024
MIN_SIDE = 384
FULL_SIZE_COUNT = 120
MAX_LOSSLESS_SIDE = 128


def encode_images(paths: Collection[str]) -> dict[str, str]:
    """The data URI of each of `paths` that can be read."""
    side = max(MIN_SIDE, round(MAX_SIDE * math.sqrt(FULL_SIZE_COUNT / max(FULL_SIZE_COUNT, len(paths)))))
    with ThreadPoolExecutor(get_core_count()) as pool:
        results = zip(paths, pool.map(partial(_encode_image, max_side=side), paths), strict=True)
        uris = {path: uri for path, uri in results if uri}
    if len(uris) < len(paths):
        warn(
            f"{format_count(len(paths) - len(uris), 'image')} could not be read, and the report leaves them out. "
            f"If they have moved, give {format_option('image_dir', 'DIR')}."
        )
    return uris


def to_data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _encode_image(path: str, max_side: int) -> str | None:
    try:
        image = open_image(path)
    except InputError:
        return None
    image.thumbnail((max_side, max_side))
    image_format = "png" if max(image.size) <= MAX_LOSSLESS_SIDE else "jpeg"
    buffer = io.BytesIO()
    image.save(buffer, image_format, quality=65, optimize=True)
    return to_data_uri(f"image/{image_format}", buffer.getvalue())
