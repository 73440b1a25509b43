"""Reading a study in order to run a new participant in it."""

from pathlib import Path

from ..design.catalogue import load_designs
from ..design.schema import Design
from .runs.ids import runs_in
from .settings.study_file import UNACKNOWLEDGED, StudySettings, layered, read_settings


def read_study(folder: Path) -> tuple[StudySettings, list[Design]]:
    """Read the settings and the designs that a new participant would get."""
    study = read_settings(folder)
    designs = load_designs(study.designs, folder)
    if study.format == 1:
        study, designs = _as_begun(folder, study, designs)
    return study, designs


def _as_begun(folder: Path, study: StudySettings, designs: list[Design]) -> tuple[StudySettings, list[Design]]:
    """Later people get what the first ones did, though built-in designs and defaults have changed since."""
    runs = [(each.run, each.designs[0]) for each in runs_in(folder).values() if each.run and each.kind == "person"]
    people = sorted((each for each in runs if each[0].consented), key=lambda each: each[0].sittings[0].started)
    if people and not people[0][0].settings.timing.acknowledge_ms:
        study = study.model_copy(update={"own": layered(UNACKNOWLEDGED, study.own)})
    built_in = {entry.lower() for entry in study.designs}
    first = {design.name: design for _, design in reversed(people) if design.name in built_in}
    return study, [each if each.same_experiment(first.get(each.name, each)) else first[each.name] for each in designs]
