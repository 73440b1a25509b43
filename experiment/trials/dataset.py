"""A checked trial table with its designs. Every analysis and fit starts from one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

import pandas as pd

from ..design.schema import Design
from ..errors import InputError, unknown
from ..study.analysis_plan import AnalysisPlan
from ..study.runs.records import Kind, Record
from ..tables.cell_text import clean
from ..validation import FORMAT
from .exclusion import ExclusionRule, normalised_id
from .sample import Sample, with_designs
from .table_checks import notes_on, read_conditions

SIMULATED_FROM = "simulated_from"
"""The key in a table's ``attrs`` that names the model behind it, so that reports can say so."""
WHOSE_PARAMETERS = "whose_parameters"
"""The key, there and in a record's ``about``, of the sentence that says whose parameters the model had."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Checked trials, from `load_data` or `Dataset.from_table`.

    Attributes
    ----------
    trials : the trial table in standard spelling, sorted by design, group, participant and trial. Its index is
        each row's position in the table that it was made from.
    samples : the same trials as arrays, one for each condition: a design, or a group within one
    records : how the data came to be, where that is known
    left_out : runs that are on disk but not in `trials`, as (participant, reason)
    notes : what a reader of the results should know about the data. Reports get passed round, so these give
        counts and name no participant.
    rule : the study's exclusion rule
    answers : participants x questions, as text
    origins : for each ID in `trials`, a key that says which stored run or table it came from.
        It is empty unless the data were loaded from disk.
    former_ids : IDs that have since been corrected, which a report must hide as it does the present ones
    plan : the analysis plan that the study's first real participant fixed. Imports and bare tables have none.
    as_planned : the people whom that plan is about, under its designs and its exclusion rule, if there are any
    target_n : how many participants the study file now says are to finish
    """

    trials: pd.DataFrame
    samples: tuple[Sample, ...]
    records: tuple[Record, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    rule: ExclusionRule = field(default_factory=ExclusionRule)
    answers: pd.DataFrame = field(default_factory=pd.DataFrame)
    origins: Mapping[str, str] = field(default_factory=dict)
    former_ids: tuple[str, ...] = ()
    plan: AnalysisPlan | None = None
    as_planned: "Dataset | None" = None
    target_n: int | None = None

    def __repr__(self) -> str:
        sizes = [f"{len(sample):,} in {sample.name}" for sample in self.samples]
        return f"Dataset({', '.join(sizes)})"

    @classmethod
    def from_table(cls, table: pd.DataFrame, designs: Iterable[str | Path | Design] = ()) -> "Dataset":
        """Check a trial table.

        Parameters
        ----------
        table : a row for each trial, with the columns in docs/data.md
        designs : those that are not built in, unless the table came from `simulate`, `schedule` or `load_data`
        """
        conditions = read_conditions(table, designs)
        samples = tuple(condition.sample for condition in conditions)
        used = {sample.design.name: sample.design for sample in samples}
        trials = with_designs(pd.concat([condition.table() for condition in conditions]), used.values())
        data = Dataset(trials, samples, notes=notes_on(trials))
        if SIMULATED_FROM not in table.attrs:
            return data
        model = table.attrs[SIMULATED_FROM]
        trials.attrs[SIMULATED_FROM] = model
        about = {"model": model}
        if WHOSE_PARAMETERS in table.attrs:
            about[WHOSE_PARAMETERS] = table.attrs[WHOSE_PARAMETERS]
            trials.attrs[WHOSE_PARAMETERS] = table.attrs[WHOSE_PARAMETERS]
        record = Record(format=FORMAT, kind="simulated", about=about, designs=tuple(data.designs))
        return replace(data, records=(record,))

    @property
    def designs(self) -> list[Design]:
        """The designs, each once, however many groups it has."""
        by_name = {sample.design.name: sample.design for sample in self.samples}
        return list(by_name.values())

    @property
    def participants(self) -> list[str]:
        """Everyone's ID, in the order of `trials`."""
        return [str(participant) for sample in self.samples for participant in sample.participants]

    @cached_property
    def kinds(self) -> set[str]:
        """What answered, such as ``person`` or ``simulated``.

        The records say so, and so does the column ``kind``, which a table keeps when it is copied without its record.
        """
        kinds: set[str] = {record.kind for record in self.records}
        if "kind" not in self.trials:
            return kinds
        in_table = {clean(cell).casefold() for cell in self.trials["kind"].dropna().unique()}
        return kinds | in_table.intersection(get_args(Kind))

    def excluded(self, rule: ExclusionRule | None = None) -> dict[str, str]:
        """Find the participants whom a rule leaves out by their ID or their answers, each with the reason.

        The rule is the study's own, unless another is given. Accuracy is judged elsewhere, by the analysis.
        """
        rule = rule or self.rule
        reasons = {participant: [reason] for participant, reason in self._excluded_by_id(rule).items()}
        for participant, failures in self._excluded_by_answers(rule).items():
            reasons.setdefault(participant, []).extend(failures)
        return {participant: "; ".join(found) for participant, found in reasons.items()}

    def only(self, names: Sequence[str]) -> "Dataset":
        """Select the trials of some of the designs."""
        held = [design.name for design in self.designs]
        for name in names:
            if name not in held:
                raise InputError(f"The data hold no trials of {name}. They hold: {', '.join(held)}.")

        samples = []
        dropped = set()
        for sample in self.samples:
            if sample.design.name in names:
                samples.append(sample)
            else:
                dropped.update(normalised_id(participant) for participant in sample.participants)
        records = [record for record in self.records if any(design.name in names for design in record.designs)]
        # A rule that named someone who is no longer in the data would be refused.
        still_named = {
            participant: reason
            for participant, reason in self.rule.participants.items()
            if normalised_id(participant) not in dropped
        }
        return replace(
            self,
            trials=self.trials.loc[self.trials["design"].isin(names)],
            samples=tuple(samples),
            records=tuple(records),
            rule=self.rule.changed(participants=still_named),
        )

    def _excluded_by_id(self, rule: ExclusionRule) -> dict[str, str]:
        """Match the IDs that the rule names with those in the data. One that matches nobody is refused."""
        in_sample = {normalised_id(participant): participant for participant in self.participants}
        left_out = {normalised_id(participant) for participant, _ in self.left_out}
        reasons = {}
        for named, reason in rule.participants.items():
            key = normalised_id(named)
            if key in in_sample:
                reasons[in_sample[key]] = reason
            elif key not in left_out:
                raise InputError(
                    f"The exclusion rule names {named!r}, who is not in these data. "
                    "Check the ID, with any leading zeros."
                )
        return reasons

    def _excluded_by_answers(self, rule: ExclusionRule) -> dict[str, list[str]]:
        """Find the participants whose answers fail the rule, each with the ways in which they do."""
        if not rule.answers:
            return {}
        answers = self.answers.reindex(self.participants).fillna("")
        for question in rule.answers:
            if question not in answers:
                raise unknown("question in the exclusion rule", question, list(answers) or ["none was asked"])
        reasons = {}
        for participant, own_answers in answers.to_dict("index").items():
            failures = rule.failures(own_answers)
            if failures:
                reasons[str(participant)] = failures
        return reasons
