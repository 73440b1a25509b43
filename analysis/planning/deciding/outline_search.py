"""The search itself. It keeps the best outline of each kind, and tries small changes to those that rank highest.

Keeping many kinds, which is known as a quality-diversity search, stops one early success from crowding out a kind that
needs several changes before it does well. A changed outline is first screened on a few learners. Only one that looks
good enough to keep is scored on more, and the last few are compared on yet others.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from ....experiment import derive_seed
from ...jobs import Runner
from .contenders import Contender
from .outline import Outline, SearchSpace, outline_from_json
from .outline_changes import can_follow, changed_at_random, small_adjustments
from .outline_scores import SampleSize, Scorer

KINDS_KEPT = 40
WIDEST_GAP = 1.0
"""An outline is not kept if its score is this far below the best."""
MEAN_RANK = 12
"""The outline to change is picked by its rank, from an exponential distribution with this mean."""
CHANCE_OF_ANOTHER_CHANGE = 0.35
SCREENING = SampleSize(people=32, sets=64, orders_a_set=1)
JOBS_IN_A_ROUND = 4
"""The jobs of a round search side by side, and then pool what they found."""


class DecidingEffort(NamedTuple):
    """How much work is done.

    Attributes
    ----------
    rounds, steps : how many rounds there are, and how many changes each job of a round tries
    scoring : the learners on which an outline is scored once it has passed the screening
    finalists, judging : how many of the best outlines are pruned, and the learners on which that is done
    sets : how many parameter sets each model has for the search, and how many fresh ones for the confirmation
    people : how many of each population are simulated for the confirmation
    studies : how many studies are simulated to find an N
    """

    rounds: int
    steps: int
    scoring: SampleSize
    finalists: int
    judging: SampleSize
    sets: int
    people: int
    studies: int

    @property
    def changes_tried(self) -> int:
        return self.rounds * JOBS_IN_A_ROUND * self.steps


FULL_SEARCH = DecidingEffort(
    rounds=20,
    steps=1000,
    scoring=SampleSize(people=128, sets=256, orders_a_set=2),
    finalists=4,
    judging=SampleSize(people=512, sets=1024, orders_a_set=4),
    sets=1024,
    people=2000,
    studies=600,
)
QUICK_SEARCH = DecidingEffort(
    rounds=3,
    steps=200,
    scoring=SampleSize(people=64, sets=128, orders_a_set=2),
    finalists=1,
    judging=SampleSize(people=128, sets=256, orders_a_set=2),
    sets=256,
    people=500,
    studies=200,
)


class ScoredOutline(NamedTuple):
    score: float
    outline: Outline


class Shortlist:
    """The best outline of each kind, for the `KINDS_KEPT` best kinds."""

    def __init__(self, found: Iterable[ScoredOutline]) -> None:
        self._by_kind: dict[tuple, ScoredOutline] = {}
        self.ranked: list[ScoredOutline] = []
        for scored in found:
            self.offer(scored)

    def score_to_beat(self, outline: Outline) -> float:
        """Give the score above which an outline would be kept."""
        if not self.ranked:
            return -math.inf
        limits = [self.ranked[0].score - WIDEST_GAP]
        if len(self.ranked) == KINDS_KEPT:
            limits.append(self.ranked[-1].score)
        rival = self._by_kind.get(kind_of(outline))
        if rival:
            limits.append(rival.score)
        return max(limits)

    def offer(self, scored: ScoredOutline) -> None:
        if scored.score > self.score_to_beat(scored.outline):
            self._by_kind[kind_of(scored.outline)] = scored
            self.ranked = sorted(self._by_kind.values(), reverse=True)[:KINDS_KEPT]

    def pick(self, rng: Random) -> Outline:
        rank = int(rng.expovariate(1 / MEAN_RANK))
        return self.ranked[rank % len(self.ranked)].outline


def kind_of(outline: Outline) -> tuple:
    """Describe the part that each cue plays in what is last taught and in the deciding item.

    Outlines are of one kind if they differ only in their names, their frequencies or their earlier stages.
    """
    roles = {outline.choice: "choice", outline.against: "against"}
    parts: dict[int, list[tuple[str, int]]] = {cue: [("deciding", len(outline.item))] for cue in outline.item}
    for cues, outcome, _ in outline.last_taught:
        for cue in cues:
            parts.setdefault(cue, []).append((roles.get(outcome, "other"), len(cues)))
    return tuple(sorted(tuple(sorted(own)) for own in parts.values()))


def search_outlines(
    space: SearchSpace, contenders: Sequence[Contender], effort: DecidingEffort, seed: int, runner: Runner
) -> ScoredOutline:
    """Find the best outline, and give it with its score."""
    scorer = Scorer(space, contenders, effort.scoring, derive_seed(seed, "scoring"))
    starts = Random(seed).sample(space.starts, min(len(space.starts), KINDS_KEPT))
    ranked = Shortlist(ScoredOutline(scorer.score(start), start) for start in starts).ranked
    for number in range(effort.rounds):
        seeds = [derive_seed(seed, number, job) for job in range(JOBS_IN_A_ROUND)]
        jobs = [(ranked, space, contenders, effort, seed, own_seed) for own_seed in seeds]
        results = _for_round(runner, number, effort.rounds).map("Searching", _search_on, jobs)
        ranked = Shortlist(_from_json(scored) for result in results for scored in result).ranked
    jobs = [(outline, space, contenders, effort, seed) for _, outline in ranked[: effort.finalists]]
    return max(map(_from_json, runner.map("Pruning", _prune_finalist, jobs)))


def _for_round(runner: Runner, number: int, rounds: int) -> Runner:
    """Give a runner that shows one round's jobs as part of the progress of all the rounds."""

    def progress(name: str, done: int, total: int) -> None:
        runner.progress(name, number * total + done, rounds * total)

    return replace(runner, progress=progress)


