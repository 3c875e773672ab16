"""The failures that the report shows, with the paths of their images."""

from dataclasses import dataclass
from os import PathLike

from rprec.analysis.failures import FailureList, FailureRow, find_failures
from rprec.core.image_files import build_image_index, find_images
from rprec.errors import InputError
from rprec.evaluation.pairing import Pair
from rprec.evaluation.results import EvaluationResult
from rprec.storage.catalog import DatasetRecord
from rprec.storage.datasets import load_dataset
from rprec.storage.paths import resolve_path
from rprec.storage.session import Session

# The rows of all galleries are shared out among them, within these limits for each.
TOTAL_ROW_COUNT = 240
MIN_ROW_COUNT = 6
MAX_ROW_COUNT = 48


@dataclass(frozen=True)
class Gallery:
    """`rows` are the worst of `regressions`, then the worst other failures. The paths are by query id and item id."""

    failures: FailureList
    regressions: FailureList | None
    rows: list[FailureRow]
    query_paths: dict[str, str]
    item_paths: dict[str, str]


def build_galleries(
    session: Session, results: list[EvaluationResult], pairs: list[Pair], image_dir: str | PathLike[str] | None
) -> list[Gallery]:
    """One gallery for each result that has failures. Those that are compared with a base come first."""
    pair_index = {pair.run.output.output_id: pair for pair in pairs}
    max_count = max(MIN_ROW_COUNT, min(MAX_ROW_COUNT, TOTAL_ROW_COUNT // len(results)))
    found_paths = _search_directory(session, results, image_dir) if image_dir is not None else {}
    galleries = []
    for result in sorted(results, key=lambda result: result.output.output_id not in pair_index):
        pair = pair_index.get(result.output.output_id)
        regressions = find_failures(session, pair.run, pair.base, max_count=max_count) if pair else None
        regressed = {row["query"]: row for row in regressions.rows} if regressions else {}
        # Where regressions fill the gallery, only the number of failures is needed.
        if not (failures := find_failures(session, result, max_count=max_count if len(regressed) < max_count else 0)):
            continue
        if rows := [*regressed.values(), *(row for row in failures.rows if row["query"] not in regressed)][:max_count]:
            paths = _load_paths(session, result, rows, found_paths.get(result.output.dataset, {}))
            galleries.append(Gallery(failures, regressions, rows, *paths))
    return galleries


def _search_directory(
    session: Session, results: list[EvaluationResult], image_dir: str | PathLike[str]
) -> dict[DatasetRecord, dict[str, str]]:
    """The directory must have images of at least one dataset."""
    paths, errors = {}, []
    for dataset in dict.fromkeys(result.output.dataset for result in results):
        try:
            if len(index := build_image_index(load_dataset(session, dataset))):
                paths[dataset] = find_images(index, image_dir)[0]
        except InputError as error:
            errors.append(error)
    if errors and not paths:
        raise errors[0]
    return paths


def _load_paths(
    session: Session, result: EvaluationResult, rows: list[FailureRow], found_paths: dict[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """A query shows its generated image if it has one. A text that retrieves images shows none."""
    item_ids = [*(*row["expected_ids"], *row["got_ids"], *row.get("base_got_ids", ())) for row in rows]
    query_images = {row["query"]: row["image"] or row["query"] for row in rows}
    output, item_type = result.output, result.task.item_type
    images = [*item_ids, *query_images.values()]
    files = session.fetch_rows("analysis/image_paths", dataset_id=output.dataset.dataset_id, images=images)
    paths = {file["image"]: resolve_path(session, file["path"]) for file in files} | found_paths
    entries = result.query_set.load_entries(session)
    generated = session.fetch_rows(
        "analysis/generated_paths", entries=entries, output_id=output.output_id, queries=list(query_images)
    )
    query_paths = {file["query"]: resolve_path(session, file["path"]) for file in generated}
    if not generated and item_type != "image":
        query_paths = {query: paths[image] for query, image in query_images.items() if image in paths}
    has_text_items = item_type in ("annotation", "prompt")
    return query_paths, {} if has_text_items else {item: paths[item] for item in item_ids if item in paths}
