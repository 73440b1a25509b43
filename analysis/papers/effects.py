"""Whether a model shows some findings, under each of many parameter sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...experiment import InputError, Sample, derive_seed, draw_sample
from ...models import Learner, Model
from ...models.core.replay import Replay
from .finding_files import Finding, FindingComparison, MeasuredSide

ATTENTION = "attention"
MARGIN = 0.02
"""An effect must be larger than this, as a share, so that a tie does not pass for it."""
SURE = 3
"""Standard errors between an effect and the margin, beyond which more trial orders would not change the verdict."""
_draw = lru_cache(maxsize=64)(draw_sample)  # every model meets the same trial orders


@dataclass(frozen=True)
class Effects:
    """Sets x checks, in the order of the `findings`: the mean effect over trial orders, and its standard error."""

    findings: Sequence[Finding]
    mean: np.ndarray
    error: np.ndarray
    diverged: np.ndarray

    def passed(self, errors: float = 0) -> np.ndarray:
        """Sets x checks: whether it comes out as in people, with this many standard errors to spare."""
        signs = np.array([1 if check.expected else -1 for each in self.findings for check in each.checks])
        return (signs * (self.mean - MARGIN) > errors * self.error) & ~self.diverged[:, None]

    def holds(self, errors: float = 0) -> np.ndarray:
        """Sets x findings."""
        starts = np.cumsum([0, *(len(each.checks) for each in self.findings[:-1])])
        return np.logical_and.reduceat(self.passed(errors), starts, axis=1)

    def in_doubt(self) -> np.ndarray:
        """Sets x findings."""
        return self.holds(SURE) != self.holds(-SURE)


def measure(model: Model, findings: Sequence[Finding], values: np.ndarray, rounds: Sequence[int], seed: int) -> Effects:
    """The findings share their designs. Each round adds that many trial orders, for the sets still in doubt."""
    checks = [check for finding in findings for check in finding.checks]
    sums, counts = np.zeros((2, len(values), len(checks))), np.zeros((len(values), 1))

    def drawn(orders: int, purpose: object) -> list[Sample]:
        return [_draw(each, orders, derive_seed(seed, each.name, str(purpose))) for each in findings[0].designs]

    samples = drawn(len(values), "divergence")
    diverged = np.any([model.bind(each, each.structure.is_test[each.slots])(values)[1] for each in samples], axis=0)
    effects, open_sets = Effects(findings, sums[0], sums[1], diverged), np.flatnonzero(~diverged)
    for number, orders in enumerate(rounds):
        if not len(open_sets):
            break
        found = personal_effects(model, checks, drawn(orders, number), values[open_sets])
        sums[:, open_sets] += [found.sum(axis=1), np.square(found).sum(axis=1)]
        counts[open_sets] += orders
        mean, square = sums / counts.clip(min=1)
        effects = Effects(findings, mean, np.sqrt((square - mean**2).clip(min=0) / (counts - 1).clip(min=1)), diverged)
        open_sets = open_sets[effects.in_doubt()[open_sets].any(axis=1)]
    return effects


def personal_effects(
    model: Model, checks: Sequence[FindingComparison], samples: Sequence[Sample], values: np.ndarray
) -> np.ndarray:
    """Sets x trial orders x checks: the first share, less the second or less chance."""
    scores = dict.fromkeys(score for check in checks for score in check.scores)
    shares, guesses = {}, {}
    for sample in samples:
        replay = model.replay(sample)
        for of_attention in (False, True):
            own = [each for each in scores if (each.design.name, each.of_attention) == (sample.name, of_attention)]
            if own:
                masks = np.array([_counted(sample, each) for each in own])
                sizes = masks.sum(axis=(2, 3, 4))
                guesses |= dict(zip(own, sizes[:, 0] / sizes.sum(axis=1), strict=True))
                shares |= dict(zip(own, _shares(replay, masks, of_attention, values), strict=True))
    effects = [
        shares[first] - (shares[rest[0]] if rest else check.chance or guesses[first])
        for check in checks
        for first, *rest in [check.scores]
    ]
    return np.nan_to_num(np.stack(effects, axis=2))  # with nothing on either side, there is no effect


def check_takes(model: Model, finding: Finding) -> None:
    """Refuses a model that has nothing to say about the finding."""
    if any(design.display.has_heights for design in finding.designs) and not takes_bars(model):
        raise InputError(f"{model.name} does not take bars.")
    if finding.stated.attention and "cue" not in _attention_axes(model):
        raise InputError(f"{model.name} has no attention to cues.")


def takes_bars(model: Model) -> bool:
    return model.native_bars or model.encoding.kind in model.encodings


def _attention_axes(model: Model) -> tuple[str, ...]:
    return model.axes_of(ATTENTION) if isinstance(model, Learner) and ATTENTION in model.quantities else ()


def _counted(sample: Sample, score: MeasuredSide) -> np.ndarray:
    """For and against x people x trials x outcomes or cues."""
    trials = np.ones(sample.slots.shape, bool) if score.of_attention else ~sample.watched
    if score.side.blocks:
        trials &= (score.side.blocks[0] <= (blocks := sample.blocks)) & (blocks <= score.side.blocks[1])
    return np.array([mask[sample.slots] & trials[..., None] for mask in score.masks()])


def _shares(replay: Replay, masks: np.ndarray, of_attention: bool, values: np.ndarray) -> np.ndarray:
    """Scores x sets x people. Numbers that count in the same masks share a cell, so one replay serves them all."""
    flat, people = masks.reshape(-1, *masks.shape[2:]), masks.shape[2]
    counted = flat.any(axis=0)
    packed = np.ascontiguousarray(np.packbits(flat[:, counted], axis=0).T)
    _, first, kind = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    cells = np.full(counted.shape, -1)
    cells[counted] = np.nonzero(counted)[0] * len(first) + kind
    if of_attention:
        sums = replay.sums(values, _over_attention(replay, cells), people * len(first), ATTENTION)
    else:
        sums = replay.sums(values, cells, people * len(first))
    sides = (sums.reshape(len(values), people, -1) @ flat[:, counted][:, first].T).reshape(len(values), people, -1, 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.moveaxis(sides[..., 0] / sides.sum(axis=3), 2, 0)


def _over_attention(replay: Replay, cells: np.ndarray) -> np.ndarray:
    """A context cue counts for nothing, and attention is added up over any axis but the cues'."""
    shape, axis = replay.shape_of(ATTENTION), _attention_axes(replay.model).index("cue")
    cells = np.pad(cells, ((0, 0), (0, 0), (0, shape[axis] - cells.shape[2])), constant_values=-1)
    return np.expand_dims(cells, tuple(2 + other for other in range(len(shape)) if other != axis))
