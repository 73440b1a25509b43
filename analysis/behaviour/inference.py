"""Tests that take the participant as the unit. The report's conclusions rest on these.

Holm's correction is applied within families of tests that share a conclusion:

- the planned comparisons of all conditions;
- the conflict items of all conditions (is there an inverse base-rate effect?);
- the other items of each condition;
- each kind of contrast, such as those between pairs of conditions.

The functions here take `groups`, which are the `Scores` of each condition.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from ..statistics import ALPHA, NEGLIGIBLE, MeanTest, from_log10, holm, one_sample, ratio, two_sample
from .scores import Scores

NO_PREFERENCE = 0.5
"""The rare share of someone who chooses both sides equally often."""
OTHER_PRIORS = {"bf10_narrow": 0.5, "bf10_wide": 1.0, "bf10_ultrawide": 2**0.5}
"""Scales of the Cauchy prior, beside the default of .707."""
NEAR_NULL = 0.1
"""Evidence for no effect needs a confidence interval within this part of the measure's range of the null."""
BF_FOR_NULL = 1 / 3
"""Evidence for no effect also needs a Bayes factor below this."""
PAIRS_OF_CONDITIONS = "pairs of conditions"
"""The family of the contrasts between two conditions."""


@dataclass(frozen=True)
class HypothesisTest:
    """A test, with what it is about and the family in which it is corrected.

    Attributes
    ----------
    design : the condition, or both conditions if the test is between two
    item : the item type, or the name of a planned comparison
    null : the value that is tested against
    without_missing : where `test` counts the trials with no response, the same test without them
    between : the names of the two conditions, if the test is between two
    near_null : how near to the null the whole confidence interval must be, to be evidence for no effect
    """

    design: str
    item: str
    family: str
    test: MeanTest
    null: float = 0
    without_missing: MeanTest | None = None
    between: tuple[str, str] = ("", "")
    near_null: float = NEAR_NULL

    def verdict(self, p_holm: float) -> str:
        """Conclude ``above``, ``below``, ``even``, ``unclear`` or ``untested``, given the corrected p."""
        if math.isnan(self.test.p):
            return "untested"
        # Trials with no response pull a share down, and are no preference. So a conclusion must hold without them.
        answered = self.without_missing or self.test
        if p_holm < ALPHA:
            above = self.test.mean > self.null
            same_direction = (answered.mean > self.null) == above
            if answered.p < ALPHA and same_direction:
                return "above" if above else "below"
            return "unclear"
        furthest = max(abs(answered.low - self.null), abs(answered.high - self.null))
        if furthest <= self.near_null and answered.log10_bf() < math.log10(BF_FOR_NULL):
            return "even"
        return "unclear"


def corrected(tests: Sequence[HypothesisTest]) -> np.ndarray:
    """Give each test's p after Holm's correction within its family."""
    families = defaultdict(list)
    for index, hypothesis in enumerate(tests):
        families[hypothesis.family].append(index)
    uncorrected = np.array([hypothesis.test.p for hypothesis in tests])
    adjusted = np.empty(len(tests))
    for members in families.values():
        adjusted[members] = holm(uncorrected[members])
    return adjusted


def tests_table(tests: Sequence[HypothesisTest], mean: str) -> pd.DataFrame:
    """Make a table with a row for each test, in which the estimate's column is named `mean`.

    Columns: design, item, family, those of `MeanTest.columns`, p_holm, verdict.
    """
    rows = []
    for hypothesis in tests:
        labels = {"design": hypothesis.design, "item": hypothesis.item, "family": hypothesis.family}
        rows.append(labels | hypothesis.test.columns(mean))
    table = pd.DataFrame(rows, columns=["design", "item", "family", *MeanTest(0).columns(mean)])
    p_holm = corrected(tests)
    verdicts = [hypothesis.verdict(p) for hypothesis, p in zip(tests, p_holm, strict=True)]
    return table.assign(p_holm=p_holm, verdict=verdicts)


def with_conditions(table: pd.DataFrame, tests: Sequence[HypothesisTest]) -> pd.DataFrame:
    """Add the columns first_condition and second_condition, which are filled where a test is between two."""
    return table.assign(
        first_condition=[hypothesis.between[0] for hypothesis in tests],
        second_condition=[hypothesis.between[1] for hypothesis in tests],
    )


def with_pairs(groups: Sequence[Scores]) -> list[Scores]:
    """Keep the conditions whose design pairs a common outcome with a rare one. Only those have a rare share."""
    return [group for group in groups if group.structure.design.pairs]


def with_conflict(groups: Sequence[Scores]) -> list[Scores]:
    """Keep the conditions that test a conflict item."""
    return [group for group in groups if group.structure.of_kind("conflict")]


def conflict_label(groups: Sequence[Scores]) -> str:
    """Join the names of the conditions' conflict items, each once."""
    names = []
    for group in groups:
        names += [group.structure.type_names[index] for index in group.structure.of_kind("conflict")]
    return " and ".join(dict.fromkeys(names))


def item_tests(groups: Sequence[Scores]) -> list[HypothesisTest]:
    """Test each item type's rare share against one half."""
    tests = []
    for group in with_pairs(groups):
        shares = group.shares()
        answered_shares = replace(group, keep_missing=False).shares() if group.keep_missing else None
        for index, item_type in enumerate(group.structure.types):
            family = "conflict" if item_type.kind == "conflict" else f"others in {group.name}"
            test = one_sample(shares[:, index], NO_PREFERENCE)
            without_missing = None
            if answered_shares is not None:
                without_missing = one_sample(answered_shares[:, index], NO_PREFERENCE)
            tests.append(HypothesisTest(group.name, item_type.name, family, test, NO_PREFERENCE, without_missing))
    return tests


