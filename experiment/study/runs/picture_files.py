"""A study's picture files, and their digests, by which a replaced picture is noticed."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ...design.schema import Design
from ...errors import InputError
from ...files import short_digest
from ..names import STUDY_FILE
from ..settings.run_settings import Settings
from ..settings.sections import SHAPE, is_picture


def picture_path(name: str, folder: Path) -> Path:
    """Find a picture. It must be inside the study's folder, so that it goes along when the folder is copied."""
    relative = PurePosixPath(name.replace("\\", "/"))
    if relative.is_absolute() or ".." in relative.parts or ":" in name:
        raise InputError(f"Copy the picture {name} into the study's folder, and name it from there: pictures/cat.png.")
    path = folder / relative
    if not path.is_file():
        raise InputError(f"The picture {path} is missing. Copy it there, or correct its name in {STUDY_FILE}.")
    return path


def picture_digests(settings: Settings, design: Design, folder: Path) -> dict[str, str]:
    """Give the digest of each picture file that a design's trials show, by its name."""
    names = [*settings.cue_looks(design)[: len(design.cues)], *settings.box_names(design)]
    if not design.display.has_heights:
        names += [settings.words.no_cue, settings.words.missing_cue]
    files = [name for name in names if is_picture(name) and not name.lower().startswith(SHAPE)]
    return {name: _digest(name, folder) for name in files}


def check_pictures_unchanged(seen: Mapping[str, str], folder: Path, who: str, way_out: str = "") -> None:
    """Refuse a picture whose content is no longer what `who` saw. `seen` holds the digests that their run kept."""
    for name, digest in seen.items():
        if _digest(name, folder) != digest:
            message = f"The picture {folder / name} has changed since {who} saw it. Put the original file back."
            raise InputError(f"{message} {way_out}".rstrip())


def _digest(name: str, folder: Path) -> str:
    path = picture_path(name, folder)
    try:
        return short_digest(path.read_bytes())
    except OSError as error:
        raise InputError(f"The picture {path} cannot be read: {error.strerror}.") from None
