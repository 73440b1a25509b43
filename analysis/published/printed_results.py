"""Results as printed, with any misprints. Each data set is a file in ``tables``.

Its columns are roles or outcomes, and a model's printed predictions have a prefix such as ``adit_``. Where there is
a column ``n``, the results are proportions of that many responses. Otherwise they are counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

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
LONGER = {"kruschke2001-exp1": ("mixed", 26, 35 / 74)}
"""Where some people had more training than the design gives: the phase, their blocks, and their share."""


@dataclass(frozen=True, eq=False)
class Published:
    """Group counts, with no single participants or trials. `table` has a row for each design and item."""

    name: str
    table: pd.DataFrame

    @property
    def citation(self) -> str:
        return CITATIONS[self.name]

    @property
    def designs(self) -> list[Design]:
        return [load_design(name) for name in self.table["design"].unique()]

    def counts(self, design: Design) -> np.ndarray:
        """Item types x roles."""
        rows, printed = self._rows(design), self.printed(design)
        return (printed * rows[["n"]].to_numpy() if "n" in rows else printed).round().astype(int)

    def printed(self, design: Design, prefix: str = "") -> np.ndarray:
        """Item types x roles, as printed. A `prefix` such as ``corner_`` gives that model's predictions."""
        rows, structure = self._rows(design), structure_of(design)
        by_outcome = [prefix + name for name in design.outcomes]
        if not set(by_outcome) <= set(rows):
            return rows.reindex(columns=[prefix + role for role in structure.roles], fill_value=0).to_numpy(float)
        kinds = np.arange(len(rows))
        slots = (structure.type == kinds[:, None]).argmax(axis=1)
        values = np.zeros((len(rows), len(structure.roles)))
        np.add.at(values, (kinds[:, None], structure.role[slots, :-1]), rows[by_outcome].to_numpy())
        return values

    def sample(self, design: Design, orders: int, seed: int) -> Sample:
        """Trial orders that stand in for those of the table's participants."""
        if design.name not in LONGER:
            return draw_sample(design, orders, seed)
        name, blocks, share = LONGER[design.name]
        index, phases = [phase.name for phase in design.phases].index(name), design.model_dump()["phases"]
        phases[index]["blocks"] = blocks
        sample = replace(draw_sample(design.changed(phases=phases), orders, seed), design=design)
        longer = np.diff((np.arange(orders + 1) * share).round()) > 0  # evenly spread, for those who take a part
        return sample.keep((sample.phases != index) | (sample.blocks <= design.phases[index].blocks) | longer[:, None])

    def only(self, names: Sequence[str]) -> "Published":
        if absent := set(names) - set(self.table["design"]):
            raise InputError(
                f"{self.citation} has no {absent.pop()}. It has: {', '.join(self.table['design'].unique())}."
            )
        return replace(self, table=self.table.loc[self.table["design"].isin(names)])

    def _rows(self, design: Design) -> pd.DataFrame:
        rows = self.table.loc[self.table["design"] == design.name].set_index("item")
        return rows.loc[structure_of(design).type_names].dropna(axis=1)


def load_published(name: str) -> Published:
    """A data set by its name, or one experiment by its design's."""
    name = name.lower().removeprefix(PREFIX)
    if name in CITATIONS and name != ALL:
        return Published(name, pd.read_csv(TABLES / f"{name}.csv"))
    every = [load_published(each) for each in CITATIONS if each != ALL]
    if name == ALL:
        return Published(ALL, pd.concat([each.table for each in every], ignore_index=True))
    for each in every:
        if name in set(each.table["design"]):
            return each.only([name])
    raise unknown("published data set", name, CITATIONS)


def printed_tests() -> pd.DataFrame:
    """Kalish's 25 single-item tests as printed. Columns: design, item, n, chi2."""
    return pd.read_csv(TABLES / "kalish2001_tests.csv")
