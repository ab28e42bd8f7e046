"""What an operator and a load balancer see: overload, health, metrics and the log."""

import asyncio
import json
import logging
import socket
import threading
import time

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

import streampunct
from streampunct.api.live import AsyncEngine, LiveSession
from streampunct.service import processes
from streampunct.service.access import Access
from streampunct.session.commands import END_COMMAND, words_command
from streampunct.session.options import Options
from streampunct.session.session import Session
from tests.service.clients import ask, eventually, metric, send, stream

WORDS = "so we went on down the road to the sea"


def get(server, path):
    return ask(server, None, method="GET", path=path)


class HeldEncoder:
    """A large model whose encoder waits to be released, as if it had far too much to do."""

    def __init__(self, folder, monkeypatch):
        self.model, self.windows = streampunct.load(folder, jobs=1), 0
        self.has_answered = False
        self.asked, self.released = threading.Event(), threading.Event()
        encoder = self.model._engine.rescorer.encoder
        self._score = encoder.score
        monkeypatch.setattr(encoder, "score", self.score)

    def score(self, windows, *rest):
        self.windows += len(windows)
        self.asked.set()
        self.released.wait(30)
        self.has_answered = True
        return self._score(windows, *rest)


@pytest.fixture
def held(tiny_large, monkeypatch):
    encoder = HeldEncoder(tiny_large, monkeypatch)
    yield encoder
    encoder.released.set()


def test_an_overloaded_server_sends_new_work_elsewhere_until_it_has_caught_up(in_thread, held):
    with in_thread(held.model, max_lag=0.3) as server, stream(server) as speaker:
        assert get(server, "/readyz").status == 200
        speaker.send(WORDS)
        speaker.send('{"type": "flush"}')
        eventually(lambda: get(server, "/readyz").status == 503)
        assert (get(server, "/healthz").status, metric(server, "lag_seconds") > 0.3) == (200, True)
        with stream(server) as late, pytest.raises(ConnectionClosed, match="1013"):
            assert json.loads(late.recv())["code"] == "overloaded"
            late.recv()
        refusal = ask(server, "hello")
        assert (refusal.status, refusal.json["code"], refusal.headers["Connection"]) == (503, "overloaded", "close")
        held.released.set()
        speaker.send('{"type": "end"}')
        assert [json.loads(frame) for frame in speaker][-1] == {"type": "done", "words": 10}
        eventually(lambda: get(server, "/readyz").status == 200)
        assert metric(server, "lag_seconds") == 0


def test_a_pasted_text_is_not_late_and_only_its_words_count_as_queued(in_thread, held):
    with in_thread(held.model, max_lag=0.1) as server, stream(server) as client:
        sent_at = time.monotonic()
        client.send(" ".join([WORDS] * 6))
        assert held.asked.wait(30)
        for message in '{"type": "flush"}', '{"type": "partial", "text": "a guess"}', "two\nwords":
            client.send(message)
        time.sleep(0.3)
        eventually(lambda: metric(server, "queued_words") == 62, seconds=5)
        assert server.workload.lag == 0 or time.monotonic() - sent_at > 60 / 20  # the time that speech would take
        held.released.set()


@pytest.mark.parametrize("leaving", ["close", "reset"])
def test_the_work_of_clients_that_have_gone_is_dropped(in_thread, held, leaving):
    with in_thread(held.model, max_lag=1000) as server, stream(server) as staying:
        staying.send(WORDS)
        staying.send('{"type": "end"}')
        assert held.asked.wait(30)
        waiting = held.model._engine.rescorer._waiting
        for _ in range(3):
            with stream(server) as client:
                before = len(waiting)
                client.send(" ".join([WORDS] * 100))
                eventually(lambda before=before: len(waiting) > before, seconds=20)
                if leaving == "reset":
                    client.socket.shutdown(socket.SHUT_RDWR)
            eventually(lambda: metric(server, "streams") == 1, seconds=10)
        held.released.set()
        assert [json.loads(frame) for frame in staying][-1]["type"] == "done"
        windows = held.windows
        held.windows = 0
        with stream(server) as alone:
            alone.send(WORDS)
            alone.send('{"type": "end"}')
            list(alone)
        assert windows == held.windows


def test_a_step_whose_only_stream_has_gone_does_not_wait_for_the_encoder(held):
    async def run():
        engine = held.model._engine
        async_engine = AsyncEngine(engine)
        staying, leaving = (LiveSession(Session(engine, Options()), async_engine, lambda _: None) for _ in range(2))
        staying.submit(words_command(WORDS, engine.language))
        staying.submit(END_COMMAND)
        await asyncio.to_thread(held.asked.wait, 30)
        leaving.submit(words_command("hello", engine.language))
        leaving.abandon()
        await asyncio.sleep(0.05)
        assert not held.has_answered
        staying.abandon()

    asyncio.run(run())


