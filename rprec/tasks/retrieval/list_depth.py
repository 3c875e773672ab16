"""How deep an output's lists go, and so which metrics they can give."""

import numpy as np

from rprec.core import limits
from rprec.errors import format_count, format_option
from rprec.metrics.base import Metric
from rprec.metrics.retrieval.metric import RetrievalMetric
from rprec.tasks.base import QuerySet
from rprec.utils.arrays import to_numpy


class ListDepth:
    """Exact ranks, and lists of a whole gallery, have an infinite depth."""

    def __init__(self, query_set: QuerySet) -> None:
        self._query_set = query_set
        # As in trec_eval, lists from an open gallery are scored as they are, however short.
        self._is_open_gallery = query_set.task.item_type is None
        self._has_list = query_set["has_output"]
        lengths = to_numpy(query_set.rows["length"], 0)
        is_whole = (lengths >= to_numpy(query_set.rows["gallery"], limits.RANK)) & (
            query_set["found"] >= query_set["present"]
        )
        self._depths = np.where(is_whole | (query_set.output.kind != "lists"), np.inf, lengths)
        self.is_short = self._has_list & (self._depths < query_set["r"])
        # What at least half of the lists reach, so that a few odd ones do not decide.
        listed = self._depths[self._has_list]
        median = np.quantile(listed, 0.5, method="higher") if np.isfinite(listed).any() else np.inf
        self.cutoff = None if self._is_open_gallery or np.isinf(median) else max(1, int(median))

    def list_notes(self, truncation: str) -> list[str]:
        notes = []
        if short_count := int(self.is_short.sum()):
            rule = "Rprec is 0 for them" if truncation == "strict" else "Rprec is their hits over R"
            notes.append(
                f"{format_count(short_count, 'short list')}, with fewer than R results: {rule} ({truncation})."
            )
        if self.cutoff is not None:
            shorter_count = int((self._depths[self._has_list] < self.cutoff).sum())
            shorter = f" ({shorter_count:,} of them sooner)" if shorter_count else ""
            notes.append(f"the lists are cut at {self.cutoff:,}{shorter}, so metrics are reported up to that rank.")
        return notes

    def fit_metric(self, metric: RetrievalMetric) -> tuple[Metric, str | None]:
        """The metric to report in its place, and the reason why that is undefined, if it is."""
        if metric.reach == "pool":
            return metric, self._explain_undefined_pool(metric.k or 0)
        are_all_short = self._has_list.any() and self.is_short[self._has_list].all()
        has_truncation_rule = self._is_open_gallery or self._query_set.options.truncation is not None
        if metric.reach == "R" and are_all_short and not has_truncation_rule:
            choices = " or ".join(format_option("truncation", value) for value in ("strict", "pad"))
            return metric, f"every list is shorter than its R. Give longer lists, or {choices}."
        if self.cutoff is None or metric.cutoff_rule == "never":
            return metric, None
        if metric.k is None:
            return metric.resolve(self.cutoff) or metric, None
        return metric, None if metric.k <= self.cutoff else f"the lists are cut at {self.cutoff:,}. Give longer lists."

    def _explain_undefined_pool(self, pool_size: int) -> str | None:
        query_set, has_list = self._query_set, self._has_list
        gallery_sizes = to_numpy(query_set.rows["gallery"], 0)[has_list]
        hides_relevant_items = np.isfinite(self._depths) & (query_set["found"] < query_set["present"])
        if not gallery_sizes.all() or hides_relevant_items[has_list].any():
            return "it needs full ranks: give embeddings, a similarity matrix or lists of the whole gallery."
        max_size = int((gallery_sizes - query_set["present"][has_list]).min(initial=limits.RANK)) + 1
        return (
            None if pool_size <= max_size else f"some queries have only enough distractors for a pool of {max_size:,}."
        )
