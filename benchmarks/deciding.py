"""The checks behind the figures in docs/deciding.md and docs/error-or-novelty.md.

uv run python benchmarks/deciding.py seeds
    makes the default search with three seeds, and prints each one's score, processor time and design
uv run python benchmarks/deciding.py report
    writes the report that the search would write if it ended on the built-in design, which gives the N
uv run python benchmarks/deciding.py effects --dome2023 STUDY
    prints the built-in design's effects and escapes, and draws the manual's figure
uv run python benchmarks/deciding.py studies --participants N --dome2023 STUDY
    puts simulated studies through `analyse`, and counts how often they name the right family
uv run python benchmarks/deciding.py refits --participants N
    fits each model to studies from the other family, and prints what the fit's report would show

STUDY is what `ibre import` makes of Dome and Wills (2023) with docs/examples/dome2023.toml. Its populations are
fitted once, and kept in the folder `--out`. Without it, only the built-in people are used.
"""

import argparse
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from ibre.analysis import Runner, analyse, discriminate, fit, load_population, predict, write_report
from ibre.analysis.fitting.model_comparison import ModelComparison
from ibre.analysis.fitting.population.population_fits import fit_populations
from ibre.analysis.fitting.ranking import BEHIND
from ibre.analysis.planning.deciding.contenders import choose_contenders, draw_sets, with_parameter_sets
from ibre.analysis.planning.deciding.deciding_experiment import confirm
from ibre.analysis.planning.deciding.outline_designs import CONTROL_CUES, CONTROL_PHASES, DECIDING, search_space
from ibre.analysis.planning.deciding.outline_scores import Scorer
from ibre.analysis.planning.deciding.outline_search import FULL_SEARCH
from ibre.analysis.prediction.personal_parameters import simulate_condition
from ibre.analysis.prediction.predicted_effects import effects_table
from ibre.analysis.prediction.prediction_figures import attention_figure
from ibre.analysis.report.design_table import design_table
from ibre.experiment import derive_seed, draw_sample, load_data, load_design
from ibre.experiment.files import write_whole
from ibre.models import get_model, simulate
from ibre.models.core.built_in_people import BUILT_IN_POPULATIONS, REFERENCE
from ibre.models.core.population import Population
from ibre.models.core.population_file import FILE, stored_text

DESIGN = load_design("error-or-novelty")
ERROR = ("exit", "adit")
NOVELTY = ("novelty",)
MODELS = (*ERROR, *NOVELTY)
OTHER_MODELS = ("rescorla-wagner", "exit-shifts", "corner-value", "novelty-only", "mackintosh", "alcove", "context")
PEOPLE = 2000
SETS = 2000
ORDERS = 32
CHECK_SEED = 2023
"""No search used this seed."""
IN_THIS_PROCESS = Runner(workers=1)


def search(seeds: list[int], out: Path) -> None:
    """Search in this one process, so that its processor time can be measured."""
    for seed in seeds:
        start = time.process_time()
        result = discriminate(models=ERROR, against=NOVELTY, seed=seed, runner=IN_THIS_PROCESS)
        seconds = time.process_time() - start
        print(f"Seed {seed}: score {result.score:.2f}, worst d {result.worst_d:.2f}, {seconds:.0f} s")
        print(design_table(result.best_attempt).to_string(index=False), flush=True)
        write_report(out / f"seed{seed}", result)


def report_on_built_in(out: Path) -> None:
    """Confirm the built-in design as it stands, as the search confirms the design that it ends on."""
    space = search_space(DESIGN, trials=None, cues=None)
    outline = space.starts[0]._replace(choice=space.outcomes.index("Y"), against=space.outcomes.index("X"))
    contenders = choose_contenders(ERROR, NOVELTY, population=None)
    with_sets = with_parameter_sets(contenders, FULL_SEARCH.sets, CHECK_SEED, IN_THIS_PROCESS)
    score = Scorer(space, with_sets, FULL_SEARCH.judging, CHECK_SEED).score(outline)
    result = confirm(outline, score, space, contenders, FULL_SEARCH, CHECK_SEED, IN_THIS_PROCESS)
    print(f"Score {score:.2f}", *write_report(out / "built-in", result).findings, sep="\n")


def all_people(dome2023: str | None, out: Path) -> dict[tuple[str, str], Population]:
    """Give each model's people by the model's name and theirs. Fit those of Dome and Wills (2023) if need be."""
    sources: dict[str, str | Path] = {name: name for name in BUILT_IN_POPULATIONS}
    if dome2023:
        folder = out / "dome2023-fit"
        sources["dome2023"] = folder
        if not (folder / FILE).exists():
            (sample,) = load_data(dome2023).samples
            fits = fit_populations([get_model(name) for name in MODELS], [sample], runner=IN_THIS_PROCESS)
            populations = [fitted.population for fitted in fits]
            folder.mkdir(parents=True, exist_ok=True)
            write_whole(folder / FILE, stored_text(populations, "population", len(sample), [sample.name], False))
    return {(model, name): load_population(source, model) for model in MODELS for name, source in sources.items()}


def effects_of(people: Population) -> pd.DataFrame:
    sample, _ = simulate_condition(DESIGN, people, PEOPLE, CHECK_SEED)
    return effects_table([sample]).set_index("effect")


def print_effects(everyone: dict[tuple[str, str], Population]) -> None:
    others = {(model, REFERENCE): load_population(REFERENCE, model) for model in OTHER_MODELS}
    for (model, population), people in (everyone | others).items():
        cells = [f"{name} {row.estimate:.2f} (d {row.d:.2f})" for name, row in effects_of(people).iterrows()]
        print(f"{model}, {population}: {', '.join(cells)}", flush=True)


