"""The reports of `recover`, and of `discriminate`, which ends in two recovery studies."""

import pandas as pd

from ...experiment.errors import argument
from ...experiment.study.names import file_name
from ...models.core.model_titles import in_prose, model_title
from ..fitting.fit_sentences import extension_note
from ..report.apa import interval_columns, listed, percent, share, short, whole
from ..report.page import Column, Report, ReportTable, Section, report_of
from .discrimination import Discrimination
from .planning_sentences import how_each_models_people_differ, likelihood_tested, simulation_cautions, whose_parameters
from .recovery import RECOVERED, WEAKLY_RECOVERED, Recovery
from .recovery_figures import discrimination_pictures, recovery_pictures

TRADE_OFF = 0.6
"""Two parameters trade off if their errors correlate by this much."""
SELDOM_WRONG = 0.05

_VERDICT_PHRASES = {
    "recovered": "recovers",
    "weakly recovered": "only weakly recovers",
    "not identified": "cannot identify",
    "too little to judge": "was simulated too little to judge",
}
_IDENTIFIABILITY_COLUMNS: dict[str, Column] = {
    "Parameter": "parameter",
    "True from": ("low", short),
    "to": ("high", short),
    "Rank correlation": ("correlation", share),
    "Median error": ("median_error", short),
    "Verdict": "verdict",
}
_VALIDATION_COLUMNS: dict[str, Column] = {
    "Test": "test",
    "Studies": ("datasets", whole),
    "Wrong": ("wrong", whole),
    "Share": ("share_wrong", share),
    **interval_columns(share),
}


@report_of.register
def recovery_report(result: Recovery) -> Report:
    """Lay out the report of `recover`."""
    pictures = recovery_pictures(result)
    findings = [
        _recovery_headline(result),
        *_parameter_verdicts(result),
        "These verdicts are for true values within the ranges in the tables. Wider ones recover better.",
        likelihood_tested(result.settings),
    ]
    return Report(
        command="recover",
        title="Recovery",
        subtitle=listed(design.name for design in result.designs),
        findings=findings,
        sections=[Section("What comes back", pictures[1:]), Section("Tables", _recovery_tables(result))],
        tables=result.tables(),
        settings=result.settings,
        cautions=[*simulation_cautions(result.settings), whose_parameters(result.settings)],
        opening=pictures[0] if pictures else None,
    )


def _recovery_headline(result: Recovery) -> str:
    settings = result.settings
    given = f"With {settings['participants']:,} participants a design and the {settings['likelihood']} likelihood"
    if len(result.models) > 1:
        criterion = settings["criterion"].upper()
        right = percent(1 - result.wrong.mean())
        return f"{given}, {criterion} selects the true model in {right} of {len(result.wrong):,} simulated studies."
    verdicts = list(result.identifiability["verdict"])
    model = in_prose(result.models[0].label)
    recovered = f"{verdicts.count('recovered')} of the {len(verdicts)} parameters of {model}"
    return f"{given}, {recovered} are shown to be recovered."


def _parameter_verdicts(result: Recovery) -> list[str]:
    """Write a sentence for each model that has free parameters."""
    sentences = []
    for label, rows in result.identifiability.groupby("model", sort=False):
        clauses = []
        for verdict, phrase in _VERDICT_PHRASES.items():
            names = rows.loc[rows["verdict"] == verdict, "parameter"]
            if len(names):
                clauses.append(f"{phrase} {listed(names)}")
        sentences.append(f"For {in_prose(str(label))}, the design {'; it '.join(clauses)}.")
    return sentences


