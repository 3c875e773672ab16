"""The `standard` extractor of yes/no answers."""

import re

from rprec.metrics.extractors.statements import (
    NEGATION,
    REFUSAL,
    Candidates,
    Statement,
    find_statements,
    get_answer_text,
    resolve_statements,
    split_sentences,
)

_SYNONYMS = {
    **dict.fromkeys(["yes", "y", "yeah", "yep", "true", "correct", "是", "是的", "对", "有"], "yes"),
    **dict.fromkeys(["no", "n", "nope", "false", "incorrect", "否", "不", "不是", "没有"], "no"),
}
# A verdict stands alone or before a new clause, unlike the determiner in "no dog" and the adjective in "true color".
_VERDICT = re.compile(
    rf"[(\['\s]{{0,9}}({'|'.join(_SYNONYMS)})\b"
    r"(?:(?:,? (?:or|and) | ?/ ?)(yes|no)\b(?! [a-z])|(?<=yes)|(?! ?\w|-\w)|(?= (?:it|there|the|this|that|they|s?he|i"
    r"|because|since|as)\b))",
    re.I,
)
_CONNECTIVE = re.compile(
    r"(?:\b(?:so|therefore|thus|hence|actually|wait|think)\b[ ,:]{1,3}|(?<=\w), |: )(?=yes\b|no\b)", re.I
)
_ABSENCE = re.compile(
    r"\bthere(?:'s| is| are)(?: no|n't| not)\b|^no \w"
    r"|(?:not|n't) (?:see|find|show|contain|depict|appear|visible|present)\b",
    re.I,
)
_HEDGE = re.compile(r"\b(?:might|may|maybe|could|perhaps|possibly|whether|if|unclear)\b", re.I)
_FUNCTION_WORDS = re.compile(r"\b(?:is|are|was|were|does|do|did|there|an?y?|the|this|in|of|image|picture|photo)\b")


def extract_yes_no(text: str, question: str) -> str | None:
    if text.lower() in _SYNONYMS:
        return _SYNONYMS[text.lower()]
    text = get_answer_text(text)
    statements = list(find_statements(text, _read_verdict))
    if opening := _read_verdict(text):
        statements.insert(0, Statement(0, opening))
    if len(statements) > bool(opening):
        candidates = resolve_statements(text, statements)
    else:
        candidates = _read_prose(text, question, opening)
    return candidates.pop() if len(candidates) == 1 else None


def _read_verdict(text: str) -> Candidates:
    match = _VERDICT.match(text)
    return {_SYNONYMS[word.casefold()] for word in match.groups() if word} if match else set()


def _read_prose(text: str, question: str, opening: Candidates) -> Candidates:
    """A verdict after a connective such as "so"; else those that start a sentence; else the question restated."""
    sentences = [sentence for sentence in split_sentences(text) if not sentence.endswith("?")]
    if not sentences:
        return set()
    _, *conclusions = _CONNECTIVE.split(sentences[-1])
    if conclusions and (conclusion := _read_verdict(conclusions[-1])):
        return conclusion
    if verdicts := opening or set().union(*map(_read_verdict, sentences)):
        return verdicts | _read_verdict(sentences[-1])
    return (
        set()
        if REFUSAL.search(text) or _HEDGE.search(sentences[0])
        else _read_restatement(sentences[0], question.partition("?")[0])
    )


def _read_restatement(sentence: str, question: str) -> Candidates:
    """For "Is there a dog?", "There is a dog" is yes, "There is no dog" is no and "There is a cat" is neither."""
    content_words = _get_content_words(question)
    if NEGATION.search(question):
        return set()
    if not content_words:
        return {"no"} if _ABSENCE.search(sentence) else set()
    if not content_words <= _get_content_words(sentence):
        return set()
    return {"no" if NEGATION.search(sentence) else "yes"}


def _get_content_words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", _FUNCTION_WORDS.sub("", text.lower()))}
