"""Drawing a design's trials at random, as samples and tables that nobody has answered yet."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..design.catalogue import load_design
from ..design.schedules import draw_trials
from ..design.schema import Design
from ..design.structure import structure_of
from ..errors import InputError
from .columns import RESPONSE
from .rating_rows import with_rating_rows
from .sample import Sample, with_designs

MAX_PARTICIPANTS = 100_000


def check_participants(participants: int) -> None:
    """Refuse a number of people that cannot be simulated."""
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise InputError(f"The number of participants must be from 1 to {MAX_PARTICIPANTS:,}.")


def draw_sample(design: Design, participants: int, seed: int) -> Sample:
    """Draw a schedule for each participant, with no responses. A phase with a criterion has all its blocks."""
    check_participants(participants)
    slots, heights = draw_trials(structure_of(design), participants, seed)
    ids = np.arange(1, participants + 1).astype(str)
    no_responses = np.full(slots.shape, RESPONSE.type.none)
    sample = Sample(design, ids, slots, heights, no_responses)
    return with_rating_rows(sample, seed) if design.has_ratings else sample


def schedule(design: str | Path | Design, seed: int = 0, participants: int = 1) -> pd.DataFrame:
    """Make a design's trials.

    Parameters
    ----------
    design : a built-in design's name, or a design file
    seed : fixes the orders and the bars' heights
    participants : how many schedules

    Returns
    -------
    A trial table with empty responses. Its columns include participant, design, phase, block, trial, item and correct.

    Examples
    --------
    >>> trials = schedule("ibre-basic", participants=2)
    >>> trials["phase"].value_counts().to_dict()
    {'test': 144, 'training': 80}
    """
    loaded = load_design(design)
    sample = draw_sample(loaded, participants, seed)
    return with_designs(sample.table(), [loaded])
