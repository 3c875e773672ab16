"""The option that a text argues for when it has no explicit statement."""

import re

from rprec.metrics.extractors.mentions import LINE_LABEL, OptionMatcher
from rprec.metrics.extractors.statements import NEGATION, REFUSAL, Candidates, split_sentences

_CONCLUSION = re.compile(
    r"\b(?:therefore|thus|hence|conclu(?:de|sion)|this means|suggests? that|overall|th(?:is|at) leaves)\b"
    r"|(?:^|, )so\b|因此|所以"
    r"|^(?:given|based on|since|comparing)\b|\b(?:is|has) the (?:only|most|\w{3,9}est)\b",
    re.I,
)
_PREMISE = re.compile(r"^(?:given|based on|since|because|as|if|while|although)\b.{0,300},(?! and\b)(?= \S)", re.I)
_EXPLANATION = re.compile(r",? (?:because|since)\b|, (?:as|which|while|whereas)\b")
_CONCESSION = re.compile(r", (?:but|although|though) ")
_DELIBERATION = re.compile(
    r"\b(?:need to|let's|let me)\b|^to (?:determine|answer|find|identify|compare)\b|^[^:]*+(?<=\?)$", re.I
)
_NEGATIVE_CONSEQUENCE = re.compile(r", so (?:it|this|they)(?: is| are|'s) not\b")
_DIFFERENCE = re.compile(r"\b(?:a different|lacks?|unlikely|irrelevant|unrelated)\b")


def read_prose(text: str, matcher: OptionMatcher) -> Candidates:
    """The option of the last conclusion; else that of the first sentence; else the one that is never rejected."""
    if (conclusion := find_conclusion(text, matcher)) is not None:
        return conclusion
    sentences = _split_assertions(text)
    if not sentences:
        return set()
    is_heading = len(sentences) > 1 and not sentences[0].endswith((".", "!"))
    is_answer_first = text.startswith(sentences[0]) and not is_heading and not LINE_LABEL.match(text)
    if is_answer_first and len(letters := read_main_clause(sentences[0], matcher)) == 1:
        return letters
    return _eliminate_options(sentences, matcher)


def find_conclusion(text: str, matcher: OptionMatcher) -> Candidates | None:
    """The option of the last sentence that concludes with one. It is empty after a refusal, and None without either."""
    for distance, sentence in enumerate(reversed(_split_assertions(text))):
        if REFUSAL.search(sentence):
            # "Cannot be determined" can be an option, and "I am not sure, but" can introduce one.
            refusals = matcher.find_mentions(sentence).affirmed & matcher.refusal_letters
            clauses = [clause for clause in _CONCESSION.split(sentence) if not REFUSAL.search(clause)]
            return refusals or read_main_clause(", ".join(clauses), matcher)
        is_conclusion = _CONCLUSION.search(sentence) or (distance == 0 and matcher.is_predicate(sentence))
        if is_conclusion and len(letters := _read_conclusion(sentence, matcher)) == 1:
            return letters
    return None


def _split_assertions(text: str) -> list[str]:
    return [sentence for sentence in split_sentences(text) if not _DELIBERATION.search(sentence)]


def read_main_clause(sentence: str, matcher: OptionMatcher) -> Candidates:
    """The options that `sentence` affirms, preferring those outside its premise and its explanation."""
    letters = matcher.find_mentions(sentence).affirmed
    if len(letters) < 2:
        return letters
    return matcher.find_mentions(_get_main_clause(sentence)).affirmed & letters or letters


def _get_main_clause(sentence: str) -> str:
    return _EXPLANATION.split(_PREMISE.sub("", sentence), maxsplit=1)[0]


def _read_conclusion(sentence: str, matcher: OptionMatcher) -> Candidates:
    """Of two options, a conclusion that rejects one chooses the other, and a negative one chooses "no" or "false"."""
    letters = read_main_clause(sentence, matcher)
    if letters and _NEGATIVE_CONSEQUENCE.search(sentence):
        return set()
    if letters or len(matcher.options) != 2:
        return letters
    if rejected := matcher.find_mentions(sentence).rejected:
        return matcher.options.keys() - rejected
    is_negative = NEGATION.search(_get_main_clause(sentence))
    return {letter for phrase, letter in matcher.phrases.items() if is_negative and phrase in (" no ", " false ")}


def _eliminate_options(sentences: list[str], matcher: OptionMatcher) -> Candidates:
    """The only option that is discussed and never rejected. A sentence without a mention continues the last topic."""
    listed: Candidates = set()
    rejected: Candidates = set()
    topic: Candidates = set()
    # The options that a complete sentence says something about. A token limit can cut a review of the options short.
    discussed: Candidates = set()
    for sentence in sentences:
        mentions = matcher.find_mentions(sentence)
        topic = (mentions.affirmed | mentions.rejected) or topic
        listed |= mentions.affirmed
        rejected |= mentions.rejected
        if len(topic) == 1 and (NEGATION.search(sentence) or _DIFFERENCE.search(sentence)):
            rejected |= topic
        if sentence.endswith(".") and all(len(sentence) > len(matcher.options[letter]) + 20 for letter in topic):
            discussed |= topic
    is_cut_off = bool(sentences) and not sentences[-1].endswith(".") and len(topic) == 1
    for remaining in (
        listed,
        discussed - topic if is_cut_off else set(),
        matcher.options.keys() if rejected else set(),
    ):
        if len(letters := set(remaining) - rejected) == 1:
            return letters
    return set() if listed else matcher.find_paraphrase(" ".join(sentences)) - rejected
