"""The extraction rules of other tools, without their random fallbacks and LLM judges."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

_VLMEVALKIT_CHOICE_PUNCTUATION = re.compile(r"[.()\[\],:;!*#{}]")
# VQA's punctuation, which has no colon, asterisk or apostrophe: `**Yes**` is not parsed.
_VLMEVALKIT_YES_NO_PUNCTUATION = re.compile(r'[;/\[\]"{}()=+\\_\-><@`,?!]')


def extract_mmmu_choice(text: str, options: Sequence[str]) -> str | None:
    """The last `(A)`; else the last letter between spaces; else, in over five words, the last option text."""
    for character in ",.!?;:'":
        text = text.strip(character)
    text = f" {text} "
    letters = ascii_uppercase[: len(options)]
    stages = [{letter: text.rfind(pattern.format(letter)) for letter in letters} for pattern in ("({})", " {} ")]
    if len(text.split()) > 5:
        lower_text = text.lower()
        stages.append({letter: lower_text.rfind(option) for letter, option in _get_lower_options(options).items()})
    for positions in stages:
        if max(positions.values(), default=-1) >= 0:
            return max(positions, key=positions.__getitem__)
    return None


def extract_vlmevalkit_choice(text: str, options: Sequence[str]) -> str | None:
    """The only option letter that is a word; else the only option whose text occurs."""
    letters = set(_VLMEVALKIT_CHOICE_PUNCTUATION.sub(" ", text).split()) & set(ascii_uppercase[: len(options)])
    if len(letters) != 1:
        lower_text = text.lower()
        letters = {letter for letter, option in _get_lower_options(options).items() if option in lower_text}
    return letters.pop() if len(letters) == 1 else None


def extract_vlmevalkit_yes_no(text: str, question: str) -> str | None:
    """The only one of the words `yes` and `no` that occurs."""
    words = {"yes", "no"}.intersection(_VLMEVALKIT_YES_NO_PUNCTUATION.sub(" ", text.lower()).replace(".", "").split())
    return words.pop() if len(words) == 1 else None


def extract_pope_yes_no(text: str, question: str) -> str:
    """`no` if the first sentence has the word `No`, `no` or `not`, and otherwise `yes`."""
    words = text.partition(".")[0].replace(",", "").split(" ")
    return "yes" if {"No", "no", "not"}.isdisjoint(words) else "no"


def extract_mme_yes_no(text: str, question: str) -> str | None:
    """`yes` or `no` within the first four characters."""
    return next((word for word in ("yes", "no") if word in text[:4].lower()), None)


def _get_lower_options(options: Sequence[str]) -> dict[str, str]:
    return {letter: option.lower() for letter, option in zip(ascii_uppercase, options, strict=False) if option}
