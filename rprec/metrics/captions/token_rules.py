"""What may be a token. The rules match a text's shape; see `shapes` for é, 字, § and the like.

The longest match wins, and of equal ones the first. Where a pattern has a group, that is the token, and
what follows it is context that counts towards the length. A repeat that can be scanned and then given up
has a bound, which keeps the time linear in the length of the text.
"""

import re
from collections.abc import Callable
from functools import cached_property

from rprec.metrics.captions import lexicon


class Rule:
    def __init__(self, needs: str, pattern: str, accepts: Callable[[re.Match[str]], bool] | None = None) -> None:
        """A rule is only compiled and tried on a text with one of the characters in `needs`, if any."""
        self.needs = frozenset(needs)
        self._pattern = pattern
        self._accepts = accepts

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(self._pattern)

    def match(self, shape: str, position: int) -> re.Match[str] | None:
        match = self._regex.match(shape, position)
        return match if match and (self._accepts is None or self._accepts(match)) else None


def _is_closing_abbreviation(match: re.Match[str]) -> bool:
    stem = match[1][:-1].lower()
    is_capitalised = match[1][0].isupper()
    return stem in lexicon.CLOSING_ABBREVIATIONS or (is_capitalised and stem in lexicon.CAPITALISED_ABBREVIATIONS)


def _make_stem_check(words: frozenset[str]) -> Callable[[re.Match[str]], bool]:
    return lambda match: match[1][:-1].lower() in words


def _make_second_group_check(words: frozenset[str]) -> Callable[[re.Match[str]], bool]:
    return lambda match: match[2].lower() in words


_DIGITS = "0123456789"
_APOSTROPHES = "'’`"
_LETTER = "[A-Za-zé]"
_ALNUM = "[A-Za-zé0-9]"
_WORD = rf"{_LETTER}{_ALNUM}*+(?:[.!?]{_LETTER}{_ALNUM}*+)*+"
_CLITIC = "['’](?i:[msd]|re|ve|ll)"
_NOT = "[nN]['’`][tT]"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z]){1,16}"
_ELIDED = f"(?:[dDoOlL]['’`]{_ALNUM})?{_ALNUM}++"
_COMPOUND = f"{_ELIDED}(?:[-_‐]{_ELIDED})*+"
_DOTTED_COMPOUND = rf"[A-Za-z0-9][A-Za-z0-9.,]{{0,64}}+(?:-(?:{_INITIALS}\.|[A-Za-z0-9]++))++"
_FIRM = "[A-Z]++(?:(?:&amp;|[+&])[A-Z]++)++"
_SLASHED_PART = "[A-Za-z0-9]{1,64}+(?:-[A-Za-z]{1,64}+){0,2}"
_TAG_NAME = "[A-Za-z][A-Za-z0-9_:.-]*+"
_TAG_ATTRIBUTE = f""" ++{_TAG_NAME}(?: *+= *+(?:"[^"<>]*+"|'[^'<>]*+'))?"""
_URL_PATH = '[^ 字\0"<>|()]+[^ 字\0"<>|().!?{},-]'
_HOST_PART = '[^ 字\0"<>|().!?{},]{1,64}+'
_MAIL_PART = '[^ 字\0"<>|().]++'
_PAUSE = "[,;:]"

