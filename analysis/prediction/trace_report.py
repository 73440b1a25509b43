"""The report of `trace`."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...experiment.design.roles import ItemType
from ...experiment.trials.response_kinds import RATING_ASSUMPTION
from ...experiment.wording import count_of
from ...models.core.model_titles import in_prose
from ...models.core.quantities import PROBABILITY
from ..behaviour.condition_labels import ConditionLabels, Conditions, conditions_of
from ..behaviour.design_section import design_section
from ..report.apa import listed, one, percent
from ..report.data_summary import data_cautions
from ..report.page import Column, Picture, Report, ReportTable, Section, report_of
from .rating_figures import ratings_figure
from .trace_figures import along_bars, at_test, over_training
from .tracing import Trace

MOST_NAMED = 6
"""A sentence names at most this many cues or items."""


@report_of.register
def trace_report(result: Trace) -> Report:
    """Build the report of `trace`, with a finding and a section of figures for each condition."""
    model = result.model
    findings = []
    sections = []
    opening = None
    conditions = conditions_of(result.data)
    for number, (name, condition) in enumerate(conditions.items(), start=1):
        pictures = _pictures(result, name, condition, file_stem("trace", name, number))
        if number == 1 and pictures:
            opening = pictures.pop(0)
        sections.append(Section(condition.heading, pictures))
        findings.append(_finding(result, name, condition))

    if len(result.trace_choices):
        findings.append(_beside_the_fit(result, conditions))
    if _training_lengths_differ(result):
        findings.append("People had different amounts of training, so its later blocks hold only some of them.")
    listed_people = _count(len(result.data.participants), result)
    quantities = listed(name.replace("_", " ") for name in [*result.trace_training["quantity"].unique(), PROBABILITY])
    findings.append(f"The file trace.csv holds the model’s {quantities}, on every trial of {listed_people}.")
    return Report(
        command="trace",
        title=f"Inside {in_prose(model.label)}",
        subtitle=f"The model’s workings, averaged over {_count(len(result.trace_parameters), result)}",
        cautions=[result.whose, *_data_cautions(result)],
        findings=findings,
        sections=[design_section(conditions), *sections, _model_section(result)],
        tables=result.summary_tables(),
        long_tables={"trace": result.trace_parts},
        settings={**result.assigned.source.settings(), "estimated": result.assigned.estimated, "seed": result.seed},
        opening=opening,
    )


def _data_cautions(result: Trace) -> list[str]:
    """Give the usual cautions, but not the records' word on a simulation's parameters, which are not the trace's."""
    return data_cautions(replace(result.data, records=()))


def _training_lengths_differ(result: Trace) -> bool:
    for sample in result.data.samples:
        lengths = sample.structure.is_training[sample.slots].sum(axis=1)
        if len(set(lengths)) > 1:
            return True
    return False


def _count(count: int, result: Trace) -> str:
    return count_of(count, "simulated participant" if result.simulated else "participant")


def _rows_of(means: pd.DataFrame, condition_name: str) -> pd.DataFrame:
    return means.loc[means["condition"] == condition_name]


def file_stem(prefix: str, condition_name: str, number: int) -> str:
    """Start the names of a condition's figures. A group's are numbered, as two may differ only in punctuation."""
    stem = f"{prefix}_" + re.sub(r"\W+", "-", condition_name).strip("-")
    return f"{stem}-{number}" if "(" in condition_name else stem


def _pictures(result: Trace, name: str, condition: ConditionLabels, stem: str) -> list[Picture]:
    nodes = _rows_of(result.trace_nodes, name)
    test = _rows_of(result.trace_test, name)
    lasting = {quantity for quantity, declared in result.model.quantities.items() if declared.lasting}
    pictures = []
    if len(nodes):
        pictures.append(along_bars(nodes, stem, condition))
    pictures += over_training(_rows_of(result.trace_training, name), stem, condition, lasting, len(nodes) > 0)
    if len(test):
        pictures.append(at_test(test, stem, condition))
    ratings = _rows_of(result.trace_ratings, name)
    if len(ratings):
        caption = f"The model’s mean ratings in {condition.title} (points)"
        if "observed" in ratings:
            caption += ", and the participants’ own (bars, with 95% confidence intervals)"
        figure = ratings_figure(ratings.assign(model=result.model.label))
        pictures.append(Picture(f"{stem}_ratings", figure, f"{caption}. {RATING_ASSUMPTION}"))
    return pictures


