"""MMMU's official rule for its open questions, which have references and no options."""

import re
from collections.abc import Sequence

_CUES = ("could be ", "so ", "is ", "thus ", "therefore ", "final ", "answer ", "result ")
_PUNCTUATION = frozenset(":,.!?;'")
# Thousands separators, scientific notation and plain numbers. No match starts inside a run of digits,
# which changes no result and keeps the search linear.
_NUMBER_PATTERNS = (
    re.compile(r"-?\b\d{1,3}(?:,\d{3})+\b"),
    re.compile(r"-?(?<!\d)\d++(?:\.\d++)?[eE][+-]?\d+"),
    re.compile(r"-?(?:(?<!\d)\d++\.\d++|\.\d++|(?<!\d)\d++\b)(?![eE][+-]?\d)(?![,\d])"),
)


def is_open_answer_correct(text: str, references: Sequence[str]) -> bool:
    """Whether a key phrase contains a reference, or has a number that equals one to two decimals."""
    phrases = find_key_phrases(text)
    numbers = [number for phrase in phrases for pattern in _NUMBER_PATTERNS for number in pattern.findall(phrase)]
    candidates = {form for candidate in phrases + numbers for form in _normalize_answer(candidate)}
    return any(
        expected in candidate if isinstance(expected, str) and isinstance(candidate, str) else expected == candidate
        for reference in references
        for expected in _normalize_answer(reference)
        for candidate in candidates
    )


def find_key_phrases(text: str) -> list[str]:
    """The shortest part of each line that follows a cue such as `is`, or else the whole text."""
    text = text.strip().strip(".").lower()
    lines = text.split("\n")
    phrases = []
    for line_number, line in enumerate(lines, 1):
        phrase = ""
        for cue in (*_CUES, "=") if line_number == len(lines) else _CUES:
            if cue in line:
                tail = line.rpartition(cue)[2].strip()
                phrase = min(phrase, tail, key=len) if phrase else tail
        if phrase and phrase not in _PUNCTUATION:
            phrases.append(phrase)
    return phrases or [text]


def _normalize_answer(answer: str) -> list[str | float]:
    answer = answer.strip().lower()
    try:
        return [round(float(answer.replace(",", "")), 2)]
    except ValueError:
        # A single character needs a space beside it, or it would match inside most words.
        return [f" {answer}", f"{answer} "] if len(answer) == 1 else [answer]
