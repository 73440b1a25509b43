"""Keeping participants' IDs out of reports.

Reports get passed round, so a page, its text files and its stored settings give counts and reasons, and never an ID
or a typed answer. The tables that tie an ID to a reason or to typed answers are saved in a folder of their own.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from ...experiment import Dataset, ExclusionRule
from ...experiment.study.stored_results import PRIVATE_FOLDER
from ...experiment.trials.exclusion import normalised_id
from .apa import listed

PRIVATE_TABLES = ("exclusions", "left_out", "participants")
HIDDEN = "[…]"
"""What a report shows in place of a word that may be an ID."""


def with_private_folder(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Key a result's tables for `Report.tables`, so that the `PRIVATE_TABLES` are saved in the private folder."""
    placed = {}
    for name, table in tables.items():
        if name in PRIVATE_TABLES:
            placed[f"{PRIVATE_FOLDER}/{name}"] = table
        else:
            placed[name] = table
    return placed


def private_tables_sentence(tables: Mapping[str, pd.DataFrame]) -> str:
    """Say where the private ones among a result's tables are saved. The text is empty if there are none."""
    files = [f"{PRIVATE_FOLDER}/{name}.csv" for name in PRIVATE_TABLES if name in tables]
    if not files:
        return ""
    return (
        f"This report names nobody. The IDs that go with its counts are in {listed(files)}. "
        f"Leave the {PRIVATE_FOLDER} folder out when you pass the results on."
    )


def rule_settings(rule: ExclusionRule) -> dict[str, Any]:
    """Describe an exclusion rule for `Report.settings`, with a count in place of the IDs and their reasons."""
    settings = rule.model_dump(exclude={"participants"})
    settings["excluded_by_id"] = len(rule.participants)
    return settings


def known_ids(data: Dataset) -> set[str]:
    """Collect every ID that the data know of, whether or not the person is analysed."""
    ids = {*data.participants, *data.former_ids, *data.rule.participants}
    ids.update(participant for participant, _ in data.left_out)
    return {normalised_id(participant) for participant in ids}


def without_ids(text: str, ids: Collection[str]) -> str:
    """Hide the IDs in a text that a researcher typed. The `ids` come from `known_ids`.

    Every word with a digit in it is hidden too, since people write 7 or P7 for 007.

    Examples
    --------
    >>> without_ids("sat between Ann and P7", {"ann", "007"})
    'sat between […] and […]'
    """
    text = unicodedata.normalize("NFKC", text)
    folded = text.casefold()
    mentioned = [participant for participant in ids if participant in folded]
    for participant in sorted(mentioned, key=len, reverse=True):
        whole_word = rf"(?<![^\W_]){re.escape(participant)}(?![^\W_])"
        text = re.sub(whole_word, HIDDEN, text, flags=re.IGNORECASE)
        if re.search(whole_word, text.casefold()):  # IGNORECASE does not match ß with ss, as IDs do
            text = re.sub(whole_word, HIDDEN, text.casefold())
    return re.sub(r"\S*\d\S*", HIDDEN, text)


def left_out_kind(reason: str) -> str:
    """Drop the detail after the colon of a reason in `Dataset.left_out`, which may be a path that holds an ID.

    Examples
    --------
    >>> left_out_kind("unfinished: 10 of 156 trials")
    'unfinished'
    """
    return reason.partition(":")[0]
