"""The benchmarks must run and count correctly. What they measure is never asserted."""

import asyncio
import subprocess
import sys
import time
from pathlib import Path

import psutil

from bench import baselines, commands, known_text, large_model, latency, report
from bench.links import EngineLink
from bench.load import Load
from bench.text import Speech


def test_every_stage_runs_and_is_reported(model, tiny_large, monkeypatch, tmp_path):
    tiny = baselines.Baseline("tiny", lambda: baselines.transformer(4, 8, 2, 1), (4, 8), (1, 2))
    window = baselines.Baseline("window", lambda: baselines.window_bilstm(8, 8, 2), (100, 8), (1, 2), batch_axis=1)
    monkeypatch.setattr(baselines, "ALL", (window, tiny, tiny))
    monkeypatch.setattr(baselines, "ROBERTA", tiny)
    monkeypatch.setattr(latency, "STREAMS", 16)
    for module, name in (latency, "_TURN_WORDS"), (known_text, "_WORDS_OF_EACH"), (large_model, "FULL_WINDOW_WORDS"):
        monkeypatch.setattr(module, name, 2)
    monkeypatch.setattr(large_model, "_SMALL_SPEAKERS", 4)
    effort = latency.Effort(2, (1, 256), 0.01, (0,), (100,), (2000,), 1, large_model=str(tiny_large))
    results = latency.measure(model._engine, Speech("en"), "cpu", effort)
    results["setting"] = report.setting(model._engine, None, full=False)
    assert list(results["services"]) == ["echo", "websocket", "redis", "engine"]
    assert all(target in report.tables(results) for target in ("Worker's rate", "A partial of", "Large model against"))
    report.plot(results, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_long_file_is_held_still_while_the_engine_has_its_turn(monkeypatch):
    monkeypatch.setattr(commands, "_TURN_SECONDS", 0.1)
    others, held = psutil.Process().children(recursive=True), []

    def beside(turns):
        for _ in turns:
            time.sleep(0.02)
            own = set(psutil.Process().children(recursive=True)) - set(others)
            held.append([process.status() for process in own] == [psutil.STATUS_STOPPED] * 2)
        return 123.0

    figures = commands.long_file(Speech("en"), "cpu", 3000, 0, beside)
    assert any(held)
    assert figures["engine_beside_it"] == 123
    assert figures["megabytes"] > 30


def test_a_stall_shows_as_latency(model):
    async def main():
        load = Load(EngineLink(model._engine), Speech("en"), 20)
        await load.saturate(20, 1)
        asyncio.get_running_loop().call_later(0.001, time.sleep, 0.7)
        return await load.paced(20, 0.4)

    assert asyncio.run(main())["p50_ms"] >= 300


def test_the_demo_punctuates_all_three_languages():
    demo = Path(__file__).parents[2] / "examples" / "demo.py"
    shown = subprocess.run([sys.executable, demo], capture_output=True, encoding="utf-8", check=True).stdout
    assert all(text in shown for text in ("Hello, how are you? I am fine.", "khỏe không?", "怎么走？"))
