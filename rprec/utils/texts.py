"""Small operations on texts."""

from collections.abc import Sequence


def count_common_prefix(texts: Sequence[str]) -> int:
    """The number of characters that all of `texts` start with."""
    first, last = min(texts, default=""), max(texts, default="")
    return next((index for index, pair in enumerate(zip(first, last, strict=False)) if pair[0] != pair[1]), len(first))
