"""One trial of a `Learner`. The same lines serve real arrays and stand-ins, which is why the two agree."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...experiment import InputError
from ..core.trial import Array, Feedback, Reader, Trial
from . import graph
from .fields import Fields, PlainReader, SymbolReader
from .graph import OUTCOME, Program
from .symbols import NotCompiled, Symbol

if TYPE_CHECKING:
    from ..core.learner import Learner

FLOOR = 1e-10
"""No response is given a lower probability than this, so a hopeless fit is large but finite."""
PROBABILITY = "probability"
RESPONSE, LAPSE = graph.source("trial", "response", ()), graph.source("parameter", "lapse rate", ())
"""Inputs that change from call to call. A response of -1 marks a trial that is not wanted."""


class Step(NamedTuple):
    """The model's quantities once it has responded, and once it has learned."""

    responded: dict[str, Array]
    learned: dict[str, Array]
    choice: "Choice"


def begin(model: "Learner", parameters: Mapping[str, Array], reader: Reader) -> dict[str, Array]:
    blank = {name: reader.shaped(0.0, each.axes) for name, each in model.quantities.items() if each.lasting}
    learner = model.changed(**parameters, **blank)
    learner.begin()
    for name in vars(learner).keys() - {*vars(model), *parameters, *blank}:
        _refuse_undeclared(model, name)
    return _held(learner, reader)


def advance(model: "Learner", known: Mapping[str, Array], reader: Reader, feedback: bool) -> Step:
    """`known` holds the parameters and the state. Nothing else outlives a trial."""
    given = {name: value.copy() for name, value in known.items()}
    learner, trial = model.changed(**given), Trial(reader)
    odds = _shaped(model, "What respond returns", learner.respond(trial), (OUTCOME,), reader)
    choice = Choice(odds, trial.offered)
    responded = _held(learner, reader) | {PROBABILITY: choice.probabilities}
    if not feedback:
        return Step(responded, responded, choice)
    learner.learn(Feedback(reader))
    for name, value in vars(learner).items():
        lasting = name in given or name in vars(model) or hasattr(type(model), name)
        if lasting and name not in model.quantities and value is not given.get(name, vars(model).get(name)):
            _refuse_undeclared(model, name)
    learned = _held(learner, reader)
    for name, each in model.quantities.items():
        if each.lasting and OUTCOME in each.axes:
            offered = trial.offered[tuple(slice(None) if axis == OUTCOME else None for axis in each.axes)]
            learned[name] = np.where(offered, learned[name], responded[name])
    return Step(responded, learned, choice)


class Choice:
    """Among the offered outcomes, on the last axis. Odds that make no probabilities are broken, and give a guess."""

    def __init__(self, odds: Array, offered: Array) -> None:
        self.odds = np.where(offered, odds, 0)
        total = self.odds.sum(axis=-1)
        self.sound: Array = np.where(total < np.inf, np.where((self.odds < 0).any(axis=-1), 0, total), 0) > 1e-300
        self.scale, self.guess, self.offered = 1 / total, 1 / offered.sum(axis=-1), offered

    @property
    def probabilities(self) -> Array:
        sound, scale, guess = (np.expand_dims(each, -1) for each in (self.sound, self.scale, self.guess))
        return np.where(sound, self.odds * scale, self.offered * guess)

    def likelihood(self, chosen: Array, lapse: Array) -> Array:
        """Of the outcome at which `chosen` is true."""
        own = np.where(self.sound, np.where(chosen, self.odds, 0).sum(axis=-1) * self.scale, self.guess)
        return np.maximum((1 - lapse) * own + lapse * self.guess, FLOOR)


