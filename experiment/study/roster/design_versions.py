"""Designs that were edited during a study. Runs are pooled if their trials were made in the same way."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...design.catalogue import load_designs
from ...design.schema import Design
from ...errors import InputError, argument
from ..runs.records import PEOPLE, Record
from ..settings.study_file import read_settings

Version = list[Design]
"""Stored designs of one name that make the same trials, and differ at most in labels. The latest is last."""


@dataclass
class DesignVersions:
    """How the stored designs are to be analysed.

    Attributes
    ----------
    used : the design that each stored one is analysed as
    chosen : the names of those for which the user gave a file
    """

    used: dict[Design, Design] = field(default_factory=dict)
    chosen: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def settle_versions(records: Sequence[Record], given: Sequence[Design]) -> DesignVersions:
    """Number each design's versions in the order in which people first met them.

    A version takes its labels from the `given` design of its name, or else from its last run.
    """
    versions_by_name = _sort_into_versions(records)
    given_by_name = {design.name.casefold(): design for design in given}
    for name, design in given_by_name.items():
        if name not in versions_by_name:
            names = ", ".join(versions[0][0].name for versions in versions_by_name.values())
            raise InputError(
                f"The data hold no trials of {design.name}. They hold: {names}. For a design file to stand in for one "
                "of these, set its name key to that name."
            )
    run_by_ibre = {design for record in records if record.run for design in record.designs}
    settled = DesignVersions()
    for name, versions in versions_by_name.items():
        file = given_by_name.get(name)
        stand_ins = [file if file and _can_stand_in(file, version, run_by_ibre) else None for version in versions]
        if file and not any(stand_ins):
            raise InputError(_mismatch(file, versions[0][0]))
        for number, (version, stand_in) in enumerate(zip(versions, stand_ins, strict=True), 1):
            _settle(version, number, stand_in, settled)
    return settled


def unused_edits(studies: Sequence[Path], versions: DesignVersions) -> list[str]:
    """Say which of the studies' design files were edited after their last participant, and so are not used."""
    notes = []
    in_use = {design.name: design for design in versions.used.values() if design.name not in versions.chosen}
    for study in studies:
        with suppress(InputError):  # An analysis does not need the files. `ibre status` reports a broken one.
            for entry in read_settings(study).designs:
                (design,) = load_designs([entry], study)
                used = in_use.get(design.name, design)
                if entry.lower().endswith(".toml") and used != design and used.same_experiment(design):
                    notes.append(
                        f"The study’s {entry} differs from the design that is stored with the data, which is the one "
                        f"used here. To analyse with the file, give it as {argument('designs')}."
                    )
    return list(dict.fromkeys(notes))


def _sort_into_versions(records: Sequence[Record]) -> dict[str, list[Version]]:
    versions_by_name: defaultdict[str, list[Version]] = defaultdict(list)
    for record in sorted(records, key=_people_first_by_date):
        for design in record.designs:
            _add_to_versions(design, versions_by_name[design.name.casefold()])
    return versions_by_name


def _add_to_versions(design: Design, versions: list[Version]) -> None:
    for version in versions:
        if design in version or design.same_experiment(version[0]):
            version[:] = [*(other for other in version if other != design), design]
            return
    versions.append([design])


def _people_first_by_date(record: Record) -> tuple[bool, str]:
    return record.kind not in PEOPLE, record.run.started if record.run else ""


def _can_stand_in(file: Design, version: Version, run_by_ibre: set[Design]) -> bool:
    """Only ibre's own runs prove how their trials were made. Another table's trials are checked against the file."""
    return file.same_experiment(version[0]) or run_by_ibre.isdisjoint(version)


def _settle(version: Version, number: int, stand_in: Design | None, settled: DesignVersions) -> None:
    design = stand_in or version[-1]
    if number > 1:
        design = design.changed(name=f"{design.name} (version {number})", title="")
        settled.notes.append(
            f"The design {version[0].name} was edited during the study. One version is analysed apart, as "
            f"{design.name}."
        )
    labellings = {stored.model_copy(update={"title": ""}) for stored in version}
    if stand_in:
        settled.chosen.append(design.name)
    elif len(labellings) > 1:
        settled.notes.append(f"The labels of {design.name} were edited during the study. The last are used.")
    settled.used |= dict.fromkeys(version, design)


def _mismatch(file: Design, stored: Design) -> str:
    if set(file.cues) != set(stored.cues) or set(file.outcomes) != set(stored.outcomes):
        difference = "its cues or outcomes differ"
    elif file.display != stored.display:
        difference = "its display differs"
    else:
        difference = "its phases, blocks or items differ"
    return (
        f"The design file for {file.name} is not what these people were run with: {difference}. It may change labels, "
        "factors, pairs, comparisons and ANOVAs, but not the trials. Each run's JSON file holds its design."
    )
