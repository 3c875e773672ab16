import numpy as np
import pytest

from rprec.errors import InputError
from rprec.synthetic import Model
from rprec.synthetic.autodiff import compute_gradients
from rprec.synthetic.model import TinyModel
from rprec.synthetic.training import sample_batch


@pytest.fixture
def batch():
    return sample_batch(np.random.default_rng(0), 6)


def test_gradients_equal_finite_differences(batch):
    model, rng, step = TinyModel(), np.random.default_rng(0), 1e-7
    for node in model.parameters.values():
        node.value = node.value.astype(np.float64)
    gradients = compute_gradients(model.compute_loss(*batch))
    for name, node in model.parameters.items():
        start = node.value
        for direction in rng.normal(size=(3, *start.shape)):
            losses = []
            for sign in (1, -1):
                node.value = start + sign * step * direction
                losses.append(model.compute_loss(*batch).value)
            slope = (losses[0] - losses[1]) / (2 * step)
            assert (gradients[node] * direction).sum() == pytest.approx(slope, rel=1e-4), name
        node.value = start


def test_it_follows_the_protocol(batch):
    model = TinyModel()
    assert isinstance(model, Model)
    assert model.encode_images(batch.images).shape == model.encode_texts(batch.captions).shape
    for texts in (model.answer(batch.images, batch.questions), model.caption(batch.images)):
        assert [type(text) for text in texts] == [str] * 6


def test_an_embedding_does_not_depend_on_the_rest_of_the_batch(batch):
    model = TinyModel()
    batch.images[2] = 0
    alone = np.vstack([model.encode_images(image[None]) for image in batch.images])
    assert np.allclose(model.encode_images(batch.images), alone, atol=1e-4)


def test_unknown_words_give_a_usable_embedding():
    assert (np.linalg.norm(TinyModel().encode_texts(["", "zebra"]), axis=1) > 0).all()


def test_bad_input(batch):
    for images in (batch.images[0], batch.images[:0], batch.images[:, :32], batch.images / 255):
        with pytest.raises(InputError, match="uint8 array"):
            TinyModel().caption(images)
    with pytest.raises(InputError, match="one question"):
        TinyModel().answer(batch.images, ["where"])
