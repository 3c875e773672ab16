import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks.encoding import save_tiny_clip

pytestmark = pytest.mark.encoders

SIGLIP = "google/siglip-base-patch16-224"
ENCODE = ("encode", "captions.json", "--image-dir", "images")


@pytest.fixture
def clip():
    return save_tiny_clip(Path("tiny-clip"))


def compute_cosines(directory):
    """By annotation and image, from one input at a time, so that no padding is involved."""
    import torch
    from transformers import CLIPModel, CLIPProcessor

    model, processor = (
        CLIPModel.from_pretrained(directory, dtype=torch.float32).eval(),
        CLIPProcessor.from_pretrained(directory),
    )
    truth = json.loads(Path("captions.json").read_text())
    images = [Image.open(f"images/{image['file_name']}") for image in truth["images"]]
    cosines = {}
    for annotation in truth["annotations"]:
        with torch.no_grad():
            output = model(**processor(text=[annotation["caption"]], images=images, return_tensors="pt"))
        for image, cosine in zip(truth["images"], output.image_embeds @ output.text_embeds[0], strict=True):
            cosines[str(annotation["id"]), str(image["id"])] = cosine.item()
    return cosines


def fetch_cosines(cli, run):
    rows = cli.rows("sql", f"select query, item, score from rankings where task = 't2i' and run = '{run}'")
    return {(row["query"], row["item"]): row["score"] for row in rows}


def test_a_saved_clip_equals_calling_it_directly_even_after_its_weights_change(cli, clip, device):
    # CUDA rounds the inputs of a convolution to 11 bits.
    tolerance = 1e-5 if device == "cpu" else 2e-3
    cli(*ENCODE, "--model", clip, "--top-k", 16, "--batch-size", 5, "--device", device)
    before = compute_cosines(clip)
    assert fetch_cosines(cli, "tiny-clip") == pytest.approx(before, abs=tolerance)

    save_tiny_clip(clip, seed=1)
    cli(*ENCODE, "--model", clip, "--top-k", 16, "--run", "trained", "--device", device)
    after = compute_cosines(clip)
    assert after != pytest.approx(before, abs=1e-2)
    assert fetch_cosines(cli, "trained") == pytest.approx(after, abs=tolerance)


def test_a_saved_model_is_not_called_again_for_cached_inputs(cli, clip, monkeypatch):
    first = cli.values(*ENCODE, "--model", clip)
    for method in ("get_image_features", "get_text_features"):
        monkeypatch.setattr(f"transformers.CLIPModel.{method}", None)
    assert cli.values(*ENCODE, "--model", clip) == first


def test_a_half_precision_checkpoint_runs_in_float32_even_under_autocast(cli, clip):
    import torch
    from transformers import CLIPModel

    CLIPModel.from_pretrained(clip).bfloat16().save_pretrained(clip)
    with torch.autocast("cpu"):
        cli(*ENCODE, "--model", clip, "--top-k", 16, "--device", "cpu")
    assert fetch_cosines(cli, "tiny-clip") == pytest.approx(compute_cosines(clip), abs=1e-5)


