"""The torch runner: batches in half precision on a GPU, and the plain float32 reference on a CPU."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch

from streampunct.networks.encoder.adapted import AdaptedBase
from streampunct.networks.encoder.base import TOKENIZER
from streampunct.networks.encoder.download import base_files
from streampunct.networks.encoder.folder import ADAPTER, LargeFolder
from streampunct.networks.encoder.network import Encoder
from streampunct.networks.encoder.subwords import Subwords

_LENGTH_STEP = 8


def merged_encoder(base: AdaptedBase, device: str) -> Encoder:
    """It has nothing left to train, and on a GPU it is in half precision."""
    encoder = Encoder(base, rank=0, adapted_layers=0).requires_grad_(False)
    weight, bias = map(torch.from_numpy, base.out())
    encoder.out.load_state_dict({"weight": weight, "bias": bias})
    return encoder.to(device, torch.float16 if device == "cuda" else torch.float32)


class TorchEncoder:
    def __init__(self, folder: LargeFolder, device: str, padded: bool = False) -> None:
        """`padded` makes a CPU take the padded batches that a GPU always takes."""
        on_gpu = device == "cuda"
        self.name = "torch float16" if on_gpu else "torch float32"
        self.max_batch = 256 if on_gpu else 16
        self._device, self._padded = device, padded or on_gpu
        # A stream of its own, so that the tagger's steps do not queue behind a batch of windows.
        self._stream = torch.cuda.Stream() if on_gpu else None
        self._one_batch_at_a_time = threading.Lock()
        base = AdaptedBase(base_files(folder), folder.path / ADAPTER)
        self.subwords = Subwords(base.path / TOKENIZER, folder.language)
        with self._own_stream():
            self._encoder = merged_encoder(base, device)

    def judge(self, windows: Sequence[Sequence[int]], firsts: Sequence[int]) -> list[np.ndarray]:
        size = self.max_batch if self._padded else 1  # alone, a window's result is the same to the last bit
        scores = [rows for at in range(0, len(windows), size) for rows in self._scores(windows[at : at + size])]
        return [rows[first : len(window) - 1] for rows, window, first in zip(scores, windows, firsts, strict=True)]

    def _scores(self, windows: Sequence[Sequence[int]]) -> np.ndarray:
        count, length = len(windows), max(map(len, windows))
        if self._padded:  # to a few shapes, since a GPU's libraries choose their kernels anew for each
            count, length = 1 << (count - 1).bit_length(), length + -length % _LENGTH_STEP
        subwords, present = np.zeros((count, length), np.int64), np.zeros((count, length), bool)
        present[:, 0] = True  # a row that attends to nothing is not a number
        for row, window in enumerate(windows):
            subwords[row, : len(window)], present[row, : len(window)] = window, True
        with self._one_batch_at_a_time, self._own_stream(), torch.inference_mode():
            scores = self._encoder(*(torch.from_numpy(array).to(self._device) for array in (subwords, present)))
            return scores[: len(windows)].float().cpu().numpy()

    def _own_stream(self) -> AbstractContextManager[object]:
        return torch.cuda.stream(self._stream) if self._stream else nullcontext()
