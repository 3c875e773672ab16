"""The method of `Database` that runs an encoder over a dataset."""

import dataclasses
from pathlib import Path
from typing import Any

from rprec.api.arguments import Encoding, Ids, Names, PathLike, build_read_options, build_score_options, to_json_values
from rprec.api.base import DatabaseBase
from rprec.core.names import RunName
from rprec.core.options import MissingPolicy, Truncation
from rprec.core.outputs import Embeddings
from rprec.errors import InputError, format_option
from rprec.evaluation.file_names import list_name_choices
from rprec.evaluation.submission import DatasetSubmission, RunSubmission, Submission
from rprec.rendering.result import Result
from rprec.storage import catalog
from rprec.storage.session import Session
lazy from rprec.api.score_results import build_score_result
lazy from rprec.encoders.inputs import DATASET_KINDS, list_inputs
lazy from rprec.encoders.loading import DEFAULT_MODEL, load_encoder
lazy from rprec.encoders.outputs import encode_dataset
lazy from rprec.evaluation.reading import describe_source, read_dataset_submission
lazy from rprec.metrics.registry import get_metric
lazy from rprec.storage.datasets import load_dataset


class EncodingMethods(DatabaseBase):
    def encode(
        self,
        dataset: Any = None,
        *,
        name: str | None = None,
        split: str | None = None,
        model: Any = None,
        generated: PathLike | None = None,
        image_dir: PathLike | None = None,
        device: str | None = None,
        batch_size: int = 32,
        run: str | None = None,
        step: int | None = None,
        meta: dict[str, Any] | None = None,
        replace: bool = False,
        top_k: int = 10,
        folds: int | None = None,
        metrics: Names = None,
        task: str | None = None,
        truncation: Truncation | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        keep_empty: bool = False,
        deduplicate: bool | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Result:
        """Encode a dataset's images and texts with a model, then store and score the run. See `rprec encode`."""
        # Loading the model is slow, so everything else is validated first.
        read_options = build_read_options(arguments := locals())
        options = build_score_options(arguments, read_options)
        for metric in options.metrics:
            get_metric(metric)
        if not isinstance(batch_size, int) or batch_size < 1:
            raise InputError(f"{format_option('batch_size')} must be an integer of at least 1, not {batch_size!r}.")
        template = Embeddings(source="", matrices={}, task=task, top_k=top_k, folds=folds)
        if dataset is None and name is None and generated and (Path(generated).expanduser() / "0.txt").is_file():
            dataset = generated
        if dataset is not None and not self._find_stored_dataset(dataset):
            new = read_dataset_submission(dataset, read_options, name=name, replace_existing=replace)
        else:
            new, dataset = self._load_stored_dataset(dataset or name)
        if new.dataset.kind == "candidates":
            generated = generated or image_dir or dataset
        inputs = list_inputs(new.dataset, image_dir, generated)

        encoder = load_encoder(DEFAULT_MODEL if model is None else model, device)
        # Generated images belong to the run, which is named after their directory.
        run_names = [encoder.name.rpartition("/")[2]] if generated is None else list_name_choices(generated)
        template = dataclasses.replace(template, source=describe_source(generated, encoder.name))
        encoded_dataset, output = encode_dataset(new.dataset, inputs, encoder, batch_size, template)
        if isinstance(output, Embeddings) and not self._transactions.scheduler:
            output = dataclasses.replace(output, device=encoder.cuda_device)
        new = dataclasses.replace(new, dataset=encoded_dataset)
        submission = RunSubmission(
            RunName.parse(run or run_names[0], step),
            [output],
            None if run else run_names[1:],
            to_json_values(meta, "meta"),
            "replace" if replace else "refuse",
        )
        return self._transactions.submit(
            Submission([submission], new_dataset=new, options=options, should_score=True),
            lambda session, result: build_score_result(session, result.results),
        )

    def _load_stored_dataset(self, name: str | None) -> tuple[DatasetSubmission, str]:
        """The dataset of this name, or else the only one that can be encoded, and the path that it was read from."""

        def load(session: Session) -> tuple[DatasetSubmission, str]:
            record = catalog.find_dataset(session, name, DATASET_KINDS)
            return DatasetSubmission(load_dataset(session, record)), record.source

        return self._transactions.run_read_transaction(load)
