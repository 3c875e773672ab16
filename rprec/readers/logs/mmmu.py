"""MMMU's `<model>/<subject>/output.json`, and MMMU-Pro's `<model>_<setting>_<mode>.jsonl`."""

import re
from pathlib import Path

from rprec.readers.formats import read_document
from rprec.readers.formats.documents import Table
from rprec.readers.formats.source import Source
from rprec.readers.logs.log import Log, get_stem
from rprec.readers.questions import ID, PREDICTION, REFERENCE, read_questions

_PRO_NAME = re.compile(r"(.+)_(vision|standard[^_]*)_(direct|cot)")


def list_files(directory: Path) -> list[Path]:
    """Subjects are capitalized, and every id in a subject's file names it."""
    paths = sorted(directory.glob("[A-Z]*/output.json"))
    return [path for path in paths if f"_{path.parent.name}_" in Source(path).head]


def read_log(source: Source) -> Log:
    questions = []
    for path in list_files(source.path):
        table = read_document(path, "log", source.options)
        if not isinstance(table, Table):
            raise table.source.make_error("it is not a list of objects with `id`, `answer` and `response`.")
        questions += read_questions(table, [ID, PREDICTION], [REFERENCE])
    splits = {question.attributes.get("split") for question in questions}
    benchmark = "MMMU_val" if splits == {"validation"} else "MMMU"
    model = source.path.resolve().name
    return Log(layout="MMMU", source=source, model=model, benchmark=benchmark, questions=questions, kind="choice")


def matches_pro(table: Table) -> bool:
    return {"id", "options", "answer", "response"} <= set(table.names)


def read_pro_log(table: Table) -> Log:
    questions = read_questions(table, [ID, REFERENCE, PREDICTION], [])
    if "if_right" in table.names:
        for question, verdict in zip(questions, table.read_columns(["if_right"])[0].to_list(), strict=True):
            question.reported = float(verdict) if isinstance(verdict, bool) else None
    model, benchmark = get_stem(table.source.path), "MMMU_Pro"
    if name := _PRO_NAME.fullmatch(model):
        model = f"{name[1]}_cot" if name[3] == "cot" else name[1]
        benchmark = "_".join([benchmark, *re.findall(r"\w+", name[2])])
    return Log(layout="MMMU-Pro", source=table.source, model=model, benchmark=benchmark, questions=questions)
