"""Which metric a name stands for on one output: its imported scores, a registered metric, or stored scores."""

from functools import cached_property
from typing import Never

from rprec.core.names import REPORTED
from rprec.core.options import ScoreOptions
from rprec.errors import InputError, format_examples
from rprec.metrics import registry
from rprec.metrics.base import Metric, UndefinedMetricError
from rprec.storage.catalog import OutputRecord
from rprec.storage.scores import MetricRecord, list_metric_records
from rprec.storage.session import Session
from rprec.tasks.registry import get_output_task


class MetricLookup:
    """A metric that is only known from the store is described there. No code is imported for it."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def find(self, output: OutputRecord, name: str) -> Metric | None:
        registered = registry.find_metric(name, get_output_task(output).metric_group)
        if registered and name not in output.imported_metrics:
            return registered
        records = [record for record in self._records if record.task == output.task.name]
        matches = [r for r in records if r.metric == name] or [r for r in records if r.metric.lower() == name.lower()]
        return _to_metric(matches[0]) if matches else None

    def list_requested(self, output: OutputRecord, options: ScoreOptions) -> list[Metric]:
        """Those of the options' metrics that apply to the output, or else its defaults and its imported scores."""
        defaults = () if output.kind == "scores" else get_output_task(output).get_default_metrics(output.dataset)
        metrics = (self.find(output, name) for name in options.metrics or (*defaults, *output.imported_metrics))
        return list(dict.fromkeys(metric for metric in metrics if metric))

    def check_names(self, outputs: list[OutputRecord], names: tuple[str, ...]) -> None:
        """Each name must stand for a metric of at least one of the outputs."""
        for name in names:
            if any(self.find(output, name) for output in outputs):
                continue
            if metric := registry.find_metric(name):
                tasks = format_examples(dict.fromkeys(output.task.name for output in outputs), 8)
                raise InputError(
                    f"{metric.name} is a metric of {' and '.join(metric.groups)}, and the runs have only {tasks}."
                )
            stored = [record.metric for record in self._records if self.find(outputs[0], record.metric)]
            raise registry.make_unknown_metric_error(name, stored)

    @cached_property
    def _records(self) -> list[MetricRecord]:
        return list_metric_records(self._session)


def to_record(task: str, metric: Metric) -> MetricRecord:
    aggregation = metric.aggregation
    return MetricRecord(
        task,
        metric.name,
        metric.lower_is_better,
        aggregation.name,
        aggregation.parameter,
        metric.statistics_name,
        metric.perfect_value,
        metric.version,
    )


def _to_metric(record: MetricRecord) -> Metric:
    reason = (
        "no scores of that name were imported for this run."
        if record.version is None
        else "its function is not registered here, and this run has no stored scores of its current version."
    )

    def raise_undefined(_: object) -> Never:
        raise UndefinedMetricError(reason)

    return Metric(
        name=record.metric,
        groups=(),
        compute=raise_undefined,
        lower_is_better=record.lower_is_better,
        is_diagnostic=record.metric == REPORTED,
        bounds=None if record.perfect_value is None else (0.0, 1.0),
        perfect_value=record.perfect_value,
        version=record.version,
    )
