"""Writing a report's files. A folder holds one report, and no file that ibre did not make is ever replaced."""

import hashlib
import json
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ...experiment import InputError
from ...experiment.files import FORMAT, patiently, read_json, write_whole
from ...experiment.study.folder import check_outside_data as check_out
from ...experiment.study.runs.records import software
from ...experiment.tables.tabular import csv_text
from .page import Report, report_of

MANIFEST = "ibre-results.json"
"""The command that wrote into the folder, with its settings and a digest of each of its files."""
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
    """
    report = report_of(result)
    for other in more:
        report = report.followed_by(report_of(other))
    save(report, Path(out))
    return report


def check_folder(out: Path) -> None:
    """Refuse a folder that a report could not be saved in. Call it before any long work."""
    ours = _ours(_read_manifest(out))
    tables = (
        f"{field.name}.csv"
        for kind in filter(is_dataclass, report_of.registry)
        for field in fields(kind)
        if "DataFrame" in str(field.type)
    )
    _check_free(out, dict.fromkeys([REPORT, "results.txt", *ours, *tables]), ours)


def save(report: Report, out: Path) -> None:
    """Files of the same command are replaced. Another command's move to a folder of their own, with their report."""
    manifest = _read_manifest(out)
    files, ours = _files_of(report), _ours(manifest)
    others = {command: entry for command, entry in manifest["commands"].items() if command != report.command}
    moving = {name for entry in others.values() for name in entry["files"]}
    changed = [name for name, content in files.items() if _digest_of(out / name) != _digest(content)]
    _check_free(out, (name for name in changed if name not in moving), ours)
    digests = {name: _digest(content) for name, content in files.items()}
    out.mkdir(parents=True, exist_ok=True)
    # Noted first, so that what an interruption leaves behind is known to be ibre's.
    _write_manifest(out, manifest | {"unfinished": [*manifest.get("unfinished", ()), digests]})
    for command, entry in others.items():
        _set_aside(out, command, entry)
    for name in (each for each in ours if each not in files and _digest_of(out / each) in ours[each]):
        patiently((out / name).unlink)
    for name, content in files.items():
        (out / name).parent.mkdir(exist_ok=True)
        write_whole(out / name, content)
    entry = {"settings": report.settings, "software": software(), "files": digests}
    _write_manifest(out, {"commands": {report.command: entry}})


def _files_of(report: Report) -> dict[str, bytes]:
    files = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show such a label in full
        files[REPORT] = report.html().encode()
        for picture in report.pictures:
            files |= {f"figures/{picture.name}.svg": picture.svg, f"figures/{picture.name}.pdf": picture.saved("pdf")}
    # Plain UTF-8, so that R and pandas read the first column's name as it is.
    files |= {f"{name}.csv": csv_text(table).encode() for name, table in report.tables.items()}
    return files | {name: each.encode() if isinstance(each, str) else each for name, each in report.files.items()}


def _check_free(out: Path, names: Iterable[str], ours: dict[str, set[str]]) -> None:
    for name in names:
        if (out / name).exists() and _digest_of(out / name) not in ours.get(name, ()):
            raise InputError(
                f"{out / name} was not made by ibre, or has been edited. Move it, or choose another --out."
            )


def _set_aside(out: Path, command: str, entry: dict[str, Any]) -> None:
    """They may have taken hours, so they are kept, but never beside a report that they do not belong to."""
    names = (f"earlier-{command}" + f"-{number}" * (number > 1) for number in count(1))
    folder = out / next(name for name in names if not (out / name).exists())
    for name in (each for each in entry["files"] if (out / each).is_file()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        patiently(lambda name=name: (out / name).replace(folder / name))
    if folder.exists():
        _write_manifest(folder, {"commands": {command: entry}})


def _ours(manifest: dict[str, Any]) -> dict[str, set[str]]:
    """For each file, the digests that it may have if ibre wrote it."""
    digests = defaultdict(set)
    for files in (*(entry["files"] for entry in manifest["commands"].values()), *manifest.get("unfinished", ())):
        for name, digest in files.items():
            digests[name].add(digest)
    return dict(digests)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _digest_of(path: Path) -> str:
    return _digest(path.read_bytes()) if path.is_file() else ""


def _read_manifest(out: Path) -> dict[str, Any]:
    check_out(out)
    if blocking := [each for each in (out, *out.parents) if each.is_file()]:
        raise InputError(f"{blocking[0]} is a file. Give a folder for the results.")
    if not (out / MANIFEST).exists():
        return {"commands": {}}
    try:
        manifest = read_json(out / MANIFEST)
        inside = not any(Path(name).anchor or ".." in Path(name).parts for name in _ours(manifest))
        if inside and all(command.isidentifier() for command in manifest["commands"]):
            return manifest
    except (InputError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(f"{out / MANIFEST} is damaged. Choose another --out.")


def _write_manifest(out: Path, content: dict[str, Any]) -> None:
    write_whole(out / MANIFEST, json.dumps(content | {"format": FORMAT}, indent=1, ensure_ascii=False))