def print_escapes() -> None:
    """Count escapes on the design file itself, and not through the search's outlines."""
    comparison = DESIGN.comparisons[0]
    sample = draw_sample(DESIGN, ORDERS, CHECK_SEED)
    is_deciding = sample.structure.type[sample.slots] == sample.structure.type_names.index(comparison.items[0])
    is_choice = np.isin(DESIGN.outcomes, comparison.choice)
    cells = np.where(is_deciding[..., None] & is_choice, 0, -1)
    for name in MODELS:
        model = get_model(name)
        sets, _ = draw_sets(model, SETS, CHECK_SEED)
        shares = model.replay(sample).sums(np.array(sets), cells, size=1)[:, 0] / is_deciding.sum()
        towards_rival = 0.5 - shares if name in ERROR else shares - 0.5
        print(f"{name}: {np.mean(towards_rival > 0):.1%} of {SETS} escape, {np.mean(towards_rival > 0.1):.1%} by .1")


def draw_attention(out: Path) -> None:
    attention = predict(DESIGN, MODELS, population=REFERENCE, participants=200).predicted_attention
    before_control = attention.loc[~attention["phase"].isin(CONTROL_PHASES)]
    out.mkdir(parents=True, exist_ok=True)
    figure = attention_figure(before_control, DESIGN.cues[: -len(CONTROL_CUES)])
    figure.savefig(out / "error-or-novelty.png", dpi=120)


def print_verdicts(everyone: dict[tuple[str, str], Population], participants: int, studies: int) -> None:
    """The verdict ``above`` names prediction error, and ``below`` names novelty."""
    for (model, population), people in everyone.items():
        verdicts = Counter()
        for number in range(studies):
            trials = simulate(DESIGN, people, participants, seed=derive_seed(CHECK_SEED, model, population, number))
            verdicts[analyse(trials).comparisons.set_index("comparison").loc[DECIDING, "verdict"]] += 1
        right = verdicts["above" if model in ERROR else "below"]
        print(f"{model}, {population}: right in {right} of {studies}; {dict(verdicts)}", flush=True)


def print_refits(true_models: list[str], participants: int, studies: int, likelihood: str | None, out: Path) -> None:
    """Put simulated studies through `fit`, with the true model and the other family. Save a row for each fit."""
    rows = []
    for number in range(studies):
        for true_model in true_models:
            rivals = NOVELTY if true_model in ERROR else ERROR
            trials = simulate(DESIGN, true_model, participants, seed=derive_seed(CHECK_SEED, true_model, number))
            comparison = fit(trials, [true_model, *rivals], likelihood=likelihood, runner=IN_THIS_PROCESS)
            for model in comparison.results:
                rows.append({"true": true_model, "study": number} | refit_row(comparison, model, true_model))
                print(rows[-1], flush=True)
    table = pd.DataFrame(rows)
    out.mkdir(parents=True, exist_ok=True)
    table.to_csv(out / f"refits-{participants}.csv", index=False)
    by_fit = table.drop(columns="study").groupby(["true", "fitted"], sort=False)
    print(by_fit.mean().T.round(2).to_string())
    print(by_fit["aic_behind"].agg(["min", "max"]).round().to_string())


def refit_row(comparison: ModelComparison, model: str, true_model: str) -> dict[str, str | float]:
    """Give what the fit's report shows of one model. A miss is a check that the report calls a reliable miss."""
    checks = comparison.model_checks.loc[comparison.model_checks["model"] == model]
    verdicts = comparison.final_ranking.set_index("model")["verdict"]
    row = {
        "fitted": model,
        "settled": comparison.results[model].settled,
        "aic_behind": comparison.results[model].aic - comparison.results[true_model].aic,
        "reliably_behind": verdicts[model] == BEHIND,
        "misses_any_check": checks["misfit"].any(),
    }
    means = checks.loc[checks["check"] == "mean"].set_index("item")
    shares = comparison.predictions.set_index(["model", "item", "role"]).sort_index()
    for name, item, choice in ((DECIDING, "B+D", "Y"), ("control", "PC+PR", "rare")):
        observed, predicted = shares.loc[(model, item, choice), ["observed", "predicted"]]
        check = means.loc[item]
        row[f"{name}_observed"] = observed
        row[f"{name}_predicted"] = predicted
        row[f"{name}_direction_right"] = (predicted > 0.5) == (observed > 0.5)
        row[f"{name}_outside_range"] = not check["low"] <= check["observed"] <= check["high"]
        row[f"{name}_missed"] = check["misfit"]
    row["either_missed"] = checks.loc[checks["planned"], "misfit"].any()
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["seeds", "report", "effects", "studies", "refits"])
    parser.add_argument("--seed", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--dome2023")
    parser.add_argument("--model", nargs="+", default=MODELS, help="The true models, for studies and refits.")
    parser.add_argument("--participants", type=int, default=15)
    parser.add_argument("--studies", type=int, help="By default 100, or 1 for refits.")
    parser.add_argument("--likelihood", help="For refits. By default it is that of ibre fit.")
    parser.add_argument("--out", type=Path, default=Path("deciding-checks"))
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "Learning diverged")
    if given.what == "seeds":
        search(given.seed, given.out)
    elif given.what == "report":
        report_on_built_in(given.out)
    elif given.what == "effects":
        print_effects(all_people(given.dome2023, given.out))
        print_escapes()
        draw_attention(given.out)
    elif given.what == "studies":
        everyone = all_people(given.dome2023, given.out)
        chosen = {key: people for key, people in everyone.items() if key[0] in given.model}
        print_verdicts(chosen, given.participants, given.studies or 100)
    else:
        print_refits(given.model, given.participants, given.studies or 1, given.likelihood, given.out)


if __name__ == "__main__":
    main()
