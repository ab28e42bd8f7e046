"""Puts the server on a port, in one process or in several."""

import asyncio
import contextlib
import logging
import multiprocessing
import multiprocessing.connection
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence

from streampunct import __version__
from streampunct.engine.engine import Engine, open_engines
from streampunct.errors import StreampunctError
from streampunct.service.loop import run_until_signal
from streampunct.service.metrics import SHARED_FOLDER_VARIABLE
from streampunct.service.routes import STREAM_PATH
from streampunct.service.server import Server
from streampunct.service.settings import Settings

logger = logging.getLogger("streampunct.server")

Served = tuple[Sequence[str], Sequence[str]]  # the models and the languages that were asked for


def serve(served: Served, device: str, host: str, port: int, workers: int, settings: Settings) -> int:
    """Serves until SIGTERM or Ctrl-C, and returns the exit status: 1 if stopping cut anything short."""
    settings.tls()
    engines = _open(served, device if workers == 1 else "cpu")  # with workers, only to check them once
    for engine in engines.values():
        settings.options.resolved(engine.folder)  # refuses now a default that one of the models cannot follow
    allow_many_files()
    listeners = _listen(host, port, workers)
    address = f"{f'[{host}]' if ':' in host else host}:{listeners[0][0].getsockname()[1]}"
    secure = "s" if settings.tls_certificate else ""
    places = f"ws{secure}://{address}{STREAM_PATH}; try it at http{secure}://{address}/"
    names = ", ".join(dict.fromkeys(engine.name for engine in engines.values()))
    print(f"streampunct {__version__} serving {names} at {places}", file=sys.stderr, flush=True)
    if workers == 1:
        return _run(engines, listeners[0], settings)
    del engines
    with tempfile.TemporaryDirectory() as os.environ[SHARED_FOLDER_VARIABLE]:
        return _supervise([(served, device, own, settings) for own in listeners])


def _open(served: Served, device: str) -> dict[str, Engine]:
    models, langs = served
    return open_engines(models, device, langs)


def _run(engines: dict[str, Engine], listeners: list[socket.socket], settings: Settings) -> int:
    async def service(stop: asyncio.Event) -> int:
        if parent := multiprocessing.parent_process():  # an orphan would keep the port
            asyncio.get_running_loop().add_reader(parent.sentinel, stop.set)
        cut_short = await Server(engines, settings).run(listeners, stop)
        return 1 if cut_short else 0

    return run_until_signal(service, settings.log_level)


def _work(served: Served, device: str, listeners: list[socket.socket], settings: Settings) -> None:
    with contextlib.suppress(KeyboardInterrupt):
        try:
            sys.exit(_run(_open(served, device), listeners, settings))
        except StreampunctError as error:
            print(f"streampunct: {error}", file=sys.stderr)
            sys.exit(2)


def _supervise(arguments: list[tuple[Served, str, list[socket.socket], Settings]]) -> int:
    """If one process dies, the others finish their streams and the server exits, for its supervisor to restart."""
    children = [multiprocessing.get_context("spawn").Process(target=_work, args=each) for each in arguments]
    for child, (_, _, listeners, _) in zip(children, arguments, strict=True):
        child.start()
        for listener in listeners:
            listener.close()

    unwarned = children.copy()

    def stop_all(*_: object) -> None:
        """Each is told once, since a second signal could catch it as it exits, and hide its status."""
        while unwarned:
            unwarned.pop().terminate()

    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, stop_all)
    multiprocessing.connection.wait([child.sentinel for child in children])
    stop_all()
    for child in children:
        child.join()
    failures = [child.exitcode for child in children if child.exitcode not in (0, -signal.SIGTERM)]
    if failures:
        logger.error("a server process ended with status %s", failures[0])
    return 2 if 2 in failures else int(bool(failures))


def _listen(host: str, port: int, workers: int) -> list[list[socket.socket]]:
    """Each process's sockets, one for each address of `host`. The kernel deals connections among the processes."""
    listeners: list[list[socket.socket]] = [[] for _ in range(workers)]
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        for family, address in dict.fromkeys((family, address[0]) for family, *_, address in found):
            with socket.create_server((address, port), family=family) as alone:  # never join another server's port
                port = alone.getsockname()[1]
            for own in listeners:
                own.append(socket.create_server((address, port), family=family, backlog=4096, reuse_port=workers > 1))
    except (OSError, ValueError) as error:
        raise StreampunctError(f"cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}") from None
    return listeners


def allow_many_files() -> None:
    """The usual soft limit of 1,024 files would be a limit on connections."""
    with contextlib.suppress(ImportError, ValueError):
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
