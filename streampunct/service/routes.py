"""The server's paths, who may use each, and how a refusal looks."""

import asyncio
import time
from dataclasses import asdict
from http import HTTPStatus

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST

from streampunct import __version__
from streampunct.errors import StreampunctError
from streampunct.service.http.answers import WARNING_HEADER
from streampunct.service.http.openapi import description
from streampunct.service.http.posts import Posts
from streampunct.service.live_page import page_html
from streampunct.service.messages import error_message
from streampunct.service.metrics import BUSY_CODES
from streampunct.service.query import query_of, with_query_names
from streampunct.service.streams import serve_stream
from streampunct.service.workload import Workload

STREAM_PATH, PUNCTUATE_PATH = "/v1/stream", "/v1/punctuate"
_PAGE_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'"
)
_STATUS_OF_CODE = {  # any other code is a bad request
    "unauthorized": HTTPStatus.UNAUTHORIZED,
    "forbidden_origin": HTTPStatus.FORBIDDEN,
    "not_found": HTTPStatus.NOT_FOUND,
    "wrong_method": HTTPStatus.METHOD_NOT_ALLOWED,
    "stalled_client": HTTPStatus.REQUEST_TIMEOUT,
    "message_too_big": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "unsupported_type": HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
    "not_a_websocket": HTTPStatus.UPGRADE_REQUIRED,
    "internal": HTTPStatus.INTERNAL_SERVER_ERROR,
    **dict.fromkeys(BUSY_CODES, HTTPStatus.SERVICE_UNAVAILABLE),
}
_OWN_HEADERS = {
    "Server": "streampunct",  # in place of the libraries' versions
    "X-Content-Type-Options": "nosniff",  # a user's text is never taken for a page
}
_HEADERS_OF_STATUS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.UPGRADE_REQUIRED: {"Upgrade": "websocket"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


class Routes:
    def __init__(self, workload: Workload) -> None:
        self._workload, self._access, self._posts = workload, workload.settings.access, Posts(workload)
        self._html = page_html(async_engine.engine.language for async_engine in workload.async_engines.values())

    def application(self) -> web.Application:
        application = web.Application(middlewares=[self._timing, self._refusals])
        application.on_response_prepare.append(self._add_headers)
        application.add_routes(
            [
                web.get("/", self._page),
                web.get("/healthz", self._health),
                web.get("/readyz", self._readiness),
                web.get("/metrics", self._metrics),
                web.get("/openapi.json", self._description),
                web.get(STREAM_PATH, self._stream, allow_head=False),
                web.post(PUNCTUATE_PATH, self._punctuate, expect_handler=_leave_to_handler),
                web.options(PUNCTUATE_PATH, self._preflight),
            ]
        )
        return application

    def refuse(self, request: web.BaseRequest, error: StreampunctError) -> web.Response:
        """Logs a refusal, and makes its answer."""
        is_known = request.path in (STREAM_PATH, PUNCTUATE_PATH, "/metrics")  # any other path may hold a secret
        what = f"a request to {request.path}" if is_known else "a request"
        self._workload.metrics.refused(error.code, what, request.remote)
        return _refusal(request, error)

    async def _page(self, _: web.Request) -> web.Response:
        headers = {"Content-Security-Policy": _PAGE_POLICY}
        return web.Response(body=self._html, content_type="text/html", charset="utf-8", headers=headers)

    async def _health(self, request: web.Request) -> web.Response:
        if self._workload.stopping:
            return _refusal(request, StreampunctError("the server is shutting down", "shutting_down"))
        options, models, languages = self._workload.settings.options, {}, {}
        for code, async_engine in self._workload.async_engines.items():
            models[code] = async_engine.engine.name
            languages[code] = asdict(options.resolved(async_engine.engine.folder))
            languages[code].pop("phrases", None)  # they may be customers' names, and this path needs no token
        return _json({"status": "ok", "version": __version__, "models": models, "languages": languages})

    async def _readiness(self, request: web.Request) -> web.Response:
        try:
            self._workload.check_room()
        except StreampunctError as error:
            return _refusal(request, error)  # nobody was refused, so it is neither counted nor logged
        return _json({"status": "ok"})

    async def _metrics(self, request: web.Request) -> web.Response:
        self._check_token(request)
        self._workload.publish()
        return web.Response(body=self._workload.metrics.exposition(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _description(self, _: web.Request) -> web.Response:
        return _json(
            description(PUNCTUATE_PATH, list(self._workload.async_engines), needs_token=bool(self._access.token))
        )

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        await serve_stream(request, self._admitted_query(request), self._workload)
        return web.Response()  # aiohttp wants one, though the connection is closed

    async def _punctuate(self, request: web.Request) -> web.StreamResponse:
        return await self._posts.answer(request, self._admitted_query(request))

    async def _preflight(self, request: web.Request) -> web.Response:
        """A browser asks this, with no token, before it lets another site's page post."""
        self._check_origin(request)
        allowed = {
            "Access-Control-Allow-Methods": "POST",
            "Access-Control-Allow-Headers": "Authorization, Content-Type, Content-Encoding",
            "Access-Control-Max-Age": "3600",
        }
        return web.Response(status=HTTPStatus.NO_CONTENT, headers=allowed)

    def _admitted_query(self, request: web.Request) -> dict[str, str]:
        """The query less its token, for a client that may use the models."""
        self._check_token(request)
        self._check_origin(request)
        return query_of((name, value) for name, value in request.query.items() if name != "token")

    def _check_token(self, request: web.Request) -> None:
        if not self._access.has_token(request.headers, request.query.get("token")):
            raise StreampunctError("the token is missing or wrong", "unauthorized")

    def _check_origin(self, request: web.Request) -> None:
        if not self._access.allows_origin(request.headers):
            raise StreampunctError("this Origin is not allowed: list it with --allow-origin", "forbidden_origin")

    async def _add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_OWN_HEADERS)
        origin = request.headers.get("Origin")
        if origin and request.path == PUNCTUATE_PATH and self._access.allows_origin(request.headers):
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = WARNING_HEADER
            response.headers["Vary"] = "Origin"

    @web.middleware
    async def _timing(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        began = time.perf_counter()
        response = await handler(request)
        if request.method == "POST" and request.path == PUNCTUATE_PATH:
            self._workload.metrics.requests.labels(response.status).observe(time.perf_counter() - began)
        return response

    @web.middleware
    async def _refusals(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except StreampunctError as error:
            return self.refuse(request, error)
        except web.HTTPNotFound:
            cause = f"no such path: streams are at {STREAM_PATH}, and whole texts go to {PUNCTUATE_PATH}"
            return self.refuse(request, StreampunctError(cause, "not_found"))
        except web.HTTPMethodNotAllowed as error:
            allowed = ", ".join(sorted(error.allowed_methods))
            refusal = self.refuse(request, StreampunctError(f"this path takes {allowed}", "wrong_method"))
            refusal.headers["Allow"] = allowed
            return refusal
        except Exception as error:
            if isinstance(error, ConnectionError) and (request.transport is None or request.transport.is_closing()):
                raise asyncio.CancelledError from None  # as aiohttp ends any handler whose client has gone
            self._workload.report_fault(error)
            return _refusal(request, StreampunctError("the server failed", "internal"))


async def _leave_to_handler(_: web.Request) -> None:
    """aiohttp would answer `Expect` with 100 Continue at once, and so invite a body that may be refused."""


def _refusal(request: web.BaseRequest, error: StreampunctError) -> web.Response:
    """JSON, except in answer to a WebSocket client, which can only show the body to a person."""
    error = StreampunctError(with_query_names(str(error)), error.code)
    response = web.Response(text=f"{error}\n") if request.path == STREAM_PATH else _json(error_message(error))
    status = _STATUS_OF_CODE.get(error.code, HTTPStatus.BAD_REQUEST)
    response.set_status(status)
    response.headers.update(_OWN_HEADERS | _HEADERS_OF_STATUS.get(status, {}))
    # A client's pool must not retry on a busy server's connection, nor reuse one on which a body is still due.
    if error.code in BUSY_CODES or not request.content.is_eof():
        response.force_close()
    return response


def _json(content: object) -> web.Response:
    return web.Response(body=orjson.dumps(content, default=list), content_type="application/json")
