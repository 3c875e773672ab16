"""Upgrading the `job.json` of format 1, which had no version, to the encoding of format 2.

Every key is required, so a file of another shape is an error and never an empty submission.
"""

from typing import Any

type Json = dict[str, Any]


def upgrade_job(job: Json) -> Json:
    options = dict(job["options"])
    for old_name in ("task", "dataset"):
        options[f"{old_name}s"] = [value] if (value := options.pop(old_name)) else []
    return {
        "Submission": {
            "runs": list(map(_upgrade_entry, job["entries"])),
            "dataset_name": job["dataset"],
            "new_dataset": job["new_dataset"] and _upgrade_dataset(job["new_dataset"]),
            "options": {"ScoreOptions": {k: {"tuple": v} if isinstance(v, list) else v for k, v in options.items()}},
            "should_score": job["scores"],
        }
    }


def _upgrade_dataset(new: Json) -> Json:
    truth = new["truth"]
    dataset = truth | {"name": new["name"], "tables": {"dict": {k: {"table": v} for k, v in truth["tables"].items()}}}
    if new["image_files"]:
        dataset["image_files"] = {"table": new["image_files"]}
    members = {"dataset": {"Dataset": dataset}, "fallback_names": new["other_names"], "replace": new["replace"]}
    return {"DatasetSubmission": members}


def _upgrade_entry(entry: Json) -> Json:
    return {
        "RunSubmission": {
            "run": {"RunName": entry["run"]},
            "outputs": list(map(_upgrade_payload, entry["payloads"])),
            "fallback_names": entry["other_names"],
            "meta": {"json": entry["meta"]},
            "if_taken": entry["if_taken"],
            "scalars": {"json": {name: float(text) for name, text in entry["scalars"].items()}},
        }
    }


def _upgrade_payload(payload: Json) -> Json:
    options, kind = payload["options"], payload["kind"]
    matrices = {
        role: {"Matrix": {"label": matrix["label"], "values": {"array": matrix["file"]}, "ids": matrix["ids"]}}
        for role, matrix in payload["matrices"].items()
    }
    shards = [
        {"Shard": {"label": shard["label"], "tables": [{"table": name} for name in shard["files"]]}}
        for shard in payload["shards"]
    ]

    def select(*names: str) -> Json:
        return {"source": payload["source"]} | {name: options[name] for name in ("task", *names)}

    if kind in ("captions", "answers", "clusters"):
        return {"Predictions": select() | {"kind": kind, "shards": shards}}
    # Format 1 ignored `include_self` for other arrays than samples.
    ranking = {"ids": {"json": payload["ids"]}, "include_self": options["include_self"] and "texts" not in matrices}
    if kind == "rankings":
        return {
            "RankedLists": select("lower_is_better") | ranking | {"shards": shards, "indices": matrices.get("indices")}
        }
    if kind == "similarity":
        members = select("lower_is_better", "rows", "top_k", "folds") | {"matrix": matrices["similarity"]}
        return {"SimilarityMatrix": members | ranking}
    members = select("similarity", "encoder", "top_k", "folds") | {
        "matrices": {"dict": matrices},
        "files": payload["files"],
    }
    return {"Embeddings": members | ranking}
