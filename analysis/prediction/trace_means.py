"""Averaging a model's workings: over each block of training, over each test item, and along each bar.

A quantity is an array whose first axis is the trials, person after person. Its other axes are cues, outcomes or
exemplars.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Sample
from ...experiment.trials.response_kinds import expected_ratings
from ...models.core.quantities import PROBABILITY
from ...models.core.workings import CONTEXT, Workings
from ..fitting.rating_predictions import RATING_KEYS, mean_ratings


def means_in_training(workings: Workings, names: Collection[str] = ()) -> pd.DataFrame:
    """Average the quantities with these `names`, or else all that the model declares, over each block of training.

    What a trial works out afresh for a cue is averaged only over the trials that show the cue. What lasts from
    trial to trial, such as a weight, is averaged over them all. The column value has the mean, beside the median.
    """
    trials = _trial_labels(workings.sample).query("not is_test").sort_values(["phase_index", "block"], kind="stable")
    blocks = trials.filter(["phase", "block"])
    tables = []
    for name, quantity in workings.model.quantities.items():
        if name in names or not names:
            tables.append(_group_means(workings, name, blocks, shown_cues_only=not quantity.lasting))
    return _stacked(tables, ["phase", "block", "quantity", "cue", "outcome", "exemplar", "value", "median"])


def means_at_test(workings: Workings) -> pd.DataFrame:
    """Average the attention to each test item's cues, and the probability of each outcome."""
    trials = _trial_labels(workings.sample).query("is_test").sort_values("slot", kind="stable")
    items = trials.filter(["phase", "item"])
    tables = []
    for name in ("attention", "probability"):
        if name in workings.axes and len(items):
            tables.append(_group_means(workings, name, items, shown_cues_only=True))
    return _stacked(tables, ["phase", "item", "quantity", "cue", "outcome", "value"])


def ratings_by_item(workings: Workings, observed: bool) -> pd.DataFrame:
    """Average the model's rating of each item type. If `observed`, set any ratings that people gave beside it."""
    sample = workings.sample
    if sample.rating is None:
        return pd.DataFrame()
    expected = mean_ratings(sample, expected_ratings(sample, workings.quantities[PROBABILITY]))
    table = expected.drop(columns=["ci_low", "ci_high"]).rename(columns={"rating": "predicted"})
    given = mean_ratings(sample, sample.rating).rename(columns={"rating": "observed"})
    if observed and len(given):
        table = table.merge(given.drop(columns=["scale_low", "scale_high"]), how="left", on=RATING_KEYS)
    return table.drop(columns="design")


def means_by_node(workings: Workings) -> pd.DataFrame:
    """Average the attention to each node of each bar, over the later half of each item's training.

    The table is empty unless the model reads bars through nodes.
    """
    columns = ["item", "quantity", "cue", "node_mm", "active", "value"]
    is_node = ~np.isnan(workings.nodes)
    if not is_node.any():
        return _stacked([], columns)
    names = [name for name in ("attention", "shifted_attention") if workings.axes.get(name) == ("cue",)]
    training = _trial_labels(workings.sample).query("not is_test").sort_values("slot")
    tables = []
    for item, trials in training.groupby("item", sort=False):
        late = trials.query("block >= block.median()").index
        for name in names:
            inputs = {
                "item": item,
                "quantity": name,
                "cue": workings.cues,
                "node_mm": workings.nodes,
                "active": workings.inputs[late].mean(axis=0),
                "value": pd.DataFrame(workings.quantities[name][late]).mean(),  # pandas skips NaN
            }
            tables.append(pd.DataFrame(inputs).loc[is_node])
    return _stacked(tables, columns)


