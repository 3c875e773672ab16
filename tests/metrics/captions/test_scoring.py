import json
import math
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rprec.errors import InputError
from rprec.metrics.captions import compute_bleu, score_captions
from rprec.metrics.captions.accumulation import accumulate_ngrams
from rprec.metrics.captions.bleu_statistics import BleuAccumulator
from rprec.metrics.captions.corpus import Corpus, Images
from rprec.metrics.captions.rouge import compute_rouge_l

DOG, CATS = "a dog runs on grass", "two cats sleep in bed"
REFERENCES = [[DOG], [CATS]]


def assert_equals_pycocoevalcap(scores, candidates, references):
    pytest.importorskip("pycocoevalcap")
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    inputs = dict(enumerate(references)), {image: [text] for image, text in enumerate(candidates)}
    bleu = zip(*Bleu(4).compute_score(*inputs, verbose=0), strict=True)
    expected = {f"BLEU-{order}": values for order, values in enumerate(bleu, 1)}
    expected |= {"ROUGE-L": Rouge().compute_score(*inputs), "CIDEr": Cider().compute_score(*inputs)}
    assert scores.corpus.keys() == expected.keys()
    for metric, (overall, per_image) in expected.items():
        assert scores.corpus[metric] == pytest.approx(overall, abs=1e-9), metric
        np.testing.assert_allclose(scores.per_image[metric], per_image, rtol=0, atol=1e-9, err_msg=metric)


def make_random_captions(seed, images, words):
    rng = np.random.default_rng(seed)

    def caption(shortest):
        return " ".join(f"w{word}" for word in rng.zipf(1.3, rng.integers(shortest, 20)) % words)

    candidates = [caption(0) for _ in range(images)]
    return candidates, [[caption(1) for _ in range(rng.integers(1, 7))] for _ in range(images)]


@pytest.mark.parametrize(("images", "words"), [(2, 1), (50, 3), (300, 256), (3_200, 5_000)])
def test_random_captions_equal_pycocoevalcap(score, images, words):
    captions = make_random_captions(images, images, words)
    assert_equals_pycocoevalcap(score(*captions), *captions)


def generate_texts(shortest):
    return st.lists(st.sampled_from(["a", "b", "c", "1\xa01/2"]), min_size=shortest, max_size=9).map(" ".join)


@given(
    st.lists(st.tuples(generate_texts(0), st.lists(generate_texts(1), min_size=1, max_size=4)), min_size=2, max_size=6)
)
def test_any_tokens_equal_pycocoevalcap(score, images):
    captions = list(zip(*images, strict=True))
    assert_equals_pycocoevalcap(score(*captions), *captions)


def test_an_empty_reference_equals_pycocoevalcap(score):
    captions = ["a", CATS], [["", DOG], [""]]
    assert_equals_pycocoevalcap(score(*captions), *captions)


def test_vocabulary_past_16_bits(score):
    # The filler's words push those of the last images past 65,536, and onto the same low bits as others.
    candidates, references = make_random_captions(1, 40, 30)
    filler = [" ".join(f"f{word}" for word in range(65_500))]
    candidates = [*candidates, "f1", *(text.replace("w1", "v1") for text in candidates)]
    references = [*references, filler, *([text.replace("w2", "v2") for text in group] for group in references)]
    assert_equals_pycocoevalcap(score(candidates, references), candidates, references)


@pytest.mark.parametrize("words", [0xE000, sys.maxunicode, sys.maxunicode + 1, 1_200_000])
def test_vocabulary_around_the_limits_of_unicode(words):
    # 0xD800 and 0xDC00 would merge as a surrogate pair, and `last` has the low bits of `twin`.
    last, twin = words - 1, (words - 1) % 65_536 if words > 65_536 else 7
    captions = [[0xD800, 0xDC00, last, 0], [0xD800, 0xDC00, twin, 0, 5]]
    corpus = Corpus(np.concatenate(captions).astype(np.int32), np.array([0, 4, 9]), range(words))
    images = Images(np.array([1]))
    accumulator = BleuAccumulator(corpus, images)
    accumulate_ngrams(corpus, images, [accumulator])
    assert accumulator.compute_statistics().tolist() == [[4, 5, 3, 1, 0, 0, 4, 3, 2, 1]]
    assert compute_rouge_l(corpus, images) == pytest.approx([2.44 * 0.75 * 0.6 / (0.6 + 1.44 * 0.75)])


@pytest.mark.parametrize("first", [DOG, "a dog runs\ron grass", "A dog runs, on grass."])
def test_perfect_captions(score, first):
    scores = score([first, CATS], REFERENCES, ["CIDEr", "BLEU-4", "ROUGE-L", "BLEU-4-smooth"])
    assert scores.corpus == pytest.approx({"CIDEr": 10, "BLEU-4": 1, "ROUGE-L": 1, "BLEU-4-smooth": 1})


