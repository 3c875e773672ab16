"""Extractors map a model's text to an option letter, to `yes` or `no`, or to None. They never guess."""

from collections.abc import Callable, Sequence

from rprec.metrics.extractors import published
from rprec.metrics.extractors.choice import extract_choice
from rprec.metrics.extractors.yes_no import extract_yes_no

DEFAULT_EXTRACTOR = "standard"

# The arguments are the model's text and the options' texts from A on. An unknown text is empty.
CHOICE_EXTRACTORS: dict[str, Callable[[str, Sequence[str]], str | None]] = {
    DEFAULT_EXTRACTOR: extract_choice,
    "mmmu": published.extract_mmmu_choice,
    "vlmevalkit": published.extract_vlmevalkit_choice,
}

# The arguments are the model's text and the question, which is empty if unknown.
YES_NO_EXTRACTORS: dict[str, Callable[[str, str], str | None]] = {
    DEFAULT_EXTRACTOR: extract_yes_no,
    "vlmevalkit": published.extract_vlmevalkit_yes_no,
    "pope": published.extract_pope_yes_no,
    "mme": published.extract_mme_yes_no,
}

EXTRACTOR_NAMES = [*(CHOICE_EXTRACTORS | YES_NO_EXTRACTORS)]
