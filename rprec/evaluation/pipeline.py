"""The stages of a submission: find its dataset, prepare it with no lock, then write and score in one transaction."""

from dataclasses import dataclass, replace

from rprec.core.dataset import Dataset
from rprec.core.names import RunName
from rprec.core.outputs import QueryScores
from rprec.errors import InputError
from rprec.evaluation.evaluator import Evaluator
from rprec.evaluation.precomputation import start_precomputation
from rprec.evaluation.results import EvaluationResult
from rprec.evaluation.submission import DatasetSubmission, RunSubmission, Submission, iter_names
from rprec.storage import catalog
from rprec.storage.catalog import DatasetRecord, OutputRecord
from rprec.storage.datasets import add_dataset, load_dataset
from rprec.storage.outputs import OutputTables, add_outputs
from rprec.storage.runs import ensure_run, update_runs
from rprec.storage.session import Session
from rprec.tasks.base import ExecutionContext
from rprec.tasks.registry import choose_task, list_dataset_kinds, list_tasks
from rprec.tasks.scores import make_dataset
lazy from rprec.evaluation.appending import append_outputs
lazy from rprec.evaluation.imported_scores import attach_scores


class ConcurrentChangeError(Exception):
    """Another process changed the records that a stage was computed from, so it has to run again."""


@dataclass(frozen=True)
class Target:
    """The dataset of a submission. `record` is None where the submission brings it."""

    dataset: Dataset
    record: DatasetRecord | None = None


@dataclass(frozen=True)
class SubmissionResult:
    dataset: DatasetRecord | None
    outputs: list[OutputRecord]
    results: list[EvaluationResult]


def find_target(session: Session, submission: Submission) -> Target:
    """Scores for a name that no dataset has make a dataset of their ids."""
    name, first = submission.dataset_name, submission.outputs[0]
    if name and isinstance(first, QueryScores) and all(r.name != name for r in catalog.list_datasets(session)):
        if submission.runs[0].append:
            raise InputError(
                f'The store has no dataset "{name}", and a batch does not say which queries make it complete. '
                "Add the dataset first, or log all the scores in one call."
            )
        return Target(make_dataset(name, first))
    record = catalog.find_dataset(session, name, None if isinstance(first, QueryScores) else list_dataset_kinds(first))
    return Target(load_dataset(session, record), record)


def prepare_outputs(
    submission: Submission, target: Target | None, context: ExecutionContext
) -> list[list[OutputTables]]:
    """The tables of each run. Imported scores need no preparation."""
    return [
        [
            tables
            for output in run.outputs
            if target and not isinstance(output, QueryScores)
            for tables in choose_task(target.dataset, output).prepare_output(target.dataset, output, context)
        ]
        for run in submission.runs
    ]


def write_submission(
    session: Session, submission: Submission, target: Target | None, prepared: list[list[OutputTables]]
) -> SubmissionResult:
    if target and prepared and prepared[0] and _should_precompute(session, submission, target):
        start_precomputation(session, target.dataset, prepared[0][0])
    record = _write_dataset(session, submission, target) if target else None
    outputs: dict[int, OutputRecord] = {}
    if updates := submission.scalar_updates:
        update_runs(session, updates)
    for run, tables in zip(submission.runs, prepared, strict=True):
        if record and run.append:
            outputs |= {o.output_id: o for o in append_outputs(session, record, run, tables, submission.options)}
        elif record:
            outputs |= {o.output_id: o for o in _write_outputs(session, record, run, tables)}
    stored = list(outputs.values())
    return SubmissionResult(
        record, stored, score_outputs(session, submission, stored) if submission.should_score and stored else []
    )


def _should_precompute(session: Session, submission: Submission, target: Target) -> bool:
    """Whether the default metrics will be computed on all queries, after a dataset has been stored."""
    options = submission.options
    is_default_scoring = submission.should_score and not options.metrics and options.subset is None
    if target.record or not is_default_scoring or session.threads == 1:
        return False
    return all(record.name != target.dataset.name for record in catalog.list_datasets(session))


def _write_dataset(session: Session, submission: Submission, target: Target) -> DatasetRecord:
    if target.record:
        if target.record not in catalog.list_datasets(session):
            raise ConcurrentChangeError
        session.cache[target.record] = target.dataset
        return target.record
    new = submission.new_dataset
    if new is None and any(record.name == target.dataset.name for record in catalog.list_datasets(session)):
        raise ConcurrentChangeError
    new = new or DatasetSubmission(target.dataset)
    tasks = [task.record for task in list_tasks(new.dataset.kind)]
    return add_dataset(session, new.dataset, tasks, iter_names(new.dataset.name, new.fallback_names), new.replace)


def _write_outputs(
    session: Session, record: DatasetRecord, run: RunSubmission, tables: list[OutputTables]
) -> list[OutputRecord]:
    names = (RunName(name, run.run.step) for name in iter_names(run.run.name, run.fallback_names))
    outputs = add_outputs(session, record, tables, names, run.meta, run.if_taken) if tables else []
    name = outputs[0].run.name if outputs else run.run
    for scores in run.outputs:
        if isinstance(scores, QueryScores):
            ensure_run(session, name, run.meta, run.if_taken)
            outputs.append(attach_scores(session, record, name, scores, run.if_taken))
    return outputs


def score_outputs(session: Session, submission: Submission, outputs: list[OutputRecord]) -> list[EvaluationResult]:
    options = replace(submission.options, tasks=(), datasets=())
    imported = [output for output in submission.outputs if isinstance(output, QueryScores)]
    if len(imported) == len(submission.outputs) and not options.metrics:
        options = replace(options, metrics=tuple(name for scores in imported for name in scores.values.column_names))
    evaluator = Evaluator(session)
    results = evaluator.evaluate(outputs, options)
    evaluator.check_options(options)
    evaluator.save(session)
    return results
