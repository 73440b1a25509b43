"""The main figures of `fit`: the ranking, and the predicted choices and ratings.

Wherever a function takes `ranked`, that is the models' labels, best first.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ...experiment import Dataset, Design, draw_sample
from ...experiment.trials.response_kinds import RATING_ASSUMPTION
from ...models.core.model_titles import in_prose, model_title
from ..behaviour.condition_labels import ConditionLabels, Conditions, conditions_of
from ..report import figures
from ..report.figures import BLUE, GREY, plain
from ..report.page import Picture
from .ranking import BEHIND

MOST_MODELS = 4
"""No more models than this are drawn in one panel."""


def ranking_picture(ranking: pd.DataFrame, measure: str) -> Picture:
    """Draw how far each model is behind the first."""
    figure, (ax,) = figures.panels([""], 1, height=1.2 + 0.27 * len(ranking), width=7)
    rows = ranking.reset_index(drop=True)
    is_behind = rows["verdict"] == BEHIND
    groups = [
        (rows.loc[~is_behind], BLUE, "first, or not reliably behind"),
        (rows.loc[is_behind], GREY, "reliably behind"),
    ]
    for group, colour, label in groups:
        if len(group):
            ax.hlines(group.index, group["ci_low"], group["ci_high"], color=colour, linewidth=1.6)
            ax.plot(group["behind_best"], group.index, "o", color=colour, markersize=5, label=label)
    ax.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    ax.set_yticks(rows.index, [plain(model_title(label)) for label in rows["model"]])
    ax.set(xlabel=f"Difference in {measure} from the first model, for each participant", ylim=(len(rows) - 0.4, -0.6))
    caption = "How much worse each model fits than the first, with 95% confidence intervals over participants."
    return Picture("model_ranking", figures.legend(figure), caption)


def prediction_pictures(predictions: pd.DataFrame, ranked: list[str], designs: Sequence[Design]) -> list[Picture]:
    """Draw the choices of designs that have no groups, and then every cell against its prediction."""
    conditions = conditions_of(Dataset(pd.DataFrame(), tuple(draw_sample(design, 1, seed=0) for design in designs)))
    return [*choice_pictures(predictions, ranked, conditions), *agreement_pictures(predictions, ranked, conditions)]


def choice_pictures(predictions: pd.DataFrame, ranked: Sequence[str], conditions: Conditions) -> list[Picture]:
    """Draw a panel for each condition and kind of response. There is no picture if no test asked for choices."""
    if predictions.empty:
        return []
    panels: list[Any] = []
    for design, rows in predictions.groupby("design", sort=False):
        panels += [(design, role, rows.loc[rows["role"] == role]) for role in _roles_to_draw(rows)]
    most_items = max(rows["item"].nunique() for _, _, rows in panels)
    headings = [panel_heading("", design, conditions) for design, _, _ in panels]
    width = 9 if len(panels) > 1 else 6
    figure, axes = figures.panels(headings, _columns_for(len(panels)), height=1.3 + 0.26 * most_items, width=width)
    for ax, (design, role, rows) in zip(axes, panels, strict=True):
        figures.plot_profile(ax, leading_rows(rows, ranked))
        ax.set(xlabel=plain(f"Share of {_role_in_words(role, conditions[design])} choices"), ylabel="Test item")
    caption = f"The participants’ choices at test (bars), and the predictions of {leading_in_words(ranked)} (points)."
    return [Picture("predicted_choices", figures.legend(figure), caption)]


def agreement_pictures(predictions: pd.DataFrame, ranked: list[str], conditions: Conditions) -> list[Picture]:
    """Draw each model's predicted shares against the observed ones."""
    if predictions.empty:
        return []
    predictions = predictions.assign(design=[conditions[name].heading for name in predictions["design"]])
    side = 2.8 if len(ranked) < 5 else 2.5
    figure, axes = figures.squares([model_title(label) for label in ranked], side)
    for ax, model in zip(axes, ranked, strict=True):
        figures.plot_agreement(ax, predictions.loc[predictions["model"] == model])
        ax.set(xlabel="Predicted share of choices", ylabel="Observed share of choices")
    if len(conditions) > 1:
        figures.legend(figure)
    caption = "A point for every test item and response. A perfect fit would put them all on the line."
    return [Picture("observed_against_predicted", figure, caption)]


