"""The report of `fit`."""

import pandas as pd

from ...experiment import Dataset
from ..behaviour.condition_labels import conditions_of
from ..report.apa import data_cautions, data_subtitle, fixed, interval_columns, one, p_value, share, short, two, whole
from ..report.page import Column, Picture, Report, Section, Table, report_of
from . import fit_sentences as sentences
from .estimator import learners_of
from .fit import Comparison
from .fit_figures import check_pictures, prediction_pictures, ranking_picture
from .fit_sentences import extension_note
from .population import stored
from .ranking import BEHIND, BEST, TIES

__all__ = ["FIT_COLUMNS", "NESTED_COLUMNS", "PARAMETER_COLUMNS", "extension_note", "fit_report", "prediction_pictures"]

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
PARAMETER_COLUMNS: dict[str, Column] = {
    "Parameter": "parameter",
    "Symbol": "symbol",
    "Value": ("value", short),
    **interval_columns(short),
    "Status": "status",
}
_POPULATION_COLUMNS: dict[str, Column] = {
    "Parameter": "parameter",
    "Symbol": "symbol",
    "Mean": ("value", short),
    **interval_columns(short),
    "Median": ("median", short),
    "SD": ("sd", short),
    "from": ("sd_low", short),
    "up to": ("sd_high", short),
    "Status": "status",
}
_RANKING_COLUMNS: dict[str, Column] = {
    "Behind the first": ("behind_best", two),
    **interval_columns(two),
    "Monte Carlo error": ("monte_carlo_error", two),
    "Gap between searches": ("search_gap", two),
    "Verdict": "verdict",
}
_VERDICTS = {BEST: "first", BEHIND: "reliably behind", "": "not ranked", **TIES}


@report_of.register
def fit_report(comparison: Comparison) -> Report:
    data, order, conditions = comparison.data, comparison.order, conditions_of(comparison.data)
    models = [each.model for each in comparison.results.values()]
    predicted = prediction_pictures(comparison.predictions, order, data.designs, conditions)
    checks = check_pictures(comparison.model_checks, order, conditions) if len(comparison.model_checks) else []
    opening: Picture | None = None
    if len(comparison.decisive) > 1:
        opening = ranking_picture(comparison.decisive, sentences.measure(comparison))
    elif predicted or checks:
        opening = (predicted or checks).pop(0)
    method, results = sentences.method_paragraphs(comparison), sentences.results_paragraphs(comparison)
    text = "\n\n".join(filter(None, ["Modelling method", *method, "Modelling results", *results])) + "\n"
    return Report(
        "fit",
        "Model fits",
        data_subtitle(data),
        sentences.findings(comparison),
        [
            Section("Observed and predicted choices", predicted),
            Section("Where the models fail", [*checks, *_misfits(comparison)]),
            Section("Model comparison", _comparison(comparison)),
            Section("Model parameters", _parameters(comparison)),
            Section("For the paper: Modelling method", method),
            Section("For the paper: Modelling results", results),
        ],
        comparison.tables(),
        {
            "likelihood": comparison.likelihood,
            "seed": comparison.seed,
            "exclusion": comparison.rule.model_dump(),
            "models": {model.label: {"fixed": dict(model.fixed), "encoding": vars(model.encoding)} for model in models},
            **comparison.effort,
        },
        [*data_cautions(data), *sentences.cautions(comparison)],
        {"results.txt": text, **_stored(comparison)},
        opening,
    )


def _stored(comparison: Comparison) -> dict[str, str]:
    data = comparison.data
    if not comparison.method.is_population or not isinstance(data, Dataset):
        return {}
    populations = [learners_of(comparison.results[label]) for label in comparison.order]
    designs = list(dict.fromkeys(each.design.name for each in comparison.samples))
    count, simulated = sum(map(len, comparison.samples)), bool(data.kinds & {"simulated", "autopilot"})
    return {stored.FILE: stored.stored_text(populations, comparison.likelihood, count, designs, simulated)}


def _misfits(comparison: Comparison) -> list[Table]:
    checks = comparison.model_checks
    if checks.empty:
        return []
    failed = checks.pivot_table("misfit", "model", "check", lambda each: f"{each.sum()} of {len(each)}", sort=False)
    columns: dict[str, Column] = {"Model": "model", "Learning curves": "learning", "Mean shares": "mean"}
    columns |= {"Their SDs": "spread", "Their histogram": "shares", "Patterns": "pattern"}
    caption = "The checks that each model misses, after Bonferroni’s correction. All are in model_checks.csv."
    return [Table(caption, _in_order(failed.reset_index(), comparison), columns)]


