"""The bundles that a server offers: their public files, and who may write to their runs."""

import gzip
import hmac
import logging
import secrets
import shutil
import threading
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path

from ....errors import InputError
from ..bundle import ONLINE_FOLDER, Bundle, bundles_in
from ..journal_files import JOURNAL_SUFFIX, PLACE_SUFFIX, RUN_NAME, journals_folder, keyed_hash, served_files
from .journal_writer import JournalWriter
from .refusals import NoRoom, RefusedRequest
from .served_board import ServedBoard

RUNS_PER_PLACE = 5
PILOT_RUNS = 200
"""A pilot has one place for each condition, but may be tried many times."""
LEAST_FREE_BYTES = 200_000_000
"""What is left of a nearly full disk is kept for those who have begun."""
RUN_BYTES = 16
CACHED_FILES = 256
GZIP_LEVEL = 6

LOG = logging.getLogger("ibre.serve")


class ServedBundle:
    """One bundle, with its board and its journals."""

    def __init__(self, study: Path, bundle: Bundle) -> None:
        self.bundle = bundle
        self.files = frozenset(bundle.files)
        self._folder = journals_folder(study) / bundle.name
        self._folder.mkdir(parents=True, exist_ok=True)
        self.board = ServedBoard(study, bundle.name)
        self.journals = JournalWriter(study, bundle)
        self._most_runs = PILOT_RUNS if bundle.pilot else RUNS_PER_PLACE * bundle.places
        stored = served_files(study, JOURNAL_SUFFIX, bundle.name) + served_files(study, PLACE_SUFFIX, bundle.name)
        self._runs = {path.stem for path in stored}
        self._lock = threading.Lock()
        self._has_warned = False

    def new_ticket(self) -> dict[str, str]:
        """Name a new run, and give its secret. Nothing is stored until the run writes."""
        self._check_room()
        run = secrets.token_hex(RUN_BYTES)
        return {"run": run, "secret": self._secret_of(run)}

    def check_secret(self, run: str, secret: str) -> None:
        is_theirs = RUN_NAME.fullmatch(run) and hmac.compare_digest(secret.encode(), self._secret_of(run).encode())
        if not is_theirs:
            raise RefusedRequest(HTTPStatus.FORBIDDEN, "This is not the run's secret.")

    def admit(self, run: str) -> None:
        """Count a run that is about to write. Raises `NoRoom` for a new run beyond the limits."""
        with self._lock:
            if run not in self._runs:
                self._check_room()
                self._runs.add(run)

    def _secret_of(self, run: str) -> str:
        """A secret follows from the study's private key, so it outlives a restart and need not be stored."""
        return keyed_hash(self.bundle.key, f"secret {self.bundle.name} {run}")

    def _check_room(self) -> None:
        if len(self._runs) >= self._most_runs:
            reason = f"{self._most_runs:,} runs have begun, which is the limit. To take more, use `ibre publish` again."
        elif shutil.disk_usage(self._folder).free < LEAST_FREE_BYTES:
            reason = "the disk is nearly full. Free some space."
        else:
            self._has_warned = False
            return
        if not self._has_warned:
            LOG.warning("Newcomers are being turned away, because %s", reason)
            self._has_warned = True
        raise NoRoom


class OfferedBundles:
    """A study's pilot bundles, or its real ones. A bundle that is published while the server runs is taken up."""

    def __init__(self, study: Path, pilot: bool) -> None:
        self._study = study
        self._pilot = pilot
        self.by_name: dict[str, ServedBundle] = {}
        self._zip_files = self._list_zip_files()
        self._load()

    def latest(self) -> Bundle:
        """Find the bundle that newcomers get."""
        zip_files = self._list_zip_files()
        if zip_files != self._zip_files:
            self._zip_files = zip_files
            try:
                self._load()
            except InputError as error:
                LOG.warning("A new bundle is not being served. %s", error)
        return list(self.by_name.values())[-1].bundle

    def _list_zip_files(self) -> dict[Path, int]:
        """The sizes tell when a file that was being copied in has become whole."""
        return {path: path.stat().st_size for path in (self._study / ONLINE_FOLDER).glob("*.zip")}

    def _load(self) -> None:
        offered = {}
        for bundle in bundles_in(self._study):
            if bundle.pilot == self._pilot:
                offered[bundle.name] = self.by_name.get(bundle.name) or ServedBundle(self._study, bundle)
        self.by_name = offered or self.by_name


@lru_cache(maxsize=CACHED_FILES)
def public_file(bundle: Bundle, name: str, compressed: bool) -> bytes:
    content = bundle.read(name)
    return gzip.compress(content, GZIP_LEVEL) if compressed else content
