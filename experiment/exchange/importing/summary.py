"""What an import understood, for the user to compare with what they know of the experiment."""

from collections import Counter
from dataclasses import dataclass, field
from html import escape

import numpy as np
import pandas as pd

from ...trials.dataset import Dataset
from ...trials.sample import Sample
from ...wording import count_of, first_few
from .file_search import describe_left_out
from .import_log import ImportLog

_MOST_LISTED = 8


@dataclass(frozen=True, eq=False, repr=False)
class ImportedDataset(Dataset):
    """The `Dataset` of an import. Printed, or shown in a notebook, it says what was understood.

    Attributes
    ----------
    items : a row for each group, phase and item, with its trials a person, feedback, responses and accuracy
    rows_left_out : how many rows of the files are not trials, by reason
    files_left_out : each file that was not read, with the reason
    """

    log: ImportLog = field(default_factory=ImportLog)

    @property
    def rows_left_out(self) -> dict[str, int]:
        return dict(self.log.rows_left_out.most_common())

    @property
    def files_left_out(self) -> dict[str, str]:
        return dict(self.log.files_left_out)

    @property
    def items(self) -> pd.DataFrame:
        table = pd.DataFrame([row for sample in self.samples for row in _item_rows(sample)])
        if not any(table["group"]):
            return table.drop(columns="group")
        return table

    def __repr__(self) -> str:
        table = self.items.map(str)
        rows = [list(table.columns), *table.to_numpy().tolist()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        aligned = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*self._opening(), "", *aligned, "", *self._closing()])

    def _repr_html_(self) -> str:
        return _paragraphs(self._opening()) + self.items.to_html(index=False, border=0) + _paragraphs(self._closing())

    def _opening(self) -> list[str]:
        people = count_of(len(self.participants), "participant")
        trials = count_of(len(self.trials), "trial")
        designs = " and ".join(design.name for design in self.designs)
        unanswered = sum(map(_count_unanswered, self.samples))
        tables = count_of(self.log.tables, "table")
        lines = [
            f"{people} and {trials} of {designs} ({unanswered:,} with no response), from {tables}.",
            f"Participants: {first_few(self.participants, _MOST_LISTED)}.",
        ]
        if any(sample.group for sample in self.samples):
            sizes = [f"{sample.group or 'no group'} ({len(sample):,})" for sample in self.samples]
            lines.append(f"Groups: {', '.join(sizes)}.")
        return lines

    def _closing(self) -> list[str]:
        reasons = [f"{count:,} where {reason}" for reason, count in self.rows_left_out.items()]
        if reasons:
            rows = f"Left out {count_of(self.log.rows_left_out.total(), 'row')}: {first_few(reasons, _MOST_LISTED)}."
        elif self.files_left_out:
            rows = "Every row of the files that were read is a trial."
        else:
            rows = "No row was left out."
        return [*describe_left_out(self.files_left_out), rows, *self.notes, *self.log.remarks]


def _paragraphs(lines: list[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


def _count_unanswered(sample: Sample) -> int:
    asked = (sample.slots >= 0) & ~sample.watched
    return int((asked & ~sample.has_response).sum())


def _item_rows(sample: Sample) -> list[dict[str, str]]:
    """Describe each item of each phase, as one condition's people met it."""
    outcomes = sample.design.outcomes
    feedback = sample.feedback
    correct = sample.correct
    watched = sample.watched
    slots_by_item: dict[tuple[int, str], list[int]] = {}  # with probabilistic feedback, an item has several slots
    for slot, item in enumerate(sample.structure.items):
        slots_by_item.setdefault((sample.structure.phase[slot], item), []).append(slot)
    rows = []
    for (phase, item), slots in slots_by_item.items():
        shown = np.isin(sample.slots, slots)
        scored = shown & (correct >= 0) & (sample.responses >= 0)
        if shown.any() and watched[shown].all():
            responses = "watched"
        elif sample.structure.is_rated[slots[0]]:
            responses = _mean_ratings(sample, shown)
        else:
            responses = _shares(sample.responses[shown & ~watched], outcomes)
        rows_per_showing = sample.design.rows_per_showing(sample.design.phases[phase])
        given = feedback[shown]
        if rows_per_showing > 1 and (given >= 0).any():
            given = given[given >= 0]  # only a showing's last row has its feedback
        rows.append(
            {
                "group": sample.group,
                "phase": sample.design.phases[phase].name,
                "item": item,
                "trials each": _range(shown.sum(axis=1)),
                "feedback": _shares(given, outcomes).removesuffix(" 100%"),
                "responses": responses,
                "accuracy": f"{(sample.responses == correct)[scored].mean():.0%}" if scored.any() else "",
            }
        )
    return rows


def _mean_ratings(sample: Sample, shown: np.ndarray) -> str:
    assert sample.rating is not None
    means = []
    for index, outcome in enumerate(sample.design.outcomes):
        ratings = sample.rating[shown & (sample.rated == index) & sample.has_response]
        if len(ratings):
            means.append(f"{outcome} rated {ratings.mean():.3g}")
    return ", ".join(means)


def _range(counts: np.ndarray) -> str:
    if counts.min() == counts.max():
        return str(counts.min())
    return f"{counts.min()} to {counts.max()}"


def _shares(indices: np.ndarray, outcomes: tuple[str, ...]) -> str:
    """Spell how often each outcome occurs among `indices`, in which -1 is none."""
    counts = Counter(indices.tolist())
    names = [*enumerate(outcomes), (-1, "none")]
    return ", ".join(f"{name} {counts[index] / len(indices):.0%}" for index, name in names if counts[index])
