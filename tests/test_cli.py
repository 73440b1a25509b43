"""The commands' messages, and their care for existing files."""

import json
import re
import subprocess
import sys

import pandas as pd
import pytest
import typer
from conftest import complete_run, edit_study, make_study
from ibre.cli import app
from ibre.cli.help_page import USES
from ibre.cli.printing import working
from ibre.experiment import KALISH, ExclusionRule, InputError, load_design
from ibre.experiment.study.settings.study_file import read_settings
from ibre.models import simulate
from studies import shortened

SIMULATE = "simulate --participants 2 --out new --model"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    complete_run(make_study(tmp_path / "study"), "p1")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("init new --design kalish-exp1", "Unknown design 'kalish-exp1'. Did you mean 'kalish2001-exp1'?"),
        ("init new --design ibre-basic ibre-basic", "listed twice"),
        (f"{SIMULATE} cornr", "Did you mean 'corner'?"),
        (f"{SIMULATE} novelty:fuzzy", "Unknown encoding"),
        (f"{SIMULATE} corner:graded", "its own coding"),
        (f"{SIMULATE} mine.py", "There is no file"),
        (f"{SIMULATE} corner --param rate=1", "Unknown parameter of corner 'rate'"),
        (f"{SIMULATE} corner --param capacity=900", "out of range. Use 0.5 to 20"),
        (f"{SIMULATE} corner --param capacity=nan", "out of range"),
        (f"{SIMULATE} corner --param capacity=1,5", "with a decimal point"),
        (f"{SIMULATE} corner-value --param dimension_shift=1", "fixes dimension_shift"),
        (f"{SIMULATE} corner exit", "2"),  # the code for wrong usage: the last model must not quietly win
        ("simulate --model corner --participants 0 --out new", "from 1 to 100,000"),
        ("analyse nowhere --out new", "no study folder or file"),
        ("analyse published:medin --out new", "Unknown published data set"),
        ("analyse study --min-accuracy 75 --out new", "--min-accuracy: give a proportion"),
        ("analyse study --last-blocks 0 --out new", "--last-blocks: it must be"),
        ("analyse study --min-accuracy 0.5 --accuracy-on test --out new", "shows no trained item"),
        ("fit study --fix speed=1 --out new", "Unknown parameter 'speed'"),
        ("fit published:kalish2001 --likelihood all-trials --out new", "no single trials"),
        ("fit study --folds 5 --out new", "--folds must be"),
        ("run study --participant p2 --design medin1988", "not a design of this study"),
        ("run study --participant p2 --resume", "no run of 'p2'"),
        ("run nowhere --participant p2", "is not a study"),
        ("discriminate --model corner --out new", "at least two models"),
        ("power --participants 1 --out new", "2 to 5,000"),
        # Nothing that could touch collected data:
        ("init study", "already holds"),
        ("demo study", "already holds"),
        ("simulate --model corner --participants 2 --out study", "already holds"),
        ("analyse study --out study/data/results", "inside a study's data folder"),
        ("predict study --model corner --out study/study.toml", "exists already"),
        ("export study --out study", "not empty"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(here, ibre, command, message):
    def files():
        return {file: file.read_bytes() for file in here.rglob("*") if file.is_file()}

    before = files()
    assert message in ibre(*command.split(), fails=True)
    assert files() == before


def test_without_psychopy_the_message_says_what_to_install(here, ibre, monkeypatch):
    monkeypatch.setattr("ibre.experiment.task.desktop.window.find_spec", lambda name: None)
    assert "[lab]" in ibre("run", "study", "--participant", "p2", "--pilot", fails=True)


def test_results_replace_only_their_own_earlier_files(here, ibre):
    for name in ("p2", "p3", "p4", "p5", "p6"):
        complete_run(here / "study", name)
    edit_study(here / "study", min_accuracy=0.6)
    ibre("analyse", "study", "--out", "out")
    assert (here / "out" / "private" / "exclusions.csv").exists()
    ibre("analyse", "study", "--min-accuracy", 0, "--out", "out")
    assert not (here / "out" / "private" / "exclusions.csv").exists()
    results = json.loads((here / "out" / "ibre-results.json").read_text())
    assert results["commands"]["analyse"]["settings"]["exclusion"]["min_accuracy"] == 0
    (here / "out" / "transfer.csv").write_text("mine")
    assert "not made by ibre" in ibre("analyse", "study", "--out", "out", fails=True)
    assert (here / "out" / "transfer.csv").read_text() == "mine"


def test_users_text_stays_text(tmp_path, ibre):
    design = load_design(KALISH[0]).changed(name="=1+1", title=r"<b>$\x$</b>")
    (tmp_path / "design.toml").write_text(design.to_toml())
    trials = simulate(design, "corner", 4).replace({"participant": {"sim1": "<script>", "sim2": "@SUM(A1)"}})
    trials.loc[trials["participant"] != "sim3", "response"] = "C1"
    trials["group"] = "<script>"
    trials.to_csv(tmp_path / "trials.csv", index=False)
    ibre(
        "analyse",
        tmp_path / "trials.csv",
        "--design",
        tmp_path / "design.toml",
        "--min-accuracy",
        0.01,
        "--out",
        tmp_path / "out",
    )
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>$" not in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "'@SUM(A1)" in set(pd.read_csv(tmp_path / "out" / "private" / "exclusions.csv")["participant"])
    for file in (tmp_path / "out").rglob("*.csv"):
        assert not re.search(r'(^|,)"?[=@]', file.read_text("utf-8"), re.MULTILINE)


PREDICT = ["predict", "trials.csv", "--model", "adit", "--out", "new/predicted.csv"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate("ibre-basic", "adit", 100).to_csv("trials.csv", index=False)
    return tmp_path


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of a file")
@pytest.mark.parametrize("when_full", ["SIG_IGN", "SIG_DFL"], ids=["the disk fills", "the process is killed"])
def test_predict_that_is_stopped_midway_leaves_nothing_in_the_way(table, ibre, when_full):
    ibre(*PREDICT[:-1], "whole.csv")
    whole = (table / "whole.csv").read_bytes()
    limit = len(whole) // 2
    program = f"""
import resource, signal
from ibre.cli import main
signal.signal(signal.SIGXFSZ, signal.{when_full})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
main()
"""
    stopped = subprocess.run([sys.executable, "-c", program, *PREDICT], capture_output=True)
    assert stopped.returncode != 0
    assert (table / "new").is_dir()  # so it had begun to write
    assert not (table / "new" / "predicted.csv").exists()

    ibre(*PREDICT)
    assert [file.name for file in (table / "new").iterdir()] == ["predicted.csv"]
    assert (table / "new" / "predicted.csv").read_bytes() == whole


def test_predict_can_be_run_again_but_never_replaces_other_predictions(table, ibre):
    ibre(*PREDICT)
    first = (table / "new" / "predicted.csv").read_bytes()
    assert "Wrote 11,200 trials" in ibre(*PREDICT)
    assert "exists already" in ibre(*PREDICT, "--param", "decisiveness=1", fails=True)
    assert (table / "new" / "predicted.csv").read_bytes() == first


def test_the_help_lists_every_command_once_under_a_use_with_its_whole_summary(ibre):
    commands = typer.main.get_command(app).commands
    assert sorted(name for names in USES.values() for name in names) == sorted(commands)
    words = " ".join(ibre("--help").split())
    for name, command in commands.items():
        assert f"{name} {command.help.splitlines()[0]}" in words
    assert words.index("Run participants:") < words.index(" calibrate ") < words.index("Analyse data:")


def test_the_help_loads_no_heavy_library():
    script = "import sys, ibre.cli; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "pandas", "pydantic", "matplotlib", "scipy"}.isdisjoint(loaded)


def test_the_help_says_what_an_option_takes_in_plain_words(ibre):
    words = " ".join(ibre("power", "--help").split())
    assert "--design TEXT" in words
    assert "--participants INTEGER" in words
    assert "--rating-noise NUMBER" in words
    assert "--population NAME" in words
    assert "<list" not in words


def test_no_commands_help_shows_a_python_type(ibre):
    helps = {name: ibre(name, "--help") for names in USES.values() for name in names}
    assert [name for name, text in helps.items() if "<" in text.replace("<=", "") or "{" in text] == []
    assert "Usage: ibre rename [OPTIONS] STUDY OLD NEW" in helps["rename"]
    assert "Usage: ibre collect [OPTIONS] STUDY [FILES...]" in helps["collect"]


@pytest.mark.parametrize("flag", ["--min-accuracy", "--min-overall-accuracy", "--target"])
@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("60", ". For 60%, give 0.6"),
        ("60%", ". For 60%, give 0.6"),
        ("0,6", ", such as 0.75"),
        ("nan", ", such as 0.75"),
    ],
)
def test_every_option_that_takes_a_proportion_has_one_message(tmp_path, ibre, flag, typed, advice):
    message = ibre("power", "--out", tmp_path / "out", flag, typed, fails=True)
    assert message == f"Error: {flag}: give a proportion from 0 to 1{advice}."


@pytest.mark.parametrize("given", [60, "60%"])
def test_a_percentage_gets_that_message_in_python_and_in_a_file(tmp_path, given):
    advice = "accuracy: give a proportion from 0 to 1. For 60%, give 0.6"
    with pytest.raises(InputError, match=f"^min_overall_{advice}"):
        ExclusionRule().changed(min_overall_accuracy=given)
    with pytest.raises(InputError, match=f"exclusion.min_{advice}"):
        read_settings(make_study(tmp_path, exclusion={"min_accuracy": given}))
    with pytest.raises(InputError, match=f"until.{advice}"):
        shortened("ibre-basic", first={"until": {"accuracy": given}})


def test_one_run_and_one_participant_are_counted_in_the_singular(here, ibre):
    assert "holds 1 run," in ibre("merge", "study", "--out", "all")
    assert "Exported 1 participant to" in ibre("export", "all", "--out", "public")


def test_a_long_command_that_is_stopped_says_how_to_go_on(tmp_path, capsys):
    with pytest.raises(KeyboardInterrupt), working(tmp_path / "out"):
        raise KeyboardInterrupt
    assert "Give the same command again" in capsys.readouterr().out
