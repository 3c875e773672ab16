import json
from pathlib import Path

import pytrec_eval

NAMES = {
    "Rprec": "Rprec",
    "map": "MAP",
    "recip_rank": "MRR",
    "ndcg_cut.10": "nDCG@10",
    "P.10": "P@10",
    "recall.100": "recall@100",
}

with Path("qrels.txt").open() as qrels, Path("run.txt").open() as run:
    evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), set(NAMES))
    scores = evaluator.evaluate(pytrec_eval.parse_run(run)).values()
means = {name: sum(row[measure.replace(".", "_")] for row in scores) / len(scores) for measure, name in NAMES.items()}
print(json.dumps({f"retrieval/{name}": value for name, value in means.items()}))
