"""What the report of a deciding experiment says in words."""

from collections.abc import Sequence

import pandas as pd

from ....experiment.errors import argument
from ....models.core.model_titles import in_prose
from ....models.core.population import Population
from ...prediction.compared_people import whose_sentences
from ...report.apa import listed, people, percent, share, two
from .contenders import PARAMETER_SETS, STANDARD_SHARE, in_families, models_in_prose
from .deciding_experiment import LEAST_EFFECT, DecidingExperiment, people_of
from .deciding_sizes import LEAST_CONTROL_EFFECT, TARGETS
from .outline_designs import CONTROL, CONTROL_TRIALS, DECIDING, item_and_outcomes
from .outline_scores import LEAST_ACCURACY

DESIGN_FILE = "deciding.toml"
MOST_ESCAPES = 0.05
SMALL_EFFECT = 0.2
"""The model with no attention takes a side if its d reaches this."""


def _deciding_rows(result: DecidingExperiment, models: Sequence[str]) -> pd.DataFrame:
    rows = result.effects_on(DECIDING)
    return rows.loc[rows["model"].isin(list(models))]


def _share_range(rows: pd.DataFrame) -> str:
    low = share(min(rows["estimate"]))
    high = share(max(rows["estimate"]))
    return low if low == high else f"{low} to {high}"


def findings_when_found(result: DecidingExperiment) -> list[str]:
    """Give the findings. The first two are the headline."""
    item, choice, against = item_and_outcomes(result.best_attempt)
    first, second = result.families
    opposite = (
        f"Found a design on which the families predict opposite results. For {item}, people should choose "
        f"“{choice}” under {models_in_prose(first)}, and “{against}” under {models_in_prose(second)}. The share of "
        f"“{choice}” is {_share_range(_deciding_rows(result, first))} in the first case, and "
        f"{_share_range(_deciding_rows(result, second))} in the second. "
        f"The smallest effect, over every model and population, is d = {two(result.worst_d)}."
    )
    training = sum(phase.blocks * phase.block_size for phase in result.best_attempt.phases if not phase.is_test)
    to_run = (
        f"The design has {training} training trials, of which {CONTROL_TRIALS} are the control’s. To run it, give "
        f"{DESIGN_FILE} to `ibre init --design`."
    )
    return [opposite, _sizes_sentence(result), *_baseline_sentences(result), _escapes_sentence(result), to_run]


def _sizes_sentence(result: DecidingExperiment) -> str:
    power = percent(TARGETS[DECIDING])
    if result.participants:
        sentence = f"With {people(result.participants)}, a t test has {power} power to decide, whichever is right."
    else:
        sentence = f"None of the sizes that were tried has {power} power under every model. Try more with `ibre power`."
    return " ".join([sentence, *_control_sentences(result)])


def _control_sentences(result: DecidingExperiment) -> list[str]:
    """Give the control's N, with the people for whom it was planned, and name any who would need more."""
    if not result.participants_for_control:
        return []
    (planned,) = [row for row in result.sample_sizes.to_dict("records") if row["comparison"] == CONTROL]
    sentences = [
        f"The control needs {people(result.participants_for_control)} for {percent(TARGETS[CONTROL])} power to show "
        f"the standard effect of {in_prose(planned['model'])}, with “{planned['population']}” as its people."
    ]
    effects = result.effects_on(CONTROL)
    own = effects.loc[effects["model"] == planned["model"]].to_dict("records")
    weakest = min(own, key=lambda row: row["d"])
    if weakest["population"] != planned["population"]:
        sentences.append(f"With “{weakest['population']}”, that effect is smaller and would need more.")
    return sentences


def _baseline_sentences(result: DecidingExperiment) -> list[str]:
    """Say what the model with no attention predicts, unless it is in one of the families."""
    labels = [contender.model.label for contender in result.contenders if not contender.is_in_a_family]
    if not labels:
        return []
    rows = _deciding_rows(result, labels)
    _, choice, _ = item_and_outcomes(result.best_attempt)
    furthest = max(rows["d"], key=abs)
    opening = f"With no attention, {models_in_prose(labels)} gives “{choice}” a share of {_share_range(rows)}"
    if abs(furthest) < SMALL_EFFECT:
        return [f"{opening}. It takes neither side, so a clear result in either direction goes against it too."]
    family = result.families.first if furthest > 0 else result.families.second
    return [
        f"{opening}. Under some populations it leans the way of {models_in_prose(family)} (d = {two(furthest)}), so "
        "a small effect in that direction would not by itself show attention."
    ]


def _escapes_sentence(result: DecidingExperiment) -> str:
    counts = [f"{row['share']:.1%} for {in_prose(row['model'])}" for row in result.escapes.to_dict("records")]
    return (
        f"The share of fresh parameter sets that escape, by predicting the other family’s result, is {listed(counts)}."
    )


