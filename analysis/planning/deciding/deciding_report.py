"""The report of `discriminate` with two families."""

import pandas as pd

from ....experiment import Dataset, draw_sample
from ....models.core.model_titles import model_title
from ....models.core.population import Population
from ...behaviour.condition_labels import conditions_of
from ...prediction import prediction_figures
from ...prediction.compared_people import population_labels
from ...prediction.prediction_sentences import effects_in
from ...report.apa import interval_columns, percent, share, two, whole
from ...report.design_table import design_block
from ...report.page import Column, Picture, Report, ReportTable, Section, report_of
from . import deciding_sentences
from .confirmation import MOVED_POPULATIONS
from .contenders import PARAMETER_SETS, in_families, models_in_prose
from .deciding_experiment import DecidingExperiment, people_of
from .outline_designs import CONTROL_CUES, CONTROL_PHASES

_PEOPLE_COLUMNS: dict[str, Column] = {"Model": "model", "Population": "population"}


@report_of.register
def deciding_report(result: DecidingExperiment) -> Report:
    """Lay out the report. Only a design that separates the families is written as a file."""
    first, second = result.families
    method = Section("Method", deciding_sentences.method(result))
    if result.design:
        title = "An experiment that decides"
        findings = deciding_sentences.findings_when_found(result)
        files = {deciding_sentences.DESIGN_FILE: result.design.to_toml()}
        sections = [
            Section("The design", [design_block(result.design)]),
            Section("What each result would show", deciding_sentences.readings(result)),
            Section("Why the models differ", _attention_blocks(result)),
            Section("What each part contributes", [_contributions_table(result)]),
            Section("Learning", [_learning_picture(result)]),
            Section("Predictions and sample size", [_effects_table(result), _sizes_table(result)]),
            Section("How robust it is", [_escapes_table(result), _moved_table(result)]),
        ]
    else:
        title = "No design found"
        findings = deciding_sentences.findings_when_not_found(result)
        files = {}
        sections = [Section("The best attempt", [design_block(result.best_attempt), _effects_table(result)])]
    return Report(
        command="discriminate",
        title=title,
        subtitle=f"Simulated: {models_in_prose(first)} against {models_in_prose(second)}",
        findings=findings,
        sections=[*sections, method],
        tables=result.tables(),
        settings=result.settings,
        cautions=deciding_sentences.cautions(result),
        files=files,
        opening=_effects_picture(result),
        lead=2,
    )


def _effects_picture(result: DecidingExperiment) -> Picture:
    schedule = draw_sample(result.best_attempt, 1, seed=0)
    effects = effects_in(result.predicted_effects, conditions_of(Dataset(pd.DataFrame(), (schedule,))))
    compared = people_of(result.contenders)
    labels = population_labels({key: people for key, people in compared.items() if isinstance(people, Population)})
    if any(name == PARAMETER_SETS for _, name in compared):
        labels[PARAMETER_SETS] = "Simulated from parameter sets, with no fitted population"
    caption = (
        "What each model predicts for the deciding comparison and for the control. A bar runs from no preference to "
        f"the mean of {result.settings['people']:,} simulated participants, and Cohen’s d is beside it."
    )
    return Picture("predicted_effects", prediction_figures.effects_figure(effects, labels), caption)


