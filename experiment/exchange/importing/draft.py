"""Drafting a mapping from the files' own columns and values, and a design where there is none."""

import os
import tomllib
from pathlib import Path

from ...arguments import several
from ...design.catalogue import BUILT_IN, design_path, load_design
from ...design.schema import Design
from ...errors import InputError, argument
from ...files import read_toml, validate, write_whole
from .design_draft import design_text, draft_phases, groups_differ, trials_for_drafting
from .design_files import group_design_file, is_unfinished
from .file_search import Sources, find_files
from .gathering import gather
from .importer import checked_dataset
from .mapping import UNKNOWN, ImportMapping
from .mapping_draft import mapping_text
from .ordering import numbered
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
        The files written. A design can be drafted only once the mapping has no "?" left. Groups that had different
        designs get a file each.
    """
    files = several(files)
    mapping = Path(mapping)
    # This file is there while a draft is under way, so that a draft that was stopped can be told from a finished one.
    marker = mapping.with_name(f".{mapping.name}.drafting")
    was_stopped = marker.exists()
    mapping.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()
    try:
        written = _write_drafts(files, mapping, design, was_stopped)
    except InputError:
        marker.unlink()
        raise
    marker.unlink()
    return written


def _write_drafts(files: Sources, mapping_file: Path, design: str | Path | None, was_stopped: bool) -> list[Path]:
    is_new = was_stopped or not mapping_file.exists()
    if not mapping_file.exists():
        _write_mapping(files, mapping_file, design)
    written = [mapping_file] if is_new else []
    if is_new and is_unfinished(mapping_file):
        return written

    mapping = validate(ImportMapping, read_toml(mapping_file), mapping_file)
    design_file = design_path(mapping.design, mapping_file.parent)
    if not design_file.exists():
        mapping.check_finished(mapping_file)
        try:
            texts = _design_texts(files, mapping, design_file)
        except InputError as error:
            raise InputError(f"{error} Correct {mapping_file}, then draft again to get its design.") from None
        design_file.parent.mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            if not file.exists():
                write_whole(file, text)
                written.append(file)
    if not written:
        raise InputError(
            f"{mapping_file} and its design both exist, and a draft replaces nothing. For another draft, give "
            f"{argument('mapping')} a new name."
        )
    return written


def _write_mapping(files: Sources, mapping_file: Path, design: str | Path | None) -> None:
    design_file = design_path(design or mapping_file.with_name(f"{mapping_file.stem}-design.toml"))
    if design_file.parent == BUILT_IN:
        design_key = design_file.stem
    else:
        design_key = Path(os.path.relpath(design_file, mapping_file.parent)).as_posix()
    known_design = load_design(design_file) if design_file.exists() else None
    write_whole(mapping_file, mapping_text(find_files(files), design_key, known_design))


def _design_texts(files: Sources, mapping: ImportMapping, design_file: Path) -> dict[Path, str]:
    """Draft one design, or one for each group, and check that the files can be imported with them."""
    cells, log = gather(find_files(files, mapping.path), mapping)
    translated = translate(cells, mapping, None, log)
    trials = trials_for_drafting(translated, cells, mapping)
    trials_by_file = {design_file: trials}
    if groups_differ(trials):
        trials_by_file = {group_design_file(design_file, str(group)): rows for group, rows in trials.groupby("group")}
        if len(trials_by_file) < len(set(trials["group"])):
            raise InputError("Each group needs its own design file, but their names differ only in punctuation.")

    texts = {}
    conditions = []
    for file, rows in trials_by_file.items():
        phases = draft_phases(rows)
        texts[file] = design_text(file.stem, phases, rows, mapping.watched_phases)
        if any(outcome == UNKNOWN for phase in phases for _, outcome in phase.counts):
            numbered(rows, [phase.name for phase in phases], mapping.trials_restart, log)  # all that can be checked yet
        else:
            design = validate(Design, tomllib.loads(texts[file]), "The drafted design")
            conditions.append((design, translated.loc[rows.index]))
    if len(conditions) == len(texts):
        mapping.check_against([design for design, _ in conditions], "The mapping")
        checked_dataset(conditions, cells, mapping, log)
    return texts
