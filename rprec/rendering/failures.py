"""Failures, and the details of one query, as tables for people."""

from string import ascii_uppercase

from rprec.analysis.explanations import Explanation
from rprec.analysis.failures import FailureList, FailureRow
from rprec.analysis.scores import format_benchmark
from rprec.analysis.show import QueryDetails
from rprec.rendering.display_table import DisplayTable, build_display_table, make_cell

MAX_LISTED_TEXTS = 3
MAX_CELL_CHARACTERS = 60


def format_expected(row: Explanation, max_count: int | None = MAX_LISTED_TEXTS) -> list[str]:
    """As in `["red (7)", "pink", "... 2 more"]`. The letter of an option comes with its text."""
    pairs = list(zip(row["expected"], row["expected_counts"], strict=True))[:max_count]
    texts = [format_option_letter(row, text) + (f" ({count})" if count > 1 else "") for text, count in pairs]
    omitted_count = row["expected_total"] - len(texts)
    return [*texts, f"... {omitted_count:,} more"] if omitted_count else texts


def format_option_letter(row: Explanation, answer: str) -> str:
    """`B. a dog` where the answer is the letter of an option, and otherwise the answer itself."""
    text = dict(zip(ascii_uppercase, row["options"], strict=False)).get(answer)
    return f"{answer}. {text}" if text else answer


def format_failure_title(failures: FailureList) -> str:
    output, metric, row_count = failures.result.output, failures.metric, len(failures.rows)
    queries = failures.result.task.format_query_count(failures.query_count)
    if failures.slices:
        queries += f" with {', '.join(failures.slices)}"
    if failures.total is None:
        direction = "highest" if metric.lower_is_better else "lowest"
        summary = queries if failures.is_sample else f"the {direction} {metric.name} among {queries}"
    elif failures.base:
        summary = f"{failures.total:,} of {queries} scored worse than in {failures.base.output.run.name}"
    else:
        summary = f"{failures.total:,} of {queries} failed"
    sample = f"; a random sample of {row_count:,}" if failures.is_sample else ""
    return f"{output.run.name} on {format_benchmark(output)}: {summary}{sample}"


def build_failure_tables(failure_lists: list[FailureList]) -> list[DisplayTable]:
    tables = [_build_failure_table(failures) for failures in failure_lists]
    return tables or [DisplayTable([], [], "These runs have no score for each query.")]


def build_query_tables(row: QueryDetails) -> list[DisplayTable]:
    fields: list[tuple[str, object]] = [("query_text", row["query_text"]), ("image", row["image"]), ("r", row["r"])]
    fields += [("option", f"{letter}. {text}") for letter, text in zip(ascii_uppercase, row["options"], strict=False)]
    fields += [("expected", text) for text in format_expected(row, None)]
    fields += [("got", text) for text in row["got"] if not row["ranking"]]
    fields += [("extracted", row["extracted"]), *((score["metric"], score["value"]) for score in row["scores"])]
    lines = [(name, make_cell(value).text) for name, value in fields if value is not None]
    title = f"{row['run']} on {row['dataset']}, {row['task']}: query {row['query']}"
    tables = [build_display_table(["field", "value"], lines, title)]
    if ranking := row["ranking"]:
        tables.append(build_display_table(list(ranking[0]), map(dict.values, ranking)))
    if len(history := row["history"]) > 1:
        tables.append(build_display_table(list(history[0]), map(dict.values, history), "In every run"))
    return tables


def _build_failure_table(failures: FailureList) -> DisplayTable:
    """Columns that are empty in every row are left out."""
    rows = [_list_cells(row) for row in failures.rows]
    columns = [column for column in zip(*rows, strict=True) if any(value not in (None, "") for _, value in column)]
    lines = zip(*([value for _, value in column] for column in columns), strict=True)
    return build_display_table([column[0][0] for column in columns], lines, format_failure_title(failures))


def _list_cells(row: FailureRow) -> list[tuple[str, object]]:
    """The header and the value of each column."""
    return [
        ("query", row["query"]),
        ("query_text", row["query_text"]),
        ("base_value", row.get("base_value")),
        (row["metric"], row["value"]),
        ("first_rank", row["first_rank"]),
        ("expected", _join_texts(format_expected(row))),
        ("base_extracted", format_option_letter(row, row.get("base_extracted") or "")),
        ("extracted", format_option_letter(row, row["extracted"] or "")),
        ("base_got", _join_texts(row.get("base_got", [])[:MAX_LISTED_TEXTS])),
        ("got", _join_texts(row["got"][:MAX_LISTED_TEXTS])),
    ]


def _join_texts(texts: list[str]) -> str:
    joined = " | ".join(texts)
    return joined if len(joined) <= MAX_CELL_CHARACTERS else joined[: MAX_CELL_CHARACTERS - 3] + "..."
