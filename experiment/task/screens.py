"""The kinds of screen that a participant meets, as plain data that says what is shown but not where.

Each screen that the session shows carries, as `step`, the name of its step in the timeline.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..study.settings.sections import Question

BACK = -1
"""Stands for a page's Back button, where a button's index is expected."""
NO_BOX = -1


@dataclass(frozen=True)
class Scale:
    """A rating scale from `low` to `high`. An answer is a point's index, from 0 for `low`.

    The scale runs from left to right in every language, and each label stands at its own end.

    Attributes
    ----------
    confirm : the name of the button that ends a rating on a slider. Numbered points have none.
    slider : whether it is a line with no starting position. If not, the screen's boxes are its points.
    decimals : the decimal places of a rating. Only a slider over a short scale has any.
    """

    low: int
    high: int
    low_label: str
    high_label: str
    slider: bool = False
    confirm: str = ""
    decimals: int = 0

    @property
    def points(self) -> Sequence[float]:
        """The values that a rating can take."""
        parts = 10**self.decimals
        steps = range(self.low * parts, self.high * parts + 1)
        return [step / parts for step in steps] if self.decimals else steps


@dataclass(frozen=True)
class TrialScreen:
    """One screen of a trial: the cues over a row of boxes or a scale. Feedback is such a screen too.

    Attributes
    ----------
    number : the participant's trial number, from 1
    looks : each cue's colour, word or picture, in the order shown
    heights : each bar's height in mm, or None if the cues are not bars
    caption : the line that introduces the cues
    boxes : the name or picture on each box, from left to right. A slider has none.
    keys : each box's key, or nothing if boxes are clicked
    chosen, correct : the boxes to mark as the participant's choice and as the right answer, or `NO_BOX`
    message : the feedback, or another line over the boxes
    hint : a smaller line under the boxes
    progress : the share of the session that is done, or None for no progress bar
    scale : the scale, if the screen asks for a rating of an outcome or of confidence
    picture : the outcome that the message refers to, if that is a picture and is in no box
    gap_ms, fixation_ms : how long a blank screen, and then a fixation cross, come before it
    limit_ms : the time allowed for an answer, or 0 for no limit. A watched trial stays for this long.
    line : the trial's line in the run's plan, from 0
    """

    number: int
    looks: tuple[str, ...]
    heights: tuple[float, ...] | None
    caption: str
    boxes: tuple[str, ...]
    keys: tuple[str, ...] = ()
    chosen: int = NO_BOX
    correct: int = NO_BOX
    message: str = ""
    hint: str = ""
    progress: float | None = None
    scale: Scale | None = None
    picture: str = ""
    gap_ms: float = 0
    fixation_ms: float = 0
    limit_ms: float = 0
    line: int = 0
    step: str = ""

    @property
    def options(self) -> int:
        """The number of different answers that the screen takes."""
        return len(self.scale.points) if self.scale else len(self.boxes)

    def needs_confirming(self, by_keys: bool) -> bool:
        """Say whether its answer takes more than one press, as on a slider or where 10 must be typed."""
        if not self.scale:
            return False
        return self.scale.slider or (by_keys and not self.keys)


@dataclass(frozen=True)
class FeedbackScreen:
    """What follows an answer or a missed time limit.

    Attributes
    ----------
    kind : its title in a preview
    ms : how long it stays. With 0 it is not shown.
    can_leave : whether the participant may go on sooner, by a click or the space bar
    """

    kind: str
    screen: TrialScreen
    ms: float
    can_leave: bool = False


@dataclass(frozen=True)
class Page:
    """Text of any length, over some buttons.

    Attributes
    ----------
    back : whether it has a button that leads to the page before
    picture : a picture to show under the text
    example : a trial to show in miniature under the text
    expected : the button that someone who agrees and understands would press
    last : whether its button ends the session
    """

    text: str
    buttons: tuple[str, ...]
    back: bool = False
    picture: str = ""
    example: TrialScreen | None = None
    expected: int = 0
    last: bool = False
    step: str = ""

    @property
    def has_text(self) -> bool:
        """A study leaves a page out by giving it no text."""
        return bool(self.text.strip())


@dataclass(frozen=True)
class ReadyScreen:
    """Text with no button, between a page and a trial. It waits for the space bar, or with the mouse for a click."""

    text: str
    step: str = ""


@dataclass(frozen=True)
class EntryRule:
    """How much may be typed in answer to a question, and what is said about it. `typed_answers` applies it.

    Attributes
    ----------
    longest : the most characters that can be typed
    advice : the line under the field
    too_long : takes the place of `advice` when a character is refused
    not_a_number, out_of_range : take the place of `advice` when such an answer is sent
    """

    longest: int
    advice: str
    too_long: str
    not_a_number: str
    out_of_range: str


@dataclass(frozen=True)
class QuestionScreen:
    """A question that takes a typed answer, which is stored under `name`.

    Attributes
    ----------
    picture : the outcome that it asks about, if that outcome is shown as a picture
    back : whether it has a button that leads to the page before
    earlier : the answer that was given before, if the participant has come back to it. The field starts with this.
    """

    name: str
    question: Question
    rule: EntryRule
    picture: str = ""
    back: bool = False
    earlier: str = ""
    step: str = ""
