"""Seeded inputs with the sizes and shapes of the public benchmarks. Each is written once and then reused."""

import json
from itertools import product

import numpy as np

COCO_IMAGES, COCO_CAPTIONS, WIDTH = 5000, 25014, 512


def make_words(generator, count):
    """Made-up words, the short ones first."""
    syllables = [a + b for a, b in product("bdfgklmnprstvz", "aeiou")]
    unique = {"".join(generator.choice(syllables, size)) for size in generator.integers(1, 5, 4 * count)}
    return np.array(sorted(unique, key=lambda word: (len(word), word))[:count], object)


def sample_zipf(generator, vocabulary, shape):
    weights = 1 / np.arange(1, vocabulary + 1) ** 1.15
    return generator.choice(vocabulary, shape, p=weights / weights.sum())


def write_trec(directory, queries=6980, depth=1000):
    """Like MS MARCO: mostly one relevant passage, which is often near the top and sometimes not found."""
    generator = np.random.default_rng(0)
    with (directory / "run.txt").open("w") as run, (directory / "qrels.txt").open("w") as qrels:
        for query in generator.choice(1_200_000, queries, replace=False):
            items = generator.choice(8_841_823, depth + 200, replace=False)
            scores = np.sort(generator.gamma(2, 2, depth) + 8)[::-1]
            lines = zip(items.tolist(), range(1, depth + 1), scores.tolist(), strict=False)
            run.write("".join(f"{query} Q0 {item} {rank} {score:.4f} bm25\n" for item, rank, score in lines))
            indexes = {int(len(items) * generator.random() ** 4) for _ in range(1 + (generator.random() < 0.07))}
            qrels.write("".join(f"{query} 0 {items[index]} 1\n" for index in indexes))


def write_captions(directory, images, total=None):
    """References that share words within an image, in COCO's layout, and one generated caption an image."""
    generator = np.random.default_rng(0)
    vocabulary = make_words(generator, 20_000)
    image_indexes = np.sort(np.resize(np.arange(images), total or 5 * images))
    themes = sample_zipf(generator, len(vocabulary), (images, 16))

    def generate_sentences(image_indexes):
        drawn = sample_zipf(generator, len(vocabulary), (len(image_indexes), 16))
        word_indexes = np.where(generator.random(drawn.shape) < 0.55, themes[image_indexes], drawn)
        lengths, marks = generator.integers(8, 14, len(image_indexes)), generator.random(len(image_indexes))
        for tokens, length, mark in zip(vocabulary[word_indexes], lengths, marks, strict=True):
            tokens[3] += "," if mark < 0.1 else "'s" if mark < 0.13 else ""
            yield " ".join(tokens[:length]).capitalize() + ("." if mark < 0.85 else " ")

    ids = generator.permutation(600_000)[:images].tolist()
    annotations = [
        {"image_id": ids[image_index], "id": number, "caption": text}
        for number, (image_index, text) in enumerate(
            zip(image_indexes, generate_sentences(image_indexes), strict=True), start=700_000
        )
    ]
    listed = [{"id": image, "file_name": f"COCO_val2014_{image:012}.jpg", "height": 480, "width": 640} for image in ids]
    truth = {"info": {}, "licenses": [], "images": listed, "annotations": annotations}
    (directory / "captions.json").write_text(json.dumps(truth))
    results = [
        {"image_id": i, "caption": text} for i, text in zip(ids, generate_sentences(np.arange(images)), strict=True)
    ]
    (directory / "results.json").write_text(json.dumps(results))
    return image_indexes


def write_embeddings(directory, images=COCO_IMAGES, texts=COCO_CAPTIONS):
    """The noise gives a text-to-image R@1 near 0.35 on 5,000 images, like CLIP's. `texts_b` has a little less."""
    image_indexes = write_captions(directory, images, texts)
    generator = np.random.default_rng(1)
    vectors = generator.standard_normal((images, WIDTH), np.float32)
    noise = generator.standard_normal((texts, WIDTH), np.float32)
    np.save(directory / "images.npy", vectors)
    np.save(directory / "texts.npy", vectors[image_indexes] + 6.9 * noise)
    np.save(directory / "texts_b.npy", vectors[image_indexes] + 6.8 * noise)


def write_classes(directory, samples=50_000):
    generator = np.random.default_rng(0)
    labels = generator.integers(0, 10, samples)
    centres = generator.standard_normal((10, WIDTH), np.float32)
    np.save(directory / "labels.npy", labels)
    np.save(directory / "samples.npy", centres[labels] + 4 * generator.standard_normal((samples, WIDTH), np.float32))


def write_vqa(directory, questions=214_354):
    """In VQAv2's layout. Humans answer in lower case, so that every variant of the accuracy agrees."""
    generator = np.random.default_rng(0)
    nouns = [word for word in make_words(generator, 60_000) if word not in ("none", "zero", "five", "nine")]
    answers = np.array(
        ["yes", "no", "2", "1", *nouns[:30_000], *map(" ".join, zip(nouns, nouns[::-1], strict=True))], object
    )
    majority = sample_zipf(generator, len(answers), (questions, 1))
    responses = answers[
        np.where(
            generator.random((questions, 11)) < 0.7, majority, sample_zipf(generator, len(answers), (questions, 11))
        )
    ]
    annotations, question_records, results = [], [], []
    for row, (*humans, model) in enumerate(responses.tolist()):
        ids = {"image_id": row // 5, "question_id": row // 5 * 1000 + row % 5}
        kind = "yes/no" if humans[0] in ("yes", "no") else "number" if humans[0].isdigit() else "other"
        listed = [{"answer": text, "answer_confidence": "yes", "answer_id": n} for n, text in enumerate(humans, 1)]
        types = {"question_type": f"what {nouns[row % 65]}", "answer_type": kind}
        annotations.append({"multiple_choice_answer": humans[0], "answers": listed} | ids | types)
        question_records.append(ids | {"question": f"What {nouns[row % 65]} is by the {nouns[row % 9973]}?"})
        results.append({"question_id": ids["question_id"], "answer": model.capitalize() + "." * (row % 7 == 0)})
    metadata = dict.fromkeys(("info", "task_type", "data_type", "data_subtype", "license"), "")
    (directory / "annotations.json").write_text(json.dumps(metadata | {"annotations": annotations}))
    (directory / "questions.json").write_text(json.dumps(metadata | {"questions": question_records}))
    (directory / "results.json").write_text(json.dumps(results))
