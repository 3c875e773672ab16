"""lmms-eval 0.2.4 to 0.7: `<date>_samples_<task>.jsonl` beside `<date>_results.json`."""

import math
import re
from collections import Counter
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from rprec.errors import InputError, format_count, warn
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import KeyedValues, MemoryTable, Table
from rprec.readers.formats.source import Source
from rprec.readers.logs.log import Log, get_stem
from rprec.readers.logs.prompts import remove_template, split_prompt
from rprec.readers.names import normalize_name
from rprec.readers.question_datasets import ROTATION_OFFSET, infer_kind
from rprec.readers.questions import ID, Question, read_predictions, read_questions, read_references
lazy from rprec.readers.formats.json_files import read_json

type Sample = dict[str, Any]

NEWEST_VERSION = (0, 7)
SAMPLES_NAME = re.compile(r"(?:(.*?)_)?samples_(.+)")
# Every other key of a sample is a metric.
_SAMPLE_KEYS = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "input", "input_media", "token_counts"),
    *("doc_hash", "prompt_hash", "target_hash", "filter", "submission"),
}
# A task whose documents lack the field that `doc_to_target` names logs that name.
_PLACEHOLDER_TARGETS = {"answer", "answers", "None", "", "[]", "['']"}
_OVERALL_METRIC = re.compile("overall|average|acc|exact_match|anls")
_IMAGE_FILE = re.compile(r".+\.(jpe?g|png|webp)", re.I)


def matches(table: Table) -> bool:
    """A file with the name of a log matches too, so that a layout of an unknown version is reported as that."""
    has_log_name = re.match(r"[0-9_]+_samples_", table.source.path.name)
    return bool(has_log_name) or ("doc_id" in table.names and not {"filtered_resps", "resps"}.isdisjoint(table.names))


def read_log(table: Table) -> Log:
    source = table.source
    name = SAMPLES_NAME.fullmatch(get_stem(source.path))
    task = name[2] if name else get_stem(source.path)
    results = _read_results(source, name[1]) if name else {}
    if absent := [key for key in ("doc_id", "target", "filtered_resps") if key not in table.names]:
        raise _make_version_error(source, f'its samples have no "{absent[0]}"')
    samples, doc_ids = _read_samples(table)

    def make_column(label: str, cells: list[Any]) -> Column:
        return Column(cells, label, doc_ids.make_error)

    questions = _read_fields(source, samples, doc_ids)
    for question, references in zip(
        questions, read_references(make_column("target", _get_targets(samples))), strict=True
    ):
        question.references = references
    _add_prompts(questions, samples)
    # A filter has already extracted an answer, and the extractors need the model's own text.
    key = "filtered_resps" if infer_kind(questions) == "answers" else "resps"
    responses = make_column("response", [sample.get(key, sample.get("filtered_resps")) for sample in samples])
    responses.check_rows(np.array([cell is None for cell in responses.values]), "is missing or null.")
    verdicts = _read_verdicts(samples)
    for question, prediction, verdict in zip(questions, read_predictions(responses), verdicts, strict=True):
        question.prediction, question.reported = prediction, verdict
    expected_count = _get_member(results, "n-samples", task, "original")
    return Log(
        layout="lmms-eval",
        source=source,
        model=_get_model_name(results) or source.path.absolute().parent.name.rpartition("__")[2],
        benchmark=task,
        questions=questions,
        vqa_metric="VQA" if task.startswith("vqav2") else "VQA-m4c",
        expected_count=expected_count if isinstance(expected_count, int) else None,
    )


def _read_results(source: Source, date: str | None) -> dict[str, Any]:
    paths = [path for suffix in ("", ".gz") if (path := source.path.with_name(f"{date}_results.json{suffix}")).exists()]
    document = read_json(Source(paths[0], source.options)) if paths else None
    results = dict(document.iter_items()) if isinstance(document, KeyedValues) else {}
    version = re.search(r"(?:^|@)v?([0-9]{1,4})\.([0-9]{1,4})", str(results.get("lmms_eval_version")))
    if version and (int(version[1]), int(version[2])) > NEWEST_VERSION:
        raise _make_version_error(source, f"{paths[0].name} has the version {version[1]}.{version[2]}")
    return results


def _make_version_error(source: Source, cause: str) -> InputError:
    newest = ".".join(map(str, NEWEST_VERSION))
    return source.make_error(f"it is from an unknown version of lmms-eval: {cause}. rprec reads 0.2.4 to {newest}.")


