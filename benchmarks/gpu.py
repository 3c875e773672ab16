"""Times exact ranking on a GPU against `topk` on the same GPU, and `log_embeddings` against the CPU ranker."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch

import rprec
from rprec.core.outputs import Matrix
from rprec.ranking.product import Product
from rprec.ranking.ranker import rank_scores
from rprec.ranking.relevance import RelevanceIndex
from rprec.ranking.workers import start_device_workers

WIDTH, TOP_K, CAPTIONS_PER_IMAGE = 512, 10, 5
# Scores in one chunk of the peer: 4 GiB, as in the largest tile of rprec.
PEER_CHUNK_ELEMENTS = 1 << 30


def create_embeddings(image_count, device):
    """Like `inputs.write_embeddings`. Caption n belongs to image n // 5."""
    torch.manual_seed(0)
    images = torch.randn(image_count, WIDTH, device=device)
    texts = images.repeat_interleave(CAPTIONS_PER_IMAGE, dim=0)
    return images, texts + 6.9 * torch.randn_like(texts)


def rank_with_topk(images, texts):
    """The peer, in float32. It finds only the top 10. Returns R@10 of each direction."""
    images, texts = (torch.nn.functional.normalize(vectors) for vectors in (images, texts))
    i2t, t2i = (
        torch.cat([(chunk @ items.T).topk(TOP_K).indices for chunk in queries.split(PEER_CHUNK_ELEMENTS // len(items))])
        for queries, items in ((images, texts), (texts, images))
    )
    image_indices = torch.arange(len(images), device=images.device)[:, None]
    hits = i2t // CAPTIONS_PER_IMAGE == image_indices, t2i == image_indices.repeat_interleave(CAPTIONS_PER_IMAGE, dim=0)
    return [is_hit.any(dim=1).double().mean().item() for is_hit in hits]


def rank_exactly(images, texts):
    """Every relevant item's rank and the top 10, in host memory. Returns R@10 of each direction."""
    captions, generator = np.arange(len(texts)), np.random.default_rng(0)
    starts = captions[::CAPTIONS_PER_IMAGE]
    sides = [
        RelevanceIndex(starts, starts + CAPTIONS_PER_IMAGE, captions, generator.permutation(len(texts))),
        RelevanceIndex(captions, captions + 1, captions // CAPTIONS_PER_IMAGE, generator.permutation(len(images))),
    ]
    hits = [np.zeros(len(images), bool), np.zeros(len(texts), bool)]
    with start_device_workers(str(images.device)) as workers:
        scores = Product.from_matrices(Matrix("images", images), Matrix("texts", texts), "cosine")
        for side, batch in rank_scores(scores, sides, TOP_K, workers):
            hits[side][batch.relevant.queries[batch.relevant.ranks <= TOP_K]] = True
    return [is_hit.mean() for is_hit in hits]


def log_embeddings(images, texts, device):
    """Returns the seconds that one call takes in a store that has only the dataset, and the scores."""
    captions = [{"id": row, "image_id": row // CAPTIONS_PER_IMAGE, "caption": f"{row}"} for row in range(len(texts))]
    with tempfile.TemporaryDirectory() as directory:
        db = rprec.open(Path(directory) / "timed.duckdb")
        db.add_dataset("captions", captions)
        return time_call(db.run("model").log_embeddings, "captions", images, texts, device=device)


def time_call(function, *arguments, **options):
    """Every timed function ends by copying a result to the host, which waits for the device."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def compare_timings(title, subject, peer_name, peer, repeats):
    """`subject` and `peer` return seconds and a result. They alternate, after one call to warm up."""
    runs, peer_runs = zip(*[(subject(), peer()) for _ in range(repeats + 1)][1:], strict=True)
    seconds, peer_seconds = (statistics.median(run[0] for run in timings) for timings in (runs, peer_runs))
    click.echo(f"| {title} | {seconds:.2f} s | {peer_name} | {peer_seconds:.2f} s | {peer_seconds / seconds:.2f} |")
    return runs[0][1], peer_runs[0][1]


@click.command()
@click.option("--images", "image_count", default=50_000, show_default=True, help="Each has five captions.")
@click.option("--repeats", default=3, show_default=True, help="Runs of each program; the median counts.")
@click.option("--device", default="cuda", show_default=True)
def main(image_count, repeats, device):
    embeddings = create_embeddings(image_count, device)
    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    click.echo(f"{image_count:,} images by {len(embeddings[1]):,} captions of width {WIDTH}, on {name}\n")
    click.echo("| Job | rprec | Peer | Peer's time | Peer / rprec |\n|---|---:|---|---:|---:|")
    subject, peer = (partial(time_call, function, *embeddings) for function in (rank_exactly, rank_with_topk))
    recalls = compare_timings("Exact ranks and the top 10", subject, "topk", peer, repeats)
    # The peer's float32 scores can move a query across the cut-off.
    if not np.allclose(*recalls, rtol=0, atol=2 / image_count):
        raise click.ClickException(f"R@10 differs: {recalls}")
    subject, peer = (partial(log_embeddings, *embeddings, ranker_device) for ranker_device in (device, "cpu"))
    scores, cpu_scores = compare_timings("`log_embeddings`", subject, "the CPU ranker", peer, repeats)
    if scores != cpu_scores:
        raise click.ClickException(f"The scores differ: {scores} on {name}, and {cpu_scores} on the CPU.")


if __name__ == "__main__":
    main()
