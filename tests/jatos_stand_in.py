"""A stand-in for JATOS 3.10, written from its source, with the routes and messages that a running study uses.

It imports a study archive, serves it, keeps its results and its batch session, and exports a results archive. It
offers the small library in jatos_client.js. To use JATOS's own, set IBRE_JATOS_PUBLIC to the folder
``modules/publix/public`` of a copy of its source.
"""

import json
import mimetypes
import os
import re
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode
from uuid import UUID, uuid4
from zipfile import ZipFile

import uvicorn
from desktop import until
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocketDisconnect

REAL_LIBRARY = os.environ.get("IBRE_JATOS_PUBLIC")
BASE_PATH = "/lab/"
"""JATOS may be installed under a path, and so a study may use only relative addresses."""
WORKER_TYPES = {"GeneralMultiple", "GeneralSingle", "Jatos", "MT", "MTSandbox", "PersonalMultiple", "PersonalSingle"}
ILLEGAL_IN_FOLDER_NAME = re.compile(r'[\s*?"\\/,`<>|:~!§$%&^°]')


def read_study_archive(path):
    """Check an archive as JATOS does on importing it. Return the study's properties, and its files by name."""
    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    (jas,) = [name for name in files if "/" not in name and name.endswith(".jas")]
    (folder,) = {name.split("/")[0] for name in files if "/" in name}
    described = json.loads(files.pop(jas))
    assert int(described["version"]) == 3
    study = described["data"]
    assert not ILLEGAL_IN_FOLDER_NAME.search(study["dirName"])
    for part in (study, *study["componentList"], *study["batchList"]):
        UUID(part["uuid"])
        assert 0 < len(part["title"].strip()) <= 255
        assert "<" not in part["title"]
    for batch in study["batchList"]:
        assert set(batch["allowedWorkerTypes"]) <= WORKER_TYPES
    return study, {name.removeprefix(f"{folder}/"): content for name, content in files.items()}


@dataclass
class StudyResult:
    """One opening of a link. `data` has a component result for each page load."""

    id: int
    worker_type: str
    parameters: dict
    uuid: str = field(default_factory=lambda: str(uuid4()))
    data: list = field(default_factory=list)
    state: str = "STARTED"


