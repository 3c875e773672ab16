"""From questions to a dataset. The references decide its kind, and with the benchmark's name its primary metric."""

import re
from collections import Counter
from dataclasses import replace
from statistics import median
from string import ascii_uppercase

import pyarrow as pa

from rprec.core.benchmarks import MME_SUBTASKS, find_primary_metric, normalize_benchmark_name
from rprec.core.dataset import Dataset
from rprec.errors import format_examples, format_option
from rprec.readers.formats.source import Source
from rprec.readers.questions import Question
from rprec.utils.arrays import make_keys, to_string_array

ALL_SPLITS = "all"
# ChartQA's `test_human` and `test_augmented` are parts of one split, and are reported together.
_SPLIT_NAMES = {"train", "dev", "val", "valid", "validation", "test", "testmini"}
_LETTER = re.compile(r"\(?([A-Z])[.)]?")
_POPE_CATEGORIES = {"adversarial", "popular", "random"}
# VLMEvalKit adds a multiple of this to the index of each further rotation of a question.
ROTATION_OFFSET = 1_000_000
_SEVERAL_REFERENCES = 3


def infer_kind(questions: list[Question]) -> str:
    """`choice`, `yes-no` or `answers`. A multiple-choice benchmark can have a minority of open questions."""
    choice_count = sum(bool(question.options or _get_letter(question)) for question in questions)
    if 2 * choice_count > len(questions):
        return "choice"
    references = {tuple(map(_normalize_verdict, question.references)) for question in questions}
    return "yes-no" if references <= {("yes",), ("no",)} else "answers"


def group_by_split(questions: list[Question], source: Source) -> dict[str, list[Question]]:
    """The questions of each split, or of the one that the user chose. The key is empty where there is no choice."""
    splits: dict[str, list[Question]] = {}
    for question in questions:
        splits.setdefault(question.attributes.get("split", ""), []).append(question)
    requested = source.options.split
    source.options.used_roles.add("split")
    if requested == ALL_SPLITS or splits.keys() in ({""}, {requested}):
        return {"": questions}
    if requested is None:
        return splits if len(_SPLIT_NAMES & {name.lower() for name in splits}) > 1 else {"": questions}
    if requested not in splits:
        raise source.make_error(f"it has no {format_option('split', requested)}, only {format_examples(splits, 8)}.")
    return {requested: splits[requested]}


def make_dataset(questions: list[Question], source: Source, benchmark: str = "", kind: str = "") -> Dataset:
    """It normalizes the references, options and groups of `questions` in place."""
    kind = kind or infer_kind(questions)
    if unanswered := [question.id for question in questions if not question.references]:
        raise source.make_error(f"some questions have no reference: {format_examples(unanswered)}. Is it a test split?")
    if kind == "choice":
        _convert_to_letters(questions, source)
        _assign_rotation_groups(questions)
    elif kind == "yes-no":
        questions = expand_categories(questions)
        for row in questions:
            row.references = [_normalize_verdict(row.references[0])]
        if invalid := [row.id for row in questions if row.references[0] not in ("yes", "no")]:
            raise source.make_error(f"the reference is not yes or no for the questions {format_examples(invalid)}.")
    metric = find_primary_metric(benchmark, kind) or _infer_primary_metric(questions, kind, benchmark)
    return Dataset(kind, _make_tables(questions), source.origin, metric)


def expand_categories(questions: list[Question]) -> list[Question]:
    """VLMEvalKit stores a POPE question once, and counts it in each of its comma-separated categories."""
    categories = [question.attributes.get("category", "").split(",") for question in questions]
    if not all(map(_POPE_CATEGORIES.issuperset, categories)) or max(map(len, categories)) == 1:
        return questions
    return [
        replace(row, id=f"{row.id}:{name}", group=row.id, attributes=row.attributes | {"category": name})
        for row, names in zip(questions, categories, strict=True)
        for name in dict.fromkeys(names)
    ]


def _normalize_verdict(text: str) -> str:
    return text.strip().removesuffix(".").lower()


def _get_letter(question: Question) -> str | None:
    """None for an open question, even where its answer is a letter."""
    if len(question.references) != 1 or question.attributes.get("question_type") in ("open", "short-answer"):
        return None
    match = _LETTER.fullmatch(question.references[0].strip())
    return match[1] if match else None


