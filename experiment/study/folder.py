"""Making a study folder."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomli_w

from ..arguments import several
from ..design.catalogue import BUILT_IN, KALISH, Designs, design_path, load_designs
from ..design.schema import Design
from ..design.structure import structure_of
from ..errors import InputError
from ..files import new_folder, read_toml
from .settings.study_file import STUDY_FILE, TEMPLATE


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
    """
    with new_study(Path(folder), designs, seed):
        return Path(folder)


@contextmanager
def new_study(folder: Path, designs: Designs, seed: int | None) -> Iterator[Path]:
    """Make a study whole or not at all. Write any data into the folder that this gives."""
    with new_folder(folder):
        yield _init(folder, designs, seed)


def _init(folder: Path, designs: Designs, seed: int | None) -> Path:
    check_outside_data(folder)
    designs = several(designs)
    loaded = load_designs(designs)
    for design in loaded:
        structure_of(design)
    if (folder / STUDY_FILE).exists() or any((folder / "data").glob("*")):
        raise InputError(f"{folder} already holds a study or data. Choose a new folder.")
    (folder / "data").mkdir(parents=True, exist_ok=True)
    entries = [_adopt(source, design, folder) for source, design in zip(designs, loaded, strict=True)]
    text = TEMPLATE.read_text("utf-8")
    for key, value in (("designs", entries), ("seed", secrets.randbelow(10**6) if seed is None else seed)):
        line = tomli_w.dumps({key: value})
        text = re.sub(rf"^{key} = .*\n", lambda _, line=line: line, text, count=1, flags=re.MULTILINE)
    (folder / STUDY_FILE).write_text(text, "utf-8")
    return folder


def check_outside_data(out: Path) -> None:
    """Refuse a place for output that lies among collected data."""
    here = out.resolve()
    if any(each.name.lower() == "data" and (each.parent / STUDY_FILE).exists() for each in (here, *here.parents)):
        raise InputError(f"{out} is inside a study's data folder. Choose another place.")


def file_name(text: str) -> str:
    """Text made safe as part of a file's name on any system."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:40] or "x"


def _adopt(source: str | Path | Design, design: Design, folder: Path) -> str:
    """The study file's entry for a design."""
    if not isinstance(source, Design) and design_path(source).parent == BUILT_IN:
        return design.name
    target = folder / "designs" / f"{file_name(design.name)}.toml"
    target.parent.mkdir(exist_ok=True)
    if target.exists():
        if load_designs([target]) != [design]:
            raise InputError(f"{target} already holds another design. Choose a new folder, or rename the design.")
    elif isinstance(source, Design) or "name" not in read_toml(Path(source)):
        target.write_text(design.to_toml(), "utf-8")
    else:
        shutil.copyfile(source, target)
    return target.relative_to(folder).as_posix()
