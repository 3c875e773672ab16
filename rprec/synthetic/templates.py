"""Templates for captions and questions that fit a vocabulary size and a length."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from rprec.errors import InputError
from rprec.synthetic.scenes import Scene, list_scenes

DEFAULT_SAMPLES = 50
MAX_REFERENCES = 3

# Best first. Texts have no capitals or punctuation, so every tokenizer finds the same words.
_CAPTIONS = (
    "{number} {size} {color} {shapes} {on} the {position} on a {background} background",
    "the image has {number} {size} {color} {shapes} {on} the {position} "
    "while the rest of it is filled with {background}",
    "against a plain {background} backdrop we can see {number} {size} {color} {shapes} {on} the {position}",
    "this simple drawing is {background} and shows {number} {size} {color} {shapes} placed {on} the {position}",
    "a {background} picture with {number} {size} {color} {shapes} {on} the {position}",
    "{number} {size} {color} {shapes} {on} the {position} on {background}",
    "{number} {size} {color} {shapes} {on} the {position}",
    "{number} {color} {shapes} {on} the {position}",
    "{number} {size} {color} {shapes} {position}",
    "{number} {color} {shapes} {position}",
    "{number} {color} {shapes}",
    "{color} {shapes}",
    "{color}",
)


class _QuestionType(NamedTuple):
    answer: str
    questions: tuple[str, ...]
    """Longest first. The last has one word."""


_QUESTION_TYPES = {
    "color": _QuestionType("{color}", ("what color {are} the {shapes}", "what color", "color")),
    "shape": _QuestionType("{shapes}", ("what shape {are} the {color} {objects}", "what shape", "shape")),
    "count": _QuestionType("{number}", ("how many {color} objects are there", "how many objects", "count")),
    "position": _QuestionType("{position}", ("where {are} the {color} {shapes}", "where {are} the {shapes}", "where")),
}
_ANSWER_TYPES = {"color": "color", "shape": "shape", "many": "count", "count": "count", "where": "position"}


class TemplateSet(NamedTuple):
    """The templates in use: up to three captions, and one question of each answer type."""

    caption_templates: tuple[str, ...]
    question_templates: tuple[str, ...]

    def format_captions(self, scene: Scene) -> list[str]:
        return [template.format_map(_get_fields(scene)) for template in self.caption_templates]

    def format_questions(self, scene: Scene) -> list[tuple[str, str]]:
        """A (question, answer) of each answer type."""
        fields = _get_fields(scene)
        return [
            (template.format_map(fields), question_type.answer.format_map(fields))
            for template, question_type in zip(self.question_templates, _QUESTION_TYPES.values(), strict=True)
        ]

    def collect_words(self, scene: Scene) -> set[str]:
        return set(
            " ".join(self.format_captions(scene) + [" ".join(qa) for qa in self.format_questions(scene)]).split()
        )


class Language(NamedTuple):
    templates: TemplateSet
    vocabulary: frozenset[str]
    scenes_by_caption: dict[str, list[Scene]]
    """The held-out scenes that the vocabulary can describe, under their first caption."""


def get_answer_type(question: str) -> str:
    return next((_ANSWER_TYPES[word] for word in question.split() if word in _ANSWER_TYPES), "other")


@lru_cache(maxsize=8)
def fit_language(vocab_size: int, max_len: int) -> Language:
    """The most detailed templates that give a default suite distinct captions, or else the most captions."""
    languages = []
    for templates in _iterate_template_sets(max_len):
        languages.append(_build_language(templates, vocab_size))
        if len(languages[-1].scenes_by_caption) >= DEFAULT_SAMPLES:
            break
    best = max(languages, key=lambda language: len(language.scenes_by_caption))
    if not best.scenes_by_caption:
        required_count = len(languages[-1].templates.collect_words(list_scenes(held_out=True)[0]))
        raise InputError(f"vocab_size is {vocab_size}, but one scene and its questions need {required_count} words.")
    return best


def _iterate_template_sets(max_len: int) -> Iterator[TemplateSet]:
    """The template sets that fit `max_len`, from the most detailed to the shortest."""
    captions = _filter_by_length(_CAPTIONS, max_len)
    questions = tuple(
        _filter_by_length(question_type.questions, max_len)[0] for question_type in _QUESTION_TYPES.values()
    )
    for first in range(len(captions)):
        yield TemplateSet(captions[first : first + MAX_REFERENCES], questions)
    terse_questions = tuple(question_type.questions[-1] for question_type in _QUESTION_TYPES.values())
    for first in range(len(captions)):
        yield TemplateSet(captions[first : first + MAX_REFERENCES], terse_questions)


def _filter_by_length(templates: tuple[str, ...], max_len: int) -> tuple[str, ...]:
    return tuple(template for template in templates if len(template.split()) <= max_len)


def _build_language(templates: TemplateSet, vocab_size: int) -> Language:
    """Add each scene whose new words still fit in the vocabulary."""
    vocabulary: set[str] = set()
    scenes_by_caption: dict[str, list[Scene]] = {}
    for scene in list_scenes(held_out=True):
        new_words = templates.collect_words(scene) - vocabulary
        if len(vocabulary) + len(new_words) <= vocab_size:
            vocabulary |= new_words
            scenes_by_caption.setdefault(templates.format_captions(scene)[0], []).append(scene)
        elif not vocabulary:
            break
    return Language(templates, frozenset(vocabulary), scenes_by_caption)


@cache
def _get_fields(scene: Scene) -> dict[str, str]:
    """The word for each field of the templates."""
    is_singular = scene.number == 1
    plural = scene.shape + ("es" if scene.shape.endswith("s") else "s")
    return scene._asdict() | {
        "number": ("one", "two", "three", "four")[scene.number - 1],
        "shapes": scene.shape if is_singular else plural,
        "objects": "object" if is_singular else "objects",
        "are": "is" if is_singular else "are",
        "on": {"top": "at", "bottom": "at", "middle": "in"}.get(scene.position, "on"),
    }
