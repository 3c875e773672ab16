import pyarrow as pa
import pytest

from rprec.core.ids import (
    UNKNOWN,
    IdIndex,
    ImageIndex,
    NumericIdIndex,
    PromptIndex,
    clean_prompts,
    normalize_image_names,
)
from rprec.errors import InputError
from rprec.utils.arrays import to_string_array

DECOMPOSED = "cafe\u0301"


def find(kind, names, **columns):
    return (
        kind(pa.table({name: to_string_array(values) for name, values in columns.items()}))
        .find(to_string_array(names))
        .tolist()
    )


def find_image(name):
    files = ["COCO_val2014_000000000042.jpg", "cats/a.jpg", "dogs/a.jpg", "café.png", "42.jpg"]
    hashes = ["ff00", None, None, None, None]
    return find(ImageIndex, [name], id=["42", "1", "2", "3", "4"], file_name=files, phash=hashes)[0]


def test_qrels_ids_match_exactly():
    assert find(IdIndex, ["7", "007", "7.0", None], id=["7"]) == [0, UNKNOWN, UNKNOWN, UNKNOWN]


def test_numbers_may_have_decimals():
    assert find(NumericIdIndex, ["42.0", "42,00", " 42", "42.5", "042"], id=["42"]) == [0, 0, 0, UNKNOWN, UNKNOWN]


def test_a_prompt_is_known_by_its_text():
    names = ["f00d", " a\tcafé ", f"a {DECOMPOSED}", "A café", None]
    assert find(PromptIndex, names, id=["f00d"], text=["a café"]) == [0, 0, 0, UNKNOWN, UNKNOWN]


@pytest.mark.parametrize(
    ("names", "row"),
    [
        (["42", "42.0", "000042", "COCO_val2014_000000000042", "val2017/000000000042.jpg", "FF00"], 0),
        (["cats/a.jpg", "/data/cats/a.jpg", "C:\\data\\cats\\a.jpg", "cats/a"], 1),
        (["café", "café.JPG", f"{DECOMPOSED}.png"], 3),
        (["42.jpg"], 4),
        (["birds/a.jpg", "43", "caf"], UNKNOWN),
    ],
)
def test_an_images_aliases(names, row):
    assert [find_image(name) for name in names] == [row] * len(names)


def test_a_shared_name_is_refused():
    with pytest.raises(InputError, match="could be any of the images 1, 2"):
        find_image("a.jpg")


def test_cleaning_agrees_with_split():
    texts = [f" a{chr(code)}b {chr(code)}" for code in range(0x3100)]
    assert clean_prompts(to_string_array(texts)).to_pylist() == [" ".join(text.split()) for text in texts]


def test_an_image_has_one_identity_in_every_layout():
    names = ["42", "val/000042.jpg", "COCO_val2014_000000000042.jpg", "000.png", f"a\\{DECOMPOSED}.JPEG"]
    assert normalize_image_names(to_string_array(names)).to_pylist() == ["42", "42", "42", "0", "café"]