def test_siglip_texts_are_lower_cased_although_the_tokenizer_keeps_case(cli, write):
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({"<pad>": 0, "<unk>": 1, "red": 2, "RED": 3, "blue": 4}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", unk_token="<unk>")
    tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.SiglipConfig(
        text_config=tower | {"vocab_size": 5}, vision_config=tower | {"image_size": 32, "patch_size": 16}
    )
    transformers.SiglipModel(config).save_pretrained("siglip")
    images = transformers.SiglipImageProcessor(size={"height": 32, "width": 32})
    transformers.SiglipProcessor(images, tokenizer).save_pretrained("siglip")
    write("case.json", [{"id": text, "image_id": "scene0.png", "caption": text} for text in ("red", "RED", "blue")])
    cli("encode", "case.json", "--image-dir", "images", "--model", "siglip")
    cosines = {query: score for (query, _), score in fetch_cosines(cli, "siglip").items()}
    assert cosines["RED"] == pytest.approx(cosines["red"], abs=1e-6) != cosines["blue"]


def test_a_caption_longer_than_the_model_reads_is_truncated(cli, clip, write):
    write("long.json", [{"image_id": f"scene{scene}.png", "caption": f"{scene} " + "lit " * 200} for scene in (0, 1)])
    assert cli.values("encode", "long.json", "--image-dir", "images", "--model", clip)["t2i/R@5"] == 1


@pytest.mark.parametrize("name", ["cuda:99", "abacus"])
def test_a_device_that_is_unavailable(cli, clip, name):
    assert f'The device "{name}" cannot be used' in cli.error(*ENCODE, "--model", clip, "--device", name)


def test_directories_that_hold_no_complete_model(cli, clip):
    from safetensors.torch import load_file, save_file
    from transformers import BertConfig, BertModel

    assert 'The model "images" cannot be loaded' in cli.error(*ENCODE, "--model", "images")
    assert 'The model "./no/such/directory" cannot be loaded' in cli.error(*ENCODE, "--model", "./no/such/directory")

    BertModel(BertConfig(hidden_size=4, num_hidden_layers=1, num_attention_heads=1)).save_pretrained("bert")
    assert "is a BertModel" in cli.error(*ENCODE, "--model", "bert")

    shutil.copytree(clip, "no-tokenizer", ignore=shutil.ignore_patterns("tokenizer*", "vocab*", "merges*"))
    assert "has no tokenizer" in cli.error(*ENCODE, "--model", "no-tokenizer")

    weights = load_file(clip / "model.safetensors")
    save_file({name: tensor.clone() for name, tensor in weights.items() if name != "text_projection.weight"}, "part")
    shutil.move("part", clip / "model.safetensors")
    assert "text_projection.weight" in cli.error(*ENCODE, "--model", clip)


@pytest.fixture(scope="module")
def photo_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("photo-cache")


@pytest.fixture
def photos(real_data, photo_cache, monkeypatch):
    """50 COCO photos. The tests share a cache, so that SigLIP sees them as few times as it can."""
    from huggingface_hub import snapshot_download

    directory = real_data / "coco_tiny"
    if not directory.is_dir():
        pytest.skip(f"{directory} is absent")
    try:
        snapshot_download(SIGLIP, allow_patterns=["*.json", "*.safetensors", "*.model"])
    except OSError as error:
        pytest.skip(f"{SIGLIP} cannot be downloaded: {error}")
    monkeypatch.setenv("RPREC_CACHE", str(photo_cache))
    return directory


def test_siglip_gives_the_known_scores_on_photos(cli, photos):
    scores = cli.values("encode", photos / "captions.json", "--image-dir", photos / "images", "--model", SIGLIP)
    assert (scores["t2i/R@1"], scores["i2t/R@1"]) == pytest.approx((0.9, 0.96))


@pytest.mark.parametrize("through_rpdata", [False, True])
def test_photos_beat_shuffled_photos_as_generated_images(cli, photos, through_rpdata):
    captions = photos / "captions.json"
    truth = json.loads(captions.read_text())
    annotation_by_image = {annotation["image_id"]: annotation["id"] for annotation in truth["annotations"]}
    files = [image["file_name"] for image in truth["images"]]
    for name, shift in (("right", 0), ("shuffled", 1)):
        Path(name).mkdir()
        for image, file in zip(truth["images"], np.roll(files, shift), strict=True):
            shutil.copy(photos / "images" / file, f"{name}/{annotation_by_image[image['id']]}.jpg")
        if through_rpdata:
            cli("rpdata", name, captions, "-o", f"rpdata/{name}")
            cli("encode", f"rpdata/{name}", "--model", SIGLIP)
        else:
            cli("encode", captions, "--generated", name, "--model", SIGLIP)
    [row] = cli.rows("compare", "shuffled", "right", "-m", "Rprec-pool@100")
    assert row["delta"] > 0.7
    assert row["p"] < 0.001
