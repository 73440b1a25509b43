"""A person's way through their plan, which a criterion can shorten."""

from collections.abc import Iterable

from ...design.phases import block_accuracy
from ...design.schema import Design


class Course:
    """Follows one person's responses, and knows which trial of their plan comes next.

    The plan holds every trial that could come. Which ones do come follows from the responses alone, so a run that
    is resumed, or read back from its file, finds the same way.

    Parameters
    ----------
    answers : the feedback and the response of each trial so far

    Attributes
    ----------
    place : the next trial's line in the plan, from 0
    """

    def __init__(self, design: Design, answers: Iterable[tuple[str, str]] = ()) -> None:
        self.place = 0
        self._phases_left = list(design.phases)
        self._block: list[tuple[str, str]] = []
        self._accuracies: list[float] = []
        for correct, response in answers:
            if not self.finished:
                self.answer(correct, response)

    @property
    def finished(self) -> bool:
        return not self._phases_left

    @property
    def opens_phase(self) -> bool:
        """Whether the next trial is the first of its phase."""
        return not self._block and not self._accuracies

    def answer(self, correct: str, response: str) -> None:
        """Take a trial's feedback and response. Each is "" if there was none."""
        self.place += 1
        self._block.append((correct.casefold(), response.casefold()))
        if len(self._block) == self._phases_left[0].block_size:
            self._end_block()

    def _end_block(self) -> None:
        phase = self._phases_left[0]
        right = [response == correct for correct, response in self._block]
        has_feedback = [correct != "" for correct, _ in self._block]
        self._accuracies.append(float(block_accuracy(right, has_feedback)))
        self._block = []
        blocks_left = phase.blocks - len(self._accuracies)
        if blocks_left == 0 or (phase.until and phase.until.met_after(self._accuracies)):
            self.place += blocks_left * phase.block_size
            self._phases_left.pop(0)
            self._accuracies = []