def findings_when_not_found(result: DecidingExperiment) -> list[str]:
    first, second = result.families
    settings = result.settings
    headline = (
        f"No design found: within {settings['trials']} training trials and {settings['cues']} cues, the search found "
        f"none on which {models_in_prose(first)} would reliably predict the opposite of {models_in_prose(second)}."
    )
    nearest = (
        f"In its best attempt, the smallest effect in a family’s own direction is d = {two(result.worst_d)}, and a "
        f"design needs {two(LEAST_EFFECT)}."
    )
    in_both = result.families.in_both
    if in_both:
        return [headline, nearest, f"No design can do so while {models_in_prose(in_both)} is in both families."]
    remedies = [f"a larger {argument('trials')} or {argument('cues')}", f"another {argument('seed')}"]
    if settings["quick"]:
        remedies.insert(0, f"leaving out {argument('quick', True)}")
    advice = (
        f"That does not prove that there is none. It may help to try {', or '.join(remedies)}. Models that differ "
        f"only in the size of their effects can still be told apart by fitting: leave out {argument('against')}."
    )
    return [headline, nearest, advice]


def cautions(result: DecidingExperiment) -> list[str]:
    """List what weakens the result."""
    found = []
    for contender in result.contenders:
        if contender.sets is None:
            continue
        if PARAMETER_SETS in contender.people:
            found.append(f"{contender.sets.whose} Real people may show a smaller or a larger effect.")
        elif not contender.sets.shows_effect:
            name = in_prose(contender.model.label)
            found.append(f"Hardly any parameter set of {name} shows the standard effect, so all its sets were counted.")
    if result.design:
        found += _weaknesses(result)
    return list(dict.fromkeys(found))


def _weaknesses(result: DecidingExperiment) -> list[str]:
    found = []
    escaping = [row["model"] for row in result.escapes.to_dict("records") if row["share"] > MOST_ESCAPES]
    if escaping:
        found.append(
            f"Over {percent(MOST_ESCAPES)} of the parameter sets of {models_in_prose(escaping)} escape, so a refit "
            "might rescue the loser."
        )
    for row in result.moved_populations.to_dict("records"):
        if row["low"] <= 0 <= row["high"]:
            found.append(
                f"Within the uncertainty of “{row['population']}”, the effect of {in_prose(row['model'])} may reverse."
            )
    accuracy = result.contributions["accuracy"].iloc[0]
    if round(accuracy, 2) < LEAST_ACCURACY:
        found.append(
            f"The design may be hard to learn: some simulated people reach only {percent(accuracy)} on a part."
        )
    controls = result.effects_on(CONTROL).set_index(["model", "population"])["d"].to_dict()
    without_effect = []
    for contender in in_families(result.contenders):
        label = contender.model.label
        if controls[label, contender.main_population] < LEAST_CONTROL_EFFECT:
            without_effect.append(label)
    if without_effect:
        found.append(f"Under {models_in_prose(without_effect)}, the control shows little or no standard effect.")
    if result.settings["quick"]:
        found.append(f"This was a short search. Leave out {argument('quick', True)} for a better design.")
    return found


def readings(result: DecidingExperiment) -> list[str]:
    """Say what each result would and would not show."""
    item, choice, against = item_and_outcomes(result.best_attempt)
    first, second = result.families
    return [
        f"If people reliably choose “{choice}” for {item}, that goes against {models_in_prose(second)}. The "
        f"comparison “{DECIDING}” is then above chance.",
        f"If they reliably choose “{against}”, that goes against {models_in_prose(first)}. The comparison is then "
        "below chance. Either way, `ibre analyse` names the family that predicted the result.",
        "The control is a standard inverse base-rate set, with its own cues and outcomes. It comes after the deciding "
        "test, so it cannot affect that. A refit of the loser may match the deciding result by giving up the standard "
        "effect, or by finding one of the parameter sets that escape. So the case is much stronger if the sample is "
        "large enough for the control to show that effect in the same people.",
        "Neither result would show that the other family is right. A model that was not considered may predict the "
        "same, and a changed version of the loser might too. Nor can this design choose within a family.",
        "If there is no clear preference, check first that people learned the trained items of the test. If they "
        "did, neither family describes them alone. Some people may follow each, so look at the spread of their shares.",
    ]


def method(result: DecidingExperiment) -> list[str]:
    """Say how the design was found and confirmed."""
    settings = result.settings
    searched = dict.fromkeys(name for populations in settings["searched_with"].values() for name in populations)
    start = settings["start"] or "the standard design"
    least_share = share(STANDARD_SHARE)
    cases = f"the parameter sets of each model that give a rare share above {least_share} in the standard design"
    if searched:
        cases = f"{listed(f'“{name}”' for name in searched)}, and over {cases}"
    search = (
        f"The search is ibre’s own method. It started from {start}, and tried {settings['changes_tried']:,} changes. "
        f"It scored each design by its worst case over {cases}. "
        f"The best score was {two(result.score)}. Everything in this report comes from fresh simulations, with "
        f"{settings['people']:,} people from each population."
    )
    fitted = {key: found for key, found in people_of(result.contenders).items() if isinstance(found, Population)}
    return [search, " ".join(whose_sentences(fitted, [result.best_attempt]))]
