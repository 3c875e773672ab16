"""Times `rprec encode`, with an empty cache, against a bare batched loop over the same model and inputs.

Both are whole processes. This file is also the bare loop, so at its top it imports only what that needs.
"""

import json
import os
import statistics
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from PIL import Image

CAPTIONS_AN_IMAGE = 5
WORDS = "a the man woman dog cat bus pizza kite red small old sits runs holds on near with table street beach field"


def save_tiny_clip(directory, seed=0):
    """A CLIP with random weights, whose tokens are single characters."""
    import torch
    import transformers

    characters = string.ascii_lowercase + string.digits + "."
    tokens = [*characters, *(f"{character}</w>" for character in characters), "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer({token: number for number, token in enumerate(tokens)}, [])
    images = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    tower = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    special = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    config = transformers.CLIPConfig(
        text_config=tower | special | {"vocab_size": len(tokens)},
        vision_config=tower | {"image_size": 32, "patch_size": 8},
        projection_dim=8,
    )
    torch.manual_seed(seed)
    transformers.CLIPModel(config).save_pretrained(directory)
    transformers.CLIPProcessor(images, tokenizer).save_pretrained(directory)
    return directory


def write_inputs(directory, size):
    """JPEGs and captions of about the size of COCO's."""
    generator = np.random.default_rng(0)
    (directory / "images").mkdir()
    for number in range(size):
        coarse = Image.fromarray(generator.integers(0, 256, (60, 80, 3), np.uint8))
        coarse.resize((640, 480)).save(directory / "images" / f"{number}.jpg", quality=90)
    annotations = [
        {
            "id": number,
            "image_id": number // CAPTIONS_AN_IMAGE,
            "caption": " ".join(generator.choice(WORDS.split(), generator.integers(8, 15))),
        }
        for number in range(size * CAPTIONS_AN_IMAGE)
    ]
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(size)]
    (directory / "captions.json").write_text(json.dumps({"images": images, "annotations": annotations}))


def run_bare_loop(directory, name, batch_size, device):
    """What one would write by hand. Gives text-to-image R@1."""
    import torch
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(name).to(device).eval(), AutoProcessor.from_pretrained(name)
    truth = json.loads((directory / "captions.json").read_text())

    def compute_image_features(batch):
        images = [Image.open(directory / "images" / image["file_name"]).convert("RGB") for image in batch]
        return model.get_image_features(**processor(images=images, return_tensors="pt").to(device))

    def compute_text_features(batch):
        inputs = processor(
            text=[annotation["caption"] for annotation in batch],
            padding="max_length" if model.config.model_type.startswith("siglip") else "longest",
            truncation=True,
            max_length=model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        return model.get_text_features(**inputs.to(device))

    def encode_batches(features, inputs):
        with torch.inference_mode():
            outputs = (features(inputs[start : start + batch_size]) for start in range(0, len(inputs), batch_size))
            rows = torch.cat([getattr(output, "pooler_output", output).cpu() for output in outputs])
        return torch.nn.functional.normalize(rows.double())

    images, texts = (
        encode_batches(compute_image_features, truth["images"]),
        encode_batches(compute_text_features, truth["annotations"]),
    )
    return np.mean(
        (texts @ images.T).argmax(1).numpy() == [annotation["image_id"] for annotation in truth["annotations"]]
    )


def measure_process(*arguments):
    """The seconds of a Python process with an empty store and cache, and the JSON that it prints."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"RPREC_CACHE": empty, "RPREC_DB": f"{empty}/timed.duckdb"}
        started = time.perf_counter()
        done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - started
    if done.returncode:
        raise click.ClickException(done.stderr)
    return seconds, json.loads(done.stdout)


@click.command()
@click.option("--model", help="A Hugging Face name or a folder.  [default: a tiny CLIP, to see that this runs]")
@click.option("--images", default=500, show_default=True, help="How many images; each has five captions.")
@click.option("--batch-size", default=32, show_default=True)
@click.option("--device", default="cpu", show_default=True)
@click.option("--repeats", default=3, show_default=True, help="Runs of each program; the median counts.")
@click.option("--bare", type=Path, hidden=True, help="Be the bare loop, on the inputs in this folder.")
def main(model, images, batch_size, device, repeats, bare):
    """Print the time of `rprec encode`, that of a bare loop, and their ratio."""
    if bare:
        click.echo(run_bare_loop(bare, model, batch_size, device))
        return
    rprec_times, bare_times = [], []
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        write_inputs(directory, images)
        shared = [
            "--model",
            model or save_tiny_clip(directory / "tiny"),
            "--batch-size",
            batch_size,
            "--device",
            device,
        ]
        encode = ["encode", directory / "captions.json", "--image-dir", directory / "images", "--format", "json"]
        # They take turns, so that a slow spell of the machine falls on both alike.
        for _ in range(repeats):
            seconds, expected = measure_process("-m", "benchmarks.encoding", "--bare", directory, *shared)
            bare_times.append(seconds)
            seconds, rows = measure_process("-m", "rprec", *encode, *shared)
            rprec_times.append(seconds)
            [value] = [row["value"] for row in rows if (row["task"], row["metric"]) == ("t2i", "R@1")]
            # Other batches round differently, which can turn a near tie.
            if abs(value - expected) > 0.005:
                raise click.ClickException(f"t2i R@1 is {value} in rprec and {expected} in the bare loop.")
    seconds, bare_seconds = statistics.median(rprec_times), statistics.median(bare_times)
    click.echo(f"rprec encode: {seconds:.1f} s, bare loop: {bare_seconds:.1f} s, ratio: {seconds / bare_seconds:.3f}")


if __name__ == "__main__":
    main()
