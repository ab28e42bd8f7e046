"""Batches of training windows. Each comes from a seed alone, so it does not matter which process draws it."""

import random

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from streampunct.threads import usable_cores
from streampunct.training.device import best_device
from streampunct.training.large.windows import Windows

LENGTHS = (32, 40, 48)  # of a window, in subwords
YOUNG_LENGTHS = (4, 8, 12, 20)
YOUNG_SHARE = 0.06  # of batches, whose streams have not filled a window yet
_COUNTED_AS_AT_LEAST = 20  # subwords; a batch full of the shortest windows would take many times as long to draw


class SeededBatches(Dataset[Tensor]):
    def __init__(self, windows: Windows, seeds: list[int], subwords: int) -> None:
        self._windows, self._seeds, self._subwords = windows, seeds, subwords

    def __len__(self) -> int:
        return len(self._seeds)

    def __getitem__(self, number: int) -> Tensor:
        rng = random.Random(self._seeds[number])
        young = rng.random() < YOUNG_SHARE
        length = rng.choice(YOUNG_LENGTHS if young else LENGTHS)
        count = max(self._subwords // (max(length, _COUNTED_AS_AT_LEAST) + 2), 1)
        return torch.tensor(self._windows.batch(count, length, rng, young=young))


def drawn_ahead(batches: SeededBatches) -> DataLoader[Tensor]:
    """A GPU reads windows far faster than one core can draw them, so the other cores draw for it."""
    helpers = usable_cores() - 1 if best_device().type == "cuda" and _can_fork() else 0
    forked = "fork" if helpers else None  # the text is too large to send to each of them
    return DataLoader(
        batches, batch_size=None, num_workers=helpers, pin_memory=helpers > 0, multiprocessing_context=forked
    )


def _can_fork() -> bool:
    return "fork" in torch.multiprocessing.get_all_start_methods()
