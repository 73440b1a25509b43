"""The manual's commands and examples really run, and its links lead somewhere."""

import re
import shlex

import pandas as pd
import pytest
from conftest import ROOT
from ibre.experiment import design_names, load_design
from ibre.experiment.validation import FORMAT
from tutorial_steps import PICTURES, TUTORIALS, follow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CONTENTS_PAGES = ["tutorials", "how-to", "results", "reference"]
NUMBER = re.compile(r"\d*\.\d+|\d+")
TOLERANCE = 0.03
"""Another processor rounds differently, which can change a few simulated responses."""
WIDE_TOLERANCE = 0.2
"""It can also send a quick fit along another path, or move an N that rests on few simulated studies."""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    return [shlex.split(line)[1:] for block in blocks(page, "sh") for line in block.splitlines()]


def agree(shown, made, tolerance):
    """Whether two outputs have the same words, and numbers that differ by no more than rounding and `tolerance`."""
    if NUMBER.sub("#", shown).split() != NUMBER.sub("#", made).split():
        return False
    for number, other in zip(NUMBER.findall(shown), NUMBER.findall(made), strict=True):
        _, point, decimals = number.partition(".")
        rounding = 1.5 * 10.0 ** -len(decimals) if point else 0
        if float(other) != pytest.approx(float(number), rel=tolerance, abs=rounding):
            return False
    return True


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        ("57% rare,\n  p = .21", True),
        ("58% rare, p = .22", True),
        ("60% rare, p = .21", False),
        ("57% rare, p = .23", False),
        ("57% common, p = .21", False),
        ("57% rare, p = -.21", False),
    ],
)
def test_outputs_agree_only_within_the_tolerance(made, expected):
    assert agree("57% rare, p = .21", made, TOLERANCE) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_shows_what_its_steps_print(name, request, ibre, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    desktop = request.getfixturevalue("desktop") if name == "run" else None
    page = TUTORIALS[name]
    outputs = list(follow(page, desktop))
    assert len(outputs) == len(blocks(page, "sh")) + len(blocks(page, "python"))
    for output in outputs:
        tolerance = WIDE_TOLERANCE if output.code.startswith(("ibre fit", "ibre power")) else TOLERANCE
        advice = f"If the change is meant, run docs/tools/rewrite_tutorials.py {name}"
        assert output.shown.strip(), output.code
        assert agree(output.shown, output.made, tolerance), f"{output.code}now prints\n{output.made}{advice}"
    for pattern in PICTURES[name].values():
        assert len(list(tmp_path.glob(pattern))) == 1, pattern
    if name == "run":  # its last step says what an analysis of the export would find
        ibre("analyse", "symptoms-public", "--out", "results")
        assert "too few for a test" in (tmp_path / "results" / "report.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("page", ["analysis.md", "preregistration.md"])
def test_the_commands_of_a_page_write_their_reports(page, ibre, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands(f"docs/{page}"):
        ibre(*arguments)
    last_folder = commands(f"docs/{page}")[-1][-1]
    assert (tmp_path / last_folder / "report.html").exists()


@pytest.mark.slow
def test_the_readme_predicts_and_sets_up_its_study(ibre, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (study_block,) = [block for block in blocks("README.md", "sh") if "ibre init" in block]
    for line in study_block.splitlines():
        if not line.startswith(("ibre run", "ibre analyse")):  # these need a person, as in the first tutorial
            ibre(*shlex.split(line)[1:])
    assert (tmp_path / "predicted" / "report.html").exists()
    assert (tmp_path / "my-study" / "study.toml").exists()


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
    assert "These data are simulated from Corner" in (tmp_path / "results" / "report.html").read_text("utf-8")
    exec(blocks("docs/python.md", "python")[0], names)
    assert (tmp_path / "inside" / "trace.csv").exists()
    assert "<img" in names["comparison"]._repr_html_()
    exec(blocks("docs/models.md", "python")[0], names)
    assert names["trials"]["participant"].nunique() == 1000


@pytest.mark.parametrize(
    ("page", "language", "file"),
    [
        ("own-model.md", "python", "my_model.py"),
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
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], link


@pytest.mark.parametrize("name", CONTENTS_PAGES)
def test_a_contents_page_links_to_each_page_that_the_site_lists_under_it(name):
    page = ROOT / "docs" / f"{name}.md"
    in_the_site = re.findall(r"(?m)^[\w-]+$", "".join(blocks(page, "{toctree}")))
    assert re.findall(r"(?m)^- \[.*?\]\(([\w-]+)\.md\)", page.read_text("utf-8")) == in_the_site


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_files_of_the_present_format(page):
    formats = re.findall(r"(?m)^format = (\d+)", page.read_text("utf-8"))
    assert set(map(int, formats)) <= {FORMAT}


def test_the_table_of_designs_is_complete_and_true():
    rows = re.findall(
        r"\| `(.*)` \| (bars|words) \| (\d+) \| \D*(\d+) \|", (ROOT / "docs/designs.md").read_text("utf-8")
    )
    designs = map(load_design, design_names())
    assert sorted(rows) == [
        (design.name, design.display.kind, f"{len(design.cues)}", f"{design.length}") for design in designs
    ]