def _convert_to_letters(questions: list[Question], source: Source) -> None:
    """A reference can be a letter, an option's text or an option's index. An open question gets no options."""
    with_options = [(row.references[0], row.options) for row in questions if row.options]
    first_index = _find_first_index(with_options, source)
    letters = []
    for row in questions:
        reference, options = row.references[0], row.options or []
        if options and first_index is not None:
            letters.append(ascii_uppercase[int(reference) - first_index])
        elif (letter := _get_letter(row)) or not options:
            letters.append(letter or "")
        elif reference in options:
            letters.append(ascii_uppercase[options.index(reference)])
        else:
            letters.append(reference.upper() if re.fullmatch("[a-z]", reference) else "")
    # Where a file has no options, any letter up to the greatest reference can be one.
    option_counts = [len(options) for _, options in with_options]
    is_complete = 2 * len(with_options) > len(questions)
    max_count = max(option_counts if is_complete else [4, *(ascii_uppercase.find(letter) + 1 for letter in letters)])
    for row, letter in zip(questions, letters, strict=True):
        count = ascii_uppercase.find(letter) + 1
        if not letter or (is_complete and not row.options):
            row.options = None
        elif count > max_count:
            raise source.make_error(f"the reference {letter} is none of the options.", f"question {row.id}")
        else:
            options = row.options or [""] * max_count
            row.references, row.options = [letter], options + [""] * (count - len(options))


def _find_first_index(pairs: list[tuple[str, list[str]]], source: Source) -> int | None:
    """0 or 1 where the references are indices of options, and otherwise None."""
    if not all(re.fullmatch("[0-9]{1,2}", text) for text, _ in pairs) or all(text in texts for text, texts in pairs):
        return None
    starts = [start for start in (0, 1) if all(0 <= int(text) - start < len(texts) for text, texts in pairs)]
    if len(starts) != 1:
        raise source.make_error("cannot tell whether its references count the options from 0 or from 1. Give letters.")
    return starts[0]


def _assign_rotation_groups(questions: list[Question]) -> None:
    """A group is the rotations of one question. No question has a group unless some are rotated."""
    groups = [question.group for question in questions]
    if not all(groups) and all(re.fullmatch("[0-9]{1,18}", question.id) for question in questions):
        groups = [str(int(question.id) % ROTATION_OFFSET) for question in questions]
        if not {question.id for question in questions}.issuperset(groups):
            groups = [None] * len(questions)
    is_circular = all(groups) and len(set(groups)) < len(groups)
    for question, group in zip(questions, groups, strict=True):
        question.group = group if is_circular else None


def _infer_primary_metric(questions: list[Question], kind: str, benchmark: str) -> str:
    if kind == "choice":
        return "circular-accuracy" if questions[0].group else "accuracy"
    if kind == "matching":
        return "group-score" if len(questions[0].references) > 1 else "accuracy"
    if kind == "answers":
        return "VQA" if median(len(row.references) for row in questions) >= _SEVERAL_REFERENCES else "EM"
    categories = Counter(question.attributes.get("category") for question in questions)
    is_mme = normalize_benchmark_name(benchmark) == "mme" or categories.keys() == MME_SUBTASKS.keys()
    if is_mme and categories.keys() <= MME_SUBTASKS.keys() and all(question.image for question in questions):
        return "MME-perception"
    return "F1" if categories.keys() <= _POPE_CATEGORIES else "accuracy"


def _make_tables(questions: list[Question]) -> dict[str, pa.Table]:
    keys, text_lists = make_keys(len(questions)), pa.list_(pa.string())
    queries = {
        "query_key": keys,
        "topic_key": keys,
        "query": to_string_array(question.id for question in questions),
        "text": to_string_array(question.text for question in questions),
        "image": to_string_array(question.image for question in questions),
        "answers": pa.array([question.references for question in questions], text_lists),
        "options": pa.array([question.options for question in questions], text_lists),
        "query_group": to_string_array(question.group for question in questions),
    }
    attributes = {
        "query_key": keys.repeat([len(question.attributes) for question in questions]),
        "name": to_string_array(name for question in questions for name in question.attributes),
        "value": to_string_array(value for question in questions for value in question.attributes.values()),
    }
    return {"queries": pa.table(queries), "query_attributes": pa.table(attributes)}
