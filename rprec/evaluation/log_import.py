"""Importing harness logs: which run and dataset each one belongs to, and one submission for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from rprec.core.benchmarks import is_captioning_benchmark, normalize_benchmark_name
from rprec.core.dataset import Dataset
from rprec.core.names import REPORTED, RunName
from rprec.core.options import ScoreOptions
from rprec.core.outputs import ModelOutput
from rprec.errors import InputError, format_count, format_examples, format_option, warn
from rprec.evaluation.results import EvaluationResult
from rprec.evaluation.submission import DatasetSubmission, RunSubmission, Submission, iter_names
from rprec.evaluation.transactions import TransactionManager
from rprec.metrics.registry import find_metric, get_metric
from rprec.readers import ReadOptions, logs, read_dataset
from rprec.readers.logs.log import Log
from rprec.storage import catalog
from rprec.storage.datasets import load_dataset
from rprec.storage.session import Session
from rprec.tasks.predictions import get_categories
from rprec.tasks.registry import choose_task

# A harness can spell a few references differently from the benchmark's own file.
_MIN_AGREEMENT = 0.9


class _NoReferencesError(InputError):
    """The log has no references, and no stored dataset supplies them."""


@dataclass
class LogImporter:
    """The fields up to `should_replace` are the user's options. `notes` collects what the user should know."""

    transactions: TransactionManager
    options: ScoreOptions
    run: str | None
    name: str | None
    dataset: str | None
    step: int | None
    meta: dict[str, Any]
    should_replace: bool
    notes: list[str] = field(default_factory=list)
    _errors: list[InputError] = field(default_factory=list)
    _is_single_log: bool = False

    def import_paths(self, paths: Sequence[str | PathLike[str]], read_options: ReadOptions) -> list[EvaluationResult]:
        for name in self.options.metrics:
            if name.lower() != REPORTED:
                get_metric(name)
        named_paths, seen = [Path(path).expanduser() for path in paths], set[Path]()
        found_paths = [*logs.iter_paths(path, seen) for path in named_paths]
        self._is_single_log = len(found_paths) == 1
        results: list[EvaluationResult] = []
        unjoined: list[InputError] = []
        for log in self._iter_logs(found_paths, named_paths, read_options):
            try:
                results += self._import_log(log)
            except _NoReferencesError as error:
                (self._errors if log.source.path in named_paths else unjoined).append(error)
            except InputError as error:
                is_located = log.source.label in str(error)
                self._errors.append(error if is_located else InputError(f"{log.source.label}: {error}"))
        self.notes += [f"Skipped {error}" for error in unjoined]
        if errors := self._errors or ([] if results else unjoined):
            stored = [f"{format_count(len(results), 'other log')} imported."] if results else []
            raise InputError("\n".join([*map(str, errors), *stored]))
        if not results:
            raise InputError(f"There is no log in {format_examples(paths) or 'no path'}. {logs.EXPECTED_LAYOUTS}")
        # Copies of one log are one output.
        return list({result.output.output_id: result for result in results}.values())

    def _iter_logs(self, paths: list[Path], named_paths: list[Path], read_options: ReadOptions) -> Iterator[Log]:
        """Logs that lack references or questions come last, so that they can join the dataset of another."""
        side_files, deferred_logs = [], []
        for path in paths:
            try:
                log = logs.read_path(path, read_options, is_named=path in named_paths, is_alone=self._is_single_log)
                parts = log.split() if log else []
            except InputError as error:
                self._errors.append(error)
                continue
            if log is None:
                side_files.append(path.name)
            elif len(parts) > 1:
                names = format_examples(self._choose_dataset_name(part) for part in parts)
                pool = format_option("split", "all")
                self.notes.append(f"{path.name} mixes splits, which are kept apart as {names}. {pool} pools them.")
            for part in parts:
                if part.has_references and len(part.questions) >= (part.expected_count or 0):
                    yield part
                else:
                    deferred_logs.append(part)
        yield from sorted(deferred_logs, key=lambda log: (not log.has_references, -len(log.questions)))
        if side_files:
            count = format_count(len(side_files), "side file")
            self.notes.append(f"Skipped {count}: {format_examples(side_files)}")

    def _import_log(self, log: Log) -> list[EvaluationResult]:
        log_dataset = _make_dataset(log, self._choose_dataset_name(log)) if log.has_references else None
        plan = partial(self._plan_submission, log=log, log_dataset=log_dataset)
        submission = self.transactions.run_read_transaction(plan) if self.transactions.store.exists() else plan(None)
        return self.transactions.submit(submission, lambda _, result: result.results)

    def _choose_dataset_name(self, log: Log) -> str:
        return "_".join(filter(None, [self.name or log.benchmark, log.split_name]))

    def _plan_submission(self, session: Session | None, log: Log, log_dataset: Dataset | None) -> Submission:
        """`session` is None where there is no store yet."""
        if session is None and self.dataset is not None:
            raise InputError(f'The store has no dataset "{self.dataset}". Add it with `rprec ingest dataset`.')
        stored = session and self._find_dataset(session, log, log_dataset)
        dataset = stored or log_dataset
        if dataset is None:
            raise _NoReferencesError(
                f"{log.source.label}: it has no references. Store its benchmark's ground truth with "
                f"`rprec ingest dataset` or from another log, and name it with {format_option('dataset', 'NAME')}."
            )
        if stored and _has_option_texts(log_dataset) and not _has_option_texts(stored):
            warn(
                f'{log.source.label} has the texts of the options and dataset "{stored.name}" does not, '
                "so an answer that gives only an option's text is unparsed."
            )
        predictions = log.to_predictions("captions" if dataset.kind == "captions" else "answers")
        task, reported = choose_task(dataset, predictions), log.to_reported_scores()
        outputs: list[ModelOutput] = [predictions, *([replace(reported, task=task.name)] if reported else [])]
        options = self.options
        if stored and self.dataset != stored.name and log.has_references:
            options = replace(options, missing=options.missing or "skip")
        if not self._is_single_log:
            # In a tree of several benchmarks, each takes the options that apply to it.
            metrics = [m for m in options.metrics if find_metric(m, task.metric_group) or (reported and m == REPORTED)]
            options = replace(options, metrics=tuple(metrics), explicit_options=())
        run_name = self._choose_run_name(session, log, dataset)
        run = RunSubmission(run_name, outputs, meta=self.meta, if_taken="replace" if self.should_replace else "refuse")
        if stored:
            return Submission([run], stored.name, None, options, should_score=True)
        new_dataset = DatasetSubmission(dataset, None if self.name else [], self.should_replace)
        return Submission([run], None, new_dataset, options, should_score=True)

    def _find_dataset(self, session: Session, log: Log, log_dataset: Dataset | None) -> Dataset | None:
        """The stored dataset that the log joins."""
        if self.dataset is not None:
            requested = load_dataset(session, catalog.find_dataset(session, self.dataset))
            if log_dataset is None or _measure_agreement(log_dataset, requested) >= _MIN_AGREEMENT:
                return requested
            if self._is_single_log:
                raise log.source.make_error(
                    f'its references are not those of dataset "{self.dataset}". Are its ids different? '
                    f"Leave out {format_option('dataset')} to give it a dataset of its own."
                )
        name = self._choose_dataset_name(log)
        for record in catalog.list_datasets(session):
            if log_dataset is None and normalize_benchmark_name(record.name) == normalize_benchmark_name(name):
                return load_dataset(session, record)
            if log_dataset and name in (record.name, record.name.rpartition("~")[0]):
                stored = load_dataset(session, record)
                if record.fingerprint == log_dataset.fingerprint or _measure_agreement(log_dataset, stored) == 1:
                    return stored
        return None

    def _choose_run_name(self, session: Session | None, log: Log, dataset: Dataset) -> RunName:
        """The model's name, or a numbered one where another log of that model and benchmark has it."""
        if self.run is not None or self.should_replace or session is None:
            return RunName.parse(self.run or log.model, self.step)
        outputs = {
            output.run.name: output
            for output in catalog.list_outputs(session)
            if output.dataset.fingerprint == dataset.fingerprint and output.kind == "predictions"
        }
        texts = sorted(question.prediction or "" for question in log.questions)
        for name in (RunName.parse(name, self.step) for name in iter_names(log.model, [])):
            if (output := outputs.get(name)) is None or output.source == log.source.origin:
                break
            stored = session.fetch_table("evaluation/predictions", output_id=output.output_id)
            if sorted(stored["prediction"].to_pylist()) == texts:
                break
        if name != RunName.parse(log.model, self.step):
            self.notes.append(f'{log.source.label} is the run "{name}", since another log has its model\'s name.')
        return name


