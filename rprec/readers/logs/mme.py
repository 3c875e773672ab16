"""MME: a directory with one file a subtask, of tab-separated `image, question, reference, answer`."""

from pathlib import Path

from rprec.core.benchmarks import MME_SUBTASKS
from rprec.readers.formats.source import Source
from rprec.readers.logs.log import Log, get_stem
from rprec.readers.questions import Question


def list_files(directory: Path) -> list[Path]:
    return [path for subtask in sorted(MME_SUBTASKS) for path in sorted(directory.glob(f"{subtask}.txt*"))]


def read_log(source: Source) -> Log:
    """An id is `subtask/image/reference`, since each image has one question with each answer."""
    questions: dict[str, Question] = {}
    for path in list_files(source.path):
        file, subtask = Source(path, source.options), get_stem(path)
        for line_number, line in enumerate(file.iter_lines(), 1):
            if not line.strip():
                continue
            fields = line.split("\t", 3)
            if len(fields) != 4:
                cause = "it needs four tab-separated fields: image, question, reference and answer. Was it cut off?"
                raise file.make_error(cause, f"line {line_number:,}")
            image, text, reference, prediction = fields
            image = f"{subtask}/{Path(image).stem}"
            question = Question(f"{image}/{reference.lower()}", [reference], text, image, prediction=prediction)
            question.attributes["category"] = subtask
            if questions.setdefault(question.id, question) is not question:
                raise file.make_error(
                    f"the image has two questions with the answer {reference}.", f"line {line_number:,}"
                )
    if not questions:
        raise source.make_error("it has no questions.")
    model = source.path.resolve().name
    return Log(
        layout="MME", source=source, model=model, benchmark="MME", questions=[*questions.values()], kind="yes-no"
    )
