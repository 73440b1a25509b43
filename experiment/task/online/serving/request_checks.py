"""What every request must pass, and reading a request's body within bounded time and memory."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .refusals import RefusedRequest

LARGEST_BODY = 1_000_000
SMALL_BODY = 32_000
"""The player keeps below this, so a stranger's large requests cannot crowd its own out."""
LARGE_BODIES_AT_ONCE = 4
BODY_WAIT_S = 30

CONTENT_POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"
SAFETY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": CONTENT_POLICY,
    "Referrer-Policy": "strict-origin",  # The link holds the recruitment ID.
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


class OwnSiteOnly:
    """Refuses a request that is meant for another site, or that another site's page makes.

    It also adds the headers that keep the player from loading anything from elsewhere.
    """

    def __init__(self, app: ASGIApp, origins: Collection[str]) -> None:
        self._app = app
        self._origins = set(origins)
        self._hosts = {urlsplit(origin).netloc for origin in origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SAFETY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if self._is_ours(Headers(scope=scope)):
            await self._app(scope, receive, send_safely)
        else:
            refusal = JSONResponse({"error": "This is not the study's address."}, HTTPStatus.FORBIDDEN)
            await refusal(scope, receive, send_safely)

    def _is_ours(self, headers: Headers) -> bool:
        origin = headers.get("Origin")
        return headers.get("Host", "").lower() in self._hosts and (origin is None or origin.lower() in self._origins)


class BodyReader:
    """Reads bodies. Few large ones are held at once, and they never keep a small one waiting."""

    def __init__(self) -> None:
        self._large_bodies = 0

    @asynccontextmanager
    async def holding(self, request: Request) -> AsyncIterator[bytes]:
        """Give a request's body, which counts as held until the block ends."""
        declared = request.headers.get("Content-Length", "")
        is_declared = declared.isdecimal() and "Transfer-Encoding" not in request.headers
        size = int(declared) if is_declared else LARGEST_BODY
        if size > LARGEST_BODY:
            raise _too_large()
        if size <= SMALL_BODY:
            yield await _read_body(request)
            return
        if self._large_bodies >= LARGE_BODIES_AT_ONCE:
            raise RefusedRequest(HTTPStatus.SERVICE_UNAVAILABLE, "The server is busy.")
        self._large_bodies += 1
        try:
            yield await _read_body(request)
        finally:
            self._large_bodies -= 1


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_WAIT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST_BODY:
                    raise _too_large()
    except (TimeoutError, ClientDisconnect):
        raise RefusedRequest(HTTPStatus.REQUEST_TIMEOUT, "The request did not arrive whole.") from None
    return bytes(body)


def _too_large() -> RefusedRequest:
    return RefusedRequest(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is larger than 1 MB.")
