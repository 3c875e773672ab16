"""Training the small model on scenes that no suite contains."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rprec.synthetic.autodiff import Node, compute_gradients
from rprec.synthetic.drawing import Pixels, draw_scene
from rprec.synthetic.model import TinyModel
from rprec.synthetic.scenes import list_scenes
from rprec.synthetic.suite import DEFAULT_MAX_LEN, DEFAULT_VOCAB_SIZE, require_integer
from rprec.synthetic.templates import fit_language
from rprec.utils.arrays import Array

_BATCH_SIZE = 96
_LEARNING_RATE = 0.02
_MEAN_DECAY = 0.8
_SQUARE_DECAY = 0.95


class Batch(NamedTuple):
    images: Pixels
    captions: list[str]
    questions: list[str]
    answers: list[str]


def train(
    model: TinyModel, seed: int = 0, steps: int = 50, shuffle_images: bool = False
) -> Iterator[tuple[int, float]]:
    """Train the model in place, yielding (step, loss) from step 0 to `steps`.

    At each yield the model has had `step` updates, and the loss is that of a batch it has not been
    trained on. `shuffle_images` pairs each text with a random image, so that images carry no signal.
    """
    require_integer("seed", seed, minimum=0)
    require_integer("steps", steps, minimum=0)
    # A random stream that is independent of those of a model and a suite with the same seed.
    rng = np.random.default_rng(seed).spawn(1)[0]
    optimizer = _Adam(model.parameters.values())
    for step in range(steps + 1):
        batch = sample_batch(rng, _BATCH_SIZE)
        if shuffle_images:
            rng.shuffle(batch.images)
        loss = model.compute_loss(*batch)
        yield step, float(loss.value)
        if step < steps:
            optimizer.update(compute_gradients(loss), _LEARNING_RATE * min(1, 2 * (1 - step / steps)))


def sample_batch(rng: np.random.Generator, size: int) -> Batch:
    templates = fit_language(DEFAULT_VOCAB_SIZE, DEFAULT_MAX_LEN).templates
    training_scenes = list_scenes(held_out=False)
    scenes = [training_scenes[index] for index in rng.choice(len(training_scenes), size, replace=False)]
    question_pairs = [
        choices[row % len(choices)] for row, choices in enumerate(map(templates.format_questions, scenes))
    ]
    return Batch(
        np.stack([draw_scene(scene, rng) for scene in scenes]),
        [templates.format_captions(scene)[0] for scene in scenes],
        [question for question, _ in question_pairs],
        [answer for _, answer in question_pairs],
    )


class _Adam:
    def __init__(self, parameters: Iterable[Node]) -> None:
        self._moments = {node: np.zeros((2, *node.value.shape), node.value.dtype) for node in parameters}
        self._updates = 0

    def update(self, gradients: dict[Node, Array], learning_rate: float) -> None:
        self._updates += 1
        for node, (mean, square) in self._moments.items():
            mean += (1 - _MEAN_DECAY) * (gradients[node] - mean)
            square += (1 - _SQUARE_DECAY) * (gradients[node] ** 2 - square)
            unbiased_mean = mean / (1 - _MEAN_DECAY**self._updates)
            unbiased_square = square / (1 - _SQUARE_DECAY**self._updates)
            node.value -= learning_rate * unbiased_mean / (np.sqrt(unbiased_square) + 1e-8)
