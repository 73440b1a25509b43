"""Every route of the server. None gives out a journal, or any file but a bundle's public ones.

The other end is player/server-transport.js. Each reply to it has an ``outcome``, or else an ``error``.
"""

import asyncio
import secrets
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import PurePosixPath
from typing import Any, TypeVar
from urllib.parse import urlencode

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.responses import Response as HttpResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from ..journal_events import JournalPart
from .refusals import NoRoom, RefusedRequest
from .request_checks import BodyReader, OwnSiteOnly
from .served_board import PlaceState
from .served_bundle import LOG, OfferedBundles, ServedBundle, public_file

WRITING_THREADS = 128
"""Each write waits for the disk, and a slow disk can sync many files at one go."""
READING_THREADS = 2
PAGE = "index.html"
TEXT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".json": "application/json"}
"""Python's own table comes from the system, and on Windows often has the wrong type for JavaScript."""
IMAGE_TYPES = {".png": "image/png"}
KEEP_FOR_A_YEAR = "max-age=31536000, immutable"
PILOT_ID_BYTES = 4
NOT_FOUND_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Research study</title>
<body style="max-width: 40em; margin: 20vh auto; padding: 0 1em; font: 1.25rem/1.55 system-ui, sans-serif">
<p><strong>There is no study at this address.</strong></p>
<p>Please go back to the site where you found the study, and open it there.</p>
"""
OWN_STYLE_ONLY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
"""A wrong address belongs to no bundle, so its page cannot load the player's style sheet."""

Reply = dict[str, Any]
Write = Callable[[ServedBundle, str, bytes], Reply]


class ClaimRequest(JournalPart):
    ranked: list[int]
    version: int


class MarkRequest(JournalPart):
    place: int
    state: PlaceState


class StudyRoutes:
    """The routes for one study. Work on files is done in threads, so that nobody waits for another's write."""

    def __init__(self, bundles: OfferedBundles) -> None:
        self._bundles = bundles
        self._bodies = BodyReader()
        self._writers = ThreadPoolExecutor(WRITING_THREADS)
        self._readers = ThreadPoolExecutor(READING_THREADS)
        self._being_written: set[tuple[str, str]] = set()

    def app(self, origins: Collection[str]) -> ASGIApp:
        """Make the ASGI application, which answers only at these origins."""
        routes = [
            Route("/", self._enter),
            Route("/{bundle}/api/study", self._describe),
            Route("/{bundle}/api/board", self._show_board),
            Route("/{bundle}/api/runs", self._give_ticket, methods=["POST"]),
            Route("/{bundle}/api/runs/{run}/{action}", self._write, methods=["POST"]),
            Route("/{bundle}/{file:path}", self._send_file),
        ]
        handlers = {
            HTTPStatus.NOT_FOUND: _say_not_found,
            RefusedRequest: _refuse,
            NoRoom: _say_full,
            OSError: _report_disk_failure,
        }
        app = Starlette(routes=routes, exception_handlers=handlers)
        app.router.redirect_slashes = False  # Behind a proxy, such a redirect would lead to the wrong address.
        return OwnSiteOnly(app, origins)

    def close(self) -> None:
        """Wait for the writes that are under way."""
        self._writers.shutdown()
        self._readers.shutdown()

    async def _enter(self, request: Request) -> HttpResponse:
        """Send a newcomer to the latest bundle. A pilot gets a new ID, so that the link can be tried again."""
        bundle = self._bundles.latest()
        parameters = dict(request.query_params)
        if bundle.pilot:
            parameters.setdefault(bundle.id_parameter, f"pilot-{secrets.token_hex(PILOT_ID_BYTES)}")
        # The address is relative, since a proxy may serve the study under a path.
        return RedirectResponse(f"{bundle.name}/?{urlencode(parameters)}", HTTPStatus.FOUND)

    async def _describe(self, request: Request) -> HttpResponse:
        bundle = self._served(request).bundle
        latest = self._bundles.latest().name
        facts = {"pilot": bundle.pilot, "latest": latest, "bundles": list(self._bundles.by_name)}
        return JSONResponse({"outcome": "read", **facts})

    async def _show_board(self, request: Request) -> HttpResponse:
        return JSONResponse({"outcome": "read", **self._served(request).board.view()})

    async def _give_ticket(self, request: Request) -> HttpResponse:
        return JSONResponse({"outcome": "issued", **self._served(request).new_ticket()})

    async def _send_file(self, request: Request) -> HttpResponse:
        served = self._served(request)
        name = request.path_params["file"] or PAGE
        if name not in served.files:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        suffix = PurePosixPath(name).suffix
        compressed = suffix in TEXT_TYPES and "gzip" in request.headers.get("Accept-Encoding", "")
        content = await asyncio.wrap_future(self._readers.submit(public_file, served.bundle, name, compressed))
        headers = {"Vary": "Accept-Encoding", "Cache-Control": "no-store" if name == PAGE else KEEP_FOR_A_YEAR}
        if compressed:
            headers["Content-Encoding"] = "gzip"
        media_type = (TEXT_TYPES | IMAGE_TYPES).get(suffix, "application/octet-stream")
        return HttpResponse(content, headers=headers, media_type=media_type)

    async def _write(self, request: Request) -> HttpResponse:
        """Check the run's secret before reading anything, and let only one request at a time write each file."""
        served = self._served(request)
        run = request.path_params["run"]
        if request.path_params["action"] not in WRITES:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        write, file = WRITES[request.path_params["action"]]
        served.check_secret(run, request.headers.get("Ibre-Secret", ""))
        async with self._bodies.holding(request) as body:
            if (run, file) in self._being_written:
                raise RefusedRequest(HTTPStatus.TOO_MANY_REQUESTS, "This run's last request is still being stored.")
            self._being_written.add((run, file))
            try:
                reply = await asyncio.wrap_future(self._writers.submit(write, served, run, body))
            finally:
                self._being_written.remove((run, file))
        return JSONResponse(reply, HTTPStatus.CONFLICT if reply["outcome"] in ("gap", "stale") else HTTPStatus.OK)

    def _served(self, request: Request) -> ServedBundle:
        served = self._bundles.by_name.get(request.path_params["bundle"])
        if served is None:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        return served


