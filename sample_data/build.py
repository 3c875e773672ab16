"""Writes the sample files: one made-up dataset of each kind, in the common layouts.

The outputs come from no model. They are the truth plus seeded noise, with less of it in `run_b`.
"""

import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

DIRECTORY = Path(__file__).parent
CAPTIONS = {
    "dog.jpg": ["A brown dog runs on the grass.", "A dog is playing outside.", "A puppy chases a ball."],
    "beach_dog.jpg": [
        "A wet dog shakes itself on a beach.",
        "A dog is playing outside.",
        "A dog by the sea.",
    ],
    "cats.jpg": ["Two cats sleep on a bed.", "A pair of cats, curled up.", "Two grey cats take a nap."],
    "bus.jpg": ["A red bus stops at a corner.", "A bus on a busy street.", "People board a red bus."],
    "tram.jpg": ["A yellow tram climbs a hill.", "An old tram in a narrow street.", "A tram passes a café."],
    "pizza.jpg": ["A pizza with olives on a plate.", "A meal on a wooden table.", "A sliced pizza."],
    "salad.jpg": ["A bowl of salad and a fork.", "A meal on a wooden table.", "Fresh salad in a white bowl."],
    "kite.jpg": ["A child flies a kite.", "A blue kite above a field.", "A kite high in the sky."],
    "skier.jpg": ["A skier goes down a steep slope.", "A woman skis through snow.", "Skiing on a sunny day."],
    "boat.jpg": ["A small boat on a calm lake.", "A man rows a wooden boat.", "A rowing boat at dawn."],
    "clock.jpg": ["A clock on a stone tower.", "A tall tower with a clock.", "The tower's clock shows noon."],
    "horse.jpg": ["A horse stands by a fence.", "A white horse in a field.", "A horse eats hay."],
}
GENERATED_CAPTIONS = [
    "a brown dog runs on grass", "a dog on a beach", "two cats on a bed", "a red bus on a street",
    "a yellow bus on a hill", "a pizza on a table", "a bowl of salad on a table", "a kite in the sky",
    "a man skis down a slope", "a boat on a lake", "a tower with a clock", "a cow stands in a field",
]  # fmt: skip
# The image, the question, its answer type, ten reference answers, and a model's answer.
QUESTIONS = [
    (1, "What animal is this?", "other", ["dog"] * 8 + ["puppy"] * 2, "Dog"),
    (1, "Is the dog asleep?", "yes/no", ["no"] * 10, "No."),
    (3, "How many cats are there?", "number", ["2"] * 9 + ["3"], "two"),
    (4, "What colour is the bus?", "other", ["red"] * 10, "red"),
    (5, "Is this a bus?", "yes/no", ["no"] * 8 + ["yes"] * 2, "yes"),
    (6, "How many slices are there?", "number", ["8"] * 7 + ["6"] * 3, "4"),
    (11, "What time is it?", "other", ["noon"] * 6 + ["12:00"] * 3 + ["midday"], "midday"),
    (12, "What is the horse eating?", "other", ["hay"] * 7 + ["grass"] * 3, "the grass"),
]


def write_sample(name, content):
    path = DIRECTORY / name
    path.parent.mkdir(exist_ok=True)
    if name.endswith(".json"):
        path.write_text(json.dumps(content, ensure_ascii=False) + "\n", encoding="utf-8")
    elif name.endswith(".jsonl"):
        path.write_text("".join(json.dumps(row) + "\n" for row in content), encoding="utf-8")
    elif name.endswith((".csv", ".tsv")):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="," if name.endswith(".csv") else "\t", lineterminator="\n").writerows(content)
    elif name.endswith(".npy"):
        np.save(path, content)
    else:
        path.write_text("".join(f"{line}\n" for line in content), encoding="utf-8")


