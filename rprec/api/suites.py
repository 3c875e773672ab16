"""Evaluating a model on the synthetic suite."""

from rprec.api import opening
from rprec.api.run import Metrics
from rprec.synthetic import Model, Suite
from rprec.synthetic.evaluation import add_datasets, log_outputs


def evaluate(model: Model, suite: Suite) -> Metrics:
    """R@1, R@5, R@10 and MRR in both directions, VQA exact match, BLEU-4 and CIDEr, as `{"t2i/R@1": ...}`."""
    db = opening.open(":memory:", park=False)
    add_datasets(db, suite)
    return log_outputs(db.run("model"), model, suite)
