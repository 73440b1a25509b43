"""Allocation: which condition the next participant gets.

Each computer fills the conditions in shuffled rounds, counting only its own runs. So the conditions stay balanced
with no network, and the experimenter cannot foresee the next one.
"""

from collections import Counter
from collections.abc import Collection, Sequence

from ...design.seeds import stream
from ..settings.study_file import Condition
from .computer import computer_id, runs_begun_here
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
    taken = Counter(
        (record.designs[0].name, record.session.condition)
        for record in runs_begun_here(records)
        if record.kind == kind and _holds_a_place(record, running)
    )
    filled = [taken[condition.design.name, condition.name] for condition in conditions]
    rounds = min(filled)  # Every condition has had this many people, so this many rounds are complete.
    order = stream(seed, "allocation", computer_id(), rounds).permutation(len(conditions))
    return next(conditions[index] for index in order if filled[index] == rounds)


def _holds_a_place(record: Record, running: Collection[str]) -> bool:
    """A run that was stopped or has crashed gives its place back, until it is resumed."""
    run = record.session
    return run.status == "complete" or (run.status == "started" and run.key in running)
