"""What an import understood, for the user to hold against what they know of the experiment."""

from collections import Counter
from dataclasses import dataclass, field
from html import escape

import numpy as np
import pandas as pd

from ...trials.dataset import Dataset
from ...trials.sample import Sample
from .gathering import Account
from .plausibility import some


@dataclass(frozen=True, eq=False, repr=False)
class Imported(Dataset):
    """The `Dataset` of an import. Printed, or shown in a notebook, it says what was understood.

    Attributes
    ----------
    items : a row for each group, phase and item, with its trials a person, feedback, responses and accuracy
    rows_left_out : how many rows of the sources are not trials, by reason
    """

    account: Account = field(default_factory=Account)

    @property
    def rows_left_out(self) -> dict[str, int]:
        return dict(self.account.left_out.most_common())

    @property
    def items(self) -> pd.DataFrame:
        table = pd.DataFrame([row for sample in self.samples for row in _item_rows(sample)])
        return table if any(table["group"]) else table.drop(columns="group")

    def __repr__(self) -> str:
        table = self.items.map(str)
        lines = [list(table.columns), *table.to_numpy().tolist()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([*self._opening(), "", *aligned, "", *self._closing()])

    def _repr_html_(self) -> str:
        above, below = (
            "".join(f"<p>{escape(line)}</p>" for line in part) for part in (self._opening(), self._closing())
        )
        return above + self.items.to_html(index=False, border=0) + below

    def _opening(self) -> list[str]:
        unanswered = sum(((each.responses < 0) & (each.slots >= 0) & ~each.watched).sum() for each in self.samples)
        lines = [
            f"{_count(len(self.participants), 'participant')} and {_count(len(self.trials), 'trial')} of "
            f"{self.designs[0].name} ({unanswered:,} with no response), from {_count(self.account.sources, 'table')}.",
            f"Participants: {some(self.participants, 8)}.",
        ]
        if any(sample.group for sample in self.samples):
            lines.append(f"Groups: {', '.join(f'{each.group or None} ({len(each):,})' for each in self.samples)}.")
        return lines

    def _closing(self) -> list[str]:
        reasons = [f"{count:,} where {reason}" for reason, count in self.rows_left_out.items()]
        total = _count(self.account.left_out.total(), "row")
        return [f"Left out {total}: {some(reasons, 8)}." if reasons else "No row was left out.", *self.notes]


def _item_rows(sample: Sample) -> list[dict[str, str]]:
    structure, outcomes = sample.structure, sample.design.outcomes
    feedback, correct, watched = sample.feedback, sample.correct, sample.watched
    slots: dict[tuple[int, str], list[int]] = {}  # with probabilistic feedback, an item has several
    for slot, item in enumerate(structure.items):
        slots.setdefault((structure.phase[slot], item), []).append(slot)
    rows = []
    for (phase, item), own in slots.items():
        shown = np.isin(sample.slots, own)
        each, scored = shown.sum(axis=1), shown & (correct >= 0) & (sample.responses >= 0)
        only_watched = shown.any() and watched[shown].all()
        rows.append(
            {
                "group": sample.group,
                "phase": sample.design.phases[phase].name,
                "item": item,
                "trials each": f"{each.min()}" if each.min() == each.max() else f"{each.min()} to {each.max()}",
                "feedback": _shares(feedback[shown], outcomes).removesuffix(" 100%"),
                "responses": "watched" if only_watched else _shares(sample.responses[shown & ~watched], outcomes),
                "accuracy": f"{(sample.responses == correct)[scored].mean():.0%}" if scored.any() else "",
            }
        )
    return rows


def _shares(codes: np.ndarray, outcomes: tuple[str, ...]) -> str:
    counts = Counter(codes.tolist())
    names = [*enumerate(outcomes), (-1, "none")]
    return ", ".join(f"{name} {counts[code] / len(codes):.0%}" for code, name in names if counts[code])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)
