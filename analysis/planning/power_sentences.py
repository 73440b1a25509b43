"""Putting the results of `power` into words."""

from collections.abc import Sequence

import pandas as pd

from ...experiment.design.comparisons import ACCURACY, RATING
from ...experiment.errors import argument
from ...experiment.trials.response_kinds import RATING_ASSUMPTION
from ...models.core.built_in_people import BUILT_IN_POPULATIONS
from ...models.core.choosing_people import DEFAULTS
from ...models.core.model_titles import in_prose
from ..behaviour.inference import PAIRS_OF_CONDITIONS
from ..behaviour.planned import PLANNED
from ..report.apa import Row, listed, percent, share, two
from ..report.data_summary import titles
from .planning_sentences import how_people_differ
from .power import Power
from .power_anovas import ANOVA
from .power_tables import (
    AS_FITTED,
    DIRECTION_IN_DOUBT,
    NO_EFFECT,
    NO_SIZE_WILL_DO,
    PILOT,
    SIGNS_DIFFER,
    TEST_COLUMNS,
    TOO_FEW,
)
from .simulated_people import REAL_CORRELATION

CONFLICT = "conflict"
_ROUNDING = 0.005
"""An effect must be this far below its null value to show as below it in two decimals."""


def main_families(sample_sizes: pd.DataFrame) -> list[str]:
    """Choose the tests that set the N: the designs' comparisons and ANOVAs, or else conflict items, or else all."""
    present = list(dict.fromkeys(sample_sizes["family"]))
    for families in ((PLANNED, ANOVA), (CONFLICT,)):
        chosen = [family for family in families if family in present]
        if chosen:
            return chosen
    return present


