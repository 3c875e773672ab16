"""Logs of evaluation harnesses: finding them in a directory tree, and reading each by its layout."""

from collections.abc import Iterator
from pathlib import Path

from rprec.errors import InputError
from rprec.readers.formats import read_document
from rprec.readers.formats.documents import Directory, Document, KeyedValues, Table, make_record_table
from rprec.readers.logs import lmms_eval, mme, mmmu, vlmevalkit
from rprec.readers.logs.log import Log, get_stem
from rprec.readers.options import ReadOptions
from rprec.readers.questions import ID, PREDICTION, REFERENCE, read_questions
from rprec.readers.resolver import Role, has_columns
lazy from rprec.readers.layouts import matching
lazy from rprec.readers.layouts.layout import describe_document

EXPECTED_LAYOUTS = (
    "The layouts are those of lmms-eval 0.2.4 to 0.7, VLMEvalKit, MME, MMMU, MMMU-Pro and Winoground, "
    "and tables with an id and a `prediction`."
)
# A broken file with one of the first suffixes is reported. The others are also those of totals and settings.
_LOG_SUFFIXES = (".jsonl", ".xlsx")
_TABLE_SUFFIXES = (*_LOG_SUFFIXES, ".tsv", ".csv", ".json", ".parquet")


def iter_paths(path: Path, seen: set[Path]) -> Iterator[Path]:
    """The files under `path`, and the directories that are one log. `seen` has the real paths that were visited."""
    if (real_path := path.resolve()) in seen:
        return
    seen.add(real_path)
    if not path.is_dir() or mmmu.list_files(path):
        yield path
        return
    if subtask_files := mme.list_files(path):
        seen.update(map(Path.resolve, subtask_files))
        yield path
    try:
        children = sorted(path.iterdir(), key=lambda child: (not child.is_symlink(), child.name))
    except OSError as error:
        raise InputError(f"{path}: it cannot be listed: {error.strerror}.") from error
    # A link comes first, since VLMEvalKit links to the latest of its dated directories.
    for child in children:
        if not child.name.startswith((".", "~$")):
            yield from iter_paths(child, seen)


def read_path(path: Path, options: ReadOptions, *, is_named: bool, is_alone: bool) -> Log | None:
    """None for a side file. A file that the user named is an error instead, unless a glob may have added it."""
    suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
    is_side_file = path.is_file() and (vlmevalkit.is_side_file(path) or not (is_named or suffix in _TABLE_SUFFIXES))
    if is_side_file and not (is_named and is_alone):
        return None
    try:
        document = read_document(path, "log", options)
    except InputError:
        if is_named or suffix in _LOG_SUFFIXES:
            raise
        return None
    if is_side_file:
        raise document.source.make_error("it holds totals or verdicts. Import the log beside it, or its directory.")
    if isinstance(document, KeyedValues) and "doc_id" in document.keys:
        # JSON Lines with one line is also one JSON object.
        document = make_record_table(document.source, [dict(document.iter_items())])
    elif isinstance(document, KeyedValues) and is_named and all(isinstance(text, str) for text in document.sample):
        document = document.to_table("prediction")
    if (log := read_log(document)) or not is_named:
        return log
    raise document.source.make_error(f"it is {describe_document(document)}, which is no known log. {EXPECTED_LAYOUTS}")


def read_log(document: Document) -> Log | None:
    """None where the document has no known layout."""
    if is_harness_log(document):
        return read_harness_log(document)
    if not isinstance(document, Table):
        return None
    source, stem = document.source, get_stem(document.source.path)
    if vlmevalkit.matches(document):
        return vlmevalkit.read_log(document)
    if mmmu.matches_pro(document):
        return mmmu.read_pro_log(document)
    if matching.has_pair_labels(document):
        questions = matching.read_pair_scores(document)
        return Log(
            layout="Winoground",
            source=source,
            model=stem,
            benchmark="winoground",
            questions=questions,
            kind=matching.KIND,
        )
    if has_columns(document, REFERENCE, PREDICTION):
        model, benchmark = vlmevalkit.split_file_name(source.path)
        questions = read_questions(document, [REFERENCE, PREDICTION], [ID])
        return Log(layout="table", source=source, model=model, benchmark=benchmark, questions=questions)
    if {"question_id", "text", "model_id"} <= set(document.names):
        model = str(document.read_sample("model_id")[0] or stem)
        questions = read_questions(document, [ID, Role("prediction", ("text",))], [])
        return Log(layout="LLaVA", source=source, model=model, benchmark=stem, questions=questions)
    if has_columns(document, ID, PREDICTION):
        questions = read_questions(document, [ID, PREDICTION], [])
        return Log(layout="table", source=source, model=stem, benchmark=stem, questions=questions)
    return None


def is_harness_log(document: Document) -> bool:
    """Whether the layout is one that the readers of datasets and outputs cannot take as a plain table."""
    if isinstance(document, Directory):
        return bool(mme.list_files(document.source.path) or mmmu.list_files(document.source.path))
    return isinstance(document, Table) and lmms_eval.matches(document)


def read_harness_log(document: Document) -> Log:
    if isinstance(document, Table):
        return lmms_eval.read_log(document)
    return mme.read_log(document.source) if mme.list_files(document.source.path) else mmmu.read_log(document.source)
