"""An evaluation store for vision-language models: retrieval, captions and VQA in one DuckDB file."""

from rprec.errors import InputError, MissingExtraError, RprecError, RprecWarning, StoreBusyError, StoreError
from rprec.version import __version__

# Lazy, so that `import rprec` and `rprec --help` wait for no large library.
lazy from rprec.api.database import Database
lazy from rprec.api.demo import demo
lazy from rprec.api.functions import r_precision, recall_at_k
lazy from rprec.api.opening import open
lazy from rprec.api.rpdata import build_rpdata
lazy from rprec.api.run import Run
lazy from rprec.api.suites import evaluate
lazy from rprec.metrics.answers.standalone import vqa_exact_match
lazy from rprec.metrics.captions import bleu4
lazy from rprec.metrics.custom import register_metric
lazy from rprec.rendering.result import Result
lazy from rprec.synthetic import Model, Suite, build_eval_suite

__all__ = [
    "Database",
    "InputError",
    "MissingExtraError",
    "Model",
    "Result",
    "RprecError",
    "RprecWarning",
    "Run",
    "StoreBusyError",
    "StoreError",
    "Suite",
    "__version__",
    "bleu4",
    "build_eval_suite",
    "build_rpdata",
    "demo",
    "evaluate",
    "open",
    "r_precision",
    "recall_at_k",
    "register_metric",
    "vqa_exact_match",
]
