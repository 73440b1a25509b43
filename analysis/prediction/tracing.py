"""The function `trace`, which records a model's workings on real or simulated trials."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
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
from .trace_choices import compare_choices
from .trace_means import means_at_test, means_by_node, means_in_training, ratings_by_item
from .trace_rows import count_rows, rows_in_parts

MOST_ROWS = 50_000_000
"""A trace with more rows than this is refused. Its file would be about 4 GB."""
MOST_ROWS_IN_MEMORY = 10_000_000
"""A trace with more rows than this can be saved, or read in parts, but not held as one table."""
SIMULATED_PEOPLE = 200
"""With no trials to replay, the means are over this many people in each design, or fewer if their rows are too many."""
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
    trace : a row for each number on each trial; docs/models.md lists the columns. It is made when first used.
    trace_training : each quantity's mean and median in each block of training. What is worked out afresh for a cue is
        averaged over the trials that show the cue.
    trace_test : for each test item, the mean attention to its cues and probability of each outcome
    trace_ratings : for each rated item, the model's mean rating, which is our assumption, beside any real one
    trace_nodes : on bars with nodes, the mean attention to each, in the later half of each item's training
    trace_choices : where people have their own estimates, a row for each test item and kind of response. Its share is
        `observed` in the participants, `traced` with their own parameters, and `predicted` for new people from the
        population. The last is the prediction that `fit` reports.
    trace_parameters : a row for each person in the means, with their parameters
    """

    data: Dataset
    model: Learner
    assigned: AssignedParameters
    simulated: bool
    seed: int
    rests_on: tuple[str, ...]
    trace_training: pd.DataFrame
    trace_test: pd.DataFrame
    trace_ratings: pd.DataFrame
    trace_nodes: pd.DataFrame
    trace_choices: pd.DataFrame
    trace_parameters: pd.DataFrame

    @property
    def whose(self) -> str:
        """The sentences that say whose parameters these are."""
        return self.assigned.whose

    @cached_property
    def trace(self) -> pd.DataFrame:
        rows = count_rows(self.data.samples, self.model)
        if rows > MOST_ROWS_IN_MEMORY:
            raise InputError(
                f"This trace has up to {rows:,} rows, and one table can hold {MOST_ROWS_IN_MEMORY:,}. Go through it "
                "with trace_parts(), or save it with write_report."
            )
        parts = [part.astype(dict.fromkeys(part.select_dtypes("category"), "str")) for part in self.trace_parts()]
        return pd.concat(parts, ignore_index=True)

    def trace_parts(self) -> Iterator[pd.DataFrame]:
        """Give the rows of `trace` for a few whole people at a time, in little memory. Their text is categorical."""
        return rows_in_parts(self.data, self.model, self.assigned.by_sample)

    def summary_tables(self) -> dict[str, pd.DataFrame]:
        """Give the tables other than `trace`, by name."""
        return {name: table for name, table in super().tables().items() if name != "trace"}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"trace": self.trace, **self.summary_tables()}

    def table_names(self) -> list[str]:
        return ["trace", *self.summary_tables()]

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
    have the means, and `trace_parameters` has each person's parameters. With real responses, `trace_choices` sets the
    traced choices beside the participants' own, and beside what `fit` predicts.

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
    choices = compare_choices(traced.samples, assigned, quick, seed, runner)
    return replace(result, trace_choices=choices, rests_on=people_in(loaded if makes_fit else traced))


def _trace_simulated(designs: Sequence[Design], people: SimulatedPeople, first: int | None, seed: int) -> Trace:
    """Simulate many people for the means, and list the numbers of the `first` few."""
    samples = []
    by_sample = []
    first_few = []
    for design in designs:
        rows_a_person = count_rows([draw_sample(design, 1, seed)], people.model)
        in_means = max(min(SIMULATED_PEOPLE, MOST_ROWS_IN_MEMORY // rows_a_person), 1)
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
    """Average the workings of the `samples`. The `listed` people, whose every number is given, come first in each."""
    model = assigned.source.model
    assert isinstance(model, Learner)  # any other model was refused when its rows were counted
    means = defaultdict(list)
    # As in a simulation, learning may diverge for a population's most extreme people, and that is no mistake.
    with warnings.catch_warnings(action="ignore" if isinstance(assigned.source, Population) else None):
        for sample, own in zip(samples, assigned.by_sample, strict=True):
            for name, table in _means(Workings(model, sample, own.values, own.lapse), simulated).items():
                means[name].append(table.assign(condition=sample.name))
    return Trace(
        data=listed,
        model=model,
        assigned=assigned,
        simulated=simulated,
        seed=seed,
        rests_on=(),
        trace_choices=pd.DataFrame(),
        trace_parameters=_parameter_table(samples, assigned),
        **{name: pd.concat(tables, ignore_index=True) for name, tables in means.items()},
    )


def _means(workings: Workings, simulated: bool) -> dict[str, pd.DataFrame]:
    """Give one condition's part of each table of means."""
    return {
        "trace_training": means_in_training(workings),
        "trace_test": means_at_test(workings),
        "trace_ratings": ratings_by_item(workings, observed=not simulated),
        "trace_nodes": means_by_node(workings),
    }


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
    rows = count_rows(data.samples, model)
    if rows > MOST_ROWS:
        people_that_fit = MOST_ROWS * len(data.participants) // rows
        in_each_condition = max(people_that_fit // len(data.samples), 1)
        raise InputError(
            f"This trace would have {rows:,} rows, and the limit is {MOST_ROWS:,}. Trace fewer people, with "
            f"{argument('first', in_each_condition)} or {argument('participant')}."
        )
