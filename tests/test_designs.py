"""Designs and their schedules."""

import io
import tomllib
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ibre.experiment import (
    KALISH,
    ROLES,
    Design,
    InputError,
    design_names,
    draw_sample,
    load_design,
    schedule,
    structure_of,
)
from ibre.experiment.design.catalogue import design_path
from ibre.experiment.study.runs.plan import plan_run
from ibre.experiment.study.settings.study_file import default_settings
from scipy import stats

CHANCE = 1e-4  # the p below which a seeded check of evenness fails


@pytest.mark.parametrize("name", design_names())
def test_every_block_of_1000_schedules_holds_its_items_in_an_even_order(name):
    design, start = load_design(name), 0
    codes, names = pd.factorize(schedule(design, seed=0, participants=1000)["item"])
    items = codes.reshape(1000, -1)
    for phase in design.phases:
        blocks = items[:, start : start + phase.blocks * phase.block_size].reshape(-1, phase.block_size)
        if not phase.draw:
            block = sorted(names.get_loc(design.spell(item.cues)) for item in phase.items for _ in range(item.count))
            assert (np.sort(blocks, axis=1) == block).all()
        places = stats.contingency.crosstab(blocks.ravel(), np.tile(range(phase.block_size), len(blocks))).count
        assert stats.chi2_contingency(places).pvalue > CHANCE
        start += phase.blocks * phase.block_size
    assert start == items.shape[1]


@pytest.mark.parametrize(
    ("name", "length", "tall", "short"),
    [
        (KALISH[0], 120, None, None),
        (KALISH[1], 120, stats.uniform(60, 40), stats.uniform(10, 40)),
        (KALISH[2], 200, stats.norm(90, 6), stats.norm(45, 25)),
    ],
)
def test_kalish2001_heights(name, length, tall, short):
    trials, cues = schedule(name, seed=0, participants=1000), load_design(name).cues
    heights = trials[[f"height_{cue}" for cue in cues]].to_numpy()
    named = trials["item"].str.get_dummies("+")[list(cues)].to_numpy(bool)
    training = (trials["phase"] == "training").to_numpy()
    assert (training.sum(), (~training).sum()) == (1000 * length, 1000 * 36)
    fixed = ~training if tall else np.ones(len(trials), bool)
    assert (heights[fixed] == np.where(named[fixed], 100, 10)).all()
    for drawn, distribution in ((named, tall), (~named, short)) if tall else ():
        values, grid = heights[training][drawn[training]], np.arange(2.05, 130, 1)
        assert values.min() >= 2
        assert values.max() <= 130
        gap = np.abs([(values < edge).mean() for edge in grid] - distribution.cdf(grid)).max()
        assert gap * np.sqrt(len(values)) < stats.kstwobign.isf(CHANCE)


@pytest.mark.slow
@pytest.mark.parametrize("name", [KALISH[0], "medin1988"])
def test_colours_names_and_positions_are_even_over_1000_people(name):
    design, settings = load_design(name).with_blocks(1), default_settings()
    runs = [plan_run(settings, design, f"p{number}") for number in range(1000)]
    for key, labels in (("cue_looks", design.cues), ("outcome_names", design.outcomes)):
        pairs = Counter(pair for run in runs for pair in getattr(run, key).items())
        assert len(pairs) == len(labels) ** 2
        assert all(len(set(getattr(run, key).values())) == len(labels) for run in runs)
        assert stats.chi2_contingency(pd.Series(pairs).unstack()).pvalue > CHANCE
    plans = pd.read_csv(
        io.StringIO("\n".join([runs[0].schedule[0], *(line for run in runs for line in run.schedule[1:])]))
    )
    shown = plans.loc[plans["item"] == plans["item"].mode()[0], "cue_order"].str.split("+", expand=True).melt()
    assert stats.chi2_contingency(pd.crosstab(shown["variable"], shown["value"])).pvalue > CHANCE


def test_order_does_not_depend_on_how_heights_are_drawn():
    first, second = (draw_sample(load_design(name), 3, seed=4) for name in KALISH[:2])
    assert (first.slots == second.slots).all()


def test_roles_follow_the_items_own_set():
    structure = structure_of(load_design(KALISH[0]))
    assert [ROLES[role] for role in structure.role[structure.items.index("PR1+PC2"), :-1]] == ["Co", "Ro", "C", "R"]
    assert [structure.type_names[index] for index in structure.of_kind("conflict")] == ["PC+PR", "PC+PRo"]


