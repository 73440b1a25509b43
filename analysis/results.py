"""What every result has in common."""

import pandas as pd

from .report.page import report_of


class Tables:
    def tables(self) -> dict[str, pd.DataFrame]:
        """The result's tables that hold something. Each is also a CSV file beside the report."""
        return {name: table for name, table in vars(self).items() if isinstance(table, pd.DataFrame) and len(table)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with the tables {', '.join(self.tables())}>"

    def _repr_html_(self) -> str:
        """In a notebook: the findings, the opening figure, and the names of the tables."""
        return report_of(self).summary(list(self.tables()))