def _model_section(result: Trace) -> Section:
    note = "These are the workings of the model, at the values below. No responses on these trials are used."
    if result.assigned.estimated:
        note = (
            "These are the workings of the model on the trials that each person saw. Many sets of parameters would "
            "give a person’s responses, and each person has the most typical of theirs. Others could give the same "
            "choices with other attention, so this is the model’s account, and not a measure of a person’s attention."
        )
    symbols = {parameter.name: parameter.symbol for parameter in result.model.parameters}
    rows = []
    for name, values in result.trace_parameters.drop(columns=["participant", "condition"]).items():
        rows.append((name, symbols.get(str(name), ""), *np.nanquantile(values, [0.5, 0.1, 0.9])))
    summary = pd.DataFrame(rows, columns=["name", "symbol", "median", "low", "high"])
    write = "{:.4g}".format
    columns: dict[str, Column] = {"Parameter": "name", "Symbol": "symbol"}
    if summary["low"].equals(summary["high"]):
        return Section("The model", [note, ReportTable("Parameters", summary, columns | {"Value": ("median", write)})])
    columns |= {"Median": ("median", write), "10th percentile": ("low", write), "90th": ("high", write)}
    caption = "The parameters over people. Each person’s are in trace_parameters.csv."
    return Section("The model", [note, ReportTable(caption, summary, columns)])


def _finding(result: Trace, name: str, condition: ConditionLabels) -> str:
    """Say how the model answers one telling item, and how it had come to attend to that item's cues."""
    opening = f"In {condition.title}, {in_prose(result.model.label)}"
    ratings = _rows_of(result.trace_ratings, name)
    test = _rows_of(result.trace_test, name)
    test = test.loc[test["phase"].isin([phase.name for phase in condition.design.phases if not phase.rate])]
    if len(test):
        item = _telling_item(list(test["item"].unique()), condition)
        probabilities = test.loc[(test["item"] == item) & (test["quantity"] == "probability")]
        likeliest = probabilities.groupby("outcome")["value"].last().nlargest(2)
        answers = listed(f"{outcome} ({probability:.0%})" for outcome, probability in likeliest.items())
        attention = _attention_sentence(result, name, condition, list(condition.design.parse(item)))
        if result.assigned.estimated:
            opening += ", with each person’s own parameters,"
        return f"{opening} answers the test item {item} with {answers}. {attention}".strip()
    if len(ratings):
        return f"{opening} {_ratings_clause(ratings)}. {RATING_ASSUMPTION}"
    attention = _attention_sentence(result, name, condition, list(condition.design.cues)[:MOST_NAMED])
    return f"{opening} has no test to answer, so this report shows how it learns. {attention}".strip()


def _beside_the_fit(result: Trace, conditions: Conditions) -> str:
    """Set the traced share on one test item of each condition beside the share that `fit` would report."""
    sentences = []
    for name, condition in conditions.items():
        choices = _rows_of(result.trace_choices, name)
        if choices.empty:
            continue
        item = _telling_type(condition)
        shares = choices.loc[choices["item"] == item.name].set_index("role")[["observed", "traced", "predicted"]]
        if shares.empty:
            continue
        if item.kind == "conflict":
            chosen = shares.loc[shares.index.isin(item.second)].sum()
            total = shares.loc[shares.index.isin(item.first + item.second)].sum()
            response = f"{condition.side(item.name, second=True)} over {condition.side(item.name, second=False)}"
        else:
            commonest = shares["observed"].idxmax()
            chosen = shares.loc[commonest]
            total = shares.sum()
            response = str(commonest)
        if not total["observed"]:
            continue
        observed, traced, predicted = map(percent, chosen / total)
        where = f"{item.name} in {condition.title}" if len(conditions) > 1 else item.name
        sentences.append(
            f"On {where}, participants chose {response} {observed} of the time. The model gives {traced} with each "
            f"person’s own parameters, and predicts {predicted} for new people from the population."
        )
    sentences.append(
        "A trace uses each person’s own responses, so it is no test of the model. What `ibre fit` reports is the "
        "prediction for new people. The file trace_choices.csv has it beside the traced share, for every test item."
    )
    return " ".join(sentences)


