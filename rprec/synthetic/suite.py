"""The held-out suite: the same scenes as a retrieval, a VQA and a captioning task."""

from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rprec.errors import InputError
from rprec.synthetic.drawing import draw_scene
from rprec.synthetic.items import CaptioningItem, RetrievalItem, VqaItem
from rprec.synthetic.suite_file import read_lists, write_lists
from rprec.synthetic.templates import DEFAULT_SAMPLES, fit_language

DEFAULT_VOCAB_SIZE = 100
DEFAULT_MAX_LEN = 16


class Suite(NamedTuple):
    """Three lists that describe the same scenes in the same order."""

    retrieval: list[RetrievalItem]
    vqa: list[VqaItem]
    captioning: list[CaptioningItem]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the suite as one JSON file, images included."""
        write_lists(self._asdict(), Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Suite:
        """Read a file that `save` wrote."""
        suite = cls(**read_lists(Path(path)))
        lengths = [len(items) for items in suite]
        if len(set(lengths)) > 1 or 0 in lengths:
            raise InputError(f"{path} is not a complete suite: its lists have the lengths {lengths}.")
        return suite


def build_eval_suite(
    seed: int = 0,
    n_samples: int = DEFAULT_SAMPLES,
    vocab_size: int = DEFAULT_VOCAB_SIZE,
    max_len: int = DEFAULT_MAX_LEN,
) -> Suite:
    """Draw `n_samples` scenes that are held out from training. The same arguments give the same suite.

    The texts use at most `vocab_size` distinct words, and none has more than `max_len` words. Tight
    bounds give shorter phrasings and fewer colours and shapes. A caption repeats only after all the
    possible ones are used: 2,520 by default, and at least 50 given 16 words and a length of 4.
    """
    require_integer("seed", seed, minimum=0)
    for name, value in {"n_samples": n_samples, "vocab_size": vocab_size, "max_len": max_len}.items():
        require_integer(name, value, minimum=1)
    templates, _, scenes_by_caption = fit_language(vocab_size, max_len)
    rng = np.random.default_rng(seed)
    groups = list(scenes_by_caption.values())
    suite = Suite([], [], [])
    for index, group in enumerate(np.resize(rng.permutation(len(groups)), n_samples)):
        scene = groups[group][rng.integers(len(groups[group]))]
        image, captions, questions = (
            draw_scene(scene, rng),
            templates.format_captions(scene),
            templates.format_questions(scene),
        )
        suite.retrieval.append(RetrievalItem(image, captions[0]))
        suite.vqa.append(VqaItem(image, *questions[index % len(questions)]))
        suite.captioning.append(CaptioningItem(image, captions))
    return suite


def require_integer(name: str, value: object, minimum: int) -> None:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}, not {value!r}.")
