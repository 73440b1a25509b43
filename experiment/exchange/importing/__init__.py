"""Other labs' files, turned into a study by way of a small mapping file. See docs/importing.md."""

from .draft import draft_mapping
from .importer import import_study

__all__ = ["draft_mapping", "import_study"]
