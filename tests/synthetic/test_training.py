"""Learning, measured without rprec's own metrics."""

from collections import Counter

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from rprec.synthetic import build_eval_suite
from rprec.synthetic.model import TinyModel
from rprec.synthetic.training import train


@pytest.fixture(autouse=True)
def limit_threads():
    """On matrices this small, more threads only slow down parallel tests."""
    with threadpool_limits(1):
        yield


def count_ngrams(text, order):
    words = text.split()
    return Counter(tuple(words[start : start + order]) for start in range(len(words) - order + 1))


def compute_bleu4(captions, all_references):
    matches, totals, lengths = np.zeros(4), np.zeros(4), np.zeros(2)
    for caption, references in zip(captions, all_references, strict=True):
        for order in range(4):
            allowed = Counter()
            for reference in references:
                allowed |= count_ngrams(reference, order + 1)
            matches[order] += (count_ngrams(caption, order + 1) & allowed).total()
            totals[order] += count_ngrams(caption, order + 1).total()
        length = len(caption.split())
        lengths += length, min((len(text.split()) for text in references), key=lambda n: (abs(n - length), n))
    return (matches / totals).prod() ** 0.25 * min(1, np.exp(1 - lengths[1] / lengths[0]))


def measure_scores(model, suite, shift=0):
    """With a shift, each text is paired with another scene's image, which gives this model's chance level."""
    images = np.roll([item.image for item in suite.retrieval], shift, axis=0)
    vectors = model.encode_images(images), model.encode_texts([item.caption for item in suite.retrieval])
    image_units, text_units = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in vectors)
    cosines, diagonal = image_units @ text_units.T, np.arange(len(images))
    answers = model.answer(images, [item.question for item in suite.vqa])
    return {
        "i2t": np.mean(cosines.argmax(axis=1) == diagonal),
        "t2i": np.mean(cosines.argmax(axis=0) == diagonal),
        "EM": np.mean([answer == item.answer for answer, item in zip(answers, suite.vqa, strict=True)]),
        "BLEU-4": compute_bleu4(model.caption(images), [item.references for item in suite.captioning]),
    }


@pytest.mark.parametrize("seed", range(5))
def test_it_learns_every_task(seed):
    model, suite = TinyModel(seed), build_eval_suite(seed)
    before = measure_scores(model, suite)
    losses = dict(train(model, seed))
    after, chance = measure_scores(model, suite), measure_scores(model, suite, shift=1)
    assert list(losses) == list(range(51))
    assert losses[50] < losses[10] < losses[0]
    assert losses[50] < losses[0] / 4
    for name, value in after.items():
        assert value > max(0.55, before[name] + 0.4, chance[name] + 0.25), name


def test_shuffled_images_leave_retrieval_at_chance():
    model = TinyModel()
    list(train(model, shuffle_images=True))
    results = [measure_scores(model, build_eval_suite(seed)) for seed in range(10)]
    for direction in ("i2t", "t2i"):
        assert np.mean([result[direction] for result in results]) == pytest.approx(1 / 50, abs=0.025)


def test_step_zero_comes_before_any_update():
    model, texts = TinyModel(), ["two red circles"]
    untrained = model.encode_texts(texts)
    unchanged = [np.array_equal(model.encode_texts(texts), untrained) for _ in train(model, steps=1)]
    assert unchanged == [True, False]


def test_the_seed_decides_the_run():
    first, repeated, other = (list(train(TinyModel(), seed, steps=2)) for seed in (1, 1, 2))
    assert first == repeated != other