def _titled(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(model=table["model"].map(model_title))


def _of_main_populations(table: pd.DataFrame, result: DecidingExperiment) -> pd.DataFrame:
    """Keep the rows of the families' models under their main populations."""
    if table.empty:
        return table
    keys = [(contender.model.label, contender.main_population) for contender in in_families(result.contenders)]
    return pd.DataFrame(keys, columns=["model", "population"]).merge(table)


def _attention_blocks(result: DecidingExperiment) -> list[str | Picture | ReportTable]:
    attention = _of_main_populations(result.predicted_attention, result)
    if attention.empty:
        return []
    cues = result.best_attempt.cues[: -len(CONTROL_CUES)]
    before_control = attention.loc[~attention["phase"].isin(CONTROL_PHASES)]
    caption = (
        "Attention to each cue over the blocks of training, on the trials that show it. Where a model shifts its "
        "attention after feedback, this is the attention after the shift, with which it learns. The control is left "
        "out, and cues that get the same attention hide each other."
    )
    if before_control["phase"].nunique() > 1:
        caption += " A dotted line marks a new stage."
    at_test = result.deciding_attention
    by_cue = at_test.pivot(index="model", columns="cue", values="attention").add_prefix("Attention to ").reset_index()
    columns: dict[str, Column] = {"Model": "model"}
    for name in by_cue.columns[1:]:
        columns[name] = (name, share)
    return [
        Picture("attention", prediction_figures.attention_figure(before_control, cues), caption),
        ReportTable("Attention to the cues of the deciding item, at test.", _titled(by_cue), columns),
    ]


def _learning_picture(result: DecidingExperiment) -> Picture:
    learning = _of_main_populations(result.predicted_learning, result)
    caption = "Accuracy in each block of training, by the outcome that was correct. The control’s blocks come last."
    return Picture("learning", prediction_figures.learning_figure(learning), caption)


def _contributions_table(result: DecidingExperiment) -> ReportTable:
    first, second = result.families
    columns: dict[str, Column] = {
        "Left out": "left_out",
        f"d under {models_in_prose(first)}": ("first_d", two),
        f"d under {models_in_prose(second)}": ("second_d", two),
        "d with no attention": ("baseline_d", two),
        "Escapes": ("escapes", percent),
        "Accuracy": ("accuracy", share),
    }
    caption = (
        "The deciding comparison with each part of the design left out in turn. Each cell is the worst case over the "
        "models and populations. Accuracy is that on the hardest trained item of the test, or at the end of a stage. "
        "These figures come from the search’s own quicker simulation, which leaves out the control, and counts a "
        "set near one half as escaping in part."
    )
    return ReportTable(caption, result.contributions, columns)


def _effects_table(result: DecidingExperiment) -> ReportTable:
    columns = _PEOPLE_COLUMNS | {"Share": ("estimate", share), "d": ("d", two), "Error of d": ("d_error", two)}
    return ReportTable("The two planned comparisons.", _titled(result.predicted_effects), columns, by="effect")


def _sizes_table(result: DecidingExperiment) -> ReportTable:
    columns = _PEOPLE_COLUMNS | {"Power": ("power", percent), "N": ("participants", whole)}
    caption = (
        "Participants needed after Holm’s correction, with nobody excluded. For the deciding comparison, each model "
        "is shown under the population in which its effect is smallest. The control is planned for the model whose "
        "standard effect is weakest, and other populations may need more."
    )
    return ReportTable(caption, _titled(result.sample_sizes), columns, by="comparison")


def _escapes_table(result: DecidingExperiment) -> ReportTable:
    def three_places(value: float) -> str:
        return share(value, places=3)

    columns: dict[str, Column] = {
        "Model": "model",
        "Sets": ("sets", whole),
        "Escaping": ("escaping", whole),
        "Share": ("share", three_places),
        **interval_columns(three_places),
    }
    caption = (
        "Escapes. Fresh parameter sets were drawn from all over each model’s ranges, and those that show the standard "
        "effect were kept. A set escapes if it predicts the other family’s result, however weakly."
    )
    return ReportTable(caption, _titled(result.escapes), columns)


def _moved_table(result: DecidingExperiment) -> ReportTable:
    columns = _PEOPLE_COLUMNS | {
        "d": ("d", two),
        "From": ("low", two),
        "To": ("high", two),
        "Weak end, not centred": ("least_uncentred", two),
    }
    caption = (
        f"The middle 90% of the deciding d, over {MOVED_POPULATIONS} populations drawn within the uncertainty of each "
        "fit. Such draws drift towards chance, so their range is centred on the fit’s own d. The last column shows "
        "its weaker end without that correction."
    )
    return ReportTable(caption, _titled(result.moved_populations), columns)
