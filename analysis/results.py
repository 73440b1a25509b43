"""What every result has in common."""

import pandas as pd


class Tables:
    def tables(self) -> dict[str, pd.DataFrame]:
        """The result's tables that hold something. Each is also a CSV file beside the report."""
        return {name: table for name, table in vars(self).items() if isinstance(table, pd.DataFrame) and len(table)}
