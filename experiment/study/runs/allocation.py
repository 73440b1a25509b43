"""Allocation: which condition the next participant gets.

Each computer fills the conditions in shuffled rounds, counting only its own runs. So the conditions stay balanced
with no network, and the experimenter cannot foresee the next one. Online, the rounds are laid out in advance.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from ...design.seeds import stream
from ..settings.study_file import Condition
from .computer import computer_id, runs_begun_here
from .ids import runs_in
from .records import Kind, Record


def allocate(
    conditions: Sequence[Condition], records: Collection[Record], running: Collection[str], kind: Kind, seed: int
) -> Condition:
    """Choose the least filled condition. A tie goes to the one that comes first in this round's shuffled order.

    Parameters
    ----------
    conditions : those to choose from
    records : the study's runs, without any that were withdrawn
    running : the keys of the runs that are going on now
    kind : the kind of the new run. Only runs of the same kind are counted, so a pilot takes nobody's place.
    seed : the study's seed
    """
    counted = [record for record in runs_begun_here(records) if record.kind == kind and _holds_a_place(record, running)]
    return conditions[_least_filled(_people_in(conditions, counted), seed, computer_id())]


def order_places(study: Path, conditions: Sequence[Condition], people: int, seed: int) -> list[Condition]:
    """Give the condition of each place in a new bundle.

    Those who have already finished online are counted, each once, so the first places repair any imbalance.
    """
    finishers = {}
    for record in sorted(runs_in(study).values(), key=lambda record: record.session.started):
        run = record.session
        if run.online and record.kind == "person" and run.status == "complete":
            finishers.setdefault(run.online.person, record)
    filled = _people_in(conditions, finishers.values())
    places = []
    for _ in range(people):
        index = _least_filled(filled, seed, "online")
        filled[index] += 1
        places.append(conditions[index])
    return places


def _people_in(conditions: Sequence[Condition], records: Collection[Record]) -> list[int]:
    taken = Counter((record.designs[0].name, record.session.condition) for record in records)
    return [taken[condition.design.name, condition.name] for condition in conditions]


def _least_filled(filled: Sequence[int], seed: int, computer: str) -> int:
    """Find the index of the next condition, given how many people each has."""
    rounds = min(filled)  # Every condition has had this many people, so this many rounds are complete.
    order = stream(seed, "allocation", computer, rounds).permutation(len(filled))
    return next(int(index) for index in order if filled[index] == rounds)


def _holds_a_place(record: Record, running: Collection[str]) -> bool:
    """A run that was stopped or has crashed gives its place back, until it is resumed."""
    run = record.session
    return run.status == "complete" or (run.status == "started" and run.key in running)
