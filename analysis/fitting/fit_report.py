"""The report of `fit`."""

from typing import Any

import pandas as pd

from ...experiment import Dataset
from ...experiment.errors import argument
from ...models.core.model_titles import in_prose, model_title
from ..behaviour.condition_labels import Conditions, conditions_of
from ..behaviour.design_section import design_section
from ..behaviour.exclusions import count_exclusions
from ..report.apa import fixed, interval_columns, one, p_value, share, short, two, whole
from ..report.data_summary import data_cautions, data_subtitle
from ..report.page import Column, Picture, Report, ReportTable, Section, report_of
from ..report.privacy import private_tables_sentence, rule_settings, with_private_folder
from .check_figures import difference_pictures, learning_pictures
from .fit_figures import agreement_pictures, choice_pictures, ranking_picture, rating_pictures
from .fit_findings import cautions, findings, misfit_details
from .fit_method_section import method_paragraphs
from .fit_sentences import answer, ranking_measure, results_paragraphs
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
    "Verdict": "verdict",
}
_CHECK_COLUMNS: dict[str, Column] = {
    "Model": "model",
    "Learning curves": "learning",
    "Mean choices": "mean",
    "SDs of choices": "spread",
    "Histogram": "shares",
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
        "SD from": ("sd_low", short),
        "SD up to": ("sd_high", short),
        "Status": "status",
    }


PARAMETER_COLUMNS = _parameter_columns("Value")


