"""How the models were fitted, written for a paper's Method."""

from ...models.core.model_titles import in_prose
from ..behaviour.exclusions import NO_SCORED_RESPONSE
from ..behaviour.rule_sentences import exclusion_sentence
from ..report.apa import listed, people
from .fit_sentences import extension_note
from .likelihood import scores_training
from .model_comparison import ModelComparison
from .pooled_fits import ORDERS
from .replicated_studies import uneven_phases


def method_paragraphs(comparison: ModelComparison) -> list[str]:
    """Write the paragraphs on the models, their estimation and, with two or more participants, their evaluation."""
    paragraphs = [_models(comparison), _estimation(comparison)]
    if comparison.participant_count > 1:
        paragraphs.append(_evaluation(comparison))
    return paragraphs


def _models(comparison: ModelComparison) -> str:
    models = comparison.models
    verb = "were" if len(models) > 1 else "was"
    fitted = f"With ibre (seed {comparison.seed}), {listed(in_prose(model.label) for model in models)} {verb} fitted"
    scored = _what_is_scored(comparison)
    sentences = ["Models."]
    if comparison.samples:
        sentences += [
            f"{fitted} to {people(comparison.participant_count)}, by replaying each one’s own trials and scoring "
            f"{scored}.",
            "Watched and unanswered trials were learned from, but not scored.",
            *_ratings(comparison),
            *_exclusions(comparison),
        ]
    else:
        sentences.append(f"{fitted} to {scored}, replaying {ORDERS} fixed trial orders for each design.")
    for model in models:
        held = [f"{name} at {value:g}" for name, value in model.fixed.items()]
        if held:
            sentences.append(f"In {in_prose(model.label)}, we held {listed(held)}.")
    sentences.append(extension_note(models, comparison.data.designs))
    return " ".join(sentences).strip()


def _what_is_scored(comparison: ModelComparison) -> str:
    if comparison.likelihood == "table":
        return "the table of test choices by item"
    if not scores_training(comparison.likelihood):
        return "each test choice"
    return "each choice, in training and at test" if _has_choice_test(comparison) else "each choice in training"


def _has_choice_test(comparison: ModelComparison) -> bool:
    return any(design.has_choice_test for design in comparison.data.designs)


def _ratings(comparison: ModelComparison) -> list[str]:
    if comparison.predicted_ratings.empty:
        return []
    return [
        "Ratings were not scored either. To predict them, we assumed that a rating is the model’s probability of "
        "choosing that outcome, placed linearly on the rating scale."
    ]


def _exclusions(comparison: ModelComparison) -> list[str]:
    unresponsive = list(comparison.exclusions["reason"]).count(NO_SCORED_RESPONSE)
    excluded = len(comparison.exclusions) - unresponsive
    sentences = [exclusion_sentence(comparison.rule, excluded, comparison.data.designs)]
    if unresponsive:
        sentences.append(f"The fit leaves out {people(unresponsive)} with {NO_SCORED_RESPONSE}.")
    return sentences


def _estimation(comparison: ModelComparison) -> str:
    text = f"Estimation. {comparison.estimator.describe_estimation(comparison.effort['bootstrap'])}"
    if len(comparison.condition_differences):
        text += (
            " The models were compared with one population for all conditions. Each was then fitted with separate "
            "means for each condition, whose differences had Wald tests with Holm’s correction within the model."
        )
    return text


def _evaluation(comparison: ModelComparison) -> str:
    sentences = ["Evaluation."]
    if len(comparison.final_ranking) > 1:
        folds = comparison.effort["folds"]
        if folds:
            score = f"their deviance when held out of the fit, in {folds} folds"
        else:
            score = f"their part of the AIC: their deviance, plus {comparison.estimator.wording.penalty}"
        sentences.append(
            f"Participants were the observations. Each was scored by {score}. A model counted as behind the first "
            "only if the mean difference exceeded its paired 95% t margin, with Monte Carlo error and the disagreement "
            "between searches added."
        )
    checked = "learning curves"
    if _has_choice_test(comparison):
        checked += ", the means and spreads of people’s shares at test, and their patterns over test items"
    sentences.append(
        "As posterior predictive checks, studies were simulated from each fit on the participants’ own trials, and "
        f"compared with the data on {checked}, with Bonferroni’s correction."
    )
    if len(comparison.model_checks) and any(comparison.model_checks["planned"]):
        sentences.append("The means of the planned comparisons’ items were a family of their own, with half of alpha.")
    if any(uneven_phases(sample).any() for sample in comparison.samples):
        sentences.append(
            "As training lasted longer for some people than for others, each simulated person was matched to the "
            "participant’s responses in the earlier blocks."
        )
    return " ".join(sentences)