def write_captions(generator):
    files = list(CAPTIONS)
    rows = [(image, file, text) for image, file in enumerate(files, start=1) for text in CAPTIONS[file]]
    annotations = [{"id": 101 + row, "image_id": image, "caption": text} for row, (image, _, text) in enumerate(rows)]
    images = [{"id": image, "file_name": file} for image, file in enumerate(files, start=1)]
    write_sample("captions/coco.json", {"images": images, "annotations": annotations})
    write_sample("captions/blip.json", [{"image": file, "caption": texts} for file, texts in CAPTIONS.items()])
    write_sample("captions/flickr.txt", [f"{f}#{n}\t{text}" for f in files for n, text in enumerate(CAPTIONS[f])])
    write_sample("captions/table.csv", [("image", "caption"), *((file, text) for _, file, text in rows)])
    split = [
        {
            "filename": image["file_name"],
            "imgid": image["id"],
            "split": "test",
            "sentences": [
                {"raw": a["caption"], "sentid": a["id"]} for a in annotations if a["image_id"] == image["id"]
            ],
        }
        for image in images
    ]
    unused = {
        "filename": "fox.jpg",
        "imgid": 99,
        "split": "train",
        "sentences": [{"raw": "A fox.", "sentid": 999}],
    }
    write_sample("captions/karpathy.json", {"images": [*split, unused]})
    write_sample(
        "captions/generated.json",
        [{"image_id": n, "caption": text} for n, text in enumerate(GENERATED_CAPTIONS, start=1)],
    )
    write_sample("captions/generated.csv", [("image", "caption"), *zip(files, GENERATED_CAPTIONS, strict=True)])
    write_sample("captions/tags.csv", [("image", "tag"), *((files[n], "animal") for n in (0, 1, 2, 11))])

    vectors = generator.standard_normal((len(files), 16)).astype(np.float32)
    noise = generator.standard_normal((len(rows), 16)).astype(np.float32)
    write_sample("captions/images.npy", vectors)
    write_sample("captions/run_a.npy", np.repeat(vectors, 3, axis=0) + 3.0 * noise)
    write_sample("captions/run_b.npy", texts := np.repeat(vectors, 3, axis=0) + 1.4 * noise)
    scores = texts @ (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).T
    order = np.argsort(-scores, axis=1)
    write_sample("captions/similarity.npy", scores)
    write_sample("captions/t2i.npy", order)
    write_sample(
        "captions/t2i.json", {a["id"]: (ranking + 1).tolist() for a, ranking in zip(annotations, order, strict=True)}
    )
    prompts = {text: (ranking + 1).tolist() for (_, _, text), ranking in zip(rows, order, strict=True)}
    (DIRECTORY / "captions/prompts.pkl").write_bytes(pickle.dumps(prompts, protocol=4))
    for number, file in enumerate(files[:3]):
        write_sample(f"rpdata/{number}.txt", [CAPTIONS[other][0] for other in (file, *files[4:8])])


def write_retrieval(generator):
    queries, items = [f"q{n}" for n in range(1, 13)], [f"d{n}" for n in range(1, 31)]
    grades = generator.choice(3, (len(queries), len(items)), p=[0.87, 0.08, 0.05])
    judged = [(queries[q], items[d], int(grades[q, d])) for q, d in np.argwhere(grades)]
    write_sample("retrieval/qrels.txt", [f"{query} 0 {item} {grade}" for query, item, grade in judged])
    write_sample("retrieval/qrels.tsv", [("query-id", "corpus-id", "score"), *judged])
    write_sample(
        "retrieval/qrels.json",
        {query: {d: grade for q, d, grade in judged if q == query} for query in queries},
    )
    noise = generator.standard_normal(grades.shape)
    for name, weight in (("run_a", 0.5), ("run_b", 1.5)):
        scores = (weight * grades + noise).round(4)
        ranked = [
            (queries[q], items[d], rank, float(scores[q, d]))
            for q in range(len(queries))
            for rank, d in enumerate(np.argsort(-scores[q])[:10], start=1)
        ]
        write_sample(f"retrieval/{name}.txt", [f"{q} Q0 {d} {rank} {score} {name}" for q, d, rank, score in ranked])
    lists = {query: [d for q, d, _, _ in ranked if q == query] for query in queries}
    write_sample("retrieval/lists.json", lists)
    write_sample("retrieval/lists.jsonl", [{"query": query, "results": ranking} for query, ranking in lists.items()])
    write_sample("retrieval/scores.json", {query: {d: s for q, d, _, s in ranked if q == query} for query in queries})
    write_sample("retrieval/scores.csv", [("query", "item", "score"), *((q, d, s) for q, d, _, s in ranked)])
    write_sample("retrieval/marco.tsv", [(q, d, rank) for q, d, rank, _ in ranked])
    columns = dict(zip(("query", "item", "rank", "score"), map(list, zip(*ranked, strict=True)), strict=True))
    pq.write_table(pa.table(columns), DIRECTORY / "retrieval/scores.parquet")


