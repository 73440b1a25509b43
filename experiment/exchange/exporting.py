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
from ..errors import InputError, argument, unknown
from ..files import write_whole
from ..study.names import EXPORT_MARK, EXPORT_RECORD, EXPORT_TABLE, STUDY_FILE
from ..study.new_folders import check_outside_data, is_empty, is_unfinished, new_folder
from ..study.procedure import procedure_of
from ..study.roster.assembly import ANSWER
from ..study.roster.exported_plan import with_exported_plan
from ..study.roster.loading import load_data
from ..study.runs.records import Record, write_table
from ..tables.tabular import csv_text
from ..trials.columns import codebook
from ..trials.dataset import Dataset
from ..trials.exclusion import ExclusionRule
from ..validation import FORMAT

EXCLUDED = "excluded by the researchers"
"""This stands for every reason, since a reason may describe the person."""
MODEL_KINDS = {"simulated", "autopilot"}
TITLE = "An inverse base-rate study"
EVENT_COLUMNS = ["onset_s", "gap_ms", "fixation_s", "response_s", "feedback_s", "cue_rects"]

_OWN_DESCRIPTIONS = {
    "participant": "A code that replaces the participant's ID.",
    "design": "The design's name. The folder designs defines each in full.",
}
_README = """# {title}

{summary}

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
    allow_linkable : also export runs of format 1, whose trial order gives their ID away
    include : as for `load_data`

    Returns
    -------
    The folder. It holds the trials, a codebook, the designs and the exclusion rule, as docs/data.md describes.

    Examples
    --------
    >>> from ibre.experiment import load_data
    >>> from ibre.models import simulate
    >>> trials = simulate("ibre-basic", "exit", participants=5, seed=1)
    >>> shared = export_study(trials, "public")
    >>> len(load_data(shared).trials)
    560
    """
    if not isinstance(data, Dataset):
        data = load_data(data, include=include)
    elif include:
        raise InputError("These data are loaded already. Give include to load_data.")
    out = Path(out)
    answers = several(answers)
    check_export(data, out, answers)
    if linkable(data) and not allow_linkable:
        raise InputError(
            f"{linking_warning(data)} To export them all the same, add {argument('allow_linkable', True)}."
        )
    new_ids = _new_ids(data, seed)
    table, descriptions = _public_table(data, new_ids, answers)
    texts = _describing_files(data, descriptions) | _study_files(data, _public_rule(data, new_ids, answers))
    record = with_exported_plan(_record(data), data, new_ids, answers)
    with new_folder(out) as draft:
        _check_empty(out)
        for name in (*texts, EXPORT_TABLE):
            (draft / name).parent.mkdir(exist_ok=True)
        for name, text in texts.items():
            write_whole(draft / name, text)
        write_table(draft / EXPORT_TABLE, record, [table], list(descriptions), "utf-8", draft / EXPORT_RECORD)
    return out


def check_export(data: Dataset, out: Path, answers: Sequence[str]) -> None:
    """Refuse what is wrong with a request, before anyone is asked about it."""
    check_outside_data(out)
    if not is_unfinished(out):
        _check_empty(out)
    for question in answers:
        if question not in data.answers:
            raise unknown("question", question, list(data.answers) or ["none was asked"])
    data.excluded()  # This refuses a rule that names somebody who is not in the data.


def _check_empty(out: Path) -> None:
    if not is_empty(out):
        raise InputError(f"{out} is not empty. Choose a new folder for the export.")


def linkable(data: Dataset) -> list[str]:
    """List the people whose trial order follows from their ID and the study's seed, as in runs of format 1."""
    runs = [record.run for record in data.records if record.run and record.kind in ("person", "pilot")]
    return [run.participant for run in runs if not run.secret_seed]


def linking_warning(data: Dataset) -> str:
    return (
        f"{len(linkable(data))} of these runs can be linked to their IDs. They began in format 1, which drew a "
        "person's trial order from their ID and the study's seed. Anyone who can guess the IDs can find in seconds "
        "whose trials are whose, from the export alone."
    )


def _new_ids(data: Dataset, seed: int | None) -> dict[str, str]:
    """Give each person a number at random, after a prefix that no old ID has."""
    people = data.participants
    prefix = "anon"
    while any(old.casefold().startswith(prefix) for old in people):
        prefix += "x"
    if seed is not None:  # A seed such as 1 is soon guessed, so it is mixed with what the export does not hold.
        private = sorted((record.run.started, record.run.seed) for record in data.records if record.run)
        seed = int.from_bytes(hashlib.sha256(repr((seed, people, private)).encode()).digest())
    numbers = np.random.default_rng(seed).permutation(len(people)) + 1
    digits = len(str(len(people)))
    return {old: f"{prefix}{number:0{digits}}" for old, number in zip(people, numbers, strict=True)}


