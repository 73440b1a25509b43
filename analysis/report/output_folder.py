"""Writing a report's files. A folder holds one report, and no file that ibre did not make is ever replaced.

The folder's manifest has a digest of each file that ibre wrote, which tells those from the user's own and from
edited ones.
"""

import tempfile
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import fields, is_dataclass
from functools import partial
from io import BytesIO
from itertools import chain, count
from pathlib import Path
from typing import IO

from ...experiment import InputError
from ...experiment.errors import argument
from ...experiment.files import draft_of, file_digest, patiently, read_parts, remove, short_digest, write_whole
from ...experiment.study.new_folders import check_outside_data, is_empty
from ...experiment.study.runs.records import software
from ...experiment.study.stored_results import PRIVATE_FOLDER, Manifest, WrittenResult, read_manifest, write_manifest
from ...experiment.tables.tabular import csv_parts, csv_text
from ..results import Tables
from .page import Report, report_of, reported_classes

REPORT = "report.html"


def write_report(out: str | Path, result: object, *more: object) -> Report:
    """Write ``report.html``, with its tables and figures beside it.

    Parameters
    ----------
    out : the folder, which is made if need be
    result, more : what `analyse`, `fit`, `power` and the like return. Several share one page.

    Returns
    -------
    The report, whose `findings` are its conclusions in words.

    Examples
    --------
    >>> from ibre.analysis import analyse
    >>> report = write_report("results", analyse("published:kalish2001"))
    >>> Path("results/report.html").exists()
    True
    """
    report = report_of(result)
    for other in more:
        report = report.followed_by(report_of(other))
    people = {key for shown in (result, *more) if isinstance(shown, Tables) for key in shown.people_keys()}
    save(report, Path(out), people)
    return report


def check_folder(out: Path) -> None:
    """Refuse a folder that a report could not be saved in. Call this before any long work."""
    ours = _checked_manifest(out).digests()
    result_classes = filter(is_dataclass, reported_classes())
    tables = [field.name for kind in result_classes for field in fields(kind) if "DataFrame" in str(field.type)]
    table_files = [f"{folder}{table}.csv" for folder in ("", f"{PRIVATE_FOLDER}/") for table in tables]
    _check_free(out, [REPORT, "results.txt", "trace.csv", *ours, *table_files], ours)


def save(report: Report, out: Path, people: Collection[str] = ()) -> None:
    """Save a report that rests on the `people` with these keys.

    Earlier files of the same command are replaced. Another command's move to a folder of their own.
    """
    manifest = _checked_manifest(out)
    files: dict[str, IO[bytes]] = {name: BytesIO(content) for name, content in _files_of(report).items()}
    with ExitStack() as open_files:
        # Nothing is written in the folder before its digest is known, so a long table waits in a temporary file.
        for name, parts in report.long_tables.items():
            file = open_files.enter_context(tempfile.TemporaryFile())
            for number, part in enumerate(parts()):
                file.writelines(text.encode() for text in csv_parts(part, header=number == 0))
            files[f"{name}.csv"] = file
        _save_files(report, files, out, manifest, people)


def _save_files(
    report: Report, files: Mapping[str, IO[bytes]], out: Path, manifest: Manifest, people: Collection[str]
) -> None:
    ours = manifest.digests()
    digests = {name: short_digest(read_parts(file)) for name, file in files.items()}
    result = WrittenResult(
        settings=dict(report.settings), software=software(), files=digests, people=tuple(sorted(people))
    )
    others = {command: earlier for command, earlier in manifest.commands.items() if command != report.command}
    moving = {name for earlier in others.values() for name in earlier.files}
    replaced = [name for name in files if name not in moving and file_digest(out / name) != digests[name]]
    _check_free(out, replaced, ours)

    out.mkdir(parents=True, exist_ok=True)
    # The new files are noted first, so that whatever an interruption leaves behind is known to be ibre's.
    manifest = manifest.model_copy(update={"unfinished": (*manifest.unfinished, result)})
    write_manifest(out, manifest)
    if others:
        for command, earlier in others.items():
            _set_aside(out, command, earlier)
        kept = {command: earlier for command, earlier in manifest.commands.items() if command not in others}
        write_manifest(out, manifest.model_copy(update={"commands": kept}))
    for name in ours.keys() - files.keys():
        if file_digest(out / name) in ours[name]:
            remove(out / name)
        remove(draft_of(out / name))
    for name, file in files.items():
        (out / name).parent.mkdir(exist_ok=True)
        write_whole(out / name, read_parts(file))
    write_manifest(out, Manifest(commands={report.command: result}))


def _files_of(report: Report) -> dict[str, bytes]:
    """Make the content of each of a report's files, by its path within the folder."""
    files = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables show such a label in full.
        files[REPORT] = report.html().encode()
        for picture in report.pictures:
            files[f"figures/{picture.name}.svg"] = picture.svg
            files[f"figures/{picture.name}.pdf"] = picture.saved("pdf")
    for name, table in report.tables.items():
        # With no byte-order mark, R and pandas read the first column's name as it is.
        files[f"{name}.csv"] = csv_text(table).encode()
    for name, content in report.files.items():
        files[name] = content.encode() if isinstance(content, str) else content
    return files


def _checked_manifest(out: Path) -> Manifest:
    check_outside_data(out)
    for path in (out, *out.parents):
        if path.is_file():
            raise InputError(f"{path} is a file. Give a folder for the results.")
    return read_manifest(out)


def _check_free(out: Path, names: Iterable[str], ours: Mapping[str, set[str]]) -> None:
    for name in names:
        if (out / name).exists() and file_digest(out / name) not in ours.get(name, ()):
            raise InputError(
                f"{out / name} was not made by ibre, or has been edited. Move it, or choose another {argument('out')}."
            )


def _set_aside(out: Path, command: str, result: WrittenResult) -> None:
    """Keep another command's files, which may have taken hours, but never beside a report that is not theirs."""
    present = [name for name in result.files if (out / name).is_file()]
    if not present:
        return
    manifest = Manifest(commands={command: result})
    folder = _folder_for_earlier(out, command, manifest)
    folder.mkdir(exist_ok=True)
    write_manifest(folder, manifest)
    for name in present:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        patiently(partial((out / name).replace, folder / name))


def _folder_for_earlier(out: Path, command: str, manifest: Manifest) -> Path:
    """Choose a new folder, or the one that an interrupted move of these same files had begun to fill."""

    def is_usable(folder: Path) -> bool:
        if is_empty(folder):
            return True
        is_half_filled = not all((folder / name).exists() for name in manifest.digests())
        return is_half_filled and read_manifest(folder).digests() == manifest.digests()

    numbered = (out / f"earlier-{command}-{number}" for number in count(2))
    return next(filter(is_usable, chain([out / f"earlier-{command}"], numbered)))
