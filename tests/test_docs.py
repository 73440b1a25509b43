"""The manual's commands and examples really run, and its links lead somewhere."""

import re
import shlex
import time

import pandas as pd
import pytest
from conftest import ROOT, edit_study
from desktop import BOX, patches
from ibre.experiment import design_names, load_design

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    return [shlex.split(line)[1:] for block in blocks(page, "sh") for line in block.splitlines()]


def click_through(desktop, arguments):
    """Takes the first answer everywhere, except to say that the card matches."""
    process, deadline = desktop.start(*arguments), time.monotonic() + 240
    while process.poll() is None and "--autopilot" not in arguments and time.monotonic() < deadline:
        screen = desktop.screen()
        if boxes := patches(screen, BOX, least=60) or patches(screen, "#D55E00"):
            desktop.do("mousemove", 0, 0)  # after a click that came too early, one in the same place is taken for habit
            desktop.click(boxes[-1 if arguments == ["calibrate"] else 0])
            time.sleep(0.4 * (arguments == ["calibrate"]))
    output, code = desktop.finish(process)
    assert code == 0, output


@pytest.mark.slow
def test_the_tutorial(desktop, ibre, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands("docs/tutorial.md"):
        click_through(desktop, arguments) if arguments[0] in ("calibrate", "run") else ibre(*arguments)
        if arguments[0] == "init":
            edit_study(tmp_path / "overlap", feedback_ms=0, gap_ms=0, acknowledge_ms=0, double_click_ms=0)
    assert (tmp_path / "plan/items/kalish2001-exp1-searched.toml").exists()
    assert pd.read_csv("results/analysis/private/left_out.csv")["participant"].item() == "check1"
    assert "too few for a test" in (tmp_path / "results/analysis/report.html").read_text("utf-8")
    assert len(pd.read_csv("overlap-public/data/study-ibre_data.csv")) == 156


@pytest.mark.slow
def test_the_commands_of_the_models_page(ibre, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands("docs/models.md"):
        ibre(*arguments)
    assert {"p_R1", "param_learning_rate"} < set(pd.read_csv("predicted.csv"))


@pytest.mark.slow
def test_the_predictions_page(ibre, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands("docs/predictions.md"):
        ibre(*arguments)
    exec(blocks("docs/predictions.md", "python")[0], {})
    assert (tmp_path / "predicted" / "figures" / "predicted_effects.pdf").exists()
    assert (tmp_path / "shifts" / "report.html").exists()
    assert set(pd.read_csv("predicted-in-python/predicted_effects.csv")["model"]) == {"exit", "novelty"}


@pytest.mark.slow
def test_the_python_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks("README.md", "python")[0], names)
    assert (tmp_path / "results" / "fits.csv").exists()
    assert (tmp_path / "results" / "choice_tests.csv").exists()
    assert "These data are simulated from corner" in (tmp_path / "results" / "report.html").read_text("utf-8")
    exec(blocks("docs/python.md", "python")[0], names)
    assert (tmp_path / "inside" / "trace.csv").exists()
    assert "<img" in names["comparison"]._repr_html_()
    exec(blocks("docs/models.md", "python")[0], names)
    assert names["trials"]["participant"].nunique() == 1000


@pytest.mark.parametrize(
    ("page", "language", "file"),
    [
        ("models.md", "python", "my_model.py"),
        ("designs.md", "toml", "my_design.toml"),
        ("designs.md", "toml", "blocking.toml"),
        ("importing.md", "toml", "dome2025.toml"),
    ],
)
def test_a_page_shows_the_example_that_is_tested(page, language, file):
    assert (ROOT / "docs" / "examples" / file).read_text("utf-8") in blocks(f"docs/{page}", language)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https:)([^)"]+)', page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], link


def test_the_table_of_designs_is_complete_and_true():
    rows = re.findall(
        r"\| `(.*)` \| (bars|words) \| (\d+) \| \D*(\d+) \|", (ROOT / "docs/designs.md").read_text("utf-8")
    )
    designs = map(load_design, design_names())
    assert sorted(rows) == [(each.name, each.display.kind, f"{len(each.cues)}", f"{each.length}") for each in designs]
