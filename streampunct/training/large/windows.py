"""Windows of labelled subwords, drawn from random places in the text as a live stream would show them."""

import itertools
import random
from collections.abc import Sequence

import numpy as np

from streampunct.networks.encoder.subwords import Subwords
from streampunct.text.languages import Language
from streampunct.text.marks import SENTENCE_ENDS
from streampunct.training.corpus import UNKNOWN
from streampunct.training.large.sources import Source
from streampunct.training.large.spoken import Token, as_heard, as_written

TOLD_OF_TURNS = 0.35  # share of windows in which the ends of lines are known, as flushes would make them
FLUSHED_SENTENCES = 0.25  # in those, the share of other sentences that end a turn: a pause is often taken for one
ENDS_WITH_TURN = 0.5  # in those, the share that stop at the end of a turn


class Windows:
    def __init__(
        self, sources: Sequence[Source], shares: Sequence[float], subwords: Subwords, language: Language
    ) -> None:
        self._sources, self._shares, self._subwords, self._language = sources, shares, subwords, language

    def batch(
        self, count: int, length: int, rng: random.Random, clean: bool = False, young: bool = False
    ) -> np.ndarray:
        """[3, count, length + 2]: subwords, marks and cases. A `young` stream has only just begun."""
        windows = [self._window(length, rng, clean, young) for _ in range(count)]
        return np.array(windows).transpose(2, 0, 1)

    def _window(self, length: int, rng: random.Random, clean: bool, young: bool) -> list[tuple[int, int, int]]:
        [source] = rng.choices(self._sources, self._shares)
        told = not clean and (young or rng.random() < TOLD_OF_TURNS)
        seeks_turn_end = told and not young and rng.random() < ENDS_WITH_TURN
        text = source.passage(2 * length if seeks_turn_end else length + 1, rng, opens_line=young)
        tokens = as_written(text) if clean else as_heard(text, self._language, rng)
        rows = self._rows(tokens, told, rng)
        if young and tokens[0].opens_line:
            rows.insert(0, _unlabelled(self._subwords.boundary))
        end = length
        if seeks_turn_end:
            turn_ends = (place + 1 for place in range(length, len(rows)) if rows[place] == self._boundary_row)
            end = next(turn_ends, length)
        return [_unlabelled(self._subwords.opening), *rows[end - length : end], _unlabelled(self._subwords.closing)]

    @property
    def _boundary_row(self) -> tuple[int, int, int]:
        return _unlabelled(self._subwords.boundary)

    def _rows(self, tokens: list[Token], told: bool, rng: random.Random) -> list[tuple[int, int, int]]:
        """A token's case lies on its first subword, and its mark on its last."""
        rows = []
        for token, following in itertools.pairwise(tokens):
            pieces = self._subwords.of(token.key)
            for place, piece in enumerate(pieces, 1):
                mark = token.mark if place == len(pieces) else UNKNOWN
                rows.append((piece, mark, token.case if place == 1 else UNKNOWN))
            if told and token.mark in SENTENCE_ENDS and (following.opens_line or rng.random() < FLUSHED_SENTENCES):
                rows.append(self._boundary_row)
        return rows


def _unlabelled(subword: int) -> tuple[int, int, int]:
    return subword, UNKNOWN, UNKNOWN
