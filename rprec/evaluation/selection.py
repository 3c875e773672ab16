"""Resolving run names, globs, metadata filters and `RUN@best` to outputs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean
from typing import Any

from rprec.core.names import RunName
from rprec.core.options import ScoreOptions
from rprec.errors import InputError, format_count, format_examples, format_option
from rprec.evaluation.evaluator import Evaluator
from rprec.evaluation.protocols import describe_differences
from rprec.evaluation.results import EvaluationResult
from rprec.evaluation.run_metadata import check_group_key, describe_filter, describe_values, matches_filter
from rprec.storage import catalog
from rprec.storage.catalog import OutputRecord

# The outputs of one run at one step.
type RunOutputs = list[OutputRecord]

_BEST_SUFFIX = "@best"


def select_all_steps(evaluator: Evaluator, runs: Sequence[str], options: ScoreOptions) -> list[OutputRecord]:
    """A bare name is all its steps, and no name is every run."""
    steps = [step for pattern in _list_patterns(runs, options) for step in _select_steps(evaluator, pattern, options)]
    return [output for step in _check_selection(evaluator, steps, options) for output in step]


def select_last_steps(evaluator: Evaluator, runs: Sequence[str], options: ScoreOptions) -> list[RunOutputs]:
    """A bare name is its last step that has an output."""
    steps = [
        step
        for pattern in _list_patterns(runs, options)
        for step in _keep_last_steps(_select_steps(evaluator, pattern, options))
    ]
    return _check_selection(evaluator, steps, options)


def select_last_step(evaluator: Evaluator, run: str, options: ScoreOptions) -> RunOutputs:
    """As `select_last_steps`, where `run` must match exactly one run."""
    steps = _check_selection(evaluator, _keep_last_steps(_select_steps(evaluator, str(run), options)), options)
    if len(steps) > 1:
        names = format_examples((step[0].run.name for step in steps), 8)
        raise InputError(f'"{run}" must name one run, and matches {format_count(len(steps), "run")}: {names}.')
    return steps[0]


def select_base_and_runs(
    evaluator: Evaluator, base: str, runs: Sequence[str], options: ScoreOptions
) -> tuple[RunOutputs, list[RunOutputs]]:
    """`where` filters the base only if it matches several runs."""
    _list_patterns([base, *runs] if runs else [], options)
    name = RunName.parse(base.removesuffix(_BEST_SUFFIX)).name
    is_ambiguous = len(catalog.match_run_names(evaluator.session, name)) > 1
    base_outputs = select_last_step(evaluator, base, options if is_ambiguous else replace(options, where={}))
    uses_best = not runs or any(str(run).endswith(_BEST_SUFFIX) for run in runs)
    steps = select_last_steps(evaluator, runs, options if uses_best else replace(options, select_on=None))
    return base_outputs, steps


def select_group_members(
    evaluator: Evaluator, runs: Sequence[str], key: str, options: ScoreOptions
) -> list[OutputRecord]:
    """The last step of each run that counts in a group."""
    outputs = [output for step in select_last_steps(evaluator, runs, options) for output in step]
    return filter_group_members(outputs, runs, key)


def filter_group_members(outputs: list[OutputRecord], runs: Sequence[str], key: str) -> list[OutputRecord]:
    """The output that a restart moved to `NAME~1` does not count as another seed, unless `runs` names it."""
    check_group_key(outputs, key)
    names = {output.run.name.name for output in outputs}

    def is_displaced(name: str) -> bool:
        return name not in runs and (match := re.fullmatch(r"(.+)~[0-9]+", name)) is not None and match[1] in names

    return [output for output in outputs if not is_displaced(output.run.name.name)]


def _list_patterns(runs: Sequence[str], options: ScoreOptions) -> list[str]:
    patterns = [str(run) for run in runs] or ["*" + _BEST_SUFFIX * bool(options.select_on)]
    if options.select_on and not any(pattern.endswith(_BEST_SUFFIX) for pattern in patterns):
        raise InputError(f"{format_option('select_on')} applies only to RUN@best, as in {patterns[0]}@best.")
    return patterns


def _list_steps(evaluator: Evaluator) -> list[RunOutputs]:
    """Every step that has an output. A step inherits the metadata of the run's earlier steps."""
    steps = []
    metadata: dict[str, dict[str, Any]] = {}
    for run, outputs in groupby(catalog.list_outputs(evaluator.session), lambda output: output.run):
        meta = metadata[run.name.name] = metadata.get(run.name.name, {}) | run.meta
        steps.append([replace(output, run=replace(run, meta=meta)) for output in outputs])
    return steps


