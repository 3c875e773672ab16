"""From raw text to a corpus, with the tokenizer run once on each distinct word."""

from concurrent.futures import Executor
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rprec.metrics.captions.corpus import Corpus, Images, compute_offsets, concatenate_ranges
from rprec.metrics.captions.tokenizer import JOINER, find_plain_tokens, needs_context, tokenize

_CAPTIONS_PER_BLOCK = 8192
# NumPy can reuse what this pool frees. Arrow's own would keep it, and fresh pages are slow.
_MEMORY = pa.system_memory_pool()


def merge_captions(references: pa.Array, candidates: pa.Array, images: Images) -> pa.Array:
    """All texts in the order that `images` describes."""
    texts = pa.concat_arrays([part.cast(pa.large_string()) for part in (candidates, references)], _MEMORY)
    source = np.empty(len(texts), np.int64)
    source[np.concatenate([images.candidates, images.references])] = np.arange(len(texts))
    # pa.array() would import pandas where it is installed, which takes longer than all the scoring.
    indices = pa.Array.from_buffers(pa.int64(), len(source), [None, pa.py_buffer(source)])
    return pc.take(texts, indices, memory_pool=_MEMORY)


def encode(texts: pa.Array, pool: Executor) -> Corpus:
    """The corpus whose caption i is `tokenize(texts[i])`."""
    words = _split_words(texts, pool)
    plain_tokens = find_plain_tokens(pa.array(words.vocabulary, pa.large_string())).to_pylist()
    chunks = _merge_context_words(words, plain_tokens, texts)
    tokens = [(token,) if token else tokenize(chunk) for chunk, token in zip_longest(chunks.vocabulary, plain_tokens)]
    return chunks.replace_tokens(Corpus.from_tokens(tokens))


def split_joined(corpus: Corpus) -> Corpus:
    """Undo the joining of tokens such as `1 1/2`, as pycocoevalcap's BLEU and CIDEr do."""
    if JOINER not in "".join(corpus.vocabulary):
        return corpus
    return corpus.replace_tokens(Corpus.from_tokens([token.split(JOINER) for token in corpus.vocabulary]))


def _split_words(texts: pa.Array, pool: Executor) -> Corpus:
    def split(start: int) -> tuple[pa.Array, NDArray[np.int32]]:
        words = pc.ascii_split_whitespace(texts.slice(start, _CAPTIONS_PER_BLOCK), memory_pool=_MEMORY)
        return pc.dictionary_encode(words.flatten(), memory_pool=_MEMORY), _as_int32(words.value_lengths())

    blocks, lengths = zip(*pool.map(split, range(0, len(texts), _CAPTIONS_PER_BLOCK)), strict=True)
    words = pa.concat_arrays(blocks, _MEMORY)
    offsets = compute_offsets(np.concatenate(lengths, dtype=np.intp))
    return Corpus(_as_int32(words.indices), offsets, words.dictionary.to_pylist())


def _merge_context_words(words: Corpus, plain_tokens: list[str | None], texts: pa.Array) -> Corpus:
    """Make one chunk of each caption that cannot be tokenized word by word."""
    is_dependent = np.array(
        [not token and needs_context(word) for word, token in zip(words.vocabulary, plain_tokens, strict=True)]
    )
    dependent = np.flatnonzero(is_dependent[words.ids])
    captions = np.flatnonzero(np.bincount(np.searchsorted(words.offsets, dependent, side="right") - 1))
    starts = words.offsets[captions]
    # The whole text replaces the first word, and the empty text the others.
    empty = len(words.vocabulary)
    ids = words.ids.copy()
    ids[concatenate_ranges(starts, words.offsets[captions + 1] - starts)] = empty
    ids[starts] = empty + 1 + np.arange(len(captions))
    whole = [texts[caption].as_py() for caption in captions.tolist()]
    return Corpus(ids, words.offsets, [*words.vocabulary, "", *whole])


def _as_int32(array: Any) -> NDArray[np.int32]:
    """`to_numpy()` without its import of pandas."""
    return np.from_dlpack(array).view(np.int32)
