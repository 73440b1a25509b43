"""Drafting a design file from the trials that people saw."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from math import gcd

import numpy as np
import pandas as pd
import tomlkit
from tomlkit.items import Array, Table

from ...design.phases import TEST
from ...errors import InputError
from ...tables.cells import FILE, refuse
from ...validation import FORMAT
from ...wording import count_of
from .feedback import check_same_feedback, differ_beyond_chance, logged_feedback
from .mapping import UNKNOWN, ImportMapping
from .ordering import rows_follow_numbers
from .rating_draft import DraftedRatings, draft_ratings, one_row_per_showing
from .toml_comments import add_comment, with_remark

_SEEN_BY_MOST = 0.75
"""The share of people who must have seen a frequent training item, for one design to describe them all."""
_FREQUENT = 0.1
"""The share of a person's trials in a phase from which an item is frequent."""
_MORE_COMMON = 1.2
"""An outcome is the common one of a pair if it came this many times as often as the other."""


@dataclass(frozen=True)
class DraftedPhase:
    """One phase as the median person had it. `counts` are by item and outcome, over all its blocks."""

    name: str
    is_test: bool
    counts: Counter[tuple[str, str]]
    logged_blocks: int | None
    ratings: DraftedRatings | None

    @property
    def is_finished(self) -> bool:
        """Whether the files told all that its part of the design needs."""
        outcomes = [outcome for _, outcome in self.counts]
        if self.ratings:
            outcomes += self.ratings.outcomes
        return UNKNOWN not in outcomes


def trials_for_drafting(trials: pd.DataFrame, cells: pd.DataFrame, mapping: ImportMapping) -> pd.DataFrame:
    """Prepare translated trials: spell each item one way, and add the columns `correct` and `is_test`.

    Feedback that the files do not tell is "?". A test's right answers are often logged though they were never
    shown, so a test is drafted without feedback.
    """
    trials = trials.assign(item=_sorted_items(trials), correct=UNKNOWN)
    is_test = trials["phase"].str.casefold().str.contains(TEST)
    if (mapping.columns.correct or mapping.columns.accuracy) and not is_test.all():
        trials.loc[~is_test, "correct"] = logged_feedback(trials.loc[~is_test], cells, mapping, None)
        is_told = ~trials["correct"].isin(["", UNKNOWN])
        is_watched = trials["phase"].str.casefold().isin([name.casefold() for name in mapping.watched_phases])
        in_untold_phase = ~is_told.groupby(trials["phase"]).transform("any")
        trials.loc[in_untold_phase, "correct"] = UNKNOWN
        if is_told.to_numpy().any():
            is_test |= in_untold_phase & ~is_watched
    if "rating" in trials:
        is_rated = trials["rating"].notna().groupby(trials["phase"]).transform("any").to_numpy()
        is_untold = (trials["correct"] == UNKNOWN).groupby(trials["phase"]).transform("all").to_numpy()
        if not is_rated.all():
            is_test |= is_rated & is_untold
    trials.loc[is_test, "correct"] = ""
    return trials.assign(is_test=is_test)


def groups_differ(trials: pd.DataFrame) -> bool:
    """Tell whether the groups had different items, feedback, frequencies or lengths, and so need a design each."""
    if "group" not in trials:
        return False
    for _, rows in trials.groupby("phase"):
        if len(set(rows["group"])) < len(set(trials["group"])):
            return True
        told = rows.loc[rows["correct"] != UNKNOWN]
        for counted, kinds in ((rows, ["item"]), (told, ["item", "correct"])):
            counts = pd.crosstab(counted["group"], [counted[kind] for kind in kinds]).to_numpy()
            if counts.size and ((counts == 0).any() or differ_beyond_chance(counts)):
                return True
        if _lengths_differ(rows):
            return True
    return False


