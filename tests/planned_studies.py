"""A small study with a plan, whose design and study file a test can edit."""

import copy
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit
from ibre.analysis.behaviour.comparison_tables import comparison_tests
from ibre.analysis.behaviour.exclusions import apply_rule
from ibre.analysis.behaviour.plan_review import review_plan
from ibre.analysis.behaviour.scored_anovas import anova_tests
from ibre.experiment import Design, derive_seed, init_study, load_data
from ibre.experiment.study.opening import read_study
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.study.settings.layers import layered
from ibre.experiment.task.session import Scripted, Stopped, run_session

_TESTED = [
    {"cues": "PC+PR", "type": "conflict", "count": 2, "factors": {"size": "pair"}},
    {"cues": "I+PC+PR", "type": "combined", "count": 2, "factors": {"size": "triple"}},
]
DESIGN = {
    "name": "small",
    "cues": ["I", "PC", "PR"],
    "outcomes": ["flu", "gout"],
    "pairs": [{"common": "flu", "rare": "gout"}],
    "display": {"kind": "words"},
    "phases": [
        {
            "name": "training",
            "blocks": 2,
            "items": [{"cues": "I+PC", "outcome": "flu", "count": 3}, {"cues": "I+PR", "outcome": "gout"}],
        },
        {"name": "test", "blocks": 2, "items": _TESTED},
        {"name": "retest", "items": copy.deepcopy(_TESTED)},
    ],
    "comparisons": [
        {"name": "effect", "item": "conflict", "phase": "test", "choice": "R", "against": "C"},
        {"name": "weaker", "item": "conflict", "phase": "test", "choice": "R", "versus": {"item": "combined"}},
    ],
    "anovas": [{"name": "sizes", "phase": "test", "measure": {"choice": "R"}, "within": "size", "between": "group"}],
}
SETTINGS = {
    "target_n": 10,
    "conditions": {"slow": {"timing": {"gap_ms": 900}}, "fast": {}},
    "questions": {"age": {"text": "How old are you?", "range": [0, 100]}},
    "exclusion": {"min_overall_accuracy": 0.3},
}


class Guessing(Scripted):
    """Guesses outcomes in a way that follows from the ID, and lets one test trial time out. It may stop early."""

    def __init__(self, log, last=None):
        rng = np.random.default_rng(derive_seed(0, log.run.participant))
        names = log.run.settings.box_names(log.design)
        boxes = [names.index(log.run.outcome_names[outcome]) for outcome in DESIGN["outcomes"]]
        super().__init__(rng.choice(boxes, size=log.design.length).tolist())
        self.boxes[-6] = None
        self.log = log
        self.last = last

    def choose(self, trial):
        if self.log.done == self.last:
            raise Stopped
        return super().choose(trial)


class Reviewed:
    """The part of an analysis that is about the plan, which is quicker to make than the whole."""

    def __init__(self, study, designs=(), include=(), **rule_changes):
        data = load_data(study, designs, include)
        rule = data.rule.changed(**rule_changes)
        self.review = review_plan(data, rule, apply_rule(data, rule)[0])


def planned_study(folder, people=()):
    init_study(folder, [Design.model_validate(DESIGN)], seed=1)
    edit_settings(folder, SETTINGS)
    for person in people:
        take_part(folder, person)
    return folder


def take_part(study, person, kind="person", last=None):
    """Run someone whose condition and trials follow from their ID, so that they are the same in every study."""
    secret = derive_seed(1, person)
    condition = "slow" if person[-1] in "02468" else "fast"
    with RunLog.start(study, *read_study(study), person, kind, secret=secret, condition=condition) as log:
        run_session(log, Guessing(log, last))
    return log.path


def edit_settings(study, changes):
    path = study / "study.toml"
    path.write_text(tomlkit.dumps(layered(tomllib.loads(path.read_text("utf-8")), changes)), "utf-8")


def edited_design(*changes):
    """Give the design with some keys set. Each change is a path, such as ``phases.0.blocks``, and a value."""
    content = copy.deepcopy(DESIGN)
    for path, value in changes:
        *steps, key = [int(step) if step.isdigit() else step for step in path.split(".")]
        place = content
        for step in steps:
            place = place[step]
        place[key] = copy.deepcopy(value)
    return Design.model_validate(content)


def save_design(study, design):
    path = Path(study, "designs", "small.toml")
    path.write_text(design.to_toml(), "utf-8")
    return path


def results_of(analysis, family):
    """Give every row of one family's comparisons and ANOVAs."""
    tables = [comparison_tests(analysis.review.comparisons), anova_tests(analysis.review.anovas)]
    rows = pd.concat([table for table in tables if len(table)], ignore_index=True)
    return rows.loc[rows["family"] == family].dropna(axis=1, how="all").reset_index(drop=True)


def assert_same_plan(analysis, expected):
    pd.testing.assert_frame_equal(results_of(analysis, "planned"), results_of(expected, "planned"), check_dtype=False)
