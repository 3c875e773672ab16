"""Questions and their options, from a log that has them only inside the prompts."""

import re
from string import ascii_uppercase

from rprec.utils.texts import count_common_prefix

# Options on lines of their own are certain, so they are tried before options that share a line.
_LABEL_PATTERNS = (
    re.compile(r"^[ \t]{0,8}\(?([A-Z])[.):] ?", re.M),
    re.compile(r"(?<!\S)\(?([A-Z])[.):](?: |$)", re.M),
)


def remove_template(prompts: list[str]) -> list[str]:
    """Drop the last lines that all the prompts share, such as "Answer with a single word.", but never the first."""
    suffix_length = count_common_prefix([prompt[::-1] for prompt in prompts])
    suffix = prompts[0][len(prompts[0]) - suffix_length :]
    template = suffix[suffix.find("\n") :] if "\n" in suffix and len(set(prompts)) > 1 else ""
    return [prompt.removesuffix(template) for prompt in prompts]


def split_prompt(prompt: str) -> tuple[str, list[str] | None]:
    """The text before the last list of options, and those options. Earlier lists belong to few-shot examples."""
    line_labels, inline_labels = (_find_last_sequence(pattern, prompt) for pattern in _LABEL_PATTERNS)
    labels = line_labels or inline_labels
    if not labels:
        return prompt, None
    last_end = prompt.find("\n", labels[-1].end())
    ends = [*(label.start() for label in labels[1:]), len(prompt) if last_end < 0 else last_end]
    texts = [prompt[label.end() : end].strip().rstrip(",;") for label, end in zip(labels, ends, strict=True)]
    return prompt[: labels[0].start()].strip().removesuffix("Options:").strip(), texts


def _find_last_sequence(pattern: re.Pattern[str], prompt: str) -> list[re.Match[str]]:
    """The last run of at least two labels A, B and so on."""
    sequences: list[list[re.Match[str]]] = [[]]
    for label in pattern.finditer(prompt):
        if label[1] == "A":
            sequences.append([label])
        elif ascii_uppercase.index(label[1]) == len(sequences[-1]):
            sequences[-1].append(label)
    return next((sequence for sequence in reversed(sequences) if len(sequence) > 1), [])
