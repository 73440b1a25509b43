"""Making a study folder."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from ..arguments import several
from ..design.catalogue import BUILT_IN, KALISH, Designs, design_path, load_designs
from ..design.schema import Design
from ..design.structure import structure_of
from ..errors import InputError
from ..files import read_toml, write_whole
from .names import DATA_FOLDER, STUDY_FILE, file_name, is_hidden
from .new_folders import new_folder
from .settings.run_settings import TEMPLATE

SEEDS = 10**6
"""A study's seed is drawn from below this, unless one is given."""


def init_study(folder: str | Path, designs: Designs = KALISH, seed: int | None = None) -> Path:
    """Make a study folder. Your own design files are copied into it, so that it can move between computers.

    Parameters
    ----------
    folder : a place that holds no study yet
    designs : the conditions, as built-in names, files or designs
    seed : orders the conditions, and makes runs of models repeatable. By default a random one.

    Returns
    -------
    The folder.

    Examples
    --------
    >>> study = init_study("symptoms", "ibre-basic")
    >>> (study / "study.toml").exists()
    True
    """
    with new_study(Path(folder), designs, seed):
        return Path(folder)


@contextmanager
def new_study(folder: Path, designs: Designs, seed: int | None) -> Iterator[Path]:
    """Make a study whole or not at all. Write any data into the draft folder that this gives."""
    sources = several(designs)
    loaded = load_designs(sources)
    for design in loaded:
        structure_of(design)  # This refuses a design that could not be run.
    with new_folder(folder) as draft:
        has_data = any(not is_hidden(path) for path in (folder / DATA_FOLDER).glob("*"))
        if has_data or (folder / STUDY_FILE).exists():
            raise InputError(f"{folder} already holds a study or data. Choose a new folder.")
        (draft / DATA_FOLDER).mkdir()
        entries = [_add_design(source, design, folder, draft) for source, design in zip(sources, loaded, strict=True)]
        write_whole(draft / STUDY_FILE, _study_file_text(entries, seed))
        yield draft


def _add_design(source: str | Path | Design, design: Design, folder: Path, draft: Path) -> str:
    """Copy a design into the study unless it is built in, and return its entry for the study file."""
    if not isinstance(source, Design) and design_path(source).parent == BUILT_IN:
        return design.name
    entry = f"designs/{file_name(design.name)}.toml"
    for place in (folder, draft):
        if (place / entry).exists():
            if load_designs([place / entry]) != [design]:
                raise InputError(
                    f"{folder / entry} already holds another design. Choose a new folder, or rename the design."
                )
            return entry
    (draft / entry).parent.mkdir(exist_ok=True)
    if isinstance(source, Design) or "name" not in read_toml(Path(source)):
        write_whole(draft / entry, design.to_toml())
    else:
        write_whole(draft / entry, Path(source).read_bytes())  # A plain copy keeps the author's comments.
    return entry


def _study_file_text(designs: list[str], seed: int | None) -> str:
    document = tomlkit.parse(TEMPLATE.read_text("utf-8"))
    document["designs"] = designs
    document["seed"] = secrets.randbelow(SEEDS) if seed is None else seed
    return tomlkit.dumps(document)
