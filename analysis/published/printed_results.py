"""The results that papers printed, with any misprints.

Each data set is a CSV file in ``tables``, with a row for each design and item type. Its other columns are roles or
outcomes, and those that hold a model's printed predictions have a prefix such as ``adit_``. Where there is a column
``n``, the results are proportions of that many responses. Otherwise they are counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...experiment import Design, InputError, Sample, draw_sample, load_design, structure_of, unknown

PREFIX = "published:"
TABLES = Path(__file__).with_name("tables")
ALL = "all"
CITATIONS = {
    "kalish2001": "Kalish (2001), Tables 3–5",
    "kruschke1996": "Kruschke (1996), Experiment 1",
    "kruschke1996-exp2": "Kruschke (1996), Experiment 2",
    "kruschke1996-exp3": "Kruschke (1996), Experiment 3",
    "kruschke1996-exp4": "Kruschke (1996), Experiment 4",
    "kruschke2001-exp1": "Kruschke (2001), Experiment 1",
    "kruschke2001-exp2": "Kruschke (2001), Experiment 2",
    "kruschke-blair2000": "Kruschke and Blair (2000), Experiment 1",
    ALL: "Kalish (2001), Kruschke (1996, 2001), and Kruschke and Blair (2000)",
}


class _LongerTraining(NamedTuple):
    """A phase in which a share of the participants had more blocks than the design gives."""

    phase: str
    blocks: int
    share: float


_LONGER_TRAINING = {"kruschke2001-exp1": _LongerTraining(phase="mixed", blocks=26, share=35 / 74)}


@dataclass(frozen=True, eq=False)
class Published:
    """A paper's group results, which have no single participants or trials."""

    name: str
    table: pd.DataFrame

    @property
    def citation(self) -> str:
        return CITATIONS[self.name]

    @property
    def designs(self) -> list[Design]:
        return [load_design(name) for name in self.table["design"].unique()]

    def counts(self, design: Design) -> np.ndarray:
        """Give the numbers of responses, as item types x roles. Printed proportions are turned back into counts."""
        rows = self._rows(design)
        counts = self.printed(design)
        if "n" in rows:
            counts = counts * rows[["n"]].to_numpy()
        return counts.round().astype(int)

    def printed(self, design: Design, prefix: str = "") -> np.ndarray:
        """Give the printed values, as item types x roles. A `prefix` such as ``corner_`` gives a model's instead."""
        rows = self._rows(design)
        structure = structure_of(design)
        outcome_columns = [prefix + outcome for outcome in design.outcomes]
        if not set(outcome_columns) <= set(rows):
            role_columns = [prefix + role for role in structure.roles]
            return rows.reindex(columns=role_columns, fill_value=0).to_numpy(float)
        # The paper printed outcomes. Each is added to its role, as the first item of the type has it.
        values = np.zeros((len(rows), len(structure.roles)))
        for item_type, by_outcome in enumerate(rows[outcome_columns].to_numpy()):
            first_slot = np.argmax(structure.type == item_type)
            np.add.at(values[item_type], structure.role[first_slot, :-1], by_outcome)
        return values

    def sample(self, design: Design, orders: int, seed: int) -> Sample:
        """Draw trial orders that stand in for those of the paper's participants."""
        longer = _LONGER_TRAINING.get(design.name)
        if longer is None:
            return draw_sample(design, orders, seed)
        # Draw the longer training for everyone, and then cut it short for those who did not have it.
        index = [phase.name for phase in design.phases].index(longer.phase)
        phases = design.model_dump()["phases"]
        phases[index]["blocks"] = longer.blocks
        sample = replace(draw_sample(design.changed(phases=phases), orders, seed), design=design)
        is_extra_trial = (sample.phases == index) & (sample.blocks > design.phases[index].blocks)
        # The longer orders are spread evenly, so that any stretch of the sample has the right share of them.
        longer_so_far = (np.arange(orders + 1) * longer.share).round()
        has_longer = np.diff(longer_so_far) > 0
        return sample.keep(~is_extra_trial | has_longer[:, None])

    def only(self, names: Sequence[str]) -> "Published":
        """Keep the results of some of the designs."""
        held = list(self.table["design"].unique())
        for name in names:
            if name not in held:
                raise InputError(f"{self.citation} has no {name}. It has: {', '.join(held)}.")
        return replace(self, table=self.table.loc[self.table["design"].isin(names)])

    def _rows(self, design: Design) -> pd.DataFrame:
        """Take a design's rows in the order of its item types, without the columns that only other designs fill."""
        rows = self.table.loc[self.table["design"] == design.name].set_index("item")
        return rows.loc[structure_of(design).type_names].dropna(axis=1)


def load_published(name: str) -> Published:
    """Load a data set by its name, or one experiment by the name of its design."""
    name = name.lower().removeprefix(PREFIX)
    if name in CITATIONS and name != ALL:
        return Published(name, pd.read_csv(TABLES / f"{name}.csv"))
    data_sets = [load_published(other) for other in CITATIONS if other != ALL]
    if name == ALL:
        return Published(ALL, pd.concat([data_set.table for data_set in data_sets], ignore_index=True))
    for data_set in data_sets:
        if name in set(data_set.table["design"]):
            return data_set.only([name])
    raise unknown("published data set", name, CITATIONS)


def printed_tests() -> pd.DataFrame:
    """Load Kalish's 25 single-item tests as he printed them. Columns: design, item, n, chi2."""
    return pd.read_csv(TABLES / "kalish2001_tests.csv")
