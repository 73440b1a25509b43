"""A model's workings on real or simulated trials, number by number and as means."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Dataset, Designs, InputError, draw_sample, unknown
from ...experiment.arguments import several
from ...experiment.trials.exclusion import same_id
from ...models import Learner, Model, get_model
from ...models.core.workings import CONTEXT, Workings
from ..results import Tables
from ..sources import Source, load

MOST_ROWS = 10_000_000
ORDERS = 10
"""How many trial orders stand in for a published table, which has none."""


@dataclass(frozen=True, repr=False)
class Trace(Tables):
    """What `trace` returns. In the means, a bar's nodes are added up, and so are the exemplars of one item.

    Attributes
    ----------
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
    chosen, loaded = get_model(model, nodes=nodes, threshold_mm=threshold_mm), load(data, designs, include)
    values, published = chosen.vector(parameters), not isinstance(loaded, Dataset)
    if not isinstance(loaded, Dataset):
        orders = [draw_sample(design, ORDERS, seed=0).table() for design in loaded.designs]
        named = [each.assign(participant=each["design"] + " order " + each["participant"]) for each in orders]
        loaded = Dataset.from_table(pd.concat(named), loaded.designs)
    loaded = _some_people(loaded, several(participant), first)
    found = [Workings(chosen, sample, values) for sample in loaded.samples]
    if (size := sum(each.size for each in found)) > MOST_ROWS:
        fewer = max(MOST_ROWS * len(loaded.participants) // size // len(found), 1)
        raise InputError(
            f"This trace would have {size:,} rows, and the limit is {MOST_ROWS:,}. Trace fewer people, with "
            f"--first {fewer} or --participant."
        )
    tables = [each.table(trials) for each, trials in zip(found, _trials_of(loaded), strict=True)]
    means = [
        pd.concat([summary(each).assign(condition=each.sample.name) for each in found], ignore_index=True)
        for summary in (_training, _test, _nodes)
    ]
    table = pd.concat(tables, ignore_index=True)
    table = table.reindex(columns=[*table.columns.drop(["input", "value"]), "input", "value"])
    return Trace(loaded, found[0].model, chosen.settle(parameters), published, table, *means)


def _trials_of(data: Dataset) -> Iterator[pd.DataFrame]:
    start = 0
    for sample in data.samples:
        yield data.trials.iloc[start : (start := start + int((sample.slots >= 0).sum()))]


def _some_people(data: Dataset, wanted: Sequence[str], first: int | None) -> Dataset:
    known = {same_id(person): person for person in data.participants}
    for person in (each for each in wanted if same_id(each) not in known):
        raise unknown("participant", person, data.participants[:30])
    if first is not None and first < 1:
        raise InputError("--first must be 1 or more.")
    ids = [known[same_id(each)] for each in wanted] or data.participants
    samples = [each.take(np.flatnonzero(np.isin(each.participants, ids))[:first]) for each in data.samples]
    kept = [person for sample in samples for person in sample.participants]
    trials = data.trials.loc[data.trials["participant"].isin(kept)]
    return Dataset(trials, tuple(filter(len, samples)), data.records)


def _by_label(found: Workings, name: str) -> tuple[np.ndarray, list[list[str]]]:
    """A quantity with nodes added up into cues and exemplars into items, and the labels along each axis."""
    sample, values, labels = found.sample, found.quantities[name], []
    person = np.nonzero(sample.slots >= 0)[0]
    for place, axis in enumerate(found.axes[name], start=1):
        if axis == "exemplar":
            slots = np.take_along_axis(sample.slots, found.exemplars, axis=1)
            names = np.array([*sample.structure.items, None])[np.where(found.exemplars < 0, -1, slots)][person]
            labels.append([item for item in dict.fromkeys(sample.structure.items) if (names == item).any()])
        else:
            names = np.array([found.cues if axis == "cue" else sample.design.outcomes], object)
            labels.append(list(dict.fromkeys(names[0])))
        last = np.moveaxis(values, place, -1)
        names = np.expand_dims(names, tuple(range(1, values.ndim - 1)))
        values = np.stack([np.where(names == label, last, 0).sum(axis=-1) for label in labels[-1]], axis=place)
    return values, labels


def _means(found: Workings, name: str, groups: pd.DataFrame, shown_only: bool) -> pd.DataFrame:
    """`groups` has a row for each trial to average, indexed by its place among all the trials."""
    (values, labels), axes, sample = _by_label(found, name), found.axes[name], found.sample
    if shown_only and "cue" in axes:
        present = sample.structure.present[sample.slots[sample.slots >= 0]]
        present = np.column_stack([present, *[np.ones(len(present), bool)] * (CONTEXT in found.cues)])
        others = tuple(place for place, axis in enumerate(axes, start=1) if axis != "cue")
        values = np.where(np.expand_dims(present, others), values, np.nan)
    flat = pd.DataFrame(values.reshape(len(values), -1)[groups.index], index=pd.MultiIndex.from_frame(groups))
    means: Any = flat.groupby(level=list(groups), sort=False).mean()
    rows = means.index.to_frame(index=False).merge(
        pd.MultiIndex.from_product(labels, names=axes).to_frame(index=False) if axes else pd.DataFrame(index=[0]),
        how="cross",
    )
    return rows.assign(quantity=name, value=means.to_numpy().ravel()).dropna(subset="value")


def _trials(found: Workings) -> pd.DataFrame:
    sample = found.sample
    slots, structure = sample.slots[sample.slots >= 0], sample.structure
    columns: dict[str, Any] = {
        "phase": np.array([phase.name for phase in sample.design.phases])[structure.phase[slots]],
        "block": sample.blocks[sample.slots >= 0],
        "item": np.array(structure.items)[slots],
    }
    return pd.DataFrame({**columns, "test": structure.is_test[slots], "slot": slots, "place": structure.phase[slots]})


def _training(found: Workings) -> pd.DataFrame:
    trials = _trials(found).query("not test").sort_values(["place", "block"], kind="stable")
    declared = found.model.quantities
    means = [_means(found, name, trials.filter(["phase", "block"]), not declared[name].lasting) for name in declared]
    columns = ["phase", "block", "quantity", "cue", "outcome", "exemplar", "value"]
    return pd.concat([pd.DataFrame(), *means]).reindex(columns=columns)


def _test(found: Workings) -> pd.DataFrame:
    trials = _trials(found).query("test").sort_values("slot", kind="stable").filter(["phase", "item"])
    names = [name for name in ("attention", "probability") if name in found.axes and len(trials)]
    means = [_means(found, name, trials, shown_only=True) for name in names]
    return pd.concat([pd.DataFrame(), *means]).reindex(columns=["phase", "item", "quantity", "cue", "outcome", "value"])


def _nodes(found: Workings) -> pd.DataFrame:
    names = [name for name in ("attention", "shifted_attention") if found.axes.get(name) == ("cue",)]
    columns, nodes, parts = ["item", "quantity", "cue", "node_mm", "active", "value"], ~np.isnan(found.nodes), []
    for item, trials in _trials(found).query("not test").sort_values("slot").groupby("item", sort=False):
        late = trials.query("block >= block.median()").index
        for name in names if nodes.any() else ():
            about = {"item": item, "quantity": name, "cue": found.cues, "node_mm": found.nodes}
            means = {
                "active": found.inputs[late].mean(axis=0),
                "value": pd.DataFrame(found.quantities[name][late]).mean(),
            }
            parts.append(pd.DataFrame(about | means).loc[nodes])
    return pd.concat([pd.DataFrame(), *parts]).reindex(columns=columns)
