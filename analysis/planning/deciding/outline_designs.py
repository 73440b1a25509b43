"""Between designs and outlines: where a search starts from, and the design file that it ends in."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, permutations
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from ....experiment import Design, InputError, load_design
from ....experiment.design.comparisons import RivalTheories
from ....experiment.design.phases import Phase
from ....experiment.design.slots import NO_OUTCOME
from ....experiment.errors import argument
from ....experiment.validation import validate
from .outline import TEST_BLOCKS, Cues, Outline, SearchSpace, Stage, TrialType

DESIGN_NAME = "deciding"
DECIDING = "deciding"
CONTROL = "standard effect"
"""These two are the names of the planned comparisons."""
CONTROL_CUES = ("I", "PC", "PR")
CONTROL_OUTCOMES = ("common", "rare")
CONTROL_PHASES = ("control training", "control test")
CONTROL_RATIO = 5
"""In the same number of trials, EXIT’s weak standard effect is larger at 5 to 1 than at 3 or 7 to 1."""
CONTROL_BLOCKS = 8
CONTROL_TRIALS = CONTROL_BLOCKS * (CONTROL_RATIO + 1)

TRIALS = 200
CUES = 7
"""The default budgets, which count the control."""
TRIAL_LIMITS = (CONTROL_TRIALS + 16, 1000)
CUE_LIMITS = (len(CONTROL_CUES) + 3, len(CONTROL_CUES) + 12)
MOST_OUTCOMES = 8
MOST_CUES_IN_AN_ITEM = 3

_STANDARD_STAGE = Stage(8, (TrialType((0, 1), outcome=0, frequency=3), TrialType((0, 2), outcome=1, frequency=1)))
_STANDARD_ITEM = (1, 2)


def search_space(start: str | Path | Design | None, trials: int | None, cues: int | None) -> SearchSpace:
    """Check the budgets, and set out what the search may use. Without a `start`, it starts from the standard design."""
    if start is None:
        start_name = None
        cue_names = []
        outcome_names = ["X", "Y"]
        given = Outline((_STANDARD_STAGE,), _STANDARD_ITEM, choice=0, against=1)
        tested = [_STANDARD_ITEM]
    else:
        design = load_design(start)
        start_name = design.name
        cue_names, outcome_names, given, tested = _read_start(design)

    cues_needed = len(cue_names) + len(CONTROL_CUES)
    _, most_cues = CUE_LIMITS
    if cues_needed > most_cues:
        raise InputError(
            f"{start_name} has {len(cue_names)} cues, and the search can start from {most_cues - len(CONTROL_CUES)} "
            "at most. Give a smaller design, or none."
        )
    cues = _checked_budget("cues", cues, max(CUES, cues_needed), CUE_LIMITS)
    trials = _checked_budget("trials", trials, TRIALS, TRIAL_LIMITS)
    if cues < cues_needed:
        raise InputError(f"The design to start from needs {argument('cues', cues_needed)}, counting the control’s.")
    taken = {name.casefold() for name in cue_names}
    spare = [letter for letter in ascii_uppercase if letter.casefold() not in taken and letter not in CONTROL_CUES]
    cue_names += spare[: cues - cues_needed]

    own_trials = trials - CONTROL_TRIALS
    given = given.within(own_trials)
    if given.trials > own_trials:
        least = argument("trials", given.trials + CONTROL_TRIALS)
        raise InputError(f"Even with fewer blocks, the design to start from needs {least}, counting the control’s.")
    items = [trial_type.cues for trial_type in given.trial_types] + tested
    for size in range(1, MOST_CUES_IN_AN_ITEM + 1):
        items += combinations(range(len(cue_names)), size)
    items = list(dict.fromkeys(items))
    starts = _starts(given, tested, len(outcome_names)) or _starts(given, items, len(outcome_names))
    if not starts:
        raise InputError(f"The design to start from leaves no untrained item to test. Raise {argument('cues')}.")
    return SearchSpace(tuple(cue_names), tuple(outcome_names), tuple(items), own_trials, starts, start_name)


def _checked_budget(name: str, given: int | None, default: int, limits: tuple[int, int]) -> int:
    budget = default if given is None else given
    least, most = limits
    if not isinstance(budget, int) or not least <= budget <= most:
        raise InputError(
            f"The search takes from {least} to {most:,} {name}, counting the control’s, and not {budget}. Change "
            f"{argument(name)}."
        )
    return budget


def _starts(given: Outline, items: Iterable[Cues], outcomes: int) -> tuple[Outline, ...]:
    """Give the same training with each of the `items` as the deciding one, and each pair of outcomes."""
    starts = []
    for item in items:
        for choice, against in permutations(range(outcomes), 2):
            starts.append(given._replace(item=item, choice=choice, against=against))
    return tuple(start for start in starts if start.is_possible)


def _read_start(design: Design) -> tuple[list[str], list[str], Outline, list[Cues]]:
    """Read a design as far as its first test after training.

    Returns
    -------
    The cues and outcomes that this part uses, its training as an outline with no deciding item, and its test items.
    """
    if design.display.has_heights:
        raise InputError(f"{design.name} shows bars, and this search is for words. Give another design, or none.")
    training: list[Phase] = []
    test_items = []
    for phase in design.phases:
        if not phase.is_test:
            training.append(phase)
        elif training:
            test_items = list(phase.items)
            break
    trained_items = [item for phase in training for item in phase.items]
    shown = {cue for item in [*trained_items, *test_items] for cue in design.parse(item.cues)}
    cues = [cue for cue in design.cues if cue in shown]
    outcomes = [outcome for outcome in design.outcomes if any(item.outcome == outcome for item in trained_items)]
    if not 2 <= len(outcomes) <= MOST_OUTCOMES:
        raise InputError(f"To start from {design.name}, it must teach 2 to {MOST_OUTCOMES} outcomes before its test.")

    def numbered(item: str) -> Cues:
        return tuple(sorted(cues.index(cue) for cue in design.parse(item)))

    stages = []
    for phase in training:
        trial_types = []
        for item in phase.items:
            outcome = outcomes.index(item.outcome) if item.outcome else NO_OUTCOME
            trial_types.append(TrialType(numbered(item.cues), outcome, item.count))
        stage = Stage(phase.blocks, tuple(trial_types))
        if phase.draw or stage.repeats_an_item:
            raise InputError(
                f"The search cannot start from {design.name}, as the trials or the feedback of its phase {phase.name} "
                "are probabilistic. Give each item one outcome and a fixed count."
            )
        stages.append(stage.in_lowest_terms())
    return cues, outcomes, Outline(tuple(stages), (), choice=0, against=1), [numbered(item.cues) for item in test_items]


class OutlineNames:
    """The names of the cues and outcomes that one outline uses, by their numbers.

    Unless they are a user's own, they are handed out in the order in which people meet them.
    """

    def __init__(self, outline: Outline, space: SearchSpace) -> None:
        items = [*(trial_type.cues for trial_type in outline.trial_types), *outline.test_items]
        cues = [cue for item in items for cue in item]
        outcomes = [trial_type.outcome for stage in outline.stages for trial_type in stage.taught]
        keeps_names = space.start_name is not None
        self.cues = _named(cues, space.cues, keeps_names)
        self.outcomes = _named(outcomes, space.outcomes, keeps_names)

    def item(self, cues: Cues) -> str:
        return "+".join(name for number, name in self.cues.items() if number in cues)

    def trial_type(self, trial_type: TrialType) -> dict[str, Any]:
        """Give the keys that a design file has for a trial type."""
        outcome = self.outcomes.get(trial_type.outcome, "")
        return {"cues": self.item(trial_type.cues), "outcome": outcome, "count": trial_type.frequency}


def _named(numbers: Sequence[int], names: Sequence[str], keeps_names: bool) -> dict[int, str]:
    if keeps_names:
        return {number: names[number] for number in sorted(numbers)}
    return dict(zip(dict.fromkeys(numbers), names, strict=False))


def stage_name(index: int) -> str:
    return f"stage {index + 1}"


def design_of(outline: Outline, space: SearchSpace, theories: RivalTheories) -> Design:
    """Write an outline as a design, followed by the control.

    The control comes after the deciding test and has its own cues and outcomes, so it cannot change that result.
    `theories` names the first family as `above`, and the second as `below`.
    """
    names = OutlineNames(outline, space)
    cues = list(names.cues.values())
    outcomes = list(names.outcomes.values())
    phases: list[dict[str, Any]] = []
    for index, stage in enumerate(outline.stages):
        items = [names.trial_type(trial_type) for trial_type in stage.trial_types]
        items.sort(key=lambda item: (not item["outcome"], item["outcome"], item["cues"]))
        phases.append({"name": stage_name(index), "blocks": stage.blocks, "outcomes": outcomes, "items": items})
    tested = [{"cues": names.item(item)} for item in outline.test_items]
    phases.append({"name": "test", "blocks": TEST_BLOCKS, "outcomes": outcomes, "items": tested})
    deciding = {
        "name": DECIDING,
        "item": names.item(outline.item),
        "choice": names.outcomes[outline.choice],
        "against": names.outcomes[outline.against],
        "theories": theories,
    }

    control_cues = _apart_from(cues, CONTROL_CUES)
    control_outcomes = _apart_from(outcomes, CONTROL_OUTCOMES)
    control_phases, control = _control(control_cues, control_outcomes)
    content = {
        "name": DESIGN_NAME,
        "title": f"Deciding: {theories.above} against {theories.below}",
        "cues": [*cues, *control_cues],
        "outcomes": [*outcomes, *control_outcomes],
        "display": {"kind": "words"},
        "phases": [*phases, *control_phases],
        "comparisons": [deciding, control],
    }
    return validate(Design, content, "The design that the search found")


def item_and_outcomes(design: Design) -> tuple[str, str, str]:
    """Name the deciding item of a design that `design_of` wrote, and the outcome that each family should choose."""
    comparison = design.comparisons[0]
    (item,) = comparison.items
    (choice,) = comparison.choice
    (against,) = comparison.against
    return item, choice, against


def _apart_from(taken: Sequence[str], names: Sequence[str]) -> list[str]:
    """Give the names, with primes after them if any is taken."""
    folded = {name.casefold() for name in taken}
    while any(name.casefold() in folded for name in names):
        names = [f"{name}'" for name in names]
    return list(names)


def _control(cues: Sequence[str], outcomes: Sequence[str]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Give the two phases of a standard inverse base-rate set, and its planned comparison."""
    shared, common_predictor, rare_predictor = cues
    common, rare = outcomes
    training_name, test_name = CONTROL_PHASES
    common_item = f"{shared}+{common_predictor}"
    rare_item = f"{shared}+{rare_predictor}"
    conflict_item = f"{common_predictor}+{rare_predictor}"
    training = {
        "name": training_name,
        "blocks": CONTROL_BLOCKS,
        "outcomes": outcomes,
        "announce": True,
        "items": [
            {"cues": common_item, "outcome": common, "count": CONTROL_RATIO},
            {"cues": rare_item, "outcome": rare},
        ],
    }
    tested = [{"cues": item} for item in (conflict_item, common_item, rare_item)]
    test = {"name": test_name, "blocks": TEST_BLOCKS, "outcomes": outcomes, "items": tested}
    return [training, test], {"name": CONTROL, "item": conflict_item, "choice": rare, "against": common}


@lru_cache(maxsize=4)  # look-ups by design are far quicker when it is the very same object
def design_of_every_trial(space: SearchSpace) -> Design:
    """Make a design that has a slot for each item with each outcome and with none, and then for each item at test.

    The trials of any outline are then just a list of these slots.
    """
    spelt = ["+".join(space.cues[cue] for cue in item) for item in space.items]
    training = [{"cues": item, "outcome": outcome} for item in spelt for outcome in ("", *space.outcomes)]
    content = {
        "name": DESIGN_NAME,
        "cues": space.cues,
        "outcomes": space.outcomes,
        "display": {"kind": "words"},
        "phases": [
            {"name": "training", "items": training},
            {"name": "test", "items": [{"cues": item} for item in spelt]},
        ],
    }
    return validate(Design, content, "The trials of the search")
