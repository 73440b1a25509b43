"""Draws the figure of effect.md: the design, and what Kruschke's (1996) participants chose."""

from pathlib import Path

import pandas as pd
from ibre.analysis import published
from ibre.analysis.report.figures import BLUE, GREY, ORANGE
from matplotlib.figure import Figure

TABLE = Path(published.__file__).with_name("tables") / "kruschke1996.csv"
PICTURE = Path(__file__).parents[1] / "images" / "effect.png"
CUES = {"I": ("I: headache", GREY), "PC": ("PC: rash", BLUE), "PR": ("PR: cough", ORANGE)}
COMMON = ("C: common disease", BLUE)
RARE = ("R: rare disease", ORANGE)
TRAINING = [("I", "PC", COMMON)] * 3 + [("I", "PR", RARE)]
TEST_ITEMS = ["I", "PC", "PR", "PC+PR"]


def box(ax, x, y, text, colour):
    frame = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": colour, "linewidth": 2}
    ax.text(x, y, text, ha="center", va="center", bbox=frame)


def trial(ax, y, first_cue, second_cue, outcome):
    box(ax, 1.2, y, *CUES[first_cue])
    ax.text(2.6, y, "+", ha="center", va="center", size=14)
    box(ax, 3.8, y, *CUES[second_cue])
    ax.text(5.2, y, "→", ha="center", va="center", size=14)
    box(ax, 7.4, y, *outcome)


def draw_design(ax):
    ax.set(xlim=(0, 9.5), ylim=(6.6, -0.6))
    ax.axis("off")
    ax.text(0, 0, "Training, with feedback, many times over", weight="bold")
    for row, (first_cue, second_cue, outcome) in enumerate(TRAINING, start=1):
        trial(ax, 0.9 * row, first_cue, second_cue, outcome)
    ax.text(0, 5.1, "Test, with no feedback", weight="bold")
    trial(ax, 6, "PC", "PR", ("Which disease?", GREY))


def draw_choices(ax):
    shares = pd.read_csv(TABLE, index_col="item").loc[TEST_ITEMS, ["C", "R"]]
    shares.columns = ["common disease", "rare disease"]
    shares.plot.bar(ax=ax, color=[BLUE, ORANGE], rot=0, width=0.75)
    for bars in ax.containers:
        ax.bar_label(bars, fmt="{:.0%}", size=9)
    ax.set(xlabel="Cues shown at test", ylabel="Share of choices", ylim=(0, 1.2), yticks=[0, 0.5, 1])
    ax.set_title("What people choose", weight="bold", size=10, loc="left")
    ax.legend(frameon=False, ncols=2, loc="upper center", fontsize=9)
    ax.spines[["top", "right"]].set_visible(False)


if __name__ == "__main__":
    figure = Figure(figsize=(9.4, 3.5), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[1.15, 1])
    draw_design(left)
    draw_choices(right)
    figure.savefig(PICTURE, dpi=130)
