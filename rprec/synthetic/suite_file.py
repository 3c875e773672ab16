"""The suite as JSON: three named lists of objects, each image a PNG in base64."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rprec.errors import InputError
from rprec.synthetic.drawing import Pixels
from rprec.synthetic.items import CaptioningItem, RetrievalItem, VqaItem
from rprec.utils.files import write_atomically

_ITEM_TYPES = {"retrieval": RetrievalItem, "vqa": VqaItem, "captioning": CaptioningItem}


def write_lists(lists: Mapping[str, Sequence[Any]], path: Path) -> None:
    document = {
        name: [item._asdict() | {"image": _encode_image(item.image)} for item in items] for name, items in lists.items()
    }
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def read_lists(path: Path) -> dict[str, list[Any]]:
    try:
        document = json.loads(path.read_bytes())
        return {
            name: [item_type(**_parse_fields(row)) for row in document[name]] for name, item_type in _ITEM_TYPES.items()
        }
    except KeyError as error:
        raise InputError(f"{path} is not a saved suite: {error} is missing.") from error
    # Pillow reports some broken PNG files with SyntaxError.
    except (OSError, ValueError, TypeError, SyntaxError, RecursionError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read a suite from {path}: {error}") from error


def _parse_fields(row: Any) -> dict[str, Any]:
    fields = dict(row)
    for name, value in fields.items():
        if name != "references" and not isinstance(value, str):
            raise ValueError(f'"{name}" must be a string.')
        if name == "references" and not (isinstance(value, list) and set(map(type, value)) == {str}):
            raise ValueError('"references" must be a list of one or more strings.')
    return fields | {"image": _decode_image(fields["image"])}


def _encode_image(image: Pixels) -> str:
    png = io.BytesIO()
    Image.fromarray(image).save(png, format="PNG")
    return base64.b64encode(png.getvalue()).decode("ascii")


def _decode_image(text: str) -> Pixels:
    with Image.open(io.BytesIO(base64.b64decode(text, validate=True)), formats=["PNG"]) as image:
        return np.array(image.convert("RGB"))
