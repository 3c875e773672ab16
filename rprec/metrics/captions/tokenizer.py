"""Tokens as the Stanford PTB tokenizer gives them to pycocoevalcap: lower case, without punctuation."""

import re
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from rprec.metrics.captions import lexicon
from rprec.metrics.captions.shapes import IGNORED, get_shape
from rprec.metrics.captions.token_rules import RULES, Rule
from rprec.utils.arrays import to_numpy

# Stands for the space inside a token such as "1 1/2".
JOINER = "\xa0"

_DROPPED = frozenset(
    {"", "'", "''", "`", '"', ".", "...", "....", ".....", "?", "!", ",", ":", ";", "-", "--", "---", "----", "‐"}
    | {"&quot;", "&apos;", "&nbsp;", "&mdash;", "&ndash;"}
)
_SPELLINGS = {
    **{"[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-", "&lt;": "<", "&gt;": ">"},
    **{"¢": "cents", "£": "#", "€": "$", "\x80": "$", "¤": "$", "₠": "$"},
    **{"¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3"},
}
_CLITICS = frozenset({"'s", "'m", "'d", "'re", "'ve", "'ll", "n't", "n`t"})
_PARENTHESES_AND_SOFT_HYPHEN = str.maketrans({"(": "-lrb-", ")": "-rrb-", "\xad": None})

# Most words are letters alone, perhaps with one mark or `'s` after them, and then only the lexicon has a say.
_PLAIN_WORD = re.compile(r"(?:([A-Za-z]++),?|([A-Za-z]{2,}+)(?:\.|('s)))(?:\s++|\Z)")
_SPECIAL_BEFORE_PERIOD = (
    lexicon.CLOSING_ABBREVIATIONS
    | lexicon.CAPITALISED_ABBREVIATIONS
    | lexicon.OPENING_ABBREVIATIONS
    | lexicon.NUMBERING_ABBREVIATIONS
    | lexicon.FUSED_WORDS
)
# The marks of every rule that reaches across a space: the end of a fraction or of a telephone number,
# an open tag, and a period whose fate depends on the next word.
_CONTEXT = re.compile(
    r"\A(?:\d{1,4}/\d|\d{3})|<[^<>]*+\Z"
    rf"|(?<![A-Za-z])(?ai:[a-z]|{'|'.join(sorted(lexicon.NUMBERING_ABBREVIATIONS))})\.\s*+\Z"
)
_NEEDED = frozenset().union(*(rule.needs for rule in RULES))


def tokenize(text: str) -> list[str]:
    """The tokens of one caption. Chinese and Japanese characters are one token each."""
    tokens: list[str] = []
    position, shape = 0, ""
    while position < len(text):
        if plain := _PLAIN_WORD.match(text, position):
            word = (plain[1] or plain[2]).lower()
            if word not in (lexicon.FUSED_WORDS if plain[1] else _SPECIAL_BEFORE_PERIOD):
                tokens += (word, plain[3]) if plain[3] else (word,)
                position = plain.end()
                continue
        if not shape:
            # Rules look up to two characters past a token.
            shape = get_shape(text) + "  "
            rules = _select_rules(_NEEDED.intersection(shape))
        if shape[position] in (" ", IGNORED):
            position += 1
            continue
        end = _find_token_end(rules, shape, position)
        if token := _normalize_token(text[position:end], shape[position:end]):
            tokens.append(token)
        position = end
    return tokens


def find_plain_tokens(words: pa.Array) -> pa.Array:
    """The one token of each word for which no rule matters, as for most, and null for the others."""
    stems = pc.ascii_lower(pc.ascii_rtrim(words, ",."))
    lengths = to_numpy(pc.binary_length(stems))
    is_plain = (lengths > 1) & (to_numpy(pc.binary_length(words)) <= lengths + 1) & to_numpy(pc.ascii_is_alpha(stems))
    is_plain &= ~to_numpy(pc.is_in(stems, pa.array(_SPECIAL_BEFORE_PERIOD, stems.type)))
    return pc.if_else(is_plain, stems, None)


def needs_context(word: str) -> bool:
    """Whether a text with this word may have other tokens than its words have, each taken alone."""
    return not word.isalpha() and _CONTEXT.search(word) is not None


@lru_cache(maxsize=1024)
def _select_rules(characters: frozenset[str]) -> list[Rule]:
    return [rule for rule in RULES if not rule.needs or rule.needs & characters]


def _find_token_end(rules: list[Rule], shape: str, position: int) -> int:
    matches = [match for rule in rules if (match := rule.match(shape, position))]
    longest = max(matches, key=re.Match.end)
    return longest.end(1 if longest.re.groups else 0)


def _normalize_token(text: str, shape: str) -> str:
    """The token's written form, which is empty for punctuation."""
    straight = shape.lower().replace("’", "'")
    if straight in _DROPPED:
        return ""
    if straight in _CLITICS:
        return straight
    token = text.lower().replace("&amp;", "&").translate(_PARENTHESES_AND_SOFT_HYPHEN)
    return _SPELLINGS.get(token) or JOINER.join(token.split())
