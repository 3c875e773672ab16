"""What an encoder receives for each kind of image file."""

import imagehash
import numpy as np
import pytest
from PIL import ExifTags, Image

# A dark square in the top left corner of a white image that is wider than it is high.
UPRIGHT = np.full((16, 24), 255, np.uint8)
UPRIGHT[:8, :8] = 40


class RecordingEncoder:
    def encode_images(self, images):
        self.images = images
        return np.ones((len(images), 2))

    def encode_texts(self, texts):
        return np.ones((len(texts), 2))


def save_image_variants():
    is_opaque = UPRIGHT < 255
    on_black = np.where(is_opaque, UPRIGHT, 0).astype(np.uint8)
    gray_alpha = Image.fromarray(np.dstack([on_black, is_opaque * np.uint8(255)]))
    gray_alpha.save("images/gray-alpha.png")
    gray_alpha.convert("RGBA").save("images/rgba.png")
    gray_alpha.convert("RGBA").save("images/rgba.webp", lossless=True)
    Image.fromarray(on_black).convert("P").save("images/palette.png", transparency=0)
    Image.fromarray(on_black.astype(np.uint16) * 257).save("images/16-bit-transparent.png", transparency=0)
    Image.fromarray(UPRIGHT.astype(np.uint16) * 257).save("images/16-bit.png")
    Image.fromarray(UPRIGHT.astype(np.float32) / 255).save("images/float.tiff")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for name in ("rotated.jpg", "rotated.png", "rotated.tiff"):
        Image.fromarray(np.rot90(UPRIGHT)).save(f"images/{name}", exif=exif)


def test_images_are_upright_on_white_and_keep_the_hash_of_imagehash(db, write, tmp_path):
    save_image_variants()
    names = sorted(path.name for path in (tmp_path / "images").iterdir() if not path.name.startswith("scene"))
    images = [{"id": index, "file_name": name} for index, name in enumerate(names)]
    annotations = [{"id": index, "image_id": index, "caption": name} for index, name in enumerate(names)]
    encoder = RecordingEncoder()
    db.encode(write("variants.json", {"images": images, "annotations": annotations}), image_dir="images", model=encoder)
    assert len(names) == 10
    for name, image in zip(names, encoder.images, strict=True):
        assert np.asarray(image, int) == pytest.approx(np.dstack([UPRIGHT] * 3).astype(int), abs=2), name
    for row in db.sql("from image_files"):
        assert row["phash"] == str(imagehash.phash(Image.open(row["path"])))
