"""A user's own metric: a function of one prediction and its references."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, SupportsFloat

import numpy as np

from rprec.core.names import validate_name
from rprec.errors import InputError
from rprec.metrics import registry
from rprec.metrics.base import Metric, TextInputs
from rprec.metrics.function_hash import hash_function
from rprec.utils.arrays import Array
from rprec.utils.importing import import_object
from rprec.utils.progress import track_progress

type MetricFunction = Callable[[str, list[str]], float]

_GROUPS = ("answers", "captions", "choice", "yes-no")


@dataclass(frozen=True, kw_only=True, eq=False)
class FunctionMetric(Metric):
    function: MetricFunction

    def resolve(self, cutoff: int | None) -> Metric | None:
        """The version covers the code as it is now, since a notebook can redefine a helper after registration."""
        version = f"{self.version}:{hash_function(self.function, include_mutable=False)}"
        return replace(self, version=version) if cutoff is None else None


def register_metric(
    name: str, function: MetricFunction, lower_is_better: bool = False, version: str | int | None = None
) -> None:
    """Make `function(prediction, references) -> float` a metric of answers and captions, in this process.

    Stored scores are computed again after an edit to the function, to the helpers and constants that it uses,
    or to `version`. Change `version` for anything else that moves its values, such as a model that it calls.
    """
    if "," in validate_name(name, "metric") or ":" in name:
        raise InputError(f'The metric name "{name}" cannot contain a comma or a colon.')
    if not callable(function):
        raise InputError(f'The metric "{name}" needs a function of (prediction, references), not {function!r:.80}.')
    registry.add_metric(
        FunctionMetric(
            name=name,
            groups=_GROUPS,
            compute=lambda inputs: _apply_function(name, function, inputs),
            lower_is_better=bool(lower_is_better),
            bounds=None,
            perfect_value=None,
            version=f"{'' if version is None else version}:{hash_function(function, include_mutable=True)}",
            function=function,
        )
    )


def import_metric(reference: str) -> str:
    """Register the function that `module:function` names, unless its module does, and return the metric's name."""
    function = import_object(reference)
    for metric in registry.list_metrics():
        if isinstance(metric, FunctionMetric) and metric.function is function:
            return metric.name
    name = reference.rpartition(":")[2].rpartition(".")[2]
    register_metric(name, function, getattr(function, "lower_is_better", False), getattr(function, "version", None))
    return name


def _apply_function(name: str, function: MetricFunction, inputs: TextInputs) -> Array:
    """A query without a prediction scores 0."""
    values = np.zeros(len(inputs.predictions))
    pairs = zip(inputs.predictions.to_pylist(), inputs.references.to_pylist(), strict=True)
    with track_progress(name, len(values)) as advance:
        for row, (prediction, references) in enumerate(pairs):
            try:
                values[row] = 0 if prediction is None else _to_finite_number(function(prediction, references))
            except Exception as error:
                raise InputError(
                    f'The metric "{name}" failed on query {inputs.query_ids[row]}, whose prediction is '
                    f"{prediction!r:.80}: {type(error).__name__}: {error}\nNothing was stored."
                ) from error
            advance(1)
    return values


def _to_finite_number(value: Any) -> float:
    if not isinstance(value, SupportsFloat) or not math.isfinite(value):
        raise ValueError(f"it returned {value!r:.60}, which is not a finite number.")
    return float(value)
