"""What every result has in common."""

import pandas as pd

from ..experiment import Dataset
from ..experiment.study.provenance import people_in
from .report.page import report_of


class Tables:
    """The base of every result. Its attributes that are DataFrames are its tables."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Give the tables that hold something, by name. Each is also a CSV file beside the report."""
        return {name: table for name, table in vars(self).items() if isinstance(table, pd.DataFrame) and len(table)}

    def table_names(self) -> list[str]:
        return list(self.tables())

    def people_keys(self) -> tuple[str, ...]:
        """Give a key for each person whose trials the result rests on. A result of simulations has none."""
        data = getattr(self, "data", None)
        return people_in(data) if isinstance(data, Dataset) else ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with the tables {', '.join(self.table_names())}>"

    def _repr_html_(self) -> str:
        """A notebook shows the findings, the opening figure, and the names of the tables."""
        return report_of(self).summary(self.table_names())
