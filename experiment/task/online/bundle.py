"""A bundle: one publication of a study, kept as one zip file that never changes.

The files under ``public/`` are what participants download. The rest is private, and holds each place's whole run,
with its seed and its condition.
"""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile
from zlib import error as ZlibError

from ...errors import InputError
from ...files import short_digest, write_whole
from ...study.analysis_plan import AnalysisPlan
from ...study.runs.picture_files import picture_digests
from ...study.runs.records import Record, record_text
from ...study.settings.study_file import Condition
from ...validation import FORMAT, Strict, validate

ONLINE_FOLDER = "online"
NAME_BYTES = 6
"""A bundle's name is this many random bytes, in hexadecimal."""
_NAME = re.compile(f"[0-9a-f]{{{2 * NAME_BYTES}}}")
_PUBLIC = "public/"
_FACTS = "bundle.json"


class BundleFacts(Strict):
    """What a bundle keeps about itself, in private.

    Attributes
    ----------
    key : the secret from which participants' IDs are hashed. All of a study's real bundles have the same one.
    conditions : the label of each place's condition
    plan : the analysis plan as it stood at publishing, not yet dated
    task : the `task_digest` of the study's conditions
    source : a digest of all that the bundle was made from
    """

    format: int = FORMAT
    name: str
    made: str
    pilot: bool
    id_parameter: str
    key: str
    conditions: tuple[str, ...]
    plan: AnalysisPlan | None = None
    task: str = ""
    source: str = ""


class Bundle:
    """A bundle's file, opened for reading. Its attributes are those of `BundleFacts`, and these.

    Attributes
    ----------
    places : how many places it has. They are numbered from 1.
    files : the names of its public files
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as archive:
            facts = validate(BundleFacts, json.loads(archive.read(_FACTS)), path)
            names = archive.namelist()
        self.name = facts.name
        self.made = facts.made
        self.pilot = facts.pilot
        self.id_parameter = facts.id_parameter
        self.key = facts.key
        self.conditions = facts.conditions
        self.plan = facts.plan
        self.task = facts.task
        self.source = facts.source
        self.places = len(facts.conditions)
        self.files = tuple(name.removeprefix(_PUBLIC) for name in names if name.startswith(_PUBLIC))

    def read(self, name: str) -> bytes:
        """Read one of the public files."""
        with self._opened() as archive:
            return archive.read(_PUBLIC + name)

    def read_all(self) -> dict[str, bytes]:
        """Read every public file, by its name. This is much quicker than reading them one by one."""
        with self._opened() as archive:
            return {name: archive.read(_PUBLIC + name) for name in self.files}

    def record(self, place: int) -> Record:
        """Read the record of a place's run, as it is before anyone has begun it."""
        with self._opened() as archive:
            return validate(Record, json.loads(archive.read(_record_name(place))), self.path)

    @contextmanager
    def _opened(self) -> Iterator[ZipFile]:
        try:
            with ZipFile(self.path) as archive:
                yield archive
        except (BadZipFile, ZlibError, KeyError, json.JSONDecodeError):
            raise InputError(f"{self.path} is damaged. Restore it from a backup.") from None


def bundles_in(study: Path) -> list[Bundle]:
    """List a study's bundles, with the oldest first."""
    paths = [path for path in (study / ONLINE_FOLDER).glob("*.zip") if _NAME.fullmatch(path.stem)]
    return sorted(map(Bundle, paths), key=lambda bundle: (bundle.made, bundle.name))


def task_digest(study: Path, conditions: Sequence[Condition]) -> str:
    """Make a digest of the designs, settings and pictures. The exclusion rule is left out, as no browser needs it."""
    parts = []
    for condition in conditions:
        parts.append(condition.label)
        parts.append(condition.design.model_dump_json())
        parts.append(condition.settings.model_dump_json(exclude={"exclusion"}))
        parts.append(json.dumps(picture_digests(condition.settings, condition.design, study)))
    return short_digest("\n".join(parts).encode())


def write_bundle(study: Path, facts: BundleFacts, records: Sequence[Record], public: Mapping[str, bytes]) -> Bundle:
    """Store a bundle in a study, whole or not at all. `records` has one entry for each place."""
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        archive.writestr(_FACTS, facts.model_dump_json(indent=1))
        for place, record in enumerate(records, 1):
            archive.writestr(_record_name(place), record_text(record))
        for name, file in public.items():
            archive.writestr(_PUBLIC + name, file)
    path = study / ONLINE_FOLDER / f"{facts.name}.zip"
    path.parent.mkdir(exist_ok=True)
    write_whole(path, content.getvalue())
    return Bundle(path)


def _record_name(place: int) -> str:
    return f"runs/{place}.json"
