"""The definitions of metrics, and the summaries of stored scores."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

import pyarrow as pa

from rprec.core.options import MissingPolicy
from rprec.storage.conflicts import ConflictError
from rprec.storage.session import Session


@dataclass(frozen=True)
class MetricRecord:
    """A row of the table `metrics`. Only a user's function has a `version`."""

    task: str
    metric: str
    lower_is_better: bool
    aggregation: str
    parameter: int | None
    statistics_name: str
    perfect_value: float | None
    version: str | None


@dataclass(frozen=True)
class ScoreRecord:
    version: str | None
    value: float
    std: float | None
    chance: float | None


@dataclass(frozen=True)
class ScoringRecord:
    """One output under one protocol. `missing` is the policy that was chosen where it lacks queries."""

    scoring_id: int
    missing: MissingPolicy | None
    scores: dict[str, ScoreRecord] = field(default_factory=dict)


def load_scorings(session: Session, output_ids: Iterable[int]) -> dict[int, dict[str, ScoringRecord]]:
    """By output id and protocol, the oldest first."""
    scorings: dict[int, dict[str, ScoringRecord]] = {output_id: {} for output_id in output_ids}
    # The next query takes several times as long to plan, and a new output has no scoring.
    if not session.fetch_one("storage/has_scorings", output_ids=list(scorings))[0]:
        return scorings
    for row in session.fetch_rows("storage/scorings", output_ids=list(scorings)):
        new = ScoringRecord(row["scoring_id"], row["missing"])
        scoring = scorings[row["output_id"]].setdefault(row["protocol"], new)
        if row["metric"] is not None:
            scoring.scores[row["metric"]] = ScoreRecord(row["version"], row["value"], row["std"], row["chance"])
    return scorings


def list_metric_records(session: Session) -> list[MetricRecord]:
    """The definitions under which some output has scores."""
    return [MetricRecord(**row) for row in session.fetch_rows("storage/metrics")]


def delete_unused_metrics(session: Session) -> None:
    session.run("storage/delete_unused_metrics", used=session.fetch_table("storage/metrics"))


def define_metrics(session: Session, records: Iterable[MetricRecord]) -> None:
    """A user's function replaces its earlier version. Any other change of meaning is refused."""
    stored = {(record.task, record.metric): record for record in list_metric_records(session)}
    changed = [new for new in dict.fromkeys(records) if stored.get((new.task, new.metric)) != new]
    for new in changed:
        old = stored.get((new.task, new.metric))
        if old and None in (old.version, new.version) and replace(old, perfect_value=new.perfect_value) != new:
            origin = "imported or built-in" if old.version is None else "computed by a function"
            raise ConflictError(
                f'The store already has other scores named "{new.metric}" for the task {new.task} ({origin}, '
                f"{'lower' if old.lower_is_better else 'higher'} is better).",
                "Give the new metric another name.",
            )
    if changed:
        session.run("storage/define_metrics", definitions=pa.Table.from_pylist([asdict(new) for new in changed]))
