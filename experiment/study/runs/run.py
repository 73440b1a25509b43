"""What a record keeps of one person’s session."""

import csv
from typing import Literal

from pydantic import Field

from ...files import FORMAT, Strict
from ..settings.study_file import Settings

Progress = Literal["started", "stopped", "declined", "complete"]


class Calibration(Strict):
    format: int = FORMAT
    px_per_mm: float = Field(ge=1, le=40)
    resolution: tuple[int, int]
    method: Literal["matched", "typed"]
    made: str


class Screen(Strict):
    """The window as it was. `px_per_mm` is the scale drawn at, which only in a pilot can differ from the true one."""

    number: int
    size: tuple[int, int]
    px_per_mm: float
    calibration: Calibration | None


class Sitting(Strict):
    """One stretch of a run. Each after the first marks a break."""

    first_trial: int
    started: str
    computer: str
    computer_id: str = ""
    software: dict[str, str]
    screen: Screen | None
    ended: str = ""
    ended_by: str = ""


class Run(Strict):
    """One participant's session. `schedule` is the plan of every trial, as lines of CSV.

    All of a run's randomness comes from `seed`. Unless it is a `secret_seed`, it follows from the study's seed
    and the ID, so the trial order gives the ID away.
    """

    participant: str
    status: Progress
    seed: int
    secret_seed: bool = False
    condition: str = ""
    consented: bool = False
    colour_vision: str | None = None
    answers: dict[str, str] = {}
    cue_looks: dict[str, str]
    outcome_names: dict[str, str]
    sittings: tuple[Sitting, ...] = Field(min_length=1)
    settings: Settings
    schedule: tuple[str, ...]

    def plan(self) -> list[dict[str, str]]:
        """Every trial that could come, as cells of text."""
        return list(csv.DictReader(self.schedule))

    @property
    def unanswered(self) -> bool:
        """Whether a question for the end of the session is still open."""
        questions = [(name, each) for name, each in self.settings.questions.items() if each.when == "after"]
        names = (name for key, each in questions for name in each.names(key, self.outcome_names))
        return any(name not in self.answers for name in names)