RULES = (
    # Words, and where clitics part from them.
    Rule("", r"([A-Za-z]{3})[A-Za-z]{2,3}", lambda match: match[0].lower() in lexicon.FUSED_WORDS),
    Rule("'", r"('[tT])(?i:is|was)"),
    Rule("'’", f"({_WORD}){_CLITIC}"),
    Rule(_APOSTROPHES, f"([A-Za-z]{{0,64}}[A-MO-Za-mo-z]){_NOT}"),
    Rule("", _WORD),
    # Words that keep their apostrophe.
    Rule("'’", "(?i:['’](?:n['’]?|em|till?|cause|[2-9]0s)|(?:dunkin|somethin|ol|[ldj])['’])"),
    Rule("'", r"(?i:cont'd\.?|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l)"),
    Rule(_APOSTROPHES, "[oO]['’`][oO]"),
    Rule(_APOSTROPHES, f"[A-HJ-XZn]['’`]{_LETTER}{{2,}}"),
    Rule(_APOSTROPHES, f"{_LETTER}{{1,64}}[aeiouyAEIOUY]['’`][aeiouA-Z]{_LETTER}*"),
    Rule("'’", f"([yY]['’]){_LETTER}"),
    Rule("'’", "(['’][0-9]{2}) "),
    Rule("'’", f"({_CLITIC})[^A-Za-z]"),
    Rule(_APOSTROPHES, _NOT),
    Rule("'", "(')[A-Za-z][^ ]"),
    Rule("'’", _CLITIC),
    # Markup and addresses.
    Rule("<", f"<(?:[!?][A-Za-z-][^<>]*+|{_TAG_NAME}(?:{_TAG_ATTRIBUTE})*+ *+/?|/{_TAG_NAME}) *+>"),
    Rule("&", "&(?:(?i:amp|lt|gt|quot|apos|nbsp|[mn]dash|[aeiou](?:acute|grave|uml))|#[0-9]+);"),
    Rule("/", f"(?i:https?)://{_URL_PATH}"),
    Rule(".", rf"www\.(?:{_HOST_PART}\.){{1,8}}[A-Za-z]{{2,4}}(?:/{_URL_PATH})?"),
    Rule(".", rf"(?:[a-zé#%&*+~]{{1,64}}+\.){{1,8}}(?i:com|net|org|edu)(?:/{_URL_PATH})?"),
    Rule("@", rf'<?[A-Za-z0-9][^ 字\0"<>|()]{{0,64}}@{_MAIL_PART}(?:\.{_MAIL_PART})*+>?'),
    Rule("@#", f"@[A-Za-z_][A-Za-z0-9_]*|#{_LETTER}+"),
    # Numbers.
    Rule(_DIGITS, "[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2,4}"),
    Rule(_DIGITS, "[-+]?(?:[0-9]*+(?:[.:,][0-9]++)++|[0-9]++)"),
    Rule(_DIGITS, "(?:[0-9]{1,4}[- ])?[0-9]{1,4}/[0-9]{1,4}"),
    Rule(_DIGITS, r"(?:\([0-9]{2,3}\) ?|\+{0,2}(?:[0-9]{2,4}[- ])?[0-9]{2,4}[- ])[0-9]{3,4}[- ]?[0-9]{3,5}"),
    Rule("$", r"[A-Z]{0,64}+\$"),
    # Periods that stay.
    Rule(".", r"((?:(?i:ph|ed)\.[dD]|[A-Za-z]{2,7})\.)..", _is_closing_abbreviation),
    Rule(".", r"(?<![A-Za-z])([A-Za-z])\. ++([A-Z][A-Za-z]*+\.?) ", _make_second_group_check(lexicon.SENTENCE_OPENERS)),
    Rule(".", r"([A-Za-z]{2,6}\.)", _make_stem_check(lexicon.OPENING_ABBREVIATIONS)),
    Rule(".", rf"(?:{_INITIALS}|[A-Za-z])\."),
    Rule(".", r"(?<![A-Za-z])([A-Za-z]{2,4}\.) ?[0-9]", _make_stem_check(lexicon.NUMBERING_ABBREVIATIONS)),
    *(Rule(",;:", rf"({word}\.){_PAUSE}") for word in (_WORD, _COMPOUND, _DOTTED_COMPOUND, _FIRM)),
    Rule(
        ".",
        rf"((?:{_ALNUM}{{1,64}}+\.){{1,8}}([A-Za-z0-9]{{1,5}}))[ .?!,]",
        _make_second_group_check(lexicon.FILE_EXTENSIONS),
    ),
    # Compounds.
    Rule("", _COMPOUND),
    Rule("-", _DOTTED_COMPOUND),
    Rule("-", "(?i:pro-|anti-|-[lr][rsc]b-)"),
    Rule("/", rf"{_SLASHED_PART}(?:\\?/{_SLASHED_PART}){{1,2}}"),
    Rule("&+", _FIRM),
    Rule("+#", r"[cC]\+\+|[cCfF]#"),
    # Faces, punctuation and symbols.
    Rule(":;=", r"([<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]])[^A-Za-z0-9]"),
    Rule("_", r"[-^x=~<>']_[-^x=~<>']|\([-^x=~<>'][_.]?[-^x=~<>']\)"),
    Rule("", r"\.{3,5}|[?!]+|-+|\*+|_+|#+|@+|²+|₂+|<<|>>|''|."),
)
