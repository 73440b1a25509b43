"""The report of `trace`."""

import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...models.core.workings import CONTEXT
from ..behaviour.condition_labels import Condition, conditions_of
from ..report.apa import listed
from ..report.figures import GREY, ORANGE, colour_of, legend, panels, plain, squares
from ..report.page import Picture, Report, Section, Table, report_of
from .tracing import ORDERS, Trace

MOST_PANELS = 12


@report_of.register
def trace_report(result: Trace) -> Report:
    model, conditions = result.model, conditions_of(result.data)
    lasting = {name: each.lasting for name, each in model.quantities.items()}
    findings, sections, openings = [], [], []
    for name, condition in conditions.items():
        training, test, nodes = (
            table.loc[table["condition"] == name]
            for table in (result.trace_training, result.trace_test, result.trace_nodes)
        )
        stem = "trace_" + re.sub(r"\W+", "-", name).strip("-") + (f"-{len(sections) + 1}" if "(" in name else "")
        pictures = [_along_bars(nodes, stem, condition)] if len(nodes) else []
        pictures += _over_training(training, stem, condition, lasting, summed=bool(len(nodes)))
        pictures += [_at_test(test, stem, condition)] if len(test) else []
        if not sections and pictures:
            openings.append(pictures.pop(0))
        sections.append(Section(condition.heading, pictures))
        findings += [_finding(training, test, nodes, model.label, condition)] if len(test) else []
    people = len(result.data.participants)
    whose = f"{people:,} participant{'s' * (people != 1)}"
    if result.published:
        whose = f"{ORDERS} drawn trial orders a design"
    findings.append(f"trace.csv holds {listed(list(result.trace['quantity'].unique()))}, on every trial of {whose}.")
    values = pd.DataFrame(
        [(each.name, each.symbol, result.parameters[each.name]) for each in model.parameters],
        columns=["name", "symbol", "value"],
    )
    note = (
        "These are the workings of the model, at the values below, on the trials that each person saw. Their "
        "responses play no part, so nothing here measures a person’s own attention."
    )
    table = Table("Parameters", values, {"Parameter": "name", "Symbol": "symbol", "Value": ("value", "{:.4g}".format)})
    return Report(
        command="trace",
        title=f"Inside {model.label}",
        subtitle=f"The model’s workings, averaged over {whose}",
        findings=findings,
        sections=[*sections, Section("The model", [note, table])],
        tables=result.tables(),
        settings={"model": model.label, "parameters": result.parameters, "encoding": model.identity()["encoding"]},
        opening=next(iter(openings), None),
    )


def _finding(training: pd.DataFrame, test: pd.DataFrame, nodes: pd.DataFrame, model: str, condition: Condition) -> str:
    """About the first conflict item or, if there is none, the first compound."""
    structure, parse = condition.structure, condition.design.parse
    conflicts = [
        structure.items[slot] for slot, kind in enumerate(structure.type) if kind in structure.of_kind("conflict")
    ]
    item = min(test["item"].unique(), key=lambda each: (each not in conflicts, "+" not in each))
    rows = test.loc[(test["item"] == item) & (test["quantity"] == "probability")]
    choices = rows.groupby("outcome")["value"].last().nlargest(2)
    chooses = listed([f"{outcome} ({value:.0%})" for outcome, value in choices.items()])
    text = f"In {condition.title}, {model} answers the test item {item} with {chooses}."
    name = "shifted_attention" if "shifted_attention" in set(training["quantity"]) else "attention"
    attention = "its attention" + " after the shift" * (name != "attention")

    def amounts(values: Any) -> str:
        return listed([f"{value:.2f} to {cue}" for cue, value in values.items()])

    if len(nodes):  # sums over nodes can be compared only within one item
        sums = nodes.loc[nodes["quantity"] == name].groupby(["item", "cue"], sort=False)["value"].sum()
        trained = [each for each in nodes["item"].unique() if parse(each).keys() & parse(item)][:2]
        parts = [f"on {each}, {amounts(sums[each][list(parse(each))])}" for each in trained]
        return f"{text} Late in training, {attention}, summed over nodes, is: {'; '.join(parts)}." if parts else text
    rows = training.loc[(training["quantity"] == name) & training["cue"].isin(list(parse(item)))]
    last = rows.groupby(["cue", "phase", "block"], sort=False)["value"].mean().groupby("cue", sort=False).last()
    return f"{text} At the end of training, {attention} is {amounts(last)}." if len(last) else text


