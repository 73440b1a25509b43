"""The function `trace`, which records a model's workings on real or simulated trials."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...experiment import Dataset, Design, Designs, InputError, Sample, draw_sample, load_designs, unknown
from ...experiment.arguments import several
from ...experiment.errors import argument
from ...experiment.study.provenance import people_in
from ...experiment.trials.exclusion import normalised_id
from ...models import Learner, Model, get_model
from ...models.core.choosing_people import DEFAULTS, choose_people
from ...models.core.population import Population
from ...models.core.registry import Named
from ...models.core.simulation import SimulatedPeople
from ...models.core.workings import Workings
from ..behaviour.exclusions import apply_rule
from ..jobs import Runner
from ..results import Tables
from ..sources import Source, load
from .parameter_sources import (
    AssignedParameters,
    assign_parameters,
    check_encoding,
    fit_and_assign,
    has_responses,
    runner_for,
)
from .personal_parameters import simulate_condition
from .trace_means import means_at_test, means_by_node, means_in_training, ratings_by_item

MOST_ROWS = 10_000_000
"""A trace with more rows than this is refused."""
SIMULATED_PEOPLE = 200
"""With no trials to replay, the means are over this many people in each design, or as many as `MOST_ROWS` allows."""
LISTED_PEOPLE = 10
"""By default, the table of every number holds this many of them."""
_IDS_SUGGESTED = 30


@dataclass(frozen=True, repr=False)
class Trace(Tables):
    """What `trace` returns. In the means, a bar's nodes are added up, and so are the exemplars of one item.

    Attributes
    ----------
    data : the trials that are in `trace`
    assigned : the parameters of everyone who is in the means, and where they come from
    simulated : whether the people were simulated, for a design or in place of a published table
    rests_on : a key for each participant whose trials were used, which for a fit is all of them
    trace : a row for each number on each trial; docs/models.md lists the columns
    trace_training : each quantity's mean and median in each block of training. What is worked out afresh for a cue is
        averaged over the trials that show the cue.
    trace_test : for each test item, the mean attention to its cues and probability of each outcome
    trace_ratings : for each rated item, the model's mean rating, which is our assumption, beside any real one
    trace_nodes : on bars with nodes, the mean attention to each, in the later half of each item's training
    trace_parameters : a row for each person in the means, with their parameters
    """

    data: Dataset
    model: Learner
    assigned: AssignedParameters
    simulated: bool
    seed: int
    rests_on: tuple[str, ...]
    trace: pd.DataFrame
    trace_training: pd.DataFrame
    trace_test: pd.DataFrame
    trace_ratings: pd.DataFrame
    trace_nodes: pd.DataFrame
    trace_parameters: pd.DataFrame

    @property
    def whose(self) -> str:
        """The sentences that say whose parameters these are."""
        return self.assigned.whose

    def people_keys(self) -> tuple[str, ...]:
        return self.rests_on


def trace(
    data: Source | None = None,
    model: Named | None = None,
    parameters: Mapping[str, float] | None = None,
    *,
    population: str | Path | None = None,
    designs: Designs = (),
    include: Collection[str] = (),
    participant: str | Sequence[str] = (),
    first: int | None = None,
    quick: bool = False,
    seed: int = 0,
    nodes: tuple[float, ...] | None = None,
    threshold_mm: float | None = None,
    runner: Runner | None = None,
) -> Trace:
    """Replay the trials, and record every quantity that the model declares.

    Each participant has their own estimates, from `population` or else from a fit that is made here. Trials with no
    responses get the people that `simulate` would.

    Parameters
    ----------
    data : as for `load`. Without it, or for a published table, people are simulated.
    model : a name, a file or a `Learner`
    parameters : values for everyone. Without `population`, the rest are the model's defaults.
    population : a fit's folder, the name of built-in people, or ``defaults``
    designs, include : as for `load`. With no `data`, people are simulated on the `designs`.
    participant : trace only these IDs. A fit still uses everyone.
    first : trace only this many people in each condition. Of simulated people, the means still hold them all.
    quick : search less thoroughly, if a fit is made
    seed : fixes every random step
    nodes, threshold_mm : how bars become inputs
    runner : the workers, and where finished work is kept

    Returns
    -------
    A `Trace`, for `write_report` or for your own use. Its table `trace` has a row for each number on each trial, with
    columns that include participant, trial, item, quantity, cue, outcome and value. `trace_training` and `trace_test`
    have the means, and `trace_parameters` has each person's parameters.

    Examples
    --------
    >>> table = trace(designs="ibre-basic", model="exit", first=2).trace
    >>> attention = table[table["quantity"] == "attention"]
    >>> sorted(attention["cue"].unique())
    ['(context)', 'I', 'PC', 'PR']
    """
    if model is None:
        raise InputError(f"Give the model to trace, with {argument('model')}.")
    if first is not None and first < 1:
        raise InputError(f"{argument('first')} must be 1 or more.")
    check_encoding(population, nodes, threshold_mm)
    model = get_model(model, nodes=nodes, threshold_mm=threshold_mm)
    wanted = several(participant)
    loaded = None if data is None else load(data, designs, include)
    if not isinstance(loaded, Dataset):
        on_designs = loaded.designs if loaded else load_designs(designs)
        if not on_designs:
            raise InputError(f"Give data to trace, or a design to simulate with {argument('designs')}.")
        if wanted:
            raise InputError(f"These people are simulated, so leave out {argument('participant')}.")
        return _trace_simulated(on_designs, choose_people(on_designs, model, parameters, population), first, seed)

    runner = runner_for(loaded, runner)
    can_estimate = has_responses(loaded.samples)
    makes_fit = can_estimate and population is None and not parameters
    uses_responses = makes_fit or (can_estimate and population not in (None, DEFAULTS))
    kept = apply_rule(loaded, loaded.rule)[0] if uses_responses else loaded.samples
    traced = _choose_people(loaded, wanted or _ids_in(kept), first)
    _check_size(traced, choose_people(loaded.designs, model, parameters, population).model)
    if makes_fit:
        assigned = fit_and_assign(kept, traced.samples, model, quick, seed, runner)
    else:
        assigned = assign_parameters(traced, model, parameters or {}, population, seed, runner)
    excluded = len(loaded.participants) - len(_ids_in(kept))
    if excluded and not wanted:
        note = f"The study’s exclusion rule leaves out {excluded:,} of its {len(loaded.participants):,} participants."
        assigned = replace(assigned, whose=f"{assigned.whose} {note}")
    result = _record(traced, traced.samples, assigned, seed)
    return replace(result, rests_on=people_in(loaded if makes_fit else traced))


def _trace_simulated(designs: Sequence[Design], people: SimulatedPeople, first: int | None, seed: int) -> Trace:
    """Simulate many people for the means, and list the numbers of the `first` few."""
    samples = []
    by_sample = []
    first_few = []
    for design in designs:
        rows_a_person = Workings(people.model, draw_sample(design, 1, seed), people.model.vector()).size
        in_means = max(min(SIMULATED_PEOPLE, MOST_ROWS // rows_a_person), 1)
        sample, own = simulate_condition(design, people, in_means, seed)
        ids = [f"{design.name} {number:03}" for number in range(1, in_means + 1)]
        samples.append(replace(sample, participants=np.array(ids)))
        by_sample.append(own)
        first_few.append(samples[-1].take(slice(first or LISTED_PEOPLE)))
    trials = pd.concat([sample.table() for sample in first_few], ignore_index=True)
    listed = Dataset(trials.assign(kind="simulated"), tuple(first_few))
    _check_size(listed, people.model)
    return _record(listed, samples, AssignedParameters(people, by_sample, people.whose), seed, simulated=True)


def _record(
    listed: Dataset, samples: Sequence[Sample], assigned: AssignedParameters, seed: int, simulated: bool = False
) -> Trace:
    """Average the workings of the `samples`, and list every number of the `listed` people, who come first in each."""
    model = assigned.source.model
    conditions = []
    listed_conditions = []
    for sample, some, own in zip(samples, listed.samples, assigned.by_sample, strict=True):
        workings = Workings(model, sample, own.values, own.lapse)
        conditions.append(workings)
        if len(some) < len(sample):
            own = own.take(slice(len(some)))
            workings = Workings(model, some, own.values, own.lapse)
        listed_conditions.append(workings)
    # As in a simulation, learning may diverge for a population's most extreme people, and that is no mistake.
    with warnings.catch_warnings(action="ignore" if isinstance(assigned.source, Population) else None):
        return Trace(
            data=listed,
            model=conditions[0].model,
            assigned=assigned,
            simulated=simulated,
            seed=seed,
            rests_on=(),
            trace=_every_number(listed_conditions, listed),
            trace_training=_in_each_condition(means_in_training, conditions),
            trace_test=_in_each_condition(means_at_test, conditions),
            trace_ratings=_in_each_condition(partial(ratings_by_item, observed=not simulated), conditions),
            trace_nodes=_in_each_condition(means_by_node, conditions),
            trace_parameters=_parameter_table(samples, assigned),
        )


def _parameter_table(samples: Sequence[Sample], assigned: AssignedParameters) -> pd.DataFrame:
    tables = []
    for sample, own in zip(samples, assigned.by_sample, strict=True):
        labels = {"participant": sample.participants, "condition": sample.name}
        tables.append(pd.DataFrame(labels | own.by_name(assigned.source.model)))
    return pd.concat(tables, ignore_index=True)


def _ids_in(samples: Sequence[Sample]) -> list[str]:
    return [str(participant) for sample in samples for participant in sample.participants]


def _choose_people(data: Dataset, wanted: Sequence[str], first: int | None) -> Dataset:
    """Keep the `wanted` IDs, and of those the `first` few in each condition."""
    known = {normalised_id(person): person for person in data.participants}
    for person in wanted:
        if normalised_id(person) not in known:
            raise unknown("participant", person, data.participants[:_IDS_SUGGESTED])
    ids = [known[normalised_id(person)] for person in wanted]
    samples = []
    for sample in data.samples:
        chosen = np.flatnonzero(np.isin(sample.participants, ids))[:first]
        if len(chosen):
            samples.append(sample.take(chosen))
    kept = [person for sample in samples for person in sample.participants]
    trials = data.trials.loc[data.trials["participant"].isin(kept)]
    origins = {person: data.origins[person] for person in kept if person in data.origins}
    return Dataset(trials, tuple(samples), data.records, origins=origins)


def _check_size(data: Dataset, model: Model) -> None:
    """Refuse a trace that would be too large, or a model that cannot be traced, before any fit is made."""
    rows = sum(Workings(model, sample, model.vector()).size for sample in data.samples)
    if rows > MOST_ROWS:
        people_that_fit = MOST_ROWS * len(data.participants) // rows
        in_each_condition = max(people_that_fit // len(data.samples), 1)
        raise InputError(
            f"This trace would have {rows:,} rows, and the limit is {MOST_ROWS:,}. Trace fewer people, with "
            f"{argument('first', in_each_condition)} or {argument('participant')}."
        )


def _every_number(conditions: Sequence[Workings], data: Dataset) -> pd.DataFrame:
    """Make the table with a row for each number on each trial."""
    tables = [workings.table(trials) for workings, trials in zip(conditions, _trials_by_condition(data), strict=True)]
    table = pd.concat(tables, ignore_index=True)
    last = ["input", "value"]  # a later condition may have brought further columns of labels
    return table.reindex(columns=[*table.columns.drop(last), *last])


def _trials_by_condition(data: Dataset) -> Iterator[pd.DataFrame]:
    """Split the trial table, whose rows are in the order of the samples."""
    start = 0
    for sample in data.samples:
        end = start + int((sample.slots >= 0).sum())
        yield data.trials.iloc[start:end]
        start = end


def _in_each_condition(summarise: Callable[[Workings], pd.DataFrame], conditions: Sequence[Workings]) -> pd.DataFrame:
    tables = [summarise(workings).assign(condition=workings.sample.name) for workings in conditions]
    return pd.concat(tables, ignore_index=True)
