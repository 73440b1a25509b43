"""Drafting a mapping from the files' own columns and values, and a design where there is none."""

import os
import tomllib
from pathlib import Path

from ...arguments import several
from ...design.catalogue import BUILT_IN, design_path, load_design
from ...design.schema import Design
from ...errors import InputError, argument
from ...files import read_toml, write_whole
from ...validation import validate
from .design_draft import design_text, draft_phases, groups_differ, trials_for_drafting
from .design_files import group_design_file, is_unfinished
from .file_search import Sources, find_files
from .gathering import gather
from .importer import checked_dataset
from .mapping import ImportMapping
from .mapping_draft import mapping_text
from .ordering import numbered
from .translating import translate


class DraftFiles:
    """The files that one draft writes.

    Until the draft is finished, a hidden file beside the mapping lists them. So if the draft is stopped, the same
    command knows which files are its own, and carries on where it would otherwise refuse to replace them.
    """

    def __init__(self, mapping_file: Path) -> None:
        self._list_file = mapping_file.with_name(f".{mapping_file.name}.drafting")
        listed = self._list_file.read_text("utf-8").splitlines() if self._list_file.exists() else []
        self.written = [Path(name) for name in dict.fromkeys(listed) if Path(name).is_file()]

    def write(self, file: Path, text: str) -> None:
        self._list_file.parent.mkdir(parents=True, exist_ok=True)
        with self._list_file.open("a", encoding="utf-8") as listing:
            listing.write(f"{file}\n")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, text)
        self.written.append(file)

    def finish(self) -> None:
        self._list_file.unlink(missing_ok=True)


def draft_mapping(files: Sources, mapping: str | Path = "mapping.toml", design: str | Path | None = None) -> list[Path]:
    """Write a commented mapping for the user to finish, and a design file if there is none. No file is replaced.

    Parameters
    ----------
    files : as for `import_study`
    mapping : the file to write. If it exists, only the design that it names is drafted, by its codes.
    design : a built-in design or a design file. By default, a new file beside the mapping.

    Returns
    -------
    The paths of the files that were written. A design can be drafted only once the mapping has no "?" left. Groups
    that had different designs get a file each.

    Examples
    --------
    >>> from ibre.models import simulate
    >>> theirs = simulate("ibre-basic", "exit", participants=5, seed=1)  # stands in for another lab's table
    >>> theirs = theirs[["participant", "phase", "item", "response"]]
    >>> written = draft_mapping(theirs, "mapping.toml", design="ibre-basic")
    >>> [file.name for file in written]
    ['mapping.toml']
    """
    drafts = DraftFiles(Path(mapping))
    try:
        _write_drafts(several(files), Path(mapping), design, drafts)
    except InputError:
        drafts.finish()
        raise
    drafts.finish()
    return drafts.written


def _write_drafts(files: Sources, mapping_file: Path, design: str | Path | None, drafts: DraftFiles) -> None:
    if not mapping_file.exists():
        drafts.write(mapping_file, _new_mapping(files, mapping_file, design))
    if mapping_file in drafts.written and is_unfinished(mapping_file):
        return

    mapping = validate(ImportMapping, read_toml(mapping_file), mapping_file)
    design_file = design_path(mapping.design, mapping_file.parent)
    if not design_file.exists():
        mapping.check_finished(mapping_file)
        try:
            texts = _design_texts(files, mapping, design_file)
        except InputError as error:
            raise InputError(f"{error} Correct {mapping_file}, then draft again to get its design.") from None
        for file, text in texts.items():
            if not file.exists():
                drafts.write(file, text)
    if not drafts.written:
        raise InputError(
            f"{mapping_file} and its design both exist, and a draft replaces nothing. For another draft, give "
            f"{argument('mapping')} a new name."
        )


def _new_mapping(files: Sources, mapping_file: Path, design: str | Path | None) -> str:
    design_file = design_path(design or mapping_file.with_name(f"{mapping_file.stem}-design.toml"))
    if design_file.parent == BUILT_IN:
        design_key = design_file.stem
    else:
        design_key = Path(os.path.relpath(design_file, mapping_file.parent)).as_posix()
    known_design = load_design(design_file) if design_file.exists() else None
    return mapping_text(find_files(files), design_key, known_design)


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
        if not all(phase.is_finished for phase in phases):
            numbered(rows, [phase.name for phase in phases], mapping.trials_restart, log)  # all that can be checked yet
        else:
            design = validate(Design, tomllib.loads(texts[file]), "The drafted design")
            conditions.append((design, translated.loc[rows.index]))
    if len(conditions) == len(texts):
        mapping.check_against([design for design, _ in conditions], "The mapping")
        checked_dataset(conditions, cells, mapping, log)
    return texts
