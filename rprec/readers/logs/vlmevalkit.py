"""VLMEvalKit: `<model>/<model>_<dataset>.xlsx` or `.tsv`, with verdicts and totals in files beside it."""

import re
from dataclasses import replace
from pathlib import Path

from rprec.errors import warn
from rprec.readers.formats import read_document
from rprec.readers.formats.documents import Table
from rprec.readers.logs.log import Log, get_stem
from rprec.readers.names import find_name
from rprec.readers.question_datasets import expand_categories
from rprec.readers.questions import PREDICTION, REFERENCE, Question, read_predictions, read_questions, read_texts
from rprec.readers.resolver import Role

_JUDGE = r"(?:exact_matching|openai|(?:chat)?gpt[^_]*|(?:deepseek|qwen|gemini|claude|llama)[^_]*)"
_SIDE_SUFFIX = re.compile(rf"_(?:acc|score|rating|auxmatch|results?|PREV|tmp|supp|submission|{_JUDGE})$")
_VERDICT_SUFFIX = re.compile(r"_(?:(?:exact_matching_|[^_]+_)?results?|auxmatch)\.(?:xlsx|tsv)")
_VERDICT_NAMES = ("hit", "score", "eval_score")
_BOOLEANS = {"true": "1", "false": "0"}
# For a file outside its model's directory. A model's name can have underscores, and so can a dataset's.
_DATASET_START = re.compile(
    r"_(?=MM[A-Za-z]|POPE|[A-Za-z]+(?:QA|Bench)(?![a-z])|AI2D|COCO|Math|BLINK|CCBench|VizWiz|OCR|A-OKVQA)"
)


def matches(table: Table) -> bool:
    return "index" in table.names and "prediction" in table.names


def is_side_file(path: Path) -> bool:
    return bool(_SIDE_SUFFIX.search(get_stem(path)))


def read_log(table: Table) -> Log:
    questions = read_questions(table, [Role("query", ("index",)), PREDICTION], [REFERENCE])
    _add_verdicts(questions, table)
    model, benchmark = split_file_name(table.source.path)
    questions = expand_categories(questions)
    return Log(layout="VLMEvalKit", source=table.source, model=model, benchmark=benchmark, questions=questions)


def split_file_name(path: Path) -> tuple[str, str]:
    """The model and the dataset. The model's directory can be above a dated one."""
    stem, path = get_stem(path), path.absolute()
    for directory in path.parents[:2]:
        if stem.startswith(f"{directory.name}_"):
            return directory.name, stem.removeprefix(f"{directory.name}_")
    if start := _DATASET_START.search(stem):
        return stem[: start.start()], stem[start.end() :]
    model, _, benchmark = stem.rpartition("_")
    return model or path.parent.name, benchmark


def _add_verdicts(questions: list[Question], table: Table) -> None:
    """Of several judges, the first in alphabetical order counts, and an LLM precedes exact matching."""
    path = table.source.path
    stem = get_stem(path)
    siblings = {*path.parent.iterdir(), *path.resolve().parent.iterdir()}
    paths = [
        other for other in siblings if other.name.startswith(stem) and _VERDICT_SUFFIX.fullmatch(other.name, len(stem))
    ]
    for verdict_path in sorted(paths, key=lambda other: ("exact_matching" in other.name, other.name)):
        verdicts = read_document(verdict_path, "verdicts", table.source.options)
        if isinstance(verdicts, Table) and matches(verdicts) and (name := find_name(verdicts.names, _VERDICT_NAMES)):
            if _copy_verdicts(verdicts, name, questions):
                return
            warn(f"{verdict_path} judges other predictions than {path.name} has, so its verdicts are not used.")


def _copy_verdicts(verdicts: Table, name: str, questions: list[Question]) -> bool:
    """Return False, and copy nothing, if the verdicts are left from an earlier inference."""
    ids, predictions, scores = verdicts.read_columns(["index", "prediction", name])
    questions_by_id = {question.id: question for question in questions}
    judged = [questions_by_id.get(question_id) for question_id in ids.to_ids().to_pylist()]
    pairs = zip(judged, read_predictions(predictions), strict=True)
    # Writing through pandas can turn an answer such as `None` into an empty cell or `nan`.
    if any(row is None or (text not in ("", "nan") and row.prediction != text) for row, text in pairs):
        return False
    texts = [_BOOLEANS.get(text.lower(), text) for text in read_texts(scores)]
    for question, score in zip(judged, replace(scores, values=texts).to_numbers().tolist(), strict=True):
        assert question is not None
        question.reported = score
    return True
