"""A text's shape: one stand-in for each class of non-ASCII characters, which keeps the token rules short."""

import unicodedata

LETTER = "é"
IDEOGRAPH = "字"
SYMBOL = "§"
IGNORED = "\0"

_IDEOGRAPH_NAMES = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "IDEOGRAPHIC", "BOPOMOFO")
_STAND_INS = {
    **dict.fromkeys("’\x92", "’"),
    **dict.fromkeys("‘‛\x91", "`"),
    **dict.fromkeys("‐‑֊", "‐"),
    **dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹", "²"),
    **dict.fromkeys("₀₁₂₃₄₅₆₇₈₉", "₂"),
    **dict.fromkeys("«»", IGNORED),
    "\xad": LETTER,
    "\x80": SYMBOL,
}
# The PTB tokenizer keeps punctuation and symbols from these ranges only. So it drops most emoji.
_SYMBOL_RANGES = (
    (0x00A1, 0x07FF),
    (0x0964, 0x0965),
    (0x0E3F, 0x0E4F),
    (0x2016, 0x2017),
    (0x2020, 0x2023),
    (0x2030, 0x2038),
    (0x203B, 0x203B),
    (0x203E, 0x2042),
    (0x2044, 0x2044),
    (0x2070, 0x20A0),
    (0x20A4, 0x20A4),
    (0x20AC, 0x20AC),
    (0x2100, 0x215E),
    (0x2190, 0x2BFF),
    (0xFF01, 0xFFE6),
)
_FULL_WIDTH = 0xFF01


def get_shape(text: str) -> str:
    """A string as long as `text`. Printable ASCII stands for itself."""
    return text.translate(_SHAPES)


def _get_character_shape(character: str) -> str:
    if character in _STAND_INS:
        return _STAND_INS[character]
    if character.isspace():
        return " "
    if character.isascii():
        return character if character.isprintable() else IGNORED
    if character.isdecimal():
        return "0"
    kind, name, code = unicodedata.category(character)[0], unicodedata.name(character, ""), ord(character)
    if kind in "LN" and name.startswith(_IDEOGRAPH_NAMES):
        return IDEOGRAPH
    if kind in "LM":
        return IGNORED if name.startswith("VARIATION SELECTOR") else LETTER
    if kind == "C" or (kind == "P" and code >= _FULL_WIDTH):
        return IGNORED
    return SYMBOL if any(first <= code <= last for first, last in _SYMBOL_RANGES) else IGNORED


class _Shapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        shape = self[code] = _get_character_shape(chr(code))
        return shape


_SHAPES = _Shapes()
