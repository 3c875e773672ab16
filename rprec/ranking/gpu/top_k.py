"""Selecting and sorting the columns of each row. Of two tied scores, the lower column ranks first."""

import torch

from rprec.ranking.gpu.tensors import Tensor

SUBGROUP_SIZE = 8


def select_top_columns(scores: Tensor, top_k: int, tolerance: float, group_size: int) -> Tensor:
    """The columns of each row's top k, in ascending order. `torch.topk` alone would break ties arbitrarily."""
    top_k = min(top_k, scores.shape[1])
    if group_size > 1 and scores.shape[1] > 2 * top_k * group_size:
        # The top k are in the k groups with the highest maxima.
        groups = scores.unflatten(1, (-1, group_size))
        top_groups = select_top_columns(groups.amax(dim=2), top_k, tolerance, 1)
        candidates = groups.gather(1, top_groups[:, :, None].expand(-1, -1, group_size)).flatten(1)
        columns = select_top_columns(candidates, top_k, tolerance, SUBGROUP_SIZE if group_size > SUBGROUP_SIZE else 1)
        return top_groups.gather(1, columns // group_size) * group_size + columns % group_size
    scores = scores.contiguous()
    threshold = scores.topk(top_k, dim=1, sorted=False).values.amin(dim=1, keepdim=True)
    is_better = scores > threshold + tolerance
    is_tied = (scores >= threshold - tolerance) & ~is_better
    tie_quota = top_k - is_better.sum(dim=1, keepdim=True, dtype=torch.int32)
    selected_counts = is_tied.cumsum(dim=1, dtype=torch.int32).clamp_(max=tie_quota)
    selected_counts += is_better.cumsum(dim=1, dtype=torch.int32)
    ordinals = torch.arange(1, top_k + 1, dtype=torch.int32, device=scores.device)
    return torch.searchsorted(selected_counts, ordinals.repeat(len(scores), 1))


def sort_columns(scores: Tensor, tolerance: float) -> tuple[Tensor, Tensor]:
    """Each row's scores in rank order, and their columns."""
    values, order = (scores + 0.0).sort(dim=1, descending=True, stable=True)
    starts_group = values[:, 1:] + tolerance < values[:, :-1]
    if (~starts_group & (order[:, 1:] < order[:, :-1])).any():
        # Scores that tie without being equal are still ordered by value.
        order[:, 1:] += starts_group.cumsum(dim=1) * scores.shape[1]
        order = order.sort(dim=1).values % scores.shape[1]
        values = scores.gather(1, order)
    return values, order
