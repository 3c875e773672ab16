"""Renaming runs and datasets. Scores and protocols do not depend on either name."""

from rprec.core.names import RunName, validate_name
from rprec.errors import InputError, format_count, format_examples, format_option
from rprec.storage import catalog
from rprec.storage.session import Session


def rename_run(session: Session, old: str, new: str) -> None:
    """A bare `old` is every step. `old@step` is one, which keeps its number unless `new` has another."""
    target, old_step = RunName.parse(new), RunName.parse(old).step
    if not len(catalog.match_runs(session, old)) and old in [record.name for record in catalog.list_datasets(session)]:
        raise InputError(f'"{old}" is a dataset, and not a run. Give {format_option("dataset", True)} to rename it.')
    runs = catalog.select_runs(session, [old])
    if len(names := runs["name"].unique()) > 1:
        raise InputError(f'"{old}" matches several runs: {format_examples(names.to_pylist())}. Rename one at a time.')
    if target.step is not None and len(runs) > 1:
        raise InputError(f'Run "{old}" has {format_count(len(runs), "step")}, so its new name cannot have a step.')
    step = old_step if target.step is None else target.step
    if len(catalog.list_steps(session, [target.name], step)):
        raise InputError(
            f'The store already has a run "{RunName(target.name, step)}". Give another name, or remove that run first.'
        )
    session.run("storage/rename_runs", renamed=runs, name=target.name, step=target.step)


def rename_dataset(session: Session, old: str, new: str) -> None:
    dataset = catalog.find_dataset(session, old)
    if validate_name(new, "dataset") in [record.name for record in catalog.list_datasets(session)]:
        raise InputError(f'The store already has a dataset "{new}". Give another name, or remove that dataset first.')
    session.run("storage/rename_dataset", dataset_id=dataset.dataset_id, name=new)
