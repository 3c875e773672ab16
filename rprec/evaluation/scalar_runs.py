"""Selecting runs for the commands that also read logged scalars, for which a run needs no output."""

import json
from collections.abc import Sequence

from rprec.core.names import RunName
from rprec.core.options import ScoreOptions
from rprec.evaluation.evaluator import Evaluator
from rprec.evaluation.run_metadata import matches_filter
from rprec.evaluation.selection import select_all_steps
from rprec.storage.catalog import OutputRecord, RunRecord, match_run_names


def select_runs_and_outputs(
    evaluator: Evaluator, patterns: Sequence[str], options: ScoreOptions
) -> tuple[list[RunRecord], list[OutputRecord]]:
    """One record for each selected run name, with the merged metadata of its steps, and `select_all_steps`."""
    rows = evaluator.session.fetch_rows("analysis/run_metadata")
    runs = {
        row["name"]: RunRecord(row["first_run_id"], RunName(row["name"]), {**json.loads(text) for text in row["metas"]})
        for row in rows
    }
    scored_names = {row["name"] for row in rows if row["has_outputs"]}
    scalar_only_names: list[str] = []
    output_patterns = []
    for pattern in patterns:
        names = match_run_names(evaluator.session, RunName.parse(pattern).name)
        matches = [name for name in names if matches_filter(runs[name], options.where)]
        scalar_only_names += [name for name in matches if name not in scored_names]
        # Where nothing matches, select_all_steps says why.
        if not matches or scored_names.intersection(matches):
            output_patterns.append(pattern)
    outputs = select_all_steps(evaluator, output_patterns, options) if output_patterns else []
    selected = dict.fromkeys([*(output.run.name.name for output in outputs), *scalar_only_names])
    return [runs[name] for name in selected], outputs