def main_rows(result: Power, table: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of one of the result's tables that are about its `main_families`."""
    if table.empty:
        return table
    return table.loc[table["family"].isin(main_families(result.sample_sizes))]


def has_all_built_in_people(result: Power) -> bool:
    """Say whether the recommendation is the largest of several populations' sizes."""
    return tuple(result.settings["population_names"]) == BUILT_IN_POPULATIONS


def cautions(result: Power) -> list[str]:
    """Say whose parameters were used, that the results are simulated, and what became of a pilot's uncertainty."""
    settings = result.settings
    sentences = ["Everything here is simulated. It holds only as far as real people behave like the model."]
    if settings["pilot"] and settings["pilot"]["simulated"]:
        sentences.append("The pilot’s participants were themselves simulated.")
    if settings["pilot_uncertainty"]:
        sentences.append("The answer allows for the pilot’s uncertainty.")
    if settings["pilot_uncertainty"] == "approximate":
        sentences.append("This fit did not store its uncertainty, so that is approximate. Run ibre fit again.")
    if settings["pilot_uncertainty"] and ANOVA in main_families(result.sample_sizes):
        sentences.append("The ANOVAs are the exception: their power is that of the pilot as it was fitted.")
    return [result.whose, " ".join(sentences), *_rating_caution(result), *result.notes]


def _rating_caution(result: Power) -> list[str]:
    sds = result.people["rating_sd"].dropna()
    if sds.empty:
        return []
    return [
        f"{RATING_ASSUMPTION} The noise in a rating is assumed too. It gives one item’s ratings an SD of "
        f"{two(sds.to_numpy().mean())}. If your people’s vary more, you will need more people: raise "
        f"{argument('rating_noise')} from {result.settings['rating_noise']:g}."
    ]


def findings(result: Power) -> list[str]:
    """Write the headline on the first main test, and then the other main tests, conflict items and contrasts."""
    main = main_rows(result, result.sample_sizes)
    others = result.sample_sizes.drop(main.index)
    others = others.loc[others["family"].isin([CONFLICT, PAIRS_OF_CONDITIONS])]
    first, *rest = [*main.to_dict("records"), *others.to_dict("records")]
    headline = " ".join([_headline(result, first), *_all_main_tests(result, main)])
    return [headline, *_details(result, rest), *_about_people(result)]


def _headline(result: Power, row: Row) -> str:
    test = name_of_test(row)
    unit = " participants"
    if len(result.designs) > 1:
        test += f" in {condition_name(result, row)}"
        unit += " in each design"
    target = percent(result.settings["target"])
    if row["note"] in NO_SIZE_WILL_DO:
        answer = f"no N will do for {target} power on {test}, {_why_no_size(row)}"
    else:
        answer = f"{target} power for {test} takes {_size_in_words(result, row, unit)}, {_effect_clause(result, row)}"
    sentences = [f"If people behave like {_whom(result)}, {answer}."]
    sentences += _further_sentences(result, row, is_headline=True)
    if row["note"] == TOO_FEW and pd.notna(row["effect"]):
        sentences.append(f"Try larger sizes with {argument('participants')}.")
    if row["note"] == DIRECTION_IN_DOUBT:
        sentences.append("A larger pilot would narrow the doubt.")
    return " ".join(sentences)


def _all_main_tests(result: Power, main: pd.DataFrame) -> list[str]:
    """Give the N that serves all the main tests, if there are several."""
    sizes = main["participants_holm"].dropna()
    if len(main) == 1 or sizes.empty:
        return []
    needed = _one_size(result, max(sizes))
    if len(sizes) == len(main):
        return [f"For each of the {len(main)} main tests to have that power, after correction, it takes {needed}."]
    share_of_tests = f"{len(sizes)} of the {len(main)} main tests"
    return [f"At the sizes tried, {share_of_tests} can reach that power after correction, which takes {needed}."]


def _whom(result: Power) -> str:
    label = in_prose(result.model.label)
    populations = result.settings["population_names"]
    if populations == [DEFAULTS]:
        return label
    if AS_FITTED in populations:
        return f"the population of {label} that was fitted"
    if len(populations) == 1:
        return f"the “{populations[0]}” population of {label}"
    return f"the least favourable of the built-in populations of {label}"


def _details(result: Power, rows: list[Row]) -> list[str]:
    """Write a paragraph for each condition, and for each contrast between two."""
    sentences: dict[str, list[str]] = {}
    for row in rows:
        if row["note"] in NO_SIZE_WILL_DO:
            answer = f"no N will do, {_why_no_size(row)}"
        else:
            answer = f"it takes {_size_in_words(result, row)}, {_effect_clause(result, row)}"
        own = sentences.setdefault(condition_name(result, row), [])
        own += [f"For {name_of_test(row)}, {answer}.", *_further_sentences(result, row)]
    return [f"{condition}: {' '.join(own)}" for condition, own in sentences.items()]


def condition_name(result: Power, row: Row) -> str:
    names = titles(result.designs)
    contrasts = {
        f"{first} vs {second}": f"{names[first]} against {names[second]}" for first in names for second in names
    }
    return (contrasts | names).get(row["design"]) or row["design"]


def name_of_test(row: Row) -> str:
    if row["family"] in (PLANNED, ANOVA):
        return f"“{row['item']}”"
    if row["family"] == PAIRS_OF_CONDITIONS:
        return "the contrast"
    return row["item"]


def _why_no_size(row: Row) -> str:
    if row["note"] == SIGNS_DIFFER:
        return "because the populations predict effects in opposite directions"
    if row["note"] == DIRECTION_IN_DOUBT:
        chance = percent(row["chance_of_direction"])
        return f"because the pilot leaves the direction in doubt (about {chance} of the populations it allows agree)"
    if row["population"] in (DEFAULTS, PILOT, AS_FITTED):
        return "because there is no effect to find"
    return f"because there is no effect to find under “{row['population']}”"


def _further_sentences(result: Power, row: Row, is_headline: bool = False) -> list[str]:
    """Give the N under each population, where that matters. Where none has an effect, say what shows that."""
    by_population = [row]
    if not result.sample_sizes_by_population.empty:
        by_population = _same_test(result.sample_sizes_by_population, row).to_dict("records")
    sentences = []
    only_some_lack_it = row["note"] == NO_EFFECT and any(own["note"] != NO_EFFECT for own in by_population)
    if len(by_population) > 1 and (is_headline or only_some_lack_it):
        sentences.append(_by_population_sentence(result, by_population))
    all_lack_it = all(own["note"] == NO_EFFECT for own in by_population)
    if row["family"] != ANOVA and (pd.notna(row["participants_even"]) or all_lack_it):
        sentences.append(_null_sentence(result, row))
    return sentences


def _by_population_sentence(result: Power, rows: Sequence[Row]) -> str:
    if has_all_built_in_people(result):
        clauses = [f"“{row['population']}” {_needs(result, row)}" for row in rows]
        return f"By population: {'; '.join(clauses)}."
    as_fitted = next(row for row in rows if row["population"] == AS_FITTED)
    return f"Without the pilot’s uncertainty, the fit {_needs(result, as_fitted)}."


def _same_test(table: pd.DataFrame, row: Row) -> pd.DataFrame:
    test = [row[column] for column in TEST_COLUMNS]
    return table.loc[(table[TEST_COLUMNS] == test).all(axis=1)]


def _needs(result: Power, row: Row) -> str:
    if row["note"] == NO_EFFECT:
        return "has no effect"
    needs = f"needs {_one_size(result, row['participants'])}"
    if pd.isna(row["effect"]):
        return needs
    return f"{needs} (effect {_effect(row)})"


def _effect(row: Row) -> str:
    """Write a test's effect in the way that suits its measure."""
    if row["family"] == ANOVA:
        return share(row["effect"], places=3)
    return two(row["effect"]) if row["measure"] == RATING else share(row["effect"])


def _null_sentence(result: Power, row: Row) -> str:
    """Say how many participants it takes for `analyse` to conclude that there is no difference."""
    needed = _one_size(result, row["participants_even"])
    target = percent(result.settings["target"])
    sentence = f"To show no difference in {target} of studies takes {needed} participants"
    if pd.notna(row["participants_even"]):
        return f"{sentence}."
    verdicts = _same_test(result.verdicts, row)
    largest = result.settings["participants"][-1]
    chance = verdicts.loc[verdicts["participants"] == largest, "even"].min()
    return f"{sentence}: with {largest:,}, it is shown in {percent(chance)}."


def _one_size(result: Power, size: int) -> str:
    tried = result.settings["participants"]
    if pd.isna(size):
        return f"more than {tried[-1]:,}"
    if size == tried[0]:
        return f"at most {size:,}"
    return f"{size:,}"


def _size_in_words(result: Power, row: Row, unit: str = "") -> str:
    uncorrected = _one_size(result, row["participants"])
    corrected = _one_size(result, row["participants_holm"])
    if corrected == uncorrected:
        return f"{uncorrected}{unit}"
    return f"{uncorrected}{unit} ({corrected} after correction)"


def _effect_clause(result: Power, row: Row) -> str:
    """Give the effect, and say if it goes against the prediction, since a two-sided test has power for that too."""
    effect = row["effect"]
    if pd.isna(effect):
        return "as too few responses count"
    if row["family"] == ANOVA:
        return f"with a generalised eta squared of {_effect(row)}"
    difference = f"with a difference of {_effect(row)}"
    if row["family"] == PAIRS_OF_CONDITIONS:
        return difference
    if row["family"] != PLANNED:
        design = next(design for design in result.designs if design.name == row["design"])
        return f"with a {design.roles.rare} share of {share(effect)}"
    if row["measure"] == RATING:
        text = f"with a mean rating of {_effect(row)} against {row['null']:g}"
    else:
        score = "an accuracy" if row["measure"] == ACCURACY else "a share"
        text = f"with {score} of {_effect(row)} against {share(row['null'])}"
    if not row["null"]:
        text = difference
    if effect < row["null"] - _ROUNDING:
        text += ", which is the opposite of what the design predicts"
    return text


def _about_people(result: Power) -> list[str]:
    """Say how many people the rule drops, and warn if a population's people repeat themselves less than real ones."""
    settings = result.settings
    sentences = []
    if settings["exclusion"]["min_accuracy"] or settings["exclusion"]["min_overall_accuracy"]:
        names = titles(result.designs)
        losses = []
        for design, rows in result.people.groupby("design", sort=False):
            losses.append(f"{percent(rows['excluded'].to_numpy().max())} in {names[str(design)]}")
        drops = "drops up to" if has_all_built_in_people(result) else "drops"
        text = f"These sizes allow for the exclusion rule, which {drops} {listed(losses)}."
        if AS_FITTED not in settings["population_names"]:
            text += " That is this model’s accuracy, and only a pilot can tell your people’s."
        sentences.append(text)
    lowest = min(result.people["correlation"].dropna(), default=1)
    if settings["population_names"] != [DEFAULTS] and not settings["correlation"] and lowest < REAL_CORRELATION / 2:
        sentences.append(
            f"These people’s repeated responses correlate by as little as {share(lowest)}. If your people’s are more "
            f"alike, power is overstated: {argument('correlation', REAL_CORRELATION)} makes them as alike as in "
            "published data."
        )
    return sentences


def method(result: Power) -> str:
    """Say how the studies were simulated."""
    settings = result.settings
    studies = f"Each of {settings['studies']:,} simulated studies"
    if has_all_built_in_people(result):
        studies += " of each population"
    sentences = [
        f"{studies} went through the tests and exclusions of ibre analyse, at {listed(settings['participants'])} "
        "participants a design, counted before exclusions.",
        how_people_differ(settings),
    ]
    if ANOVA in main_families(result.sample_sizes):
        sentences.append("Each effect of an ANOVA was judged by its own p, with the Greenhouse-Geisser correction.")
    if settings["pilot_uncertainty"]:
        sentences.append(
            "Each study had its own population, whose means and SDs were drawn from the fit’s sampling distribution. "
            "Each test’s effects were then shifted, so that their mean was the fitted population’s. "
            "Power is the share of studies that were significant in the expected direction, also called assurance."
        )
    return " ".join(sentences)
