"""The report says only what the trials show."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, complete_run, make_study
from ibre.analysis import analyse, fit, load, power
from ibre.analysis.report.page import report_of
from ibre.experiment import KALISH, InputError, load_design, schedule, study_status
from ibre.models import simulate
from scipy import stats
from test_trials import BASIC, TEST, TRAINING, basic, items

EXAMPLES = ROOT / "docs" / "examples"
EFFECT = "The inverse base-rate effect appears"


def told(source, **rule):
    """Everything that the report says in words."""
    report = report_of(analyse(source, **rule))
    return "\n".join([report.title, *report.cautions, *report.findings, report.files["results.txt"]])


def answering(design, people, answer):
    """People who are right wherever there is feedback, and otherwise give `answer(row)`."""
    trials = schedule(design, participants=people)
    return trials.assign(response=[row.correct or answer(row) for row in trials.itertuples()])


def mostly(first, second, share=0.8, seed=0):
    rng = np.random.default_rng(seed)
    return lambda row: first if rng.random() < share else second


def test_the_effect_is_named_only_if_the_rare_outcome_was_rare(tmp_path):
    text = (EXAMPLES / "my_design.toml").read_text("utf-8")
    (tmp_path / "swapped.toml").write_text(re.sub(r"count = (\d)", lambda n: f"count = {8 - int(n[1])}", text), "utf-8")
    assert EFFECT in told(answering(EXAMPLES / "my_design.toml", 40, mostly("rare", "common")))
    swapped = told(simulate(tmp_path / "swapped.toml", "rescorla-wagner", 40, population="defaults"))
    assert "base-rate" not in swapped
    assert "common (C) 8 times, and the one that it calls rare (R) 56 times" in swapped
    assert "“rare” was preferred" in swapped


def test_highlighting_goes_by_its_own_words_or_by_none():
    design = load_design("kruschke2009-highlighting")
    own = told(simulate(design, "exit", 40, population="defaults"))
    assert "“highlighting”" in own
    assert "the late outcome was preferred" in own
    assert not re.search("base.rate|rare|common", own)
    unnamed = told(simulate(design.changed(roles=BASIC.roles, comparisons=[]), "exit", 40, population="defaults"))
    assert "base-rate" not in unnamed
    assert "common (C) 50 times, and the one that it calls rare (R) 50 times" in unnamed


def test_blocking_is_no_inverse_base_rate_effect_though_one_outcome_is_more_frequent():
    design = load_design(EXAMPLES / "blocking.toml").changed(pairs=[{"common": "o1", "rare": "o2"}], comparisons=[])
    text = told(simulate(design, "rescorla-wagner", 40, population="defaults"))
    assert "“o2” was preferred" in text
    assert "base-rate" not in text


@pytest.mark.parametrize(
    ("name", "comparison"), [("blocking", "the control cue wins"), ("predictiveness", "predictive cues win")]
)
def test_a_design_from_the_manual_opens_with_its_own_comparison(tmp_path, ibre, name, comparison):
    ibre(
        "simulate",
        "--design",
        EXAMPLES / f"{name}.toml",
        "--model",
        "exit",
        "--population",
        "defaults",
        "--participants",
        60,
        "--out",
        tmp_path / "s",
    )
    assert re.search(f"“{comparison}”[^.]* supported", ibre("analyse", tmp_path / "s", "--out", tmp_path / "out"))
    for file in (tmp_path / "out").rglob("*"):
        if file.suffix not in (".html", ".txt", ".csv", ".svg"):
            continue
        text = re.sub(r'src="[^"]*"', "", file.read_text("utf-8")).replace("Creative Commons", "")
        assert not re.search(r"(?i)base.rate|\brare|\bcommon\b", text), file.name


def test_comparisons_agree_with_plain_pandas_and_scipy():
    on_d = {"item": "D", "choice": "o2"}
    design = load_design(EXAMPLES / "blocking.toml").changed(
        comparisons=[
            {"name": "chance"} | on_d,
            {"name": "pooled", "item": ["B", "B+D"], "choice": ["o1", "o2"], "against": "o3"},
            {"name": "items", "versus": {"item": "B", "choice": "o1"}} | on_d,
            {"name": "groups", "condition": "Odd", "versus": {"condition": "even"}} | on_d,
            {
                "name": "early",
                "item": "C+D",
                "choice": "correct",
                "phase": "compounds",
                "blocks": [1, 2],
                "chance": 0.5,
            },
            {"name": "absent", "versus": {"condition": "load"}} | on_d,
        ]
    )
    trials = simulate(design, "adit", 30, {"decisiveness": 1.5})
    trials["group"] = np.where(trials["participant"].str[-1].astype(int) % 2, "odd", "even")
    found = analyse(trials).comparisons.set_index(["comparison", "design"])

    def shares(group, shown, chosen, where="phase == 'test'"):
        own = trials[(trials["group"] == group) & trials["item"].isin(shown)].query(where)
        return own["response"].isin(chosen).groupby(own["participant"]).mean()

    d = shares("odd", ["D"], ["o2"])
    odd = "blocking (odd)"
    for key, test in {
        ("chance", odd): stats.ttest_1samp(d, 1 / 3),
        ("pooled", odd): stats.ttest_1samp(shares("odd", ["B", "B+D"], ["o1", "o2"]), 2 / 3),
        ("items", odd): stats.ttest_rel(d, shares("odd", ["B"], ["o1"])),
        ("groups", f"{odd} vs blocking (even)"): stats.ttest_ind(d, shares("even", ["D"], ["o2"]), equal_var=False),
        ("early", odd): stats.ttest_1samp(shares("odd", ["C+D"], ["o2"], "block <= 2"), 0.5),
    }.items():
        assert found.loc[key, "t"] == pytest.approx(test.statistic), key
        assert found.loc[key, "p"] == pytest.approx(test.pvalue), key
    assert "one condition named load" in found.loc[("absent", "blocking"), "note"]
    assert found["p_holm"].min() == pytest.approx(found["p"].min() * 9)


def test_a_prediction_that_fails_the_other_way_says_so():
    text = told(answering(EXAMPLES / "blocking.toml", 20, mostly("o1", "o2")))
    text = text.replace(" and “less is learned about the blocked cue”", "")
    assert "“the control cue wins” came out the other way" in text


def test_power_plans_for_the_designs_comparisons():
    table = power([EXAMPLES / "blocking.toml"], "rescorla-wagner", [4, 40], population="defaults", studies=40).power
    small, large = table.loc[table["item"] == "the control cue wins", "power"]
    assert small < 0.7
    assert large > 0.7


def test_groups_are_conditions_with_a_contrast():
    trials = simulate(BASIC, "exit", 12, population="defaults")
    trials["group"] = np.where(trials["participant"] <= "sim06", "control", "load")
    conflict = trials["item"] == "PC+PR"
    trials.loc[conflict & (trials["group"] == "control") & (trials["trial"] % 4 > 0), "response"] = "C"
    means = (trials["response"] == "R")[conflict].groupby(trials["group"]).mean()
    analysis = analyse(trials)
    assert list(analysis.choice_tests.query("item == 'PC+PR'")["rare_share"]) == pytest.approx(list(means))
    assert analysis.contrasts["difference"].item() == pytest.approx(means["control"] - means["load"])
    assert "differed between group control and group load" in told(trials)


@pytest.mark.parametrize(("design", "swap"), [("ibre-basic", ("C", "R")), ("kruschke1996-exp1", ("C1", "R1"))])
@pytest.mark.parametrize("reversed_for", ["sim00", "sim10"], ids=["all", "half"])
def test_reversed_response_codes_are_refused(design, swap, reversed_for):
    trials = simulate(design, "exit", 20, population="defaults")
    swapped = trials["response"].replace(dict(zip(swap, swap[::-1], strict=True)))
    with pytest.raises(InputError, match="far below chance.*reversed or swapped"):
        analyse(trials.assign(response=swapped.where(trials["participant"] > reversed_for, trials["response"])))


@pytest.mark.parametrize("answers", [["C1"], ["R2"], ["C1", "R1", "C2", "R2"]])
def test_guessing_is_remarked_on_but_not_taken_for_reversed_codes(answers):
    trials = schedule(KALISH[0], participants=5)
    trials = trials.assign(response=np.random.default_rng(0).choice(answers, len(trials)), rt_ms=80)
    assert re.search("5 participants in the analysis may not .* not reliably above chance.* too fast", told(trials))
    assert "may not" not in told(simulate(KALISH[0], "exit", 5).assign(rt_ms=900))


def test_a_novel_cue_is_scored_over_every_pair():
    design = load_design("medin1988")
    phases = [design.model_dump()["phases"][0], {"name": "test", "items": [{"cues": "N", "count": 6}]}]
    answers = iter(["C1", "R2", "R3", "R2", "R3", "C2"] * 3)
    trials = answering(design.changed(cues=[*design.cues, "N"], phases=phases), 3, lambda row: next(answers))
    tests = analyse(trials).choice_tests
    assert tests["rare_share"].item() == pytest.approx(2 / 3)
    assert tests["responses_counted"].item() == 1


def test_a_test_that_loses_most_people_says_so():
    trials = answering("kruschke1996-exp1", 20, lambda row: "R1" if int(row.participant) <= 4 else "")
    assert "This rests on only 4 of 20 participants and 10% of the responses" in told(trials)


def test_the_method_describes_the_trials():
    steep = basic(TRAINING | {"blocks": 3, "items": items(("I+PC", "C", 14), ("I+PR", "R", 2))}, TEST)
    trials = simulate(steep, "exit", 4).assign(design="ibre-basic")
    text = told(trials)
    assert "48 trials, in blocks of 16: 14 × I+PC → C and 2 × I+PR → R." in text
    assert "6 ×" not in text
    assert re.search("was (88|12)% of the trials, where the design has (75|25)%", text)
    assert "on average 42 × I+PC → C and 6 × I+PR → R" in told(trials.drop(columns="block"))
    assert "only watched" in told(trials.assign(watched=trials["phase"] == "training"))
    assert "watched" not in text


def test_the_method_gives_the_heights_shown_and_a_criterion_only_if_it_was_kept():
    trials = simulate(KALISH[1], "corner", 2)
    assert "own bars were uniform from 60 to 100 mm" in told(trials)
    lower = told(trials.assign(**trials.filter(like="height_") * 0.8))
    assert "own bars were 48 to 80 mm" in lower
    assert "uniform from" not in lower
    assert re.search(r"\d+ of 9 participants met that criterion", told(simulate("medin1988", "exit", 9)))
    text = told(answering("medin1988", 2, mostly("C1", "R1")))
    assert "2 of 2 participants did not stop as the criterion says" in text
    assert "met that criterion" not in text


def test_the_accuracy_rule_looks_at_the_last_stage_and_its_logged_blocks():
    trials = answering(basic(TRAINING, TRAINING | {"name": "training 2"}, TEST), 6, mostly("R", "C"))
    for person, phase, blocks in (("1", "training", [5]), ("2", "training 2", [5]), ("3", "training 2", [4])):
        wrong = (trials["participant"] == person) & (trials["phase"] == phase) & trials["block"].isin(blocks)
        trials.loc[wrong, "response"] = "C"
    assert list(analyse(trials, min_accuracy=0.6, last_blocks=1).exclusions["participant"]) == ["2"]
    longer = trials.assign(block=trials["block"] // 2)
    assert list(analyse(longer, min_accuracy=0.6, last_blocks=1).exclusions["participant"]) == ["2", "3"]


@pytest.mark.parametrize("answered", [0, 0.4])
def test_missing_responses_are_no_preference(answered):
    rng = np.random.default_rng(0)
    trials = answering(BASIC, 8, lambda row: rng.choice(["C", "R"]) if rng.random() < answered else "")
    assert "preferred" not in told(trials, missing="keep")


@pytest.mark.parametrize(("people", "even"), [(14, False), (200, True)])
def test_evidence_for_an_even_split_needs_a_narrow_interval(people, even):
    trials = answering(BASIC, people, lambda row: "CR"[int(row.participant) % 2] if row.item == "PC+PR" else "")
    row = analyse(trials).choice_tests.set_index("item").loc["PC+PR"]
    assert row["bf10"] < 1 / 3
    assert ("even split" in told(trials)) == even


def test_people_are_excluded_by_id_and_by_their_answers():
    data = load(simulate(BASIC, "exit", 5))
    answers = {"age": ["17", "18", "30", "", "44"], "vision": ["No", "no", "Yes", "No", "No"]}
    data = type(data)(data.trials, data.samples, answers=pd.DataFrame(answers, index=data.participants))
    analysis = analyse(data, participants={"SIM5": "fell asleep"}, answers={"age": {"min": 18}, "vision": ["No"]})
    assert list(analysis.participants["excluded"]) == [
        "age was not at least 18",
        "",
        "vision was not “No”",
        "no answer to age",
        "fell asleep",
    ]
    assert set(analysis.participant_scores["participant"]) == {"sim2"}
    assert list(analysis.participants["age"]) == answers["age"]
    with pytest.raises(InputError, match="names '5', who is not in these data"):
        analyse(data, participants={"5": "fell asleep"})


def test_confidence_is_averaged_by_item_and_by_choice():
    trials = simulate(BASIC, "exit", 10)
    trials["confidence"] = np.where(trials["response"] == "R", 5, 2) + trials["trial"] % 2
    analysis = analyse(trials)
    own = trials[trials["item"] == "PC+PR"]
    assert analysis.confidence.set_index("item").loc["PC+PR", "confidence"] == pytest.approx(own["confidence"].mean())
    by_choice = own.groupby(["participant", "response"])["confidence"].mean().unstack()
    assert analysis.confidence_tests["difference"].item() == pytest.approx((by_choice["R"] - by_choice["C"]).mean())


def test_a_notebook_shows_the_findings_and_messages_name_arguments(ibre, tmp_path):
    trials = answering(BASIC, 30, mostly("R", "C"))
    assert EFFECT in analyse(trials)._repr_html_()
    unranked = fit(trials, ["exit"], likelihood="table", quick=True)
    assert 'likelihood="population"' in html.unescape(unranked._repr_html_())
    complete_run(make_study(tmp_path / "study"), "<b>")
    assert re.search("&lt;b&gt;.*No problems", study_status(tmp_path / "study")._repr_html_(), re.DOTALL)
    with pytest.raises(InputError, match='Use accuracy_on="test"'):
        analyse(trials.assign(watched=trials["phase"] == "training"), min_accuracy=0.5)
    trials.assign(watched=trials["phase"] == "training").to_csv(tmp_path / "t.csv", index=False)
    assert "--accuracy-on test" in ibre(
        "analyse", tmp_path / "t.csv", "--min-accuracy", 0.5, "--out", tmp_path / "o", fails=True
    )


def test_published_counts_give_the_designs_comparisons():
    # Kruschke (1996), Experiment 4, as printed: .676 and .584 chose the rare disease on s2 and on s3.
    assert "“base-rate neglect”: 63% for rare" in report_of(analyse("published:kruschke1996-exp4")).findings[0]
    assert not analyse("published:all").chi_square["design"].str.contains("between|vs").any()


def test_chance_follows_the_outcomes_that_were_on_offer():
    # The design has three outcomes. Guessing gives o2 on a half of the trials if o3 is not offered, and not a third.
    design = load_design(EXAMPLES / "blocking.toml").changed(comparisons=[{"name": "D", "item": "D", "choice": "o2"}])
    trials = answering(design, 4, mostly("o2", "o1"))
    assert analyse(trials).comparisons["null"].item() == pytest.approx(1 / 3)
    narrowed = trials.assign(offered=np.where(trials["phase"] == "test", "o1+o2", "o1+o2+o3"))
    assert analyse(narrowed).comparisons["null"].item() == pytest.approx(1 / 2)


def test_a_mean_is_the_share_of_the_outcome_that_its_sentence_names():
    trials = answering(BASIC, 30, mostly("C", "R"))
    on_conflict = trials[trials["item"] == "PC+PR"]
    common = f"{(on_conflict['response'] == 'C').mean():.2f}".lstrip("0")
    assert f"On PC+PR, the common outcome was preferred: its share was M = {common}," in told(trials)
    assert "preferred: the share of the rare outcome was M = .2" in told(trials, missing="keep")


def test_the_subtitle_counts_those_who_were_analysed():
    analysis = analyse(answering(BASIC, 5, mostly("R", "C")), participants={"2": "asleep"})
    assert report_of(analysis).subtitle == "4 participants analysed, of 5, in ibre-basic"


def test_the_effect_is_claimed_only_for_the_items_that_show_it():
    rare = mostly("R1", "C1", share=0.9)
    common = mostly("C1", "R2", share=0.9)
    answers = {"PC1+PR1": rare, "PC1+PR2": common}
    trials = answering("kruschke1996-exp1", 20, lambda row: answers.get(row.item, lambda row: "")(row))
    report = report_of(analyse(trials))
    assert "effect" not in report.title
    assert f"{EFFECT} on PC+PR. The common outcome was preferred on PC+PRo." in " ".join(report.headline)


def test_scores_that_two_comparisons_share_are_drawn_once():
    on_d = {"item": "D", "choice": "o2"}
    comparisons = [{"name": "first"} | on_d, {"name": "second", "versus": {"item": "B"}} | on_d]
    design = load_design(EXAMPLES / "blocking.toml").changed(comparisons=comparisons)
    (axes,) = report_of(analyse(answering(design, 4, mostly("o2", "o1")))).opening.figure.axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["D", "B"]
    assert axes.get_xlabel() == "Share of choices of “o2”"
