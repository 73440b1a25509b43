"""A person's way through their plan, which a criterion can shorten."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...design.phases import Criterion, Phase
from ...design.schema import Design


@dataclass(frozen=True)
class Gate:
    """A phase's criterion at the end of one block, as counts of right answers.

    Attributes
    ----------
    size : the trials in a block
    needed : the right answers that each of the latest blocks must have, earliest first
    """

    size: int
    needed: tuple[int, ...]

    def is_met(self, right: Sequence[bool]) -> bool:
        """Say whether the phase ends here. `right` says of each trial so far whether its answer was right."""
        latest = right[-self.size * len(self.needed) :]
        counts = np.reshape(latest, (-1, self.size)).sum(axis=1)
        return bool((counts >= self.needed).all())


def gate_after(phase: Phase, has_feedback: Sequence[bool]) -> Gate | None:
    """Return the gate that follows some trials of a phase, or None if the phase cannot end early there.

    `has_feedback` has an entry for each of the phase's trials so far.
    """
    blocks, into_block = divmod(len(has_feedback), phase.block_size)
    if not phase.until or into_block or not phase.until.blocks <= blocks < phase.blocks:
        return None
    latest = has_feedback[-phase.block_size * phase.until.blocks :]
    scored = np.reshape(latest, (-1, phase.block_size)).sum(axis=1)
    return Gate(phase.block_size, tuple(_fewest_right(phase.until, int(count)) for count in scored))


def _fewest_right(criterion: Criterion, scored: int) -> int:
    """Count the right answers that reach a criterion's accuracy, in a block with so many trials with feedback."""
    trials = max(scored, 1)
    accuracies = np.arange(trials + 1) / trials
    reached = Criterion(accuracy=criterion.accuracy).met_after(accuracies[:, None])
    return int(reached.argmax())


class Course:
    """Follows one person's responses, and knows which trial of their plan comes next.

    The plan holds every trial that could come. Which ones do come follows from the responses alone, by the gates
    that the run's timeline has too. So a run that is resumed, or read back from its file, finds the same way.

    Parameters
    ----------
    answers : the feedback and the response of each trial so far

    Attributes
    ----------
    place : the next trial's line in the plan, from 0
    last : the line of the trial before it, or None at the start
    right : whether each trial so far was answered rightly
    """

    def __init__(self, design: Design, answers: Iterable[tuple[str, str]] = ()) -> None:
        self.place = 0
        self.last: int | None = None
        self.right: list[bool] = []
        self._design = design
        self._phases_left = list(design.phases)
        self._has_feedback: list[bool] = []  # for the trials of the present phase
        for correct, response in answers:
            if not self.finished:
                self.answer(correct, response)

    @property
    def finished(self) -> bool:
        return not self._phases_left

    def answer(self, correct: str, response: str) -> None:
        """Take a trial's feedback and response. Each is "" if there was none."""
        self.last = self.place
        self.place += 1
        self.right.append(correct != "" and response.casefold() == correct.casefold())
        self._has_feedback.append(correct != "")

        phase = self._phases_left[0]
        trials_left = phase.blocks * self._design.rows_in_block(phase) - len(self._has_feedback)
        gate = gate_after(phase, self._has_feedback)
        if trials_left == 0 or (gate and gate.is_met(self.right)):
            self.place += trials_left
            self._phases_left.pop(0)
            self._has_feedback = []
