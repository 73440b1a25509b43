"""What every command accepts as DATA, and the exclusion rule that goes with it."""

from collections.abc import Callable, Collection, Mapping
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

from ..experiment import Dataset, Designs, ExclusionRule, InputError, load_data, unknown
from ..experiment.arguments import several
from .published.printed_results import PREFIX, Published, load_published

Data = Dataset | Published
Source = str | Path | pd.DataFrame | Data


def load(source: Source, designs: Designs = (), include: Collection[str] = ()) -> Data:
    """Read and check data once, to give to several functions.

    Parameters
    ----------
    source : a study folder, a trial table (a file or a DataFrame), or ``published:NAME``
    designs : use only these designs. A file also defines its design, in place of the stored one.
    include : also take in ``pilot``, ``autopilot``, ``unfinished`` or ``simulated`` runs

    Returns
    -------
    A `Dataset`, whose `trials` is the trial table; or published counts.
    """
    designs = several(designs)
    if isinstance(source, Dataset | Published):
        if designs or include:
            raise InputError("These data are loaded already. Give designs and include to load.")
        return source
    if isinstance(source, str | Path) and str(source).lower().startswith(PREFIX):
        published = load_published(str(source))
        return published.only([str(each) for each in designs]) if designs else published
    return load_data(source, designs, include)


def check_rule_changes(changes: Mapping[str, Any], function: Callable[..., object]) -> None:
    """Whatever a function does not name is taken for a change to the exclusion rule, so a misspelling lands there."""
    known = [name for name, each in signature(function).parameters.items() if each.kind != each.VAR_KEYWORD]
    for name in changes.keys() - ExclusionRule.model_fields:
        raise unknown(f"argument of {function.__name__}", name, dict.fromkeys([*known, *ExclusionRule.model_fields]))


def settle_rule(data: Data, changes: Mapping[str, Any]) -> ExclusionRule:
    """The study file's rule, with the changes that are not None."""
    if isinstance(data, Dataset):
        return data.rule.changed(**changes)
    if any(value is not None for value in changes.values()):
        raise InputError("Published tables hold no single participants, so leave out the exclusion options.")
    return ExclusionRule()
