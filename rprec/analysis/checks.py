"""What a check of `doctor` is, and the checks that apply to every task."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from rprec.analysis.near_duplicates import find_near_duplicates
from rprec.errors import format_count, format_examples, format_option
from rprec.storage.datasets import load_dataset, load_id_index
from rprec.storage.paths import resolve_paths
from rprec.storage.session import SCHEMA, Session
from rprec.tasks.base import QuerySet

type Level = Literal["error", "warning", "info", "ok"]
type CheckResult = tuple[Level, str]
# A check returns None where it does not apply.
type Check = Callable[[Session, QuerySet], CheckResult | None]

MIN_JUDGED_SHARE = 0.1
MAX_DUPLICATE_SHARE = 0.02


def check_id_overlap(session: Session, queries: QuerySet) -> CheckResult:
    output = queries.output
    if missing_count := queries.counts["missing"]:
        query_count = len(load_id_index(session, output.dataset, queries.task.query_type))
        policy = (
            f"{format_option('missing', 'zero')} scores them 0, and {format_option('missing', 'skip')} leaves them out"
            if queries.options.missing == "skip"
            else "They score 0"
        )
        return "warning", (
            f"{missing_count:,} of the dataset's {queries.task.format_query_count(query_count)} have no "
            f"{queries.task.output_noun}. Add the lost shard, or check the split and the spelling of ids. {policy}."
        )
    if unknown_count := output.details.get("unknown_items"):
        return "warning", (
            f"{format_count(unknown_count, 'ranked id is', 'ranked ids are')} not in the dataset, and never count. "
            "Check the gallery and the spelling of ids."
        )
    if output.kind == "lists" and queries.task.item_type is None:
        judged_share, ranked_ids, judged_ids = session.fetch_one(
            "analysis/judged_share", output_id=output.output_id, dataset_id=output.dataset.dataset_id
        )
        if judged_share < MIN_JUDGED_SHARE:
            return "warning", (
                f"Only {judged_share:.0%} of the lists have any item that the qrels name. The run has "
                f"{format_examples(ranked_ids or [])} and the qrels have {format_examples(judged_ids)}. "
                "Check the collection and the spelling of ids."
            )
    if unknown_count := output.details.get("unknown_queries"):
        return "info", (
            f"Every query has an output, and {unknown_count:,} more are not in the dataset. "
            "That is right if the dataset is a subset."
        )
    return "ok", "The output and the dataset have the same ids."


def check_near_identical_images(session: Session, queries: QuerySet) -> CheckResult | None:
    output = queries.output
    files = session.fetch_table("storage/rows_of_output", table=f"{SCHEMA}.generated_files", id=output.output_id)
    files = resolve_paths(session, files)
    advice = "The generator may ignore its prompts, or files were copied twice."
    if not len(files):
        files = load_dataset(session, output.dataset).image_files
        advice = "No model can tell them apart; consider removing the copies."
    if not len(files):
        return None
    if not (duplicates := find_near_duplicates(session, files)):
        return "ok", "No two images are near-identical."
    example = " and ".join(Path(path).name for path in next(iter(duplicates.items())))
    return (
        "warning" if len(duplicates) > MAX_DUPLICATE_SHARE * len(files) else "info",
        f"{len(duplicates):,} of {len(files):,} images are near-identical to another, such as {example}. {advice}",
    )
