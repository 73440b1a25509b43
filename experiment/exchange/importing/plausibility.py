"""Signs of a wrong mapping, in trials that could all be read."""

import numpy as np
import pandas as pd

from ...errors import InputError
from ...trials.dataset import Dataset
from ...trials.quality import check_codes, check_heights
from ...trials.sample import Sample

PLAUSIBLE_MS = (50, 120_000)
"""The range in which the median response time must lie."""
_BY_PERSON = "If codes differ by person, name the column that tells them, as docs/importing.md shows."


def check_plausible(data: Dataset) -> list[str]:
    """Refuse what a wrong mapping would give. Returns notes on what is odd in only a few people."""
    _check_times(data.trials)
    notes = _check_phases(data) + _check_base_rates(data)
    for sample in data.samples:
        _check_responses(sample)
        check_heights(sample)
        try:
            check_codes(sample)
        except InputError as error:
            raise InputError(f"{error} {_BY_PERSON}") from None
    return notes + _check_accuracy(data) + _silent(data) + _copies(data)


def some(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _check_times(trials: pd.DataFrame) -> None:
    times = trials["rt_ms"][trials["rt_ms"] > 0] if "rt_ms" in trials else []
    if len(times) and not PLAUSIBLE_MS[0] <= (median := np.median(times)) <= PLAUSIBLE_MS[1]:
        raise InputError(
            f"The median response time would be {median:,.1f} ms. Check rt_unit, and that the rt column holds the "
            "time from the cues to the response."
        )


def _check_phases(data: Dataset) -> list[str]:
    """People with no training or no test. Sharing only the test trials is common, so all may lack training."""
    trained, tested = (
        np.concatenate([getattr(each.structure, kind)[each.slots].any(axis=1) for each in data.samples])
        for kind in ("is_training", "is_test")
    )
    if not (trained & tested).any() and trained.any() and tested.any():
        raise InputError(
            f"Nobody has both training and test trials: {_who(data, trained, 2)} have only training, and "
            f"{_who(data, tested, 2)} only the test. If a person has several files, name the participant column."
        )
    if not tested.any():
        raise InputError("Nobody has a test trial. Check [phases] and [rows], and that the test's files are given.")
    lacking = (("test", ~tested), ("training", ~trained))
    return [f"There are no {kind} trials for {_who(data, people)}." for kind, people in lacking if people.any()]


def _check_responses(sample: Sample) -> None:
    phases, asked = sample.phases, ~sample.watched
    for index, phase in enumerate(sample.design.phases):
        unanswered = sample.responses[(phases == index) & asked] < 0
        if len(unanswered) >= 10 and unanswered.mean() >= 0.45:
            raise InputError(
                f"{unanswered.mean():.0%} of the {phase.name} trials have no response. If a trial has several rows, "
                "keep the response's with [rows]. If each phase has its own response column, list them all. If "
                "people only watched, name the phase in watched_phases."
            )


def _check_base_rates(data: Dataset) -> list[str]:
    """Swapping both the cues and the responses leaves accuracy high, but makes the rare outcome the common one."""

    def reversed_in(sample: Sample) -> np.ndarray:
        design, planned, seen = sample.design, sample.structure.base_rates, sample.base_rates
        found = np.zeros(len(sample), bool)
        for common, rare in (map(design.outcomes.index, (pair.common, pair.rare)) for pair in design.pairs):
            found |= (planned[common] > 1.5 * planned[rare]) & (seen[:, rare] > 1.5 * seen[:, common])
        return found & ((sample.feedback >= 0).sum(axis=1) >= 8)

    people = np.concatenate([reversed_in(sample) for sample in data.samples])
    return _judge(data, people, "saw a rare outcome more often than its common one", "[cues] and [responses]")


def _check_accuracy(data: Dataset) -> list[str]:
    """Counterbalancing need not reverse as many as half the people."""

    def far_below(sample: Sample) -> np.ndarray:
        best = sample.structure.best[sample.slots]
        scored = (best >= 0) & (sample.responses >= 0)
        chance = scored / sample.offered.sum(axis=2)
        shortfall = (chance - (scored & (sample.responses == best))).sum(axis=1)
        return shortfall > 3.1 * np.sqrt((chance * (1 - chance)).sum(axis=1))  # one guesser in a thousand

    people = np.concatenate([far_below(sample) for sample in data.samples])
    return _judge(data, people, "scored far below chance on trained items", "[responses] and [cues]")


def _judge(data: Dataset, people: np.ndarray, sign: str, sections: str) -> list[str]:
    if people.mean() >= 0.2 and (people.sum() > 1 or people.all()):
        raise InputError(
            f"{people.sum():,} of {len(people):,} participants ({_who(data, people)}) {sign}. The codes in "
            f"{sections} look swapped. {_BY_PERSON}"
        )
    return [f"{_who(data, people)} {sign}. Check that the codes hold for them."] if people.any() else []


def _silent(data: Dataset) -> list[str]:
    """A response column may have had another name in some of the files."""
    notes = []
    for index, phase in enumerate(data.designs[0].phases):
        asked = [(each, (each.phases == index) & ~each.watched) for each in data.samples]
        people = np.concatenate([own.any(axis=1) & ~(own & (each.responses >= 0)).any(axis=1) for each, own in asked])
        if people.any():
            notes.append(f"No {phase.name} trial has a response for {_who(data, people)}. Check their columns.")
    return notes


def _copies(data: Dataset) -> list[str]:
    """A file that was copied under another name would count its person twice."""
    first: dict[bytes, str] = {}
    pairs = []
    for sample in data.samples:
        facts = [sample.slots, sample.responses, *([] if sample.rt_ms is None else [sample.rt_ms])]
        for index, person in enumerate(map(str, sample.participants)):
            own = sample.slots[index] >= 0
            other = first.setdefault(b"".join(each[index, own].tobytes() for each in facts), person)
            if other != person and own.sum() >= 20:
                pairs.append(f"{other} and {person}")
    return [f"The same trials and responses stand under two IDs, as in a copied file: {some(pairs)}."] if pairs else []


def _who(data: Dataset, people: np.ndarray, most: int = 5) -> str:
    return some([name for name, chosen in zip(data.participants, people, strict=True) if chosen], most)
