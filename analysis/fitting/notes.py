"""What a reader should know about one fit before relying on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .estimator import AnyFit
from .likelihood import Target
from .pooled_fits import AGREEMENT, Fit
from .population.population_fits import PopulationFit

FEWEST_POINTS = 10
"""A person's likelihood is poorly known if their weighted points are worth fewer than this."""
MOST_DIVERGED = 0.01


@dataclass(frozen=True)
class Note:
    """`key` is ``no df``, ``unsettled``, ``bounds``, ``diverged`` or ``few points``."""

    key: str
    model: str
    text: str

    def __str__(self) -> str:
        return self.text


def notes_on(fit: AnyFit, targets: Sequence[Target], diverged: float) -> list[Note]:
    """`diverged` is the share of a fitted population whose learning diverges."""
    own = _population(fit, diverged) if isinstance(fit, PopulationFit) else _pooled(fit, targets)
    return [Note(key, fit.model.label, text) for key, text in (*_any(fit), *own)]


def _any(fit: AnyFit) -> Iterator[tuple[str, str]]:
    label, cells = fit.model.label, fit.independent_cells
    if fit.df <= 0:
        yield "no df", f"{label} is not ranked: it has {cells - fit.df} free parameters for {cells} independent cells."
    if not fit.settled:
        why = f"its searches ended {fit.disagreement:,.1f} apart in G²"
        if isinstance(fit, Fit) and not fit.disagreement > AGREEMENT:
            why = f"G² jumps by about {fit.roughness:.1f} with tiny changes in the parameters"
        yield "unsettled", f"The search for {label} has not settled: {why}, so a better fit may exist."


def _pooled(fit: AnyFit, targets: Sequence[Target]) -> Iterator[tuple[str, str]]:
    label = fit.model.label
    if fit.on_bounds:
        ends = [f"{name} ended on its {end} bound ({fit.parameters[name]:.3g})" for name, end in fit.on_bounds.items()]
        yield "bounds", f"In {label}, {', and '.join(ends)}."
    if any(fit.model.bind(each.sample, each.scored("table"))(fit.values)[1].any() for each in targets):
        text = f"In {label}, learning diverges for some participants at the best parameters, so treat it as a bad fit."
        yield "diverged", text


def _population(fit: PopulationFit, diverged: float) -> Iterator[tuple[str, str]]:
    label = fit.model.label
    if fit.on_bounds:
        ends = [f"{name} at its {end} bound" for name, end in fit.on_bounds.items()]
        yield "bounds", f"In {label}, most people have {', and '.join(ends)}."
    if diverged > MOST_DIVERGED:
        yield "diverged", f"In {label}, learning diverges for up to {diverged:.0%} of the fitted population."
    if poor := int((fit.people.effective < FEWEST_POINTS).sum()):
        whose = f"{poor:,} of {len(fit.people.effective):,} participants"
        yield "few points", f"In {label}, the estimates of {whose} are rough, as few sampled points fit them."
