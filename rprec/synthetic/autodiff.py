"""The few differentiable operations that the model needs, each with its gradient."""

from collections.abc import Callable

import numpy as np

from rprec.utils.arrays import Array


class Node:
    """A value, with each of its inputs and the function that propagates a gradient back to that input."""

    def __init__(self, value: Array, *inputs: tuple[Node, Callable[[Array], Array]]) -> None:
        self.value = value
        self.inputs = inputs


def compute_gradients(loss: Node) -> dict[Node, Array]:
    """The gradient of the loss for each node that it depends on."""
    topological_order: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in topological_order:
            for source, _ in node.inputs:
                visit(source)
            topological_order[node] = None

    visit(loss)
    gradients = {loss: np.ones_like(loss.value)}
    for node in reversed(topological_order):
        for source, backward in node.inputs:
            part = backward(gradients[node])
            gradients[source] = gradients[source] + part if source in gradients else part
    return gradients


def add(*terms: Node) -> Node:
    return Node(np.asarray(sum(term.value for term in terms)), *((term, lambda grad: grad) for term in terms))


def add_bias(rows: Node, bias: Node) -> Node:
    return Node(rows.value + bias.value, (rows, lambda grad: grad), (bias, lambda grad: grad.sum(axis=0)))


def project(data: Array, weights: Node) -> Node:
    """The product of constant data and weights."""
    return Node(data @ weights.value, (weights, lambda grad: data.T @ grad))


def multiply_matrices(left: Node, right: Node) -> Node:
    return Node(
        left.value @ right.value, (left, lambda grad: grad @ right.value.T), (right, lambda grad: left.value.T @ grad)
    )


def transpose(node: Node) -> Node:
    return Node(node.value.T, (node, np.transpose))


def reshape(node: Node, *shape: int) -> Node:
    return Node(node.value.reshape(shape), (node, lambda grad: grad.reshape(node.value.shape)))


def sum_segments(rows: Node, lengths: Array) -> Node:
    """The sum of each segment of consecutive rows. No segment may be empty."""
    sums = np.add.reduceat(rows.value, np.cumsum(lengths) - lengths)
    return Node(sums, (rows, lambda grad: np.repeat(grad, lengths, axis=0)))


def apply_relu(node: Node) -> Node:
    return Node(np.maximum(node.value, 0), (node, lambda grad: grad * (node.value > 0)))


def standardize(rows: Node, length: float) -> Node:
    """Subtract each row's mean, and scale the row to the norm `length`."""
    centered = rows.value - rows.value.mean(axis=1, keepdims=True)
    norms = np.sqrt((centered**2).sum(axis=1, keepdims=True) + 1e-8)
    unit_vectors = centered / norms

    def backward(grad: Array) -> Array:
        parallel_component = unit_vectors * (grad * unit_vectors).sum(axis=1, keepdims=True)
        result: Array = (grad - grad.mean(axis=1, keepdims=True) - parallel_component) * (length / norms)
        return result

    return Node(unit_vectors * length, (rows, backward))


def compute_cross_entropy(logits: Node, targets: Array) -> Node:
    """The mean over rows of minus the log of the target column's softmax probability."""
    shifted = logits.value - logits.value.max(axis=1, keepdims=True)
    log_probabilities = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    is_target = np.arange(shifted.shape[1]) == targets[:, None]
    return Node(
        -log_probabilities[is_target].mean(),
        (logits, lambda grad: grad * (np.exp(log_probabilities) - is_target) / len(targets)),
    )
