"""A person's way through their plan, which a criterion can shorten."""

from collections.abc import Iterable

from ...design.schema import Design


class Course:
    """The plan holds every trial that could come. Which do come follows from the responses alone, so a run that
    is resumed, or read back from its file, finds the same way.

    `place` is the next trial's line in the plan, from 0. `answers` are pairs for `answer`.
    """

    def __init__(self, design: Design, answers: Iterable[tuple[str, str]] = ()) -> None:
        self.place, self._phases = 0, list(design.phases)
        self._right: list[bool | None] = []
        self._accuracies: list[float] = []
        for correct, response in answers:
            if not self.finished:
                self.answer(correct, response)

    @property
    def finished(self) -> bool:
        return not self._phases

    @property
    def opens_phase(self) -> bool:
        return not (self._right or self._accuracies)

    def answer(self, correct: str, response: str) -> None:
        """Take a trial's feedback and response, each "" if there was none. No response counts as wrong."""
        phase = self._phases[0]
        self.place += 1
        self._right.append(response.casefold() == correct.casefold() if correct else None)
        if len(self._right) < phase.block_size:
            return
        scored, self._right = [each for each in self._right if each is not None], []
        self._accuracies.append(sum(scored) / max(len(scored), 1))
        if len(self._accuracies) == phase.blocks or (phase.until and phase.until.met_after(self._accuracies)):
            self.place += (phase.blocks - len(self._accuracies)) * phase.block_size
            self._phases, self._accuracies = self._phases[1:], []
