"""The metrics by name, and the grammar of those names."""

import re
from collections.abc import Iterable, Iterator

from rprec.errors import InputError
from rprec.metrics import clusters, matching, verdicts
from rprec.metrics.answers import definitions as answers
from rprec.metrics.base import Metric
from rprec.metrics.captions import definitions as captions
from rprec.metrics.retrieval import definitions as retrieval

_metrics: list[Metric] = [
    *retrieval.METRICS,
    *captions.METRICS,
    *answers.METRICS,
    *clusters.METRICS,
    *verdicts.METRICS,
    *matching.METRICS,
]


def add_metric(metric: Metric) -> None:
    """Register a metric. Only a user's metric, which has a version, can be replaced."""
    namesakes = [other for other in _metrics if _normalize_name(metric.name) in _list_names(other)]
    if built_in := [other for other in namesakes if other.version is None and set(other.groups) & set(metric.groups)]:
        raise InputError(f'"{metric.name}" names the built-in metric {built_in[0].name}. Choose another name.')
    _metrics[:] = [other for other in _metrics if other.version is None or other not in namesakes]
    _metrics.append(metric)


def list_metrics(group: str | None = None) -> list[Metric]:
    return [metric for metric in _metrics if group is None or group in metric.groups]


def find_metric(text: str, group: str | None = None) -> Metric | None:
    """The metric of a group, or of any, that a name in any letter case stands for, as in `ndcg_cut.10`."""
    readings: list[tuple[str, int | None]] = [(text, None)]
    if numbered := re.fullmatch(r"(.+?)\s*[@._]\s*([0-9]{1,12})", text.strip()):
        readings.append((numbered[1], int(numbered[2])))
    for name, cutoff in readings:
        for metric in list_metrics(group):
            if _normalize_name(name) in _list_names(metric) and (resolved := metric.resolve(cutoff)):
                return resolved
    return None


def get_metric(text: str, group: str | None = None) -> Metric:
    if metric := find_metric(text, group):
        return metric
    raise make_unknown_metric_error(text)


def make_unknown_metric_error(text: str, stored_names: Iterable[str] = ()) -> InputError:
    if with_cutoff := find_metric(f"{text}@10"):
        return InputError(f'"{text}" needs a cut-off, as in {with_cutoff.name}.')
    names = dict.fromkeys([*(metric.usage for metric in _metrics), *stored_names])
    return InputError(f'"{text[:60]}" is not a metric. The metrics are: {", ".join(names)}.')


def split_metric_names(texts: Iterable[str]) -> Iterator[str]:
    """Each text may list several names, as in `MAP,MRR` and trec_eval's `P.5,10`."""
    prefix = None
    for name in (name.strip() for text in texts for name in str(text).split(",")):
        if name.isdigit() and prefix:
            yield f"{prefix}@{name}"
        else:
            prefix = numbered[1] if (numbered := re.fullmatch(r"(.+?)\s*[@._]\s*[0-9]+", name)) else None
            yield name


def _list_names(metric: Metric) -> list[str]:
    return [_normalize_name(name) for name in (metric.name, *metric.aliases)]


def _normalize_name(name: str) -> str:
    return name.replace("-", "").replace("_", "").replace(" ", "").lower()
