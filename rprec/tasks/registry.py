"""The tasks, by the kind of dataset that has them."""

from rprec.core.dataset import Dataset
from rprec.core.outputs import Embeddings, ModelOutput
from rprec.errors import InputError
from rprec.storage.catalog import OutputRecord
from rprec.tasks import (
    candidates,
    caption,
    choice,
    cluster,
    image_text,
    matching,
    neighbors,
    qrels,
    scores,
    vqa,
    yes_no,
)
from rprec.tasks.base import Task
from rprec.tasks.retrieval.base import RetrievalTask

# Outputs are listed in this order, and an output without a task goes to the first that accepts it.
TASKS: list[Task] = [
    *image_text.TASKS,
    *candidates.TASKS,
    caption.TASK,
    qrels.TASK,
    neighbors.TASK,
    cluster.TASK,
    vqa.TASK,
    choice.TASK,
    yes_no.TASK,
    matching.TASK,
    scores.TASK,
]


def list_tasks(dataset_kind: str) -> list[Task]:
    return [task for task in TASKS if task.dataset_kind == dataset_kind]


def list_task_names() -> list[str]:
    return list(dict.fromkeys(task.name for task in TASKS))


def get_task(dataset_kind: str, name: str) -> Task:
    tasks = {task.name: task for task in list_tasks(dataset_kind)}
    if name not in tasks:
        raise InputError(f'A dataset of {dataset_kind} has no task "{name}". It has: {", ".join(tasks)}.')
    return tasks[name]


def get_output_task(output: OutputRecord) -> Task:
    return get_task(output.dataset.kind, output.task.name)


def list_dataset_kinds(output: ModelOutput) -> set[str]:
    """The kinds of dataset that could take this output."""
    return {task.dataset_kind for task in TASKS if task.accepts(output)}


def _describe_embeddings(dataset: Dataset) -> str:
    tasks = [task for task in list_tasks(dataset.kind) if isinstance(task, RetrievalTask)]
    role_sets = dict.fromkeys(" and ".join(sorted(set(task.roles))) for task in tasks)
    return f" Give embeddings of {', or of '.join(role_sets)}." if role_sets else ""


def choose_task(dataset: Dataset, output: ModelOutput) -> Task:
    """The task that prepares this output."""
    tasks = [task for task in list_tasks(dataset.kind) if task.accepts(output)]
    subject = f"embeddings of {' and '.join(output.matrices)}" if isinstance(output, Embeddings) else output.kind
    if not tasks:
        hint = _describe_embeddings(dataset) if isinstance(output, Embeddings) else ""
        raise InputError(f'Dataset "{dataset.name}" holds {dataset.kind}, and takes no {subject}.{hint}')
    if matches := [task for task in tasks if output.task in (None, task.name)]:
        return matches[0]
    raise InputError(
        f'Dataset "{dataset.name}" takes {subject} for {", ".join(task.name for task in tasks)}, '
        f"and not for the task {output.task}."
    )
