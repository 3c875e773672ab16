"""Removing runs, their results on one dataset, and datasets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from rprec.core.names import RunName
from rprec.errors import InputError, format_examples, format_option
from rprec.storage import catalog
from rprec.storage.appended import delete_appended_outputs, list_appended_outputs
from rprec.storage.catalog import DatasetRecord
from rprec.storage.datasets import delete_dataset
from rprec.storage.outputs import delete_outputs
from rprec.storage.scores import delete_unused_metrics
from rprec.storage.session import Session


@dataclass
class Removed:
    runs: list[RunName] = field(default_factory=list)
    datasets: list[str] = field(default_factory=list)


def remove_contents(session: Session, names: Sequence[str], dataset_name: str | None, force: bool) -> Removed:
    """Remove the runs `names`, or their results on `dataset_name`. Without `names`, remove that dataset."""
    if dataset_name is not None and names:
        runs, dataset = catalog.select_runs(session, names), catalog.find_dataset(session, dataset_name)
        removed = Removed(_remove_results(session, set(runs["run_id"].to_pylist()), dataset))
        if not removed.runs:
            raise InputError(f'Dataset "{dataset.name}" has no results of {format_examples(_list_names(runs))}.')
    elif dataset_name is not None:
        removed = _remove_datasets(session, [catalog.find_dataset(session, dataset_name)], force)
    elif names:
        # A name that no run has may be a dataset's.
        datasets = {
            dataset.name: dataset
            for dataset in catalog.list_datasets(session)
            if dataset.name in names and not len(catalog.match_runs(session, dataset.name))
        }
        runs = catalog.select_runs(session, [name for name in names if name not in datasets])
        _remove_results(session, set(runs["run_id"].to_pylist()), None)
        session.run("storage/delete_runs", deleted=runs)
        removed = _remove_datasets(session, list(datasets.values()), force)
        removed.runs[:0] = _list_names(runs)
    else:
        raise InputError(f"Name the runs to remove, or a dataset with {format_option('dataset')}.")
    delete_unused_metrics(session)
    return removed


def _remove_datasets(session: Session, datasets: list[DatasetRecord], force: bool) -> Removed:
    removed = Removed()
    for dataset in datasets:
        runs = _remove_results(session, None, dataset)
        if runs and not force:
            raise InputError(
                f'Dataset "{dataset.name}" has results of {format_examples(runs)}. '
                f"{format_option('force', True)} removes those with it."
            )
        delete_dataset(session, dataset)
        removed.runs += runs
        removed.datasets.append(dataset.name)
    return removed


def _remove_results(session: Session, run_ids: set[int] | None, dataset: DatasetRecord | None) -> list[RunName]:
    """None matches everything. Returns the runs that had results, and deletes those that are left empty."""

    def matches(run_id: int, dataset_id: int) -> bool:
        return (run_ids is None or run_id in run_ids) and (dataset is None or dataset_id == dataset.dataset_id)

    outputs = [o for o in catalog.list_outputs(session) if matches(o.run.run_id, o.dataset.dataset_id)]
    appended = [a for a in list_appended_outputs(session) if matches(a.run_id, a.dataset_id)]
    delete_outputs(session, [output.output_id for output in outputs])
    delete_appended_outputs(session, appended)
    runs = {o.run.run_id: o.run.name for o in outputs} | {a.run_id: a.run for a in appended}
    if runs:
        session.run("storage/delete_empty_runs", candidates=pa.table({"run_id": list(runs)}))
    return list(runs.values())


def _list_names(runs: pa.Table) -> list[RunName]:
    return list(map(RunName, runs["name"].to_pylist(), runs["step"].to_pylist(), strict=True))
