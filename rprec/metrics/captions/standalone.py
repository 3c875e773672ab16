"""BLEU-4 of captions in memory, with no store."""

from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import chain
from typing import Any

import numpy as np

from rprec.errors import InputError, format_count
from rprec.metrics.captions.accumulation import accumulate_ngrams
from rprec.metrics.captions.bleu import MAX_ORDER, compute_bleu, compute_smooth_bleu
from rprec.metrics.captions.bleu_statistics import BleuAccumulator
from rprec.metrics.captions.corpus import Corpus, Images
from rprec.metrics.captions.shapes import IDEOGRAPH, get_shape
from rprec.metrics.captions.tokenizer import JOINER, tokenize


def bleu4(generated: Any, references: Any, smoothing: bool = True) -> float:
    """`BLEU-4-smooth`, or corpus `BLEU-4` with `smoothing=False`.

    `generated` is a list of captions, and `references` holds a list of references for each. A caption or a
    reference is a string, which is tokenized, or a list, array or tensor of str or int tokens, used as given.

    One caption with its own list of references is accepted too. A flat list of strings is read as one
    caption's tokens when `references` holds flat lists and no string in either has several words, unless
    each string has exactly one reference of its own. Nested token lists are never ambiguous.
    """
    generated, references = _unpack(generated), _as_list(_unpack(references), "references")
    if _is_one_caption(generated, references):
        generated, references = [generated], [references]
    generated = _as_list(generated, "generated")
    if not generated:
        raise InputError("generated is empty: there are no captions to score.")
    if len(generated) != len(references):
        raise InputError(
            f"generated has {format_count(len(generated), 'caption')}, and references has "
            f"{format_count(len(references), 'entry', 'entries')}. Give one list of references for each caption."
        )

    captions, reference_counts = [], []
    for index, (caption, entry) in enumerate(zip(generated, references, strict=True)):
        caption_references = _as_list(entry, f"references[{index}]")
        if not caption_references:
            raise InputError(f"Caption {index} has no references.")
        captions.append(_to_tokens(caption, f"generated[{index}]"))
        captions += [_to_tokens(reference, f"A reference of caption {index}") for reference in caption_references]
        reference_counts.append(len(caption_references))

    corpus, images = Corpus.from_tokens(captions), Images(np.array(reference_counts))
    accumulator = BleuAccumulator(corpus, images)
    accumulate_ngrams(corpus, images, [accumulator])
    statistics = accumulator.compute_statistics()
    if smoothing:
        return float(compute_smooth_bleu(statistics).mean())
    return float(compute_bleu(statistics.sum(axis=0), MAX_ORDER))


def _is_one_caption(generated: Any, references: list[Any]) -> bool:
    if isinstance(generated, str):
        return True
    if generated == []:
        return bool(references)
    if not isinstance(generated, list) or not all(map(_is_token, generated)):
        return False
    if any(isinstance(token, int) for token in generated):
        return True
    if not all(isinstance(entry, list) for entry in references):
        return False
    if len(generated) == len(references) and all(len(entry) == 1 for entry in references):
        return False
    return all(map(_is_one_word, chain(generated, *references)))


def _is_one_word(value: Any) -> bool:
    return isinstance(value, str) and len(value.split()) <= 1 and get_shape(value).count(IDEOGRAPH) <= 1


def _unpack(value: Any) -> Any:
    """Arrays, tensors, tuples and generators as plain lists, at every depth."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | int | bytes | Mapping | Set) or not isinstance(value, Iterable):
        return value
    return [_unpack(item) for item in value]


def _as_list(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list, not {type(value).__name__}.")
    return value


def _is_token(value: Any) -> bool:
    return isinstance(value, str | int)


def _to_tokens(caption: Any, name: str) -> list[Hashable]:
    if isinstance(caption, str):
        return [word for token in tokenize(caption) for word in token.split(JOINER)]
    if not isinstance(caption, list) or not all(map(_is_token, caption)):
        raise InputError(f"{name} must be a string or a flat list of str or int tokens.")
    return caption
