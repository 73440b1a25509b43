"""Drafting a mapping, and a design, from another lab's files."""

import json
import re

import pandas as pd
import pytest
from ibre.analysis import analyse
from ibre.experiment import InputError, draft_mapping, import_study, load_data, load_design
from ibre.experiment.exchange.importing.codes import cue_codes
from ibre.models import simulate
from test_import import RAW, SAME_PEOPLE, facts, table_of, tidy_facts

CUES = {"A": "I", "B": "PC", "C": "PR", "{role_A}": "I", "{role_B}": "PC", "{role_C}": "PR"}
MEANINGS = CUES | {"common": "C", "rare": "R", "box1": "C", "box2": "R"}
MEANINGS |= {"{learn.thisN}": "training", "{probe.thisN}": "test"}


def say(path, meanings):
    """Replace each question mark, as a user would, and touch nothing else."""
    text = re.sub(r'(?m)^("?(.+?)"?) = "\?"', lambda at: f'{at[1]} = "{meanings(at[2])}"', path.read_text("utf-8"))
    path.write_text(text, "utf-8")


def teach(design, outcomes):
    """Give each item of a drafted design its outcome, in place of the question mark."""
    text = design.read_text("utf-8")
    for item, outcome in outcomes.items():
        assert f'cues = "{item}", outcome = "?"' in text
        text = text.replace(f'cues = "{item}", outcome = "?"', f'cues = "{item}", outcome = "{outcome}"')
    design.write_text(text, "utf-8")


@pytest.mark.parametrize("folder", sorted(set(SAME_PEOPLE) - {"numbered-items", "keys-differ-by-person"}))
def test_a_draft_works_once_the_codes_are_explained(tmp_path, folder):
    (path,) = draft_mapping(RAW / folder, tmp_path / "map.toml", "ibre-basic")
    with pytest.raises(InputError, match='still has "\\?"'):
        import_study(RAW / folder, path)
    say(path, MEANINGS.get)
    assert facts(import_study(RAW / folder, path)) == tidy_facts()


def test_keys_that_differ_by_person_get_a_table_each(tmp_path):
    (path,) = draft_mapping(RAW / "keys-differ-by-person", tmp_path / "map.toml", "ibre-basic")
    outcomes = iter("CRRC")
    say(path, lambda code: CUES.get(code) or next(outcomes))
    assert facts(import_study(RAW / "keys-differ-by-person", path)) == tidy_facts()


