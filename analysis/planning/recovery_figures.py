"""The figures of `recover` and `discriminate`."""

import pandas as pd

from ...experiment.study.names import file_name
from ...models.core.model_titles import in_prose
from ..report import figures
from ..report.page import Picture
from .discrimination import Discrimination
from .recovery import Recovery


def recovery_pictures(result: Recovery) -> list[Picture]:
    """Draw which models were selected, if there are several, and then each model's true and recovered parameters."""
    pictures = []
    if len(result.models) > 1:
        figure, (left, right) = figures.panels(["Confusion", "Inversion"], height=_matrix_height(len(result.models)))
        figures.plot_matrix(left, result.confusion, "generating", "selected")
        figures.plot_matrix(right, result.inversion, "selected", "generating")
        caption = (
            "Left: what is selected when each model is true. Right: what was true when each model is selected, if all "
            "are equally likely beforehand."
        )
        pictures.append(Picture("confusion", figure, caption))
    for number, model in enumerate(result.models, 1):
        if not model.free:
            continue
        estimates = result.estimates.loc[result.estimates["model"] == model.label]
        figure, axes = figures.squares([parameter.name for parameter in model.free], 2.2)
        for ax, parameter in zip(axes, model.free, strict=True):
            on_log_axes = parameter.scale == "log" and parameter.low > 0
            figures.plot_recovery(ax, estimates.loc[estimates["parameter"] == parameter.name], on_log_axes)
        caption = f"True against recovered parameters of {in_prose(model.label)}. The line marks perfect recovery."
        pictures.append(Picture(f"recovery_{number}_{file_name(model.label)}", figure, caption))
    return pictures


def discrimination_pictures(result: Discrimination) -> list[Picture]:
    """Draw which models each test selects, if that was checked, and then the predictions for each design."""
    pictures = []
    if result.recoveries:
        headings = [f"{test.capitalize()} test" for test in result.recoveries]
        figure, axes = figures.panels(headings, height=_matrix_height(len(result.models)))
        for ax, recovery in zip(axes, result.recoveries.values(), strict=True):
            figures.plot_matrix(ax, recovery.confusion, "generating", "selected")
        pictures.append(Picture("confusion", figure, "What BIC selects when each model is true."))
    for number, design in enumerate(result.designs, 1):
        pictures.append(_predictions_picture(f"predictions_{number}", result.predictions, design.name))
    return pictures


def _predictions_picture(name: str, predictions: pd.DataFrame, design: str) -> Picture:
    roles = list(predictions["role"].unique())
    rows = predictions.loc[predictions["design"] == design]
    headings = [f"{role} responses" for role in roles]
    figure, axes = figures.panels(headings, columns=2, height=1.1 + 0.26 * rows["item"].nunique())
    for ax, role in zip(axes, roles, strict=True):
        figures.plot_profile(ax, rows.loc[rows["role"] == role])
    caption = f"Predictions for {design}: the mean and the middle 80% over plausible parameters, before a rival refits."
    return Picture(name, figures.legend(figure), caption)


def _matrix_height(models: int) -> float:
    return 2.4 + 0.3 * models
