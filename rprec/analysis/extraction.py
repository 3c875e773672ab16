"""What extraction explains: differences from a harness's verdicts, and checks of a run's answers."""

import numpy as np

from rprec.core.names import REPORTED
from rprec.evaluation.results import EvaluationResult
from rprec.storage.imported_scores import load_imported_scores
from rprec.storage.session import Session


def describe_differences(session: Session, results: list[EvaluationResult]) -> list[str]:
    """For each output with a harness's verdicts, on how many of them rprec differs."""
    notes, has_listed_rows = [], False
    for result in results:
        output = result.output
        if REPORTED not in output.imported_metrics:
            continue
        verdicts = load_imported_scores(session, output, REPORTED)
        if extractor := result.terms.get("extractor"):
            run = output.run.name
            arguments = {"run": run.name, "step": run.step, "dataset": output.dataset.name, "extractor": extractor}
            [count] = session.fetch_one("evaluation/differing_verdicts", **arguments)
            has_listed_rows |= count > 0
        else:
            values = result.load_values(session, result.primary_score)
            count = np.count_nonzero(abs(values - result.query_set.align(verdicts, "value")) > 1e-6)
        # The score itself is undefined where there is one verdict for several rows.
        mean = (
            f", whose mean verdict is {np.mean(verdicts['value']):.4f}" if len(verdicts) < len(result.query_set) else ""
        )
        notes.append(
            f"{output.run.name} ({output.dataset.name}): rprec differs from the harness on {count:,} "
            f"of {len(verdicts):,} rows{mean}."
        )
    advice = '`rprec sql "from extracted_answers where differs"` lists the extracted answers that differ.'
    return [*notes, advice] if has_listed_rows else notes
