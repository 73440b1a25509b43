"""Reading a study in order to run a new participant in it."""

from pathlib import Path

from ..design.catalogue import load_designs
from ..design.schema import Design
from . import older_formats
from .runs.ids import runs_in
from .runs.records import Record
from .settings.study_file import StudySettings, check_single_study_file, read_settings


def read_study(folder: Path) -> tuple[StudySettings, list[Design]]:
    """Read the settings and the designs that a new participant would get."""
    study = read_settings(folder)
    check_single_study_file(folder)
    designs = load_designs(study.designs, folder)
    if study.format == 1:
        return _as_begun(folder, study, designs)
    return study, designs


def people_who_began(folder: Path) -> list[Record]:
    """List the records of the people who have consented to a study, earliest first."""
    records = [record for record in runs_in(folder).values() if record.kind == "person" and record.session.consented]
    return sorted(records, key=lambda record: record.session.started)


def _as_begun(folder: Path, study: StudySettings, designs: list[Design]) -> tuple[StudySettings, list[Design]]:
    """Give later participants what the first ones had, though built-in designs and defaults have changed since."""
    records = people_who_began(folder)
    if not records:
        return study, designs
    own = older_formats.settings_as_begun(study.own, records[0].session.settings.timing.acknowledge_ms)
    designs = older_formats.designs_as_begun(designs, study.designs, [record.designs[0] for record in records])
    return study.model_copy(update={"own": own}), designs
