import json

import numpy as np
import pytest
from scipy import ndimage

from rprec.errors import InputError
from rprec.synthetic import Suite, build_eval_suite
from rprec.synthetic.scenes import list_scenes
from rprec.synthetic.training import sample_batch

NUMBERS = ["one", "two", "three", "four"]


def iterate_texts(suite):
    yield from (item.caption for item in suite.retrieval)
    yield from (text for item in suite.vqa for text in (item.question, item.answer))
    yield from (text for item in suite.captioning for text in item.references)


def collect_vocabulary(suite):
    return {word for text in iterate_texts(suite) for word in text.split()}


def get_max_length(suite):
    return max(len(text.split()) for text in iterate_texts(suite))


def test_three_lists_describe_the_same_scenes():
    retrieval, vqa, captioning = build_eval_suite()
    assert len(retrieval) == 50
    for (image, caption), (vqa_image, _, answer), (caption_image, references) in zip(
        retrieval, vqa, captioning, strict=True
    ):
        assert (image.dtype, image.shape) == (np.uint8, (64, 64, 3))
        assert np.array_equal(image, vqa_image)
        assert np.array_equal(image, caption_image)
        assert caption in references
        assert len(set(references)) == 3
        assert all(answer in reference.split() for reference in references)


def test_the_seed_decides_the_suite():
    assert build_eval_suite(3) == build_eval_suite(3)
    assert build_eval_suite(3) != build_eval_suite(4)


def test_items_that_differ_in_one_pixel_are_unequal():
    for (item,), (duplicate,) in zip(build_eval_suite(n_samples=1), build_eval_suite(n_samples=1), strict=True):
        assert (item == duplicate, item != duplicate) == (True, False)
        changed = item._replace(image=item.image.copy())
        changed.image[0, 0, 0] += 1
        assert (item == changed, item != changed) == (False, True)


def test_captions_are_true_of_the_pixels():
    channels = {"red": 0, "green": 1, "blue": 2}
    centers = {"left": (32, 10), "right": (32, 54), "top": (10, 32), "bottom": (54, 32), "middle": (32, 32)}
    fill_ratios = {"square": 1, "circle": 0.79, "triangle": 0.5, "diamond": 0.5, "cross": 0.56, "ring": 0.5}
    for image, caption in build_eval_suite(n_samples=400).retrieval:
        number, size, color, shape, _, _, position, _, _, background, _ = caption.split()
        assert background == ["black", "gray", "white"][image[0, 0].max() // 86]
        contrast = np.abs(image.astype(int) - image[0, 0]).sum(axis=2)
        _, blob_count = ndimage.label(contrast > 0, np.ones((3, 3)))
        assert blob_count == NUMBERS.index(number) + 1
        assert ndimage.center_of_mass(contrast) == pytest.approx(centers[position], abs=7)
        if color in channels:
            assert image.reshape(-1, 3)[contrast.argmax()].argmax() == channels[color]
        fill_ratio = contrast.sum() / contrast.max() / blob_count / {"small": 9, "large": 13}[size] ** 2
        expected = next((value for name, value in fill_ratios.items() if shape.startswith(name)), 0.35)
        assert fill_ratio == pytest.approx(expected, abs=0.06), caption


@pytest.mark.parametrize(("vocab_size", "max_len"), [(100, 16), (100, 4), (16, 4)])
def test_answer_types(vocab_size, max_len):
    answers = {}
    for item in build_eval_suite(0, 200, vocab_size, max_len).vqa:
        answers.setdefault(item.answer_type, set()).add(item.answer)
    assert answers.keys() == {"color", "shape", "count", "position"}
    assert answers["count"] <= set(NUMBERS)
    assert "red" in answers["color"]
    assert "circles" in answers["shape"]
    assert "left" in answers["position"]


def test_no_suite_shares_a_scene_with_training():
    assert not set(list_scenes(held_out=True)) & set(list_scenes(held_out=False))
    every_caption = {item.caption for item in build_eval_suite(n_samples=2520).retrieval}
    assert len(every_caption) == len(list_scenes(held_out=True)) == 2520
    assert not every_caption & set(sample_batch(np.random.default_rng(0), 2000).captions)


@pytest.mark.parametrize("vocab_size", [16, 32, 64, 100, 1000])
@pytest.mark.parametrize("max_len", [4, 6, 8, 12, 16, 32])
def test_bounds_hold_and_leave_fifty_distinct_captions(vocab_size, max_len):
    suite = build_eval_suite(max_len, 200, vocab_size, max_len)
    assert len(collect_vocabulary(suite)) <= vocab_size
    assert get_max_length(suite) <= max_len
    assert len({item.caption for item in suite.retrieval[:50]}) == 50
    assert all(1 <= len(item.references) <= 3 for item in suite.captioning)


def test_looser_bounds_are_used():
    sizes = [len(collect_vocabulary(build_eval_suite(0, 500, vocab_size))) for vocab_size in (16, 32, 64, 100)]
    lengths = [get_max_length(build_eval_suite(max_len=max_len)) for max_len in (1, 4, 6, 8, 12, 16, 32)]
    assert sizes == sorted(set(sizes))
    assert lengths == sorted(set(lengths))


@pytest.mark.parametrize("n_samples", [1, 3000])
def test_any_number_of_samples(n_samples):
    assert [len(items) for items in build_eval_suite(0, n_samples, 16, 4)] == [n_samples] * 3


@pytest.mark.parametrize(
    "argument", [{"seed": -1}, {"n_samples": 0}, {"n_samples": 2.5}, {"vocab_size": 7}, {"max_len": 0}]
)
def test_bad_arguments_are_named(argument):
    with pytest.raises(InputError, match=next(iter(argument))):
        build_eval_suite(**argument)


def test_a_saved_suite_loads_equal(tmp_path):
    suite = build_eval_suite(7)
    suite.save(tmp_path / "suite.json")
    loaded = Suite.load(str(tmp_path / "suite.json"))
    assert loaded == suite
    assert loaded.vqa[0].answer_type == "color"
    assert loaded.vqa[0].image.dtype == np.uint8


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda suite: suite.pop("vqa"),
        lambda suite: suite["vqa"].pop(),
        lambda suite: suite["vqa"].append(3),
        lambda suite: suite["vqa"][0].pop("answer"),
        lambda suite: suite["vqa"][0].pop("image"),
        lambda suite: suite["vqa"][0].update(answer=None),
        lambda suite: suite["vqa"][0].update(image="not base64"),
        lambda suite: suite["vqa"][0].update(image=suite["vqa"][0]["image"][:120]),
        lambda suite: suite["captioning"][0].update(references="one text"),
        lambda suite: suite["captioning"][0].update(references=[]),
    ],
)
def test_corrupt_content_names_the_file(tmp_path, corrupt):
    path = tmp_path / "corrupt.json"
    build_eval_suite(n_samples=2).save(path)
    document = json.loads(path.read_text())
    corrupt(document)
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"corrupt\.json"):
        Suite.load(path)


@pytest.mark.parametrize("content", [b"", b"[]", b"null", b'{"retrieval": [', b"\xff\x00\xfe"])
def test_another_kind_of_file_is_named(tmp_path, content):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(InputError, match=r"other\.json"):
        Suite.load(tmp_path / "other.json")


def test_a_path_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "file").touch()
    for action in (Suite.load, build_eval_suite(n_samples=1).save):
        with pytest.raises(InputError, match=r"file.suite\.json"):
            action(tmp_path / "file" / "suite.json")
