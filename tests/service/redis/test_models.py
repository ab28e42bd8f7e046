"""Workers whose models are slow, broken or missing."""

import asyncio
import threading

import pytest

import streampunct
from streampunct.engine.engine import open_engines
from streampunct.service.redis.shard import EngineError


@pytest.fixture(scope="module")
def large(tiny_large):
    return open_engines([str(tiny_large)], "cpu")


async def test_a_worker_without_the_language_gives_the_open_words_back_at_the_timeout(rig, read_all):
    async with rig.connect(lang="zh", threshold=1) as stream:
        await stream.push("你好今天天气")
        async with rig.worker(open_engines(["zh"], "cpu")):
            await rig.drained()
        rig.wire.client.zadd(rig.wire.keys("").due, {stream.session: 0})  # as if the time had passed
        async with rig.worker(session_timeout_ms=1):
            assert await read_all(stream) == ("你好今天天气", [])


async def test_workers_take_over_sessions_in_several_languages_of_one_model(rig, read_all, speech, tiny_multi):
    engines, words = (
        open_engines([str(tiny_multi)], "cpu"),
        {"es": speech[:20], "ja": list("明日は東京へ行きます一緒に来ますか")},
    )
    async with rig.connect(lang="es") as spanish, rig.connect(lang="ja") as japanese:
        streams = {"es": spanish, "ja": japanese}
        for part in slice(9), slice(9, None):
            for lang, stream in streams.items():
                await stream.push(words[lang][part])
            async with rig.worker(engines):
                await rig.drained()
        async with rig.worker(engines):
            for lang, stream in streams.items():
                await stream.close()
                expected = streampunct.load(tiny_multi, lang=lang).punctuate(" ".join(words[lang]))
                assert await read_all(stream) == (expected, [])


async def test_a_slow_encoder_holds_up_neither_the_lease_nor_other_sessions(
    rig, read_all, speech, large, tiny_large, monkeypatch
):
    encoder, asked, may_answer = large["en"].rescorer.encoder, threading.Event(), threading.Event()
    score = encoder.score
    monkeypatch.setattr(encoder, "score", lambda *windows: asked.set() or (may_answer.wait(60) and score(*windows)))
    async with rig.connect() as stream, rig.worker(large):
        await stream.push(speech[:30])
        await stream.close()
        await rig.until(asked.is_set)

        lease = rig.wire.keys("").lease
        token, expires = rig.wire.client.hmget(lease, "token", "expires")
        rig.wire.send("silent", type="end")
        await rig.until(lambda: rig.wire.replies("silent"))
        await rig.until(lambda: int(rig.wire.client.hget(lease, "expires")) > int(expires) + 600)
        assert rig.wire.client.hget(lease, "token") == token and not rig.wire.replies(stream.session)

        may_answer.set()
        assert await read_all(stream) == (streampunct.load(tiny_large).punctuate(" ".join(speech[:30])), [])


async def test_a_broken_encoder_stops_the_worker_and_refuses_no_entry(rig, speech, large, monkeypatch):
    monkeypatch.setattr(large["en"].rescorer.encoder, "score", lambda *_: 1 / 0)
    rig.wire.send("call", text=" ".join(speech[:30]))
    with pytest.raises(EngineError):
        async with rig.worker(large) as running:
            await asyncio.wait([running])
    assert rig.wire.client.xlen(rig.wire.keys("").input) == 1 and not rig.wire.replies("call")


async def test_sessions_past_the_engines_limit_wait_for_a_slot_and_lose_nothing(rig, model, speech, monkeypatch):
    engines = open_engines(["en"], "cpu")
    monkeypatch.setattr(engines["en"].runner, "max_streams", 2)  # as on a GPU
    async with rig.worker(engines):
        for fields in {"text": " ".join(speech[:10])}, {"text": " ".join(speech[10:20])}, {"type": "end"}:
            for session in "abcde":
                rig.wire.send(session, **fields)
            await rig.drained()
    for session in "abcde":
        assert (rig.wire.text(session), rig.wire.errors(session)) == (model.punctuate(" ".join(speech[:20])), [])