def _stacked(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """Join tables into one that has just these columns, even if there are no tables."""
    return pd.concat([pd.DataFrame(), *tables]).reindex(columns=columns)


def _trial_labels(sample: Sample) -> pd.DataFrame:
    """Describe each trial. The table's index is the trial's position along a quantity's first axis."""
    structure = sample.structure
    is_trial = sample.slots >= 0
    slots = sample.slots[is_trial]
    phase_names = np.array([phase.name for phase in sample.design.phases])
    columns = {
        "phase": phase_names[structure.phase[slots]],
        "phase_index": structure.phase[slots],
        "is_test": structure.is_test[slots],
        "block": sample.blocks[is_trial],
        "item": np.array(structure.items)[slots],
        "slot": slots,
    }
    return pd.DataFrame(columns)


def _group_means(workings: Workings, name: str, groups: pd.DataFrame, shown_cues_only: bool) -> pd.DataFrame:
    """Average one quantity over the trials that have the same values in `groups`.

    `groups` holds some rows and columns of `_trial_labels`. The result has those columns, one for each of the
    quantity's axes, and the columns quantity, value (the mean) and median.
    """
    axes = workings.axes[name]
    values, labels = _sum_by_label(workings, name)
    if shown_cues_only and "cue" in axes:
        values = _blank_absent_cues(workings, values, axes)
    by_trial = values.reshape(len(values), -1)[groups.index]
    table = pd.DataFrame(by_trial, index=pd.MultiIndex.from_frame(groups))
    grouped: Any = table.groupby(level=list(groups), sort=False)
    means = grouped.mean()
    medians = grouped.median()
    rows = means.index.to_frame(index=False)
    if axes:
        cells = pd.MultiIndex.from_product(labels, names=axes).to_frame(index=False)
        rows = rows.merge(cells, how="cross")
    rows = rows.assign(quantity=name, value=means.to_numpy().ravel(), median=medians.to_numpy().ravel())
    return rows.dropna(subset="value")


def _blank_absent_cues(workings: Workings, values: np.ndarray, axes: tuple[str, ...]) -> np.ndarray:
    """Put NaN in place of a cue's values on the trials that do not show it. The context is always shown."""
    sample = workings.sample
    present = sample.structure.present[sample.slots[sample.slots >= 0]]
    if CONTEXT in workings.cues:
        present = np.column_stack([present, np.ones(len(present), bool)])
    other_axes = tuple(position for position, axis in enumerate(axes, start=1) if axis != "cue")
    return np.where(np.expand_dims(present, other_axes), values, np.nan)


def _sum_by_label(workings: Workings, name: str) -> tuple[np.ndarray, list[list[str]]]:
    """Add up the nodes of each cue and the exemplars of each item. Return the sums, and the labels of each axis."""
    values = workings.quantities[name]
    labels_by_axis = []
    for position, axis in enumerate(workings.axes[name], start=1):
        entry_labels, labels = _label_entries(workings, axis)
        if axis != "exemplar" and len(labels) == values.shape[position]:  # every entry has a label of its own
            labels_by_axis.append(labels)
            continue
        axis_last = np.moveaxis(values, position, -1)
        middle_axes = tuple(range(1, values.ndim - 1))
        entry_labels = np.expand_dims(entry_labels, middle_axes)
        sums = [axis_last.sum(axis=-1, where=entry_labels == label) for label in labels]
        values = np.stack(sums, axis=position)
        labels_by_axis.append(labels)
    return values, labels_by_axis


def _label_entries(workings: Workings, axis: str) -> tuple[np.ndarray, list[str]]:
    """Label the entries along one axis of a quantity, as trials x entries, and list the distinct labels.

    Cues and outcomes are the same on every trial, so one row stands for them all. Exemplars are each person's own,
    and are labelled with their item.
    """
    sample = workings.sample
    if axis != "exemplar":
        names = workings.cues if axis == "cue" else sample.design.outcomes
        return np.array([names], object), list(dict.fromkeys(names))
    items = sample.structure.items
    slots = np.take_along_axis(sample.slots, workings.exemplars, axis=1)
    slots = np.where(workings.exemplars < 0, -1, slots)  # an exemplar that was never stored has no label
    person = np.nonzero(sample.slots >= 0)[0]
    entry_labels = np.array([*items, None])[slots][person]
    return entry_labels, [item for item in dict.fromkeys(items) if (entry_labels == item).any()]
