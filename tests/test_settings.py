"""The study file: its layers, its conditions, and what it says of a mistake."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest
from conftest import ROOT, complete_run, edit_study, make_study
from ibre.analysis.behaviour.procedure_section import procedure_paragraphs
from ibre.experiment import KALISH, design_names, load_data, load_design
from ibre.experiment.study.runs.ids import runs_in
from ibre.experiment.study.settings.study_file import read_settings
from ibre.experiment.task.study_checks import open_study
from ibre.experiment.toml_advice import advice
from PIL import Image
from studies import picture_study

RELEASED = ROOT / "tests" / "format1" / "study"


def conditions(study):
    settings, designs = open_study(study)
    return settings.conditions(designs)


def append(study, text):
    with (study / "study.toml").open("a", encoding="utf-8") as file:
        file.write(f"\n{text}\n")
    return study


def test_every_built_in_design_has_a_procedure_that_fits_it(tmp_path):
    found = {each.design.name: each.settings for each in conditions(make_study(tmp_path, design_names()))}
    assert {name for name, each in found.items() if each.by_keys} == {
        name for name in found if name.startswith(("kruschke1996", "kruschke2001", "kruschke-blair"))
    }
    assert {(found[name].timing.feedback_ms, found[name].timing.gap_ms) for name in KALISH} == {(1500, 500)}
    assert found["kruschke1996-exp1"].box_names(load_design("kruschke1996-exp1")) == tuple("FGHJ")
    assert len((tmp_path / "study.toml").read_text("utf-8").splitlines()) < 65


def test_a_study_wins_over_the_procedure_and_a_condition_over_the_study(tmp_path):
    study = make_study(tmp_path, ["kruschke1996-exp1"])
    append(study, '[timing]\ngap_ms = 900\n[questions.frequency]\nwhen = "never"')
    append(study, '[conditions.same]\n[conditions.mouse]\nanswering.by = "mouse"\ntiming.gap_ms = 100')
    same, mouse = (each.settings for each in conditions(study))
    assert (same.timing.gap_ms, same.timing.limit_ms, same.by_keys) == (900, 30000, True)
    assert (mouse.timing.gap_ms, mouse.timing.limit_ms, mouse.by_keys) == (100, 30000, False)
    assert same.questions["frequency"].when == "never"
    edit_study(study, procedure='"kalish2001"')
    assert [(each.settings.by_keys, each.settings.questions) for each in conditions(study)] == [(False, {})] * 2


def test_conditions_are_allocated_like_designs_and_analysed_apart(tmp_path):
    study = make_study(tmp_path, [load_design(name).with_blocks(1) for name in KALISH[:2]])
    append(study, '[conditions.slow]\ntiming.feedback_ms = 3000\n[conditions.keys]\nanswering.by = "keys"')
    append(study, 'designs = ["kalish2001-exp1"]')
    given = [(log.design.name, log.run.condition) for log in (complete_run(study, f"p{n}") for n in range(6))]
    assert set(given[:3]) == set(given[3:]) == {(KALISH[0], "slow"), (KALISH[0], "keys"), (KALISH[1], "slow")}
    data = load_data(study)
    assert sorted((each.design.name, each.group) for each in data.samples) == sorted(given[:3])
    shared, *own = procedure_paragraphs(data)
    assert "blank screen of 500 ms" in shared
    assert "Feedback" not in shared
    assert len(own) == 2
    assert [("condition keys" in each, "space bar" in each, "3000 ms" in each) for each in sorted(own)] == [
        (True, True, False),
        (False, False, True),
    ]


def test_a_format_1_study_under_way_keeps_its_procedure_and_its_designs(tmp_path):
    study = shutil.copytree(RELEASED, tmp_path / "study")
    path, begun = next((path, each) for path, each in runs_in(study).items() if each.run.participant == "002")
    old = load_design("medin1988").model_dump()
    old["phases"][0]["until"] = None
    then = load_design("medin1988").changed(phases=old["phases"])
    path.write_text(begun.model_copy(update={"designs": (then,)}).model_dump_json(), "utf-8")
    for file in (study / "data").glob("*.json"):  # as resuming, renaming or merging may rewrite them
        file.write_text(runs_in(study)[file].model_copy(update={"format": 2}).model_dump_json(), "utf-8")
    edit_study(study, designs=["kruschke1996-exp1", "medin1988", "chen2023-transfer"])
    kruschke, medin, chen = conditions(study)
    for each in (kruschke, medin, chen):
        assert each.settings.model_dump(exclude={"designs", "procedure"}) == begun.run.settings.model_dump(
            exclude={"designs", "procedure"}
        )
    assert not kruschke.settings.by_keys
    assert medin.design == then != load_design("medin1988")


def test_a_record_names_nobody_else(tmp_path):
    study = make_study(tmp_path, [load_design(KALISH[0]).with_blocks(1)], participants={"someone": "fell asleep"})
    assert "someone" not in complete_run(study, "p1").path.read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[timing]\nfeedback_ms = 1.5", "For 1.5 seconds, write feedback_ms = 1500"),
        ("[timing]\nlimit_ms = 30", "write limit_ms = 30000"),
        ("[conditions.a]\ntiming.gap_ms = 0.5", "write gap_ms = 500"),
        ('[appearance]\nbackground = "#000000"', "cannot be read on appearance.background"),
        ('[appearance]\nbackground = "#000000"\nink = "#FFFFFF"', "cannot be read on appearance.box"),
        ('[appearance]\nbackground = "#56B4E9"', "cannot be told from the background"),
        ('[appearance]\nbackground = "white"', "not a colour"),
        ("[timing]\ngap_sm = 5", "unknown key 'timing.gap_sm'"),
        ('[conditions.a]\ntext.wrong = "No, {answer}"', "condition a: text.wrong: {answer} is unknown"),
        ('[answering]\nby = "keys"\nkeys = ["F", "J"]', "needs 4 entries in answering.keys"),
        ('[answering]\nkeys = ["space"]', "cannot be an answer key"),
        ('[phases.tset]\ninstructions = "x"', "Did you mean 'test'"),
        ('[conditions.a]\ndesigns = ["kalish2001-exp9"]', "Unknown design under"),
        ("[conditions.a]\nseed = 4", "holds for the whole study"),
        ('[[conditions]]\nname = "a"', "such as [conditions.fast]"),
        ('[[questions]]\ntext = "a"', "such as [questions.NAME]"),
        ('[conditions.a]\nprocedure = "kruschke96"', "Did you mean 'kruschke1996'"),
        ('[checks.a]\ntext = "?"\nanswers = ["a", "b"]\ncorrect = "c"', "one of its answers"),
        ("[timing]\ngap_ms = “500”", "curly quotes"),
    ],
)
def test_a_mistake_is_named_before_any_window(tmp_path, ibre, monkeypatch, text, message):
    monkeypatch.delenv("DISPLAY", raising=False)
    study = append(make_study(tmp_path, [KALISH[0]]), text)
    assert message in ibre("run", study, "--participant", "p1", fails=True)


def test_a_record_with_settings_that_are_now_refused_still_opens(tmp_path):
    study = shutil.copytree(RELEASED, tmp_path / "study")
    for file in (study / "study.toml", *(study / "data").glob("*.json")):
        text = file.read_text("utf-8").replace("1500.0", "1.5").replace("= 1500", "= 1.5")
        file.write_text(text.replace("#FFFFFF", "#1A1A1A"), "utf-8")
    assert read_settings(study).timing.feedback_ms == 1.5
    assert "for 1.5 ms" in " ".join(procedure_paragraphs(load_data(study)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\nb = “x”", "line 2 has curly quotes"),
        ('b = "x”', "curly quotes"),
        ("b = [‘x’]", "curly quotes"),
        ('b = "It’s “so”\nc = 1', "line 1"),
        ("b =\u00a01", "special space"),
        ("a = 1\rb = 2", "line ending"),
        ("b = True", "small letters"),
        ("b = #0072B2", "quotes around the colour"),
        ("b = 1,500", "comma or space in a number"),
        ("b = .75", "such as 0.75"),
        ("b = 500 ms", "has a unit"),
        ("b: 5", "in place of the colon"),
        ("gap ms = 5", "space in a name"),
        ('b = "pictures\\cat.png"', "backslash"),
        ("b = keys", "quotes around text"),
        ('b = "x", "y"', "square brackets"),
        ('b = ["x" "y"]', "comma between"),
        ('b = [\n"x"\n"y"]', "lacks a comma"),
        ('b = "one\ntwo"', "closing quote"),
        ('b = "say "no" now"', "quote inside"),
        ('a = 1\nb = """\nwords\n\nc = """\nmore"""', "line 2 begins a text that never ends"),
        ("[t]\na = 1\n[t]\nb = 2", "line 3 repeats a section"),
        ("a = 1\na = 2\n", "line 2 repeats a key"),
        ("just some words", "key = value"),
    ],
)
def test_a_slip_in_toml_gets_advice(text, message):
    with pytest.raises(tomllib.TOMLDecodeError) as caught:
        tomllib.loads(text)
    assert message in advice(text, caught.value)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(Path.unlink, "is missing"), (lambda file: file.write_text("x"), "cannot be read")],
)
def test_a_bad_picture_is_named(tmp_path, ibre, spoil, message):
    spoil(picture_study(tmp_path / "study") / "pictures" / "cat.png")
    assert f"cat.png {message}" in ibre("run", tmp_path / "study", "--participant", "p1", fails=True)


@pytest.mark.parametrize(
    "block",
    re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "task.md").read_text("utf-8"), re.DOTALL),
    ids=lambda block: block.splitlines()[0],
)
def test_each_of_the_manuals_examples_makes_a_valid_study(tmp_path, block):
    (tmp_path / "pictures").mkdir()
    for name in ("cat.png", "dog.jpg"):
        Image.new("RGB", (9, 9)).save(tmp_path / "pictures" / name)
    ill_or_well = load_design("allergist-blocking").changed(name="own", procedure="")
    study = make_study(tmp_path, [ill_or_well if "ill =" in block else "kruschke1996-exp1"])
    unchanged = conditions(study)
    edit_study(study, **tomllib.loads(block))
    assert conditions(study) != unchanged
