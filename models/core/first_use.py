"""The checks that a user's model goes through on its first use, so that it is never silently wrong.

They take a few plain runs of one or two people. Built-in models skip them, because the tests hold those to more.
"""

import threading
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ...experiment import Sample
from .interfaces import ReplayableModel, StepwiseModel
from .learner_replay import LearnerReplay
from .mistakes import ModelError, naming_the_line
from .outside_variables import OutsideSnapshot
from .quantities import PROBABILITY
from .replay import Replay
from .session_replay import SessionReplay
from .state_check import check_states

_TOLERANCE = 1e-7
"""Two runs agree if no number differs by more than this."""
_ROUNDING = 1e-12
"""A relative change in the parameters that is a good deal larger than any error of rounding."""
_ROUNDING_MARGIN = 100
_SHARE_MOVED = 0.1
_TOWARDS = 0.37
"""The second set of values lies `_SHARE_MOVED` of the way from each default to this point of its range."""


class FirstUseVerdict(NamedTuple):
    """What the checks found in a model that they did not refuse."""

    warnings: Sequence[str] = ()
    must_run_plain: bool = False


_LOCK = threading.RLock()
_verdicts: WeakKeyDictionary[type, dict[tuple, FirstUseVerdict]] = WeakKeyDictionary()


def checked_session_replay(model: ReplayableModel, sample: Sample) -> Replay:
    """Prepare to replay a model that is written as a session."""
    replay = SessionReplay(model, sample)
    _check_once(replay, lambda: _check_session(model, _two_people(sample)))
    return replay


def checked_learner_replay(model: StepwiseModel, sample: Sample) -> Replay:
    """Prepare to replay a `Learner`."""
    replay = LearnerReplay(model, sample)
    verdict = _check_once(replay, lambda: _check_learner(model, _two_people(sample)))
    if verdict.must_run_plain:
        return LearnerReplay(model.changed(compiled=False), sample)
    return replay


def _check_once(replay: Replay, check: Callable[[], FirstUseVerdict]) -> FirstUseVerdict:
    """Check each form of a model once on each kind of display, since its code may branch on those."""
    if replay.is_built_in or not replay.shown.any():
        return FirstUseVerdict()
    model = replay.model
    is_compiled = getattr(model, "compiled", False)
    key = (frozenset(model.fixed.items()), is_compiled, replay.inputs.bars, replay.inputs.graded)
    with _LOCK:
        verdicts = _verdicts.setdefault(type(model), {})
        if key not in verdicts:
            verdicts[key] = check()
    for text in verdicts[key].warnings:
        warnings.warn(text, stacklevel=1)
    return verdicts[key]


def _two_people(sample: Sample) -> Sample:
    """Take the person with the most trials, and one more if there is one."""
    lengths = (sample.slots >= 0).sum(axis=1)
    longest_first = np.argsort(-lengths, kind="stable")[:2]
    return sample.take(longest_first[lengths[longest_first] > 0])


def _check_session(model: ReplayableModel, sample: Sample) -> FirstUseVerdict:
    replay = SessionReplay(model, sample)
    snapshot = OutsideSnapshot(model)
    try:
        _check_repeatable(replay, snapshot, [PROBABILITY])
    finally:
        snapshot.restore()
    return FirstUseVerdict()


def _check_learner(model: StepwiseModel, sample: Sample) -> FirstUseVerdict:
    replay = LearnerReplay(model, sample)
    snapshot = OutsideSnapshot(model)
    try:
        runs = _check_repeatable(replay, snapshot, [PROBABILITY, *model.quantities])
        disagreement = _compare_with_compiled(replay, snapshot, runs) if model.compiled else None
        snapshot.restore()
        with np.errstate(all="ignore"), naming_the_line(model.name):
            doubts = check_states(model, replay.arrays, 0, runs[-1].values)
    finally:
        snapshot.restore()
    if disagreement:
        return FirstUseVerdict([*doubts, disagreement], must_run_plain=True)
    return FirstUseVerdict(doubts)


class _PlainRun(NamedTuple):
    """The first person's run under some `values`, and the outside variables that it changed."""

    values: np.ndarray
    outputs: np.ndarray
    failed: np.ndarray
    changed: list[str]


