"""Merging several stores in one transaction, with their pending scalars and incomplete outputs."""

from rprec.core.options import ScoreOptions
from rprec.errors import InputError, format_examples, warn
from rprec.evaluation.appending import list_incomplete_outputs, store_output, update_progress
from rprec.evaluation.pipeline import score_outputs
from rprec.evaluation.spool import SubmissionSpool
from rprec.evaluation.submission import Submission
from rprec.storage import catalog
from rprec.storage.conflicts import ConflictError
from rprec.storage.merge import merge_store
from rprec.storage.session import Session
from rprec.storage.store import Store


def open_sources(paths: list[str], target: Store) -> list[Store]:
    """The sources are only read, so one with pending scalars is replaced by a copy that has them."""
    sources = []
    for source in (Store(path, target.wait) for path in paths):
        if source.path is None or source.path == target.path or not source.exists():
            raise InputError(f"{source.label} is not another store, so it cannot be merged.")
        spool = SubmissionSpool(source.path)
        pending, scalars = spool.list_pending(), spool.list_pending_scalars()
        if set(pending) - set(scalars):
            warn(f"{source.label} has parked results, which are not merged. Run `rprec ls` on it, and merge again.")
        sources.append(spool.copy_with_scalars(source) if scalars else source)
    return sources


def merge_stores(session: Session, sources: list[Store], patterns: list[str]) -> list[dict[str, str | int]]:
    """One row per source, with the number of new records. Each of `patterns` must match a run of some source."""
    rows: list[dict[str, str | int]] = []
    unmatched = patterns
    for source in sources:
        with source.read(may_migrate=False) as other:
            unmatched = [pattern for pattern in unmatched if not len(catalog.match_runs(other, pattern))]
            try:
                counts = _merge_source(session, other, patterns)
            except ConflictError as error:
                raise InputError(
                    f"{source.label} cannot be merged. {error.conflict}\n"
                    "Rename it in one of the stores with `rprec mv`, or remove it with `rprec rm`."
                ) from error
        rows.append({"store": source.label, **{f"new_{name}": count for name, count in counts.items()}})
    if unmatched:
        labels = format_examples(source.label for source in sources)
        raise InputError(
            f'No run in {labels} matches "{unmatched[0]}". `rprec ls --db FILE` lists the runs of a store.'
        )
    return rows


def _merge_source(session: Session, other: Session, patterns: list[str]) -> dict[str, int]:
    [before] = session.fetch_rows("storage/record_counts")
    merge_store(session, other, catalog.select_runs(other, patterns, must_match=False) if patterns else None)
    for dataset, appended in list_incomplete_outputs(session):
        # `merge_store` resets the count of those that it added rows to.
        merged = appended if appended.covered_count else update_progress(session, dataset, appended, ScoreOptions())
        if merged.is_complete:
            score_outputs(session, Submission(), [store_output(session, dataset, merged, "refuse")])
    [after] = session.fetch_rows("storage/record_counts")
    return {name: count - before[name] for name, count in after.items()}