def write_classes(generator):
    labels = np.repeat(["cat", "dog", "horse"], 8)
    centres = np.repeat(generator.standard_normal((3, 8)), 8, axis=0)
    write_sample("classes/labels.txt", labels)
    write_sample("classes/labels.csv", [("id", "label"), *enumerate(labels)])
    write_sample("classes/samples.npy", (centres + generator.standard_normal(centres.shape)).astype(np.float32))
    write_sample("classes/clusters.txt", [0] * 7 + [1] * 10 + [2] * 7)


def write_answers():
    rows = [
        {"question_id": n, "image_id": image, "question": text, "answer_type": kind, "answers": references}
        for n, (image, text, kind, references, _) in enumerate(QUESTIONS, start=1)
    ]
    predictions = {n: question[-1] for n, question in enumerate(QUESTIONS, start=1)}

    def select_keys(row, *names):
        return {name: row[name] for name in names}

    def wrap_answers(row):
        return {"answers": [{"answer": answer} for answer in row["answers"]]}

    question_keys = ("question_id", "image_id", "question")
    write_sample(
        "vqa/annotations.json",
        {"annotations": [select_keys(r, *question_keys[:2], "answer_type") | wrap_answers(r) for r in rows]},
    )
    write_sample("vqa/questions.json", {"questions": [select_keys(row, *question_keys) for row in rows]})
    write_sample("vqa/textvqa.json", {"data": [select_keys(row, *question_keys, "answers") for row in rows]})
    write_sample(
        "vqa/vizwiz.json",
        [{"image": f"{r['question_id']}.jpg"} | select_keys(r, "question") | wrap_answers(r) for r in rows],
    )
    write_sample(
        "vqa/docvqa.json",
        {"data": [{"questionId": r["question_id"]} | select_keys(r, "question", "answers") for r in rows]},
    )
    direct = [
        select_keys(row, *question_keys) | {"direct_answers": row["answers"], "difficult_direct_answer": False}
        for row in rows
    ]
    write_sample("vqa/aokvqa.json", direct)
    balanced = {"isBalanced": True, "types": {"structural": "query"}}
    gqa = {
        r["question_id"]: select_keys(r, "question") | {"imageId": r["image_id"], "answer": r["answers"][0]}
        for r in rows
    }
    write_sample("vqa/gqa.json", {key: question | balanced for key, question in gqa.items()})
    write_sample(
        "vqa/plain.csv",
        [(*question_keys[::2], "answer"), *((r["question_id"], r["question"], r["answers"][0]) for r in rows)],
    )
    write_sample("vqa/answers.json", [{"question_id": n, "answer": answer} for n, answer in predictions.items()])
    write_sample("vqa/answers.csv", [("question_id", "answer"), *predictions.items()])
    prompts = {row["question_id"]: f"{row['question']}\nAnswer in one word." for row in rows}
    write_sample(
        "vqa/llava.jsonl",
        [{"question_id": n, "prompt": prompts[n], "text": text} for n, text in predictions.items()],
    )


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    write_captions(generator)
    write_retrieval(generator)
    write_classes(generator)
    write_answers()
