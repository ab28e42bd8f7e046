"""Fits a few weights to a loss that is taken over all the data at once."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor


def minimise(name: str, weights: Iterable[Tensor], loss: Callable[[], Tensor]) -> None:
    optimizer = torch.optim.LBFGS(weights, max_iter=40, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        (value := loss()).backward()
        return value

    before = optimizer.step(evaluate)
    print(f"{name} loss: {before.item():.4f} -> {loss().item():.4f}")