def draft_phases(trials: pd.DataFrame) -> list[DraftedPhase]:
    """Describe the phases of trials from `trials_for_drafting`, and refuse people who need different designs."""
    names = _phase_order(trials)
    if trials["is_test"].to_numpy().all():
        raise InputError(
            f"A design needs training, but every phase looks like a test: {', '.join(names)}. In [phases], give each "
            f'test a name with "{TEST}" in it, and no other phase.'
        )
    check_same_feedback(trials)
    phases = []
    for name in names:
        rows = trials.loc[trials["phase"] == name]
        is_test = bool(rows["is_test"].iloc[0])
        if not is_test:
            _check_same_items(name, rows)
        blocks = round(rows.groupby("participant")["block"].nunique().median()) if "block" in rows else None
        ratings = draft_ratings(rows)
        counts = _median_counts(one_row_per_showing(rows, ratings))
        phases.append(DraftedPhase(name, is_test, counts, blocks, ratings))
    return phases


def design_text(name: str, phases: list[DraftedPhase], trials: pd.DataFrame, watched: tuple[str, ...]) -> str:
    """Write the design file for these phases. `watched` names the phases in which people only watched."""
    training = sum((phase.counts for phase in phases if not phase.is_test), Counter())
    taught = list(dict.fromkeys(outcome for (_, outcome), _ in training.most_common() if outcome))
    rated = [outcome for phase in phases if phase.ratings for outcome in phase.ratings.outcomes]
    outcomes = [outcome for outcome in dict.fromkeys([*taught, *trials["response"].unique(), *rated]) if outcome]
    outcomes = [outcome for outcome in outcomes if outcome != UNKNOWN]

    people = count_of(len(trials["participant"].unique()), "participant")
    document = tomlkit.document()
    add_comment(
        document,
        f"Drafted from the trials of {people}. Counts are those of "
        "the median person. Check it against the method. docs/designs.md has the keys.",
    )
    if UNKNOWN in taught:
        add_comment(document, "The files do not say what some items were taught with. Give each its outcome.")
    document["format"] = FORMAT
    document["name"] = name
    document["cues"] = sorted({cue for item in trials["item"].unique() for cue in item.split("+") if cue})
    document["outcomes"] = outcomes
    if UNKNOWN in taught:
        add_comment(document, "To analyse base rates, pair each common outcome with its rare one, and remove the #:")
        add_comment(document, 'pairs = [{common = "", rare = ""}]')
    elif pairs := _pairs(training):
        add_comment(document, "Outcomes that share a cue, of which one came more often.")
        document["pairs"] = _inline_tables(pairs)
    document["display"] = {"kind": "words"}

    has_untaught_outcome = UNKNOWN in taught or outcomes != taught
    tables = tomlkit.aot()
    for phase in phases:
        is_watched = phase.name.casefold() in map(str.casefold, watched)
        tables.append(_phase_table(phase, is_watched, outcomes if has_untaught_outcome else None))
    document["phases"] = tables
    return tomlkit.dumps(document)


def _lengths_differ(rows: pd.DataFrame) -> bool:
    """Tell whether everyone in one group had more trials of a phase than anyone in another."""
    lengths = [list(Counter(group["participant"]).values()) for _, group in rows.groupby("group")]
    if min(map(len, lengths)) < 2:
        return False  # one person may simply have stopped early
    return max(map(min, lengths)) > min(map(max, lengths))


def _sorted_items(trials: pd.DataFrame) -> list[str]:
    spelt = {}
    for item in trials["item"].unique():
        cues = sorted(item.split("+"))
        if len(set(cues)) < len(cues):
            refuse(
                trials,
                (trials["item"] == item).to_numpy().argmax(),
                f"the item {item} has a cue twice. If each column is a dimension, keep their values apart with "
                'templates, as in item = ["shape{shape}", "size{size}"]',
            )
        spelt[item] = "+".join(cues)
    return [spelt[item] for item in trials["item"].to_numpy()]


def _phase_order(trials: pd.DataFrame) -> list[str]:
    """List the phases in the order in which they came. Where the files do not show that, tests come last."""
    if "trial" in trials and not trials.duplicated(["participant", "trial"]).any():
        trials = trials.sort_values("trial", kind="stable")
    elif rows_follow_numbers(trials):
        file_starts_with_test = trials.groupby(["participant", FILE])["is_test"].transform("first")
        trials = trials.iloc[np.argsort(file_starts_with_test.to_numpy(), kind="stable")]
    else:
        trials = trials.sort_values(["is_test", "phase"], kind="stable")
    places = trials.groupby("participant").cumcount()
    # Only the people with the most phases count, since for anyone who lacks the training, the test comes first.
    phases_done = trials.groupby("participant")["phase"].transform("nunique")
    complete = phases_done == phases_done.max()
    usual_places = places[complete].groupby(trials["phase"]).median()
    usual_places = usual_places.combine_first(places.groupby(trials["phase"]).median())
    return usual_places.sort_values().index.tolist()


