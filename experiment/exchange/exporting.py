"""A study as a Psych-DS data set that can be shared: new IDs, and no dates, times of day or computer names."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomlkit

from ..arguments import several
from ..errors import InputError, unknown
from ..files import FORMAT, new_folder
from ..study.folder import check_outside_data
from ..study.procedure import procedure_of
from ..study.roster.loading import ANSWER, load_data
from ..study.runs.discovery import EXPORT_MARK, EXPORT_RECORD, EXPORT_TABLE
from ..study.runs.records import Record, write_table
from ..study.settings.study_file import STUDY_FILE
from ..tables.tabular import csv_text
from ..trials.columns import codebook
from ..trials.dataset import Dataset
from ..trials.exclusion import ExclusionRule
from ..trials.sample import height_columns

EXCLUDED = "excluded by the researchers"
"""Stands for every reason, since a reason may describe the person."""

_OWN_WORDS = {
    "participant": "A code that replaces the participant's ID.",
    "design": "The design's name. The folder designs defines each in full.",
}
_README = """# An inverse base-rate study

{description}

- `{table}` has a row for each trial, and `codebook.csv` explains its columns.
- `designs` defines the experiments, and `{study}` holds the rule for who is excluded. Excluded people are in the table.
- `{record}` says how the task was run.

With ibre installed, `ibre analyse . --out results` repeats the analysis.
"""


def export_study(
    data: str | Path | pd.DataFrame | Dataset,
    out: str | Path,
    seed: int | None = None,
    answers: Sequence[str] = (),
    allow_linkable: bool = False,
    include: Collection[str] = (),
) -> Path:
    """Write a data set to share. Analysing it gives the same sample and statistics as the study.

    Parameters
    ----------
    data : a study folder, a trial table, or what `load_data` returns
    out : a new or empty folder
    seed : makes the new IDs repeatable. Without it they are drawn afresh, and no key is kept.
    answers : the questions whose answers are exported. All others are left out.
    allow_linkable : export runs whose trial order gives their ID away; see `linkable`
    include : as for `load_data`

    Returns
    -------
    The folder.
    """
    data = data if isinstance(data, Dataset) else load_data(data, include=include)
    out, answers = Path(out), several(answers)
    check_export(data, out, answers)
    if linkable(data) and not allow_linkable:
        raise InputError(f"{linking_warning(data)} To export them all the same, add --allow-linkable.")
    ids = _new_ids(data, seed)
    logged = (sample.design for sample in data.samples if sample.heights is not None)
    described = codebook(data.trials.columns, dict.fromkeys(name for each in logged for name in height_columns(each)))
    table = data.trials.loc[:, list(described)]
    described |= _OWN_WORDS
    for question in answers:
        described[ANSWER + question] = f"The participant's answer to the question {question}."
        table[ANSWER + question] = table["participant"].map(data.answers[question])
    table = table.assign(participant=table["participant"].map(ids.get)).sort_values(["participant", "trial"])

    simulated = bool(data.kinds) and data.kinds <= {"simulated", "autopilot"}
    about: dict[str, Any] = {"procedure": procedure_of(data)}
    if models := about["procedure"].get("models"):
        about["model"] = " and ".join(models)
    record = Record(format=FORMAT, kind="simulated" if simulated else "imported", about=about, designs=(*data.designs,))
    designs = {f"designs/design-{number}.toml": design.to_toml() for number, design in enumerate(data.designs, 1)}
    rule = _shared_rule(data, ids, answers).model_dump(mode="json", exclude_none=True)
    summary = _summary(data)
    variables = [{"@type": "PropertyValue", "name": name, "description": text} for name, text in described.items()]
    description = {"@context": "https://schema.org/", "@type": "Dataset", "name": "An inverse base-rate study"}
    description |= {"description": summary, "variableMeasured": variables}
    texts = designs | {
        EXPORT_MARK: json.dumps(description, indent=2, ensure_ascii=False) + "\n",
        "codebook.csv": "\ufeff" + csv_text(pd.DataFrame(variables).drop(columns="@type")),
        "README.md": _README.format(description=summary, table=EXPORT_TABLE, study=STUDY_FILE, record=EXPORT_RECORD),
        STUDY_FILE: tomlkit.dumps({"format": FORMAT, "designs": list(designs), "exclusion": rule}),
    }
    with new_folder(out):
        for name in ("data", "designs"):
            (out / name).mkdir()
        for name, text in texts.items():
            (out / name).write_bytes(text.encode())
        write_table(out / EXPORT_TABLE, record, [table], list(described), "utf-8", out / EXPORT_RECORD)
    return out


def check_export(data: Dataset, out: Path, answers: Sequence[str]) -> None:
    """Refuse what is wrong with a request, before anyone is asked about it."""
    check_outside_data(out)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Choose a new folder for the export.")
    for question in (each for each in answers if each not in data.answers):
        raise unknown("question", question, list(data.answers) or ["none was asked"])
    data.excluded()


def linkable(data: Dataset) -> list[str]:
    """The people whose trial order follows from their ID and the study's seed, as in runs of format 1."""
    runs = (record.run for record in data.records if record.run and record.kind in ("person", "pilot"))
    return [run.participant for run in runs if not run.secret_seed]


def linking_warning(data: Dataset) -> str:
    return (
        f"{len(linkable(data))} of these runs can be linked to their IDs. They began in format 1, which drew a "
        "person's trial order from their ID and the study's seed. Anyone who can guess the IDs can find in seconds "
        "whose trials are whose, from the export alone."
    )


def _summary(data: Dataset) -> str:
    models = {"simulated", "autopilot"}
    simulated = bool(data.kinds) and data.kinds <= models
    text = (
        f"Trial-level choices of {len(data.participants)} {'simulated ' * simulated}participants in "
        f"{', '.join(design.name for design in data.designs)}."
    )
    if data.kinds & models and not simulated:
        text += " Some are simulated, as the column kind shows."
    if "pilot" in data.kinds:
        text += " Pilot runs are included, as the column kind shows."
    return f"{text} Exported by ibre."


def _shared_rule(data: Dataset, ids: Mapping[str, str], answers: Sequence[str]) -> ExclusionRule:
    """A rule that excludes the same people, and says nothing of old IDs, reasons or answers that stay private."""
    public = {question: kept for question, kept in data.rule.answers.items() if question in answers}
    private = {question: kept for question, kept in data.rule.answers.items() if question not in answers}
    people = sorted(ids[person] for person in data.excluded(data.rule.changed(answers=private)))
    return data.rule.changed(participants=dict.fromkeys(people, EXCLUDED), answers=public)


def _new_ids(data: Dataset, seed: int | None) -> dict[str, str]:
    """Shuffled numbers, with a prefix that no old ID has."""
    people, prefix = data.participants, "anon"
    while any(old.casefold().startswith(prefix) for old in people):
        prefix += "x"
    # A seed such as 1 is soon guessed, so it is mixed with what the export does not hold.
    private = sorted((each.run.sittings[0].started, each.run.seed) for each in data.records if each.run)
    mixed = int.from_bytes(hashlib.sha256(repr((seed, people, private)).encode()).digest())
    numbers = np.random.default_rng(None if seed is None else mixed).permutation(len(people)) + 1
    return {old: f"{prefix}{number:0{len(str(len(people)))}}" for old, number in zip(people, numbers, strict=True)}