def _from_json(content: Sequence) -> ScoredOutline:
    score, outline = content
    return ScoredOutline(score, outline_from_json(outline))


def _search_on(
    ranked: Sequence[ScoredOutline],
    space: SearchSpace,
    contenders: Sequence[Contender],
    effort: DecidingEffort,
    seed: int,
    own_seed: int,
) -> list[ScoredOutline]:
    """Do one job of a round. Every job screens on learners of its own, but they all score on the same ones."""
    scorer = Scorer(space, contenders, effort.scoring, derive_seed(seed, "scoring"))
    screen = Scorer(space, contenders, SCREENING, own_seed)
    shortlist = Shortlist(ranked)
    tried = {outline for _, outline in ranked}
    rng = Random(own_seed)
    for _ in range(effort.steps):
        outline = changed_at_random(shortlist.pick(rng), space, rng)
        while rng.random() < CHANCE_OF_ANOTHER_CHANGE:
            outline = changed_at_random(outline, space, rng)
        needed = shortlist.score_to_beat(outline)
        if outline not in tried and screen.score(outline, needed) >= needed:
            shortlist.offer(ScoredOutline(scorer.score(outline, needed), outline))
        tried.add(outline)
    return shortlist.ranked


def _prune_finalist(
    outline: Outline, space: SearchSpace, contenders: Sequence[Contender], effort: DecidingEffort, seed: int
) -> ScoredOutline:
    return prune(outline, Scorer(space, contenders, effort.judging, derive_seed(seed, "judging")))


def prune(outline: Outline, scorer: Scorer) -> ScoredOutline:
    """Drop parts and adjust numbers, one at a time, until nothing raises the score."""
    best = ScoredOutline(scorer.score(outline), outline)
    while True:
        before = best
        for adjusted in small_adjustments(before.outline):
            adjusted = adjusted.within(scorer.space.trials)
            if can_follow(before.outline, adjusted, scorer.space):
                score = scorer.score(adjusted, needed=best.score)
                if score > best.score:
                    best = ScoredOutline(score, adjusted)
        if best == before:
            return best