def choice_tests(groups: Sequence[Scores]) -> pd.DataFrame:
    """Make the table of `item_tests`, with a row for each condition and item type.

    Columns: design, item, comparison, family, participants, rare_share, ci_low, ci_high, t, df, p, d, bf10,
    log10_bf10, note, p_holm, verdict, of_participants (those in the condition), responses_counted (the part of
    the item's trials that fell on either side), and the Bayes factor under each of `OTHER_PRIORS`.
    """
    comparisons = []
    of_participants = []
    responses_counted = []
    for group in with_pairs(groups):
        counted = ratio(group.sides().sum(axis=(0, 2)), group.counts.sum(axis=(0, 2)))
        for index, item_type in enumerate(group.structure.types):
            comparisons.append(item_type.comparison)
            of_participants.append(len(group.counts))
            responses_counted.append(counted[index])

    tests = item_tests(groups)
    table = tests_table(tests, "rare_share")
    table.insert(2, "comparison", comparisons)
    table["ci_low"] = table["ci_low"].clip(0, 1)
    table["ci_high"] = table["ci_high"].clip(0, 1)
    table["of_participants"] = of_participants
    table["responses_counted"] = responses_counted
    for column, scale in OTHER_PRIORS.items():
        table[column] = [from_log10(hypothesis.test.log10_bf(scale)) for hypothesis in tests]
    return table


def contrast_tests(groups: Sequence[Scores]) -> list[HypothesisTest]:
    """Test the rare share on conflict items between each pair of conditions."""
    conditions = [(group, group.conflict_share()) for group in with_conflict(groups)]
    return [
        HypothesisTest(
            design=f"{first.name} vs {second.name}",
            item=conflict_label([first, second]),
            family=PAIRS_OF_CONDITIONS,
            test=two_sample(first_shares, second_shares),
            between=(first.name, second.name),
        )
        for (first, first_shares), (second, second_shares) in combinations(conditions, 2)
    ]


def contrasts(groups: Sequence[Scores]) -> pd.DataFrame:
    """Make the table of every contrast on the conflict items, between conditions and within participants."""
    groups = with_conflict(groups)
    tests = [*contrast_tests(groups), *_each_against_the_rest(groups), *_between_conflict_items(groups)]
    return with_conditions(tests_table(tests, "difference"), tests)


def _each_against_the_rest(groups: Sequence[Scores]) -> list[HypothesisTest]:
    """Test each of three or more conditions against everyone in the others."""
    if len(groups) < 3:
        return []
    tests = []
    for group in groups:
        rest = np.concatenate([other.conflict_share() for other in groups if other is not group])
        test = two_sample(group.conflict_share(), rest)
        name = f"{group.name} vs the others"
        tests.append(HypothesisTest(name, conflict_label(groups), "each against the rest", test))
    return tests


def _between_conflict_items(groups: Sequence[Scores]) -> list[HypothesisTest]:
    """Test each pair of a condition's own conflict items against each other, within participants."""
    tests = []
    for group in groups:
        shares = group.shares()
        names = group.structure.type_names
        for first, second in combinations(group.structure.of_kind("conflict"), 2):
            test = one_sample(shares[:, first] - shares[:, second], 0)
            tests.append(HypothesisTest(group.name, f"{names[first]} vs {names[second]}", "within participants", test))
    return tests


def omnibus(groups: Sequence[Scores]) -> pd.DataFrame:
    """Run Welch's analysis of variance on the conflict items, if there are three or more conditions.

    Columns: item, f, df1, df2, p, note.
    """
    groups = with_conflict(groups)
    if len(groups) < 3:
        return pd.DataFrame()
    item = conflict_label(groups)
    samples = []
    for group in groups:
        shares = group.conflict_share()
        samples.append(shares[~np.isnan(shares)])
    if any(len(shares) < 2 or shares.std() < NEGLIGIBLE for shares in samples):
        note = "This test needs scores that vary in every condition."
        return pd.DataFrame([{"item": item, "f": np.nan, "df1": np.nan, "df2": np.nan, "p": np.nan, "note": note}])

    f, p = stats.f_oneway(*samples, equal_var=False)
    # SciPy does not return the degrees of freedom.
    sizes = np.array([len(shares) for shares in samples])
    weights = sizes / np.array([shares.var(ddof=1) for shares in samples])
    imbalance = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum()
    df2 = (len(samples) ** 2 - 1) / (3 * imbalance)
    return pd.DataFrame([{"item": item, "f": f, "df1": len(samples) - 1, "df2": df2, "p": p, "note": ""}])


def predictor_accuracy(groups: Sequence[Scores]) -> pd.DataFrame:
    """Test accuracy on the common predictor alone minus that on the rare predictor alone, within participants.

    The columns are those of `tests_table`, with common_accuracy and rare_accuracy among the people who have both.
    """
    tests = []
    common_means = []
    rare_means = []
    for group in groups:
        structure = group.structure
        predictors = zip(structure.of_kind("common predictor"), structure.of_kind("rare predictor"), strict=False)
        for common_type, rare_type in predictors:
            common = group.role_share(common_type, "C")
            rare = group.role_share(rare_type, "R")
            item = f"{structure.type_names[common_type]} vs {structure.type_names[rare_type]}"
            tests.append(HypothesisTest(group.name, item, "accuracy", one_sample(common - rare, 0)))
            has_both = ~np.isnan(common - rare)
            common_means.append(one_sample(common[has_both], 0).mean)
            rare_means.append(one_sample(rare[has_both], 0).mean)
    return tests_table(tests, "difference").assign(common_accuracy=common_means, rare_accuracy=rare_means)
