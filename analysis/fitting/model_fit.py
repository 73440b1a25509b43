"""What every fit of one model can say about itself, whether it is a `PooledFit` or a `PopulationFit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...models import Model
from ...models.core.model_titles import as_sentence, in_prose
from ...models.core.population import Population
from .likelihood import Target


class ModelFit(Protocol):
    """One model, fitted to all the targets."""

    @property
    def model(self) -> Model: ...

    @property
    def parameters(self) -> Mapping[str, float]:
        """The fitted values by name. Where people differ, they are the median person's."""
        ...

    @property
    def values(self) -> np.ndarray:
        """The `parameters` in the model's order."""
        ...

    @property
    def population(self) -> Population:
        """The people that the fit describes, for simulating."""
        ...

    @property
    def responses(self) -> int:
        """The number of responses that were scored."""
        ...

    @property
    def independent_cells(self) -> int:
        """The degrees of freedom before anything is fitted."""
        ...

    @property
    def df(self) -> int: ...

    @property
    def g2(self) -> float: ...

    @property
    def aic(self) -> float: ...

    @property
    def bic(self) -> float: ...

    @property
    def disagreement(self) -> float:
        """How far apart in G2 the independent searches ended. It is NaN after only one search."""
        ...

    @property
    def settled(self) -> bool:
        """Whether nothing suggests that another seed would end elsewhere."""
        ...

    @property
    def on_bounds(self) -> dict[str, str]:
        """The free parameters that ended on their ``lower`` or ``upper`` bound."""
        ...

    def diagnostics(self) -> dict[str, float]:
        """Give the columns of the table of fits that only this kind of fit has."""
        ...

    def why_unsettled(self) -> str:
        """Say, as a clause, why the fit is not `settled`."""
        ...

    def cautions(self, targets: Sequence[Target], diverged: float) -> dict[str, str]:
        """Give the notes that only this kind of fit has, by `FitNote.key`. See `notes_on` for the arguments."""
        ...


@dataclass(frozen=True)
class FitNote:
    """Something that a reader should know about one fit before relying on it.

    `key` is ``no df``, ``unsettled``, ``bounds``, ``diverged`` or ``few points``.
    """

    key: str
    model: str
    text: str

    def __str__(self) -> str:
        return self.text


def free_parameters(fit: ModelFit) -> int:
    """Count what was fitted. For a population, that is its means, SDs and correlations."""
    return fit.independent_cells - fit.df


def notes_on(fit: ModelFit, targets: Sequence[Target], diverged: float) -> list[FitNote]:
    """List the notes on a fit. `diverged` is the share of people simulated from it whose learning diverged."""
    model = in_prose(fit.model.label)
    texts = {}
    if fit.df <= 0:
        texts["no df"] = as_sentence(
            f"{model} is not ranked: it has {free_parameters(fit)} free parameters for {fit.independent_cells} "
            "independent cells."
        )
    if not fit.settled:
        reason = fit.why_unsettled()
        texts["unsettled"] = f"The search for {model} has not settled: {reason}, so a better fit may exist."
    texts |= fit.cautions(targets, diverged)
    return [FitNote(key, fit.model.label, text) for key, text in texts.items()]


def disagreement_clause(fit: ModelFit) -> str:
    """Say how far apart a fit's searches ended."""
    return f"its searches ended {fit.disagreement:,.1f} apart in G²"
