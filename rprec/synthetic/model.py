"""A small multimodal model in NumPy. Its only inputs are pixels and words."""

from collections.abc import Sequence

import numpy as np

from rprec.errors import InputError
from rprec.synthetic import autodiff as ad
from rprec.synthetic.autodiff import Node
from rprec.synthetic.drawing import Pixels
from rprec.synthetic.features import LAYOUT_SIZE, PATCH_SIZE, extract_features
from rprec.synthetic.suite import DEFAULT_MAX_LEN, DEFAULT_VOCAB_SIZE, require_integer
from rprec.synthetic.templates import fit_language
from rprec.utils.arrays import Array

_FILTER_COUNT = 64
_HIDDEN_SIZE = 256
# Narrow on purpose: with more dimensions, retrieval is perfect within 20 steps and leaves no failures to study.
_EMBEDDING_SIZE = 5
_TEMPERATURE = 0.07
_PADDING = ""


class TinyModel:
    """One convolution and one hidden layer over the image, shared by three linear heads.

    Texts are bags of words, in which unknown words are ignored. An answer is one word, and a caption
    is one word or padding at each of a fixed number of positions.
    """

    def __init__(self, seed: int = 0) -> None:
        require_integer("seed", seed, minimum=0)
        self.words = [_PADDING, *sorted(fit_language(DEFAULT_VOCAB_SIZE, DEFAULT_MAX_LEN).vocabulary)]
        self._word_ids = {word: index for index, word in enumerate(self.words)}
        shapes = {
            "filters": (PATCH_SIZE, _FILTER_COUNT),
            "filter_bias": (_FILTER_COUNT,),
            "form": (_FILTER_COUNT, _HIDDEN_SIZE),
            "layout": (LAYOUT_SIZE, _HIDDEN_SIZE),
            "hidden_bias": (_HIDDEN_SIZE,),
            "image_embedding": (_HIDDEN_SIZE, _EMBEDDING_SIZE),
            "word_embedding": (len(self.words), _EMBEDDING_SIZE),
            "image_to_answer": (_HIDDEN_SIZE, len(self.words)),
            "question_to_answer": (len(self.words), len(self.words)),
            "image_to_caption": (_HIDDEN_SIZE, DEFAULT_MAX_LEN * len(self.words)),
        }
        rng = np.random.default_rng(seed)
        self.parameters = {
            name: Node(rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)) for name, shape in shapes.items()
        }

    def encode_images(self, images: Pixels) -> Array:
        return self._embed_images(self._compute_hidden_state(images)).value

    def encode_texts(self, texts: Sequence[str]) -> Array:
        return self._embed_texts(texts).value

    def answer(self, images: Pixels, questions: Sequence[str]) -> list[str]:
        if len(images) != len(questions):
            raise InputError(f"Each image needs one question: got {len(images):,} and {len(questions):,}.")
        return self._decode_words(self._compute_answer_logits(self._compute_hidden_state(images), questions))

    def caption(self, images: Pixels) -> list[str]:
        words = np.reshape(
            self._decode_words(self._compute_caption_logits(self._compute_hidden_state(images))), (len(images), -1)
        )
        return [" ".join(word for word in row if word != _PADDING) for row in words]

    def compute_loss(
        self, images: Pixels, captions: Sequence[str], questions: Sequence[str], answers: Sequence[str]
    ) -> Node:
        """The sum of the contrastive loss in each direction, the answer loss and the caption loss."""
        hidden_state = self._compute_hidden_state(images)
        similarities = ad.multiply_matrices(self._embed_images(hidden_state), ad.transpose(self._embed_texts(captions)))
        diagonal = np.arange(len(images))
        target_words = [
            word for text in captions for word in (text.split() + [_PADDING] * DEFAULT_MAX_LEN)[:DEFAULT_MAX_LEN]
        ]
        return ad.add(
            ad.compute_cross_entropy(similarities, diagonal),
            ad.compute_cross_entropy(ad.transpose(similarities), diagonal),
            ad.compute_cross_entropy(self._compute_answer_logits(hidden_state, questions), self._get_word_ids(answers)),
            ad.compute_cross_entropy(self._compute_caption_logits(hidden_state), self._get_word_ids(target_words)),
        )

    def _compute_hidden_state(self, images: Pixels) -> Node:
        weights = self.parameters
        patches, patch_counts, layout = extract_features(images)
        responses = ad.apply_relu(ad.add_bias(ad.project(patches, weights["filters"]), weights["filter_bias"]))
        form = ad.standardize(ad.sum_segments(responses, patch_counts), length=4)
        hidden = ad.add(ad.multiply_matrices(form, weights["form"]), ad.project(layout, weights["layout"]))
        return ad.standardize(ad.apply_relu(ad.add_bias(hidden, weights["hidden_bias"])), length=8)

    def _embed_images(self, hidden_state: Node) -> Node:
        return ad.standardize(
            ad.multiply_matrices(hidden_state, self.parameters["image_embedding"]), _TEMPERATURE**-0.5
        )

    def _embed_texts(self, texts: Sequence[str]) -> Node:
        sums = ad.project(self._build_word_bags(texts), self.parameters["word_embedding"])
        return ad.standardize(sums, _TEMPERATURE**-0.5)

    def _compute_answer_logits(self, hidden_state: Node, questions: Sequence[str]) -> Node:
        return ad.add(
            ad.multiply_matrices(hidden_state, self.parameters["image_to_answer"]),
            ad.project(self._build_word_bags(questions), self.parameters["question_to_answer"]),
        )

    def _compute_caption_logits(self, hidden_state: Node) -> Node:
        """One row for each position of each caption."""
        return ad.reshape(ad.multiply_matrices(hidden_state, self.parameters["image_to_caption"]), -1, len(self.words))

    def _build_word_bags(self, texts: Sequence[str]) -> Array:
        bags = np.zeros((len(texts), len(self.words)), np.float32)
        # The padding token is in every bag as a bias, so a text of unknown words has a nonzero embedding.
        for bag, text in zip(bags, texts, strict=True):
            bag[self._get_word_ids([_PADDING, *text.lower().split()])] = 1
        return bags

    def _get_word_ids(self, words: Sequence[str]) -> Array:
        return np.array([self._word_ids.get(word, self._word_ids[_PADDING]) for word in words])

    def _decode_words(self, logits: Node) -> list[str]:
        return [self.words[index] for index in logits.value.argmax(axis=1)]
