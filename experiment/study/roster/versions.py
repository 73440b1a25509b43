"""Designs that were edited during a study. Runs are pooled if their trials were made in the same way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...design.schema import Design
from ...errors import InputError
from ..runs.records import Record


@dataclass
class Versions:
    """`used` gives the design that each stored one is analysed as. `chosen` names those that were given as files."""

    used: dict[Design, Design] = field(default_factory=dict)
    chosen: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def settle_versions(records: Sequence[Record], given: Sequence[Design]) -> Versions:
    """Versions are numbered as people first met them. Each takes its labels from `given`, or from its last run."""
    families: defaultdict[str, list[dict[Design, None]]] = defaultdict(list)
    run = {design for record in records if record.run for design in record.designs}
    for design in (design for record in sorted(records, key=_age) for design in record.designs):
        family = families[design.name.casefold()]
        version = next((each for each in family if design in each or design.same_experiment(next(iter(each)))), None)
        if version is None:
            family.append(version := {})
        version.pop(design, None)
        version[design] = None
    found, files = Versions(), {design.name.casefold(): design for design in given}
    for design in (each for name, each in files.items() if name not in families):
        names = ", ".join(next(iter(family[0])).name for family in families.values())
        raise InputError(
            f"The data hold no trials of {design.name}. They hold: {names}. For a design file to stand in for one of "
            "these, set its name key to that name."
        )
    for name, family in families.items():
        file = files.get(name)
        # Only ibre's own runs prove how their trials were made. Other tables are checked against the file.
        fits = [bool(file) and (file.same_experiment(next(iter(each))) or not run & each.keys()) for each in family]
        if file and not any(fits):
            raise InputError(_mismatch(file, next(iter(family[0]))))
        for number, (version, fit) in enumerate(zip(family, fits, strict=True), 1):
            design = file if file and fit else [*version][-1]
            if number > 1:
                design = design.changed(name=f"{design.name} (version {number})", title="")
                found.notes.append(
                    f"The design {next(iter(version)).name} was edited during the study. One version is analysed "
                    f"apart, as {design.name}."
                )
            if not fit and len({each.model_copy(update={"title": ""}) for each in version}) > 1:
                found.notes.append(f"The labels of {design.name} were edited during the study. The last are used.")
            found.used |= dict.fromkeys(version, design)
            found.chosen += [design.name] * fit
    return found


def _age(record: Record) -> tuple[bool, str]:
    return record.kind not in ("person", "imported"), record.run.sittings[0].started if record.run else ""


def _mismatch(file: Design, stored: Design) -> str:
    if set(file.cues) != set(stored.cues) or set(file.outcomes) != set(stored.outcomes):
        part = "its cues or outcomes differ"
    else:
        part = "its display differs" if file.display != stored.display else "its phases, blocks or items differ"
    return (
        f"The design file for {file.name} is not what these people were run with: {part}. It may change labels, "
        "pairs and comparisons, but not the trials. Each run's JSON file holds its design."
    )
