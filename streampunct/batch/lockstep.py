"""Batching over streams: each lane's next step, all in one call of the tagger."""

from collections.abc import Sequence

import numpy as np

from streampunct.batch.engine import Engine
from streampunct.batch.judging import Judging
from streampunct.batch.lane import Lane
from streampunct.batch.steps import REVIEW, STATE, STEP, VERDICT, tokens_of
from streampunct.networks.tagger.runner import Scores

_STATE_BYTES = np.dtype((np.void, STATE.itemsize))


class Lockstep:
    """Making one starts the step. A GPU then works on it until `finish` is called."""

    def __init__(self, engine: Engine, lanes: Sequence[Lane]) -> None:
        self._engine, self._lanes = engine, lanes
        states = np.frombuffer(b"".join([lane.state for lane in lanes]), STATE)
        steps = np.frombuffer(b"".join([lane.steps.popleft() for lane in lanes]), STEP)
        slots = np.array([lane.slot for lane in lanes], np.int64)
        self._judging = judging = Judging(states, steps)
        reading = slice(None) if judging.only_tokens else steps["kind"] != REVIEW
        tokens = tokens_of(steps[reading], judging.positions[reading], engine.vectors)
        with engine.runner.in_use():
            self._scores = engine.runner.step(slots[reading], tokens, judging.looks(slots))

    def finish(self) -> None:
        engine, lanes, scores = self._engine, self._lanes, self._wait()
        reports_open = np.array([not lane.steps or lane.reports_all for lane in lanes])
        outcome = self._judging.outcome(engine.decoder, scores, reports_open)
        states, verdicts = outcome.states.view(_STATE_BYTES).tolist(), outcome.verdicts.tobytes()
        ends = (np.bincount(outcome.streams, minlength=len(lanes)).cumsum() * VERDICT.itemsize).tolist()
        first_opens = outcome.states["first_open"].tolist()
        for lane, state, first_open, start, end in zip(lanes, states, first_opens, [0, *ends], ends, strict=False):
            lane.state, lane.first_open = state, first_open
            lane.verdicts += verdicts[start:end]

    def _wait(self) -> Scores:
        with self._engine.runner.in_use():
            return self._scores()
