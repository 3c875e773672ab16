import json
import shutil
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from PIL import Image

SIDE = 4
SCENES = SIDE * SIDE


def draw_scene(scene, variant=0):
    """A grid of dim cells, of which the one with the scene's number is lit."""
    cells = np.random.default_rng([scene, variant]).integers(0, 120, SCENES, np.uint8)
    cells[scene] = 255
    return Image.fromarray(cells.reshape(SIDE, SIDE).repeat(8, 0).repeat(8, 1)).convert("RGB")


class ToyEncoder:
    """Embeds the lit cell of an image and the cell that a caption names, and counts its inputs."""

    def __init__(self):
        self.images, self.texts, self.batch_sizes = 0, 0, []
        self.shift = 0

    def encode_images(self, images):
        self.images += len(images)
        self.batch_sizes.append(len(images))
        cells = np.stack([np.asarray(image)[::8, ::8, 0].ravel() for image in images])
        return np.roll((cells / 255.0) ** 4, self.shift, axis=1)

    def encode_texts(self, texts):
        self.texts += len(texts)
        return [np.eye(SCENES)[int(text.partition("cell ")[2].split()[0])] + 0.001 * len(text) for text in texts]


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    """The encoder that `--model toy:encoder` loads."""
    module = ModuleType("toy")
    module.encoder = ToyEncoder()
    monkeypatch.setitem(sys.modules, "toy", module)
    return module.encoder


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    return request.param


class Scenes:
    """`captions.json` and `images/`. Scene n is image n, with the annotations 100 + n and 200 + n."""

    size = SCENES
    draw = staticmethod(draw_scene)

    def __init__(self, directory):
        self.directory = directory
        (directory / "images").mkdir()
        for scene in range(SCENES):
            draw_scene(scene).save(directory / f"images/scene{scene}.png")
        self.write("captions.json", range(SCENES))

    def write(self, name, scenes):
        images = [{"id": scene, "file_name": f"scene{scene}.png"} for scene in scenes]
        annotations = [
            {"id": first + scene, "image_id": scene, "caption": f"cell {scene} {words}"}
            for first, words in ((100, "is lit"), (200, "is the brightest"))
            for scene in scenes
        ]
        (self.directory / name).write_text(json.dumps({"images": images, "annotations": annotations}))

    def generate(self, directory, shift=0):
        """An image for each scene's first caption, which shows the scene `shift` further on."""
        Path(directory).mkdir()
        for scene in range(SCENES):
            shutil.copy(f"images/scene{(scene + shift) % SCENES}.png", f"{directory}/{100 + scene}.png")
        return directory


@pytest.fixture(autouse=True)
def scenes(tmp_path):
    return Scenes(tmp_path)


@pytest.fixture
def encode(cli):
    """Encodes the scenes with the toy, and returns the scores."""

    def encode(*options, captions="captions.json"):
        return cli.values("encode", captions, "--image-dir", "images", "--model", "toy:encoder", *options)

    return encode
