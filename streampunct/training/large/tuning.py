"""Searches for the config of a large model's cascade on dev text."""

import itertools
import sys
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from streampunct.networks.encoder.cascade_config import CascadeConfig
from streampunct.networks.encoder.folder import LargeFolder
from streampunct.training.corpus import Labelled
from streampunct.training.large.trials import Trials

CALLS_A_WORD = 0.11  # of the encoder, at most, in a model with a tagger; they decide its speed
DELAY_WITHOUT_TAGGER = 3.3  # the most mean delay, in words
_SHARE_OF_DELAY = 0.96  # of the small model's past the first word, so that other text seldom waits longer than there
_ASK_EVERY = (5, 6)
_EASINGS = (1.7, 2.4)
_ASK_BELOW = (0.9, 0.85, 0.8, 0.75, 0.7)
_TAGGER_WEIGHTS = (0.2, 0.3, 0.4, 0.5, 0.6)
_MARK_BIASES = (0.0, 0.2, 0.4, 0.6, 0.8)
_CASE_BIASES = (0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 8.0, 16.0)
_NOT_WORTH_CALLS = 0.03  # of F1
_SHARES = [round(0.3 * 1.05**step, 3) for step in range(55)]  # for `sure_share` or `easing`, from 0.3 to over 4


def tuned(folder: LargeFolder, texts: Sequence[Labelled], calls_a_word: float = CALLS_A_WORD) -> LargeFolder:
    """Returns the model with the config that has the best F1, for marks and for capitals, within its delay."""
    trials = Trials(folder, texts)
    if folder.has_tagger:
        _print("the small model", trials, None)
        config = _tuned_with_tagger(trials, folder.cascade, calls_a_word)
    else:
        config = _within_delay(trials, folder.cascade, "easing", DELAY_WITHOUT_TAGGER)
        config = _best_f1(trials, (replace(config, mark_bias=bias) for bias in _MARK_BIASES))
        config = _within_delay(trials, config, "easing", DELAY_WITHOUT_TAGGER)
    _print(str(config), trials, config)
    return replace(folder, cascade=config)


def _tuned_with_tagger(trials: Trials, config: CascadeConfig, calls_a_word: float) -> CascadeConfig:
    """It keeps within the small model's mean delay, and rescores as often as helps and `calls_a_word` allows.

    `sure_share` sets the delay. It hardly changes the number of calls, so the other rules are free to set that.
    """
    delay = 1 + _SHARE_OF_DELAY * (trials.small_model.delay - 1)
    choices = [
        replace(config, ask_every=ask_every, easing=easing, ask_below=ask_below)
        for ask_every, easing, ask_below in itertools.product(_ASK_EVERY, _EASINGS, _ASK_BELOW)
    ]
    affordable = [choice for choice in choices if trials.of(choice).calls <= calls_a_word] or choices[-1:]
    prompt = [_within_delay(trials, choice, "sure_share", delay) for choice in affordable]
    good_enough = trials.of(_best_f1(trials, prompt)).f1 - _NOT_WORTH_CALLS
    good = (choice for choice in prompt if trials.of(choice).f1 >= good_enough)
    config = min(good, key=lambda choice: trials.of(choice).calls)
    weighed = (replace(config, tagger_weight=weight, encoder_weight=round(1 - weight, 2)) for weight in _TAGGER_WEIGHTS)
    config = _best_f1(trials, weighed)
    config = _best_f1(trials, (replace(config, mark_bias=bias) for bias in _MARK_BIASES))
    config = _within_delay(trials, config, "sure_share", delay)
    return max((replace(config, case_bias=bias) for bias in _CASE_BIASES), key=lambda choice: trials.of(choice).case_f1)


def _best_f1(trials: Trials, configs: Iterable[CascadeConfig]) -> CascadeConfig:
    return max(configs, key=lambda config: trials.of(config).f1)


def _within_delay(trials: Trials, config: CascadeConfig, rule: str, delay: float) -> CascadeConfig:
    """Sets one rule to its most patient value that keeps to a mean delay, or else to its least patient one."""
    changes: list[dict[str, Any]] = [{rule: share} for share in _SHARES]
    choices = [replace(config, **change) for change in changes]
    return choices[bisect_left(choices, True, hi=len(choices) - 1, key=lambda choice: trials.of(choice).delay <= delay)]


def _print(name: str, trials: Trials, config: CascadeConfig | None) -> None:
    result = trials.of(config) if config else trials.small_model
    scores = f"dev F1 {result.f1:.1f}, and {result.case_f1:.1f} for capitals"
    print(f"{name}: {scores}; mean delay {result.delay:.2f}; {result.calls:.3f} calls a word", file=sys.stderr)