def _over_training(
    means: pd.DataFrame, stem: str, condition: Condition, lasting: dict[str, bool], summed: bool
) -> list[Picture]:
    """A figure for each quantity, attention first. Its first axis gives the lines, and any second the panels."""
    pictures, design = [], condition.design
    blocks = means[["phase", "block"]].drop_duplicates()
    means = means.merge(blocks.assign(x=np.arange(len(blocks)) + 1))
    names = [name for name in means["quantity"].unique() if name not in ("output", "shifted_attention")]
    for name in sorted(names, key=lambda each: (each != "attention", each != "weight")):
        rows, words = means.loc[means["quantity"] == name], name.replace("_", " ")
        axes = [axis for axis in ("cue", "exemplar", "outcome") if rows[axis].notna().any()]
        if not 1 <= len(axes) <= 2:
            continue
        parts = (
            {f"{axes[1].capitalize()} {key}": own for key, own in rows.groupby(axes[1], sort=False)}
            if axes[1:]
            else {"": rows}
        )
        shifted = means.loc[means["quantity"] == "shifted_attention"]
        if name == "attention" and len(shifted) and not axes[1:]:
            parts = {"At the moment of choice": rows, "After feedback has shifted it": shifted}
        titles = list(parts)[:MOST_PANELS]
        figure, plots = (
            squares(titles, 2.6) if len(titles) > 2 else panels(titles, height=3.3, width=3 + 3 * len(titles))
        )
        order = [*design.cues] if axes[0] == "cue" else list(rows[axes[0]].unique())
        for ax, title in zip(plots, titles, strict=True):
            ax.sharey(plots[0])
            _lines(ax, parts[title], axes[0], order)
        plots[0].set_ylabel(plain(words.capitalize()))
        caption = f"{words.capitalize()} over training in {condition.title}: each {axes[0]}’s mean in each block"
        caption += "." if lasting[name] or "cue" not in axes else ", on the trials that show it."
        caption += " A bar’s nodes are added up." * (summed and "cue" in axes)
        caption += " An item’s exemplars are added up." * ("exemplar" in axes and design.display.has_heights)
        caption += f" Only {MOST_PANELS} of {len(parts)} panels are shown." * (len(parts) > MOST_PANELS)
        pictures.append(Picture(f"{stem}_{name}", legend(figure), caption))
    return pictures


def _lines(ax: Axes, rows: pd.DataFrame, by: str, order: list[str]) -> None:
    for place, (_, phase) in enumerate(rows.groupby("phase", sort=False)):
        if place:
            ax.axvline(min(phase["x"]) - 0.5, color=GREY, linewidth=0.8, linestyle=":")
        for label, own in phase.groupby(by, sort=False):
            index = order.index(str(label)) if label in order else -1
            style: dict[str, Any] = {"color": GREY, "linestyle": ":"} if index < 0 else {"color": colour_of(index)}
            if 2 * index >= len(order):  # the two sets of a design often coincide
                style["linestyle"] = "--"
            name = "context" if label == CONTEXT else plain(label)
            ax.plot(own["x"], own["value"], marker="." * (len(own) == 1), linewidth=1.5, label=name, **style)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set(xlabel="Block")


def _at_test(test: pd.DataFrame, stem: str, condition: Condition) -> Picture:
    if len(set(test["phase"])) > 1:
        test = test.assign(item=test["phase"] + ": " + test["item"])
    items, grids = list(test["item"].unique()), {}
    for title, name, axis in (
        ("Attention", "attention", "cue"),
        ("Probability of each outcome", "probability", "outcome"),
    ):
        rows, design = test.loc[test["quantity"] == name], condition.design
        if rows[axis].notna().to_numpy().any():
            grid = rows.pivot_table("value", "item", axis).reindex(items)
            grids[title] = grid[[each for each in (*design.cues, CONTEXT, *design.outcomes) if each in grid]]
    figure, plots = panels(list(grids), height=1.3 + 0.2 * len(items), width=4.5 * len(grids))
    for ax, grid, colours in zip(plots[::-1], list(grids.values())[::-1], ("Blues", "Oranges"), strict=False):
        top = max(np.nanmax(grid.to_numpy()), 1e-9)
        ax.pcolormesh(grid.to_numpy(), cmap=colours, vmin=0, vmax=top)
        for (row, column), value in np.ndenumerate(grid.to_numpy()):
            if value == value:
                colour = "white" if value > 0.6 * top else "black"
                ax.text(
                    column + 0.5,
                    row + 0.5,
                    f"{value:.2f}",
                    ha="center",
                    va="center",
                    fontsize=min(7.5, 80 / grid.shape[1]),
                    color=colour,
                )
        ax.set_xticks(np.arange(grid.shape[1]) + 0.5, map(plain, grid.columns), rotation=45, ha="right")
        ax.set_yticks(np.arange(len(items)) + 0.5, map(plain, items))
        ax.set_ylim(len(items), 0)
    drawn = "the attention to each of its cues, and " * (len(grids) > 1)
    caption = f"What each test item draws in {condition.title}: {drawn}the probability of each outcome."
    return Picture(f"{stem}_test", figure, caption)


def _along_bars(nodes: pd.DataFrame, stem: str, condition: Condition) -> Picture:
    """Each bar stands upright, and each node's attention reaches out from it to the right."""
    items, cues = list(nodes["item"].unique())[:MOST_PANELS], list(nodes["cue"].unique())
    figure, plots = panels([f"Training item {item}" for item in items], columns=2, height=2.5)
    positions = np.unique(nodes["node_mm"])
    step, widest = np.diff(positions).min(initial=10), max(*nodes["value"], 1e-9)
    for ax, item in zip(plots, items, strict=True):
        for name, rows in nodes.loc[nodes["item"] == item].groupby("quantity", sort=False):
            left, width = rows["cue"].map(cues.index), 0.88 * rows["value"] / widest
            if name == "attention":
                ax.barh(rows["node_mm"], width, 0.9 * step, left, color="#C3C9D0", label="at the moment of choice")
            else:
                ax.barh(rows["node_mm"], width, 0.4 * step, left, color=ORANGE, label="after feedback has shifted it")
        ax.vlines(range(len(cues)), positions[0] - step / 2, positions[-1] + step / 2, color="black", linewidth=0.6)
        ax.set_xticks(range(len(cues)), map(plain, cues), ha="left")
        ax.set(ylabel="Node (mm)", xlim=(-0.1, len(cues)))
    caption = (
        f"Attention along each bar in {condition.title}, in the later half of training. Each node’s mean attention "
        f"reaches to the right of its bar’s line; the longest is {widest:.2f}. A node above a bar’s top has none."
    )
    return Picture(f"{stem}_bars", legend(figure), caption)