def _read_samples(table: Table) -> tuple[list[Sample], Column]:
    """The first sample of each doc_id in the order of the ids, and those ids. Each filter logs a sample."""
    records = table.read_records()
    [doc_ids] = table.read_columns(["doc_id"])
    first_rows: dict[str, int] = {}
    for row, doc_id in enumerate(doc_ids.to_ids().to_pylist()):
        first = records[first_rows.setdefault(doc_id, row)]
        if first.get("target") != records[row].get("target"):
            raise doc_ids.make_error(row, f"the doc_id {doc_id} has two different targets. Are two logs mixed?")
    if repeat_count := len(records) - len(first_rows):
        warn(f"{table.source.label} repeats a doc_id in {format_count(repeat_count, 'row')}; the first of each counts.")
    rows = [first_rows[doc_id] for doc_id in sorted(first_rows, key=lambda doc_id: (len(doc_id), doc_id))]
    return [records[row] for row in rows], doc_ids.take(np.array(rows))


def _read_fields(source: Source, samples: list[Sample], doc_ids: Column) -> list[Question]:
    """Ids, options and categories, from the `doc` of old versions and from the objects that metrics log."""
    records = []
    for sample in samples:
        record: dict[str, Any] = {}
        for key, value in sample.items():
            if isinstance(value, dict) and key not in _SAMPLE_KEYS:
                record |= value
                # MMStar logs its category only as the name of a metric.
                if "l2_category" in value and key != "average":
                    record.setdefault("category", key)
        record |= sample["doc"] if isinstance(sample.get("doc"), dict) else {}
        # MME's question_id is the image.
        if _IMAGE_FILE.fullmatch(str(record.get("question_id"))):
            record["image_id"] = record["question_id"]
        records.append(record)
    # MMBench's `index` tells the rotations of a question.
    indices = [record["index"] for record in records if isinstance(record.get("index"), int)]
    if len(indices) == len(records) and max(indices) >= ROTATION_OFFSET:
        for record, index in zip(records, indices, strict=True):
            record["g_index"] = index % ROTATION_OFFSET
    id_key = "question_id" if _get_member(samples[0], "submission", "questionId") is None else "questionId"
    submitted_ids = [_get_member(sample, "submission", id_key) for sample in samples]
    has_submitted_ids = None not in submitted_ids and len(set(map(str, submitted_ids))) == len(samples)
    ids = submitted_ids if has_submitted_ids else doc_ids.to_list()
    # The table's first column is the id, and no two may differ only in their spelling.
    spellings = {normalize_name(name): name for name in {name: None for record in records for name in record}}
    names = ["question_id", *(name for key, name in spellings.items() if key != "questionid")]
    table = MemoryTable(source, names, lambda index: [record.get(names[index]) for record in records] if index else ids)
    return read_questions(table, [ID], [])


def _get_targets(samples: list[Sample]) -> list[Any]:
    targets = [sample.get("target") for sample in samples]
    if _PLACEHOLDER_TARGETS.issuperset(map(str, targets)):
        return [_get_member(sample, "doc", "answers") for sample in samples]
    return targets


def _add_prompts(questions: list[Question], samples: list[Sample]) -> None:
    """From 0.4 on, the question and its options are only in the prompt."""
    is_choice = infer_kind(questions) == "choice"
    prompts = [sample["input"] if isinstance(sample.get("input"), str) else "" for sample in samples]
    for question, prompt in zip(questions, prompts if is_choice else remove_template(prompts), strict=True):
        text, options = split_prompt(prompt) if is_choice and not question.options else (prompt, None)
        question.text, question.options = question.text or text or None, question.options or options


def _read_verdicts(samples: list[Sample]) -> list[float | None]:
    """Each sample's score under the metric that most samples have. MME splits its samples between two metrics."""
    scores = [
        {key: score for key in sample.keys() - _SAMPLE_KEYS if (score := _get_score(sample[key])) is not None}
        for sample in samples
    ]
    counts = Counter(key for sample_scores in scores for key in sample_scores)
    keys = sorted(counts, key=lambda key: (-counts[key], not _OVERALL_METRIC.search(key), key))
    return [next((sample_scores[key] for key in keys if key in sample_scores), None) for sample_scores in scores]


def _get_score(value: Any) -> float | None:
    score = value.get("score") if isinstance(value, dict) else value
    return float(score) if isinstance(score, int | float) and abs(score) < math.inf else None


def _get_model_name(results: dict[str, Any]) -> str | None:
    """The last part of a Hub id or a path, where a cache path has `models--<owner>--<name>`."""
    name = results.get("model_name")
    if not isinstance(name, str) or not name.strip("/ "):
        return None
    if cached := re.search(r"models--[^/]+?--([^/]+)", name):
        return cached[1]
    path = PurePosixPath(name)
    # Many trainings have a `checkpoint-500`.
    return f"{path.parent.name}-{path.name}".lstrip("-") if path.name.startswith("checkpoint") else path.name


def _get_member(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
