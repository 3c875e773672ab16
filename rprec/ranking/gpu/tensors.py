"""Moving rows to a torch device, and computing tiles of scores there within its free memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from rprec.errors import InputError, RprecError, format_option
from rprec.ranking.precomputed import PrecomputedScores
from rprec.ranking.product import Product, Vectors
from rprec.ranking.rows import Rows, split_rows, to_slice
from rprec.ranking.scores import Scores
from rprec.utils.arrays import Array

type Tensor = Any

# Each step sizes its tensors to this fraction of the free memory, which leaves room for fragmentation.
MEMORY_FRACTION = 0.5
# Larger steps are no faster.
MAX_STEP_BYTES = 16 << 30
CPU_FREE_BYTES = 512 << 20
# Replaces a score of -inf, so that -inf can mark padding and excluded pairs.
LOWEST_SCORE = float(np.finfo(np.float64).min)


@contextmanager
def use_device(device: str) -> Iterator[None]:
    advice = f"Rank on the CPU with {format_option('device', 'cpu')}."
    try:
        torch.ones(1, dtype=torch.float64, device=device).item()
    # Each of torch's back ends raises its own exception type when it is unavailable or lacks float64.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise InputError(f'The device "{device}" cannot be used: {cause}\n{advice}') from error
    try:
        with torch.no_grad():
            yield
    except torch.OutOfMemoryError as error:
        raise RprecError(f'The device "{device}" has too little free memory to rank. {advice}') from error


def get_memory_budget(device: Any) -> int:
    """The bytes that the next step may allocate."""
    device = torch.empty(0, device=device).device
    free_bytes = CPU_FREE_BYTES
    if device.type == "cuda":
        unreserved_bytes, total_bytes = torch.cuda.mem_get_info(device)
        statistics = torch.cuda.memory_stats(device)
        # Torch can release its cached segments, except those that a live tensor has split.
        releasable_limit = statistics["reserved_bytes.all.current"] - statistics["inactive_split_bytes.all.current"]
        process_limit = total_bytes * torch.cuda.get_per_process_memory_fraction(device)
        free_bytes = min(unreserved_bytes + releasable_limit, process_limit) - statistics["allocated_bytes.all.current"]
    return min(int(free_bytes * MEMORY_FRACTION), MAX_STEP_BYTES)


def move_to_device(values: Any, device: str) -> Any:
    """A tensor on `device` if `values` fits there. Otherwise it stays where it is, and is copied tile by tile."""
    return to_tensor(values, device) if 2 * values.nbytes <= get_memory_budget(device) else values


def to_tensor(values: Any, device: Any) -> Tensor:
    if not isinstance(values, np.ndarray):
        return values.detach().to(device)
    # Torch cannot index unsigned integers, and takes no foreign byte order or extended precision.
    dtype = np.float64 if values.itemsize > 8 else np.result_type(values.dtype, np.int8)
    return torch.from_numpy(np.require(values, dtype, ["C", "W"])).to(device)


def to_host(tensor: Tensor) -> Array:
    return np.asarray(tensor.cpu().numpy())


def restore_infinity(scores: Tensor) -> Tensor:
    return scores.masked_fill(scores == LOWEST_SCORE, -torch.inf)


def compute_tensor_dots(left: Rows, right: Rows) -> Array:
    device = (left if left.is_tensor else right).values.device
    dots = np.empty(len(left))
    for part in split_rows(len(left), left.width, min(get_memory_budget(device) // 32, 1 << 25)):
        dots[part] = to_host(torch.linalg.vecdot(_read_rows(left[part], device), _read_rows(right[part], device)))
    return dots


def get_vector_bytes(scores: Scores) -> int:
    """The memory that `write_tile` needs for each row and each column of a tile."""
    return 24 * scores.left.rows.width if isinstance(scores, Product) else 0


def write_tile(scores: Scores, output: Tensor) -> None:
    device = output.device
    if isinstance(scores, Product):
        torch.mm(_read_scaled(scores.left, device), _read_scaled(scores.right, device).T, out=output)
        if scores.has_offsets:
            output += to_tensor(scores.left.offsets, device)[:, None]
            output += to_tensor(scores.right.offsets, device)
    else:
        assert isinstance(scores, PrecomputedScores)
        output.copy_(to_tensor(scores.read_values(), device)).mul_(scores.sign).clamp_(min=LOWEST_SCORE)


def _read_rows(rows: Rows, device: Any) -> Tensor:
    return to_tensor(rows.values[to_slice(rows.index)], device).double()


def _read_scaled(vectors: Vectors, device: Any) -> Tensor:
    return _read_rows(vectors.rows, device) * to_tensor(vectors.factors, device)[:, None]
