"""Everything that is drawn at random for one person, before their first trial."""

import platform
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...design.schema import Design
from ...design.seeds import derive_seed, stream
from ...trials.drawing import draw_sample
from ...trials.exclusion import normalised_id
from ...trials.sample import Sample
from ..settings.run_settings import Settings, check_names
from .computer import computer_id
from .picture_files import picture_digests
from .records import now, software
from .run import Run, Screen, Sitting


def plan_run(
    settings: Settings,
    design: Design,
    participant: str,
    screen: Screen | None = None,
    secret: int | None = None,
    folder: Path | None = None,
) -> Run:
    """Draw all that one person will see, from their `secret`, or without one from the study's seed and the ID.

    Given the study's `folder`, the run also keeps the digests of its pictures.
    """
    check_names(settings, design)
    seed = derive_seed(settings.seed, normalised_id(participant)) if secret is None else secret
    sample = draw_sample(design, 1, seed)
    table = sample.table().drop(columns=["participant", "design", "response", "rating"], errors="ignore")
    table["cue_order"] = _cue_orders(sample, seed)
    return Run(
        participant=participant,
        status="started",
        seed=seed,
        secret_seed=secret is not None,
        cue_looks=_assign(design.cues, settings.cue_looks(design), seed, "cues"),
        outcome_names=_outcome_names(settings, design, seed),
        pictures=picture_digests(settings, design, folder) if folder else {},
        sittings=(new_sitting(1, screen),),
        settings=settings,
        schedule=tuple(table.to_csv(index=False, lineterminator="\n").splitlines()),
    )


def first_lines_of_showings(design: Design) -> list[int]:
    """Give, for each line of a plan, the line where its showing began. They differ only where each outcome is rated."""
    lines: list[int] = []
    for phase in design.phases:
        rows = design.rows_per_showing(phase)
        for _ in range(phase.blocks * phase.block_size):
            lines += [len(lines)] * rows
    return lines


def new_sitting(first_trial: int, screen: Screen | None) -> Sitting:
    return Sitting(
        first_trial=first_trial,
        started=now(),
        computer=platform.node(),
        computer_id=computer_id(),
        software=software(),
        screen=screen,
    )


def _outcome_names(settings: Settings, design: Design, seed: int) -> dict[str, str]:
    names = settings.box_names(design)
    if settings.story(design).is_shuffled:
        return _assign(design.outcomes, names, seed, "outcomes")
    return dict(zip(design.outcomes, names, strict=True))


def _assign(labels: Sequence[str], pool: Sequence[str], seed: int, purpose: str) -> dict[str, str]:
    """Give the first ``len(labels)`` entries of `pool` to the labels at random."""
    order = stream(seed, "appearance", purpose).permutation(len(labels))
    return {label: pool[int(index)] for label, index in zip(labels, order, strict=True)}


def _cue_orders(sample: Sample, seed: int) -> list[str]:
    """Draw the order of the cues on the screen for each trial, joined by ``+``. A showing keeps one order."""
    rng = stream(seed, "appearance", "positions")
    cues = np.array(sample.design.cues)
    on_screen = sample.design.display.on_screen(sample.structure.present)
    orders = ["+".join(rng.permutation(cues[on_screen[slot]])) for slot in sample.slots[0]]
    return [orders[line] for line in first_lines_of_showings(sample.design)]
