"""Facts about public benchmarks that their logs do not state."""

import re

# The number of questions in each of MME's subtasks.
MME_PERCEPTION = {
    **{"existence": 60, "count": 60, "position": 60, "color": 60, "posters": 294},
    **{"celebrity": 340, "scene": 400, "landmark": 400, "artwork": 400, "OCR": 40},
}
MME_COGNITION = {
    "commonsense_reasoning": 140,
    "numerical_calculation": 40,
    "text_translation": 40,
    "code_reasoning": 40,
}
MME_SUBTASKS = MME_PERCEPTION | MME_COGNITION

# By the start of a normalized name. The reader's choice stands for a benchmark that is not here.
_PRIMARY_METRICS = {
    "answers": {
        **{"docvqa": "ANLS", "infovqa": "ANLS", "stvqa": "ANLS", "multidocvqa": "ANLS"},
        **{"chartqa": "relaxed", "ocrbench": "contains"},
    },
    "yes-no": {"pope": "F1"},
}

_QUESTION_COUNTS = {
    **{"mme": sum(MME_SUBTASKS.values()), "mmstar": 1500, "mmmuval": 900, "ocrbench": 1000, "winoground": 400},
    **{"scienceqaimg": 2017, "scienceqatest": 2017, "textvqaval": 5000, "chartqa": 2500, "chartqatest": 2500},
}


def normalize_benchmark_name(name: str) -> str:
    """The same for VLMEvalKit's `TextVQA_VAL` and lmms-eval's `textvqa_val`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def find_primary_metric(name: str, dataset_kind: str) -> str | None:
    metrics = _PRIMARY_METRICS.get(dataset_kind, {})
    return next((metric for start, metric in metrics.items() if normalize_benchmark_name(name).startswith(start)), None)


def find_question_count(name: str) -> int | None:
    """The size of the complete benchmark."""
    return _QUESTION_COUNTS.get(normalize_benchmark_name(name))


def is_captioning_benchmark(name: str) -> bool:
    return bool(re.match(r"(coco|flickr|nocaps|textcaps)(?!.*qa)|.*caption", normalize_benchmark_name(name)))
