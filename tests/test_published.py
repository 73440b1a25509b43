"""The published designs and tables, against numbers typed from the papers."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import analyse, fit, write_report
from ibre.analysis.papers import kruschke
from ibre.analysis.published.printed_results import CITATIONS, load_published
from ibre.experiment import load_design, schedule


def both_sets(times):
    """Each item's showings, for two sets. A cue that ends in o is the other set's."""

    def spelt(item, own):
        return " ".join(name[:-1] + str(3 - own) if name.endswith("o") else f"{name}{own}" for name in item.split())

    return {spelt(item, own): count for item, count in times.items() for own in (1, 2)}


def shown(items, times):
    """Give each of the items, which are separated by commas, the same number of showings."""
    return dict.fromkeys(items.split(", "), times)


THREE_TESTS = shown(
    "In, Ii, In Ii, PCn, PCi, PCn PCi, PRn, PRi, PRn PRi, PCn PRn, PCi PRi, In PCn PRn, Ii PCi PRi, In PCi, Ii PCn, "
    "In PRi, Ii PRn, PCn PRi, PCi PRn, In PCn PRi, Ii PCi PRn",
    1,
)
FREQUENCIES = {
    "kruschke1996-exp2": [
        both_sets({"I PE E": 36}),
        both_sets({"I PE E": 18, "I PL L": 18}),
        both_sets(shown("I, PE, PL, PE PL, I PE PL, I PEo, I PLo, PE PLo, I PE PLo", 2)),
    ],
    "kruschke1996-exp3": 3
    * [{"In PCn Cn": 10, "In PCn PRn Cn": 5, "In PRn Rn": 5, "Ii PCi Ci": 15, "Ii PRi Ri": 5}, THREE_TESTS],
    "kruschke2001-exp1": [
        {"I PE E": 8, "PEd1 PEd2 Ed": 8},
        {"I PE E": 60, "I PL L": 20, "PEd1 PEd2 Ed": 60, "PLd1 PLd2 Ld": 20},
        shown(
            "I, I PE PL, PE PL, PEd1 PLd1, PEd1 PLd2, PEd2 PLd1, PEd2 PLd2, PEd1 PE PL, PEd2 PE PL, PLd1 PE PL, "
            "PLd2 PE PL, PEd1 PEd2, PLd1 PLd2, I PE, I PL, PE, PL, PEd1, PEd2, PLd1, PLd2, PEd1 PEd2 PLd1 PLd2",
            2,
        ),
    ],
    "kruschke2001-exp2": [
        both_sets({"I PE E": 12}),
        both_sets({"I PE E": 45, "I PL L": 15}),
        both_sets({"I PE E": 5, "I PL L": 15}),
        both_sets(shown("I PE, I PL, I, I PE PL, PE PL, I PEo PLo", 2)),
    ],
    "kruschke-blair2000": [
        shown("A o1, D o3", 20),
        shown("A B o1, D o3, H I o6", 20),
        shown("A B, D, H I, B D, A D", 2) | shown("B H, B I, A H, A I, D H, D I", 1),
        shown("A o1, A B C o2, D o3, D E F o4, G o5, G H I o6", 15),
        shown("A, A B C, D, D E F, G, G H I, A B, A C", 4)
        | shown("B E, B F, C E, C F, B H, B I, C H, C I, D E, D F, G H, G I", 2),
    ],
}
"""For each phase, the showings of each trial: its cues, and its outcome if it has one."""


@pytest.mark.parametrize("name", FREQUENCIES)
def test_each_of_1000_schedules_has_the_published_frequencies(name):
    trials = schedule(name, participants=1000)
    assert trials["phase"].nunique() == len(FREQUENCIES[name])
    for (_, phase), published in zip(trials.groupby("phase", sort=False), FREQUENCIES[name], strict=True):
        counts = phase.groupby(["item", "correct", "participant"]).size().unstack(fill_value=0)
        assert counts.shape[1] == 1000
        assert (counts.nunique(axis=1) == 1).all()
        found = {frozenset([*item.split("+"), *outcome.split()]): n for (item, outcome), n in counts["1"].items()}
        assert found == {frozenset(trial.split()): n for trial, n in published.items()}


def test_experiment_4_has_its_conditional_probabilities_in_each_of_1000_schedules():
    trials = schedule("kruschke1996-exp4", participants=1000)
    training = trials.loc[trials["phase"] == "training"]
    test = trials.loc[trials["phase"] == "test"]
    assert len(training) == 200_000
    assert len(test) == 54_000
    cues = pd.DataFrame({cue: training["item"].str.contains(cue) for cue in ("s1", "s2", "s3", "n1", "n2", "n3")})
    assert all((cues[f"s{pair}"] != cues[f"n{pair}"]).all() for pair in "123")
    rare = (training["correct"] == "R").groupby(training["participant"]).mean()
    assert abs(rare - 0.25).max() < 0.0301
    assert rare.nunique() > 5
    for outcome, rates in {"C": [13 / 15, 0.2, 2 / 15], "R": [13 / 15, 0.6, 0.4]}.items():
        given = cues.loc[training["correct"] == outcome, ["s1", "s2", "s3"]]
        assert abs(given.groupby(training["participant"]).mean() - rates).max(axis=None) < 0.0301
        assert given.mean().tolist() == pytest.approx(rates, abs=0.005)
        assert abs(given.corr() - np.eye(3)).max(axis=None) < 0.02  # the pairs are independent
    for cue in ("s2", "s3"):
        assert (training.loc[cues[cue], "correct"] == "R").mean() == pytest.approx(0.5, abs=0.01)
    combinations = Counter(test["item"])
    assert len(combinations) == 27
    assert set(combinations.values()) == {2000}
    assert "none" in combinations


GAPS = {
    "adit/kruschke1996-exp1": 0.006,
    "adit-no-shift/kruschke1996-exp1": 0.001,
    "adit/kruschke1996-exp2": 0.001,
    "adit/kruschke1996-exp3": 0.052,
    "adit-nudged/kruschke1996-exp3": 0.016,
    "adit/kruschke1996-exp4": 0.048,
    "exit/kruschke1996-exp1": 0.015,
    "exit/kruschke1996-exp2": 0.001,
    "exit/kruschke2001-exp1": 0.007,
    "exit/kruschke2001-exp2": 0.002,
    "exit/kruschke-blair2000": 0.011,
    "exit-no-shift/kruschke-blair2000": 0.001,
}
"""From the printed predictions, as found by a separate program with 500 to 2,000 or more trial orders."""


@pytest.mark.parametrize("key", kruschke.published_fits())
def test_published_parameters_give_the_printed_predictions(key):
    published = kruschke.published_fits()[key]
    design = load_design(key.partition("/")[2])
    shares = kruschke.shares_by_order(published, 2000, seed=0)
    gaps = abs(shares.mean(axis=0) - load_published(design.name).printed(design, published.prefix))
    error = shares.std(axis=0) * np.sqrt(2 / len(shares))  # both programs sampled orders
    assert (gaps <= GAPS[key] + 0.0005 + 3 * error).all()


def test_35_of_74_people_had_six_more_blocks():
    design = load_design("kruschke2001-exp1")
    sample = load_published(design.name).sample(design, 74, seed=0)
    assert Counter((sample.phases == 1).sum(axis=1)) == {20 * 8: 39, 26 * 8: 35}
    assert ((sample.phases == 2).sum(axis=1) == 44).all()


@pytest.mark.parametrize(
    ("name", "item", "responses", "shares"),
    [
        ("kruschke1996-exp1", "PC+PR", 224, {"C": 0.353, "R": 0.612}),
        ("kruschke1996-exp2", "PE+PL", 212, {"C": 0.316, "R": 0.646}),
        ("kruschke1996-exp3", "PCi+PRn", 168, {"C": 0.423, "R": 0.042, "Co": 0.077, "Ro": 0.458}),
        ("kruschke1996-exp4", "none", 142, {"R": 0.232}),
        ("kruschke2001-exp1", "PEd+PLd", 592, {"C": 0.503, "R": 0.425, "Co": 0.025}),
        ("kruschke2001-exp2", "I+PEo+PLo", 224, {"Co": 0.214, "Ro": 0.531}),
        ("kruschke-blair2000", "B+H/I (blocking test)", 80, {"o1": 0.15, "o6": 0.588}),
    ],
)
def test_analyse_takes_each_published_table(name, item, responses, shares):
    row = analyse(f"published:{name}").transfer.set_index("item").loc[item]
    assert row["responses"] == pytest.approx(responses, abs=1)  # the printed shares are rounded
    assert row[list(shares)].to_dict() == pytest.approx(shares, abs=0.001)


def test_all_the_tables_together_keep_their_counts():
    together = load_published("all")
    assert len(together.designs) == 10
    for published in map(load_published, set(CITATIONS) - {"all"}):
        for design in published.designs:
            assert (published.counts(design) == together.counts(design)).all()


@pytest.mark.slow
def test_a_table_with_no_pairs_is_fitted_and_reported(tmp_path):
    result = fit("published:kruschke-blair2000", ["rescorla-wagner"], quick=True)
    assert result.fits["responses"].tolist() == [pytest.approx(8 * 80 + 14 * 160, abs=2)]
    assert "Kruschke and Blair" in write_report(tmp_path, analyse("published:kruschke-blair2000"), result).subtitle