def _ratings_clause(ratings: pd.DataFrame) -> str:
    """Give the first few ratings of the last phase and outcome that were rated."""
    last = ratings.iloc[-1]
    rows = ratings.loc[(ratings["phase"] == last["phase"]) & (ratings["rated"] == last["rated"])].head(MOST_NAMED)
    amounts = listed(
        f"{one(rating)} for “{item}”" for item, rating in zip(rows["item"], rows["predicted"], strict=True)
    )
    return f"rates “{last['rated']}” at {amounts}, on a scale from {last['scale_low']:g} to {last['scale_high']:g}"


def _attention_sentence(result: Trace, name: str, condition: ConditionLabels, cues: list[str]) -> str:
    """Say how the model had come to attend to some cues. The text is empty if it has no attention."""
    training = _rows_of(result.trace_training, name)
    quantity = "attention"
    subject = "its attention"
    if "shifted_attention" in set(training["quantity"]):
        quantity = "shifted_attention"
        subject = "its attention after the shift"
    nodes = _rows_of(result.trace_nodes, name)
    if len(nodes):
        amounts = _attention_over_nodes(nodes, quantity, cues, condition)
        sentence = f"Late in training, {subject}, summed over nodes, is: {amounts}."
    else:
        amounts = _final_attention(training, quantity, cues)
        sentence = f"At the end of training, {subject} is {amounts}."
    return sentence if amounts else ""


def _telling_item(items: list[str], condition: ConditionLabels) -> str:
    """Choose the first conflict item, or else the first compound, or else the first item."""
    structure = condition.structure
    conflict_types = structure.of_kind("conflict")
    conflicts = {structure.items[slot] for slot, item_type in enumerate(structure.type) if item_type in conflict_types}
    return min(items, key=lambda item: (item not in conflicts, "+" not in item))


def _telling_type(condition: ConditionLabels) -> ItemType:
    """Choose the first conflict type, or else the type of the item that `_telling_item` chooses."""
    structure = condition.structure
    conflict_types = structure.of_kind("conflict")
    if conflict_types:
        return structure.types[conflict_types[0]]
    slots = np.flatnonzero(structure.is_choice_test)
    items = [structure.items[slot] for slot in slots]
    slot = slots[items.index(_telling_item(items, condition))]
    return structure.types[structure.type[slot]]


def _attention_over_nodes(nodes: pd.DataFrame, quantity: str, cues: list[str], condition: ConditionLabels) -> str:
    """Give the attention within the first two training items that hold any of the `cues`.

    Sums over nodes can be compared only within one item.
    """
    parse = condition.design.parse
    sums = nodes.loc[nodes["quantity"] == quantity].groupby(["item", "cue"], sort=False)["value"].sum()
    related = [item for item in nodes["item"].unique() if parse(item).keys() & cues]
    parts = []
    for item in related[:2]:
        own_cues = list(parse(item))
        parts.append(f"on {item}, {_amounts(sums[item][own_cues])}")
    return "; ".join(parts)


def _final_attention(training: pd.DataFrame, quantity: str, cues: list[str]) -> str:
    """Give the attention to each of the `cues` in the last block that showed it."""
    rows = training.loc[(training["quantity"] == quantity) & training["cue"].isin(cues)]
    by_block = rows.groupby(["cue", "phase", "block"], sort=False)["value"].mean()
    return _amounts(by_block.groupby("cue", sort=False).last())


def _amounts(by_cue: Any) -> str:
    return listed(f"{value:.2f} to {cue}" for cue, value in by_cue.items())