def _check_same_items(phase: str, rows: pd.DataFrame) -> None:
    """Refuse people who learnt different items, since one design cannot describe them."""
    shares = pd.crosstab(rows["participant"], rows["item"], normalize="index")
    for item in shares.columns:
        seen = shares.loc[shares[item] > 0, item]
        if len(seen) < _SEEN_BY_MOST * len(shares) and seen.median() > _FREQUENT:
            raise InputError(
                f"Only {len(seen)} of {len(shares)} participants saw {item} in {phase}. If cues differ by person, name "
                "the columns that tell them in [cues]. If groups had different designs, name the group column."
            )


def _median_counts(rows: pd.DataFrame) -> Counter[tuple[str, str]]:
    """Count the median person's trials of each item, and share them among its outcomes as everyone's were."""
    trials_each = pd.crosstab(rows["participant"], rows["item"]).median().to_dict()
    counts: Counter[tuple[str, str]] = Counter()
    for item, own_rows in rows.groupby("item"):
        for outcome, share in _outcome_shares(own_rows).items():
            counts[str(item), outcome] = max(1, round(trials_each[item] * share))
    return counts


def _outcome_shares(rows: pd.DataFrame) -> dict[str, float]:
    """Give each outcome's share of one item's feedback, or "?" if the files do not tell it."""
    untold = rows["correct"] == UNKNOWN
    shares = rows.loc[~untold, "correct"].value_counts(normalize=True).to_dict()
    wrong_responses = set(rows.loc[untold, "response"]) - {""}
    # With more than two outcomes, an accuracy tells only the feedback that was chosen, which is enough if it is fixed.
    if not shares or (wrong_responses and (len(shares) > 1 or not wrong_responses.isdisjoint(shares))):
        return {UNKNOWN: 1.0}
    return shares


def _phase_table(phase: DraftedPhase, is_watched: bool, offered: list[str] | None) -> Table:
    """Write one phase. It has the blocks that were logged if those divide its counts, and else the most that do."""
    blocks = gcd(*phase.counts.values(), phase.logged_blocks or 0)
    table = tomlkit.table()
    table["name"] = phase.name
    table["blocks"] = with_remark(blocks, "" if phase.logged_blocks else "a guess")
    if phase.is_test and phase.name != TEST:
        table["test"] = True
    if is_watched:
        table["watch"] = True
    if phase.ratings:
        rate = tomlkit.inline_table()
        rate.update(phase.ratings.key)
        table["rate"] = with_remark(rate, phase.ratings.remark)
        if len(phase.ratings.outcomes) > 1:
            offered = phase.ratings.outcomes
    if offered:
        table["outcomes"] = offered
    items = []
    for (cues, outcome), count in phase.counts.items():
        feedback = {} if phase.is_test else {"outcome": outcome}
        items.append({"cues": cues, **feedback, "count": count // blocks})
    table["items"] = _inline_tables(items)
    return table


def _inline_tables(rows: list[dict]) -> Array:
    """Make a list that is written with one table to a line."""
    array = tomlkit.array().multiline(True)
    for row in rows:
        table = tomlkit.inline_table()
        table.update(row)
        array.append(table)
    return array


def _pairs(training: Counter[tuple[str, str]]) -> list[dict[str, str]]:
    """Pair the outcomes that share a cue and differ in frequency, but only if each then has exactly one partner."""
    totals: Counter[str] = Counter()
    cues: dict[str, set[str]] = {}
    for (item, outcome), count in training.items():
        if outcome:
            totals[outcome] += count
            cues.setdefault(outcome, set()).update(item.split("+"))
    by_frequency = [outcome for outcome, _ in totals.most_common()]
    pairs = []
    for common, rare in combinations(by_frequency, 2):
        if cues[common] & cues[rare] and totals[common] > _MORE_COMMON * totals[rare]:
            pairs.append({"common": common, "rare": rare})
    paired = [outcome for pair in pairs for outcome in pair.values()]
    return pairs if sorted(paired) == sorted(by_frequency) else []
