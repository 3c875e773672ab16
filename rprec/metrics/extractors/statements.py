"""What the `standard` extractors share: removing reasoning and markup, and finding the final statement.

Every repetition in a pattern is bounded or possessive, so that time is linear in the text's length.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

# The answers that a piece of text gives: none, one, or several that conflict.
type Candidates = set[str]

# The characters after a cue that can hold its value.
VALUE_LENGTH = 400
# Two statements that start within this many characters conflict, unless the second revises the first.
_CONFLICT_DISTANCE = 80

_REASONING_TAG = r"(?:think(?:ing)?|thought|reasoning|analysis)"
_REASONING_START = re.compile(rf"[<◁\[]{_REASONING_TAG}[>▷\]]|<\|begin_of_thought\|>", re.I)
_REASONING_END = re.compile(rf"[<◁\[]/{_REASONING_TAG}[>▷\]]|<\|end_of_thought\|>|<\|channel\|>final", re.I)
_ANSWER_START = re.compile(r"<(?:(?:final[_ ]?)?answer|conclusion|output)>|<\|begin_of_box\|>", re.I)
_ANSWER_END = re.compile(r"</(?:(?:final[_ ]?)?answer|conclusion|output)>|<\|end_of_box\|>", re.I)
_ADJACENT_ANSWERS = re.compile(r"</answer>\s{0,3}(?:or )?<answer>|\}\$? (?:or|and) \$?\\boxed\{")
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{((?:[^{}]|\{[^{}]{0,99}+\}){0,200}+)\}")
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}")
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9 .,:;!?()'%\n-]*+")
_MARKUP = re.compile(
    r"\\(?:text|math)[a-z]{0,6}+|\\(?:left|right|displaystyle)\b|\\[()\[\],;! ]|<\|[a-z_]{1,30}\|>"
    r"|</?(?:[a-z]{2,12}>|s>)|[*`${}\"“”#\r✅✔✓👉\ufe0f]|(?<![^\W_])_++|(?<!_)_++(?![^\W_])"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!^[A-Z]\.)(?<!  [A-Z]\.)(?<!\b[A-Z][a-z]\.) ++(?![a-z])|[\n。]", re.M)

_SUPERLATIVE = r"(?:correct|right|best|final|closest|most [a-z]{3,12}|only (?:correct|valid|true))"
_CUE = re.compile(
    rf"\b(?:(?:(?:final_?)?answer|ans|my (?:choice|pick)|choice(?=[':])|option(?= that\b)"
    rf"|{_SUPERLATIVE} (?:option|choice|one|match|statement|response|letter|selection|result))"
    r"(?: (?:option|choice|letter))?(?: (?:to|for|among|from|here|that|based)\b[^.:\n]{0,80}?)?"
    r"(?:,? (?:[a-z]{2,9}ly|then|therefore),?)?"
    r"(?: (?:is|was|(?:would|should|must|will|has to|seems to|appears to) be)\b|'?[ ]{0,3}[:=\n]| -|(?= \w\.?$))"
    r"|(?:I|we)(?:'ll|'d| will| would)? (?:choose|select|pick|go with|answer|say)\b|going with\b"
    r"|(?:corresponds? to|corresponding to|match(?:es|ing)?|which is|that is|that's)(?= (?:option|choice)\b))"
    r"|(?:答案|正确选项|故选|应选|正解|答え)(?:应该|应)?[是为は]?",
    re.I,
)
_VALUE_PREFIX = re.compile(
    r"(?:[\s:,=>-]|(?:[a-z]{2,9}ly|therefore|thus|indeed|still|most|answer)\b(?=[ ,:])){0,40}+", re.I
)
_HYPOTHESIS = re.compile(
    r"\b(?:(?:if|whether|unless|suppose|assuming|maybe|perhaps)\b[^.,:\n]{0,30}|(?:wrong|incorrect|tempting) )$", re.I
)
_REVISION = re.compile(
    r"\b(?:wait|but|however|actually|no|so|thus|therefore|hence|instead|final(?:ly)?|mistake|correction|hmm"
    r"|let me|again|second thought|re(?:check|consider|calculat|examin|vis)[a-z]{0,5})\b|但|所以|因此|最终",
    re.I,
)

REFUSAL = re.compile(
    r"\b(?:(?:I|we)(?:'m| am| are)? (?:can ?not|can't|unable|not able|not sure|do not know|don't know)"
    r"(?! (?:see|find)\b)|(?:not possible|impossible|difficult|hard) to (?:determine|tell|say|answer|know)"
    r"|(?:can ?not|can't|unable to) (?:be )?(?:determine|answer|tell)|no (?:idea|way to)\b|not sure\b"
    r"|(?:not enough|insufficient) information|none of the (?:above|(?:\w{1,12} )?(?:options|choices|answers)))"
    r"|无法(?:确定|判断|回答)",
    re.I,
)
NEGATION = re.compile(r"\b(?:not|no|cannot|never|neither|nor|none|incorrect|wrong)\b|n't\b", re.I)


class Statement(NamedTuple):
    start: int
    candidates: Candidates


def get_answer_text(text: str) -> str:
    """The content of the last answer tag, or else the text outside the reasoning, without Markdown and LaTeX."""
    *reasoning, text = _REASONING_END.split(_ADJACENT_ANSWERS.sub(" or ", text))
    if reasoning and not text.strip():
        # The answer can precede the reasoning. A chat template can also have opened the block.
        opening = _REASONING_START.search(reasoning[0])
        text = reasoning[0][: opening.start()] if opening else ""
    tagged_parts = _ANSWER_START.split(text)[1:]
    # A reasoning block that is still open was cut off before its answer.
    text = _ANSWER_END.split(tagged_parts[-1])[0] if tagged_parts else _REASONING_START.split(text)[0]
    return remove_markup(_BOX.sub(r" final answer: \1\n", text))


def remove_markup(text: str) -> str:
    if _PLAIN_TEXT.fullmatch(text):
        return text.strip()
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("−", "-").replace("❌", " incorrect ")
    return _MARKUP.sub("", _FRACTION.sub(r"\1/\2", text)).strip()


def split_sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def find_statements(text: str, read_value: Callable[[str], Candidates]) -> Iterator[Statement]:
    """Statements such as "the answer is X", with what `read_value` finds at the start of X."""
    cues = list(_CUE.finditer(text))
    for cue, end in zip(cues, [*(cue.start() for cue in cues[1:]), len(text)], strict=False):
        value = _VALUE_PREFIX.sub("", text[cue.end() : min(end, cue.end() + VALUE_LENGTH)], count=1)
        if not is_hypothetical(text, cue.start()) and (candidates := read_value(value)):
            yield Statement(cue.start(), candidates)


def is_hypothetical(text: str, position: int) -> bool:
    return bool(_HYPOTHESIS.search(text, max(0, position - 40), position))


def resolve_statements(text: str, statements: Iterable[Statement]) -> Candidates:
    """The last statement's candidates, and the previous one's too unless the text between them revises it."""
    last_two = sorted(statements, key=lambda statement: statement.start)[-2:]
    if len(last_two) == 2:
        previous, last = last_two
        if last.start - previous.start > _CONFLICT_DISTANCE or _REVISION.search(
            text, previous.start + 1, last.start + 6
        ):
            return last.candidates
    return {candidate for statement in last_two for candidate in statement.candidates}
