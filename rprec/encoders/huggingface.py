"""CLIP and SigLIP models, from Hugging Face or a directory."""

import hashlib
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rprec.errors import InputError, format_count, format_option, import_extra

VERSION_DIGITS = 12
# By default transformers takes the dtype from the checkpoint, and resizes with torchvision if that is installed.
DTYPE = "float32"
RESIZE_BACKEND = "pil"


class PretrainedEncoder:
    def __init__(self, source: str, device: str | None) -> None:
        directory = Path(source)
        with ThreadPoolExecutor(1) as pool:
            # The weights are hashed while torch loads.
            digest = pool.submit(_hash_directory, directory) if directory.is_dir() else None
            self._torch = import_extra("torch", "encode")
            self._model, self._processor = _load_model(source)
        self.device = str(device or ("cuda" if self._torch.cuda.is_available() else "cpu"))
        move_model(self._model, self.device)
        self.name = directory.resolve().name if digest else source
        revision = digest.result() if digest else _get_hub_revision(source)
        self.version = revision and revision[:VERSION_DIGITS]
        # SigLIP and SigLIP 2 were trained on lower-case text with full padding, and read the last position.
        self._uses_lower_case = self._model.config.model_type.startswith("siglip")
        self._padding = "max_length" if self._uses_lower_case else "longest"
        self.settings = f"{DTYPE}, {RESIZE_BACKEND}, padding={self._padding}, lower_case={self._uses_lower_case}"

    def encode_images(self, images: Sequence[Any]) -> Any:
        inputs = self._processor(images=list(images), return_tensors="pt")
        return self._compute_features(self._model.get_image_features, inputs)

    def encode_texts(self, texts: Sequence[str]) -> Any:
        inputs = self._processor(
            text=[text.lower() if self._uses_lower_case else text for text in texts],
            padding=self._padding,
            truncation=True,
            max_length=self._model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        return self._compute_features(self._model.get_text_features, inputs)

    def _compute_features(self, method: Any, inputs: Any) -> Any:
        with self._torch.inference_mode(), self._torch.autocast(self._model.device.type, enabled=False):
            features = method(**inputs.to(self.device))
        return getattr(features, "pooler_output", features)


def move_model(model: Any, device: str) -> None:
    try:
        model.to(device)
    # Each of torch's back ends raises its own exception type when it is unavailable.
    except Exception as error:
        raise InputError(
            f'The device "{device}" cannot be used: {_format_cause(error)}\nTry {format_option("device", "cpu")}.'
        ) from error


def _load_model(source: str) -> tuple[Any, Any]:
    """The model and its processor."""
    transformers = import_extra("transformers", "encode")
    transformers.utils.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.utils.logging.disable_progress_bar()
    try:
        model, loading_info = transformers.AutoModel.from_pretrained(
            source, dtype=DTYPE, trust_remote_code=False, output_loading_info=True
        )
        is_dual_encoder = hasattr(model, "get_image_features") and hasattr(model, "get_text_features")
        if is_dual_encoder:
            processor = transformers.AutoProcessor.from_pretrained(source, trust_remote_code=False)
            processor.image_processor = transformers.AutoImageProcessor.from_pretrained(
                source, backend=RESIZE_BACKEND, trust_remote_code=False
            )
    # Downloads, configurations and weight files each raise their own exception types.
    except Exception as error:
        raise InputError(
            f'The model "{source}" cannot be loaded: {_format_cause(error)}\n'
            f"{format_option('model')} takes a Hugging Face name, a directory from save_pretrained, or module:object."
        ) from error
    if not is_dual_encoder:
        raise InputError(f'"{source}" is a {type(model).__name__}, and not a model like CLIP or SigLIP.')
    if missing := sorted(loading_info["missing_keys"]):
        raise InputError(
            f'The weights of "{source}" lack {format_count(len(missing), "tensor")}, such as {missing[0]}, '
            "which would be random."
        )
    # Without its files, transformers creates a tokenizer that maps every word to the unknown token.
    tokenizer = getattr(processor, "tokenizer", None)
    if tokenizer is None or len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f'"{source}" has no tokenizer. Save the processor there too, with save_pretrained.')
    return model.eval(), processor


def _get_hub_revision(name: str) -> str | None:
    """The commit of the files just loaded, after which their directory in Hugging Face's cache is named."""
    config = import_extra("huggingface_hub", "encode").try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None


def _hash_directory(directory: Path) -> str:
    """A hash of the content, since training writes new weights to the same directory."""
    digest = hashlib.sha256()
    for path in sorted(directory.iterdir()):
        if path.suffix in (".safetensors", ".bin", ".json", ".txt", ".model") and path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _format_cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
