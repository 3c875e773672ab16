"""A small model trains on drawn scenes, and is evaluated as it learns."""

from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from rprec.api.database import Database
from rprec.api.suites import evaluate
from rprec.rendering.result import Result
from rprec.synthetic import build_eval_suite
from rprec.synthetic.evaluation import add_datasets, log_outputs, save_images, shift_images
from rprec.synthetic.model import TinyModel
from rprec.synthetic.training import train
from rprec.utils.progress import track_progress

STEPS = 50
EVALUATION_INTERVAL = 10


@dataclass(frozen=True)
class DemoResult:
    run: str
    scores: Result
    report: Path


def demo(db: Database, seed: int = 0, report: str | Path | None = None) -> DemoResult:
    """Train for 50 steps, log every tenth to the store, and write a report beside it."""
    directory = db.path.parent if db.path else Path.cwd()
    name = "demo" if seed == 0 else f"demo-seed{seed}"
    suite, model = build_eval_suite(), TinyModel(seed)
    image_dir = directory / "rprec-demo-images"
    save_images(suite, image_dir)
    add_datasets(db, suite, image_dir)
    scores_by_step = []
    # The model's matrices are too small for a second thread to help.
    with threadpool_limits(1, "blas"), track_progress("Training", STEPS + 1) as advance:
        for step, loss in train(model, seed, STEPS):
            if step % EVALUATION_INTERVAL == 0:
                run = db.run(name, step, meta={"seed": seed})
                scores_by_step.append(log_outputs(run, model, suite) | run.log_scalars(loss=loss))
            advance(1)

    exact_chance = {f"{row['task']}/{row['metric']}": row["chance"] for row in db.score(f"{name}@{STEPS}")}
    empirical_chance = evaluate(model, shift_images(suite))
    rows = [
        {
            "metric": key,
            "before": before,
            "after": scores_by_step[-1][key],
            "chance": exact_chance.get(key) or empirical_chance.get(key),
        }
        for key, before in scores_by_step[0].items()
    ]
    notes = [
        "Chance is exact for retrieval. For answers and captions it is the trained model's score on the wrong images."
    ]
    return DemoResult(
        name, Result.of(rows, notes=notes), db.report(name, output=report or directory / "rprec-demo.html")
    )
