"""Pictures every kind of screen in a study without opening a window, and estimates how long a run takes."""

import io
from dataclasses import dataclass
from pathlib import Path

from ...study.settings.study_file import Condition
from ..run_length import run_length
from ..study_checks import open_study
from .layout import Layout
from .preflight import check_screens_fit, fitting_scale, sample_scenes, sample_script
from .scene import paint
from .widgets import NOMINAL_PX_PER_MM, REFERENCE_SIZE


@dataclass(frozen=True)
class Walkthrough:
    """The preview of one condition.

    Attributes
    ----------
    screens : the content of a PNG file for each screen, by its title
    trials, minutes : the least and the most that a run takes. They differ only if the design has a criterion.
    """

    condition: Condition
    screens: dict[str, bytes]
    trials: tuple[int, int]
    minutes: tuple[float, float]


@dataclass(frozen=True)
class Preview:
    """The preview of each of a study's conditions, on a screen of `size` pixels.

    `folder` and `power` are the folders of the study and of any report of `power`, for the drafted preregistration.
    """

    study: str
    size: tuple[int, int]
    walkthroughs: tuple[Walkthrough, ...]
    folder: Path
    power: Path | None = None


def preview(study: str | Path, size: tuple[int, int] = REFERENCE_SIZE, power: str | Path | None = None) -> Preview:
    """Picture a study's screens, after the same checks as a run.

    Parameters
    ----------
    study : the study folder
    size : the screen's width and height in pixels
    power : the folder of a report of `power`, for the drafted preregistration

    Returns
    -------
    A result for `write_report`. Its `walkthroughs` have each condition's screens as PNG files, and its length.

    Examples
    --------
    >>> import tempfile
    >>> from ibre.experiment import init_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     (walkthrough,) = preview(init_study(folder, "allergist-blocking")).walkthroughs
    >>> list(walkthrough.screens)[0], walkthrough.trials
    ('consent', (82, 82))
    """
    folder = Path(study)
    settings, designs = open_study(folder)
    conditions = settings.conditions(designs)
    # Bars take the same share of any screen's height, if they fit.
    px_per_mm, _ = fitting_scale(size, NOMINAL_PX_PER_MM * size[1] / REFERENCE_SIZE[1], conditions)
    walkthroughs = []
    for condition in conditions:
        layout = Layout(size, px_per_mm, condition.settings, folder)
        walkthroughs.append(_walkthrough(condition, layout))
    folder = folder.resolve()
    return Preview(folder.name, size, tuple(walkthroughs), folder, Path(power).resolve() if power else None)


def _walkthrough(condition: Condition, layout: Layout) -> Walkthrough:
    script = sample_script(condition)
    check_screens_fit(script, layout)
    screens = {}
    for title, scene in sample_scenes(script, layout):
        file = io.BytesIO()
        paint(scene, layout.size, layout.appearance).save(file, "PNG")
        screens[title] = file.getvalue()
    fewest_trials, least_minutes = run_length(script.run, script.design, meets_criteria=True)
    most_trials, most_minutes = run_length(script.run, script.design, meets_criteria=False)
    return Walkthrough(condition, screens, (fewest_trials, most_trials), (least_minutes, most_minutes))
