"""How VQA accuracy rewrites an answer before comparing it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.metrics.answers.contractions import REPAIRS
from rprec.utils.arrays import Array, to_numpy

_MARK = re.compile(r'[;/\[\]"{}()=+\\_\-><@`,?!]')
_COMMA_IN_NUMBER = re.compile(r"\d,+\d")
_PERIOD = re.compile(r"\.(?!\d)")

_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ARTICLES = {"a", "an", "the"}
_SPELLINGS = {"none": "0"} | {word: str(number) for number, word in enumerate(_NUMBERS)} | REPAIRS


def find_unchanged(answers: pa.Array) -> Array:
    """A mask of answers that every normalization leaves as they are: lower-case words that have no other spelling."""
    words = pc.split_pattern(answers, " ")
    flat = words.flatten()
    is_plain = pc.and_(pc.ascii_is_alnum(flat), pc.equal(flat, pc.ascii_lower(flat)))
    is_plain = pc.and_not(is_plain, pc.is_in(flat, pa.array([*_SPELLINGS, *_ARTICLES], flat.type)))
    return np.bincount(to_numpy(pc.list_parent_indices(words))[~to_numpy(is_plain)], minlength=len(answers)) == 0


def trim(answer: str) -> str:
    return answer.replace("\n", " ").replace("\r", " ").replace("\t", " ").strip()


def normalize(answer: str) -> str:
    if answer.isalnum() and (word := answer.lower()) not in _ARTICLES:
        return _SPELLINGS.get(word, word)
    text = trim(answer)
    if _MARK.search(text):
        text = _remove_punctuation(text)
    if "." in text:
        text = _PERIOD.sub("", text)
    return " ".join([_SPELLINGS.get(word, word) for word in text.lower().split() if word not in _ARTICLES])


def normalize_m4c(answer: str) -> str:
    return normalize(answer.lower().replace(",", "").replace("?", "").replace("'s", " 's"))


def _remove_punctuation(text: str) -> str:
    """Each kind of mark is deleted throughout, or becomes a space throughout."""
    has_number = _COMMA_IN_NUMBER.search(text) is not None
    result = text
    for mark in set(_MARK.findall(text)):
        deleted = has_number or f" {mark}" in text or f"{mark} " in text
        result = result.replace(mark, "" if deleted else " ")
    return result
