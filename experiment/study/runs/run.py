"""What a record keeps of one person's session."""

import csv
from typing import Literal

from pydantic import Field

from ...files import short_digest
from ...validation import FORMAT, Strict
from ..settings.run_settings import Settings

RunStatus = Literal["started", "stopped", "declined", "complete"]


class Calibration(Strict):
    """How large a screen's pixels are, how that was found, and whether the task can move its pointer."""

    format: int = FORMAT
    px_per_mm: float = Field(ge=1, le=40)
    resolution: tuple[int, int]
    method: Literal["matched", "typed"]
    made: str
    moves_pointer: bool = True


class Screen(Strict):
    """The window as it was. `px_per_mm` is the scale drawn at, which can differ from the true one only in a pilot."""

    number: int
    size: tuple[int, int]
    px_per_mm: float
    calibration: Calibration | None


class Sitting(Strict):
    """One unbroken stretch of a run. Resuming begins another.

    `marker_faults` says how the lab's function for event markers failed or was late, if it did.
    """

    first_trial: int
    started: str
    computer: str
    computer_id: str = ""
    software: dict[str, str]
    screen: Screen | None
    ended: str = ""
    ended_by: str = ""
    marker_faults: str = ""


class OnlineOrigin(Strict):
    """Where a run that was made in a browser came from.

    Attributes
    ----------
    bundle, place : the published bundle, and which of its scripts was shown
    person : the keyed hash of the recruitment ID, which all of one person's runs share
    journal : the journal's random name
    last_event : the sitting and number of the last event that has been collected
    digest : of the events that have been collected, so that a journal which tells another story is noticed
    flags : what the researcher should know about the run, in words
    """

    bundle: str
    place: int
    person: str
    journal: str
    last_event: tuple[int, int]
    digest: str
    flags: tuple[str, ...] = ()


class Run(Strict):
    """One participant's session.

    Attributes
    ----------
    seed : the source of all the run's randomness
    secret_seed : whether the seed was drawn at random. If not, it follows from the study's seed and the ID, so
        the trial order gives the ID away.
    pictures : the digest of each picture file's content, by its name
    schedule : the plan of every trial, as lines of CSV
    """

    participant: str
    status: RunStatus
    seed: int
    secret_seed: bool = False
    condition: str = ""
    consented: bool = False
    colour_vision: str | None = None
    answers: dict[str, str] = {}
    cue_looks: dict[str, str]
    outcome_names: dict[str, str]
    pictures: dict[str, str] = {}
    online: OnlineOrigin | None = None
    sittings: tuple[Sitting, ...] = Field(min_length=1)
    settings: Settings
    schedule: tuple[str, ...]

    @property
    def started(self) -> str:
        return self.sittings[0].started

    @property
    def key(self) -> str:
        """What every copy of this run shares, and no other run. It does not give the seed away."""
        return short_digest(f"{self.seed} {self.started} {self.sittings[0].computer}".encode())

    def plan(self) -> list[dict[str, str]]:
        """List every trial that could come, as cells of text."""
        return list(csv.DictReader(self.schedule))

    @property
    def unanswered(self) -> bool:
        """Whether a question for the end of the session is still open."""
        for name, question in self.settings.questions.items():
            if question.when == "after" and question.names(name, self.outcome_names).keys() - self.answers.keys():
                return True
        return False
