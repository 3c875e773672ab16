"""What a scene can contain, and which scenes are held out from training."""

from functools import cache
from itertools import product
from typing import NamedTuple


class Scene(NamedTuple):
    """A group of identical shapes on a plain background."""

    number: int
    size: str
    color: str
    shape: str
    position: str
    background: str


# A small vocabulary keeps the first values. The number 1 is last, since singular forms cost extra words.
NUMBERS = (2, 3, 4, 1)
SIZES = ("large", "small")
COLORS = ("red", "blue", "green", "yellow", "purple", "orange", "pink", "cyan", "brown")
SHAPES = ("circle", "square", "triangle", "cross", "ring", "star", "diamond")
POSITIONS = ("left", "right", "top", "bottom", "middle")
BACKGROUNDS = ("white", "black", "gray")
_ATTRIBUTES = (NUMBERS, SIZES, COLORS, SHAPES, POSITIONS, BACKGROUNDS)


@cache
def list_scenes(*, held_out: bool) -> tuple[Scene, ...]:
    """The held-out third of all scenes, or the rest. Those made of the first values come first.

    The split has no seed, so no suite shares a scene with any training run. Every group of shapes
    is held out on exactly one background, so both splits have all values equally often.
    """
    choices = sorted(product(*(range(len(values)) for values in _ATTRIBUTES)), key=max)
    return tuple(
        Scene._make(values[index] for values, index in zip(_ATTRIBUTES, indices, strict=True))
        for indices in choices
        if (sum(indices) % len(BACKGROUNDS) == 0) == held_out
    )
