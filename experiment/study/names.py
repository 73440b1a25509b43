"""The names of the files that make up a study or an export."""

import re
from pathlib import Path

STUDY_FILE = "study.toml"
DATA_FOLDER = "data"
WITHDRAWN_FOLDER = "withdrawn"
PLAN_FOLDER = "plan"
"""Both of these lie in the data folder."""

EXPORT_MARK = "dataset_description.json"
EXPORT_TABLE = "data/study-ibre_data.csv"
EXPORT_RECORD = "ibre-record.json"
"""An export's record is not beside its table, where Psych-DS would take it for metadata of its own kind."""

MERGE_MARK = ".ibre-merging"
"""This file lies in a study while a merge is adding to it."""

BEFORE_RESUME = ".before-resume-"
"""This follows a run's name in the name of the backup that resuming keeps."""

LONGEST_NAME = 40
TAG_LENGTH = 8


def file_name(text: str) -> str:
    """Make text safe as part of a file's name on any system."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:LONGEST_NAME] or "x"


def run_name(participant: str, key: str) -> str:
    """Name a run's files, without their suffix. The name is only for people to read."""
    return f"{file_name(participant)}_{key[:TAG_LENGTH]}"


def is_hidden(path: Path) -> bool:
    """Whether a file is hidden, or is one that a spreadsheet or a file manager adds without being asked."""
    return path.name.startswith((".", "~$", "__MACOSX")) or path.name.lower() in ("thumbs.db", "desktop.ini")


def same_folder(first: Path, second: Path) -> bool:
    """Whether two paths lead to one folder, however they are spelt."""
    return first.is_dir() and second.is_dir() and first.samefile(second)
