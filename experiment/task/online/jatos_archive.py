"""Writing a bundle as a study archive, which is the file that JATOS imports.

An archive is a zip file with one folder, of the files that participants download, and one ``.jas`` file of JSON, which
describes the study. Nothing private goes in, since anyone with the study's link can read that folder.
"""

import io
import json
import re
from pathlib import Path
from uuid import NAMESPACE_OID, uuid5
from zipfile import ZIP_DEFLATED, ZipFile

from ...errors import InputError, argument
from ...files import write_whole
from ...wording import count_of
from .bundle import Bundle
from .marks import Data

ARCHIVE_SUFFIX = ".jzip"
JAS_VERSION = "3"
LONGEST_NAME = 100
"""How much of the study's name goes into its title. JATOS refuses a title of over 255 characters."""
WORKER_TYPES = ("GeneralMultiple", "Jatos")
"""Those who open the link, which unlike a single-use link lets them come back, and researchers who press Run."""


def check_archive_path(path: Path) -> None:
    """Refuse a path that an archive cannot go to. Do this before publishing, so that no bundle is left unused."""
    if path.suffix.lower() != ARCHIVE_SUFFIX:
        raise InputError(f"JATOS imports files whose names end in {ARCHIVE_SUFFIX}: {argument('out', 'study.jzip')}.")
    if path.exists():
        raise InputError(
            f"{path} already exists. Each publication is a new study in JATOS, so give {argument('out')} a new name."
        )
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}, because there is no folder {path.parent}.")


def write_archive(bundle: Bundle, study_name: str, path: Path) -> None:
    """Write a bundle's public files as an archive, whole or not at all."""
    files = bundle.read_all()
    manifest = json.loads(files["manifest.json"]) | {"transport": "jatos"}
    files["manifest.json"] = json.dumps(manifest).encode()
    folder = f"ibre-{bundle.name}"
    description = {"version": JAS_VERSION, "data": _study_properties(bundle, study_name, folder)}
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        archive.writestr(f"{folder}.jas", json.dumps(description, indent=1))
        for name, file in files.items():
            archive.writestr(f"{folder}/{name}", file)
    write_whole(path, content.getvalue())


def _study_properties(bundle: Bundle, study_name: str, folder: str) -> Data:
    plain_name = re.sub(r"[^\w .-]", "", study_name)[:LONGEST_NAME]  # JATOS refuses a title that looks like HTML.
    places = count_of(bundle.places, "place")
    component = {
        "uuid": _uuid(bundle, "component"),
        "title": "Task",
        "htmlFilePath": "index.html",
        "reloadable": True,  # Otherwise a reload ends the run.
    }
    batch = {"uuid": _uuid(bundle, "batch"), "title": "Participants", "allowedWorkerTypes": WORKER_TYPES}
    return {
        "uuid": _uuid(bundle, "study"),
        "title": f"{plain_name} ({bundle.name})",
        "description": f"Published by ibre, with {places}. Use its General Multiple link.",
        "dirName": folder,
        "componentList": [component],
        "batchList": [batch],
    }


def _uuid(bundle: Bundle, part: str) -> str:
    """Importing a known UUID overwrites that study, even in mid-run, so each bundle has UUIDs of its own."""
    return str(uuid5(NAMESPACE_OID, f"ibre {bundle.name} {part}"))
