"""Datasets and runs whose accuracy a test chooses."""

import numpy as np


def add_questions(db, dataset, size):
    """The dataset's name is in the question ids, so that two datasets of one size are not copies."""
    db.add_dataset(dataset, [{"question_id": f"{dataset}-{n}", "answer": "cat"} for n in range(size)])


def log_hits(db, run, dataset, hits, **meta):
    """Answer the questions for which `hits` is true correctly."""
    db.run(run, meta=meta).log_answers(dataset, np.where(hits, "cat", "dog").tolist())
