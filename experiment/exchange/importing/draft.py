"""Drafting a mapping from the files' own columns and values, and a design where there is none."""

import os
import re
from pathlib import Path

from ...design.catalogue import BUILT_IN, design_path, load_design
from ...errors import InputError
from ...files import read_text, read_toml, validate, write_whole
from .design_text import design_text
from .gathering import gather
from .mapping import UNSAID, Rules
from .mapping_text import mapping_text
from .raw_files import Sources, find_sources
from .translating import translate


def draft_mapping(files: Sources, mapping: str | Path = "mapping.toml", design: str | Path | None = None) -> list[Path]:
    """Write a commented mapping for the user to finish, and a design file if there is none. No file is replaced.

    Parameters
    ----------
    files : as for `import_study`
    mapping : the file to write. If it exists, only the design that it names is drafted, by its codes.
    design : a built-in design or a design file. By default, a new file beside the mapping.

    Returns
    -------
    list of Path
        The files written. A design can be drafted only once the mapping has no "?" left.
    """
    sources, mapping, written = find_sources(files), Path(mapping), []
    if not mapping.exists():
        file = design_path(design or mapping.with_name(f"{mapping.stem}-design.toml"))
        entry = file.stem if file.parent == BUILT_IN else Path(os.path.relpath(file, mapping.parent)).as_posix()
        text = mapping_text(sources, entry, load_design(file) if file.exists() else None)
        mapping.parent.mkdir(parents=True, exist_ok=True)
        write_whole(mapping, text)
        written.append(mapping)
        if file.exists() or unfinished(mapping):
            return written
    rules = validate(Rules, read_toml(mapping), mapping)
    if (file := design_path(rules.design, mapping.parent)).exists():
        raise InputError(
            f"{mapping} and its design both exist, and a draft replaces nothing. Give --mapping a new name."
        )
    rules.check_said(mapping)
    try:
        cells, account = gather(sources, rules)
        text = design_text(translate(cells, rules, None, account), file.stem, rules.watched_phases)
    except InputError as error:
        raise InputError(f"{error} Correct {mapping}, then draft again to get its design.") from None
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, text)
    return [*written, file]


def unfinished(mapping: Path) -> bool:
    """Whether the user has still to say what something means."""
    return bool(re.search(rf'(?m)^[^#\n]*= "\{UNSAID}"', read_text(mapping)))