def _comparison(comparison: Comparison) -> list[str | Table]:
    population = comparison.method.is_population
    fits = _in_order(comparison.fits, comparison)
    fits.loc[fits["df"] <= 0, ["aic", "bic"]] = float("nan")
    about = (
        "G² is −2 log likelihood. The free parameters are the population’s means, SDs and correlations. AIC counts the "
        "effective ones, which the data and not the penalty settle. BIC counts the means and SDs, over people."
        if population
        else "AIC and BIC are G² plus their penalties. They count one person’s responses as independent, so their "
        "differences overstate the evidence."
    )
    held_out: dict[str, Column] = {"Deviance": ("deviance", one), "For each response": ("per_response", fixed(4))}
    return [
        Table(
            "Prediction of held-out participants’ single responses. Deviance is −2 log likelihood. The later "
            "columns are for each participant.",
            _worded(comparison.held_out),
            {"Model": "model", **held_out, **_RANKING_COLUMNS},
        ),
        Table(
            "AIC for each participant. Lower is better.",
            _worded(comparison.ranking),
            {"Model": "model", "AIC": ("score", two), **_RANKING_COLUMNS},
        ),
        Table(f"The fits. {about}", fits, FIT_COLUMNS),
        Table(
            "Likelihood-ratio tests between nested forms. Where the reduced form lies on a bound, the chi-square p is "
            "only a guide; --nested-bootstrap simulates the right distribution."
            + " Both take everyone as alike, so where people differ they reject too often."
            * (not population),
            comparison.nested_tests,
            NESTED_COLUMNS,
        ),
        Table(
            "Fits to each participant alone, summed. Their parameters are in participant_fits.csv.",
            _participant_summary(comparison.participant_fits),
            {"Model": "model", "G²": ("g2", one), "BIC": ("bic", one), "Participants fitted best": ("wins", whole)},
        ),
        *map(str, comparison.notes),
    ]


def _parameters(comparison: Comparison) -> list[str | Table]:
    parameters = _in_order(comparison.parameters, comparison)
    if not comparison.method.is_population:
        return [Table("The best parameters.", parameters, PARAMETER_COLUMNS, by="model")]
    first, differences = comparison.order[0], comparison.condition_differences
    correlations = comparison.parameter_correlations
    return [
        Table(
            "Each parameter’s mean and SD over people, with 95% intervals. One that is not identified could lie over "
            "more than a third of its range. Each person’s own are in participant_parameters.csv.",
            parameters,
            _POPULATION_COLUMNS,
            by="model",
        ),
        Table(
            f"Differences between the conditions’ means in {first}, first minus second. Every model’s are in "
            "condition_differences.csv.",
            differences.loc[differences["model"] == first] if len(differences) else differences,
            {"First": "first", "Second": "second", "Difference": ("difference", short), **interval_columns(short)}
            | {"p": ("p", p_value), "Holm p": ("p_holm", p_value)},
            by="parameter",
        ),
        Table(
            f"Parameters of {first} that go together over people, on the probit scale.",
            correlations.loc[(correlations["model"] == first) & (correlations["correlation"].abs() >= 0.5)],
            {"Parameter": "first", "With": "second", "Correlation": ("correlation", share)},
        ),
    ]


def _in_order(table: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    return table.sort_values("model", key=lambda models: models.map(comparison.order.index), kind="stable")


def _worded(ranking: pd.DataFrame) -> pd.DataFrame:
    if ranking.empty:
        return ranking
    errors = ranking["monte_carlo_error"]
    return ranking.assign(verdict=ranking["verdict"].map(_VERDICTS.get), monte_carlo_error=errors.where(errors > 0))


def _participant_summary(fits: pd.DataFrame) -> pd.DataFrame:
    if fits.empty:
        return fits
    marked = fits.assign(wins=~fits.sort_values("bic").duplicated("participant"))
    return pd.DataFrame(marked.groupby("model", sort=False)[["g2", "bic", "wins"]].sum()).reset_index()
