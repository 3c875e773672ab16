"""The encoder interface, and loading an encoder by name."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from rprec.encoders.huggingface import PretrainedEncoder, move_model
from rprec.errors import InputError, warn
from rprec.utils.importing import import_object

DEFAULT_MODEL = "openai/clip-vit-base-patch32"
# Part of every cache key. It must change whenever `utils.images.convert_to_rgb` changes its result.
IMAGE_PREPROCESSING = "EXIF rotation, white background, scaled to 8 bits"


class Encoder(Protocol):
    """Each method returns an array or a tensor with one row for each input.

    Other members are optional. `name` names the run. `version` enables the cache, and must change whenever the
    weights or the preprocessing do. `to(device)` is called with the `device` option.
    """

    def encode_images(self, images: Sequence[Any]) -> Any:
        """`images` are PIL images in RGB."""

    def encode_texts(self, texts: Sequence[str]) -> Any: ...


@dataclass
class NamedEncoder:
    encoder: Encoder
    name: str
    version: str | None
    # What else determines the vectors: a pretrained model's settings, or the file that defines a custom encoder.
    fingerprint: str
    # The GPU that the encoder has run on, if any.
    cuda_device: str | None = None

    @property
    def label(self) -> str:
        """Its name in a protocol."""
        return self.name if self.version is None else f"{self.name}@{self.version}"

    @property
    def cache_key(self) -> str | None:
        """None without a version, since nothing then shows that the model is unchanged."""
        return None if self.version is None else repr((self.name, self.version, self.fingerprint, IMAGE_PREPROCESSING))


def load_encoder(model: str | os.PathLike[str] | Encoder, device: str | None) -> NamedEncoder:
    """`model` is an object, `module:object`, a directory or a Hugging Face name."""
    if not isinstance(model, str | os.PathLike):
        return _wrap_custom_encoder(model, f"{type(model).__module__}:{type(model).__qualname__}", device)
    source = os.path.expanduser(model)  # noqa: PTH111 (a Hugging Face name is not a path)
    if re.fullmatch(r"[\w.]+:[\w.]+", source) and not Path(source).exists():
        return _wrap_custom_encoder(_import_encoder(source), source, device)
    pretrained = PretrainedEncoder(source, device)
    cuda_device = pretrained.device if pretrained.device.startswith("cuda") else None
    return NamedEncoder(pretrained, pretrained.name, pretrained.version, pretrained.settings, cuda_device)


def _wrap_custom_encoder(encoder: Any, name: str, device: str | None) -> NamedEncoder:
    if not all(callable(getattr(encoder, method, None)) for method in ("encode_images", "encode_texts")):
        raise InputError(f"{name} is not an encoder: it needs encode_images(images) and encode_texts(texts).")
    if device is not None and hasattr(encoder, "to"):
        move_model(encoder, device)
    elif device is not None:
        warn(f'{name} has no method to(device), so the device "{device}" is not used.')
    version = getattr(encoder, "version", None)
    # Two projects may each have a `model:Encoder` at version 1.
    module_path = str(getattr(sys.modules.get(type(encoder).__module__), "__file__", ""))
    return NamedEncoder(
        encoder, str(getattr(encoder, "name", name)), None if version is None else str(version), module_path
    )


def _import_encoder(name: str) -> Any:
    """A class or a function is called without arguments to create the encoder."""
    target = import_object(name)
    is_factory = isinstance(target, type) or (callable(target) and not hasattr(target, "encode_texts"))
    try:
        return target() if is_factory else target
    # The user's code can raise anything.
    except Exception as error:
        raise InputError(f"The encoder {name} cannot be created: {type(error).__name__}: {error}") from error