def _make_dataset(log: Log, name: str) -> Dataset:
    dataset = log.to_dataset()
    if dataset.kind == "answers" and is_captioning_benchmark(log.benchmark):
        records = [{"image_id": row.id, "caption": text} for row in log.questions for text in row.references]
        dataset = replace(read_dataset(records, ReadOptions()), source=dataset.source)
    return replace(dataset, name=name)


def _has_option_texts(dataset: Dataset | None) -> bool:
    if dataset is None or dataset.kind != "choice":
        return False
    return any(dataset.get_column("queries", "options").flatten().to_pylist())


def _measure_agreement(dataset: Dataset, stored: Dataset) -> float:
    """The share of the questions of `dataset` that `stored` has with the same id, references and category."""
    if (
        "queries" not in dataset.tables
        or "answers" not in stored.tables.get("queries", dataset.image_files).column_names
    ):
        return float(dataset.fingerprint == stored.fingerprint)

    def list_questions(source: Dataset) -> list[tuple[str, list[str], str]]:
        ids, answers = (source.get_column("queries", name).to_pylist() for name in ("query", "answers"))
        references = [sorted(text.lower() for text in texts or ()) for texts in answers]
        return list(zip(ids, references, get_categories(source), strict=True))

    known = {query: (references, category) for query, references, category in list_questions(stored)}
    questions = list_questions(dataset)
    matches = [
        query in known and known[query][0] == references and len({category, known[query][1]} - {""}) < 2
        for query, references, category in questions
    ]
    return sum(matches) / len(questions)
