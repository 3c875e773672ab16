"""Questions with reference answers. The layouts differ mainly in their default metric."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.errors import format_examples
from rprec.readers import names
from rprec.readers.formats.cells import is_number
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import KeyedValues, Table
from rprec.readers.formats.source import Source
from rprec.readers.layouts.layout import Layout, make_ambiguity_error
from rprec.readers.layouts.references import include_numbered_columns, read_references, strip_count_decimals
from rprec.readers.options import format_column_option
from rprec.readers.resolver import Role, find_column, has_columns, read_columns
from rprec.utils.arrays import combine_chunks, find_first_occurrences, make_keys, to_numpy

# VizWiz names each question after its image.
QUERY = Role("query", (*names.QUESTION_ID, "id", "index", "query_id", *names.IMAGE, *names.ROW_INDEX))
QUESTION = Role("question", (*names.QUESTION, "query"))
ANSWER = Role("answer", (*names.ANSWERS, *names.ANSWER))
IMAGE = Role("image", names.IMAGE)
_LABEL = Role("answer", ["label"])
_QUESTION_ID = Role("query", (*names.QUESTION_ID, "id", "index"))
_METADATA = [
    Role(name, [name]) for name in ("answer_type", "question_type", "types", "isBalanced", "difficult_direct_answer")
]
# With fewer reference answers than this, soft accuracy is not the usual metric.
MIN_SOFT_ACCURACY_ANSWERS = 3
_MAX_FILE_NAME_LENGTH = 1000


def add_question_texts(dataset: Dataset, questions: Table) -> Dataset:
    columns = read_columns(questions, [QUERY, QUESTION])
    ids, queries = columns["query"].to_ids(), dataset.tables["queries"]
    is_same_order = ids.equals(combine_chunks(queries["query"]))
    rows = pa.array(make_keys(len(ids))) if is_same_order else pc.index_in(queries["query"], value_set=ids)
    if rows.null_count == len(rows):
        raise questions.source.make_error(
            f"it has none of the annotations' questions.\n  here: {format_examples(ids.to_pylist())}\n"
            f"  in the annotations: {format_examples(queries['query'].to_pylist())}\nAre they from the same split?"
        )
    texts = pc.coalesce(columns["question"].to_text().take(rows), dataset.get_column("queries", "text"))
    queries = queries.select([name for name in queries.column_names if name != "text"]).append_column("text", texts)
    return replace(dataset, tables=dataset.tables | {"queries": queries})


def _has_names(table: Table, *required: str) -> bool:
    return all(names.find_name(table.names, [name]) for name in required)


def _matches_answers(document: Table | KeyedValues) -> bool:
    if isinstance(document, KeyedValues):
        first = next(iter(document.sample), None)
        return isinstance(first, dict) and isinstance(first.get("question"), str)
    has_question = has_columns(document, Role("question", names.QUESTION))
    has_question_id = has_columns(document, Role("query", names.QUESTION_ID))
    if has_columns(document, include_numbered_columns(document, ANSWER)):
        is_named = has_columns(document, Role("answer", ()))
        if _has_names(document, "caption") and not (has_question or has_question_id or is_named):
            raise make_ambiguity_error(document.source, "answers", "captions")
        return True
    if not (has_question and has_columns(document, _LABEL)) or has_columns(document, Role("item", names.ITEM)):
        return False
    if not (has_question_id or has_columns(document, IMAGE) or _has_names(document, "sent")):
        raise make_ambiguity_error(document.source, "answers", "labels")
    return True


def _matches_chartqa(table: Table) -> bool:
    """Judgments of images have the same three columns, with grades as labels and no questions."""
    query, label = (names.find_name(table.names, [name]) for name in ("query", "label"))
    if query is None or label is None:
        return False
    if _has_names(table, "imgname") or _has_names(table, "human_or_machine"):
        return True
    if not has_columns(table, IMAGE):
        return False
    questions = [str(text).rstrip().endswith("?") for text in table.read_sample(query)]
    labels = [str(cell).lower() for cell in table.read_sample(label)]
    return 2 * sum(questions) > len(questions) or not all(is_number(x) or x in ("true", "false") for x in labels)


def _matches_textvqa(table: Table) -> bool:
    return (table.key == "data" or _has_names(table, "question_tokens", "image_classes")) and _matches_answers(table)


def _read_answers(
    document: Table | KeyedValues, metric: str | None = None, soft_metric: str = "VQA", has_row_ids: bool = False
) -> Dataset:
    """Without a `metric`, the number of answers chooses between EM and `soft_metric`.

    With `has_row_ids`, questions without ids are numbered from 0.
    """
    table = document if isinstance(document, Table) else document.to_table("answer")
    required = [] if has_row_ids else [QUERY]
    optional = [QUESTION, IMAGE, *_METADATA, *([_QUESTION_ID] if has_row_ids else [])]
    answer = replace(ANSWER, candidates=[*include_numbered_columns(table, ANSWER).candidates, "label"])
    references = read_references(table, answer, required, optional)
    columns, texts, rows = references.columns, references.texts, references.rows
    row_count = len(next(iter(columns.values()), texts))
    ids = columns.get("query", Column(pa.array(make_keys(row_count)), "query", table.make_row_error))
    counts = np.bincount(rows, minlength=row_count)
    replace(ids, label="question").check_rows(counts == 0, "has no answers. Is this a test split?")
    answers = pa.ListArray.from_arrays(np.append(0, counts.cumsum()), strip_count_decimals(texts.to_text()))
    has_lists = names.find_name([find_column(table, answer) or ""], names.ANSWERS) is not None
    queries = pa.table({"query": ids.to_ids(unique=has_lists), "answers": answers} | _read_details(columns, row_count))
    # GQA counts only its balanced questions, and A-OKVQA leaves its difficult ones out.
    for role, kept_value in (("isBalanced", True), ("difficult_direct_answer", False)):
        if role in columns:
            queries = queries.filter([_is_true(cell) == kept_value for cell in columns[role].to_list()])
    if not len(queries):
        raise table.source.make_error("it has no questions that count.")
    queries = queries if has_lists else _merge_repeated_questions(table.source, queries)
    keys = pa.array(make_keys(len(queries)))
    queries = queries.append_column("query_key", keys).append_column("topic_key", keys)
    is_soft = np.median(to_numpy(pc.list_value_length(queries["answers"]))) >= MIN_SOFT_ACCURACY_ANSWERS
    dataset = Dataset(
        "answers", {"queries": queries}, table.source.origin, metric or (soft_metric if is_soft else "EM")
    )
    questions = table.parent.get_table("questions") if table.parent and table.key != "questions" else None
    return add_question_texts(dataset, questions) if questions else dataset


def _read_details(columns: dict[str, Column], row_count: int) -> dict[str, pa.Array]:
    columns = dict(columns)
    if types := columns.get("types"):
        for role, key in (("answer_type", "structural"), ("question_type", "detailed")):
            columns[role] = replace(
                types, values=[t.get(key) if isinstance(t, dict) else None for t in types.to_list()]
            )
    # Some tables hold the image itself, as base64 or as an object.
    if "image" in columns and not all(map(_is_file_name, columns["image"].to_list(100))):
        del columns["image"]
    roles = {"text": "question", "image": "image", "answer_type": "answer_type", "question_type": "question_type"}
    nulls = pa.nulls(row_count, pa.string())
    return {name: columns[role].to_text(nullable=True) if role in columns else nulls for name, role in roles.items()}


def _is_file_name(cell: Any) -> bool:
    return len(cell) <= _MAX_FILE_NAME_LENGTH if isinstance(cell, str) else isinstance(cell, int | float | None)


def _is_true(cell: Any) -> bool:
    return str(cell).strip().lower() in ("true", "1", "1.0", "yes")


def _merge_repeated_questions(source: Source, queries: pa.Table) -> pa.Table:
    """Rows that share a question id each hold one annotator's answer."""
    first_rows = find_first_occurrences(combine_chunks(queries["query"]))
    kept_rows = np.flatnonzero(first_rows == np.arange(len(first_rows)))
    if len(kept_rows) == len(first_rows):
        return queries
    differs = pc.not_equal(queries["text"], queries["text"].take(first_rows))
    if pc.any(differs).as_py():
        shared_ids = format_examples(queries["query"].filter(differs).unique().to_pylist())
        advice = f"Give each a `question_id`, or name the id column with {format_column_option('query')}."
        raise source.make_error(f"different questions share an id: {shared_ids}. {advice}")
    counts = np.bincount(first_rows, to_numpy(pc.list_value_length(queries["answers"])))[kept_rows]
    answers = combine_chunks(queries["answers"].take(np.argsort(first_rows, kind="stable"))).flatten()
    merged = pa.ListArray.from_arrays(np.cumsum([0, *counts], dtype=np.int32), answers)
    return queries.take(kept_rows).drop_columns("answers").append_column("answers", merged)


ANSWERS = Layout("answers", (Table, KeyedValues), _matches_answers, _read_answers, "answer")
TEXTVQA = Layout("textvqa", (Table,), _matches_textvqa, partial(_read_answers, soft_metric="VQA-m4c"), "answer")
CHARTQA = Layout(
    "chartqa", (Table,), _matches_chartqa, partial(_read_answers, metric="relaxed", has_row_ids=True), "answer"
)
DOCVQA = Layout(
    "docvqa",
    (Table,),
    lambda table: "questionId" in table.names and _has_names(table, "answers"),
    partial(_read_answers, metric="ANLS"),
    "answer",
)
AOKVQA = Layout(
    "aokvqa",
    (Table,),
    lambda table: _has_names(table, "direct_answers"),
    partial(_read_answers, metric="VQA-min3-exact"),
    "answer",
)