def test_a_pooled_connection_is_closed_by_a_stopping_server(in_thread):
    with in_thread() as server:
        pooled = send(server, "hello")
        pooled.getresponse().read()
        uploading = send(server, "hel", Content_Length="5")
        eventually(lambda: server.workload.request_bytes)
        server.stop()
        eventually(lambda: server.workload.stopping)
        pooled.request("POST", "/v1/punctuate", "hello")
        answer = pooled.getresponse()
        assert (answer.status, answer.will_close) == (503, True)
        uploading.close()


def test_a_full_server_is_not_ready(in_thread):
    with in_thread(max_connections=1) as server, stream(server):
        eventually(lambda: get(server, "/readyz").json.get("code") == "too_many_connections")


def test_each_refusal_is_logged_with_no_text_and_no_secret(in_thread, caplog):
    caplog.set_level(logging.DEBUG, "streampunct")
    with in_thread(access=Access("sesame")) as server:
        ask(server, "private", "token=sesame-not")
        ask(server, {"text": ["private"]}, "token=sesame")
        ask(server, "private", path="/private")
        with pytest.raises(InvalidStatus):
            stream(server)
        with stream(server, "token=sesame&lang=private", subprotocols=["sesame"]) as client:
            client.recv()
        with stream(server, "token=sesame") as client:
            for _ in range(2):
                client.send('{"private": 1}')
                client.recv()
    lines = [(record.levelname, record.getMessage()) for record in caplog.records]
    assert lines == [
        ("INFO", "refused a request to /v1/punctuate from 127.0.0.1: unauthorized"),
        ("INFO", "refused a request to /v1/punctuate from 127.0.0.1: bad_message"),
        ("INFO", "refused a request from 127.0.0.1: not_found"),
        ("INFO", "refused a request to /v1/stream from 127.0.0.1: unauthorized"),
        ("INFO", "refused a stream from 127.0.0.1: unknown_language"),
        ("INFO", "refused a stream's input from 127.0.0.1: bad_message"),
        ("DEBUG", "refused a stream's input from 127.0.0.1: bad_message"),
    ]


def test_requests_are_timed_by_their_status(in_thread):
    with in_thread() as server:
        for query in "", "", "lookahead=0":
            ask(server, "hello", query)
        counts = [metric(server, f'http_request_seconds_count{{status="{status}"}}') for status in (200, 400)]
        assert (counts, metric(server, 'http_request_seconds_sum{status="200"}') > 0) == ([2, 1], True)


def test_the_version_the_models_and_the_log_level(serving, tiny_large):
    with serving("--lang", "zh,zh-CN", "--model", tiny_large, "--log-level", "WARNING") as server:
        assert server.greeting.startswith(f"streampunct {streampunct.__version__} serving zh, {tiny_large.name} at ")
        health = get(server, "/healthz").json
        assert (health["version"], health["models"]) == (streampunct.__version__, {"zh": "zh", "en": tiny_large.name})
        assert get(server, "/other").status == 404
        server.process.terminate()
        assert "refused" not in server.process.stderr.read()


def test_one_model_serves_several_languages_by_http_and_by_websocket(serving, tiny_multi):
    with serving("--lang", "zh,es", "--model", tiny_multi) as server:
        assert f"serving zh, {tiny_multi.name} at " in server.greeting
        shared = dict.fromkeys(["es", "multi", "en", "pt", "ja"], tiny_multi.name)
        assert get(server, "/healthz").json["models"] == {"zh": "zh", **shared}
        for lang, text in ("pt-BR", WORDS), ("ja", "明日は東京へ行きます"):
            expected = streampunct.load(tiny_multi, lang=lang).punctuate(text)
            assert ask(server, {"text": text, "lang": lang}).json["text"] == expected
            with stream(server, f"lang={lang}") as connection:
                connection.send(json.dumps({"text": text}))
                connection.send(json.dumps({"type": "end"}))
                assert "".join(json.loads(reply).get("text", "") for reply in connection) == expected


def test_the_system_sizes_the_receive_buffer():
    """A size of our own would cap what an upload can carry in each round trip."""
    ((listener,),) = processes._listen("127.0.0.1", 0, 1)
    with listener, socket.socket() as plain:
        sizes = [each.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) for each in (listener, plain)]
    assert sizes[0] == sizes[1]