def test_cider_is_undefined_for_one_image(score):
    scores = score([DOG], [[DOG]], ["CIDEr", "ROUGE-L"])
    assert "two images" in scores.undefined["CIDEr"]
    assert scores.corpus == pytest.approx({"ROUGE-L": 1})
    assert list(scores.per_image) == ["ROUGE-L"]


@pytest.mark.parametrize("references", [REFERENCES, [[""], [CATS]]])
def test_an_empty_caption_scores_zero(score, references):
    scores = score(["", CATS], references, ["BLEU-1", "BLEU-4", "BLEU-4-smooth", "ROUGE-L", "CIDEr"])
    assert [values[0] for values in scores.per_image.values()] == [0] * 5


@pytest.mark.parametrize("text", ["", "..."])
def test_no_text_has_a_token(score, text):
    assert set(score([text, text], [[text], [text]]).corpus.values()) == {0}


def test_chinese_is_scored_by_character(score):
    scores = score(["一只狗在草地上跑", "两只猫睡觉"], [["一只狗在草地上走"], ["两只猫睡着"]])
    assert scores.corpus["CIDEr"] == pytest.approx(7.517857, abs=1e-6)


def test_statistics_clip_counts_and_take_the_shorter_length_on_a_tie(score):
    scores = score(["a a a b"], [["a a c c c", "a b c"]], ["BLEU-1"])
    assert scores.bleu_statistics.tolist() == [[4, 3, 3, 2, 0, 0, 4, 3, 2, 1]]


def test_corpus_bleu_keeps_leading_axes():
    values = compute_bleu(np.broadcast_to([4, 6, 3, 1, 0, 0, 4, 3, 2, 1], (2, 3, 10)), 2)
    np.testing.assert_allclose(values, np.full((2, 3), math.sqrt(3 / 4 * 1 / 3) * math.exp(1 - 6 / 4)))


def test_corpus_bleu_loads_without_arrow():
    code = "import sys; from rprec.metrics.captions import compute_bleu; sys.exit('pyarrow' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[3])


@pytest.mark.parametrize("metric", ["BLEU-2", "BLEU-4-smooth", "ROUGE-L", "CIDEr"])
def test_only_the_asked_metric_is_given(score, metric):
    scores = score([DOG, CATS], REFERENCES, [metric])
    assert list(scores.corpus) == list(scores.per_image) == [metric]
    assert (scores.bleu_statistics is not None) == (metric == "BLEU-2")


def test_image_order_and_threads_do_not_matter(score):
    candidates, references = make_random_captions(2, 4_000, 2_000)
    scores, serial = score(candidates, references, threads=4), score(candidates, references, threads=1)
    order = random.Random(0).sample(range(len(candidates)), len(candidates))
    shuffled = score([candidates[image] for image in order], [references[image] for image in order])
    for metric, values in scores.per_image.items():
        np.testing.assert_array_equal(serial.per_image[metric], values)
        np.testing.assert_allclose(shuffled.per_image[metric], values[order], rtol=0, atol=1e-12)


def test_sliced_and_large_arrays():
    references = pa.array(["x", DOG, CATS], pa.large_string())[1:]
    scores = score_captions(references, np.array([0, 1], np.uint64), pa.array([DOG, CATS, "y"])[:2], ["CIDEr"])
    assert scores.corpus["CIDEr"] == pytest.approx(10)


@pytest.mark.parametrize(
    ("images", "candidates", "metric", "message"),
    [
        ([0, 1], [DOG, CATS], "SPICE", "Not a caption metric: SPICE"),
        ([0, 1], [], "CIDEr", "no captions"),
        ([0, 1], [DOG, None], "CIDEr", "null"),
        ([0], [DOG], "CIDEr", "one entry for each reference"),
        ([1, 0], [DOG, CATS], "CIDEr", "sorted"),
        ([0, 0], [DOG, CATS], "CIDEr", "at least one reference"),
        ([0, 1], [DOG], "CIDEr", "at least one reference"),
    ],
)
def test_bad_input(images, candidates, metric, message):
    with pytest.raises(InputError, match=message):
        score_captions(pa.array([DOG, CATS]), np.array(images), pa.array(candidates, pa.string()), [metric])


@pytest.mark.parametrize(
    ("model", "with_meteor"),
    [("magic.json", False), ("clipre.json", False), ("zerocap.json", False), ("magic.json", True)],
)
def test_published_models(score, real_data, request, model, with_meteor):
    if with_meteor:
        request.getfixturevalue("java")

    def load(name):
        return json.loads((real_data / "coco_karpathy" / name).read_bytes())

    references = defaultdict(list)
    for row in load("captions.json")["annotations"]:
        references[row["image_id"]].append(row["caption"])
    rows = load(model)
    expected = {
        metric: value
        for metric, value in load("expected.json")[model].items()
        if metric != "n" and (metric == "METEOR") == with_meteor
    }
    scores = score([row["caption"] for row in rows], [references[row["image_id"]] for row in rows], list(expected))
    assert scores.corpus == pytest.approx(expected, abs=1e-4)
