"""The report of `predict`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ...experiment import Dataset, Design, Sample, draw_sample
from ...experiment.design.comparisons import RATING
from ...experiment.errors import argument
from ...experiment.trials.response_kinds import RATING_ASSUMPTION
from ...models.core.choosing_people import DEFAULTS
from ...models.core.model_titles import all_in_prose, in_prose, model_title
from ...models.core.simulation import answered, guessing_probabilities
from ..behaviour.condition_labels import ConditionLabels, Conditions, conditions_of
from ..behaviour.design_section import design_section
from ..behaviour.planned import count_comparisons
from ..report.apa import listed, share, two, whole
from ..report.page import Column, Picture, Report, ReportTable, Section, report_of
from . import prediction_figures
from .compared_people import population_labels, whose_sentences
from .design_predictions import LEAST_IN_A_BLOCK, PARTICIPANTS, PEOPLE_FOR_ATTENTION, Prediction
from .predicted_effects import SMALLEST_EFFECT, STANDARD_ERRORS
from .prediction_sentences import PredictedEffect, agreement_findings, effects_in, variation_finding
from .rating_figures import ratings_figure
from .trace_report import file_stem

_CRITERION_NOTE = (
    " Where a phase has a criterion, its later blocks hold only the slower learners, and a line ends when under "
    f"{LEAST_IN_A_BLOCK:.0%} of people remain."
)
_Drawing = Callable[[Prediction, ConditionLabels, str], Picture | None]


@report_of.register
def prediction_report(result: Prediction) -> Report:
    """Build the report of `predict`. It opens with the varied parameter, or else the effects, or else responses."""
    schedules = tuple(draw_sample(design, 1, seed=0) for design in result.designs)
    conditions = conditions_of(Dataset(pd.DataFrame(), schedules))
    effects = effects_in(result.predicted_effects, conditions)
    headline, details = agreement_findings(effects)
    varied = effects_in(result.varied_effects, conditions)
    if varied:
        headline.append(variation_finding(varied, result.varied))

    variation = _variation_pictures(result, varied, conditions)
    overview = [_effects_picture(result, effects)] if effects else []
    choices = _for_each_design(_choices_picture, result, conditions)
    ratings = _for_each_design(_ratings_picture, result, conditions)
    learning = _for_each_design(_learning_picture, result, conditions)
    to_open_with = variation or overview or choices or ratings or learning
    opening = to_open_with.pop(0) if to_open_with else None
    sections = [
        design_section(conditions),
        Section(f"Against {result.varied}", variation),
        Section("Effects", [*overview, *_effects_blocks(effects)]),
        Section("Choices at test", choices),
        Section("Ratings", ratings),
        Section("Learning", learning),
        Section("Attention", _attention_blocks(result, conditions)),
        Section("How far to trust each model", [*_record_finding(result), *_record_blocks(result)]),
    ]
    people = {f"{model}, {population}": found.settings() for (model, population), found in result.people.items()}
    return Report(
        command="predict",
        title="What the models predict",
        subtitle=f"Simulated participants in {listed(condition.title for condition in conditions.values())}",
        cautions=_cautions(result, conditions),
        findings=[*headline, *details],
        lead=len(headline),
        opening=opening,
        sections=sections,
        tables=result.tables(),
        settings={
            "designs": [design.name for design in result.designs],
            "participants": result.participants,
            "seed": result.seed,
            "varied": result.varied,
            "people": people,
        },
    )


def _cautions(result: Prediction, conditions: Conditions) -> list[str]:
    cautions = [" ".join(["Everything here is simulated.", *whose_sentences(result.people, result.designs)])]
    for planned in count_comparisons([_one_guesser(design) for design in result.designs]):
        if not planned.sides:
            cautions.append(f"The comparison “{planned.comparison.name}” cannot be made. {planned.note}")
    cautions += [condition.caution() for condition in conditions.values() if condition.contradictions]
    if any(design.has_ratings for design in result.designs):
        cautions.append(f"{RATING_ASSUMPTION} We also assume how noisy ratings are, and their d rests on that.")
    if result.participants < PARTICIPANTS:
        cautions.append(
            f"With only {_simulation_words(result)}, a small effect may get no clear verdict. Leave out "
            f"{argument('participants')} for sharper ones."
        )
    return cautions


def _one_guesser(design: Design) -> Sample:
    """Make one session with every response that a model can give, to see which comparisons can be made."""
    sample = draw_sample(design, 1, seed=0)
    return answered(sample, guessing_probabilities(sample), seed=0)


def _simulation_words(result: Prediction) -> str:
    return f"{result.participants:,} simulated participants"


def _rating_note(effects: list[PredictedEffect]) -> str:
    """Label effects on ratings as resting on our assumption. The note starts with a space, or is empty."""
    if any(effect.score.name == RATING for effect in effects):
        return f" {RATING_ASSUMPTION}"
    return ""


def _effects_picture(result: Prediction, effects: list[PredictedEffect]) -> Picture:
    caption = (
        f"What each model predicts. A bar runs from no effect to the mean of {_simulation_words(result)}, and "
        "beside it is Cohen’s d, which is that effect in SDs of those participants’ scores. Each colour is a "
        "population: a set of people whose parameters come from where the legend says."
    )
    caption += _rating_note(effects)
    figure = prediction_figures.effects_figure(effects, population_labels(result.people))
    return Picture("predicted_effects", figure, caption)


def _effects_blocks(effects: list[PredictedEffect]) -> list[str | ReportTable]:
    if not effects:
        return []
    rule = (
        "Each effect is measured as an analysis would measure it, with nobody excluded. Its verdict is “above” if d "
        f"is at least {SMALLEST_EFFECT}, “below” if it is at most −{SMALLEST_EFFECT}, and otherwise “little or none”. "
        f"A d within {STANDARD_ERRORS} of the simulation’s standard errors of a boundary gets both verdicts. Models "
        "agree if all have one and the same verdict under every population, though their sizes may differ. They differ "
        "if, under some population, two of them have no verdict in common. A model disagrees with itself if no verdict "
        "holds under all its populations. So another seed may leave a case unclear, but will not reverse it."
    )
    parts = []
    for effect in effects:
        written = {name: effect.rows[name].map(effect.score.write) for name in ("estimate", "null")}
        parts.append(effect.rows.assign(title=effect.title, model=effect.rows["model"].map(model_title), **written))
    rows = pd.concat(parts)
    columns: dict[str, Column] = {
        "Model": "model",
        "Population": "population",
        "Mean": ("estimate", str),
        "With no effect": ("null", str),
        "d": ("d", two),
        "Error of d": ("d_error", two),
        "Verdict": "verdict",
    }
    return [rule, ReportTable("The predicted effects", rows, columns, by="title")]


def _for_each_design(draw: _Drawing, result: Prediction, conditions: Conditions) -> list[Picture]:
    pictures = []
    for number, (name, condition) in enumerate(conditions.items(), start=1):
        picture = draw(result, condition, file_stem("predicted", name, number))
        if picture:
            pictures.append(picture)
    return pictures


def _rows_for(table: pd.DataFrame, condition: ConditionLabels) -> pd.DataFrame:
    if table.empty:
        return table
    return table.loc[table["design"] == condition.design.name]


def _models_not_in(table: pd.DataFrame, result: Prediction) -> list[str]:
    present = set() if table.empty else set(table["model"])
    return all_in_prose(dict.fromkeys(model for model, _ in result.people if model not in present))


def _roles_note(condition: ConditionLabels) -> str:
    """Explain the roles by which a design with pairs names its responses. The note starts with a space, or is empty."""
    if not condition.words:
        return ""
    note = f" C is the item’s own {condition.words.common} outcome, and R its {condition.words.rare} one."
    if len(condition.design.pairs) > 1:
        note += " Co and Ro are those of the other set."
    return note


def _choices_picture(result: Prediction, condition: ConditionLabels, stem: str) -> Picture | None:
    rows = _rows_for(result.predicted_choices, condition)
    if rows.empty:
        return None
    figure = prediction_figures.choices_figure(rows)
    caption = f"The choices of {_simulation_words(result)} on each test item of {condition.title}."
    return Picture(f"{stem}_choices", figure, caption + _roles_note(condition))


def _ratings_picture(result: Prediction, condition: ConditionLabels, stem: str) -> Picture | None:
    rows = _rows_for(result.predicted_ratings, condition)
    if rows.empty:
        return None
    caption = f"The mean ratings of {_simulation_words(result)} in {condition.title}. {RATING_ASSUMPTION}"
    return Picture(f"{stem}_ratings", ratings_figure(rows), caption)


def _learning_picture(result: Prediction, condition: ConditionLabels, stem: str) -> Picture | None:
    rows = _rows_for(result.predicted_learning, condition)
    if rows.empty:  # training asks for no choices
        return None
    caption = f"The proportion correct in each block of {condition.title}, by the item’s likeliest outcome."
    if condition.design.has_criterion:
        caption += _CRITERION_NOTE
    return Picture(f"{stem}_learning", prediction_figures.learning_figure(rows), caption)


def _attention_picture(result: Prediction, condition: ConditionLabels, stem: str) -> Picture | None:
    rows = _rows_for(result.predicted_attention, condition)
    if rows.empty:
        return None
    count = min(result.participants, PEOPLE_FOR_ATTENTION)
    caption = (
        f"The mean attention to each cue in {condition.title}, on the trials that show it, over {count} simulated "
        "participants. Models scale attention differently, so compare cues within a panel."
    )
    shifting = rows.loc[rows["quantity"] == "shifted_attention", "model"].unique()
    if len(shifting):
        caption += f" For {listed(all_in_prose(shifting))}, it is the attention after feedback has shifted it."
    if condition.design.has_criterion:
        caption += _CRITERION_NOTE
    if condition.design.display.has_heights:
        caption += " Where a bar has nodes, they are added up."
    return Picture(f"{stem}_attention", prediction_figures.attention_figure(rows, condition.design.cues), caption)


def _attention_blocks(result: Prediction, conditions: Conditions) -> list[str | Picture]:
    blocks: list[str | Picture] = [*_for_each_design(_attention_picture, result, conditions)]
    missing = _models_not_in(result.predicted_attention, result)
    if missing:
        blocks.append(f"There is no attention to show for {listed(missing)}.")
    return blocks


def _variation_pictures(result: Prediction, varied: list[PredictedEffect], conditions: Conditions) -> list[Picture]:
    """Draw the effects against the varied parameter, or the responses if there are no effects."""
    if not result.varied:
        return []
    if not varied:
        choices = _for_each_design(_varied_choices_picture, result, conditions)
        return [*choices, *_for_each_design(_varied_ratings_picture, result, conditions)]
    caption = f"What each model predicts. {_variation_note(result)} The grey line marks no effect."
    caption += _rating_note(varied)
    figure = prediction_figures.varied_effects_figure(varied, population_labels(result.people))
    return [Picture("varied_effects", figure, caption)]


def _varied_choices_picture(result: Prediction, condition: ConditionLabels, stem: str) -> Picture | None:
    rows = _rows_for(result.varied_choices, condition)
    if rows.empty:
        return None
    figure = prediction_figures.varied_choices_figure(rows)
    caption = f"The choices on each test item of {condition.title}.{_roles_note(condition)} {_variation_note(result)}"
    return Picture(f"{stem}_varied_choices", figure, caption)


def _varied_ratings_picture(result: Prediction, condition: ConditionLabels, stem: str) -> Picture | None:
    rows = _rows_for(result.varied_ratings, condition)
    if rows.empty:
        return None
    caption = f"The rating of each item of {condition.title}. {_variation_note(result)} {RATING_ASSUMPTION}"
    return Picture(f"{stem}_varied_ratings", prediction_figures.varied_ratings_figure(rows), caption)


def _variation_note(result: Prediction) -> str:
    note = f"At each point, {_simulation_words(result)} have that {result.varied}, and keep their other parameters."
    missing = _models_not_in(pd.concat([result.varied_effects, result.varied_choices, result.varied_ratings]), result)
    if missing:
        note += f" It cannot be varied in {listed(missing)}."
    return note


def _record_finding(result: Prediction) -> list[str]:
    """Sum up each model's record in one sentence, or in none if there is no record."""
    clauses = []
    for model, rows in result.model_record.groupby("model", sort=False):
        means = [share(float(np.mean(own["rmse"]))) for _, own in rows.groupby("population")]
        ends = dict.fromkeys([min(means), max(means)])
        clauses.append(f"{' to '.join(ends)} for {in_prose(str(model))}")
    if not clauses:
        return []
    errors = f"a root mean square error (RMSE) of {listed(clauses)}"
    sentence = f"On the tables that papers printed, the predicted shares miss by {errors}."
    if DEFAULTS in set(result.model_record["population"]):
        sentence += " Defaults may have been fitted to some of those tables."
    return [sentence]


def _record_blocks(result: Prediction) -> list[str | ReportTable]:
    record = result.model_record
    with_record = set(zip(record["model"], record["population"], strict=True))
    without = dict.fromkeys(model for model, population in result.people if (model, population) not in with_record)
    note = (
        "The papers printed ten tables of choices (Kalish, 2001; Kruschke, 1996, 2001; Kruschke and Blair, 2000). The "
        "built-in people were not fitted to them, so their error there shows how well they predict a new experiment. "
        "A model’s defaults may have been fitted to some of those tables, which flatters them."
    )
    if without:
        models = listed(all_in_prose(without))
        note += f" There is no record for {models} with the parameters that are used here."
    summary = record.groupby(["model", "population"], sort=False)["rmse"].agg(["size", "mean", "max"]).reset_index()
    summary["model"] = summary["model"].map(model_title)
    columns: dict[str, Column] = {
        "Model": "model",
        "Population": "population",
        "Tables": ("size", whole),
        "Mean RMSE": ("mean", partial(share, places=3)),
        "Worst RMSE": ("max", partial(share, places=3)),
    }
    caption = "The root mean square error of the predicted shares, on the printed tables. Smaller is better."
    return [note, ReportTable(caption, summary, columns)]
