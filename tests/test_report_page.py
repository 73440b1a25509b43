"""What every report shares: the design's table, the order of the page, and figures that can be edited."""

import re

from ibre.analysis.report.design_table import design_block, design_table
from ibre.analysis.report.page import Picture, Report, Section
from ibre.experiment import design_names, load_design
from matplotlib.figure import Figure


def a_picture():
    figure = Figure()
    figure.add_subplot().set_ylabel("Share of rare choices")
    return Picture("shares", figure, "The opening figure.")


def test_the_design_table_is_the_one_that_kalish_printed():
    table = design_table(load_design("kalish2001-exp1"))
    assert list(table.columns) == ["training (15 blocks of 8 trials)", "test (36 trials)"]
    assert list(table.iloc[:4, 0]) == ["3 × I1+PC1 → C1", "I1+PR1 → R1", "3 × I2+PC2 → C2", "I2+PR2 → R2"]
    assert "PC+PRo: 2 × PC1+PR2, 2 × PC2+PR1" in list(table.iloc[:, 1])


def test_trials_that_are_drawn_at_random_are_given_with_their_chance():
    block = design_block(load_design("kruschke1996-exp4"))
    assert "s1+n2+n3 → C (45.1%)" in list(block.data.iloc[:, 0])  # 2,028 of 4,500
    assert "chance" in block.caption


def test_no_item_of_a_built_in_design_is_left_out_of_its_table():
    for name in design_names():
        design = load_design(name)
        table = design_table(design)
        for phase, heading in zip(design.phases, table.columns, strict=True):
            words = set(re.split(r"[ ,;]+", " ".join(table[heading])))
            assert {item.cues or "none" for item in phase.items} <= words


def test_a_figures_text_is_text_in_the_svg_and_a_truetype_font_in_the_pdf():
    picture = a_picture()
    assert re.search(r"<text[^>]*>Share of rare choices</text>", picture.svg.decode())
    assert b"/FontFile2" in picture.saved("pdf")
    assert b"/Type3" not in picture.saved("pdf")


def test_a_page_opens_with_the_answer_then_a_figure_then_what_needs_attention():
    findings = ["The answer.", "A detail."]
    page = Report("analyse", "Title", "", findings, [], {}, {}, ["A caution."], opening=a_picture()).html()
    places = [page.index(text) for text in ("The answer.", "The opening figure.", "A caution.", "A detail.")]
    assert places == sorted(places)


def test_the_design_table_gives_the_rating_scale_and_the_levels_of_factors():
    table = design_table(load_design("allergist-blocking"))
    assert table.columns[2] == "test (10 trials, ill rated from 0 to 100)"
    assert table.iloc[0, 1] == "A+B → ill [blocking]"


def test_two_reports_on_one_page_keep_their_order_and_end_with_the_drafts():
    def report(*sections):
        return Report("analyse", "Title", "", ["The answer."], sections, {}, {})

    analysis = report(Section("Choices", ["Words."]), Section("For the paper: Method", ["Words."]))
    fits = report(Section("Fits", ["Words."]), Section("Diagnostics", [a_picture()]))
    titles = [section.title for section in analysis.followed_by(fits).sections]
    assert titles == ["Choices", "Fits", "Diagnostics", "For the paper: Method"]


def test_a_command_in_backticks_is_set_as_code_and_stays_text():
    page = Report("analyse", "Title", "", ["Run `ibre init <study>`."], [], {}, {}).html()
    assert "Run <code>ibre init &lt;study&gt;</code>." in page
