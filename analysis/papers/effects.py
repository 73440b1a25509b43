"""Measuring a model's effects on the comparisons of some findings, under many parameter sets at once.

An effect is a share of choices or of attention, less another such share or less chance. It depends on the order of
the trials, so it is averaged over many simulated people, who each have their own trial order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...experiment import Design, InputError, Sample, derive_seed, draw_sample
from ...models import Learner, Model
from ...models.core.replay import Replay
from .finding_files import Finding, FindingComparison, MeasuredSide

ATTENTION = "attention"
"""The quantity of a model that findings about attention read."""
MARGIN = 0.02
"""An effect must be larger than this, as a share, so that a tie does not pass for an effect."""
SURE_ERRORS = 3
"""With this many standard errors between an effect and the margin, more trial orders would not change the verdict."""
_NO_CELL = -1

_cached_sample = lru_cache(maxsize=64)(draw_sample)  # every model meets the same trial orders


@dataclass(frozen=True)
class Effects:
    """A model's effects under each parameter set.

    Attributes
    ----------
    mean : sets x comparisons, the mean effect over trial orders. The comparisons are in the order of the `findings`.
    error : the standard error of each mean
    diverged : for each set, whether learning diverged
    """

    findings: Sequence[Finding]
    mean: np.ndarray
    error: np.ndarray
    diverged: np.ndarray

    def as_in_people(self, errors_to_spare: float = 0) -> np.ndarray:
        """Say whether each comparison comes out as it did in people, as sets x comparisons.

        An effect that people show must be above the margin, and one that they do not show must be below it.
        """
        expected = [comparison.expected for comparison in _comparisons_of(self.findings)]
        clearance = np.where(expected, self.mean - MARGIN, MARGIN - self.mean)
        is_clear = clearance > errors_to_spare * self.error
        return is_clear & ~self.diverged[:, None]

    def holds(self, errors_to_spare: float = 0) -> np.ndarray:
        """Say whether all of a finding's comparisons come out as they did in people, as sets x findings."""
        sizes = [len(finding.comparisons) for finding in self.findings]
        first_columns = np.cumsum([0, *sizes[:-1]])
        return np.logical_and.reduceat(self.as_in_people(errors_to_spare), first_columns, axis=1)

    def in_doubt(self) -> np.ndarray:
        """Say whether more trial orders could change the verdict on a finding, as sets x findings."""
        surely_holds = self.holds(SURE_ERRORS)
        might_hold = self.holds(-SURE_ERRORS)
        return surely_holds != might_hold


def measure_effects(
    model: Model, findings: Sequence[Finding], values: np.ndarray, rounds: Sequence[int], seed: int
) -> Effects:
    """Measure a model's effects, and add trial orders for as long as a verdict is in doubt.

    Parameters
    ----------
    findings : they must all have the same designs
    values : sets x parameters
    rounds : how many trial orders each round adds. After the first, it is only for the sets that are still in doubt.
    """
    designs = findings[0].designs
    comparisons = _comparisons_of(findings)
    diverged = _diverges(model, designs, values, seed)
    shape = (len(values), len(comparisons))
    sums = np.zeros(shape)
    sums_of_squares = np.zeros(shape)
    orders_so_far = np.zeros((len(values), 1))

    effects = Effects(findings, mean=np.zeros(shape), error=np.zeros(shape), diverged=diverged)
    undecided = np.flatnonzero(~diverged)
    for round_number, orders in enumerate(rounds):
        if len(undecided) == 0:
            break
        samples = _draw_samples(designs, orders, seed, purpose=str(round_number))
        by_order = effects_by_order(model, comparisons, samples, values[undecided])
        sums[undecided] += by_order.sum(axis=1)
        sums_of_squares[undecided] += np.square(by_order).sum(axis=1)
        orders_so_far[undecided] += orders

        mean, error = _mean_and_error(sums, sums_of_squares, orders_so_far)
        effects = Effects(findings, mean, error, diverged)
        still_in_doubt = effects.in_doubt()[undecided].any(axis=1)
        undecided = undecided[still_in_doubt]
    return effects


def effects_by_order(
    model: Model, comparisons: Sequence[FindingComparison], samples: Sequence[Sample], values: np.ndarray
) -> np.ndarray:
    """Compute the effect on each comparison, as sets x trial orders x comparisons. Give a sample of each design."""
    sides: list[MeasuredSide] = []
    for comparison in comparisons:
        sides += [side for side in comparison.sides if side not in sides]
    shares, guessing_shares = _shares_of_sides(model, sides, samples, values)

    effects = []
    for comparison in comparisons:
        first = comparison.sides[0]
        if len(comparison.sides) == 2:
            baseline = shares[comparison.sides[1]]
        elif comparison.chance:
            baseline = comparison.chance
        else:
            baseline = guessing_shares[first]
        effects.append(shares[first] - baseline)
    # A share is NaN if nothing falls on either side of it, and then there is no effect.
    return np.nan_to_num(np.stack(effects, axis=2))


def check_takes(model: Model, finding: Finding) -> None:
    """Refuse a model that has nothing to say about a finding."""
    if finding.has_bars and not takes_bars(model):
        raise InputError(f"{model.name} does not take bars.")
    if finding.stated.attention and "cue" not in _attention_axes(model):
        raise InputError(f"{model.name} has no attention to cues.")


def takes_bars(model: Model) -> bool:
    """Say whether a model can be run on designs whose cues are bars."""
    return model.native_bars or model.encoding.kind in model.encodings


def _comparisons_of(findings: Sequence[Finding]) -> list[FindingComparison]:
    return [comparison for finding in findings for comparison in finding.comparisons]


