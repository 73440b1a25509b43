"""The commands' messages, their care for existing files, and the shape of the package."""

import ast
import json
import re
import tomllib

import pandas as pd
import pytest
from conftest import ROOT, complete_run, edit_study, make_study
from ibre.experiment import KALISH, load_design
from ibre.models import simulate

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
        ("analyse study --min-accuracy 75 --out new", "min_accuracy"),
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
    assert (here / "out" / "exclusions.csv").exists()
    ibre("analyse", "study", "--min-accuracy", 0, "--out", "out")
    assert not (here / "out" / "exclusions.csv").exists()
    assert (
        json.loads((here / "out" / "ibre-results.json").read_text())["commands"]["analyse"]["settings"]["exclusion"][
            "min_accuracy"
        ]
        == 0
    )
    (here / "out" / "transfer.csv").write_text("mine")
    assert "not made by ibre" in ibre("analyse", "study", "--out", "out", fails=True)
    assert (here / "out" / "transfer.csv").read_text() == "mine"


def test_users_text_stays_text(tmp_path, ibre):
    design = load_design(KALISH[0]).changed(name="=1+1", title=r"<b>$\x$</b>")
    (tmp_path / "design.toml").write_text(design.to_toml())
    trials = simulate(design, "corner", 4).replace({"participant": {"sim1": "<script>", "sim2": "@SUM(A1)"}})
    trials.loc[trials["participant"] != "sim3", "response"] = "C1"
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
    assert "&lt;script&gt;" in page and "<script>" not in page and "<b>$" not in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "'@SUM(A1)" in set(pd.read_csv(tmp_path / "out" / "exclusions.csv")["participant"])
    for file in (tmp_path / "out").glob("*.csv"):
        assert not re.search(r'(^|,)"?[=@]', file.read_text("utf-8"), re.MULTILINE)


def test_imports_run_one_way_and_one_module_imports_psychopy():
    layers, with_psychopy = ["experiment", "models", "analysis", "cli"], set()
    for rank, layer in enumerate(layers):
        for file in (ROOT / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                names = (
                    [each.name for each in node.names]
                    if isinstance(node, ast.Import)
                    else [getattr(node, "module", "") or ""]
                )
                roots = {name.partition(".")[0] for name in names}
                with_psychopy |= {file.name} if "psychopy" in roots else set()
                assert "ibre" not in roots, file
                if isinstance(node, ast.ImportFrom) and node.level == len(file.relative_to(ROOT).parts):
                    assert roots <= set(layers[:rank]), file
    assert with_psychopy == {"window.py"}


def test_the_wheel_lists_every_package_and_every_kind_of_data_file():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    files = [
        file
        for top in setup["package-dir"].values()
        for file in (ROOT / top).rglob("*.*")
        if "__pycache__" not in file.parts
    ]
    code = {".".join(("ibre", *file.parent.relative_to(ROOT).parts)) for file in files if file.suffix == ".py"}
    assert code == set(setup["packages"])
    assert {f"**/*{file.suffix}" for file in files if file.stem[0] != "."} == {"**/*.py", *setup["package-data"]["*"]}
