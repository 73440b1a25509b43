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

    Examples
    --------
    >>> from ibre.models import simulate
    >>> load(simulate("ibre-basic", "exit", participants=3))
    Dataset(3 in ibre-basic)
    """
    designs = several(designs)
    if isinstance(source, Dataset | Published):
        if designs or include:
            raise InputError("These data are loaded already. Give designs and include to load.")
        return source
    if isinstance(source, str | Path) and str(source).lower().startswith(PREFIX):
        published = load_published(str(source))
        if designs:
            return published.only([str(design) for design in designs])
        return published
    return load_data(source, designs, include)


def check_rule_changes(changes: Mapping[str, Any], function: Callable[..., object]) -> None:
    """Refuse a keyword argument that is neither the `function`'s own nor a key of the exclusion rule.

    A function such as `analyse` takes any keyword that it does not name as a change to the rule, so that is where a
    misspelt argument ends up.
    """
    parameters = signature(function).parameters.values()
    own_arguments = [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]
    for name in changes:
        if name not in ExclusionRule.model_fields:
            known = dict.fromkeys([*own_arguments, *ExclusionRule.model_fields])
            raise unknown(f"argument of {function.__name__}", name, known)


def settle_rule(data: Data, changes: Mapping[str, Any]) -> ExclusionRule:
    """Take the study file's exclusion rule, and apply those of the `changes` that are not None."""
    if isinstance(data, Dataset):
        return data.rule.changed(**changes)
    if any(value is not None for value in changes.values()):
        raise InputError("Published tables hold no single participants, so leave out the exclusion options.")
    return ExclusionRule()
