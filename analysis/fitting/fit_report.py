"""The report of `fit`."""

from typing import Any

import pandas as pd

from ...experiment import Dataset
from ...experiment.errors import argument
from ..behaviour.condition_labels import conditions_of
from ..behaviour.exclusions import count_exclusions
from ..report.apa import fixed, interval_columns, one, p_value, share, short, two, whole
from ..report.data_summary import data_cautions, data_subtitle
from ..report.page import Column, Picture, Report, ReportTable, Section, report_of
from ..report.privacy import private_tables_sentence, rule_settings, with_private_folder
from .fit_figures import check_pictures, prediction_pictures, ranking_picture
from .fit_method_section import method_paragraphs
from .fit_sentences import cautions, findings, ranking_measure, results_paragraphs
from .model_comparison import ModelComparison
from .ranking import BEHIND, BEST, TIES, UNRANKED

STRONG_CORRELATION = 0.5
"""The report shows the correlations between parameters that are at least this large."""

FIT_COLUMNS: dict[str, Column] = {
    "Model": "model",
    "Free parameters": ("free_parameters", whole),
    "Effective": ("effective_parameters", one),
    "G²": ("g2", one),
    "df": ("df", whole),
    "AIC": ("aic", one),
    "BIC": ("bic", one),
}
NESTED_COLUMNS: dict[str, Column] = {
    "Reduced": "reduced",
    "Full": "full",
    "χ²": ("chi2", two),
    "df": ("df", whole),
    "p": ("p", p_value),
    "Bootstrap p": ("p_bootstrap", p_value),
}
_RANKING_COLUMNS: dict[str, Column] = {
    "Behind the first": ("behind_best", two),
    **interval_columns(two),
    "Monte Carlo error": ("monte_carlo_error", two),
    "Gap between searches": ("search_gap", two),
    "Verdict": "verdict",
}
_CHECK_COLUMNS: dict[str, Column] = {
    "Model": "model",
    "Learning curves": "learning",
    "Mean shares": "mean",
    "Their SDs": "spread",
    "Their histogram": "shares",
    "Patterns": "pattern",
}
_DIFFERENCE_COLUMNS: dict[str, Column] = {
    "First": "first",
    "Second": "second",
    "Difference": ("difference", short),
    **interval_columns(short),
    "p": ("p", p_value),
    "Holm p": ("p_holm", p_value),
}
_VERDICTS = {BEST: "first", BEHIND: "reliably behind", UNRANKED: "not ranked", **TIES}


def _parameter_columns(value_heading: str) -> dict[str, Column]:
    """A table leaves out the columns that its data lack, as a pooled fit lacks the SDs."""
    return {
        "Parameter": "parameter",
        "Symbol": "symbol",
        value_heading: ("value", short),
        **interval_columns(short),
        "Median": ("median", short),
        "SD": ("sd", short),
        "from": ("sd_low", short),
        "up to": ("sd_high", short),
        "Status": "status",
    }


PARAMETER_COLUMNS = _parameter_columns("Value")


@report_of.register
def fit_report(comparison: ModelComparison) -> Report:
    """Lay out the report. It names no participant, since reports get passed round."""
    data = comparison.data
    conditions = conditions_of(data)
    predicted = prediction_pictures(comparison.predictions, comparison.order, data.designs, conditions)
    checks = check_pictures(comparison.model_checks, comparison.order, conditions)
    opening: Picture | None = None
    if len(comparison.final_ranking) > 1:
        opening = ranking_picture(comparison.final_ranking, ranking_measure(comparison))
    elif predicted:
        opening = predicted.pop(0)
    elif checks:
        opening = checks.pop(0)

    method = method_paragraphs(comparison)
    results = results_paragraphs(comparison)
    text = "\n\n".join(["Modelling method", *method, "Modelling results", *results]) + "\n"
    tables = comparison.tables()
    sections = [
        Section("Observed and predicted choices", predicted),
        Section("Where the models fail", [*checks, *_misfit_tables(comparison)]),
        Section("Model comparison", [*_comparison_tables(comparison), *map(str, comparison.notes)]),
        Section("Model parameters", _parameter_tables(comparison)),
        Section("Left out of the fit", [_exclusion_table(comparison), private_tables_sentence(tables)]),
        Section("For the paper: Modelling method", method),
        Section("For the paper: Modelling results", results),
    ]
    return Report(
        command="fit",
        title="Model fits",
        subtitle=data_subtitle(data),
        findings=findings(comparison),
        sections=sections,
        tables=with_private_folder(tables),
        settings=_settings(comparison),
        cautions=[*data_cautions(data), *cautions(comparison)],
        files={"results.txt": text, **_stored_files(comparison)},
        opening=opening,
    )


def _settings(comparison: ModelComparison) -> dict[str, Any]:
    models = {
        model.label: {"fixed": dict(model.fixed), "encoding": vars(model.encoding)} for model in comparison.models
    }
    return {
        "likelihood": comparison.likelihood,
        "seed": comparison.seed,
        "exclusion": rule_settings(comparison.rule),
        "models": models,
        **comparison.effort,
    }


