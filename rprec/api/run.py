"""A run at one step, to which a model's outputs are logged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rprec.api.arguments import Encoding, Ids, Names, PathLike, build_read_options, build_score_options
from rprec.core.names import validate_name
from rprec.core.options import MatrixRows, MissingPolicy, ScoreOptions, Similarity, Truncation
from rprec.core.outputs import ModelOutput, PredictionKind, SimilarityMatrix
from rprec.errors import InputError, warn
from rprec.evaluation.scalar_logging import log_scalars
from rprec.evaluation.submission import RunSubmission, Submission
from rprec.evaluation.transactions import TransactionManager
from rprec.rendering.result import Result
from rprec.storage.catalog import OutputRecord
from rprec.storage.session import Session
lazy from rprec.evaluation import reading
lazy from rprec.evaluation.appending import finish_outputs
lazy from rprec.evaluation.pipeline import score_outputs
lazy from rprec.evaluation.results import EvaluationResult
lazy from rprec.readers import ReadOptions, is_path, read_matrix, read_predictions, read_rankings, read_scores

type Metrics = dict[str, float]

# The arguments of `log_*` that are fields of a model output.
_OUTPUT_OPTIONS = (
    "task",
    "lower_is_better",
    "include_self",
    "exclude_query_id",
    "rows",
    "top_k",
    "folds",
    "device",
    "encoder",
)


class Run:
    """Made by `Database.run`. Each `log_*` stores an output, scores it, and returns `{"task/metric": value}`.

    Data is a path or a Python value, and arrays may be NumPy's or torch's. `dataset` may be None where only one
    fits. `image_ids`, `text_ids` and the like name the rows of arrays. `score=False` only stores. The other keyword
    arguments are those of `Database.eval`.

    With `append=True` the data is one batch of the output, from any process. The call returns `{}` until the batches
    cover every query, or every query of `subset`.
    """

    def __init__(self, transactions: TransactionManager, template: RunSubmission) -> None:
        self._transactions, self._template = transactions, template
        self._stored: list[OutputRecord] = []
        self._descriptions: list[str] = []

    @property
    def name(self) -> str:
        return self._template.run.name

    @property
    def step(self) -> int | None:
        return self._template.run.step

    def __repr__(self) -> str:
        return f"<rprec run {self._template.run} in {self._transactions.store.label}>"

    def get_outputs(self) -> Result:
        """The outputs that the last `log_*` of this object stored."""
        rows = [{**output.identity, "source": output.source} for output in self._stored]
        advice = [f"`rprec score {output.run.name}` scores it." for output in self._stored[:1]]
        return Result.of(rows, notes=[*reading.format_descriptions(self._descriptions), *advice])

    def log_rankings(
        self,
        dataset: str | None,
        rankings: Any,
        *,
        append: bool = False,
        lower_is_better: bool = False,
        include_self: bool = False,
        exclude_query_id: bool = False,
        folds: int | None = None,
        image_ids: Ids = None,
        text_ids: Ids = None,
        query_ids: Ids = None,
        item_ids: Ids = None,
        sample_ids: Ids = None,
        generated_ids: Ids = None,
        columns: Mapping[str, str] | None = None,
        score: bool = True,
        metrics: Names = None,
        task: str | None = None,
        truncation: Truncation | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        keep_empty: bool = False,
        min_grade: float | None = None,
        deduplicate: bool | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Metrics:
        """`{query: [items]}`, `{query: {item: score}}`, an array of gallery row numbers, a data frame, or files."""
        options = build_read_options(arguments := locals())
        is_file_list = isinstance(rankings, list | tuple) and len(rankings) > 0 and all(map(is_path, rankings))
        shards = [read_rankings(shard, options) for shard in (rankings if is_file_list else [rankings])]
        return self._log(shards, arguments, options)

    def log_embeddings(
        self,
        dataset: str | None = None,
        images: Any = None,
        texts: Any = None,
        *,
        queries: Any = None,
        items: Any = None,
        samples: Any = None,
        generated: Any = None,
        similarity: Similarity = "cosine",
        top_k: int = 10,
        folds: int | None = None,
        include_self: bool = False,
        exclude_query_id: bool = False,
        encoder: str | None = None,
        device: str | None = None,
        image_ids: Ids = None,
        text_ids: Ids = None,
        query_ids: Ids = None,
        item_ids: Ids = None,
        sample_ids: Ids = None,
        generated_ids: Ids = None,
        columns: Mapping[str, str] | None = None,
        score: bool = True,
        metrics: Names = None,
        task: str | None = None,
        truncation: Truncation | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        keep_empty: bool = False,
        min_grade: float | None = None,
        deduplicate: bool | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Metrics:
        """`images` and `texts`, `queries` and `items`, `samples`, or `generated` and `texts`.

        Each is an array, a file, or a list or iterator of batches or of files. Rows follow the order of the
        dataset's file unless their ids are given.
        """
        options = build_read_options(arguments := locals())
        return self._log(
            [replace(reading.read_embeddings(arguments, options), similarity=similarity)], arguments, options
        )

    def log_similarity(
        self,
        dataset: str | None,
        similarity: Any,
        *,
        rows: MatrixRows | None = None,
        lower_is_better: bool = False,
        top_k: int = 10,
        folds: int | None = None,
        include_self: bool = False,
        exclude_query_id: bool = False,
        device: str | None = None,
        image_ids: Ids = None,
        text_ids: Ids = None,
        query_ids: Ids = None,
        item_ids: Ids = None,
        sample_ids: Ids = None,
        score: bool = True,
        metrics: Names = None,
        task: str | None = None,
        truncation: Truncation | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        keep_empty: bool = False,
        min_grade: float | None = None,
        deduplicate: bool | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Metrics:
        """A matrix of scores. A square one of images and texts needs `rows="texts"` or `"images"`."""
        options = build_read_options(arguments := locals())
        source = reading.describe_source(similarity, "similarity")
        return self._log(
            [SimilarityMatrix(source=source, matrix=read_matrix(similarity, "similarity", options))], arguments, options
        )

    def log_captions(
        self,
        dataset: str | None,
        captions: Any,
        *,
        append: bool = False,
        columns: Mapping[str, str] | None = None,
        score: bool = True,
        metrics: Names = None,
        task: str | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Metrics:
        """`{image: caption}`, records, a file, or a list of captions in the order of the dataset's images."""
        return self._log_predictions(captions, "captions", locals())

    def log_answers(
        self,
        dataset: str | None,
        answers: Any,
        *,
        append: bool = False,
        columns: Mapping[str, str] | None = None,
        score: bool = True,
        metrics: Names = None,
        task: str | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        extractor: str | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Metrics:
        """`{question id: answer}`, records, a file, or a list of answers in the order of the questions."""
        return self._log_predictions(answers, "answers", locals())

    def log_clusters(
        self,
        dataset: str | None,
        clusters: Any,
        *,
        columns: Mapping[str, str] | None = None,
        score: bool = True,
        metrics: Names = None,
        task: str | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Metrics:
        """`{sample: cluster}`, a file, or a list of cluster ids in the order of the samples."""
        return self._log_predictions(clusters, "clusters", locals())

    def log_scores(
        self,
        dataset: str | None,
        scores: Any,
        lower_is_better: bool = False,
        *,
        append: bool = False,
        columns: Mapping[str, str] | None = None,
        score: bool = True,
        metrics: Names = None,
        task: str | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Metrics:
        """Scores made elsewhere: `{metric: {query: value}}`, or a table with an id column and a column a metric.

        They attach to this run's output on the dataset, or stand alone. A new dataset name makes a dataset of the ids.
        """
        options = build_read_options(arguments := locals())
        return self._log([read_scores(scores, options)], arguments, options)

    def log_scalars(self, values: dict[str, Any] | None = None, /, **named: Any) -> Metrics:
        """Numbers of your own, such as `loss=0.83`, which `curve` draws beside the metrics."""
        scalars = {}
        for name, value in ((values or {}) | named).items():
            try:
                scalars[validate_name(name, "scalar")] = float(value.item() if hasattr(value, "item") else value)
            except (TypeError, ValueError, RuntimeError) as error:
                raise InputError(f'The scalar "{name}" must be one number: {error}') from error
        if scalars:
            log_scalars(self._transactions, replace(self._template, scalars=scalars))
        return scalars

    def finish(
        self,
        dataset: str | None = None,
        *,
        missing: MissingPolicy,
        metrics: Names = None,
        config: PathLike | None = None,
    ) -> Metrics:
        """Store and score this run's incomplete outputs as they are. `missing` is the policy for the absent queries."""
        options = build_score_options(arguments := locals(), build_read_options(arguments))

        def write(session: Session) -> list[EvaluationResult]:
            self._stored = finish_outputs(session, self._template, dataset)
            return score_outputs(session, Submission(options=options), self._stored)

        return _to_metrics(self._transactions.run_write_transaction(write), options)

    def _log_predictions(self, value: Any, kind: PredictionKind, arguments: Mapping[str, Any]) -> Metrics:
        """Only `Path` objects are shards, since a list of strings is a list of predictions."""
        options = build_read_options(arguments)
        is_file_list = (
            isinstance(value, list | tuple) and len(value) > 0 and all(hasattr(v, "__fspath__") for v in value)
        )
        return self._log(
            [read_predictions(v, kind, options) for v in (value if is_file_list else [value])], arguments, options
        )

    def _log(self, shards: Sequence[ModelOutput], arguments: Mapping[str, Any], read_options: ReadOptions) -> Metrics:
        ids, options = reading.read_row_ids(arguments, read_options), build_score_options(arguments, read_options)
        read_options.check_all_used()
        output_options = {name: arguments.get(name) for name in _OUTPUT_OPTIONS}
        outputs = reading.configure_outputs(reading.merge_shards(shards), ids, **output_options)
        run = replace(self._template, outputs=outputs, append=arguments.get("append", False))
        result = self._transactions.log(
            Submission([run], arguments["dataset"], options=options, should_score=arguments["score"])
        )
        self._stored, self._descriptions = result.outputs if result else [], [output.description for output in outputs]
        return _to_metrics(result.results, options) if result else {}


def _to_metrics(results: list[EvaluationResult], options: ScoreOptions) -> Metrics:
    metrics = {}
    for result in results:
        if not options.missing:
            for note in result.query_set.notes:
                if note.startswith("missing"):
                    warn(f"{result.output}: {note}")
        for score in result.scores:
            if score.value is not None:
                metrics[f"{result.task.name}/{score.metric.name}"] = score.value
            elif options.metrics:
                warn(f"{score.metric.name} is undefined, and left out: {score.reason}")
    return metrics
