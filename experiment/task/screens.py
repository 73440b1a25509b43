"""The kinds of screen that a participant meets, as plain data that says what is shown but not where."""

from dataclasses import dataclass

from ..study.settings.sections import Question

BACK = -1
"""Stands for a page's Back button, where a button's index is expected."""
NO_BOX = -1


@dataclass(frozen=True)
class TrialScreen:
    """One screen of a trial: the cues over a row of boxes. Feedback and the confidence scale are such screens too.

    Attributes
    ----------
    number : the participant's trial number, from 1
    looks : each cue's colour, word or picture, in the order shown
    heights : each bar's height in mm, or None if the cues are not bars
    caption : the line that introduces the cues
    boxes : the name or picture on each box, from left to right
    keys : each box's key, or nothing if boxes are clicked
    chosen, correct : the boxes to mark as the participant's choice and as the right answer, or `NO_BOX`
    message : the feedback, or another line over the boxes
    hint : a smaller line under the boxes
    progress : the share of the session that is done, or None for no progress bar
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


@dataclass(frozen=True)
class FeedbackScreen:
    """What follows a choice or a missed time limit, and for how long. `kind` is its title in a preview."""

    kind: str
    screen: TrialScreen
    ms: float


@dataclass(frozen=True)
class Page:
    """Text of any length, over some buttons.

    Attributes
    ----------
    back : whether it has a button that leads to the page before
    picture : a picture to show under the text
    example : a trial to show in miniature under the text
    expected : the button that someone who agrees and understands would press
    """

    text: str
    buttons: tuple[str, ...]
    back: bool = False
    picture: str = ""
    example: TrialScreen | None = None
    expected: int = 0

    @property
    def has_text(self) -> bool:
        """A study leaves a page out by giving it no text."""
        return bool(self.text.strip())


@dataclass(frozen=True)
class QuestionScreen:
    """A question as it is put to a participant, whose answer is stored under `name`.

    `picture` is the outcome that it asks about, if that outcome is shown as a picture.
    """

    name: str
    question: Question
    picture: str = ""