def _stored_files(comparison: ModelComparison) -> dict[str, str]:
    if not isinstance(comparison.data, Dataset):
        return {}
    best_first = [comparison.results[label] for label in comparison.order]
    simulated = bool(comparison.data.kinds & {"simulated", "autopilot"})
    return comparison.estimator.files(best_first, comparison.samples, simulated)


def _misfit_tables(comparison: ModelComparison) -> list[ReportTable]:
    checks = comparison.model_checks
    if checks.empty:
        return []
    missed = checks.pivot_table("misfit", "model", "check", lambda rows: f"{rows.sum()} of {len(rows)}", sort=False)
    caption = "The checks that each model misses, after Bonferroni’s correction. All are in model_checks.csv."
    return [ReportTable(caption, _best_first(missed.reset_index(), comparison), _CHECK_COLUMNS)]


def _comparison_tables(comparison: ModelComparison) -> list[ReportTable]:
    wording = comparison.estimator.wording
    fits = _best_first(comparison.fits, comparison)
    fits.loc[fits["df"] <= 0, ["aic", "bic"]] = float("nan")
    held_out: dict[str, Column] = {"Deviance": ("deviance", one), "For each response": ("per_response", fixed(4))}
    nested_caption = (
        "Likelihood-ratio tests between nested forms. Where the reduced form lies on a bound, the chi-square p is "
        f"only a guide; {argument('nested_bootstrap')} simulates the right distribution. {wording.nested_tests}"
    )
    return [
        ReportTable(
            "Prediction of held-out participants’ single responses. Deviance is −2 log likelihood. The later "
            "columns are for each participant.",
            _with_verdicts_in_words(comparison.held_out),
            {"Model": "model", **held_out, **_RANKING_COLUMNS},
        ),
        ReportTable(
            "AIC for each participant. Lower is better.",
            _with_verdicts_in_words(comparison.ranking),
            {"Model": "model", "AIC": ("score", two), **_RANKING_COLUMNS},
        ),
        ReportTable(f"The fits. {wording.fits}", fits, FIT_COLUMNS),
        ReportTable(nested_caption.strip(), comparison.nested_tests, NESTED_COLUMNS),
        ReportTable(
            "Fits to each participant alone, summed. Their parameters are in participant_fits.csv.",
            _participant_summary(comparison.participant_fits),
            {"Model": "model", "G²": ("g2", one), "BIC": ("bic", one), "Participants fitted best": ("wins", whole)},
        ),
    ]


def _parameter_tables(comparison: ModelComparison) -> list[ReportTable]:
    wording = comparison.estimator.wording
    first = comparison.order[0]
    parameters = _best_first(comparison.parameters, comparison)
    tables = [ReportTable(wording.parameters, parameters, _parameter_columns(wording.value), by="model")]

    differences = comparison.condition_differences
    if len(differences):
        caption = (
            f"Differences between the conditions’ means in {first}, first minus second. Every model’s are in "
            "condition_differences.csv."
        )
        tables.append(
            ReportTable(caption, differences.loc[differences["model"] == first], _DIFFERENCE_COLUMNS, "parameter")
        )

    correlations = comparison.parameter_correlations
    if len(correlations):
        shown = (correlations["model"] == first) & (correlations["correlation"].abs() >= STRONG_CORRELATION)
        caption = f"Parameters of {first} that go together over people, on the probit scale."
        columns: dict[str, Column] = {"Parameter": "first", "With": "second", "Correlation": ("correlation", share)}
        tables.append(ReportTable(caption, correlations.loc[shown], columns))
    return tables


def _exclusion_table(comparison: ModelComparison) -> ReportTable:
    columns: dict[str, Column] = {"Condition": "design", "Reason": "reason", "Participants": ("participants", whole)}
    counts = count_exclusions(comparison.exclusions, comparison.data, comparison.rule)
    return ReportTable("Participants who were not fitted.", counts, columns)


def _best_first(table: pd.DataFrame, comparison: ModelComparison) -> pd.DataFrame:
    return table.sort_values("model", key=lambda labels: labels.map(comparison.order.index), kind="stable")


def _with_verdicts_in_words(ranking: pd.DataFrame) -> pd.DataFrame:
    """Spell out the verdicts. A Monte Carlo error of 0 is blanked, so that a pooled fit shows no such column."""
    if ranking.empty:
        return ranking
    errors = ranking["monte_carlo_error"]
    return ranking.assign(verdict=ranking["verdict"].map(_VERDICTS.get), monte_carlo_error=errors.where(errors > 0))


def _participant_summary(fits: pd.DataFrame) -> pd.DataFrame:
    """Sum each model's fits to single participants, and count those for whom it has the lowest BIC."""
    if fits.empty:
        return fits
    is_best = ~fits.sort_values("bic").duplicated("participant")
    sums = fits.assign(wins=is_best).groupby("model", sort=False)[["g2", "bic", "wins"]].sum()
    return pd.DataFrame(sums).reset_index()