def _select_steps(evaluator: Evaluator, pattern: str, options: ScoreOptions) -> list[RunOutputs]:
    names = catalog.list_run_names(evaluator.session)
    if not names and pattern.startswith("*"):
        raise InputError("The store has no run to score. Add one with `rprec eval` or `rprec ingest`.")
    is_best = pattern.endswith(_BEST_SUFFIX) and pattern not in names
    text = pattern.removesuffix(_BEST_SUFFIX) if is_best else pattern
    run_ids = {run.run_id for run in catalog.find_runs(evaluator.session, text)}
    if not run_ids:
        subject = "The store has no run" if text == "*" else f'Run "{text}" has no output'
        raise InputError(f"{subject} to score, only scalars or incomplete batches.")
    steps = [step for step in _list_steps(evaluator) if step[0].run.run_id in run_ids]
    matches = [step for step in steps if matches_filter(step[0].run, options.where)]
    if not is_best:
        return matches
    runs = groupby(matches, lambda step: step[0].run.name.name)
    return [_select_best_step(evaluator, list(run_steps), options) for _, run_steps in runs]


def _keep_last_steps(steps: list[RunOutputs]) -> list[RunOutputs]:
    return list({step[0].run.name.name: step for step in steps}.values())


def _check_selection(evaluator: Evaluator, steps: list[RunOutputs], options: ScoreOptions) -> list[RunOutputs]:
    """The steps without duplicates. Only `where` can leave none."""
    if not steps:
        outputs = [step[0] for step in _list_steps(evaluator)]
        values = " ".join(describe_values(outputs, key) for key in options.where)
        raise InputError(f"No selected run has the metadata {describe_filter(options.where)}. {values}")
    return list({step[0].run.run_id: step for step in steps}.values())


def _select_best_step(evaluator: Evaluator, steps: list[RunOutputs], options: ScoreOptions) -> RunOutputs:
    """The earliest step with the best primary metric on `select_on`, averaged over that dataset's tasks."""
    name, dataset = steps[0][0].run.name.name, options.select_on
    if dataset is None:
        raise InputError(f"{name}@best needs {format_option('select_on', 'DATASET')}, on which the step is chosen.")
    outputs = [output for step in steps for output in step if output.dataset.name == dataset]
    if not outputs:
        datasets = format_examples(dict.fromkeys(output.dataset.name for step in steps for output in step), 8)
        raise InputError(f'Run "{name}" has no output on "{dataset}" to choose a step by. It has: {datasets}.')
    # The options of the reported scores, such as a subset, are about other datasets.
    selection_options = ScoreOptions(missing=options.missing, threads=options.threads)
    results = evaluator.evaluate(outputs, selection_options, together=True)
    tasks = dict.fromkeys(result.task.name for result in results)
    task_gains = [_get_gains([result for result in results if result.task.name == task]) for task in tasks]
    candidates = [step for step in steps if all(step[0].run.run_id in gains for gains in task_gains)]
    if not candidates:
        raise InputError(f'No step of run "{name}" has a primary metric for every task of "{dataset}".')
    return max(candidates, key=lambda step: fmean(gains[step[0].run.run_id] for gains in task_gains))


def _get_gains(results: list[EvaluationResult]) -> dict[int, float]:
    """By run id, the primary metric of one task's results, negated where lower is better."""
    last = results[-1]
    for result in results:
        if reason := describe_differences(result.terms, last.terms):
            raise InputError(f"The {result.output} and the {last.output} cannot be ranked for @best: {reason}")
    metric = last.primary_score.metric
    return {
        result.output.run.run_id: -score.value if metric.lower_is_better else score.value
        for result in results
        for score in result.scores
        if score.metric == metric and score.value is not None
    }
