"""The sections of a study file. defaults.toml says what each key means."""

import re
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from ...validation import Strict, any_case

ARROWS = {"left": "←", "up": "↑", "down": "↓", "right": "→"}
"""Keys that are written by name, and how a box shows them."""
SHAPE = "shape:"
_PICTURE_FILES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".svg", ".pdf", ".heic", ".eps")
"""The last four cannot be read, but must get a message and not be shown as words."""


def is_picture(name: str) -> bool:
    return name.lower().startswith(SHAPE) or name.lower().endswith(_PICTURE_FILES)


def _different(names: tuple[str, ...]) -> tuple[str, ...]:
    distinct = {name.strip().casefold() for name in names} - {""}
    if len(distinct) < len(names):
        raise ValueError("each entry must be filled in, and differ from the others")
    return names


def _feedback(text: str) -> str:
    for placeholder in re.findall(r"\{.*?\}", text):
        if placeholder not in ("{chosen}", "{correct}"):
            raise ValueError(placeholder + " is unknown. Use {chosen} and {correct}")
    return text


def _colour(text: str) -> str:
    if not re.fullmatch("#[0-9A-Fa-f]{6}", text):
        raise ValueError(f"{text!r} is not a colour. Write it like #0072B2")
    return text


def _key(name: str) -> str:
    is_character = len(name) == 1 and name.isprintable() and not name.isspace()
    if not is_character and name.casefold() not in ARROWS:
        raise ValueError(f"{name!r} cannot be an answer key. Give one character, or one of {', '.join(ARROWS)}")
    return name


def _not_by_label(names: object) -> object:
    if isinstance(names, dict):
        raise ValueError("cues' names are always shuffled, so give a list, such as ['fish', 'eggs']")
    return names


def _form_of_names(names: object) -> str:
    return "by label" if isinstance(names, dict) else "list"


Colour = Annotated[str, AfterValidator(_colour)]
Distinct = Annotated[tuple[str, ...], AfterValidator(_different)]
Names = Annotated[Distinct, Field(min_length=1)]
OutcomeNames = Annotated[
    Annotated[Distinct, Tag("list")] | Annotated[dict[str, str], Tag("by label")], Discriminator(_form_of_names)
]
Feedback = Annotated[str, AfterValidator(_feedback)]
Milliseconds = Annotated[float, Field(ge=0, le=600_000)]


class Timing(Strict):
    feedback_ms: Milliseconds
    gap_ms: Milliseconds
    jitter_ms: Milliseconds
    fixation_ms: Milliseconds
    acknowledge_ms: Milliseconds
    limit_ms: Milliseconds
    warning_ms: Milliseconds
    watch_ms: Milliseconds
    double_click_ms: Milliseconds


class Answering(Strict):
    by: Annotated[Literal["mouse", "keys"], any_case()]
    keys: Annotated[tuple[Annotated[str, AfterValidator(_key)], ...], AfterValidator(_different)]
    confidence: Annotated[Literal["never", "test", "always"], any_case()]
    confidence_points: int = Field(ge=2, le=9)


class Pages(Strict):
    example: bool
    announce_changes: bool
    rest_every: int = Field(ge=0)
    progress_bar: bool


class LabSection(Strict):
    """The [lab] section, which only the lab's window reads."""

    markers: str
    lock: bool


class Appearance(Strict):
    font: str
    text_direction: Annotated[Literal["auto", "ltr", "rtl"], any_case()]
    background: Colour
    ink: Colour
    box: Colour
    chosen_box: Colour
    bar_width_mm: float = Field(gt=0)
    bar_spacing_mm: float = Field(ge=0)
    colours: Annotated[tuple[Colour, ...], AfterValidator(_different)]


class Story(Strict):
    """The cover story for one kind of display: the outcomes' names, and the instructions."""

    cue_looks_key: ClassVar[tuple[str, str]] = ("appearance", "colours")
    """The section and the key that list what the cues can look like."""

    outcome_names: OutcomeNames
    shuffle_outcomes: bool
    caption: str
    instructions: str
    test_instructions: str
    stage_instructions: str
    rating_instructions: str
    watch_instructions: str

    @property
    def names(self) -> tuple[str, ...]:
        """All the outcomes' names, whether they are listed or given by label."""
        if isinstance(self.outcome_names, dict):
            return tuple(self.outcome_names.values())
        return self.outcome_names

    @property
    def is_shuffled(self) -> bool:
        """Whether the names are given to the outcomes at random for each person."""
        return self.shuffle_outcomes and not isinstance(self.outcome_names, dict)


class WordStory(Story):
    cue_looks_key: ClassVar[tuple[str, str]] = ("words", "cue_names")

    cue_names: Annotated[Names, BeforeValidator(_not_by_label)]
    no_cue: str
    missing_cue: str
    example_cues: Names


class DeviceWording(Strict):
    """The words that depend on whether people answer by mouse or by key."""

    answer: str
    prompt: str
    go_on: str
    hint: str
    slider: str
    points: str
    ready: str


class Wording(Strict):
    """The [text] section: what the pages, buttons and feedback say."""

    consent: str
    agree: str
    decline: str
    declined: str
    next: str
    back: str
    right: Feedback
    wrong: Feedback
    picture: str
    outcome: Feedback
    limit: str
    too_slow: str
    acknowledged: str
    confidence: str
    confidence_instructions: str
    least_confident: str
    most_confident: str
    rating: str
    least_likely: str
    most_likely: str
    confirm: str
    off_scale: str
    example: str
    read_again: str
    type_number: str
    type_text: str
    out_of_range: str
    not_a_number: str
    too_long: str
    skip: str
    rest: str
    resume: str
    stop_question: str
    stop: str
    go_on: str
    debrief: str
    closing: str
    finish: str


class ColourVision(Strict):
    ask: bool
    question: str
    answers: Names


class PhasePage(Strict):
    """The page before one phase, in place of any default. "" gives it none."""

    instructions: str


class Question(Strict):
    """A choice if it has `answers`, a number if it has a `range`, and otherwise a line of text."""

    text: str = Field(min_length=1)
    when: Annotated[Literal["before", "after", "never"], any_case()] = "before"
    answers: Annotated[Distinct, Field(max_length=24)] = ()
    range: tuple[float, float] | None = None
    optional: bool = False

    def names(self, name: str, outcomes: Iterable[str]) -> dict[str, str]:
        """Map the names under which its answers are stored to the outcomes that they are about.

        A question whose text holds ``{outcome}`` is put once for each outcome. Any other is put once, about none.
        """
        if "{outcome}" in self.text:
            return {f"{name}_{outcome}": outcome for outcome in outcomes}
        return {name: ""}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.answers and self.range:
            raise ValueError("give answers for a choice or range for a number, and not both")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range must be [lowest, highest]")
        return self


class ComprehensionCheck(Strict):
    """A question on the instructions, which must be answered rightly before the trials begin."""

    text: str = Field(min_length=1)
    answers: Annotated[Distinct, Field(min_length=2, max_length=24)]
    correct: str

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        if self.correct not in self.answers:
            raise ValueError(f"correct must be one of its answers, spelt the same: {', '.join(self.answers)}")
        return self
