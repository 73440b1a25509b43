"""Starting and stopping the server of an online study."""

import errno
import os
import socket
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from filelock import Timeout

from ....errors import InputError, argument
from ....study.opening import read_study
from ....study.runs.locks import take_lock
from ....study.settings.study_file import read_settings
from ....wording import count_of
from ..bundle import Bundle, task_digest
from ..printable import Printable
from .routes import StudyRoutes
from .served_bundle import OfferedBundles

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000
HIGHEST_PORT = 65535
HTTPS_PORT = 443
MOST_CONNECTIONS = 2000
KEEP_ALIVE_S = 130
"""Longer than a proxy keeps an idle connection, so that the proxy is the one to close it."""
STOP_WAIT_S = 3
POLL_S = 0.02
WAKE_S = 0.5
"""On Windows, Ctrl-C is noticed only between waits."""


class StudyServer(Printable):
    """A study's server, which runs in a thread. Get one from `serve`, or use this class in a ``with`` block.

    Attributes
    ----------
    port : the port that it listens on
    url : its address on this computer
    link : the address that participants open, without their ID
    """

    def __init__(
        self, study: str | Path, pilot: bool = False, public_url: str | None = None, port: int = DEFAULT_PORT
    ) -> None:
        self.study = Path(study).absolute()  # A notebook may change its working folder while this runs.
        self.pilot = pilot
        self.public_url = None if public_url is None else _checked_url(public_url)
        self.port = port
        self._notes: tuple[str, ...] = ()
        self._running: ExitStack | None = None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/"

    @property
    def link(self) -> str:
        return self.public_url or self.url

    @property
    def bundle(self) -> Bundle:
        """The bundle that newcomers get."""
        return self._bundles.latest()

    def start(self) -> "StudyServer":
        """Begin to serve, and return once requests are answered."""
        if self._running is None:
            read_settings(self.study)
            with ExitStack() as opened:
                self._lock_study(opened)
                listener = opened.enter_context(_listen(self.port))
                self.port = listener.getsockname()[1]
                if self.pilot:
                    self._notes = _publish_pilot(self.study)
                self._bundles = _offered_bundles(self.study, self.pilot)
                self._run(listener, opened)
                self._running = opened.pop_all()
        return self

    def wait(self) -> None:
        """Block until the server stops, or until Ctrl-C raises `KeyboardInterrupt`."""
        while self._thread.is_alive():
            time.sleep(WAKE_S)

    def stop(self) -> None:
        """Stop serving. Participants' browsers keep what is not confirmed, and send it to the next server."""
        if self._running is not None:
            self._running.close()
            self._running = None

    def __enter__(self) -> "StudyServer":
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __str__(self) -> str:
        if self._running is None:
            return f"The server of {self.study} is not running."
        bundle = self.bundle
        if self.pilot:
            lines = [f"Serving a pilot of {self.study}, whose runs are left out of analyses. Open:", f"  {self.link}"]
            if bundle.places > 1:
                lines.append("That link picks a condition at random. To try a certain one, open:")
                lines += [f"  {self.link}?place={place}  {name}" for place, name in enumerate(bundle.conditions, 1)]
            return "\n".join([*lines, *self._notes])
        places = count_of(bundle.places, "place")
        lines = [
            f"Serving {self.study}, with {places}, on port {self.port}. Each participant opens:",
            f"  {self.link}?{bundle.id_parameter}=THEIR_ID",
            "Every run counts as a real participant.",
        ]
        if self._is_edited():
            lines.append("The study has been edited since it was published. For people to see that, publish again.")
        if self.public_url is None:
            lines.append(f"Only this computer can open that. Behind an HTTPS proxy, give {argument('public_url')}.")
        return "\n".join(lines)

    def _is_edited(self) -> bool:
        """Whether the study's files differ from the latest bundle. Files that cannot be read must have changed."""
        try:
            settings, designs = read_study(self.study)
            return task_digest(self.study, settings.conditions(designs)) != self.bundle.task
        except InputError:
            return True

    def _lock_study(self, opened: ExitStack) -> None:
        """A pilot may be served beside the real study, since the two share no file."""
        try:
            lock = take_lock(self.study, "pilot-server" if self.pilot else "server", 0)
        except Timeout:
            raise InputError(f"{self.study} is already being served. Use that server, or stop it first.") from None
        opened.callback(lock.release)

    def _run(self, listener: socket.socket, opened: ExitStack) -> None:
        origins = [f"http://{host}:{self.port}" for host in (LOOPBACK, "localhost")]
        if self.public_url:
            origins.append(f"https://{urlsplit(self.public_url).netloc}")
        routes = StudyRoutes(self._bundles)
        opened.callback(routes.close)
        config = uvicorn.Config(
            routes.app(origins),
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=STOP_WAIT_S,
        )
        server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._answer_requests, args=(server, listener), daemon=True)
        self._thread.start()
        opened.callback(self._thread.join)
        opened.callback(setattr, server, "should_exit", True)
        while not server.started:
            if not self._thread.is_alive():
                raise RuntimeError("The server could not start.")
            time.sleep(POLL_S)

    def _answer_requests(self, server: uvicorn.Server, listener: socket.socket) -> None:
        """As the thread's target, this keeps the object and its lock alive, even if the caller drops it."""
        server.run([listener])


