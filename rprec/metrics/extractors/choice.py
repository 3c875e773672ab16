"""The `standard` extractor of multiple-choice answers.

It tries, in order: explicit statements, a label that opens or closes the text, and the argument of the prose.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from string import ascii_uppercase

from rprec.metrics.extractors.mentions import LINE_LABEL, OPTION_WORD, OptionMatcher, join_tokens
from rprec.metrics.extractors.prose import find_conclusion, read_main_clause, read_prose
from rprec.metrics.extractors.statements import (
    NEGATION,
    Candidates,
    Statement,
    find_statements,
    get_answer_text,
    is_hypothetical,
    resolve_statements,
    split_sentences,
)

# "A" and "I" before a word are the article and the pronoun, unless the word cannot follow those.
_LETTER = (
    r"(?:(?![AI] [a-z\d])[A-Z]|[AI](?= (?:is|because|since|as|and|or|seems|fits|matches|best)\b)"
    r"|[a-z](?=[).\]:]|\s*+$|\n))(?![A-Za-z\d]|['-][A-Za-z]|\.[a-z]\.)"
)
_LABEL = re.compile(rf"{OPTION_WORD}?[(\[【'<]? ?({_LETTER})[)\]】'>]?")
_NEXT_LABEL = re.compile(
    rf"(?:,? (?:or|and|&) |, ?| ?/ ?|(?<=\)) ?(?=\()){_LABEL.pattern}(?! (?!or\b|and\b|are\b)[a-z])"
)
_ENDORSEMENT = re.compile(
    rf"(?<![\w(]){OPTION_WORD}?\(?([A-Z])\)?(?:,? ?\([^()\n]{{1,80}}\),?|, [^,.\n]{{1,80}},)? "
    r"(?:(?:is|must be|seems(?: to be)?) (?:[a-z]{2,9}ly |therefore |indeed )?(?:correct\b|right(?! \w)|"
    r"(?:the|my) (?:(?:only|correct|right|best|final|closest|most (?:likely|appropriate|accurate)) ){0,2}"
    r"(?:answer|option|choice|one|match|fit)\b)"
    r"|(?:best (?:\w{3,12}s)|(?:fits|matches) best)\b)(?!\?| (?:only|if|when|for an?)\b)"
)
_PLAIN_ANSWER = re.compile(r"(?:The answer is |Answer: )?\(?([A-Z])(?:[.)]{1,2} ?|$)")
_SHORT_TEXT = re.compile(r"(?:(?!\b[A-Z]\b).){0,30}(?<![A-Za-z])([A-Z])[^A-Za-z\d?]{0,6}")
_RETRACTION = re.compile(r"\b(?:wait|actually,|correction|on second thought|my mistake)[ ,.:!]{1,3}", re.I)
_SUBJECT_END = re.compile(r" (?:is|are|was|has|does|can|would|could|seems|shows)")


def extract_choice(text: str, options: Sequence[str]) -> str | None:
    letters = set(ascii_uppercase[: len(options)])
    # Most answers are a label, alone or with its option's text.
    if (match := _PLAIN_ANSWER.match(text)) and match[1] in letters:
        option = options[ascii_uppercase.index(match[1])]
        if text[match.end() :] in ("", option, f"{option}."):
            return match[1]
    if text and options.count(text) == 1 and not _LABEL.fullmatch(text):
        return ascii_uppercase[options.index(text)]
    candidates = _read_text(get_answer_text(text), OptionMatcher(options))
    return candidates.pop() if len(candidates) == 1 and candidates <= letters else None


def _read_text(text: str, matcher: OptionMatcher) -> Candidates:
    previous_lines, _, last_line = text.rpartition("\n")
    last_line = last_line.strip()
    if label := _LABEL.fullmatch(last_line.removesuffix(".")):
        # A token limit can end a list of the options right after the label of its next item.
        previous_item = LINE_LABEL.match(previous_lines.rpartition("\n")[2])
        if not previous_item or ord(label[1]) != ord(previous_item[1]) + 1:
            return _read_label(last_line, matcher)
    statements = [*find_statements(text, partial(_read_value, matcher=matcher)), *_find_endorsements(text, matcher)]
    if not statements:
        return _read_line_label(text, matcher) or read_prose(text, matcher) or _read_short_text(text)
    _, *revisions = _RETRACTION.split(text[max(statement.start for statement in statements) :])
    revision = find_conclusion(revisions[-1], matcher) if revisions else None
    return revision or resolve_statements(text, statements)


def _read_short_text(text: str) -> Candidates:
    """A few words in any language that end in their only letter, as in "La réponse est B."."""
    match = _SHORT_TEXT.fullmatch(text)
    return {match[1]} if match and not NEGATION.search(text) else set()


def _find_endorsements(text: str, matcher: OptionMatcher) -> Iterator[Statement]:
    """Statements such as "B is correct"."""
    for match in _ENDORSEMENT.finditer(text):
        last_words = " ".join(text[max(0, match.start() - 20) : match.end(1)].split()[-2:])
        if not is_hypothetical(text, match.start()):
            # In "Sample B is the best choice", B can be part of an option's text.
            yield Statement(match.start(), {matcher.phrases.get(join_tokens(last_words), match[1])})


def _read_value(value: str, matcher: OptionMatcher) -> Candidates:
    """The option that `value`, the text after a cue, starts with or names in its first sentence."""
    sentence = "".join(split_sentences(value)[:1])
    letters = _read_label(value, matcher) or read_main_clause(sentence, matcher)
    is_short = sentence.count(" ") < 3 and not NEGATION.search(sentence)
    return matcher.find_number(sentence) if is_short and not letters else letters


def _read_label(text: str, matcher: OptionMatcher) -> Candidates:
    """The letter at the start of `text`, or the several letters in "A or B"."""
    match = _LABEL.match(text)
    if not match:
        return set()
    # An option's text can start with a letter too: "B cells", "E. coli", "A and C".
    for letter, option in matcher.options.items():
        if len(option) > match.end() + 1 and text.startswith(option.rstrip(".")):
            return {letter}
    letters = set()
    while match:
        letters.add(match[1].upper())
        match = _NEXT_LABEL.match(text, match.end())
    return letters


def _read_line_label(text: str, matcher: OptionMatcher) -> Candidates:
    """A label that opens the text or a line, unless it is an item in a list of the options."""
    line_labels = LINE_LABEL.findall(text)
    if len(set(line_labels)) < 2:
        opening = _LABEL.match(text)
        # In "B is wrong", the label is the subject of a sentence.
        is_answer = opening and not _SUBJECT_END.match(text, opening.end())
        return _read_label(text, matcher) if is_answer else set(line_labels)
    lines = [line.strip() for line in text.split("\n")]
    if line_labels.count(line_labels[-1]) > 1 and len(line_labels) == len(set(line_labels)) + 1:
        return {line_labels[-1]}
    is_answer_first = len(lines) > 2 and not lines[1] and not LINE_LABEL.match(lines[2])
    return _read_label(text, matcher) if is_answer_first else set()
