"""Signs of a wrong mapping, in trials that could all be read."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...errors import InputError
from ...trials.dataset import Dataset
from ...trials.quality import check_codes, check_heights, concerns
from ...trials.sample import Sample
from ...wording import first_few

SHORTEST_MEDIAN_MS = 50
LONGEST_MEDIAN_MS = 120_000

_MOST_UNANSWERED = 0.45
"""If each trial has a second row without the response, half are unanswered."""
_FEWEST_TO_JUDGE_UNANSWERED = 10
_CLEAR_RATIO = 1.5
"""One outcome is clearly more common than another if it comes this many times as often."""
_FEWEST_TO_JUDGE_BASE_RATES = 8
_FAR_BELOW_CHANCE_Z = 3.1
"""One guesser in a thousand scores this many standard deviations below chance."""
_SHARE_SWAPPED = 0.2
"""Counterbalancing need not reverse as many as half the people."""
_SHARE_AT_CHANCE = 0.9
"""This stands for everyone, since one guesser in twenty does better than chance by luck."""
_FEWEST_TO_JUDGE_COPIES = 20

_CODES_BY_PERSON = "If codes differ by person, name the column that tells them, as docs/importing.md shows."


def check_plausible(data: Dataset, expect_chance: bool) -> list[str]:
    """Refuse what a wrong mapping would give, and return remarks on what is odd in only a few people."""
    _check_times(data.trials)
    remarks = _check_phases(data)
    reversed_rates = _for_everyone(data, _has_reversed_base_rates)
    sign = "saw a rare outcome more often than its common one"
    remarks += _refuse_or_remark(data, reversed_rates, sign, "[cues] and [responses]")
    for sample in data.samples:
        _check_responses(sample)
        check_heights(sample)
        try:
            check_codes(sample)
        except InputError as error:
            raise InputError(f"{error} {_CODES_BY_PERSON}") from None
    below_chance = _for_everyone(data, _is_far_below_chance)
    sign = "scored far below chance on trained items"
    remarks += _refuse_or_remark(data, below_chance, sign, "[responses] and [cues]")
    if not expect_chance and all(map(_is_at_chance, data.samples)):
        raise InputError(
            "The participants are at chance on items that they could have learned, which is what a wrong column or "
            f"wrong codes would give. Check the item and response columns. {_CODES_BY_PERSON} If nobody was expected "
            "to learn, put expect_chance = true at the top of the mapping."
        )
    return remarks + _remark_on_silent_phases(data) + _remark_on_copies(data)


def _for_everyone(data: Dataset, test: Callable[[Sample], ArrayLike]) -> np.ndarray:
    """Apply a test of each person in a sample to all the samples."""
    return np.concatenate([test(sample) for sample in data.samples])


def _named(data: Dataset, people: np.ndarray, most: int = 5) -> str:
    return first_few([name for name, chosen in zip(data.participants, people, strict=True) if chosen], most)


def _check_times(trials: pd.DataFrame) -> None:
    if "rt_ms" not in trials:
        return
    times = trials.loc[trials["rt_ms"] > 0, "rt_ms"]
    if len(times) and not SHORTEST_MEDIAN_MS <= times.median() <= LONGEST_MEDIAN_MS:
        raise InputError(
            f"The median response time would be {times.median():,.1f} ms. Check rt_unit, and that the rt column holds "
            "the time from the cues to the response."
        )


def _check_phases(data: Dataset) -> list[str]:
    """Look for people with no training or no test. Labs often share only the test, so all may lack training."""
    trained = _for_everyone(data, lambda sample: sample.structure.is_training[sample.slots].any(axis=1))
    tested = _for_everyone(data, lambda sample: sample.structure.is_test[sample.slots].any(axis=1))
    has_test = _for_everyone(data, lambda sample: np.full(len(sample), sample.structure.is_test.any()))
    tested |= ~has_test  # nobody lacks a test that their design does not have
    if trained.any() and tested.any() and not (trained & tested).any():
        raise InputError(
            f"Nobody has both training and test trials: {_named(data, trained, 2)} have only training, and "
            f"{_named(data, tested, 2)} only the test. If a person has several files, name the participant column, "
            "or take the ID from each file's name with the mapping's path."
        )
    if not tested.any():
        raise InputError("Nobody has a test trial. Check [phases] and [rows], and that the test's files are given.")
    remarks = []
    if not tested.all():
        remarks.append(f"There are no test trials for {_named(data, ~tested)}.")
    if not trained.all():
        remarks.append(f"There are no training trials for {_named(data, ~trained)}.")
    return remarks


def _check_responses(sample: Sample) -> None:
    phases = sample.phases
    asked = ~sample.watched
    for index, phase in enumerate(sample.design.phases):
        unanswered = ~sample.has_response[(phases == index) & asked]
        if len(unanswered) >= _FEWEST_TO_JUDGE_UNANSWERED and unanswered.mean() >= _MOST_UNANSWERED:
            raise InputError(
                f"{unanswered.mean():.0%} of the {phase.name} trials have no response. If a trial has several rows, "
                "keep the response's with [rows]. If each phase has its own response column, list them all. If "
                "people only watched, name the phase in watched_phases."
            )


def _has_reversed_base_rates(sample: Sample) -> np.ndarray:
    """Swapping both the cues and the responses leaves accuracy high, but makes the rare outcome the common one."""
    planned = sample.structure.base_rates
    seen = sample.base_rates
    is_reversed = np.zeros(len(sample), bool)
    for pair in sample.design.pairs:
        common = sample.design.outcomes.index(pair.common)
        rare = sample.design.outcomes.index(pair.rare)
        if planned[common] > _CLEAR_RATIO * planned[rare]:
            is_reversed |= seen[:, rare] > _CLEAR_RATIO * seen[:, common]
    return is_reversed & ((sample.feedback >= 0).sum(axis=1) >= _FEWEST_TO_JUDGE_BASE_RATES)


def _is_far_below_chance(sample: Sample) -> np.ndarray:
    best = sample.structure.best[sample.slots]
    scored = (best >= 0) & (sample.responses >= 0)
    chance = scored / sample.offered.sum(axis=2)
    right = scored & (sample.responses == best)
    shortfall = (chance - right).sum(axis=1)
    return shortfall > _FAR_BELOW_CHANCE_Z * np.sqrt((chance * (1 - chance)).sum(axis=1))


def _refuse_or_remark(data: Dataset, people: np.ndarray, sign: str, sections: str) -> list[str]:
    """Refuse a sign of swapped codes if many people show it, and otherwise name the few who do."""
    if not people.any():
        return []
    if people.mean() >= _SHARE_SWAPPED and (people.sum() > 1 or people.all()):
        raise InputError(
            f"{people.sum():,} of {len(people):,} participants ({_named(data, people)}) {sign}. The codes in "
            f"{sections} look swapped. {_CODES_BY_PERSON}"
        )
    return [f"{_named(data, people)} {sign}. Check that the codes hold for them."]


def _is_at_chance(sample: Sample) -> bool:
    """Tell whether a condition's people are at chance, one by one or with all their trials taken together.

    Taking them together judges sessions that are each too short to judge.
    """
    if _count_at_chance(sample) >= _SHARE_AT_CHANCE * len(sample):
        return True
    as_one_person = Sample(
        design=sample.design,
        participants=sample.participants[:1],
        slots=sample.slots.reshape(1, -1),
        heights=None,
        responses=sample.responses.reshape(1, -1),
    )
    return _count_at_chance(as_one_person) == 1


def _count_at_chance(sample: Sample) -> int:
    return sum(concern.key == "at chance" for concern in concerns(sample))


def _remark_on_silent_phases(data: Dataset) -> list[str]:
    """Name the people with no response in a whole phase. The response column may have another name in their files."""
    silent: dict[str, list[str]] = {}
    for sample in data.samples:
        for index, phase in enumerate(sample.design.phases):
            asked = (sample.phases == index) & ~sample.watched
            answered = asked & sample.has_response
            people = sample.participants[asked.any(axis=1) & ~answered.any(axis=1)]
            silent.setdefault(phase.name, []).extend(people)
    return [
        f"No {phase} trial has a response for {first_few(people)}. Check their columns."
        for phase, people in silent.items()
        if people
    ]


def _remark_on_copies(data: Dataset) -> list[str]:
    """Name the people with identical trials. A file that was copied under another name counts its person twice."""
    first_with: dict[bytes, str] = {}
    pairs = []
    for sample in data.samples:
        facts = [fact for fact in (sample.slots, sample.responses, sample.rating, sample.rt_ms) if fact is not None]
        for index, person in enumerate(map(str, sample.participants)):
            shown = sample.slots[index] >= 0
            session = b"".join(fact[index, shown].tobytes() for fact in facts)
            other = first_with.setdefault(session, person)
            if other != person and shown.sum() >= _FEWEST_TO_JUDGE_COPIES:
                pairs.append(f"{other} and {person}")
    if not pairs:
        return []
    return [f"The same trials and responses stand under two IDs, as in a copied file: {first_few(pairs)}."]
