"""Hashes that never change between versions: of texts, of sets of ids, and of whole datasets."""

from hashlib import blake2s, sha256

import numpy as np
import pyarrow as pa

from rprec.utils.arrays import Array, combine_chunks, to_numpy, to_string_array
from rprec.utils.texts import count_common_prefix


def hash_texts(texts: pa.Array) -> Array:
    """64 bits for each text."""
    values = combine_chunks(texts).cast(pa.binary()).to_numpy(zero_copy_only=False)
    # Unlike `map`, a comprehension lets other threads take the GIL.
    digests = [blake2s(value).digest() for value in values]
    return np.frombuffer(b"".join(digests), "<u8")[::4].copy()


def hash_repeated_texts(texts: pa.Array) -> Array:
    """`hash_texts`, faster where few texts are distinct."""
    encoded = combine_chunks(texts).dictionary_encode()
    return np.asarray(hash_texts(encoded.dictionary)[to_numpy(encoded.indices)])


def hash_pairs(first: Array, second: Array) -> Array:
    """A hash of each pair of hashes, by the finaliser of SplitMix64."""
    mixed = first * np.uint64(0x9E3779B97F4A7C15) + second
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


def hash_id_set(ids: pa.Array) -> str:
    """A short hash of a set of ids."""
    return sha256("\n".join(sorted(ids.to_pylist())).encode()).hexdigest()[:12]


def compute_fingerprint(kind: str, tables: dict[str, pa.Table]) -> str:
    """A hash of sums of row hashes, which ignore row order.

    It leaves out annotation ids, which most layouts lack, and the text of questions, which moves no score.
    Multiple-choice and yes/no datasets are the exception, since different ones can have equal ids and answers.
    """
    parts = [to_numpy(tables[name]["hash"]) for name in ("images", "annotations") if name in tables]
    if "queries" in tables:
        rows = tables["queries"]
        queries = hash_texts(rows["query"])
        if kind == "qrels":
            judged = tables["judgments"]
            items = hash_pairs(hash_repeated_texts(judged["item"]), to_numpy(judged["grade"]).view(np.uint64))
            parts += [queries, hash_pairs(queries[to_numpy(judged["topic_key"])], items)]
        elif kind in ("labels", "candidates"):
            parts.append(hash_pairs(queries, hash_repeated_texts(rows["text"])))
        elif "answers" in rows.column_names and not rows["answers"].null_count:
            answers = combine_chunks(rows["answers"])
            starts = to_numpy(answers.offsets)[:-1]
            answer_hashes = hash_repeated_texts(answers.flatten())
            parts.append(hash_pairs(queries, np.add.reduceat(answer_hashes, starts - starts[0])))
        else:
            parts.append(queries)
        if kind in ("choice", "yes-no"):
            parts.append(hash_pairs(queries, hash_texts(to_string_array(_describe_questions(kind, rows)))))
    return sha256(repr((kind, [int(part.sum()) for part in parts])).encode()).hexdigest()[:16]


def _describe_questions(kind: str, rows: pa.Table) -> list[str]:
    """The options, or each question up to its question mark. Neither depends on a prompt template."""
    if kind == "choice":
        return list(map(repr, rows["options"].to_pylist()))
    texts = rows["text"].fill_null("").to_pylist()
    start = count_common_prefix(texts)
    return [text[start : text.find("?", start) + 1] for text in texts]