def _public_table(
    data: Dataset, new_ids: Mapping[str, str], answers: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Make the table to share, and a description of each of its columns."""
    trials = _without_revealing_events(data)
    descriptions = codebook(trials.columns, data.designs) | _OWN_DESCRIPTIONS
    table = trials.loc[:, list(descriptions)]
    for question in answers:
        descriptions[ANSWER + question] = f"The participant's answer to the question {question}."
        table[ANSWER + question] = table["participant"].map(data.answers[question])
    table = table.assign(participant=table["participant"].map(new_ids.get))
    # In their old order, the rows would give the old IDs away.
    return table.sort_values(["participant", "trial"]), descriptions


def _without_revealing_events(data: Dataset) -> pd.DataFrame:
    """Give the trials with the times of events, and the places of cues, only for our own runs in the lab.

    Another program's times may count from a date. Online, the times would give away how long a participant took,
    which a recruitment site also knows, and the places would give away the size of their own screen.
    """
    in_lab = [record.run.participant for record in data.records if record.run and not record.run.online]
    is_from_lab = data.trials["participant"].isin(in_lab)
    trials = data.trials.drop(columns=EVENT_COLUMNS, errors="ignore")
    for name in data.trials.columns.intersection(EVENT_COLUMNS):
        cells = data.trials.loc[:, name].where(is_from_lab)
        is_filled = cells.notna() & (cells != "")
        if is_filled.any():
            trials[name] = cells
    return trials


def _public_rule(data: Dataset, new_ids: Mapping[str, str], answers: Sequence[str]) -> ExclusionRule:
    """Make a rule that excludes the same people, and says nothing of old IDs, reasons or answers that stay private."""
    public = {question: kept for question, kept in data.rule.answers.items() if question in answers}
    private = {question: kept for question, kept in data.rule.answers.items() if question not in answers}
    excluded = sorted(new_ids[person] for person in data.excluded(data.rule.changed(answers=private)))
    return data.rule.changed(participants=dict.fromkeys(excluded, EXCLUDED), answers=public)


def _is_simulated(data: Dataset) -> bool:
    return bool(data.kinds) and data.kinds <= MODEL_KINDS


def _record(data: Dataset) -> Record:
    procedure = procedure_of(data)
    about: dict[str, Any] = {"procedure": procedure}
    if procedure.get("models"):
        about["model"] = " and ".join(procedure["models"])
    kind = "simulated" if _is_simulated(data) else "imported"
    return Record(format=FORMAT, kind=kind, about=about, designs=tuple(data.designs))


def _study_files(data: Dataset, rule: ExclusionRule) -> dict[str, str]:
    """Write the texts that let ibre read the export as a study, by their paths."""
    designs = {f"designs/design-{number}.toml": design.to_toml() for number, design in enumerate(data.designs, 1)}
    study = {"format": FORMAT, "designs": list(designs), "exclusion": rule.model_dump(mode="json", exclude_none=True)}
    if data.target_n:
        study["target_n"] = data.target_n
    return designs | {STUDY_FILE: tomlkit.dumps(study)}


def _describing_files(data: Dataset, descriptions: Mapping[str, str]) -> dict[str, str]:
    """Write the texts that explain the export to people and to Psych-DS, by their paths."""
    summary = _summary(data)
    variables = [{"name": name, "description": text} for name, text in descriptions.items()]
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": TITLE,
        "description": summary,
        "variableMeasured": [{"@type": "PropertyValue"} | variable for variable in variables],
    }
    readme = _README.format(title=TITLE, summary=summary, table=EXPORT_TABLE, study=STUDY_FILE, record=EXPORT_RECORD)
    return {
        EXPORT_MARK: json.dumps(description, indent=2, ensure_ascii=False) + "\n",
        "codebook.csv": "\ufeff" + csv_text(pd.DataFrame(variables)),  # Excel needs the byte-order mark.
        "README.md": readme,
    }


def _summary(data: Dataset) -> str:
    who = "simulated participants" if _is_simulated(data) else "participants"
    designs = ", ".join(design.name for design in data.designs)
    responses = "choices and ratings" if any(design.has_ratings for design in data.designs) else "choices"
    text = f"Trial-level {responses} of {len(data.participants)} {who} in {designs}."
    if data.kinds & MODEL_KINDS and not _is_simulated(data):
        text += " Some are simulated, as the column kind shows."
    if "pilot" in data.kinds:
        text += " Pilot runs are included, as the column kind shows."
    return f"{text} Exported by ibre."
