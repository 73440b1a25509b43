"""`reproduce`, which sets the papers' claims beside our values, and fits their models to Kalish's data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from ..fitting.fit import CORNER_FORMS
from ..fitting.fit_tables import fit_table, nested_tests, parameter_table, prediction_table
from ..fitting.likelihood import Objective, Target
from ..fitting.pooled_fits import PooledFit, published_targets
from ..jobs import Runner
from ..published.printed_results import load_published
from ..results import Tables
from . import chen, kalish, kruschke, one_node
from .claims import Claim
from .kalish_data_claims import chi_square_claims, stimulus_claims
from .kalish_model_claims import model_claims
from .one_node_claims import one_node_claims

FRESH_ORDERS = 2000
"""A fit owes something to the trial orders that it replays, so it is also scored on this many others."""


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Tables):
    """What `reproduce` returns.

    Attributes
    ----------
    claims : has the columns paper, key, claim, published, ours, verdict and rule
    fits, parameters, nested_tests, predictions : the fits to Kalish's three experiments, in the tables of `fit`
    node_placement : the G2 of Corner's forms with other node positions
    one_node_fits, one_node_parameters, one_node_predictions : the fits with one node for each bar, which is a reading
        that we inferred from Kalish's printed predictions. The tables above have the ten nodes of his text.
    kalish_predictions, kalish_gaps : his printed predictions beside those of each reading when it is fitted to them,
        and the RMSE in each experiment with the parameters of that fit
    chen_participants : each simulated participant's values in Chen et al.'s figures
    kruschke_predictions, kruschke_gaps : the printed predictions of ADIT and EXIT beside ours, and the largest gaps
    """

    seed: int
    claims: pd.DataFrame
    fits: pd.DataFrame
    parameters: pd.DataFrame
    nested_tests: pd.DataFrame
    predictions: pd.DataFrame
    node_placement: pd.DataFrame
    one_node_fits: pd.DataFrame
    one_node_parameters: pd.DataFrame
    one_node_predictions: pd.DataFrame
    kalish_predictions: pd.DataFrame
    kalish_gaps: pd.DataFrame
    chen_participants: pd.DataFrame
    kruschke_predictions: pd.DataFrame
    kruschke_gaps: pd.DataFrame


def reproduce(seed: int = 0, runner: Runner | None = None) -> Reproduction:
    """Set the papers' results beside ours. docs/departures.md says what comes out.

    Parameters
    ----------
    seed : fixes every random step
    runner : where the work runs; by default on every core

    Returns
    -------
    A `Reproduction`, for `write_report` or for your own use. Its table `claims` has a row for each published result,
    with the columns paper, key, claim, published, ours, verdict and rule.

    Examples
    --------
    This fits many models, and takes minutes.

    >>> claims = reproduce().claims  # doctest: +SKIP
    >>> claims[["paper", "claim", "verdict"]]  # doctest: +SKIP
    """
    runner = runner or Runner()

    simulated = _simulate_published_fits(seed, runner)
    kruschke_predictions = kruschke.prediction_table(simulated)
    kruschke_gaps = kruschke.gap_table(kruschke_predictions, simulated)

    chen_participants = chen.simulate_figures(seed)

    published = load_published(kalish.DATA_SET)
    targets = published_targets(published)
    fresh_targets = published_targets(published, FRESH_ORDERS, sample=1)
    fits, node_placement = kalish.refit(seed, runner)
    table_3_errors = kalish.rmse_to_table_3_alone(seed, runner)
    predictions = prediction_table(fits, targets)
    fits_by_label = {fit.model.label: fit for fit in fits}

    one_node_by_name = one_node.refit(seed, runner)
    one_node_fits = list(one_node_by_name.values())
    one_node_predictions = prediction_table(one_node_fits, targets)
    kalish_predictions, kalish_gaps = one_node.fit_printed_predictions(fresh_targets, seed, runner)

    claims_by_paper = {
        kalish.PAPER: [
            *model_claims(fits_by_label, node_placement, predictions, table_3_errors),
            *stimulus_claims(seed),
            *chi_square_claims(),
        ],
        one_node.PAPER: one_node_claims(one_node_by_name, one_node_predictions, kalish_gaps),
        chen.PAPER: chen.claims(chen_participants),
        **kruschke.claims(kruschke_gaps, simulated),
    }
    return Reproduction(
        seed=seed,
        claims=_claim_table(claims_by_paper),
        fits=_fit_table_with_fresh_orders(fits, fresh_targets),
        parameters=parameter_table(fits),
        nested_tests=nested_tests([fits_by_label[form] for form in CORNER_FORMS]),
        predictions=predictions,
        node_placement=node_placement,
        one_node_fits=_fit_table_with_fresh_orders(one_node_fits, fresh_targets),
        one_node_parameters=parameter_table(one_node_fits),
        one_node_predictions=one_node_predictions,
        kalish_predictions=kalish_predictions,
        kalish_gaps=kalish_gaps,
        chen_participants=chen_participants,
        kruschke_predictions=kruschke_predictions,
        kruschke_gaps=kruschke_gaps,
    )


def _simulate_published_fits(seed: int, runner: Runner) -> kruschke.Simulations:
    keys = list(kruschke.published_fits())
    results = runner.map("Simulating published fits", kruschke.simulate_fit, [(key, seed) for key in keys])
    return dict(zip(keys, results, strict=True))


def _claim_table(claims_by_paper: Mapping[str, Sequence[Claim]]) -> pd.DataFrame:
    rows = []
    for paper, claims in claims_by_paper.items():
        rows += [{"paper": paper, **asdict(claim)} for claim in claims]
    return pd.DataFrame(rows)


def _fit_table_with_fresh_orders(fits: Sequence[PooledFit], fresh_targets: Sequence[Target]) -> pd.DataFrame:
    table = fit_table(fits)
    table["g2_fresh_orders"] = [Objective(fit.model, fresh_targets).g2(fit.values) for fit in fits]
    table["settled"] = [fit.settled for fit in fits]
    return table