def run_plain(
    model: "Learner", fields: Fields, person: int, values: np.ndarray, names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """One person's trials x the named quantities, flattened, and on which trials the model had diverged."""
    parameters = {each.name: value for each, value in zip(model.parameters, values, strict=True)}
    parameters |= {name: np.float64(0) for name in model.switched_off}
    state = begin(model, parameters, PlainReader(fields, person, 0))
    trials = int(fields.inputs.lengths[person])
    shapes = {name: [fields.length(axis) for axis in model.axes_of(name)] for name in names}
    results, broken = {name: np.full((trials, *shape), np.nan) for name, shape in shapes.items()}, np.zeros(trials)
    for trial in range(trials):
        reader = PlainReader(fields, person, trial)
        step = advance(model, parameters | state, reader, fields.inputs.feedback[person, trial] >= 0)
        for name, value in (step.learned | step.responded | state).items():
            if name in results:
                results[name][(trial, *map(slice, np.shape(value)))] = value
        state, broken[trial] = {name: step.learned[name] for name in state}, not step.choice.sound
    if not all(np.all(abs(state[name]) < graph.DIVERGED) for name in model.bounded if name in state):
        broken[:] = 1
    return np.hstack([each.reshape(trials, -1) for each in results.values()]), broken > 0


def write_program(model: "Learner", fields: Fields, names: Sequence[str]) -> Program:
    """Run one trial on stand-ins, and collect what was done. With no `names`, the likelihood is what is wanted."""
    reader, off = SymbolReader(fields), model.switched_off
    parameters = {
        each.name: Symbol(graph.ZERO if each.name in off else graph.source("parameter", each.name, ()))
        for each in model.parameters
    }
    starts = begin(model, parameters, reader)
    states = {name: graph.source("state", name, model.axes_of(name)) for name in starts}
    state = {name: reader.wrap(node, model.axes_of(name)) for name, node in states.items()}
    step = advance(model, parameters | state, reader, feedback=True)
    taught, wanted = reader.read("feedback") >= 0, Symbol(RESPONSE) >= 0

    lessons, changes = {}, {}
    for name, old in states.items():
        new = graph.where(taught.node, step.learned[name].node, step.responded[name].node)
        if new != old:
            (lessons if step.responded[name].node == old else changes)[old] = new
    shown: dict[str, Array] = {
        name: np.where(taught, value, np.nan) for name, value in step.learned.items() if name in names
    }
    shown |= step.responded | state
    chosen = reader.read("outcome_numbers") == Symbol(RESPONSE)
    scored = step.choice.likelihood(chosen, Symbol(LAPSE))
    return Program(
        outcomes=fields.length(OUTCOME),
        cues=reader.cues().node,
        starts={states[name]: value.node for name, value in starts.items()},
        lessons=lessons,
        changes=changes,
        taught=taught.node,
        wanted=wanted.node,
        outputs=tuple(
            (shown[name].node if name in shown else graph.constant(np.nan), model.axes_of(name)) for name in names
        ),
        likelihood=graph.ONE if names else graph.where(wanted.node, scored.node, graph.ONE),
        broken=graph.where(step.choice.sound.node, graph.ZERO, wanted.node),
        bounded=tuple(states[name] for name in model.bounded if name in states),
    )


def _refuse_undeclared(model: "Learner", name: str) -> None:
    raise InputError(
        f"The model {model.name} sets self.{name}, which would not last until the next trial. Keep what changes in a "
        "State of its own, and give that its first value in begin."
    )


def _held(learner: "Learner", reader: Reader) -> dict[str, Array]:
    values, declared = vars(learner), learner.quantities
    return {
        name: _shaped(learner, name, values[name], declared[name].axes, reader) for name in declared if name in values
    }


def _shaped(model: "Learner", what: str, value: Any, axes: tuple[str, ...], reader: Reader) -> Array:
    try:
        if value is not None:
            return reader.shaped(value, axes)
    except (ValueError, NotCompiled):
        if isinstance(reader, SymbolReader):
            raise
    wanted = " x ".join(f"{axis}s" for axis in axes) or "one number"
    found = "None" if value is None else f"of shape {np.shape(value)}"
    raise InputError(f"{what} in the model {model.name} must be {wanted}, but is {found}.")
