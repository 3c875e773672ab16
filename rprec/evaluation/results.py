"""One output's scores under one protocol, and storing them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from rprec.evaluation.metric_lookup import to_record
from rprec.metrics.aggregations import MEAN, MEDIAN, make_corpus_statistics
from rprec.metrics.base import MetricResult
from rprec.storage.catalog import OutputRecord
from rprec.storage.scores import ScoringRecord, define_metrics, load_scorings
from rprec.storage.session import SCHEMA, Session
from rprec.tasks.base import ProtocolTerms, QuerySet, Task
from rprec.utils.arrays import Array, combine_chunks, to_numpy


@dataclass(frozen=True)
class EvaluationResult:
    query_set: QuerySet
    protocol: str
    terms: ProtocolTerms
    scores: list[MetricResult]
    # Further rows of the scoring that the task asked to store, by table name.
    tables: dict[str, pa.Table] = field(default_factory=dict)

    @property
    def output(self) -> OutputRecord:
        return self.query_set.output

    @property
    def task(self) -> Task:
        return self.query_set.task

    @property
    def primary_score(self) -> MetricResult:
        """Of the defined scores where there are any, the one that says most about the output."""
        scores = {score.metric.name: score for score in self.scores if score.value is not None}
        scores = scores or {score.metric.name: score for score in self.scores}
        return scores[self.task.choose_primary_metric(self.output.dataset, list(scores))]

    def find_scoring_id(self, session: Session) -> int:
        """For SQL over the stored scores, once they are saved."""
        key = ("scoring_id", self.output.output_id, self.protocol)
        if key not in session.cache:
            session.cache[key] = self._load_scoring(session).scoring_id  # type: ignore[union-attr]
        return int(session.cache[key])

    def load_values(self, session: Session, score: MetricResult) -> Array:
        """One value for each query of the set, NaN where there is none."""
        if score.statistics is not None:
            return score.statistics[:, 0]
        if score.value is None:
            return np.full(len(self.query_set), np.nan)
        arguments = {"scoring_id": self.find_scoring_id(session), "metric": score.metric.name}
        return self.query_set.align(session.fetch_table("evaluation/query_values", **arguments), "value")

    def load_statistics(self, session: Session, score: MetricResult) -> Array:
        """What the metric's aggregation takes: one row for each query of the set."""
        if score.statistics is not None:
            return score.statistics
        values, metric = self.load_values(session, score), score.metric
        if score.value is None or metric.aggregation in (MEAN, MEDIAN):
            return values[:, None]
        if not metric.aggregation.is_decomposable:
            return make_corpus_statistics(values, score.value)
        arguments = {"scoring_id": self.find_scoring_id(session), "name": metric.statistics_name}
        stored = combine_chunks(session.fetch_table("evaluation/query_statistics", **arguments)["statistics"])
        return np.column_stack([values, to_numpy(stored.flatten()).reshape(len(values), -1)])

    def save(self, session: Session) -> None:
        """Store the scoring, and those of its defined scores that are not stored in this version."""
        scoring = self._load_scoring(session) or self._insert_scoring(session)
        stored_versions = {name: record.version for name, record in scoring.scores.items()}
        scores = [
            score
            for score in self.scores
            if score.value is not None and (score.metric.name, score.metric.version) not in stored_versions.items()
        ]
        if not scores:
            return
        define_metrics(session, [to_record(self.task.name, score.metric) for score in scores])
        for score in scores:
            if score.metric.version is not None:
                arguments = {"output_id": self.output.output_id, "protocol": self.protocol, "metric": score.metric.name}
                session.run("storage/delete_scores", **arguments)
        self._insert_scores(session, scoring.scoring_id, scores)
        for table, rows in self.tables.items():
            if not len(
                session.fetch_table("storage/rows_of_scoring", table=f"{SCHEMA}.{table}", id=scoring.scoring_id)
            ):
                session.append(table, rows, scoring_id=scoring.scoring_id)
        names = [*stored_versions, *(score.metric.name for score in scores)]
        primary_metric = self.task.choose_primary_metric(self.output.dataset, names)
        session.run("storage/set_primary_metric", scoring_id=scoring.scoring_id, metric=primary_metric)

    def _load_scoring(self, session: Session) -> ScoringRecord | None:
        return load_scorings(session, [self.output.output_id])[self.output.output_id].get(self.protocol)

    def _insert_scoring(self, session: Session) -> ScoringRecord:
        missing = self.query_set.options.missing if self.query_set.counts["missing"] else None
        scoring = ScoringRecord(session.fetch_one("storage/next_scoring_id")[0], missing)
        session.insert(
            "scorings",
            scoring_id=scoring.scoring_id,
            output_id=self.output.output_id,
            protocol=self.protocol,
            terms=json.dumps(self.terms),
            missing=missing,
            primary_metric=None,
        )
        return scoring

    def _insert_scores(self, session: Session, scoring_id: int, scores: list[MetricResult]) -> None:
        summaries = {
            "metric": [score.metric.name for score in scores],
            "version": pa.array([score.metric.version for score in scores], pa.string()),
            **{name: pa.array([getattr(s, name) for s in scores], pa.float64()) for name in ("value", "std", "chance")},
        }
        session.append("scores", pa.table(summaries), scoring_id=scoring_id, n=len(self.query_set))
        keys = self.query_set.rows["query_key"]

        def iter_values() -> Iterator[pa.Table]:
            for score in scores:
                values = np.ascontiguousarray(self.load_values(session, score))
                if not (is_unknown := np.isnan(values)).all():
                    names = pa.repeat(score.metric.name, len(keys))
                    yield pa.table({"metric": names, "query_key": keys, "value": pa.array(values, mask=is_unknown)})

        session.append("query_scores", iter_values(), scoring_id=scoring_id)
        by_name = {s.metric.statistics_name: s.statistics for s in scores if s.metric.aggregation.is_decomposable}
        for name, statistics in by_name.items():
            if statistics is None or statistics.shape[1] == 1:
                continue
            if not session.fetch_one("evaluation/has_statistics", scoring_id=scoring_id, name=name)[0]:
                lists = pa.FixedSizeListArray.from_arrays(statistics[:, 1:].ravel(), statistics.shape[1] - 1)
                rows = pa.table({"query_key": keys, "statistics": lists})
                session.append("query_statistics", rows, scoring_id=scoring_id, name=name)
