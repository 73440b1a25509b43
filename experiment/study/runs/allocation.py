"""Which condition the next person gets."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ...design.seeds import stream
from ..settings.study_file import Condition


def allocate(conditions: Sequence[Condition], taken: Iterable[tuple[str, str]], seed: int, computer: str) -> Condition:
    """The least filled condition, with ties broken by this block's shuffled order.

    `taken` has the design's and the condition's name of each run that holds a place.
    """
    counts = Counter(taken)
    filled = [counts[each.design.name, each.name] for each in conditions]
    order = stream(seed, "allocation", computer, min(filled)).permutation(len(conditions))
    return next(conditions[index] for index in order if filled[index] == min(filled))
