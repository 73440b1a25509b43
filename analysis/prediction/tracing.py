"""The function `trace`, which records a model's workings on real or simulated trials."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...experiment import Dataset, Designs, InputError, draw_sample, unknown
from ...experiment.arguments import several
from ...experiment.errors import argument
from ...experiment.trials.exclusion import same_id
from ...models import Learner, Model, get_model
from ...models.core.workings import Workings
from ..published.printed_results import Published
from ..results import Tables
from ..sources import Source, load
from .trace_means import means_at_test, means_by_node, means_in_training

MOST_ROWS = 10_000_000
"""A trace with more rows than this is refused."""
ORDERS = 10
"""How many trial orders stand in for a published table, which has none."""
_IDS_SUGGESTED = 30


@dataclass(frozen=True, repr=False)
class Trace(Tables):
    """What `trace` returns. In the means, a bar's nodes are added up, and so are the exemplars of one item.

    Attributes
    ----------
    published : whether drawn trial orders stand in for a published table
    trace : a row for each number on each trial; docs/models.md lists the columns
    trace_training : each quantity's mean in each block of training. What is worked out afresh for a cue is
        averaged over the trials that show the cue.
    trace_test : for each test item, the mean attention to its cues and probability of each outcome
    trace_nodes : on bars with nodes, the mean attention to each, in the later half of each item's training
    """

    data: Dataset
    model: Learner
    parameters: dict[str, float]
    published: bool
    trace: pd.DataFrame
    trace_training: pd.DataFrame
    trace_test: pd.DataFrame
    trace_nodes: pd.DataFrame


def trace(
    data: Source,
    model: str | Model,
    parameters: Mapping[str, float] | None = None,
    *,
    designs: Designs = (),
    include: Collection[str] = (),
    participant: str | Sequence[str] = (),
    first: int | None = None,
    nodes: tuple[float, ...] | None = None,
    threshold_mm: float | None = None,
) -> Trace:
    """Replay the trials, and record every quantity that the model declares.

    Parameters
    ----------
    data : as for `load`. Responses are not used.
    model : a name, a file or a `Learner`
    parameters : those that differ from the model's defaults
    designs, include : as for `load`
    participant : trace only these IDs
    first : trace only this many people in each condition
    nodes, threshold_mm : how bars become inputs

    Returns
    -------
    A `Trace`. Give it to `write_report`, or use its tables.
    """
    model = get_model(model, nodes=nodes, threshold_mm=threshold_mm)
    loaded = load(data, designs, include)
    values = model.vector(parameters)
    dataset = _drawn_orders(loaded) if isinstance(loaded, Published) else loaded
    dataset = _choose_people(dataset, several(participant), first)
    conditions = [Workings(model, sample, values) for sample in dataset.samples]
    _check_size(conditions, people=len(dataset.participants))
    return Trace(
        data=dataset,
        model=conditions[0].model,
        parameters=model.settle(parameters),
        published=isinstance(loaded, Published),
        trace=_every_number(conditions, dataset),
        trace_training=_in_each_condition(means_in_training, conditions),
        trace_test=_in_each_condition(means_at_test, conditions),
        trace_nodes=_in_each_condition(means_by_node, conditions),
    )


def _drawn_orders(published: Published) -> Dataset:
    """Draw trial orders to stand in for the participants of a published table."""
    tables = []
    for design in published.designs:
        trials = draw_sample(design, ORDERS, seed=0).table()
        tables.append(trials.assign(participant=f"{design.name} order " + trials["participant"]))
    return Dataset.from_table(pd.concat(tables), published.designs)


def _choose_people(data: Dataset, wanted: Sequence[str], first: int | None) -> Dataset:
    """Keep the `wanted` IDs if any are given, and of those the `first` few in each condition."""
    known = {same_id(person): person for person in data.participants}
    for person in wanted:
        if same_id(person) not in known:
            raise unknown("participant", person, data.participants[:_IDS_SUGGESTED])
    if first is not None and first < 1:
        raise InputError(f"{argument('first')} must be 1 or more.")
    ids = [known[same_id(person)] for person in wanted] or data.participants
    samples = []
    for sample in data.samples:
        chosen = np.flatnonzero(np.isin(sample.participants, ids))[:first]
        if len(chosen):
            samples.append(sample.take(chosen))
    kept = [person for sample in samples for person in sample.participants]
    trials = data.trials.loc[data.trials["participant"].isin(kept)]
    origins = {person: data.origins[person] for person in kept if person in data.origins}
    return Dataset(trials, tuple(samples), data.records, origins=origins)


def _check_size(conditions: Sequence[Workings], people: int) -> None:
    rows = sum(workings.size for workings in conditions)
    if rows > MOST_ROWS:
        people_that_fit = MOST_ROWS * people // rows
        in_each_condition = max(people_that_fit // len(conditions), 1)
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