def test_a_design_that_trains_no_cue_still_has_roles():
    training = {"name": "training", "items": [{"cues": "", "outcome": "C", "count": 3}, {"cues": "", "outcome": "R"}]}
    test = {"name": "test", "items": [{"cues": "I"}]}
    structure = structure_of(load_design("ibre-basic").changed(phases=[training, test]))
    assert [ROLES[role] for role in structure.role[structure.items.index("I"), :-1]] == ["C", "R"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("blocks = 15", "blokcs = 15", "unknown key 'phases.1.blokcs'"),
        ('"I1+PC1"', '"I1+PX"', "must join different cues"),
        ('outcome = "R2"', 'outcome = "R9"', "'R9' is not one of the outcomes"),
        (', outcome = "R2"', "", "I2\\+PR2 needs an outcome"),
        ("blocks = 15", "blocks = 1500000000", "past the limit"),
        ("format = 1", "format = 99", "Upgrade ibre"),
        ('type = "I+PRo"', 'type = "I"', "unlike the other items of type I"),
        ("[display]", "[display", "line "),
    ],
)
def test_a_wrong_design_file_is_explained(tmp_path, old, new, message):
    path = tmp_path / "mine.toml"
    path.write_text(design_path(KALISH[0]).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        schedule(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_design_survives_being_written_in_any_script_and_encoding(tmp_path, encoding):
    design = load_design(KALISH[2]).changed(title="Опыт 三")
    (tmp_path / "mine.toml").write_text(design.to_toml(), encoding, newline="\r\n")
    assert load_design(tmp_path / "mine.toml") == design


@pytest.mark.parametrize("name", design_names())
def test_a_built_in_design_is_written_with_one_item_to_a_line_and_reads_back(name):
    design = load_design(name)
    text = design.to_toml()
    assert Design.model_validate(tomllib.loads(text)) == design
    item_lines = [line for line in text.splitlines() if line.startswith("    {cues = ")]
    assert len(item_lines) == sum(len(phase.items) for phase in design.phases)
    assert text.count("\n\n[[phases]]\n") == len(design.phases)


@st.composite
def designs(draw):
    """Draw a valid design that uses every kind of key, with names in any script and with awkward characters."""
    label = st.text(st.characters(codec="utf-8", exclude_characters="+@\n"), max_size=30).map(lambda text: f"<{text}>")
    cues = draw(st.lists(label, min_size=2, max_size=6, unique_by=str.casefold))
    outcomes = draw(st.lists(label, min_size=2, max_size=2, unique_by=str.casefold))
    mm = st.floats(1, 40) | st.integers(1, 40)
    bars = {
        "kind": "bars",
        "tall": {"distribution": "normal", "mean": 90, "sd": draw(mm), "clip": [draw(mm), 1e20]},
        "short": {"distribution": "uniform", "low": 0, "high": draw(mm)},
        "test_tall_mm": 100,
        "test_short_mm": draw(mm),
    }
    training = {
        "name": draw(label),
        "blocks": draw(st.integers(2, 9)),
        "until": draw(st.sampled_from([None, {"accuracy": 1}, {"accuracy": 0.9, "blocks": 2}])),
        "draw": draw(st.sampled_from([None, {"trials": 8, "within": 0.25}])),
        "test": draw(st.sampled_from([None, False])),
        "items": [
            {"cues": cues[0], "outcome": outcomes[0], "count": draw(st.integers(1, 3))},
            {"cues": "+".join(cues), "outcome": outcomes[1]},
            {"cues": "", "outcome": ""},
        ],
    }
    test = {"name": "test", "items": [{"cues": cues[1], "type": draw(st.none() | label)}]}
    comparison = {
        "name": draw(label),
        "item": draw(st.sampled_from([cues[1], cues])),
        "choice": draw(st.sampled_from([outcomes[0], outcomes, {cues[1]: outcomes[0]}, {cues[1]: outcomes}])),
        "versus": draw(st.sampled_from([None, {"phase": "test", "blocks": [1, 1]}])),
    }
    return Design.model_validate(
        {
            "name": draw(label),
            "title": draw(st.text(st.characters(codec="utf-8"))),
            "cues": cues,
            "outcomes": outcomes,
            "pairs": draw(st.sampled_from([[], [{"common": outcomes[0], "rare": outcomes[1]}]])),
            "roles": draw(st.sampled_from([{"common": "common", "rare": "rare"}, {"common": "early", "rare": "late"}])),
            "display": draw(st.sampled_from([{"kind": "words"}, bars])),
            "phases": [training, test],
            "comparisons": draw(st.sampled_from([[], [comparison]])),
        }
    )


@settings(max_examples=100)
@given(designs())
def test_any_design_reads_back_from_its_file_unchanged(design):
    assert Design.model_validate(tomllib.loads(design.to_toml())) == design
