"""What columns and keys are called. Each tuple is in order of precedence, and matches in any case and spacing."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

# Arrow's name for an unnamed pandas index. The unnamed first column of a text table gets it too.
PANDAS_INDEX = "__index_level_0__"
ROW_INDEX = ("index", "idx", PANDAS_INDEX)

FILE_NAME = ("file_name", "image_name", "image_path", "image", "file")
IMAGE = (
    *("image_id", "img_id", "image", "img", "image_name", "image_path", "image_file", "file_name", "file"),
    *("img_name", "img_path", "file_path", "path", "cocoid"),
    *("video_id", "video", "video_name", "youtube_id", "audio_id", "audio"),
)
CAPTION = (
    *("gt_caption", "gt_captions", "reference_caption", "reference_captions"),
    *("caption", "captions", "comment", "sentence", "raw", "text"),
    *("caption_str", "reference_strs", "sentences_raw", "references", "reference", "ref", "title"),
)
ANNOTATION = ("annotation_id", "caption_id", "sentid", "annotation", "sen_id", "audiocap_id")
QUESTION_ID = ("question_id", "qid")
QUESTION = ("question", "sent")
ANSWERS = ("gt_answers", "answers", "direct_answers")
ANSWER = ("gt_answer", "gold_answer", "reference_answer", "ground_truth", "answer")
QUERY = ("query_id", "qid", "query", "topic", "topic_id", "prompt", "prompt_id")
ITEM = ("item_id", "item", "docno", "doc_id", "doc", "document", "document_id", "corpus_id", "pid", "passage_id")
RESULTS = ("results", "items", "ranking", "retrieved", "hits")
RANK = ("rank", "position")
SCORE = ("score", "similarity", "sim", "distance")
GRADE = ("grade", "relevance", "rel", "qrel", "score", "label", "judgment", "judgement", "relevant", "is_relevant")
SAMPLE = ("id", "sample_id", "sample")
LABEL = ("label", "labels", "class", "class_id", "category", "cluster", "cluster_id")
TAG = ("tag", "tags", "slice", "group", "category")
# Names that a model's text usually has, but that some files give to the reference or to the question.
RESPONSE = ("output", "response", "completion", "direct_answer", "text")

_SUBJECT = "(answer|ans|caption|cap|text|output|response|label|cluster|class|str)s?"
_MODEL_MARK = "(pred|predict|predicted|prediction|generated|generation|hyp|hypothesis|candidate)s?"
_PREDICTION = re.compile(
    f"(model)?{_MODEL_MARK}({_SUBJECT})?|{_SUBJECT}({_MODEL_MARK}|model)|(model|gen|llm|vlm|output|response){_SUBJECT}"
)


@lru_cache(maxsize=1024)
def normalize_name(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", name).lower()


def find_name(present: Iterable[str], candidates: Sequence[str]) -> str | None:
    """The present name that equals the earliest of `candidates`."""
    spellings = {normalize_name(name): name for name in reversed(list(present))}
    return next((spellings[key] for key in map(normalize_name, candidates) if key in spellings), None)


def is_prediction_name(name: str) -> bool:
    """Whether the name marks a column as the model's, as `pred_answer` and `generated_caption` do."""
    return _PREDICTION.fullmatch(normalize_name(name)) is not None


def get_name_stem(name: str) -> str:
    """`caption` for `Caption_2`."""
    return normalize_name(name).rstrip("0123456789")


def is_known_name(name: str) -> bool:
    return get_name_stem(name) in _KNOWN_NAMES or is_prediction_name(name)


_KNOWN_NAMES = {
    get_name_stem(name)
    for names in (
        *(ROW_INDEX, IMAGE, CAPTION, ANNOTATION, QUESTION_ID, QUESTION, ANSWERS, ANSWER, RESPONSE),
        *(QUERY, ITEM, RESULTS, RANK, SCORE, GRADE, SAMPLE, LABEL, TAG),
    )
    for name in names
}
