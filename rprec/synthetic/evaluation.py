"""The suite as three datasets, and a model's outputs for them."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rprec.errors import InputError
from rprec.synthetic.drawing import Pixels
from rprec.synthetic.protocol import Model
from rprec.synthetic.suite import Suite

RETRIEVAL_DATASET, VQA_DATASET, CAPTIONING_DATASET = "shapes", "shapes-vqa", "shapes-captions"
_MODEL_METHODS = ("encode_images", "encode_texts", "answer", "caption")


def add_datasets(db: Any, suite: Suite, image_dir: Path | None = None) -> None:
    """`db` is a `Database`. Scene n is image n in each dataset, and the file `n.png` in `image_dir`."""
    retrieval, vqa, captioning = suite
    pairs = [{"id": row, "image_id": row, "caption": caption} for row, (_, caption) in enumerate(retrieval)]
    references = [{"image_id": row, "caption": list(texts)} for row, (_, texts) in enumerate(captioning)]
    questions = [
        {
            "question_id": row,
            "image_id": row,
            "question": item[1],
            "answer": item[2],
            "answer_type": getattr(item, "answer_type", None),
        }
        for row, item in enumerate(vqa)
    ]
    for name, records in ((RETRIEVAL_DATASET, pairs), (VQA_DATASET, questions), (CAPTIONING_DATASET, references)):
        db.add_dataset(name, records, image_dir=image_dir)


def log_outputs(run: Any, model: Model, suite: Suite) -> dict[str, Any]:
    """Log the model's outputs to a `Run`, and return their scores."""
    if missing := [name for name in _MODEL_METHODS if not callable(getattr(model, name, None))]:
        raise InputError(f"The model has no {', '.join(missing)}. It needs the four methods of rprec.Model.")
    retrieval, vqa, captioning = suite
    texts = model.encode_texts([caption for _, caption in retrieval])
    images = model.encode_images(_stack_images(retrieval))
    answers = model.answer(_stack_images(vqa), [item[1] for item in vqa])
    captions = model.caption(_stack_images(captioning))
    return {
        **run.log_embeddings(RETRIEVAL_DATASET, images, texts, metrics=["R@1", "R@5", "R@10", "MRR"]),
        **run.log_answers(VQA_DATASET, answers, metrics="EM"),
        **run.log_captions(CAPTIONING_DATASET, captions, metrics=["BLEU-4", "CIDEr"]),
    }


def save_images(suite: Suite, directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for index, (image, _) in enumerate(suite.retrieval):
            Image.fromarray(image).save(directory / f"{index}.png")
    except OSError as error:
        raise InputError(
            f"{directory} cannot be written: {error.strerror}. Use a store in a writable directory."
        ) from error


def shift_images(suite: Suite) -> Suite:
    """Pair each text with the previous scene's image, which gives a model's chance level."""
    lists: list[list[Any]] = list(suite)
    return Suite(*([item._replace(image=items[row - 1].image) for row, item in enumerate(items)] for items in lists))


def _stack_images(items: list[Any]) -> Pixels:
    return np.stack([item[0] for item in items])