def _append(served: ServedBundle, run: str, body: bytes) -> Reply:
    sent = served.journals.checked_lines(run, body)
    served.admit(run)
    return {"outcome": "stored" if served.journals.append(run, sent) else "gap"}


def _claim(served: ServedBundle, run: str, body: bytes) -> Reply:
    claim = _parsed(ClaimRequest, body)
    _check_places(served, claim.ranked)
    served.admit(run)
    place = served.board.claim(run, claim.ranked, claim.version)
    return {"outcome": "stale"} if place is None else {"outcome": "claimed", "place": place}


def _mark(served: ServedBundle, run: str, body: bytes) -> Reply:
    mark = _parsed(MarkRequest, body)
    _check_places(served, [mark.place])
    served.admit(run)
    served.board.mark(run, mark.place, mark.state)
    return {"outcome": "stored"}


WRITES: dict[str, tuple[Write, str]] = {
    "journal": (_append, "journal"),
    "claim": (_claim, "entry"),
    "mark": (_mark, "entry"),
}
"""What a run may ask for, with the function that does it and which of the run's files that writes."""

Asked = TypeVar("Asked", bound=JournalPart)


def _parsed(schema: type[Asked], body: bytes) -> Asked:
    try:
        return schema.model_validate_json(body)
    except ValidationError:
        raise RefusedRequest(HTTPStatus.BAD_REQUEST, "The request is malformed.") from None


def _check_places(served: ServedBundle, places: Collection[int]) -> None:
    if not places or min(places) < 1 or max(places) > served.bundle.places:
        raise RefusedRequest(HTTPStatus.BAD_REQUEST, "There is no such place.")


async def _say_not_found(request: Request, error: Exception) -> HttpResponse:
    """A participant with a mistyped link sees this."""
    return HTMLResponse(NOT_FOUND_PAGE, HTTPStatus.NOT_FOUND, {"Content-Security-Policy": OWN_STYLE_ONLY})


async def _refuse(request: Request, error: Exception) -> HttpResponse:
    assert isinstance(error, RefusedRequest)
    return JSONResponse({"error": str(error)}, error.status)


async def _say_full(request: Request, error: Exception) -> HttpResponse:
    return JSONResponse({"outcome": "full"}, HTTPStatus.CONFLICT)


async def _report_disk_failure(request: Request, error: Exception) -> HttpResponse:
    """Nothing was confirmed, so the browser keeps its answers and sends them again."""
    assert isinstance(error, OSError)
    LOG.error("Cannot use the study's folder: %s. Participants' browsers will try again.", error.strerror)
    return JSONResponse({"error": "The server cannot use its disk."}, HTTPStatus.INSUFFICIENT_STORAGE)
