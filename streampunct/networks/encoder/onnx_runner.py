"""Runs the encoder's 8-bit graph under ONNX Runtime. A call uses one thread, so a pool of them can use every core."""

import mmap
import sys
from collections.abc import Sequence

import numpy as np

from streampunct.networks.encoder.base import TOKENIZER
from streampunct.networks.encoder.cache import GRAPH, SUBWORD_VECTORS, built_graph
from streampunct.networks.encoder.folder import LargeFolder
from streampunct.networks.encoder.subwords import Subwords
from streampunct.networks.tagger.onnx_runner import open_session


class OnnxEncoder:
    """The encoder's runner on a CPU."""

    name = "onnxruntime int8"
    max_batch = 8

    def __init__(self, folder: LargeFolder) -> None:
        built = built_graph(folder)
        self.subwords = Subwords(built / TOKENIZER, folder.encoder_language)
        self._subword_vectors = np.load(built / SUBWORD_VECTORS, mmap_mode="r")
        self._graph = open_session(built / GRAPH)

    def score(self, windows: Sequence[Sequence[int]], firsts: Sequence[int]) -> list[np.ndarray]:
        """Only windows of one length share a call. Padding would change how their sums are rounded."""
        scores: dict[int, np.ndarray] = {}
        for length in set(map(len, windows)):
            numbers = [number for number, window in enumerate(windows) if len(window) == length]
            subwords = np.array([windows[number] for number in numbers])
            scores.update(zip(numbers, self._score_batch(subwords, np.take(firsts, numbers)), strict=True))
        return [scores[number] for number in range(len(windows))]

    def _score_batch(self, subwords: np.ndarray, firsts: np.ndarray) -> list[np.ndarray]:
        is_wanted = np.arange(subwords.shape[1]) >= firsts[:, None]
        inputs = {"vectors": self._vectors_of(subwords), "rows": np.flatnonzero(is_wanted)}
        [halves] = self._graph.run(None, inputs)
        by_window = np.split(halves, is_wanted.sum(1).cumsum()[:-1])
        return [rows[:-1, 0] + rows[1:, 1] for rows in by_window]

    def _vectors_of(self, subwords: np.ndarray) -> np.ndarray:
        """The table is a mapped file. Its pages are given back, or many languages would come to hold all 384 MB."""
        vectors = self._subword_vectors[subwords]
        if sys.platform == "linux":
            self._subword_vectors.base.madvise(mmap.MADV_DONTNEED)
        return vectors
