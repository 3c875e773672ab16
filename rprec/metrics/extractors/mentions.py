"""Where a text names a question's options: by label, by an option's text, or by a paraphrase of it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

from rprec.metrics.extractors.statements import REFUSAL, Candidates, remove_markup

OPTION_WORD = r"(?:(?i:(?:the )?(?:option|choice|letter))s?:? |选项 ?)"
LINE_LABEL = re.compile(rf"^[ \t•-]{{0,9}}{OPTION_WORD}?\(?([A-Z])(?:[.):]| - )", re.M)
# A bare capital is a label only in some contexts: not in "Sample B" or "vitamin C".
_LABEL_CONTEXT = "|".join(
    f"(?<={prefix} )"
    for prefix in ("[:,]", "'s", "ly", " is", " be", "[Ss]o", " not", " but", " or", " by", "think", "leaves")
)
_INLINE_LABEL = re.compile(
    rf"{OPTION_WORD}\(?([A-Z])\b(?:,? (?:and |or )?([A-Z])\b)?(?:,? (?:and |or )([A-Z])\b)?|(?<!\w)\(([A-Z])\)"
    rf"|^[ \t•-]{{0,9}}([A-Z])(?=[.):]| (?:-|is|does|can|would|seems|fits))"
    rf"|(?:{_LABEL_CONTEXT})([A-Z])(?=[.),](?!\w)| (?:or|but) |$)"
)
_CAPITAL = re.compile(r"[A-Z](?![a-z])")
_DETERMINER_NO = re.compile(r"\b[Nn]o(?= [a-z])")
_TOKEN = re.compile(r"§[a-z]|(?:(?<![\w)])-)?\d++(?:[.,]\d++)*+|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]++|[+/<>=^√]")
_ARTICLE = re.compile(r"(?:\b(?:a|[Aa]n|[Tt]he)|^A) (?=[^\W_]{2})")
_PLURAL = re.compile(r"(?<=[a-z]{2}[^\Wsiu])s\b")
_GLOSS = re.compile(r"(?<=[a-z]{4}) \([a-z ]{4,40}\)$")

# In tokens, a label is `§b` and an option's text is `B`.
_MENTION = r"(?:§[a-z]|[A-Z])"
_PREDICATE = re.compile(rf" (?:is|are|be|it s)(?: \w{{2,9}}ly)?(?: {_MENTION}){{1,2}} $")
_REJECTION_BEFORE = re.compile(
    r" (?:not|cannot|\w{2,6}n t|nor|neither|than|unlike|instead of|compared (?:to|with)|rule out|eliminate)"
    rf"(?: (?:be|in|that|those|of|\d++|{_MENTION}(?: or| and)?)){{0,4}} $"
)
_REJECTION_AFTER = re.compile(
    rf"(?: (?:or |and )?{_MENTION}){{0,4}} "
    r"(?:(?:is|are|doe|do|can|would) (?:also )?(?:not|incorrect|wrong)|cannot|\w{2,6}n t) "
)

_MIN_PARAPHRASE_TERMS = 4
_MIN_PARAPHRASE_SHARE = 0.25
_MIN_PARAPHRASE_MARGIN = 0.1


class Mentions(NamedTuple):
    affirmed: Candidates
    rejected: Candidates


def join_tokens(text: str) -> str:
    """Lower-case singular words, numbers and operators, each between spaces, so that `in` matches whole tokens."""
    if _CAPITAL.search(text):
        text = _INLINE_LABEL.sub(lambda match: "".join(f" §{letter} " for letter in match.groups() if letter), text)
    text = _ARTICLE.sub("", _DETERMINER_NO.sub("not", text))
    return _PLURAL.sub("", f" {' '.join(_TOKEN.findall(text.lower())).replace(',', '')} ")


class OptionMatcher:
    def __init__(self, options: Sequence[str]) -> None:
        self.options = dict(zip(ascii_uppercase, options, strict=False))

    @cached_property
    def phrases(self) -> dict[str, str]:
        """The letter of each option's tokens, longest first, so that "dark red" is matched before "red"."""
        pairs = {
            (join_tokens(remove_markup(form)), letter)
            for letter, text in self.options.items()
            for form in {text, _GLOSS.sub("", text)}
        }
        counts = Counter(phrase for phrase, _ in pairs)
        distinct = [pair for pair in pairs if counts[pair[0]] == 1 and pair[0].strip() not in ("", "a", "i")]
        return dict(sorted(distinct, key=lambda pair: (-len(pair[0]), pair)))

    @cached_property
    def refusal_letters(self) -> Candidates:
        return {letter for letter, text in self.options.items() if REFUSAL.search(text)}

    def find_mentions(self, sentence: str) -> Mentions:
        """The options that `sentence` names. Affirmed labels take precedence over affirmed option texts."""
        tokens = self._replace_phrases(sentence)
        labels: Candidates = set()
        texts: Candidates = set()
        rejected: Candidates = set()
        for match in re.finditer(_MENTION, tokens):
            letter = match[0][-1].upper()
            if letter not in self.options:
                continue
            is_rejected = _REJECTION_BEFORE.search(tokens, max(0, match.start() - 50), match.start())
            if is_rejected or _REJECTION_AFTER.match(tokens, match.end()):
                rejected.add(letter)
            else:
                (labels if match[0][0] == "§" else texts).add(letter)
        return Mentions((labels or texts) - rejected, rejected)

    def is_predicate(self, sentence: str) -> bool:
        """Whether `sentence` ends as "the process is respiration" does."""
        return bool(_PREDICATE.search(self._replace_phrases(sentence)))

    def find_number(self, text: str) -> Candidates:
        """For "15", the option "15 cm"."""
        numbers = _find_numbers(text)
        return {
            letter for letter, option in self.options.items() if len(numbers) == 1 and _find_numbers(option) == numbers
        }

    def find_paraphrase(self, text: str) -> Candidates:
        """The long option that has clearly the largest share of its distinctive words and word pairs in `text`."""
        text_terms = _get_terms(join_tokens(text))
        terms = {letter: _get_terms(join_tokens(option)) for letter, option in self.options.items()}
        if len(terms) < 2 or min(map(len, terms.values())) < _MIN_PARAPHRASE_TERMS:
            return set()
        common_terms = set.intersection(*terms.values())
        shares = {}
        for letter, option_terms in terms.items():
            distinct_terms = option_terms - common_terms
            shares[letter] = len(distinct_terms & text_terms) / max(1, len(distinct_terms))
        best, second = sorted(shares, key=shares.__getitem__, reverse=True)[:2]
        is_clear = shares[best] >= max(_MIN_PARAPHRASE_SHARE, shares[second] + _MIN_PARAPHRASE_MARGIN)
        return {best} if is_clear else set()

    def _replace_phrases(self, sentence: str) -> str:
        tokens = join_tokens(sentence)
        for phrase, letter in self.phrases.items():
            tokens = tokens.replace(phrase, f" {letter} ")
        return tokens


def _find_numbers(text: str) -> list[float]:
    return [float(token) for token in join_tokens(text).split() if re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", token)]


def _get_terms(tokens: str) -> set[str | tuple[str, str]]:
    """Word pairs, and the words that are long enough not to be prepositions or auxiliaries."""
    words = tokens.split()
    return {*(word for word in words if len(word) > 3 or word.isdigit()), *pairwise(words)}
