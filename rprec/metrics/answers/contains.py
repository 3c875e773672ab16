"""OCRBench's metric: a reference occurs in the answer."""

from collections.abc import Sequence

# The category of OCRBench whose answers are LaTeX, in which case matters and spaces do not.
FORMULA_CATEGORY = "Handwritten Mathematical Expression Recognition"


def contains_reference(prediction: str, references: Sequence[str], category: str) -> bool:
    def normalize_text(text: str) -> str:
        text = text.strip().replace("\n", " ")
        return text.replace(" ", "") if category == FORMULA_CATEGORY else text.lower()

    answer = normalize_text(prediction)
    return any(normalize_text(reference) in answer for reference in references)
