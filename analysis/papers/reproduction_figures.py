"""The figures of `reproduce`."""

import numpy as np
import pandas as pd

from ...experiment import load_design, structure_of
from ..report import figures
from ..report.apa import share
from ..report.page import Picture
from . import chen
from .claims import NOT_REPRODUCED, PARTLY, REPRODUCED
from .kruschke import NEGLECT, published_fits


def verdict_picture(claims: pd.DataFrame) -> Picture:
    figure, (ax,) = figures.panels([""], height=2.3, width=8)
    counts = pd.crosstab(claims["paper"], claims["verdict"]).reindex(claims["paper"].unique())
    left = np.zeros(len(counts))
    for verdict, colour in {REPRODUCED: figures.BLUE, PARTLY: figures.GREY, NOT_REPRODUCED: figures.ORANGE}.items():
        widths = counts.reindex(columns=[verdict], fill_value=0).to_numpy()[:, 0]
        bars = ax.barh(list(counts.index), widths, left=left, color=colour, label=verdict, height=0.7)
        ax.bar_label(bars, [str(each or "") for each in widths], label_type="center", color="white", fontsize=8.5)
        left = left + widths
    ax.invert_yaxis()
    ax.set(xlabel="Claims")
    return Picture("verdicts", figures.legend(figure), "Each paper’s claims by verdict. Every claim is listed below.")


def chen_picture(simulated: pd.DataFrame) -> Picture:
    figure, axes = figures.panels(list(chen.MEASURES), height=2.6)
    for ax, (name, (_, measures)) in zip(axes, chen.MEASURES.items(), strict=True):
        own = simulated.loc[simulated["figure"] == name]
        values = {
            measure.replace(" ", "\n"): own.loc[own["measure"] == measure, "value"].to_numpy() for measure in measures
        }
        label = {"Figure 2": "Accuracy", "Figure 4": "Accuracy, or rare share"}.get(name, "Rare share")
        figures.plot_distributions(ax, values, label)
    caption = (
        f"{chen.PARTICIPANTS:,} simulated participants in each design, with parameters drawn from the paper’s Table "
        "3. Diamonds are means. In Figure 4, each stage offers only its own two outcomes."
    )
    return Picture("chen_figures", figure, caption)


def agreement_picture(predictions: pd.DataFrame, gaps: pd.DataFrame) -> Picture:
    fits = [published_fits()[key] for key in gaps["fit"]]
    titles = [f"{fit.name}\n{fit.design}" for fit in fits]
    figure, axes = figures.panels(titles, columns=4, height=2.3)
    for ax, key, gap in zip(axes, gaps["fit"], gaps["gap"], strict=True):
        own = predictions.loc[predictions["fit"] == key]
        ax.plot([0, 1], [0, 1], color=figures.GREY, linewidth=0.8)
        ax.plot(own["printed"], own["ours"], "o", color=figures.BLUE, markersize=3, alpha=0.8)
        ax.text(0.03, 0.9, f"gap {share(gap, 3)}", fontsize=8.5)
        ax.set(xlabel="Printed", ylabel="Ours", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    caption = "Each printed prediction against ours, at the published parameters. The gap is the largest difference."
    return Picture("kruschke_predictions", figure, caption)


def neglect_picture(predictions: pd.DataFrame) -> Picture:
    structure = structure_of(load_design(published_fits()[NEGLECT].design))
    cues = structure.design.cues
    own = predictions.loc[(predictions["fit"] == NEGLECT) & (predictions["role"] == "R")].set_index("item")
    own, places = own.loc[["none", *cues]], np.arange(len(cues) + 1)
    shown = np.column_stack([structure.count, structure.count[:, None] * structure.present])
    rare = structure.feedback == structure.design.outcomes.index("R")
    true = shown[rare].sum(axis=0) / shown[structure.is_training].sum(axis=0)

    figure, (ax,) = figures.panels([""], height=2.9, width=7)
    ax.bar(places, own["observed"], color="#DDE1E6", width=0.7, label="people")
    ax.hlines(true, places - 0.35, places + 0.35, color="black", linewidth=1.2, label="true probability")
    ax.plot(places - 0.1, own["printed"], "s", color=figures.ORANGE, markersize=5, label="ADIT, printed")
    ax.plot(places + 0.1, own["ours"], "o", color=figures.BLUE, markersize=5, label="ADIT, ours")
    ax.set_xticks(places, ["no cue", *cues])
    ax.set(ylabel="Share of the rare outcome", ylim=(0, 0.8))
    caption = (
        "Base-rate neglect in Experiment 4 of Kruschke (1996). Given s2 or s3 alone, the two outcomes are equally "
        "likely, and yet people choose the rare one."
    )
    return Picture("base_rate_neglect", figures.legend(figure), caption)
