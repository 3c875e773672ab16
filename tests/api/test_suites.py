from pathlib import Path

import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider

import rprec
from rprec.synthetic.model import TinyModel
from rprec.synthetic.training import train

PRIMARY_METRICS = ("t2i/R@1", "i2t/R@1", "vqa/EM", "caption/BLEU-4")


@pytest.fixture(scope="module")
def suite():
    return rprec.build_eval_suite()


class ScriptedModel:
    """Returns the suite's references, with noise in its vectors and an error in every fifth answer and caption."""

    def __init__(self, suite):
        self.images = np.eye(50) + 0.4 * np.random.default_rng(0).normal(size=(50, 50))
        self.answers = ["wrong" if row % 5 == 0 else item.answer for row, item in enumerate(suite.vqa)]
        self.captions = [suite.retrieval[row - (row % 5 == 0)].caption for row in range(50)]

    def encode_images(self, images):
        return self.images

    def encode_texts(self, texts):
        return np.eye(len(texts))

    def answer(self, images, questions):
        return self.answers

    def caption(self, images):
        return self.captions


def test_evaluate_gives_each_metric_as_its_reference_does(suite):
    model = ScriptedModel(suite)
    cosines = model.images / np.linalg.norm(model.images, axis=1, keepdims=True)
    expected = {"vqa/EM": 0.8}
    for task, scores in (("i2t", cosines), ("t2i", cosines.T)):
        ranks = (scores >= scores.diagonal()[:, None]).sum(axis=1)
        expected |= {f"{task}/R@{k}": np.mean(ranks <= k) for k in (1, 5, 10)} | {f"{task}/MRR": np.mean(1 / ranks)}
    references = {row: item.references for row, item in enumerate(suite.captioning)}
    captions = {row: [caption] for row, caption in enumerate(model.captions)}
    expected["caption/BLEU-4"] = Bleu().compute_score(references, captions, verbose=0)[0][3]
    expected["caption/CIDEr"] = Cider().compute_score(references, captions)[0]
    assert rprec.evaluate(model, suite) == pytest.approx(expected)
    assert list(Path().iterdir()) == []


def test_a_model_that_does_not_fit_is_told_why(suite):
    model = ScriptedModel(suite)
    model.answers.pop()
    with pytest.raises(rprec.InputError, match="49"):
        rprec.evaluate(model, suite)
    model.caption = None
    with pytest.raises(rprec.InputError, match="has no caption"):
        rprec.evaluate(model, suite)


# The demo's test covers seed 0.
@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_training_lifts_every_task_far_above_chance(suite, seed):
    model = TinyModel(seed)
    before = rprec.evaluate(model, suite)
    losses = [loss for _, loss in train(model, seed)]
    after = rprec.evaluate(model, suite)
    assert losses[-1] < losses[0] / 4
    for metric in PRIMARY_METRICS:
        assert after[metric] > max(0.6, before[metric] + 0.4), metric


def test_training_on_shuffled_images_stays_at_chance(suite):
    model = TinyModel(0)
    list(train(model, 0, shuffle_images=True))
    scores = rprec.evaluate(model, suite)
    # Chance is 1 in 50 for retrieval. Answers and captions can be guessed in part from the wording alone.
    for metric, max_value in zip(PRIMARY_METRICS, (0.1, 0.1, 0.45, 0.45), strict=True):
        assert scores[metric] <= max_value, metric