def test_with_no_design_one_is_drafted_and_nothing_is_replaced(tmp_path, ibre, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "mapping.toml and mapping-design.toml" in ibre("import", RAW / "psychopy-builder", "--draft")
    assert "replaces nothing" in ibre("import", RAW / "psychopy-builder", "--draft", fails=True)
    design = tmp_path / "mapping-design.toml"
    teach(design, {"A+B": "box1", "A+C": "box2"})
    pairs = design.read_text("utf-8").replace(
        '# pairs = [{common = "", rare = ""', 'pairs = [{common = "box1", rare = "box2"'
    )
    design.write_text(pairs, "utf-8")
    assert "Nothing was written" in ibre("import", RAW / "psychopy-builder")
    ibre("import", RAW / "psychopy-builder", "--out", "study")
    result = analyse(load_data("study"))
    assert result.choice_tests.set_index("item").loc["B+C", "rare_share"] == pytest.approx(0.7889, abs=5e-5)


def test_the_design_of_numbered_items_is_drafted_once_the_user_has_said_what_they_are(tmp_path, ibre, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "run this command again" in ibre("import", RAW / "numbered-items", "--draft")
    meanings = iter(["training", "test", "A+B", "A+C", "A", "B", "C", "B+C"])
    say(tmp_path / "mapping.toml", lambda _: next(meanings))
    ibre("import", RAW / "numbered-items", "--draft")
    teach(tmp_path / "mapping-design.toml", {"A+B": "1", "A+C": "2"})
    training = load_design("mapping-design.toml").phases[0]
    taught = [(item.cues, item.outcome, item.count * training.blocks) for item in training.items]
    assert taught == [("A+B", "1", 12), ("A+C", "2", 4)]


@pytest.mark.parametrize("name", ["kruschke1996-exp1", "ibre-basic"])
def test_the_design_drafted_from_simulated_trials_is_the_one_that_made_them(tmp_path, name):
    trials = simulate(name, "adit", 3)
    mapping, file = draft_mapping(trials, tmp_path / "map.toml")
    drafted = load_design(file)
    true = load_design(name)

    def totals(design):
        items = ((phase, item) for phase in design.phases for item in phase.items)
        return {(p.name, frozenset(item.cues.split("+")), item.outcome): item.count * p.blocks for p, item in items}

    assert totals(drafted) == totals(true)
    assert set(drafted.pairs) == set(true.pairs)
    assert import_study(trials, mapping).trials["response"].tolist() == trials["response"].tolist()


def test_probabilistic_feedback_is_drafted_and_imported_as_it_came(tmp_path):
    table = table_of("tidy")
    feedback = table["item"].map({"AB": "common", "AC": "rare"}).mask(table["trial"] == "1", "rare")
    table = table.assign(feedback=feedback.where(table["phase"] == "training", ""))
    table = table.assign(item=table["item"].mask(table["trial"] == "1", "AB"))
    mapping, design = draft_mapping(table, tmp_path / "map.toml")
    assert {item.outcome for item in load_design(design).phases[0].items if item.cues == "A+B"} == {"common", "rare"}
    assert import_study(table, mapping).trials["correct"].tolist() == table["feedback"].tolist()


def test_no_design_is_drafted_for_people_who_learnt_different_items(tmp_path):
    with pytest.raises(InputError, match="Only 4 of 6 participants saw .* cues differ by person"):
        draft_mapping(table_of("cues-differ-by-person").iloc[:, :5], tmp_path / "map.toml")


def jspsych_with_keys(trial):
    """One plugin shows every screen, and the response is a key."""
    screen = {"trial_type": "html-keyboard-response", "subject_id": trial.id, "rt": None, "response": None}
    shown = screen | {"phase": trial.phase, "cues": list(trial.item), "stimulus": f"<p>{trial.item}</p>"}
    key = {"common": "f", "rare": "j"}.get(trial.choice)
    return [
        screen | {"task": "fixation", "stimulus": "+"},
        shown | {"task": "response", "response": key, "rt": key and 812, "correct": key == "f"},
        shown | {"task": "feedback"},
    ]


def gorilla_task_builder_2(trial):
    screen = {"Participant Private ID": trial.id, "Trial Number": trial.trial, "Display": trial.phase}
    screen |= {"Spreadsheet: symptom1": trial.item[0], "Spreadsheet: symptom2": trial.item[1:], "Reaction Time": 640.5}
    return [
        screen | {"Response Type": "continue", "Response": None, "Correct": 0},
        screen | {"Response Type": "response", "Response": trial.choice, "Correct": int(trial.choice == "rare")},
    ]


def builder_with_keys(trial):
    loop, keys = ("learn", "key_resp") if trial.phase == "training" else ("probe", "key_resp_2")
    key = {"common": "f", "rare": "j"}.get(trial.choice, "None")
    row = {"stim": f"pics/{trial.item}.png", f"{loop}.thisN": trial.trial, f"{keys}.keys": key, f"{keys}.rt": 0.812}
    return [row | {"go_on.keys": "space", "go_on.rt": 3.1, "session.thisN": 0, "participant": trial.id}]


def eprime_export(trial):
    key = {"common": "f", "rare": "j"}.get(trial.choice)
    row = {"ExperimentName": "ibre", "Subject": trial.id, "Group": 1, "Procedure[Block]": trial.phase}
    return [row | {"Trial": trial.trial, "Cues": trial.item, "Slide1.RESP": key, "Slide1.RT": 812 if key else 0}]


@pytest.mark.parametrize("program", [jspsych_with_keys, gorilla_task_builder_2, builder_with_keys, eprime_export])
def test_other_layouts_of_the_same_programs(tmp_path, program):
    rows = [row for trial in table_of("tidy").itertuples() for row in program(trial)]
    file = tmp_path / "raw.txt"
    if program is jspsych_with_keys:
        file.write_text(json.dumps(rows, indent=1), "utf-8")
    elif program is eprime_export:
        file.write_bytes(
            ("C:\\data\\merged.emrg2\n" + pd.DataFrame(rows).to_csv(sep="\t", index=False)).encode("utf-16")
        )
    else:
        pd.DataFrame(rows).to_csv(file, index=False)
    (path,) = draft_mapping(file, tmp_path / "map.toml", "ibre-basic")
    pictures = {f"pics/{item}.png": "+".join(map(CUES.get, item)) for item in ("AB", "AC", "BC", "A", "B", "C")}
    say(path, (MEANINGS | pictures | {"f": "C", "j": "R"}).get)
    data = import_study(file, path)
    assert facts(data) == tidy_facts()
    assert data.trials["rt_ms"].median() in (812, 640.5)


@pytest.mark.parametrize(
    ("items", "codes"),
    [
        (["AB", "CA", "B"], ["A", "B", "C"]),
        (["I1PC1", "I1PR1", "PC1"], ["I1", "PC1", "PR1"]),
        (["sore throat, rash", "rash", "back pain, rash", "back pain"], ["back pain", "rash", "sore throat"]),
        (["a.png", "b.png"], ["a.png", "b.png"]),
        (["1", "2", "12"], ["1", "12", "2"]),
    ],
)
def test_items_come_apart_only_into_codes_that_recur(items, codes):
    assert cue_codes(items) == codes


def test_columns_that_cannot_be_guessed_are_asked_for_and_odd_text_stays_a_comment(tmp_path):
    table = table_of("tidy").set_axis(["vp", "teil", "nr", "reiz", "wahl"], axis=1).assign(notiz='a\n[b] = "?"\x00')
    (path,) = draft_mapping(table, tmp_path / "map.toml")
    assert "wahl: common, rare, none" in path.read_text("utf-8")
    with pytest.raises(InputError, match=r"say in \[columns\] which column holds the phase"):
        import_study(table, path)