def _draw_samples(designs: Sequence[Design], orders: int, seed: int, purpose: str) -> list[Sample]:
    return [_cached_sample(design, orders, derive_seed(seed, design.name, purpose)) for design in designs]


def _diverges(model: Model, designs: Sequence[Design], values: np.ndarray, seed: int) -> np.ndarray:
    """Say for each set whether learning diverges in any of the designs. Each set is tried on one trial order."""
    diverged = np.zeros(len(values), bool)
    for sample in _draw_samples(designs, len(values), seed, purpose="divergence"):
        replay = model.bind(sample, sample.structure.is_test[sample.slots])
        _, diverged_here = replay(values)
        diverged |= diverged_here
    return diverged


def _mean_and_error(sums: np.ndarray, sums_of_squares: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute means and their standard errors from running sums. Both are zero where nothing was counted."""
    mean = sums / count.clip(min=1)
    mean_square = sums_of_squares / count.clip(min=1)
    variance = (mean_square - mean**2).clip(min=0)  # rounding can take it just below zero
    return mean, np.sqrt(variance / (count - 1).clip(min=1))


def _shares_of_sides(
    model: Model, sides: Sequence[MeasuredSide], samples: Sequence[Sample], values: np.ndarray
) -> tuple[dict[MeasuredSide, np.ndarray], dict[MeasuredSide, np.ndarray]]:
    """Give the model's share on each side (sets x people), and the share that guessing would give (people)."""
    shares = {}
    guessing_shares = {}
    for sample in samples:
        replay = model.replay(sample)
        in_this_design = [side for side in sides if side.design.name == sample.name]
        for of_attention in (False, True):
            group = [side for side in in_this_design if side.of_attention == of_attention]
            if not group:
                continue
            masks = np.array([_trial_masks(sample, side) for side in group])
            group_shares = _replayed_shares(replay, masks, of_attention, values)
            for side, side_masks, share in zip(group, masks, group_shares, strict=True):
                count_for, count_against = side_masks.sum(axis=(2, 3))
                guessing_shares[side] = count_for / (count_for + count_against)
                shares[side] = share
    return shares, guessing_shares


def _trial_masks(sample: Sample, measured: MeasuredSide) -> np.ndarray:
    """Mark what counts for a side and what counts against it, as 2 x people x trials x outcomes (or cues)."""
    counted_trials = np.ones(sample.slots.shape, bool)
    if not measured.of_attention:
        counted_trials &= ~sample.watched
    if measured.side.blocks:
        first_block, last_block = measured.side.blocks
        blocks = sample.blocks
        counted_trials &= (first_block <= blocks) & (blocks <= last_block)
    return np.array([mask[sample.slots] & counted_trials[..., None] for mask in measured.masks()])


def _replayed_shares(replay: Replay, masks: np.ndarray, of_attention: bool, values: np.ndarray) -> np.ndarray:
    """Compute the shares of several sides from one replay, as sides x sets x people.

    `masks` holds the `_trial_masks` of each side.
    """
    sides, _, people = masks.shape[:3]
    sets = len(values)
    cells, membership = _assign_cells(masks.reshape(sides * 2, *masks.shape[2:]))
    cell_count = people * len(membership)
    if of_attention:
        sums = replay.sums(values, _shaped_like_attention(replay, cells), cell_count, ATTENTION)
    else:
        sums = replay.sums(values, cells, cell_count)

    sums_by_mask = sums.reshape(sets, people, -1) @ membership
    for_and_against = sums_by_mask.reshape(sets, people, sides, 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = for_and_against[..., 0] / for_and_against.sum(axis=3)
    return np.moveaxis(shares, 2, 0)


def _assign_cells(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort the numbers that a replay gives into cells, from whose sums the sum of every mask can be made.

    A replay adds each number to one cell only, but masks may overlap. So each person has a cell for each combination
    of masks that some number is in.

    Returns
    -------
    cells : the cell of each number, in the shape of one mask, which is people x trials x outcomes (or cues)
    membership : combinations x masks, whether the combination includes the mask
    """
    is_counted = masks.any(axis=0)
    membership_by_number = masks[:, is_counted].T
    # Each row is packed into one string of bytes, because `np.unique` is far slower on rows.
    packed = np.ascontiguousarray(np.packbits(membership_by_number, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first_numbers, combination = np.unique(keys, return_index=True, return_inverse=True)

    person = np.nonzero(is_counted)[0]
    cells = np.full(is_counted.shape, _NO_CELL)
    cells[is_counted] = person * len(first_numbers) + combination
    return cells, membership_by_number[first_numbers]


def _shaped_like_attention(replay: Replay, cells: np.ndarray) -> np.ndarray:
    """Give cells of people x trials x cues the axes of the model's attention.

    A context cue counts for nothing. Attention is added up over any other axis, such as the outcomes.
    """
    shape = replay.shape_of(ATTENTION)
    cue_axis = _attention_axes(replay.model).index("cue")
    context_cues = shape[cue_axis] - cells.shape[2]
    cells = np.pad(cells, ((0, 0), (0, 0), (0, context_cues)), constant_values=_NO_CELL)
    shape_on_a_trial = [1] * len(shape)
    shape_on_a_trial[cue_axis] = shape[cue_axis]
    return cells.reshape(*cells.shape[:2], *shape_on_a_trial)


def _attention_axes(model: object) -> tuple[str, ...]:
    """Say what a model's attention ranges over. A model with no attention has no axes."""
    if isinstance(model, Learner) and ATTENTION in model.quantities:
        return model.axes_of(ATTENTION)
    return ()