def rating_pictures(ratings: pd.DataFrame, ranked: Sequence[str], conditions: Conditions) -> list[Picture]:
    """Draw a panel for each condition, phase and outcome that was rated. There is no picture without ratings."""
    if ratings.empty:
        return []
    panels: list[Any] = list(leading_rows(ratings, ranked).groupby(["design", "phase", "rated"], sort=False))
    most_items = max(rows["item"].nunique() for _, rows in panels)
    headings = [panel_heading(f"Phase “{phase}”", design, conditions) for (design, phase, _), _ in panels]
    width = 9 if len(panels) > 1 else 6
    figure, axes = figures.panels(headings, _columns_for(len(panels)), height=1.5 + 0.3 * most_items, width=width)
    for ax, (_, rows) in zip(axes, panels, strict=True):
        plot_ratings(ax, rows)
    caption = (
        "The participants’ mean ratings (bars, with 95% confidence intervals), and the predictions of "
        f"{leading_in_words(ranked)} (points). The models were fitted to the choices alone. {RATING_ASSUMPTION}"
    )
    return [Picture("predicted_ratings", figures.legend(figure), caption)]


def plot_ratings(ax: Axes, ratings: pd.DataFrame) -> None:
    """Plot one condition, phase and outcome of `predicted_ratings`, with any observed rating as a bar."""
    first = ratings.iloc[0]
    low = first["scale_low"]
    high = first["scale_high"]
    if "observed" in ratings:
        observed = ratings.drop_duplicates("item")
        rows = range(len(observed))
        ax.barh(rows, observed["observed"] - low, left=low, color="#DDE1E6", height=0.8, label="observed")
        ax.hlines(rows, observed["ci_low"], observed["ci_high"], color=GREY, linewidth=1)
    figures.plot_profile(ax, ratings.filter(["model", "item", "predicted"]))
    ax.set(xlabel=plain(f"Rating of “{first['rated']}” ({low:g} to {high:g})"), ylabel="Item", xlim=(low, high))


def panel_heading(what: str, name: str, conditions: Conditions) -> str:
    """Head a panel with `what` it shows, under the name of its condition if there are several."""
    if len(conditions) == 1:
        return what
    return f"{conditions[name].heading}\n{what}".strip()


def leading_rows(rows: pd.DataFrame, ranked: Sequence[str]) -> pd.DataFrame:
    """Keep the rows of as many of the best models as a panel can show, and put their titles in the column model."""
    return pd.concat(
        rows.loc[rows["model"] == label].assign(model=model_title(label)) for label in ranked[:MOST_MODELS]
    )


def leading_in_words(ranked: Sequence[str]) -> str:
    """Say which models `leading_rows` keeps."""
    if len(ranked) == 1:
        return in_prose(ranked[0])
    return f"each of the first {MOST_MODELS} models" if len(ranked) > MOST_MODELS else "each model"


def _roles_to_draw(predictions: pd.DataFrame) -> list[str]:
    """Choose the common and the rare response, or else every response. Of only two, one mirrors the other."""
    roles = list(dict.fromkeys(predictions["role"]))
    if "C" in roles and "R" in roles:
        return ["C", "R"] if len(roles) > 2 else ["R"]
    return roles if len(roles) > 2 else roles[:1]


def _role_in_words(role: str, condition: ConditionLabels) -> str:
    if not condition.design.pairs:
        return f"“{role}”"
    if condition.words and role in ("C", "R"):
        return condition.words.common if role == "C" else condition.words.rare
    return role


def _columns_for(panels: int) -> int:
    if panels == 3:
        return 3
    return 2 if panels < 8 else 4
