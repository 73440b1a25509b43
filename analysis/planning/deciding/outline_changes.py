"""The small changes by which the search moves from one outline to the next."""

from collections.abc import Iterator
from random import Random

from ....experiment.design.slots import NO_OUTCOME
from .outline import FEWEST_BLOCKS, Cues, Outline, SearchSpace, Stage, TrialType

HIGHEST_FREQUENCY = 7
NEW_FREQUENCIES = (1, 1, 1, 2, 3)
FREQUENCY_STEPS = (-2, -1, -1, 1, 1, 2)
IS_BORROWED = (True, False, False)
NEW_BLOCKS = (3, 5, 8, 12)
LENGTH_FACTORS = (0.5, 0.8, 1.25, 2)
"""A change picks from these at random, so a value that is listed twice is twice as likely."""


def changed_at_random(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    """Make one change that leaves a possible outline within the budget, and makes no stage monotonous."""
    while True:
        (change,) = rng.choices(list(_CHANGE_WEIGHTS), list(_CHANGE_WEIGHTS.values()))
        changed = change(outline, space, rng).within(space.trials)
        if changed != outline and can_follow(outline, changed, space):
            return changed


def can_follow(outline: Outline, changed: Outline, space: SearchSpace) -> bool:
    """Say whether the search may go from an outline to a changed one."""
    if changed.trials > space.trials or changed.monotonous_stages > outline.monotonous_stages:
        return False
    return changed.is_possible and all(trial_type.cues in space.items for trial_type in changed.trial_types)


def small_adjustments(outline: Outline) -> Iterator[Outline]:
    """Yield each outline that lacks one part, or in which one number of blocks or one frequency differs a little."""
    for filler in outline.fillers:
        yield outline.toggling_filler(filler)
    for index, stage in enumerate(outline.stages):
        yield outline.without_stage(index)
        for trial_type in stage.trial_types:
            yield outline.with_trial_type(index, trial_type, None)
            for frequency in (trial_type.frequency - 1, trial_type.frequency + 1):
                if 1 <= frequency <= HIGHEST_FREQUENCY:
                    yield outline.with_trial_type(index, trial_type, trial_type._replace(frequency=frequency))
        for factor in LENGTH_FACTORS:
            yield outline.with_stage(index, _scaled(stage, factor))


def _scaled(stage: Stage, factor: float) -> Stage:
    """Multiply a stage's blocks by a factor, and change them by at least one if they can be."""
    blocks = round(stage.blocks * factor)
    if blocks == stage.blocks:
        blocks += 1 if factor > 1 else -1
    return stage._replace(blocks=max(blocks, FEWEST_BLOCKS))


def _some_trial_type(outline: Outline, rng: Random) -> tuple[int, TrialType]:
    index = rng.randrange(len(outline.stages))
    return index, rng.choice(outline.stages[index].trial_types)


def _some_outcome(space: SearchSpace, rng: Random) -> int:
    return rng.choice([NO_OUTCOME, *range(len(space.outcomes))])


def _similar_item(cues: Cues, space: SearchSpace, rng: Random) -> Cues:
    """Pick an item in which one cue is added, dropped or exchanged."""
    similar = [item for item in space.items if len(set(item) - set(cues)) <= 1 and len(set(cues) - set(item)) <= 1]
    return rng.choice(similar)


def _new_trial_type(outline: Outline, space: SearchSpace, rng: Random) -> TrialType:
    """Borrow a trial type from some stage, or make one up that is like it."""
    _, existing = _some_trial_type(outline, rng)
    frequency = rng.choice(NEW_FREQUENCIES)
    if rng.choice(IS_BORROWED):
        return existing._replace(frequency=frequency)
    return TrialType(_similar_item(existing.cues, space, rng), _some_outcome(space, rng), frequency)


def _add_trial_type(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    index = rng.randrange(len(outline.stages))
    return outline.with_trial_type(index, None, _new_trial_type(outline, space, rng))


def _drop_trial_type(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    index, trial_type = _some_trial_type(outline, rng)
    return outline.with_trial_type(index, trial_type, None)


def _change_frequency(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    index, trial_type = _some_trial_type(outline, rng)
    frequency = trial_type.frequency + rng.choice(FREQUENCY_STEPS)
    frequency = min(max(frequency, 1), HIGHEST_FREQUENCY)
    return outline.with_trial_type(index, trial_type, trial_type._replace(frequency=frequency))


def _change_cues(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    index, trial_type = _some_trial_type(outline, rng)
    cues = _similar_item(trial_type.cues, space, rng)
    return outline.with_trial_type(index, trial_type, trial_type._replace(cues=cues))


def _change_feedback(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    index, trial_type = _some_trial_type(outline, rng)
    return outline.with_trial_type(index, trial_type, trial_type._replace(outcome=_some_outcome(space, rng)))


def _change_length(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    index = rng.randrange(len(outline.stages))
    return outline.with_stage(index, _scaled(outline.stages[index], rng.choice(LENGTH_FACTORS)))


def _add_stage(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    """Insert a stage of two trial types that are borrowed from the others, whole or in part, as in pretraining."""
    trial_types = []
    for _ in range(2):
        _, borrowed = _some_trial_type(outline, rng)
        cues = borrowed.cues
        one_cue = tuple(rng.sample(cues, 1)) if cues else cues
        cues = rng.choice([cues, one_cue, _similar_item(cues, space, rng)])
        trial_types.append(TrialType(cues, borrowed.outcome, rng.choice(NEW_FREQUENCIES)))
    stages = list(outline.stages)
    place = rng.choice([0, rng.randint(0, len(stages))])
    stages.insert(place, Stage(rng.choice(NEW_BLOCKS), tuple(trial_types)).in_lowest_terms())
    return outline._replace(stages=tuple(stages))


def _change_companion(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    """Throughout one stage, show a second cue wherever some cue is shown, or stop showing it there."""
    index = rng.randrange(len(outline.stages))
    stage = outline.stages[index]
    cue, companion = rng.sample(range(len(space.cues)), 2)
    change = rng.choice([set.union, set.difference])
    trial_types = []
    for trial_type in stage.trial_types:
        if cue in trial_type.cues:
            cues = change(set(trial_type.cues), {companion})
            trial_type = trial_type._replace(cues=tuple(sorted(cues)))
        trial_types.append(trial_type)
    return outline.with_stage(index, Stage(stage.blocks, tuple(trial_types)))


def _drop_stage(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    return outline.without_stage(rng.randrange(len(outline.stages)))


def _reorder_stages(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    return outline._replace(stages=tuple(rng.sample(outline.stages, len(outline.stages))))


def _change_deciding_item(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    choice, against = rng.sample(range(len(space.outcomes)), 2)
    return outline._replace(item=_similar_item(outline.item, space, rng), choice=choice, against=against)


def _change_fillers(outline: Outline, space: SearchSpace, rng: Random) -> Outline:
    cues = rng.choice([_similar_item(outline.item, space, rng), *outline.fillers])
    return outline.toggling_filler(cues)


_CHANGE_WEIGHTS = {
    _add_trial_type: 4,
    _drop_trial_type: 3,
    _change_frequency: 3,
    _change_cues: 4,
    _change_feedback: 2,
    _change_length: 1.5,
    _change_companion: 2,
    _add_stage: 5,
    _drop_stage: 1,
    _reorder_stages: 0.5,
    _change_deciding_item: 1.5,
    _change_fillers: 1,
}