def _recovery_tables(result: Recovery) -> list[str | ReportTable]:
    settings = result.settings
    method = (
        f"Each model gave {settings['datasets']} studies, each with its own true parameters from the ranges below, and "
        f"every model was fitted to each with the quick search. {how_each_models_people_differ(settings)}"
    )
    if settings["populations"]:
        method += " A population’s true values are those of its median person."
    blocks = [
        method,
        extension_note(result.models, result.designs),
        ReportTable(
            f"Parameter recovery. A rank correlation of {share(RECOVERED, 1)} or more counts as recovered, and one "
            f"below {share(WEAKLY_RECOVERED, 1)} as not identified, within the range of true values shown.",
            result.identifiability,
            _IDENTIFIABILITY_COLUMNS,
            by="model",
        ),
        ReportTable(
            f"Trade-offs: pairs of parameters whose errors correlate by {share(TRADE_OFF)} or more, so that one "
            "can stand in for the other.",
            result.trade_offs.loc[result.trade_offs["correlation"].abs() >= TRADE_OFF],
            {"Parameter": "parameter", "Other": "other", "Rank correlation": ("correlation", share)},
            by="model",
        ),
    ]
    if len(result.models) > 1:
        columns: dict[str, Column] = {"Selected": "selected", "Share": ("share", share), **interval_columns(share)}
        blocks.append(
            ReportTable("Model selections, under each true model.", result.confusion, columns, by="generating")
        )
    return blocks


@report_of.register
def discrimination_report(result: Discrimination) -> Report:
    """Lay out the report of `discriminate`, with a file for each searched design."""
    files = {f"{file_name(design.name)}.toml": design.to_toml() for design in result.designs}
    findings = _validation_findings(result)
    findings.append(f"To run the searched test, give {listed(files)} to `ibre init --design`.")
    if result.dropped:
        lost = listed(f"“{name}”" for name in result.dropped)
        findings.append(
            f"The searched test lacks the items for {lost}. To plan that too, name their types with {argument('keep')}."
        )
    opening, *pictures = discrimination_pictures(result)
    confusions = {f"confusion_{test}": recovery.confusion for test, recovery in result.recoveries.items()}
    return Report(
        command="discriminate",
        title="Test items that tell the models apart",
        subtitle=listed(model_title(model.label) for model in result.models),
        findings=findings,
        sections=[Section("The searched test", pictures), Section("Tables", _discrimination_tables(result))],
        tables=result.tables() | confusions,
        settings=result.settings,
        cautions=[*simulation_cautions(result.settings), whose_parameters(result.settings)],
        files=files,
        opening=opening,
    )


def _validation_findings(result: Discrimination) -> list[str]:
    """Say how the searched test did against the original."""
    if not result.change:
        return ["The searched test has not been checked against the original."]
    original, searched = result.validation.to_dict("records")
    change, low, high = result.change
    is_better = high < 0
    if is_better:
        outcome = "does better than"
    elif low > 0:
        outcome = "does worse than"
    else:
        outcome = "is not clearly different from"
    headline = (
        f"With {result.settings['participants']} participants a design, the searched test {outcome} the original: "
        f"{percent(searched['share_wrong'])} wrong selections against {percent(original['share_wrong'])}."
    )
    basis = f"That is over {searched['datasets']} fresh studies for each test, with seeds that the search never saw."
    if not pd.isna(low):
        basis += f" The change is {share(change)}, 95% CI [{share(low)}, {share(high)}]."
    findings = [headline, basis]
    if original["share_wrong"] < SELDOM_WRONG and not is_better:
        findings.append(
            f"The original is seldom wrong at this size. Lower {argument('participants')} to see which needs fewer."
        )
    return [*findings, likelihood_tested(result.settings)]


def _discrimination_tables(result: Discrimination) -> list[str | ReportTable]:
    design = result.designs[0]
    method = (
        f"The search (ibre’s own method) chose among {result.settings['candidates']} candidates, and kept the test’s "
        "number of trials and of item types."
    )
    if design.display.has_heights:
        method += " A cue alone is a tall bar; cue@number is a bar of that height in mm."
    if design.pairs:
        method += " C and R are the outcomes of the set of the item’s first cue."

    by_role = result.predictions.pivot_table("predicted", ["design", "item", "trials", "model"], "role", sort=False)
    by_role = by_role.add_prefix("p_").reset_index()  # an outcome may be named anything, even "item"
    columns: dict[str, Column] = {"Item": "item", "Trials": ("trials", whole), "Model": "model"}
    for role in result.predictions["role"].unique():
        columns[role] = (f"p_{role}", share)
    return [
        method,
        how_each_models_people_differ(result.settings),
        extension_note(result.models, result.designs),
        ReportTable("Wrong selections on fresh simulated studies.", result.validation, _VALIDATION_COLUMNS),
        ReportTable("Each model’s prediction for each item.", by_role, columns, by="design"),
    ]
