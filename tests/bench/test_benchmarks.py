"""The benchmarks run as commands, at tiny sizes. How fast anything was is never asserted."""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

from bench.speech import Speech

ROOT = Path(__file__).parents[2]
TINY = ("--streams", 2, "--words", 40, "--rounds", 1)


def run(module, *arguments):
    command = [sys.executable, "-m", f"bench.{module}", *map(str, arguments)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_every_stage_is_reported(tmp_path):
    shown = run("latency", *TINY, "--out", tmp_path)
    results = json.loads((tmp_path / "latency.json").read_text())
    assert all(f"## {stage}" in shown for stage in ("live", "baselines", "texts", "command", "websocket", "redis"))
    assert [row["streams"] for row in results["live"]] == [1, 2, 2]
    assert all(0 < row["p50_ms"] <= row["p99_ms"] for row in results["websocket"] + results["redis"])
    assert (tmp_path / "latency.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="it needs the repository's history")
def test_a_large_model_is_compared_with_another_commits_model(tiny_large, tmp_path):
    run("latency", *TINY, "--out", tmp_path, "--model", tiny_large, "--against", "HEAD", "--against-model", "en")
    live, text = json.loads((tmp_path / "latency.json").read_text())["against"]
    for row in live, text:
        assert row["ratio"] == pytest.approx(row["words_per_second"] / row["en at HEAD"])


def test_speakers_share_several_files_evenly(tmp_path):
    (tmp_path / "es.txt").write_text("¿Uno, dos? Tres.", encoding="utf-8")
    (tmp_path / "de.txt").write_text("Eins, zwei, drei, vier. " * 50)
    voices = Speech("multi", [tmp_path / "es.txt", tmp_path / "de.txt"]).voices(2)
    assert [list(islice(voice, 3)) for voice in voices] == [["uno", "dos", "tres"], ["eins", "zwei", "drei"]]


def test_the_gpu_benchmark_can_be_rehearsed(tiny_large):
    assert run("rates.gpu", "--rehearse", "--large", tiny_large).count(str(tiny_large)) == 3


def test_changes_by_the_rewrite_rules_are_listed(tmp_path):
    (tmp_path / "text.txt").write_text("We sold 25 cars, and we are glad.\n")
    assert "[twenty five > 25]" in run("accuracy.rewrite_changes", "en", tmp_path / "text.txt")
