"""Running an encoder over a dataset's inputs, which gives the output of a run."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.outputs import CLIP_SCORE_PREFIX, Embeddings, Matrix, ModelOutput
from rprec.encoders.batches import EncoderError, encode_images, encode_texts
from rprec.encoders.inputs import EncoderInputs
from rprec.encoders.loading import NamedEncoder
from rprec.errors import warn
from rprec.ranking.product import Product
from rprec.readers import ReadOptions, read_output
from rprec.utils.arrays import Array, to_numpy


def encode_dataset(
    dataset: Dataset, inputs: EncoderInputs, encoder: NamedEncoder, batch_size: int, template: Embeddings
) -> tuple[Dataset, ModelOutput]:
    """The dataset, with its image files where those were encoded, and `template` with the embeddings."""
    vectors, hashes = encode_images(encoder, inputs.paths, batch_size)
    images = Matrix(f"The image embeddings of {encoder.name}", vectors, inputs.image_ids)
    matrices = {inputs.image_role: images}
    if inputs.texts:
        matrices["texts"] = replace(_encode_text_matrix(encoder, inputs.texts, batch_size), ids=inputs.text_ids)
    output = replace(template, matrices=matrices, encoder=encoder.label)
    if inputs.image_role == "generated":
        cosines = _compute_prefixed_cosines(encoder, images, inputs.prompts, batch_size)
        return dataset, replace(output, files=list(zip(inputs.paths, hashes, strict=True)), prefixed_cosines=cosines)
    dataset = replace(dataset, image_files=pa.table({"image": inputs.image_ids, "path": inputs.paths, "phash": hashes}))
    return dataset, _score_caption_pairs(dataset, output) if dataset.kind == "matching" else output


def _encode_text_matrix(encoder: NamedEncoder, texts: list[str], batch_size: int) -> Matrix:
    return Matrix(f"The text embeddings of {encoder.name}", encode_texts(encoder, texts, batch_size))


def _compute_prefixed_cosines(
    encoder: NamedEncoder, images: Matrix, prompts: list[str], batch_size: int
) -> list[float]:
    """Empty for an encoder that fails on the prefix, as one with a closed vocabulary may."""
    try:
        texts = _encode_text_matrix(encoder, [f"{CLIP_SCORE_PREFIX} {prompt}" for prompt in prompts], batch_size)
    except EncoderError as error:
        warn(
            f'{encoder.name} cannot encode prompts that start with "{CLIP_SCORE_PREFIX}" ({error.__cause__!r}), '
            "so CLIPScore is computed without the paper's prefix."
        )
        return []
    return list(_compute_cosines(images, np.arange(len(prompts)), texts).tolist())


def _score_caption_pairs(dataset: Dataset, embeddings: Embeddings) -> ModelOutput:
    """The cosines of each query's image with its true and its negative caption."""
    images, texts = embeddings.matrices.values()
    image_rows = to_numpy(pc.index_in(dataset.get_column("queries", "image"), value_set=pa.array(images.ids)))
    cosines = _compute_cosines(images, image_rows.repeat(2), texts).reshape(-1, 2)
    scores = dict(zip(dataset.get_column("queries", "query").to_pylist(), cosines.tolist(), strict=True))
    return replace(read_output(scores, dataset.kind, ReadOptions()), source=embeddings.source, task=embeddings.task)


def _compute_cosines(images: Matrix, image_rows: Array, texts: Matrix) -> Array:
    """Of each text with its row of `images`."""
    return Product.from_matrices(images, texts, "cosine").compute_exact(image_rows, np.arange(len(image_rows)))
