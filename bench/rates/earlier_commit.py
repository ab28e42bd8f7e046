"""This module compares the working tree's rates with an earlier commit's."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from bench.plan import Plan
from bench.rates.rounds import REPOSITORY, Workload, alternate, live_workload, started
from bench.report import Row, at_least, at_most
from bench.speech import Speech

# The targets are set against one release, and hold for these pairs of our model and its model.
_TARGET_COMMIT = "09a50d8"
_LEAST_RATIOS = {
    ("en", "en"): 0.95,
    ("en-large", "en-large"): 2,
    ("vi-large", "vi-large"): 2,
    ("zh-large", "zh-large"): 2,
    ("en-xl", "en-large"): 0.5,
    ("multi-large", "en-large"): 0.8,
}
_MOST_MEGABYTES = {"en-large": 400}


def against(plan: Plan, commit: str, its_model: str, its_text: Path | None = None) -> list[Row]:
    """Live streams and one text, with our rate as a ratio of the commit's.

    Both read the same words, unless there is `its_text`: a model is slower on a language that it does not know.
    """
    its_speech = Speech(plan.speech.language.code, [its_text]) if its_text else plan.speech
    full_name = _git("rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}").decode().strip()
    least_ratio = _LEAST_RATIOS.get((plan.model, its_model)) if full_name.startswith(_TARGET_COMMIT) else None
    most_megabytes = _MOST_MEGABYTES.get(plan.model)
    workloads = {
        f"{plan.sizes.streams} live streams": live_workload(plan, plan.sizes.streams),
        f"One text of {plan.sizes.text_words:,} words": Workload("texts", 1, plan.sizes.text_words),
    }
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as tree:
        subprocess.run(["tar", "-x", "-C", tree], input=_git("archive", full_name, "streampunct"), check=True)
        for name, workload in workloads.items():
            earlier = started(replace(plan, model=its_model, speech=its_speech), workload, Path(tree))
            ours, theirs = alternate(plan, started(plan, workload), earlier)
            ratio = ours.rate / theirs.rate
            has_target = plan.is_large or workload.kind == "live"
            rows.append(
                {
                    "work": name,
                    "words_per_second": ours.rate,
                    f"{its_model} at {commit}": theirs.rate,
                    "ratio": ratio,
                    "target": at_least(least_ratio, ratio) if least_ratio and has_target else "",
                    "peak_megabytes": ours.peak_megabytes,
                    "memory_target": at_most(most_megabytes, ours.peak_megabytes) if most_megabytes else "",
                }
            )
    return rows


def _git(*arguments: str) -> bytes:
    return subprocess.run(["git", "-C", REPOSITORY, *arguments], stdout=subprocess.PIPE, check=True).stdout