def serve(
    study: str | Path, pilot: bool = False, public_url: str | None = None, port: int = DEFAULT_PORT
) -> StudyServer:
    """Serve a study to browsers, in the background, and store their answers under ``online/`` in its folder.

    The server listens on this computer only. Participants reach it through an HTTPS proxy.

    Parameters
    ----------
    study : the study's folder. Unless this is a pilot, it must have been published.
    pilot : serve the study as it is now, to try it. Such runs are left out of analyses.
    public_url : the HTTPS address at which the proxy offers the study
    port : the port to listen on, or 0 for any free one

    Returns
    -------
    The running server. Its `link` is the address to open. Call its `stop`, or use it in a ``with`` block.

    Examples
    --------
    >>> import tempfile
    >>> from ibre.experiment import init_study
    >>> with tempfile.TemporaryDirectory() as study:
    ...     with serve(init_study(study, "ibre-basic"), pilot=True, port=0) as server:
    ...         server.link.startswith("http://127.0.0.1:")
    True
    """
    return StudyServer(study, pilot, public_url, port).start()


def _publish_pilot(study: Path) -> tuple[str, ...]:
    """Publish the study as it is now, and return what the researcher should know about it."""
    from ..publishing import publish  # This loads Matplotlib, which a real study's server does not need.

    return publish(study, pilot=True).notes


def _offered_bundles(study: Path, pilot: bool) -> OfferedBundles:
    bundles = OfferedBundles(study, pilot)
    if not bundles.by_name:
        raise InputError(
            f"{study} has not been published. Use `ibre publish` first, or try the study with "
            f"{argument('pilot', True)}."
        )
    return bundles


def _checked_url(url: str) -> str:
    """Spell a public address as a browser would, with a slash at its end."""
    mistake = InputError(
        f"{argument('public_url')} must be an HTTPS address in ASCII letters, with no ? in it, such as "
        "https://study.example.org/. Browsers will not run the study over plain HTTP."
    )
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        raise mistake from None
    if parts.scheme != "https" or not parts.hostname or parts.query or parts.fragment or parts.username:
        raise mistake
    if not parts.netloc.isascii():
        raise mistake
    host = parts.netloc.lower()
    if port == HTTPS_PORT:
        host = host.rpartition(":")[0]
    return f"https://{host}{parts.path.rstrip('/')}/"


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= HIGHEST_PORT:
        raise InputError(f"{argument('port')} must be from 0 to {HIGHEST_PORT}.")
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = "another program is using it" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {reason}. Choose another with {argument('port')}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply's body waits 40 ms for its headers.
    return listener