class JatosStandIn:
    """A JATOS on loopback that holds one study. A test may set these attributes, to cause faults.

    append_faults : what happens to the next appends: "drop", "duplicate" or "lose confirmation"
    rival_entries : entries that others add to the batch session, each just before one of our patches arrives
    refuses_channels : whether WebSockets are blocked, as some proxies block them
    largest_result : the limit on one component result, in bytes
    """

    def __init__(self, archive):
        self.study, self.assets = read_study_archive(archive)
        (self.component,) = self.study["componentList"]
        (self.batch,) = self.study["batchList"]
        self.results = {}
        self.session = {}
        self.version = 1
        self.refused_patches = 0
        self.append_faults = deque()
        self.rival_entries = deque()
        self.refuses_channels = False
        self.largest_result = 5_000_000
        self._channels = {}

    def __enter__(self):
        run = f"{BASE_PATH}publix/{{run}}"
        component = f"{run}/{self.component['uuid']}"
        routes = [
            Route(f"{BASE_PATH}publix/{{worker_type}}", self._open_link),
            Route(f"{run}/heartbeat", Response(), methods=["POST"]),
            Route(f"{run}/end", self._end),
            WebSocketRoute(f"{run}/batch/open", self._batch_channel),
            Route(f"{component}/start", self._start_component),
            Route(f"{component}/initData", self._init_data),
            Route(f"{component}/resultData", self._append, methods=["POST"]),
            Route(f"{component}/jatos.js", self._library),
            Route(f"{component}/jatos-publix/{{file:path}}", self._library),
            Route(f"{component}/{{file:path}}", self._asset),
        ]
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}{BASE_PATH}"
        config = uvicorn.Config(Starlette(routes=routes), ws="websockets-sansio", lifespan="off", log_config=None)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)
        self._thread.start()
        until(lambda: self._server.started)
        return self

    def __exit__(self, *error):
        self._server.should_exit = True
        self._thread.join()
        self._listener.close()

    def link(self, worker_type="GeneralMultiple", **parameters):
        """Make a study link. Here its code is simply the type of worker."""
        return f"{self.url}publix/{worker_type}?{urlencode(parameters)}"

    def export(self, path):
        """Write a results archive of everything so far."""
        described = []
        with ZipFile(path, "w") as archive:
            for result in list(self.results.values()):
                described.append({"id": result.id, "studyState": result.state, "urlQueryParameters": result.parameters})
                for number, data in enumerate(result.data, 100 * result.id):
                    archive.writestr(f"study_result_{result.id}/comp-result_{number}/data.txt", data)
            metadata = {"data": [{"studyUuid": self.study["uuid"], "studyResults": described}]}
            archive.writestr("metadata.json", json.dumps(metadata))
        return path

    def _unfinished(self, request):
        result = self.results[request.path_params["run"]]
        if result.state != "STARTED":
            raise HTTPException(403, "Study run is already finished")
        return result

    async def _open_link(self, request):
        worker_type = request.path_params["worker_type"]
        if worker_type not in self.batch["allowedWorkerTypes"]:
            raise HTTPException(403, "This worker type is not allowed")
        result = StudyResult(len(self.results) + 1, worker_type, dict(request.query_params))
        self.results[result.uuid] = result
        return RedirectResponse(f"{result.uuid}/{self.component['uuid']}/start", 303)

    async def _start_component(self, request):
        result = self._unfinished(request)
        if result.data and not self.component.get("reloadable"):
            result.state = "FAIL"
            raise HTTPException(403, "It is not allowed to reload this component")
        result.data.append(b"")
        facts = {
            "componentPos": 1,
            "urlBasePath": BASE_PATH,
            "studyResultId": result.id,
            "studyResultUuid": result.uuid,
            "workerType": result.worker_type,
        }
        cookie = f"JATOS_IDS_{result.id}={urlencode(facts, safe='/')}; Path={BASE_PATH}"
        headers = {"Set-Cookie": cookie, "Cache-Control": "no-cache, no-store"}
        return HTMLResponse(self.assets[self.component["htmlFilePath"]], headers=headers)

    async def _init_data(self, request):
        return JSONResponse(
            {
                "studySessionData": "{}",
                "studyProperties": {"studyInput": None},
                "batchProperties": {"batchInput": None},
                "componentList": [self.component],
                "componentProperties": self.component | {"componentInput": None},
                "urlQueryParameters": self._unfinished(request).parameters,
            }
        )

    async def _append(self, request):
        result = self._unfinished(request)
        text = await request.body()
        fault = self.append_faults.popleft() if self.append_faults else None
        if fault == "drop":
            raise HTTPException(502)
        if fault == "duplicate":
            text += text
        if len(result.data[-1]) + len(text) > self.largest_result:
            raise HTTPException(413, "Result data size exceeds allowed")
        result.data[-1] += text
        return Response(status_code=504 if fault == "lose confirmation" else 200)

    async def _end(self, request):
        result = self.results[request.path_params["run"]]
        result.state = "FAIL" if request.query_params.get("successful") == "false" else "FINISHED"
        response = Response()
        response.delete_cookie(f"JATOS_IDS_{result.id}", BASE_PATH)
        return response

    async def _library(self, request):
        file = request.path_params.get("file", "javascripts/jatos.js")
        path = Path(REAL_LIBRARY, file) if REAL_LIBRARY else Path(__file__).with_name("jatos_client.js")
        return Response(path.read_bytes(), media_type=mimetypes.guess_type(file)[0])

    async def _asset(self, request):
        file = request.path_params["file"]
        if not any(name.startswith("JATOS_IDS_") for name in request.cookies):
            raise HTTPException(403, "A study's files are given out only during a run")
        if file not in self.assets:
            raise HTTPException(404)
        return Response(self.assets[file], media_type=mimetypes.guess_type(file)[0])

    async def _batch_channel(self, channel):
        """A run has one channel. If it opens another, the first is told that it has been closed."""
        if self.refuses_channels:
            await channel.close()
            return
        run = channel.path_params["run"]
        await channel.accept()
        if run in self._channels:
            await _tell(self._channels[run], {"action": "CLOSED"})
        self._channels[run] = channel
        await _tell(channel, {"action": "OPENED", "data": self.session, "version": self.version})
        async for message in channel.iter_json():
            if "heartbeat" in message:
                await _tell(channel, {"heartbeat": "pong"})
            else:
                action = await self._try_patch(message)
                await _tell(channel, {"action": action, "id": message["id"], "version": self.version})

    async def _try_patch(self, message):
        if self.rival_entries:
            await self._apply({"op": "add", "path": f"/rival{self.version}", "value": self.rival_entries.popleft()})
        (patch,) = message["patches"]
        is_stale = message["versioning"] and message["version"] != self.version
        removes_nothing = patch["op"] == "remove" and patch["path"][1:] not in self.session
        if is_stale or removes_nothing:
            self.refused_patches += 1
            return "SESSION_FAIL"
        await self._apply(patch)
        return "SESSION_ACK"

    async def _apply(self, patch):
        key = patch["path"][1:]
        if patch["op"] == "remove":
            del self.session[key]
        else:
            self.session[key] = patch["value"]
        self.version += 1
        message = {"action": "SESSION", "patches": [patch], "version": self.version}
        for channel in list(self._channels.values()):
            await _tell(channel, message)


async def _tell(channel, message):
    with suppress(WebSocketDisconnect, RuntimeError):  # Its page has gone.
        await channel.send_json(message)
