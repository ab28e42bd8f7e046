"""The server of one process, from listening to shutting down."""

import asyncio
import contextlib
import functools
import logging
import socket
from collections.abc import Mapping, Sequence

from aiohttp import web

from streampunct.engine.engine import Engine
from streampunct.service.http.protocol import HttpProtocol
from streampunct.service.routes import Routes
from streampunct.service.settings import Settings
from streampunct.service.workload import Workload

# Together these are the 25 seconds that a shutdown may take.
FINISH_SECONDS = 23.0  # for streams and requests to finish
_FAREWELL_SECONDS = 1.5  # for the rest to be told that they were cut short
_CLOSE_SECONDS = 0.2

TICK_SECONDS = 1.0
_STOPPING_TICK_SECONDS = 0.1

logger = logging.getLogger("streampunct.server")


class Server:
    def __init__(self, engines: Mapping[str, Engine], settings: Settings) -> None:
        """The first of `engines` serves whoever names no language."""
        self.workload = Workload(engines, settings)
        self._routes = Routes(self.workload)

    async def run(self, listeners: Sequence[socket.socket], stop: asyncio.Event) -> int:
        """Serves until `stop` is set. Returns how many streams and requests were then cut short."""
        logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # it quotes requests, which hold words and tokens
        # Cancelling a handler stops the work for a client that has gone.
        runner = web.AppRunner(self._routes.application(), handler_cancellation=True, shutdown_timeout=_CLOSE_SECONDS)
        await runner.setup()
        assert runner.server
        loop, tls = asyncio.get_running_loop(), self.workload.settings.tls()
        protocol = functools.partial(HttpProtocol, runner.server, self._routes.refuse, loop=loop)
        sites = [await loop.create_server(protocol, sock=listener, ssl=tls, backlog=4096) for listener in listeners]
        while not stop.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), TICK_SECONDS)
            self.workload.tick(TICK_SECONDS)
        for site in sites:
            site.close()
        cut_short = await self._finish_jobs()
        await runner.cleanup()
        return cut_short

    async def _finish_jobs(self) -> int:
        self.workload.stopping = True
        jobs = list(self.workload.jobs)
        for job in jobs:
            job.stop()
        await self._wait_for_jobs(FINISH_SECONDS)
        for job in self.workload.jobs:
            job.cut()
        await self._wait_for_jobs(_FAREWELL_SECONDS)
        if cut_short := sum(job.was_cut for job in jobs):
            logger.error("the shutdown cut short %d of %d streams and requests", cut_short, len(jobs))
        return cut_short

    async def _wait_for_jobs(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.workload.jobs:
                    await asyncio.sleep(_STOPPING_TICK_SECONDS)
                    self.workload.tick(_STOPPING_TICK_SECONDS)