def _check_repeatable(replay: Replay, snapshot: OutsideSnapshot, quantities: list[str]) -> list[_PlainRun]:
    """Refuse a model that gives a person other results when someone else has been run first.

    The first person is run, then the last, then the first again. `snapshot.restore` undoes whatever a run changed
    outside the model's states, and names it.

    Returns
    -------
    The runs that were made from a fresh start: at the defaults and, if the model runs there, at other values.
    """

    def fresh_run(values: np.ndarray) -> _PlainRun:
        outputs, failed = replay.run_plain(0, values, quantities)
        return _PlainRun(values, outputs, failed, snapshot.restore())

    defaults = replay.model.vector()
    runs = [fresh_run(defaults)]
    if runs[0].failed.any():
        _refuse_fatal_cause(replay, defaults)
        snapshot.restore()
    try:
        runs.append(fresh_run(_off_the_defaults(replay.model)))
    except ModelError:  # these values are our choice, and the user may never ask for any like them
        snapshot.restore()

    baseline = runs[-1]
    last_person = len(replay.shown) - 1
    replay.run_plain(last_person, defaults, quantities)
    again, _ = replay.run_plain(0, baseline.values, quantities)
    changed = snapshot.restore()
    if np.allclose(again, baseline.outputs, rtol=_TOLERANCE, atol=_TOLERANCE, equal_nan=True):
        return runs
    if changed:
        raise _kept_outside(replay, changed, "the same person gets other results from one run to the next")
    raise ModelError(
        f"The results of {replay.model.name} differ each time it runs on the same person. It must not draw random "
        "numbers, or keep anything from one run to the next."
    )


def _off_the_defaults(model: ReplayableModel) -> np.ndarray:
    """Move each free parameter a little, since a default such as 0 or 1 can hide a part of the model."""
    values = model.vector()
    for column, parameter in enumerate(model.parameters):
        if parameter.name not in model.fixed:
            target = (1 - _TOWARDS) * parameter.low + _TOWARDS * parameter.high
            values[column] = (1 - _SHARE_MOVED) * values[column] + _SHARE_MOVED * target
    return values


def _compare_with_compiled(replay: LearnerReplay, snapshot: OutsideSnapshot, runs: list[_PlainRun]) -> str | None:
    """Refuse a model if its compiled probabilities differ from its plain ones for a reason that can be named.

    Returns
    -------
    The text of a warning, if they differ for any other reason.
    """
    error = replay.compile((PROBABILITY,))
    snapshot.restore()
    if error:  # the replay that is really used will say so
        return None
    for run in runs:
        trial = _first_disagreement(replay, run)
        snapshot.restore()
        if trial is None:
            continue
        _refuse_fatal_cause(replay, run.values)
        if run.changed:
            raise _kept_outside(replay, run.changed, "it gives other results compiled than as plain Python")
        return (
            f"{replay.model.name} runs as plain Python, often thousands of times more slowly, because compiled it "
            f"gives other probabilities, from trial {trial + 1} of one person on. Look for a comparison that "
            "rounding can decide, such as == between two sums, and for a negative number raised to a power."
        )
    return None


def _first_disagreement(replay: LearnerReplay, run: _PlainRun) -> int | None:
    """Find the first trial on which the compiled and plain probabilities differ by more than rounding explains."""
    outcomes = replay.inputs.outcomes
    plain = run.outputs[:, :outcomes]
    compiled, compiled_failed = replay.list_quietly(run.values, [PROBABILITY])
    gaps = abs(compiled[: len(plain)] - plain).max(axis=1)
    gaps[np.logical_or.accumulate(run.failed)] = 0  # once a model has failed, its numbers mean nothing
    if (gaps <= _TOLERANCE).all():
        return None

    # Some models magnify rounding from trial to trial. Then a tiny change in the parameters is magnified as well.
    nudged, _ = replay.run_plain(0, run.values * (1 + _ROUNDING), [PROBABILITY])
    sensitivity = np.maximum.accumulate(abs(nudged - plain).max(axis=1))
    if compiled_failed[0] and not run.failed.any():  # that is no matter of rounding
        sensitivity[:] = 0
    unexplained = np.flatnonzero(gaps > _TOLERANCE + _ROUNDING_MARGIN * sensitivity)
    return int(unexplained[0]) if len(unexplained) else None


def _refuse_fatal_cause(replay: Replay, values: np.ndarray) -> None:
    cause = replay.cause_of_failure(0, values)
    if cause and cause.is_fatal:
        raise ModelError(cause.message(replay.model.name))


def _kept_outside(replay: Replay, labels: list[str], symptom: str) -> ModelError:
    if isinstance(replay, LearnerReplay):
        advice = "Keep whatever lasts from trial to trial in a State, and not in a list on the class or in a global."
    else:
        advice = "Keep whatever changes in the local variables of session, and not on the class or in a global."
    return ModelError(
        f"The model {replay.model.name} changes {' and '.join(labels)} as it runs, which every person and every set "
        f"of parameters share. So {symptom}. {advice}"
    )