@report_of.register
def fit_report(comparison: ModelComparison) -> Report:
    """Lay out the report, with the answer first and the diagnostics last. It names no participant."""
    data = comparison.data
    conditions = conditions_of(data)
    ranked = comparison.order
    predicted = [
        *choice_pictures(comparison.predictions, ranked, conditions),
        *rating_pictures(comparison.predicted_ratings, ranked, conditions),
        *learning_pictures(comparison.model_checks, ranked, conditions),
    ]
    opening: Picture | None = None
    if len(comparison.final_ranking) > 1:
        opening = ranking_picture(comparison.final_ranking, ranking_measure(comparison))
    elif predicted:
        opening = predicted.pop(0)

    method = method_paragraphs(comparison)
    results = results_paragraphs(comparison)
    text = "\n\n".join(["Modelling method", *method, "Modelling results", *results]) + "\n"
    tables = comparison.tables()
    sections = [
        design_section(conditions),
        Section("Observed and predicted responses", predicted),
        Section("Model comparison", _comparison_tables(comparison)),
        Section("Model parameters", _parameter_tables(comparison, conditions)),
        Section("For the paper: Modelling method", method),
        Section("For the paper: Modelling results", results),
        Section("Diagnostics: where the models fail", _check_blocks(comparison, conditions)),
        Section("Diagnostics: the searches", [*map(str, comparison.notes), *_search_tables(comparison)]),
        Section("Left out of the fit", [_exclusion_table(comparison), private_tables_sentence(tables)]),
    ]
    return Report(
        command="fit",
        title="Model fits",
        subtitle=data_subtitle(data, analysed=comparison.participant_count),
        findings=[answer(comparison), *findings(comparison)],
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


def _check_blocks(comparison: ModelComparison, conditions: Conditions) -> list[str | Picture | ReportTable]:
    checks = comparison.model_checks
    agreement = agreement_pictures(comparison.predictions, comparison.order, conditions)
    if checks.empty:
        return [*agreement]
    explanation = (
        "A posterior predictive check simulates the whole study many times from a fitted model, and asks whether a "
        "statistic of the real data is like those of the simulated studies. The model reliably misses a statistic "
        "that lies outside their 95% range, after Bonferroni’s correction for the number of statistics."
    )
    if any(checks["planned"]):
        explanation += " The means of the planned comparisons’ items are corrected apart from the others."
    missed = checks.pivot_table("misfit", "model", "check", lambda rows: f"{rows.sum()} of {len(rows)}", sort=False)
    caption = "How many statistics of each kind each model reliably misses. They are all in model_checks.csv."
    return [
        f"{explanation} {misfit_details(comparison)}",
        ReportTable(caption, _best_first(missed.reset_index(), comparison), _CHECK_COLUMNS),
        *difference_pictures(checks, comparison.order, conditions),
        *agreement,
    ]


def _search_tables(comparison: ModelComparison) -> list[ReportTable]:
    fits = _best_first(comparison.fits, comparison)
    caption = "How exact each deviance is. Independent searches for the best fit should end with a small gap."
    if "monte_carlo_error" in fits:
        caption += " The Monte Carlo error comes from the random sampling by which the likelihood is worked out."
    columns: dict[str, Column] = {
        "Model": "model",
        "Gap between searches": ("search_gap", one),
        "Monte Carlo error": ("monte_carlo_error", one),
    }
    table = ReportTable(caption, fits, columns)
    return [table] if len(table.shown) > 1 else []


def _comparison_tables(comparison: ModelComparison) -> list[ReportTable]:
    wording = comparison.estimator.wording
    fits = _best_first(comparison.fits, comparison)
    fits.loc[fits["df"] <= 0, ["aic", "bic"]] = float("nan")
    held_out: dict[str, Column] = {"Deviance": ("deviance", one), "For each response": ("per_response", fixed(4))}
    nested_caption = (
        "Likelihood-ratio tests of whether a full model fits better than a reduced form, which has some of its "
        "parameters fixed. Where they are fixed at the end of their range, the chi-square p is only a "
        f"guide; a fit with {argument('nested_bootstrap')} simulates the right distribution. {wording.nested_tests}"
    )
    return [
        ReportTable(
            "How well each model predicts participants who were left out of its fit. The deviance is −2 log "
            "likelihood, so lower is better. The distance behind the first is for each participant.",
            _with_verdicts_in_words(comparison.held_out),
            {"Model": "model", **held_out, **_RANKING_COLUMNS},
        ),
        ReportTable(
            "AIC for each participant. It is the deviance (−2 log likelihood) plus a charge for the free parameters, "
            "so lower is better.",
            _with_verdicts_in_words(comparison.ranking if len(comparison.ranking) > 1 else pd.DataFrame()),
            {"Model": "model", "AIC": ("score", two), **_RANKING_COLUMNS},
        ),
        ReportTable(f"The fits to all the data. {wording.fits}", fits, FIT_COLUMNS),
        ReportTable(nested_caption.strip(), _with_titles(comparison.nested_tests, "reduced", "full"), NESTED_COLUMNS),
        ReportTable(
            "Fits to each participant alone, summed. Their parameters are in participant_fits.csv.",
            _with_titles(_participant_summary(comparison.participant_fits), "model"),
            {"Model": "model", "G²": ("g2", one), "BIC": ("bic", one), "Participants fitted best": ("wins", whole)},
        ),
    ]


def _parameter_tables(comparison: ModelComparison, conditions: Conditions) -> list[ReportTable]:
    wording = comparison.estimator.wording
    first = comparison.order[0]
    parameters = _best_first(comparison.parameters, comparison)
    tables = [ReportTable(wording.parameters, parameters, _parameter_columns(wording.value), by="model")]

    differences = comparison.condition_differences
    if len(differences):
        caption = (
            f"Differences between the conditions’ means in {in_prose(first)}, first minus second. Every model’s are in "
            "condition_differences.csv."
        )
        titles = {name: condition.heading for name, condition in conditions.items()}
        leaders = differences.loc[differences["model"] == first].replace({"first": titles, "second": titles})
        tables.append(ReportTable(caption, leaders, _DIFFERENCE_COLUMNS, "parameter"))

    correlations = comparison.parameter_correlations
    if len(correlations):
        shown = (correlations["model"] == first) & (correlations["correlation"].abs() >= STRONG_CORRELATION)
        caption = f"Parameters of {in_prose(first)} that go together over participants, on the probit scale of the fit."
        columns: dict[str, Column] = {"Parameter": "first", "With": "second", "Correlation": ("correlation", share)}
        tables.append(ReportTable(caption, correlations.loc[shown], columns))
    return tables


def _exclusion_table(comparison: ModelComparison) -> ReportTable:
    columns: dict[str, Column] = {"Condition": "design", "Reason": "reason", "Participants": ("participants", whole)}
    counts = count_exclusions(comparison.exclusions, comparison.data, comparison.rule)
    return ReportTable("Participants who were not fitted.", counts, columns)


def _best_first(table: pd.DataFrame, comparison: ModelComparison) -> pd.DataFrame:
    """Sort a table's rows by their model's rank, and give the models their titles."""
    in_order = table.sort_values("model", key=lambda labels: labels.map(comparison.order.index), kind="stable")
    return _with_titles(in_order, "model")


def _with_titles(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Replace the models' names in these columns with their titles."""
    if table.empty:
        return table
    return table.assign(**{column: table[column].map(model_title) for column in columns})


def _with_verdicts_in_words(ranking: pd.DataFrame) -> pd.DataFrame:
    if ranking.empty:
        return ranking
    shown = _with_titles(ranking, "model").assign(verdict=ranking["verdict"].map(_VERDICTS.get))
    shown.loc[ranking["verdict"] == BEST, ["ci_low", "ci_high"]] = float("nan")  # it is no distance from itself
    return shown


def _participant_summary(fits: pd.DataFrame) -> pd.DataFrame:
    """Sum each model's fits to single participants, and count those for whom it has the lowest BIC."""
    if fits.empty:
        return fits
    is_best = ~fits.sort_values("bic").duplicated("participant")
    sums = fits.assign(wins=is_best).groupby("model", sort=False)[["g2", "bic", "wins"]].sum()
    return pd.DataFrame(sums).reset_index()
