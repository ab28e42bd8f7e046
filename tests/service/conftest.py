import asyncio
import contextlib
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvloop

from streampunct.service import server as server_module
from streampunct.service.settings import Settings


class ServerInThread:
    def __init__(self, listener):
        self.port = listener.getsockname()[1]
        self.url = f"ws://127.0.0.1:{self.port}"

    def stop(self):
        """What SIGTERM does."""
        self.loop.call_soon_threadsafe(self.stopping.set)


@pytest.fixture
def in_thread(model, monkeypatch):
    """`with in_thread() as server` serves English on a real port, in this process, where a test can shorten a wait."""
    monkeypatch.setattr(server_module, "TICK_SECONDS", 0.05)

    @contextlib.contextmanager
    def running(model=model, send_buffer=None, **settings):
        listener = socket.create_server(("127.0.0.1", 0))
        if send_buffer:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, send_buffer)
        handle = ServerInThread(listener)

        async def make():
            return server_module.Server({"en": model._engine}, Settings(**settings))

        handle.loop, handle.stopping = uvloop.new_event_loop(), asyncio.Event()
        with ThreadPoolExecutor(1) as thread, contextlib.closing(handle.loop):
            server = thread.submit(handle.loop.run_until_complete, make()).result()
            handle.workload = server.workload
            handle.cut_short = thread.submit(handle.loop.run_until_complete, server.run([listener], handle.stopping))
            try:
                yield handle
            finally:
                handle.stop()
                handle.cut_short.result()

    return running
