"""The built-in retrieval metrics. Aliases are the spellings of trec_eval and ir_measures."""

import math
from functools import partial

from rprec.metrics.aggregations import MEDIAN
from rprec.metrics.retrieval import chance
from rprec.metrics.retrieval.metric import RetrievalMetric

_make_rank_metric = partial(
    RetrievalMetric,
    sql_file="metrics/first_rank",
    reach="first",
    lower_is_better=True,
    bounds=None,
    default_value=math.nan,
)
_make_clip_score = partial(RetrievalMetric, reach="first", needs_cosine_scores=True, bounds=None, perfect_value=None)
_RECALL_EXPLANATION = (
    "R@K, which image-text papers report, is 1 if any relevant item is in the top K. "
    "recall@K is the share of all relevant items that are."
)

METRICS = [
    RetrievalMetric(
        name="Rprec", sql_file="metrics/r_precision", reach="R", chance=chance.compute_recall, aliases=("R-precision",)
    ),
    RetrievalMetric(
        name="R",
        sql_file="metrics/success",
        cutoff_rule="required",
        reach="first",
        chance=chance.compute_success,
        aliases=("success",),
        explanation=_RECALL_EXPLANATION,
    ),
    RetrievalMetric(
        name="recall",
        sql_file="metrics/recall",
        cutoff_rule="required",
        chance=chance.compute_recall,
        companion_base_name="R",
        explanation=_RECALL_EXPLANATION,
    ),
    RetrievalMetric(
        name="P",
        sql_file="metrics/precision",
        cutoff_rule="required",
        chance=chance.compute_precision,
        aliases=("precision",),
    ),
    RetrievalMetric(
        name="MRR",
        sql_file="metrics/reciprocal_rank",
        cutoff_rule="optional",
        reach="first",
        chance=chance.compute_reciprocal_rank,
        aliases=("recip_rank", "RR"),
    ),
    RetrievalMetric(
        name="MAP",
        sql_file="metrics/average_precision",
        cutoff_rule="optional",
        chance=chance.compute_average_precision,
        aliases=("map_cut", "AP"),
    ),
    RetrievalMetric(
        name="nDCG",
        sql_file="metrics/ndcg",
        cutoff_rule="optional",
        uses_ideal_gains=True,
        chance=chance.compute_discount,
        aliases=("ndcg_cut",),
    ),
    RetrievalMetric(
        name="MAP@R", sql_file="metrics/average_precision_at_r", reach="R", chance=chance.compute_average_precision
    ),
    _make_rank_metric(name="medR", aggregation=MEDIAN, chance=chance.compute_median_rank),
    _make_rank_metric(name="meanR", chance=chance.compute_mean_rank),
    RetrievalMetric(
        name="Rprec-pool",
        sql_file="metrics/pool_precision",
        cutoff_rule="required",
        reach="pool",
        chance=chance.compute_pool_precision,
    ),
    _make_clip_score(name="CLIPScore", sql_file="metrics/clip_score"),
    _make_clip_score(name="CLIPScore-100", sql_file="metrics/clip_score_100"),
]
